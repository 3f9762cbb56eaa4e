//! A process group, from its start until its last member has been waited for.

use super::Exit;
use std::{
    io,
    os::{
        fd::{AsRawFd, FromRawFd, OwnedFd},
        unix::process::{CommandExt, ExitStatusExt},
    },
    process::Command,
    time::{Duration, Instant},
};

/// How long a process has to end by itself before it is killed.
const GRACE: Duration = Duration::from_millis(500);

pub struct Group {
    leader: std::process::Child,
    /// Readable once the leader has ended.
    pidfd: OwnedFd,
}

impl Group {
    pub fn start(command: &mut Command) -> io::Result<Self> {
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

    pub fn id(&self) -> u32 {
        self.leader.id()
    }

    pub fn leader_ends_within(&self, time: Duration) -> bool {
        let mut wanted = libc::pollfd { fd: self.pidfd.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: `wanted` is one valid entry.
        unsafe { libc::poll(&mut wanted, 1, time.as_millis() as i32) > 0 }
    }

    fn signal(&self, signal: i32) {
        // SAFETY: the call takes no pointers. The group's id cannot be reused while a member has not been waited for.
        unsafe { libc::kill(-(self.id() as i32), signal) };
    }

    /// Waits for the members that have ended, and says whether all were gone within `time`.
    fn empties_within(&self, time: Duration) -> bool {
        let deadline = Instant::now() + time;
        loop {
            // SAFETY: a null status pointer is allowed.
            match unsafe { libc::waitpid(-(self.id() as i32), std::ptr::null_mut(), libc::WNOHANG) } {
                ..0 => return true,
                0 if Instant::now() > deadline => return false,
                0 => std::thread::sleep(Duration::from_millis(2)),
                _ => {}
            }
        }
    }

    /// Waits for the leader, after ending it if it is `cut_short`, and then ends whatever is left.
    pub fn end(mut self, cut_short: Option<Exit>) -> io::Result<Exit> {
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
