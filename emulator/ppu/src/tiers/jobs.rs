//! Plans on their way to becoming code. A job is done once, by a worker or by whoever needs it first.

use super::Statistics;
use crate::{
    Error,
    analysis::overlap,
    plan::{Piece, Plan},
};
use cellrig_jit::{Blob, Cache, Key, Workers};
use std::{
    ops::Range,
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
    span: Range<u32>,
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

    pub fn is_pending(&self, purpose: Purpose) -> bool {
        self.pending.iter().any(|job| job.purpose == purpose)
    }

    /// The pending job for a purpose, or a new one.
    pub fn job(&mut self, purpose: Purpose, plan: impl FnOnce() -> Piece) -> Arc<Job> {
        self.pending.iter().find(|job| job.purpose == purpose).cloned().unwrap_or_else(|| {
            let plan = Plan(plan());
            let job = Arc::new(Job {
                span: plan.span(),
                plan,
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
        self.workers.submit(urgency as u64, move || {
            if !job.cancelled.load(Relaxed) {
                job.run(&cache);
            }
        })
    }

    /// Does a job here, or waits for the worker that is doing it.
    pub fn complete(&mut self, job: &Arc<Job>) -> Result<Blob, Error> {
        self.pending.retain(|other| !Arc::ptr_eq(other, job));
        let (blob, seconds) = job.run(&self.cache).clone()?;
        let statistics = &mut self.statistics;
        let count = match (&job.plan.0, seconds) {
            (Piece::Glue, _) => return Ok(blob),
            (_, None) => &mut statistics.units_loaded,
            (Piece::Baseline(_), Some(_)) => &mut statistics.baseline_units_compiled,
            (Piece::Optimized(_), Some(_)) => &mut statistics.optimized_units_compiled,
        };
        *count += 1;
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

    /// Cancels the jobs that were planned from a range, and returns the entries of the regions among them.
    pub fn cancel(&mut self, range: &Range<u32>) -> Vec<u32> {
        let mut entries = Vec::new();
        for job in self.pending.extract_if(.., |job| overlap(&job.span, range)) {
            job.cancelled.store(true, Relaxed);
            if let Purpose::Region(entry) = job.purpose {
                entries.push(entry);
            }
        }
        entries
    }
}
