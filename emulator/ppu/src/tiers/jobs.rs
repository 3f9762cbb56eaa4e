//! Plans on their way to becoming code. A job is done once, by a worker or by whoever needs it first.

use super::Statistics;
use crate::{
    Error,
    plan::{Piece, Plan},
};
use cellrig_jit::{Blob, Cache, Key, Workers};
use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Instant,
};

/// What a job makes: the unit of a chunk, or the region from an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Glue,
    Unit(u32),
    Region(u32),
}

#[derive(Clone, Copy)]
pub enum Urgency {
    /// A unit that has run.
    Ran,
    Region,
    /// A unit that the interpreter spends time in. It is quick to compile, so it goes first.
    Sampled,
}

pub struct Job {
    pub plan: Plan,
    purpose: Purpose,
    /// Set if its code was forgotten before a worker came to it.
    cancelled: AtomicBool,
    /// The code, and the seconds that it took if it had to be compiled.
    result: OnceLock<Result<(Blob, Option<f64>), Error>>,
}

impl Job {
    fn run(&self, cache: &Cache) -> &Result<(Blob, Option<f64>), Error> {
        self.result.get_or_init(|| {
            let start = Instant::now();
            cache.obtain(&self.plan).map(|(blob, compiled)| (blob, compiled.then(|| start.elapsed().as_secs_f64())))
        })
    }
}

pub struct Jobs {
    cache: Arc<Cache>,
    workers: Workers,
    pending: Vec<Arc<Job>>,
    pub statistics: Statistics,
}

impl Jobs {
    /// The calling thread counts as one of `threads`, since it runs the guest or else helps.
    pub fn new(cache: Arc<Cache>, threads: usize) -> Self {
        Self {
            cache,
            workers: Workers::new(threads.saturating_sub(1)),
            pending: Vec::new(),
            statistics: Statistics::default(),
        }
    }

    pub fn is_cached(&self, job: &Job) -> bool {
        self.cache.contains(&Key::of(&job.plan))
    }

    /// The pending job for a purpose, or a new one.
    pub fn job(&mut self, purpose: Purpose, plan: impl FnOnce() -> Piece) -> Arc<Job> {
        self.pending.iter().find(|job| job.purpose == purpose).cloned().unwrap_or_else(|| {
            let job = Arc::new(Job {
                plan: Plan(plan()),
                purpose,
                cancelled: AtomicBool::new(false),
                result: OnceLock::new(),
            });
            self.pending.push(job.clone());
            job
        })
    }

    /// Has a worker do a job. Submitting it again makes it more urgent.
    pub fn submit(&mut self, job: Arc<Job>, urgency: Urgency) -> Result<(), Error> {
        let cache = self.cache.clone();
        self.workers.submit(urgency as u64, move || _ = (!job.cancelled.load(Relaxed)).then(|| job.run(&cache)))
    }

    /// Does a job here, or waits for the worker that is doing it.
    pub fn complete(&mut self, job: &Arc<Job>) -> Result<Blob, Error> {
        self.pending.retain(|other| !Arc::ptr_eq(other, job));
        let (blob, seconds) = job.run(&self.cache).clone()?;
        let statistics = &mut self.statistics;
        *match (&job.plan.0, seconds) {
            (Piece::Glue, _) => return Ok(blob),
            (_, None) => &mut statistics.units_loaded,
            (Piece::Baseline(_), Some(_)) => &mut statistics.baseline_units_compiled,
            (Piece::Optimized(_), Some(_)) => &mut statistics.optimized_units_compiled,
        } += 1;
        statistics.compiled_guest_bytes += seconds.map_or(0, |_| job.plan.guest_bytes());
        statistics.compile_seconds += seconds.unwrap_or(0.0);
        Ok(blob)
    }

    /// A pending job that a worker has finished.
    pub fn finished(&self) -> Option<Arc<Job>> {
        self.pending.iter().find(|job| job.result.get().is_some()).cloned()
    }

    /// The pending job that the workers would come to last.
    pub fn latest(&self) -> Option<Arc<Job>> {
        self.pending.last().cloned()
    }

    pub fn cancel(&mut self, unwanted: impl Fn(&Piece) -> bool) {
        self.pending.extract_if(.., |job| unwanted(&job.plan.0)).for_each(|job| job.cancelled.store(true, Relaxed));
    }
}
