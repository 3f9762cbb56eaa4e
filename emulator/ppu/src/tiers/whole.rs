//! Compiles every unit of a title, without loading any.

use super::Compiled;
use crate::{
    Error,
    analysis::Module,
    plan::{Checks, Piece, Plan, Unit},
    runtime::{CHUNK_WORDS, chunk_starts},
};
use cellrig_jit::Cache;
use cellrig_memory::Memory;
use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

pub struct Whole<'a> {
    pub memory: &'a Memory,
    pub modules: &'a [&'a Module],
    pub cache: &'a Cache,
    pub checks: Checks,
}

/// All that is kept of a unit, so that memory does not grow with the title.
struct Summary {
    start: u32,
    compiled: bool,
    guest_bytes: u64,
    host_bytes: u64,
    digest: blake3::Hash,
}

impl Whole<'_> {
    pub fn compile(&self, jobs: usize, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Compiled, Error> {
        let ranges = || self.modules.iter().flat_map(|module| &module.ranges);
        let chunks = ranges().flat_map(|range| chunk_starts(range).step_by(4 * CHUNK_WORDS as usize));
        let chunks = Vec::from_iter(chunks.collect::<BTreeSet<_>>());
        let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let work = || -> Result<Vec<_>, Error> {
            let mut summaries = Vec::new();
            while let Some(&start) = chunks.get(next.fetch_add(1, Relaxed)) {
                summaries.extend(self.unit(start).inspect_err(|_| next.store(chunks.len(), Relaxed))?);
                progress(done.fetch_add(1, Relaxed) + 1, chunks.len());
            }
            Ok(summaries)
        };
        let mut summaries = thread::scope(|scope| {
            let helpers: Vec<_> = (1..jobs.min(chunks.len())).map(|_| scope.spawn(work)).collect();
            let mut summaries = work()?;
            for helper in helpers {
                summaries.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            Ok::<_, Error>(summaries)
        })?;
        summaries.sort_by_key(|summary| summary.start);

        let mut total =
            Compiled { executable_bytes: ranges().map(|range| range.len() as u64).sum(), ..Compiled::default() };
        let mut digest = blake3::Hasher::new();
        for summary in summaries {
            total.units += 1;
            total.units_compiled += u64::from(summary.compiled);
            total.compiled_guest_bytes += u64::from(summary.compiled) * summary.guest_bytes;
            total.covered_bytes += summary.guest_bytes;
            total.host_bytes += summary.host_bytes;
            digest.update(summary.digest.as_bytes());
        }
        Ok(Compiled { digest: digest.finalize().to_hex().to_string(), ..total })
    }

    fn unit(&self, start: u32) -> Result<Option<Summary>, Error> {
        let plan = Plan(Piece::Baseline(Unit::new(self.memory, start, Some(self.modules), self.checks)));
        let guest_bytes = plan.guest_bytes();
        if guest_bytes == 0 {
            return Ok(None);
        }
        let (blob, compiled) = self.cache.obtain(&plan)?;
        Ok(Some(Summary { start, compiled, guest_bytes, host_bytes: blob.size() as u64, digest: blob.digest() }))
    }
}
