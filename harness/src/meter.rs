//! Time and peak memory of each phase of a process.
//!
//! The peak is the kernel's high-water mark, reset when a phase starts. Sampling would miss a short spike, and the
//! figure that `wait4` gives can be the parent's.

use serde::{Deserialize, Serialize};
use std::{fs, time::Instant};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PhaseFigures {
    pub phase: String,
    /// Since the process started.
    #[serde(serialize_with = "rounded")]
    pub start_seconds: f64,
    #[serde(serialize_with = "rounded")]
    pub wall_seconds: f64,
    #[serde(serialize_with = "rounded")]
    pub cpu_seconds: f64,
    pub peak_rss_bytes: u64,
    /// The part of it that is mapped from files, such as the executable. How those happen to lie in the page cache
    /// moves it by ten MiB from one day to the next.
    pub file_rss_bytes: u64,
}

/// Seconds to a tenth of a millisecond, which keeps a history short and reads back exactly.
fn rounded<S: serde::Serializer>(seconds: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64((seconds * 1e4).round() / 1e4)
}

/// The most memory that a process has had resident since [`reset_peak`]; nothing once it has exited.
pub fn peak_rss(pid: u32) -> Option<u64> {
    status_bytes(pid, "VmHWM:")
}

fn status_bytes(pid: u32, key: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(key))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// Lowers a process's high-water mark to what is resident now.
pub fn reset_peak(pid: u32) -> std::io::Result<()> {
    fs::write(format!("/proc/{pid}/clear_refs"), "5")
}

/// The processor time that all threads of a process have used.
pub fn cpu_seconds(pid: u32) -> Option<f64> {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: both calls only write to the locals that they are given.
    let read =
        unsafe { libc::clock_getcpuclockid(pid as i32, &mut clock) == 0 && libc::clock_gettime(clock, &mut time) == 0 };
    read.then(|| time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
}

/// Measures the phases of this process, one after another.
pub struct Meter {
    started: Instant,
    /// The open phase, with the processor time at its start.
    open: Option<PhaseFigures>,
}

impl Default for Meter {
    fn default() -> Self {
        Self { started: Instant::now(), open: None }
    }
}

impl Meter {
    /// Starts a phase, and returns the one that this ends.
    pub fn start(&mut self, phase: &str) -> Option<PhaseFigures> {
        let ended = self.end();
        // Where the reset is not allowed, a phase's peak includes those before it. `cellrig doctor` says so.
        let _ = reset_peak(std::process::id());
        self.open = Some(PhaseFigures {
            phase: phase.to_owned(),
            start_seconds: self.started.elapsed().as_secs_f64(),
            cpu_seconds: cpu_seconds(std::process::id()).unwrap_or_default(),
            ..PhaseFigures::default()
        });
        ended
    }

    pub fn phase(&self) -> Option<&str> {
        self.open.as_ref().map(|open| open.phase.as_str())
    }

    pub fn end(&mut self) -> Option<PhaseFigures> {
        let open = self.open.take()?;
        Some(PhaseFigures {
            wall_seconds: self.started.elapsed().as_secs_f64() - open.start_seconds,
            cpu_seconds: cpu_seconds(std::process::id()).unwrap_or_default() - open.cpu_seconds,
            file_rss_bytes: status_bytes(std::process::id(), "RssFile:").unwrap_or_default(),
            peak_rss_bytes: peak_rss(std::process::id()).unwrap_or_default(),
            ..open
        })
    }
}

/// One entry per phase name, in order of first appearance: times add up, and the highest peak stands.
pub fn merge_phases<'a>(phases: impl IntoIterator<Item = &'a PhaseFigures>) -> Vec<PhaseFigures> {
    let mut merged: Vec<PhaseFigures> = Vec::new();
    for phase in phases {
        match merged.iter_mut().find(|known| known.phase == phase.phase) {
            Some(known) => {
                known.wall_seconds += phase.wall_seconds;
                known.cpu_seconds += phase.cpu_seconds;
                if phase.peak_rss_bytes > known.peak_rss_bytes {
                    (known.peak_rss_bytes, known.file_rss_bytes) = (phase.peak_rss_bytes, phase.file_rss_bytes);
                }
            }
            None => merged.push(phase.clone()),
        }
    }
    merged
}
