//! What a command costs.

use anyhow::{Result, ensure};
use std::{
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

pub const CELLRIG: &str = env!("CARGO_BIN_EXE_cellrig");

#[derive(Clone, Copy)]
pub struct Cost {
    pub real_seconds: f64,
    /// Of the command and its children.
    pub cpu_seconds: f64,
    /// Of the largest of them.
    pub peak_mib: f64,
}

/// Runs `cellrig` with the words of `line`, which must end with exit status `status`.
pub fn cost(folder: &Path, line: &str, status: i32) -> Result<Cost> {
    let started = Instant::now();
    let child = Command::new(CELLRIG).args(line.split(' ')).current_dir(folder).stdout(Stdio::null()).spawn()?;
    // SAFETY: all zeros are a valid `rusage`, and the call writes only to the two locals.
    let (ended, usage) = unsafe {
        let (mut ended, mut usage) = (-1, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as i32, &mut ended, 0, &mut usage);
        (ended, usage)
    };
    ensure!(
        libc::WIFEXITED(ended) && libc::WEXITSTATUS(ended) == status,
        "`cellrig {line}` did not exit with {status}"
    );
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok(Cost {
        real_seconds: started.elapsed().as_secs_f64(),
        cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_mib: usage.ru_maxrss as f64 / 1024.0,
    })
}

/// The real time and the processor time of some commands, one after another, in seconds.
pub fn timed(folder: &Path, lines: &[impl AsRef<str>]) -> Result<[f64; 2]> {
    lines.iter().try_fold([0.0; 2], |[real, cpu], line| {
        let cost = cost(folder, line.as_ref(), 0)?;
        Ok([real + cost.real_seconds, cpu + cost.cpu_seconds])
    })
}
