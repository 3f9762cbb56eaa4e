//! What the SPUs ran, and what compiling it cost.

use cellrig_jit::{Blob, Cache};
use serde::{Deserialize, Serialize};
use std::time::Instant;

use super::Unit;
use crate::Error;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Statistics {
    pub instructions: u64,
    pub interpreted_instructions: u64,
    /// What LLVM compiled in this process, and the time that took, summed over all threads.
    pub units_compiled: u64,
    pub compiled_guest_bytes: u64,
    pub compile_seconds: f64,
    /// Units that came from the cache.
    pub units_loaded: u64,
    /// Of both kinds of unit.
    pub host_bytes: u64,
}

impl Statistics {
    /// Takes in what [`obtain`] reported.
    pub(super) fn add(&mut self, cost: &Self) {
        self.units_compiled += cost.units_compiled;
        self.compiled_guest_bytes += cost.compiled_guest_bytes;
        self.compile_seconds += cost.compile_seconds;
        self.units_loaded += cost.units_loaded;
        self.host_bytes += cost.host_bytes;
    }
}

/// A unit's code, from the cache or from LLVM, and its cost.
pub(super) fn obtain(cache: &Cache, unit: &Unit) -> Result<(Blob, Statistics), Error> {
    let start = Instant::now();
    let (blob, fresh) = cache.obtain(unit)?;
    let mut cost = Statistics { host_bytes: blob.size() as u64, ..Statistics::default() };
    if fresh {
        cost.units_compiled = 1;
        cost.compiled_guest_bytes = 4 * unit.instructions().count() as u64;
        cost.compile_seconds = start.elapsed().as_secs_f64();
    } else {
        cost.units_loaded = 1;
    }
    Ok((blob, cost))
}
