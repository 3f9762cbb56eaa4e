//! The one virtual clock, in PPU cycles, and the events that are timed by it.

pub use cellrig_ppu::{CLOCK_HZ, TIMEBASE_HZ};
use rustc_hash::FxHashMap;
use std::{collections::BTreeMap, rc::Rc};

use crate::System;

const CYCLES_PER_MICRO: u64 = CLOCK_HZ / 1_000_000;
/// Some 45 years. Nothing is timed later than this, so sums of times cannot overflow.
pub const END_OF_TIME: u64 = 1 << 62;
/// The work of one timed event. Without it no limit would end a long sleep while something ticks.
const ALARM_WORK: u64 = 64;

/// Microseconds as cycles.
pub const fn micros(micros: u64) -> u64 {
    micros.saturating_mul(CYCLES_PER_MICRO)
}

/// A timed event that can be cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Alarm(u64);

enum Action {
    Once(Box<dyn FnOnce(&mut System)>),
    /// Something that goes on whether or not anybody waits for it.
    Background(Box<dyn FnOnce(&mut System)>),
    Every(u64, Rc<dyn Fn(&mut System)>),
}

#[derive(Default)]
pub struct Clock {
    pub now: u64,
    /// By time, and then in the order in which they were set.
    queue: BTreeMap<(u64, Alarm), Action>,
    times: FxHashMap<Alarm, u64>,
    issued: u64,
    awaited: usize,
}

impl Clock {
    pub fn next_alarm(&self) -> Option<u64> {
        self.queue.first_key_value().map(|((time, _), _)| *time)
    }

    /// Whether anything but background events is still to come.
    pub fn expects_something(&self) -> bool {
        self.awaited > 0
    }

    fn insert(&mut self, time: u64, alarm: Alarm, action: Action) {
        self.awaited += usize::from(matches!(action, Action::Once(_)));
        self.queue.insert((time, alarm), action);
        self.times.insert(alarm, time);
    }

    fn remove(&mut self, alarm: Alarm) -> Option<Action> {
        let action = self.queue.remove(&(self.times.remove(&alarm)?, alarm))?;
        self.awaited -= usize::from(matches!(action, Action::Once(_)));
        Some(action)
    }
}

impl System {
    /// Cycles since the title started.
    pub fn now(&self) -> u64 {
        self.clock.now
    }

    pub(crate) fn now_micros(&self) -> u64 {
        self.clock.now / CYCLES_PER_MICRO
    }

    /// Runs `action` between two slices, `cycles` from now. It may wake threads, but not wait.
    pub(crate) fn after(&mut self, cycles: u64, action: impl FnOnce(&mut Self) + 'static) -> Alarm {
        self.set_alarm(cycles, Action::Once(Box::new(action)))
    }

    /// Like [`after`](Self::after), for an event that does not keep a deadlocked guest alive.
    pub(crate) fn in_background(&mut self, cycles: u64, action: impl FnOnce(&mut Self) + 'static) -> Alarm {
        self.set_alarm(cycles, Action::Background(Box::new(action)))
    }

    /// Runs `action` in the background every `period` cycles, without drift, until it is cancelled.
    pub(crate) fn every(&mut self, period: u64, action: impl Fn(&mut Self) + 'static) -> Alarm {
        self.set_alarm(period, Action::Every(period, Rc::new(action)))
    }

    pub(crate) fn cancel(&mut self, alarm: Alarm) {
        self.clock.remove(alarm);
    }

    fn set_alarm(&mut self, cycles: u64, action: Action) -> Alarm {
        self.clock.issued += 1;
        let (time, alarm) = (self.clock.now + cycles.clamp(1, END_OF_TIME), Alarm(self.clock.issued));
        self.clock.insert(time, alarm, action);
        self.scheduler.end_slice_by(time);
        alarm
    }

    pub(crate) fn ring_due_alarms(&mut self) {
        while let Some((&(time, alarm), _)) = self.clock.queue.first_key_value()
            && time <= self.clock.now
            && !self.has_ended()
        {
            self.count_work(ALARM_WORK);
            match self.clock.remove(alarm).expect("it is in the queue") {
                Action::Once(action) | Action::Background(action) => action(self),
                Action::Every(period, action) => {
                    self.clock.insert(time + period, alarm, Action::Every(period, action.clone()));
                    action(self);
                }
            }
        }
    }
}
