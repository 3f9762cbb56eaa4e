//! Admits children in the order in which they ask, while cores and memory last.

use std::sync::{Condvar, Mutex};

#[derive(Clone, Copy, Debug)]
pub struct Resources {
    pub cores: usize,
    pub memory: u64,
}

pub struct Gate {
    capacity: Resources,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    free: Resources,
    tickets: u64,
    admitted: u64,
}

/// Gives its share back when it is dropped.
pub struct Admission<'a> {
    gate: &'a Gate,
    held: Resources,
}

impl Gate {
    pub fn new(capacity: Resources) -> Self {
        Self { capacity, state: Mutex::new(State { free: capacity, tickets: 0, admitted: 0 }), changed: Condvar::new() }
    }

    pub fn capacity(&self) -> Resources {
        self.capacity
    }

    /// Waits for room. A child that needs more than there is runs alone.
    pub fn admit(&self, need: Resources) -> Admission<'_> {
        let held =
            Resources { cores: need.cores.min(self.capacity.cores), memory: need.memory.min(self.capacity.memory) };
        let mut state = self.state.lock().expect("no holder panics");
        let ticket = state.tickets;
        state.tickets += 1;
        let must_wait = |state: &mut State| {
            state.admitted != ticket || state.free.cores < held.cores || state.free.memory < held.memory
        };
        let mut state = self.changed.wait_while(state, must_wait).expect("no holder panics");
        state.admitted += 1;
        state.free.cores -= held.cores;
        state.free.memory -= held.memory;
        self.changed.notify_all();
        Admission { gate: self, held }
    }
}

impl Drop for Admission<'_> {
    fn drop(&mut self) {
        let mut state = self.gate.state.lock().expect("no holder panics");
        state.free.cores += self.held.cores;
        state.free.memory += self.held.memory;
        self.gate.changed.notify_all();
    }
}
