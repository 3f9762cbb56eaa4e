//! What the kernel's mutex and the lightweight one share: locking, and the conditions built on it.
//!
//! A lock is handed straight to its first waiter, and a signalled thread goes straight into the lock's
//! queue, so no other thread can slip in between.

use crate::prelude::*;

/// The values of a `recursive` attribute.
pub const RECURSIVE: u32 = 0x10;
const NOT_RECURSIVE: u32 = 0x20;

#[derive(Clone, Copy)]
pub struct Hold {
    pub owner: Option<u32>,
    /// Locks by the owner beyond its first.
    pub depth: u32,
    /// Not 0 if a thread may be waiting, so that an uncontended unlock need not look.
    pub waiters: u32,
    pub recursive: bool,
}

/// Where a mutex keeps its state.
pub trait Lock: Copy {
    fn load(self, system: &System) -> CellResult<Hold>;
    fn store(self, system: &mut System, hold: Hold) -> CellResult;
    fn queue(self, system: &System) -> CellResult<Wait>;

    #[inline]
    fn try_lock(self, system: &mut System) -> CellResult {
        let (mut hold, thread) = (self.load(system)?, system.current_thread());
        match hold.owner {
            None => hold.owner = Some(thread),
            Some(owner) if owner != thread => return Err(EBUSY),
            Some(_) if !hold.recursive => return Err(EDEADLK),
            Some(_) => hold.depth = hold.depth.checked_add(1).ok_or(EKRESOURCE)?,
        }
        self.store(system, hold)
    }

    #[inline]
    fn lock(self, system: &mut System, timeout: u64) -> CellResult {
        match self.try_lock(system) {
            Err(EBUSY) => {
                let queue = self.join_queue(system)?;
                system.wait(queue, timeout).map(drop)
            }
            result => result,
        }
    }

    #[inline]
    fn unlock(self, system: &mut System) -> CellResult {
        let hold = self.held(system)?;
        match hold.depth.checked_sub(1) {
            Some(depth) => self.store(system, Hold { depth, ..hold }),
            None => self.release(system, hold),
        }
    }

    /// Lets go of the lock however often it is held, waits on `condition`, and takes it back.
    fn wait_for(self, system: &mut System, condition: Wait, timeout: u64) -> CellResult {
        let hold = self.held(system)?;
        self.release(system, hold)?;
        let woken = system.wait(condition, timeout);
        if woken.is_err() {
            self.lock(system, 0)?;
        }
        self.store(system, Hold { depth: hold.depth, ..self.load(system)? })?;
        woken.map(drop)
    }

    /// Ends the wait on `condition` of at most `count` threads.
    fn signal(self, system: &mut System, condition: Wait, count: usize) -> CellResult {
        system.waiters(condition).into_iter().take(count).try_for_each(|thread| self.admit(system, thread))
    }

    fn signal_thread(self, system: &mut System, condition: Wait, thread: u32) -> CellResult {
        ensure(system.thread(thread)?.wait() == Some(condition), EPERM)?;
        self.admit(system, thread)
    }

    /// Gives a thread that waits on a condition the lock, or a place in its queue.
    fn admit(self, system: &mut System, thread: u32) -> CellResult {
        let hold = self.load(system)?;
        if hold.owner.is_some() {
            return self.join_queue(system).map(|queue| system.requeue(thread, queue));
        }
        self.store(system, Hold { owner: Some(thread), ..hold })?;
        system.wake(thread, Ok(0));
        Ok(())
    }

    fn join_queue(self, system: &mut System) -> CellResult<Wait> {
        let (queue, hold) = (self.queue(system)?, self.load(system)?);
        self.store(system, Hold { waiters: hold.waiters.saturating_add(1), ..hold })?;
        Ok(queue)
    }

    #[inline]
    fn held(self, system: &System) -> CellResult<Hold> {
        let hold = self.load(system)?;
        ensure(hold.owner == Some(system.current_thread()), EPERM).map(|()| hold)
    }

    #[inline]
    fn release(self, system: &mut System, hold: Hold) -> CellResult {
        let owner = if hold.waiters == 0 { None } else { system.wake_one(self.queue(system)?, Ok(0)) };
        // A waiter that timed out is still counted, until an unlock finds nobody.
        let waiters = if owner.is_some() { hold.waiters - 1 } else { 0 };
        self.store(system, Hold { owner, depth: 0, waiters, ..hold })
    }
}

/// Reads a `recursive` attribute.
pub fn is_recursive(attribute: Be32) -> CellResult<bool> {
    ensure(attribute == RECURSIVE || attribute == NOT_RECURSIVE, EINVAL).map(|()| attribute == RECURSIVE)
}
