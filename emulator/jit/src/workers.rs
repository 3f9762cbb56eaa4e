//! Threads that compile in the background, the most urgent job first.

use std::{
    collections::BTreeMap,
    num::NonZero,
    sync::{Arc, Condvar, Mutex, MutexGuard},
    thread::{self, JoinHandle},
};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// What one worker may need for the largest unit, with room to spare.
const MEMORY_PER_JOB: u64 = 128 << 20;
/// LLVM recurses over a unit's expressions.
const STACK: usize = 16 << 20;

/// The bytes that are free, within a container's limit.
pub fn free_memory() -> u64 {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    system.available_memory().min(in_container)
}

/// As many jobs as there are cores and as free memory allows, within a container's limits on both.
pub fn default_jobs() -> usize {
    let by_memory = free_memory() / MEMORY_PER_JOB;
    thread::available_parallelism().map_or(1, NonZero::get).min(by_memory as usize).max(1)
}

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queue {
    /// By urgency, and then first come first served.
    jobs: BTreeMap<(u64, std::cmp::Reverse<u64>), Job>,
    submitted: u64,
    closed: bool,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
}

impl Shared {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().expect("no holder panics")
    }

    fn next(&self) -> Option<Job> {
        let queue = self.changed.wait_while(self.queue(), |queue| queue.jobs.is_empty() && !queue.closed);
        queue.expect("no holder panics").jobs.pop_last().map(|(_, job)| job)
    }
}

/// Threads start with the first jobs. Dropping it discards the queue and waits for running jobs.
pub struct Workers {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
    limit: usize,
}

impl Workers {
    pub fn new(limit: usize) -> Self {
        Self { shared: Arc::default(), threads: Vec::new(), limit: limit.max(1) }
    }

    pub fn submit(&mut self, urgency: u64, job: impl FnOnce() + Send + 'static) -> Result<(), crate::Error> {
        if self.threads.len() < self.limit {
            let shared = self.shared.clone();
            let work = move || std::iter::from_fn(|| shared.next()).for_each(|job| job());
            let thread = thread::Builder::new().name("compile".into()).stack_size(STACK).spawn(work);
            self.threads.push(thread.map_err(crate::Error::host("a compile thread"))?);
        }
        let mut queue = self.shared.queue();
        queue.submitted += 1;
        let order = (urgency, std::cmp::Reverse(queue.submitted));
        queue.jobs.insert(order, Box::new(job));
        self.shared.changed.notify_one();
        Ok(())
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        *self.shared.queue() = Queue { closed: true, ..Queue::default() };
        self.shared.changed.notify_all();
        // A job's panic was reported when it happened.
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
