//! Finding out that an SPU only polls, so that it can be left alone until something changes.
//!
//! The SPU is interpreted for a few laps of its loop with the clock held still. If it comes back to the
//! same pc in the same state, having changed nothing outside, every further lap would do the same.

use rustc_hash::FxHashMap;

use crate::{
    LocalStore, Register, Word,
    interpreter::{Core, Pause},
    local_store::{QUADWORD_MASK, Quadword},
};

/// The most instructions that one look at a loop takes.
const LONGEST_WATCH: u32 = 2000;
const POLLS_BEFORE_WATCHING: std::ops::RangeInclusive<u32> = 8..=16384;
/// A loop may poll local store, which goes unseen, so a whole turn counts as this many polls.
const POLLS_PER_TURN: u32 = 64;

pub struct Watch {
    pub since: u64,
    /// The loop wrote outside the SPU.
    pub effects: bool,
    read_clock: bool,
    /// What the quadwords that it has written held before. A lap may change its stack and change it back.
    overwritten: FxHashMap<u32, Quadword>,
}

impl Watch {
    /// Comes before a write to local store.
    pub fn note_write(&mut self, store: &LocalStore, address: u32, size: u32) {
        for offset in (0..size).step_by(16) {
            let at = address.wrapping_add(offset) & QUADWORD_MASK;
            self.overwritten.entry(at).or_insert_with(|| store.quadword(at));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Busy,
    /// Only something outside the SPU, or an event of the decrementer, can end the loop.
    Polling,
    /// The loop reads the decrementer, and has done nothing else for this many cycles.
    Delaying(u64),
}

/// Spaces the looks out while they find real work.
#[derive(Default)]
pub struct Patience {
    polls: u32,
    allowance: u32,
    delaying_since: Option<u64>,
}

impl Patience {
    pub fn is_exhausted(&self) -> bool {
        self.polls >= self.allowance.max(*POLLS_BEFORE_WATCHING.start())
    }

    pub fn spent_turn(&mut self) {
        self.polls += POLLS_PER_TURN;
    }

    fn learn(&mut self, verdict: Verdict) {
        let (fewest, most) = POLLS_BEFORE_WATCHING.into_inner();
        if verdict == Verdict::Busy {
            *self = Self { polls: 0, allowance: (self.allowance * 2).clamp(fewest, most), delaying_since: None };
        } else {
            (self.polls, self.allowance) = (fewest, fewest);
        }
    }
}

/// Registers that a loop only counts in, which cannot make one lap differ from the next.
#[derive(Default)]
struct Counters {
    counted: u128,
    used: u128,
}

impl Counters {
    fn observe(&mut self, word: Word) {
        if let Some(counter) = word.counts() {
            self.counted |= counter.bit();
        } else {
            self.used = word.reads().chain(word.writes()).fold(self.used, |used, register| used | register.bit());
        }
    }

    fn explain(&self, before: &[u128; Register::COUNT], after: &[u128; Register::COUNT]) -> bool {
        let counters = self.counted & !self.used;
        let explained =
            |register: Register| before[register.index()] == after[register.index()] || counters & register.bit() != 0;
        before == after || counters != 0 && Register::all().all(explained)
    }
}

impl Core<'_> {
    /// Notes an instruction that looked for something and may have found nothing.
    pub fn polled(&mut self) {
        self.spu.patience.polls += 1;
        if self.watch.is_none() && self.spu.patience.is_exhausted() {
            self.pause(Pause::Restless);
        }
    }

    pub fn polled_clock(&mut self) {
        self.watch.iter_mut().for_each(|watch| watch.read_clock = true);
        self.polled();
    }

    /// Runs a few laps. They take no guest time unless the verdict is `Busy`.
    pub fn watch_loop(&mut self) -> Verdict {
        let (since, budget, stalled) = (self.now(), self.spu.context.budget, self.stalled);
        self.watch = Some(Watch { since, effects: false, read_clock: false, overwritten: FxHashMap::default() });
        let repeats = self.comes_back_unchanged();
        let read_clock = self.watch.take().is_some_and(|watch| watch.read_clock);
        let verdict = match (repeats, read_clock) {
            (false, _) => Verdict::Busy,
            (true, false) => Verdict::Polling,
            (true, true) => Verdict::Delaying(since - *self.spu.patience.delaying_since.get_or_insert(since)),
        };
        if repeats {
            (self.spu.context.budget, self.stalled) = (budget, stalled);
        }
        self.spu.patience.learn(verdict);
        self.spu.midway = true;
        verdict
    }

    /// Brent's cycle search: the state to return to is renewed after 1, 2, 4 and more visits to the pc.
    fn comes_back_unchanged(&mut self) -> bool {
        let (anchor, mut left) = (self.spu.context.pc, LONGEST_WATCH);
        for visits in [1, 2, 4, 8, 16, 32] {
            self.watch.iter_mut().for_each(|watch| watch.overwritten.clear());
            let (registers, latches, io) = (self.spu.context.registers, self.spu.context.latches, self.spu.io.clone());
            let mut counters = Counters::default();
            for _ in 0..visits {
                loop {
                    counters.observe(self.word());
                    self.step();
                    left -= 1;
                    if left == 0 || self.pause.is_some() || self.watch.as_ref().is_some_and(|watch| watch.effects) {
                        return false;
                    }
                    if self.spu.context.pc == anchor {
                        break;
                    }
                }
                let (context, mut overwritten) = (&self.spu.context, self.watch.iter().flat_map(|it| &it.overwritten));
                if counters.explain(&registers, &context.registers)
                    && (latches, &io) == (context.latches, &self.spu.io)
                    && overwritten.all(|(&at, &before)| self.spu.store.quadword(at) == before)
                {
                    return true;
                }
            }
        }
        false
    }
}
