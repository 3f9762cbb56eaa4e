//! Runs one child in a process group of its own, under limits, and leaves nothing of the group behind.

mod curve;
mod group;
mod tail;

pub use tail::Tail;

use crate::{files, host, interrupt, units::Size};
use anyhow::{Context, Result};
use curve::Curve;
use group::Group;
use std::{
    fs::{self, File},
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

/// How often limits are checked and memory is sampled.
const TICK: Duration = Duration::from_millis(10);
/// The most that a child may write below its folder, the guest's storage included.
const DISK_LIMIT: Size = Size::mib(16 << 10);
/// Adding up a folder is slow, so it is done once in this many ticks.
const TICKS_BETWEEN_DISK_CHECKS: u64 = 100;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// Resident memory of the child and its descendants together.
    pub memory: Size,
    /// Of standard output, and of standard error.
    pub output: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Status(i32),
    Signal(i32),
    /// The watcher had seen enough.
    Stopped,
    TimedOut,
    OverMemory,
    Flooded(Size),
    /// It exited, and a process of its group ran on.
    LeftProcess,
    Interrupted,
}

pub struct Finished {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub wall: Duration,
    /// For how long cores stood idle meanwhile, all added up.
    pub idle_seconds: f64,
    /// Seconds and resident bytes.
    pub curve: Vec<(f64, u64)>,
}

/// What a watcher is shown at every tick.
pub struct Moment {
    pub elapsed: Duration,
    /// The child, then its descendants.
    pub processes: Vec<u32>,
}

/// Runs `command` with its output in the files `stdout` and `stderr` of `folder`. `watch` may end it early.
pub fn supervise(
    mut command: Command,
    folder: &Path,
    limits: Limits,
    mut watch: impl FnMut(&Moment) -> Option<Exit>,
) -> Result<Finished> {
    let outputs = [folder.join("stdout"), folder.join("stderr")];
    let create = |path| File::create(path).with_context(|| format!("cannot write in {}", folder.display()));
    command.stdin(Stdio::null()).stdout(create(&outputs[0])?).stderr(create(&outputs[1])?);
    let (started, idle_before) = (Instant::now(), host::idle_seconds());
    let group =
        Group::start(&mut command).with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let flooded = || outputs.iter().any(|path| files::length(path) > limits.output.0);
    let mut curve = Curve::default();
    let mut cut_short = None;
    while cut_short.is_none() && !group.leader_ends_within(TICK) {
        let moment = Moment { elapsed: started.elapsed(), processes: family(group.id()) };
        let resident = curve.sample(&moment);
        cut_short = if interrupt::requested() {
            Some(Exit::Interrupted)
        } else if resident > limits.memory.0 {
            Some(Exit::OverMemory)
        } else if flooded() {
            Some(Exit::Flooded(limits.output))
        } else if curve.samples.is_multiple_of(TICKS_BETWEEN_DISK_CHECKS) && files::folder_size(folder) > DISK_LIMIT.0 {
            Some(Exit::Flooded(DISK_LIMIT))
        } else {
            watch(&moment).or((moment.elapsed > limits.time).then_some(Exit::TimedOut))
        };
    }
    let wall = started.elapsed();
    let idle_seconds = host::idle_seconds().zip(idle_before).map_or(0.0, |(now, before)| now - before);
    let exit = group.end(cut_short)?;
    let exit = if flooded() { Exit::Flooded(limits.output) } else { exit };
    let [stdout, stderr] = outputs.each_ref().map(|path| files::read_start(path, limits.output.0));
    Ok(Finished { exit, stdout: stdout?, stderr: stderr?, wall, idle_seconds, curve: curve.points })
}

/// A process and its descendants.
fn family(pid: u32) -> Vec<u32> {
    let mut processes = vec![pid];
    let mut next = 0;
    while let Some(&parent) = processes.get(next) {
        let children = fs::read_to_string(format!("/proc/{parent}/task/{parent}/children")).unwrap_or_default();
        processes.extend(children.split_whitespace().filter_map(|child| child.parse::<u32>().ok()));
        next += 1;
    }
    processes
}
