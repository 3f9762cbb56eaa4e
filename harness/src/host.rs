//! The machine that the harness runs on.

use crate::units::Size;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Host {
    /// Machines of one kind share a series in the history.
    pub kind: String,
    pub system: String,
    pub cores: usize,
    pub memory_bytes: u64,
}

impl Host {
    pub fn describe() -> Self {
        let parts = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
        let system = System::new_with_specifics(parts.with_memory(MemoryRefreshKind::nothing().with_ram()));
        let processor = system.cpus().first().map_or("", |cpu| cpu.brand().trim());
        Self {
            kind: format!("{} {processor}, {}", System::cpu_arch(), crate::text::count(cores(), "core")),
            system: System::long_os_version().unwrap_or_default(),
            cores: cores(),
            memory_bytes: system.total_memory(),
        }
    }
}

/// The cores that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// How long the machine's cores have stood idle since it started, all added up.
pub fn idle_seconds() -> Option<f64> {
    std::fs::read_to_string("/proc/uptime").ok()?.split_whitespace().nth(1)?.parse().ok()
}

/// The memory that was free for children when it was first asked for, within a container's limit.
pub static MEMORY: LazyLock<Size> = LazyLock::new(|| Size(cellrig_jit::free_memory()));
