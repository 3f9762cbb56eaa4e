//! The processor that code is generated for: this one, or the lesser one that `CELLRIG_HOST_CPU` names.

use inkwell::targets::TargetMachine;
use std::{env, sync::LazyLock};

/// The levels of x86-64, each with those of its new features that a code generator asks about.
const LEVELS: [(&str, &[&str]); 2] = [("x86-64-v3", &["f16c"]), ("x86-64-v4", &["avx512f", "avx512vl"])];

pub(crate) struct Host {
    pub cpu: String,
    /// In LLVM's syntax. A processor that was named has none beyond what its name implies.
    pub features: String,
}

pub(crate) static HOST: LazyLock<Host> = LazyLock::new(|| match env::var("CELLRIG_HOST_CPU") {
    Ok(cpu) if !cpu.is_empty() => Host { cpu, features: String::new() },
    _ => Host::native(),
});

impl Host {
    fn native() -> Self {
        let features = TargetMachine::get_host_cpu_features().to_string();
        let mut features: Vec<_> = features.split(',').collect();
        features.sort_unstable();
        Self { cpu: TargetMachine::get_host_cpu_name().to_string(), features: features.join(",") }
    }

    /// Equal for hosts that get the same code.
    pub fn id(&self) -> u64 {
        let hash = blake3::Hasher::new().update(self.cpu.as_bytes()).update(self.features.as_bytes()).finalize();
        u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
    }
}

/// Whether generated code is known to have the feature that LLVM calls `name`.
pub fn host_has(name: &str) -> bool {
    let levels = LEVELS.iter().position(|&(level, _)| level == HOST.cpu).map_or(0, |highest| highest + 1);
    LEVELS[..levels].iter().any(|(_, features)| features.contains(&name))
        || HOST.features.split(',').any(|feature| feature.strip_prefix('+') == Some(name))
}
