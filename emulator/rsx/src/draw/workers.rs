//! The threads that shade vertices and draw tiles. They start with the first job that is worth sharing.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::{Mutex, OnceLock};

pub struct Workers {
    jobs: usize,
    helpers: OnceLock<Option<ThreadPool>>,
}

impl Workers {
    pub fn new(jobs: usize) -> Self {
        Self { jobs, helpers: OnceLock::new() }
    }

    /// Runs `work` on the caller's thread and, if `shared`, on each helper too. Each takes items from
    /// the one queue, and their results come back in no particular order.
    pub fn run<I: Iterator + Send, T: Send>(
        &self,
        shared: bool,
        items: I,
        work: impl Fn(&mut dyn Iterator<Item = I::Item>) -> T + Sync,
    ) -> Vec<T> {
        let (queue, results) = (Mutex::new(items), Mutex::new(Vec::new()));
        let worker = || {
            let result = work(&mut std::iter::from_fn(|| queue.lock().expect("no holder panics").next()));
            results.lock().expect("no holder panics").push(result);
        };
        // If the host refuses more threads, the caller does it all.
        let start = || {
            ThreadPoolBuilder::new().num_threads(self.jobs - 1).thread_name(|index| format!("rsx-{index}")).build().ok()
        };
        match (shared && self.jobs > 1).then(|| self.helpers.get_or_init(start).as_ref()).flatten() {
            Some(helpers) => helpers.in_place_scope(|scope| {
                (1..self.jobs).for_each(|_| scope.spawn(|_| worker()));
                worker();
            }),
            None => worker(),
        }
        results.into_inner().expect("no holder panics")
    }
}
