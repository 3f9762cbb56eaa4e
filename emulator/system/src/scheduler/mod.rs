//! Runs guest threads one at a time on the virtual clock.
//!
//! A slice ends at a time that depends only on what the guest has done. Between slices the devices are
//! polled, timed events happen and the next thread is chosen. When every thread waits, time jumps to
//! the next event.

mod callback;
mod choice;
mod host_stack;
mod queues;
mod report;
mod state;
mod thread;
mod wait;

use cellrig_ppu::Exit;
use std::collections::BTreeMap;

pub use callback::PendingCalls;
pub use state::DeviceValue;
pub use thread::{Join, NewThread, State, Thread};
pub use wait::{Order, Wait};

use crate::{Error, Limit, Outcome, prelude::*, random::Random};

/// How long the guest's own threads may all wait, with only background events to come, before that
/// counts as a deadlock. A handler that counts vertical blanks could still wake one.
const PATIENCE: u64 = clock::micros(60_000_000);

/// Where a run pauses: at the first slice point at or after a count. Pausing changes nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    End,
    Instructions(u64),
    Cycles(u64),
    /// Like `Cycles`, or sooner if calls do much work in little guest time. For a caller that watches real time.
    CyclesOrWork(u64),
}

#[derive(Default)]
pub struct Scheduler {
    threads: BTreeMap<u32, Thread>,
    queues: queues::Queues,
    /// The thread that runs, or that ran last.
    current: u32,
    slice_start: u64,
    slice_end: u64,
    /// Counts threads as they join a queue, to order them in it.
    tickets: u64,
    created: u32,
    /// When one of the guest's own threads last ran.
    last_progress: u64,
    random: Option<Random>,
    devices: Vec<fn(&mut System)>,
    interrupts: callback::Interrupts,
    switch: host_stack::Switch,
}

impl Scheduler {
    pub fn new(seed: Option<u64>) -> Self {
        Self { random: seed.map(Random), ..Self::default() }
    }

    #[inline]
    pub fn end_slice_by(&mut self, time: u64) {
        self.slice_end = self.slice_end.min(time);
    }

    fn ticket(&mut self) -> u64 {
        self.tickets += 1;
        self.tickets
    }
}

impl System {
    /// Runs until the title ends, or pauses and returns `None`.
    pub fn run(&mut self, until: Until) -> Result<Option<Outcome>, Error> {
        let earlier_work = self.work;
        loop {
            match self.ending.take() {
                Some(Ok(outcome)) => {
                    self.ending = Some(Ok(outcome.clone()));
                    return Ok(Some(outcome));
                }
                Some(Err(error)) => {
                    self.abort(Error::Usage("the run has failed and cannot go on".into()));
                    return Err(error);
                }
                None => {}
            }
            let cycles_to_pause = match until {
                Until::End => clock::END_OF_TIME,
                Until::Instructions(count) => count.saturating_sub(self.instructions()),
                Until::Cycles(time) => time.saturating_sub(self.clock.now),
                Until::CyclesOrWork(time) => time.saturating_sub(self.clock.now + (self.work - earlier_work)),
            };
            if cycles_to_pause == 0 {
                return Ok(None);
            } else if self.clock.now < self.scheduler.slice_end {
                self.run_slice(self.clock.now.saturating_add(cycles_to_pause));
            } else {
                self.between_slices();
            }
        }
    }

    /// Has a device polled after every slice and before time jumps.
    pub(crate) fn on_slice(&mut self, poll: fn(&mut Self)) {
        self.scheduler.devices.push(poll);
    }

    /// Counts an SPU's work as the guest's own.
    pub(crate) fn note_progress(&mut self) {
        self.scheduler.last_progress = self.clock.now;
    }

    fn run_slice(&mut self, pause: u64) {
        let id = self.scheduler.current;
        let thread = self.current_mut();
        let mut stack = thread.host_stack.take().expect("a ready thread has its host stack");
        if !thread.is_service {
            self.scheduler.last_progress = self.clock.now;
        }
        let mut ended = None;
        while ended.is_none() && self.clock.now < self.scheduler.slice_end.min(pause) {
            if stack.is_in_guest() && !self.run_guest(self.scheduler.slice_end.min(pause)) {
                break;
            }
            ended = stack.resume(self);
        }
        match ended {
            Some(result) => self.thread_ended(id, result),
            None => self.current_mut().host_stack = Some(stack),
        }
    }

    /// Runs the current thread's guest code, and says whether that made a call that is still to be served.
    #[inline]
    fn run_guest(&mut self, deadline: u64) -> bool {
        while !self.has_ended() {
            let start = self.clock.now;
            let exit = match self.ppu.run(&mut self.clock.now, deadline.min(self.scheduler.slice_end)) {
                Ok(exit) => exit,
                Err(error) => {
                    self.abort(error);
                    break;
                }
            };
            self.counts.instructions += self.clock.now - start;
            match exit {
                Exit::SystemCall if !self.dispatch_at_once() => return true,
                Exit::SystemCall if self.clock.now < deadline.min(self.scheduler.slice_end) => {}
                Exit::SystemCall | Exit::SliceEnded => break,
                Exit::DeviceRead { address } => self.access_spu_register(address, None),
                Exit::DeviceWrite { address, value } => self.access_spu_register(address, Some(value)),
                Exit::Breakpoint => _ = self.report_breakpoint(),
                Exit::Fault(fault) => _ = self.report_fault(fault),
            }
        }
        false
    }

    fn instructions_left(&self) -> u64 {
        match self.options.max_instructions {
            None => u64::MAX,
            Some(limit) if self.has_worked_beyond(limit) => 0,
            Some(limit) => limit.saturating_sub(self.instructions()),
        }
    }

    fn last_cycle(&self) -> u64 {
        let micros = self.options.max_time.and_then(|time| time.as_micros().try_into().ok());
        micros.map_or(u64::MAX, clock::micros).min(clock::END_OF_TIME)
    }

    fn between_slices(&mut self) {
        for index in 0..self.scheduler.devices.len() {
            (self.scheduler.devices[index])(self);
        }
        self.ring_due_alarms();
        self.run_spus();
        if self.has_ended() {
            return;
        }
        let (instructions_left, last_cycle) = (self.instructions_left(), self.last_cycle());
        if instructions_left == 0 || self.clock.now >= last_cycle {
            let limit = if instructions_left == 0 { Limit::Instructions } else { Limit::VirtualTime };
            let threads = self.report_threads();
            self.end(Outcome::Limit { limit, threads });
            return;
        }
        let next_alarm = self.clock.next_alarm();
        let hopeless = !self.clock.expects_something() && self.clock.now > self.scheduler.last_progress + PATIENCE;
        match (self.choose_thread(), next_alarm) {
            (Some(turn), _) => {
                let end = self.clock.now + turn.min(instructions_left);
                self.scheduler.slice_end = end.min(next_alarm.unwrap_or(end)).min(last_cycle);
            }
            (None, Some(time)) if !hopeless => {
                self.clock.now = time.min(last_cycle);
                self.ring_due_alarms();
            }
            (None, _) => {
                let threads = self.report_threads();
                self.end(Outcome::Deadlock { threads });
            }
        }
    }
}
