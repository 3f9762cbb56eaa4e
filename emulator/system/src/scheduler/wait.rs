//! Waiting and waking. An object keeps no list of its waiters: the scheduler does.

use super::{State, Thread, host_stack::Pause};
use crate::prelude::*;

/// Who is woken first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Fifo,
    Priority,
    /// By priority, and the holder runs at its best waiter's.
    Inherit,
}

/// Something that threads wait on. Two are the same if their words and ids are.
#[derive(Clone, Copy)]
pub struct Wait {
    /// Completes "waits for" in a report.
    pub what: &'static str,
    pub id: u32,
    pub order: Order,
    /// Finds the thread that could end the wait, given the id.
    pub holder: fn(&System, u32) -> Option<u32>,
}

impl Wait {
    #[inline]
    pub const fn on(what: &'static str, id: u32) -> Self {
        Self { what, id, order: Order::Fifo, holder: |_, _| None }
    }

    #[inline]
    pub const fn in_order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    #[inline]
    pub const fn held_by(self, holder: fn(&System, u32) -> Option<u32>) -> Self {
        Self { holder, ..self }
    }
}

impl PartialEq for Wait {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.what == other.what
    }
}

impl System {
    /// Blocks the calling thread until it is woken, and returns what its waker gave. After `timeout`
    /// microseconds, unless that is 0, it returns `ETIMEDOUT`.
    pub(crate) fn wait(&mut self, wait: Wait, timeout: u64) -> CellResult<u64> {
        self.block(wait, (timeout != 0).then(|| clock::micros(timeout)))
    }

    pub(crate) fn sleep(&mut self, cycles: u64) {
        let woken = self.block(Wait::on("the end of a sleep", 0), Some(cycles));
        debug_assert_eq!(woken, Err(ETIMEDOUT));
    }

    /// The threads that wait on something, in the order in which they are to wake.
    pub(crate) fn waiters(&self, wait: Wait) -> Vec<u32> {
        let mut waiters: Vec<_> = self.ranked_waiters(wait).collect();
        waiters.sort_unstable();
        waiters.into_iter().map(|(_, _, id)| id).collect()
    }

    pub(crate) fn first_waiter(&self, wait: Wait) -> Option<u32> {
        self.ranked_waiters(wait).min().map(|(_, _, id)| id)
    }

    pub(crate) fn is_awaited(&self, wait: Wait) -> bool {
        self.ranked_waiters(wait).next().is_some()
    }

    /// Wakes the first waiter, if there is one, and says which thread that was.
    pub(crate) fn wake_one(&mut self, wait: Wait, result: CellResult<u64>) -> Option<u32> {
        self.first_waiter(wait).inspect(|&id| self.wake(id, result))
    }

    /// Wakes every waiter and counts them.
    pub(crate) fn wake_all(&mut self, wait: Wait, result: CellResult<u64>) -> u32 {
        let waiters = self.waiters(wait);
        waiters.iter().for_each(|&id| self.wake(id, result));
        waiters.len() as u32
    }

    /// Wakes a thread that waits.
    pub(crate) fn wake(&mut self, id: u32, result: CellResult<u64>) {
        self.leave_queue(id).wake_result = result;
        self.make_ready(id);
    }

    /// Moves a thread that waits to the back of another queue, where it has no timeout.
    pub(crate) fn requeue(&mut self, id: u32, wait: Wait) {
        self.leave_queue(id);
        self.scheduler.set_state(id, State::Waiting { wait, timeout: None });
    }

    fn block(&mut self, wait: Wait, cycles: Option<u64>) -> CellResult<u64> {
        let id = self.scheduler.current;
        let timeout = cycles.map(|cycles| self.after(cycles, move |system| system.wake(id, Err(ETIMEDOUT))));
        self.scheduler.set_state(id, State::Waiting { wait, timeout });
        self.scheduler.end_slice_by(0);
        self.pause(Pause::InHost);
        self.current_mut().wake_result
    }

    fn leave_queue(&mut self, id: u32) -> &mut Thread {
        if let State::Waiting { timeout: Some(alarm), .. } = self.scheduler.threads[&id].state {
            self.cancel(alarm);
        }
        self.scheduler.threads.get_mut(&id).expect("a thread that waits exists")
    }

    fn ranked_waiters(&self, wait: Wait) -> impl Iterator<Item = (i32, u64, u32)> {
        self.scheduler.queues.on(wait).iter().filter_map(|&id| {
            let thread = &self.scheduler.threads[&id];
            let order = thread.wait()?.order;
            Some((if order == Order::Fifo { 0 } else { thread.priority }, thread.ticket, id))
        })
    }
}
