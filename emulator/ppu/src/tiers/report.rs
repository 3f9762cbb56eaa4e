//! What the recompiler did.

use serde::{Deserialize, Serialize};

/// The work of one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Statistics {
    pub interpreted_instructions: u64,
    /// Guest instructions that LLVM compiled in this process, at either tier, in bytes.
    pub compiled_guest_bytes: u64,
    pub baseline_units_compiled: u64,
    pub optimized_units_compiled: u64,
    /// Units that came from the cache.
    pub units_loaded: u64,
    /// Summed over all threads.
    pub compile_seconds: f64,
}

/// The result of compiling a whole title at the baseline tier.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Compiled {
    pub units: u64,
    /// Units that were not in the cache, and their guest instructions in bytes.
    pub units_compiled: u64,
    pub compiled_guest_bytes: u64,
    /// The executable sections, and the part of them that is instructions, all of which the units cover.
    pub executable_bytes: u64,
    pub covered_bytes: u64,
    pub host_bytes: u64,
    /// Of all the generated code, in hexadecimal.
    pub digest: String,
}

impl Compiled {
    /// The share of the executable sections that is compiled. The rest does not decode.
    pub fn coverage(&self) -> f64 {
        self.covered_bytes as f64 / self.executable_bytes.max(1) as f64
    }
}
