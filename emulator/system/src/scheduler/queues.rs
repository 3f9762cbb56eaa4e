//! Who is ready and who waits on what, so that a switch costs the same however many threads sleep.

use rustc_hash::FxHashMap;

use super::{Order, Scheduler, State, Thread, Wait};

/// Each list is in no order: a thread's priority and ticket give its place.
#[derive(Default)]
pub struct Queues {
    pub ready: Vec<u32>,
    /// Those that wait on a lock that passes priority on.
    pub lenders: Vec<u32>,
    waiting: FxHashMap<(&'static str, u32), Vec<u32>>,
}

impl Queues {
    pub fn on(&self, wait: Wait) -> &[u32] {
        self.waiting.get(&(wait.what, wait.id)).map_or(&[], Vec::as_slice)
    }

    /// Changes each list that a thread in some state belongs to.
    fn edit(&mut self, state: &State, change: impl Fn(&mut Vec<u32>)) {
        match *state {
            State::Ready => change(&mut self.ready),
            State::Waiting { wait, .. } => {
                let waiters = self.waiting.entry((wait.what, wait.id)).or_default();
                change(waiters);
                if waiters.is_empty() {
                    self.waiting.remove(&(wait.what, wait.id));
                }
                if wait.order == Order::Inherit {
                    change(&mut self.lenders);
                }
            }
            State::Exited(_) | State::Halted => {}
        }
    }
}

impl Scheduler {
    /// Puts a thread at the back of the queue for its new state. Nothing else changes a state.
    pub(super) fn set_state(&mut self, id: u32, state: State) -> &mut Thread {
        let ticket = self.ticket();
        let thread = self.threads.get_mut(&id).expect("only a thread that exists has a state");
        self.queues.edit(&thread.state, |list| list.retain(|&other| other != id));
        self.queues.edit(&state, |list| list.push(id));
        (thread.state, thread.ticket) = (state, ticket);
        thread
    }
}
