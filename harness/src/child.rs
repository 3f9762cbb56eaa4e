//! Runs one child in a process group of its own, under limits, and leaves nothing of the group behind.

use crate::{files, host, interrupt, units::Size};
use anyhow::{Context, Result};
use std::{
    fs::{self, File},
    io::{self, Read},
    os::{
        fd::{AsRawFd, FromRawFd, OwnedFd},
        unix::process::{CommandExt, ExitStatusExt},
    },
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// How often limits are checked and memory is sampled.
const TICK: Duration = Duration::from_millis(10);
/// How long a process has to end by itself before it is killed.
const GRACE: Duration = Duration::from_millis(500);
/// The most that a child may write below its folder, the guest's storage included.
const DISK_LIMIT: Size = Size::mib(16 << 10);
const CURVE_POINTS: usize = 200;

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
        let moment = Moment { elapsed: started.elapsed(), processes: family(group.leader.id()) };
        let resident = curve.sample(&moment);
        cut_short = if interrupt::requested() {
            Some(Exit::Interrupted)
        } else if resident > limits.memory.0 {
            Some(Exit::OverMemory)
        } else if flooded() {
            Some(Exit::Flooded(limits.output))
        } else if curve.samples % 100 == 0 && files::folder_size(folder) > DISK_LIMIT.0 {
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

/// Resident memory over time, thinned as it grows so that its peaks survive.
#[derive(Default)]
struct Curve {
    system: System,
    samples: u64,
    /// Each point stands for two to this power of samples.
    halvings: u32,
    points: Vec<(f64, u64)>,
}

impl Curve {
    fn sample(&mut self, moment: &Moment) -> u64 {
        let pids: Vec<Pid> = moment.processes.iter().copied().map(Pid::from_u32).collect();
        let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, memory);
        let resident = pids.iter().filter_map(|&pid| Some(self.system.process(pid)?.memory())).sum();
        match self.points.last_mut() {
            Some(last) if !self.samples.is_multiple_of(1 << self.halvings) => last.1 = last.1.max(resident),
            _ => self.points.push((moment.elapsed.as_millis() as f64 / 1e3, resident)),
        }
        self.samples += 1;
        if self.points.len() == CURVE_POINTS {
            self.points = self.points.chunks(2).map(|pair| (pair[0].0, pair[0].1.max(pair[1].1))).collect();
            self.halvings += 1;
        }
        resident
    }
}

struct Group {
    leader: std::process::Child,
    /// Readable once the leader has ended.
    pidfd: OwnedFd,
}

impl Group {
    fn start(command: &mut Command) -> io::Result<Self> {
        // SAFETY: these `prctl` calls take no pointers, and the second is a bare system call, so safe after `fork`.
        unsafe {
            // Orphans of the group become this process's children, so that it can wait for them.
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
            command.process_group(0).pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
        let mut leader = command.spawn()?;
        // SAFETY: the call takes no pointers.
        let pidfd = unsafe { libc::syscall(libc::SYS_pidfd_open, leader.id(), 0) };
        if pidfd < 0 {
            let error = io::Error::last_os_error();
            leader.kill().and_then(|()| leader.wait())?;
            return Err(error);
        }
        // SAFETY: the descriptor is new, and nothing else owns it.
        Ok(Self { leader, pidfd: unsafe { OwnedFd::from_raw_fd(pidfd as i32) } })
    }

    fn leader_ends_within(&self, time: Duration) -> bool {
        let mut wanted = libc::pollfd { fd: self.pidfd.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: `wanted` is one valid entry.
        unsafe { libc::poll(&mut wanted, 1, time.as_millis() as i32) > 0 }
    }

    fn signal(&self, signal: i32) {
        // SAFETY: the call takes no pointers. The group's id cannot be reused while a member has not been waited for.
        unsafe { libc::kill(-(self.leader.id() as i32), signal) };
    }

    /// Waits for the members that have ended, and says whether all were gone within `time`.
    fn empties_within(&self, time: Duration) -> bool {
        let deadline = Instant::now() + time;
        loop {
            // SAFETY: a null status pointer is allowed.
            match unsafe { libc::waitpid(-(self.leader.id() as i32), std::ptr::null_mut(), libc::WNOHANG) } {
                ..0 => return true,
                0 if Instant::now() > deadline => return false,
                0 => std::thread::sleep(Duration::from_millis(2)),
                _ => {}
            }
        }
    }

    fn end(mut self, cut_short: Option<Exit>) -> io::Result<Exit> {
        if let Some(reason) = cut_short {
            // What is filling memory or the disk gets no time to go on.
            if !matches!(reason, Exit::OverMemory | Exit::Flooded(_)) {
                self.signal(libc::SIGTERM);
                self.leader_ends_within(GRACE);
            }
            self.signal(libc::SIGKILL);
        }
        let status = self.leader.wait()?;
        let stray = !self.empties_within(GRACE);
        if stray {
            self.signal(libc::SIGKILL);
            self.empties_within(20 * GRACE);
        }
        Ok(cut_short.unwrap_or(match status.code() {
            None => Exit::Signal(status.signal().unwrap_or_default()),
            Some(0) if stray => Exit::LeftProcess,
            Some(code) => Exit::Status(code),
        }))
    }
}

/// The lines that another process appends to a file.
pub struct Tail {
    path: std::path::PathBuf,
    file: Option<File>,
    unfinished: Vec<u8>,
}

impl Tail {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), file: None, unfinished: Vec::new() }
    }

    /// The whole lines that are new since the last call.
    pub fn lines(&mut self) -> Vec<String> {
        self.file = self.file.take().or_else(|| File::open(&self.path).ok());
        let known = self.unfinished.len();
        if let Some(file) = &self.file {
            let _ = file.take(64 << 20).read_to_end(&mut self.unfinished);
        }
        let end = self.unfinished[known..].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| known + at + 1);
        let whole: Vec<u8> = self.unfinished.drain(..end).collect();
        String::from_utf8_lossy(&whole).lines().map(str::to_owned).collect()
    }
}
