//! Which thread runs next.
//!
//! The console's PPU has two hardware threads, so the two best ready threads run at once and a third
//! starves. Here those two take short turns.

use super::{Order, State};
use crate::prelude::*;

/// The longest that one of the two waits for the other, and the longest slice.
const TURN: u64 = clock::micros(200);
/// How long a thread runs before it goes behind the others of its priority.
const TIME_SLICE: u64 = clock::micros(10_000);

impl System {
    /// Makes a ready thread the current one, and returns the length of its turn.
    pub(super) fn choose_thread(&mut self) -> Option<u64> {
        let (now, last) = (self.clock.now, self.scheduler.current);
        self.account_for_slice();
        let [first, second] = self.best_two();
        let first = first?;
        let patience = |id| (self.scheduler.threads[&id].ready_since + TURN).saturating_sub(now);
        let (chosen, turn) = match second {
            None => (first, TURN),
            Some(second) => {
                let (favourite, other) = if second == last { (second, first) } else { (first, second) };
                match (patience(favourite), patience(other)) {
                    (0, 0) => (favourite, TURN),
                    (_, 0) => (other, TURN),
                    (_, left) => (favourite, left),
                }
            }
        };
        let (chosen, turn) = match (&mut self.scheduler.random, second) {
            (Some(random), Some(second)) => {
                let bits = random.next();
                (if bits & 1 == 0 { first } else { second }, 1 + (bits >> 8) % (TURN >> (bits >> 1 & 15)))
            }
            _ => (chosen, turn),
        };
        self.scheduler.current = chosen;
        self.scheduler.slice_start = now;
        let core = self.current_mut().core;
        self.ppu.select(core);
        Some(turn)
    }

    /// Lets a thread that has just become ready run at once if it outranks the current one.
    pub(super) fn make_ready(&mut self, id: u32) {
        let running = self.scheduler.threads.get(&self.scheduler.current).map_or(i32::MAX, |thread| thread.priority);
        let (thread, now) = (self.scheduler.set_state(id, State::Ready), self.clock.now);
        thread.ready_since = if thread.priority < running { now.saturating_sub(TURN) } else { now };
        thread.worked = 0;
        self.scheduler.end_slice_by(0);
    }

    /// Puts the current thread behind the others of its priority, and lets another have a turn.
    pub(crate) fn yield_thread(&mut self) {
        let (ticket, overdue) = (self.scheduler.ticket(), self.clock.now.saturating_sub(TURN));
        self.current_mut().ticket = ticket;
        for id in &self.scheduler.queues.ready {
            self.scheduler.threads.entry(*id).and_modify(|thread| thread.ready_since = thread.ready_since.min(overdue));
        }
        self.scheduler.end_slice_by(0);
    }

    fn account_for_slice(&mut self) {
        let (ticket, now) = (self.scheduler.ticket(), self.clock.now);
        let Some(thread) = self.scheduler.threads.get_mut(&self.scheduler.current) else { return };
        thread.worked += now - std::mem::replace(&mut self.scheduler.slice_start, now);
        thread.ready_since = now;
        if thread.worked >= TIME_SLICE && matches!(thread.state, State::Ready) {
            (thread.ticket, thread.worked) = (ticket, 0);
        }
    }

    fn best_two(&self) -> [Option<u32>; 2] {
        let loans = self.priority_loans();
        let mut best: [Option<(i32, u64, u32)>; 2] = [None; 2];
        for &id in &self.scheduler.queues.ready {
            let thread = &self.scheduler.threads[&id];
            let lent = loans.iter().filter(|loan| loan.0 == id).map(|loan| loan.1);
            let rank = (lent.fold(thread.priority, i32::min), thread.ticket, id);
            if best[0].is_none_or(|first| rank < first) {
                best = [Some(rank), best[0]];
            } else if best[1].is_none_or(|second| rank < second) {
                best[1] = Some(rank);
            }
        }
        best.map(|rank| rank.map(|(_, _, id)| id))
    }

    /// For each waiter on a lock that passes priority on: the thread at the end of the chain of holders,
    /// and the priority that it is lent.
    fn priority_loans(&self) -> Vec<(u32, i32)> {
        let threads = &self.scheduler.threads;
        let holder = |id: &u32| match threads.get(id)?.state {
            State::Waiting { wait, .. } if wait.order == Order::Inherit => (wait.holder)(self, wait.id),
            _ => None,
        };
        let chain_end = |id| std::iter::successors(holder(id), holder).take(threads.len()).last();
        self.scheduler.queues.lenders.iter().filter_map(|id| Some((chain_end(id)?, threads[id].priority))).collect()
    }
}
