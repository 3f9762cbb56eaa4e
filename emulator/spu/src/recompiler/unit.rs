//! A unit is a piece of local store, by content, and how to compile it. This finds the piece.

use cellrig_jit::{Ir, Level, Recipe};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, VecDeque};

use super::{layout::Layout, translator::translate};
use crate::{
    Planted, Register, Spu, Word,
    isa::Flow,
    local_store::{ADDRESS_MASK, LocalStore},
};

/// A baseline unit lies within one such page.
const PAGE: u32 = 2048;
const MAX_OPTIMIZED_INSTRUCTIONS: usize = 768;
const PASSES: &str = "function(mem2reg,early-cse<memssa>,instcombine<no-verify-fixpoint>,loop-mssa(licm),instcombine<no-verify-fixpoint>,simplifycfg)";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tier {
    Baseline,
    Optimized,
}

/// Where single precision is left to the host's own arithmetic, behind a check of the operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Guards {
    /// Everywhere; and in a loop, the shuffles of one value share a check of that value.
    #[default]
    ThroughShuffles,
    Everywhere,
    InLoops,
    Nowhere,
}

impl Guards {
    pub fn apply(self, layout: &Layout, pc: u32) -> bool {
        self <= Self::Everywhere || self == Self::InLoops && layout.loop_at(pc).is_some()
    }

    /// What to try next, when the check at `pc` keeps failing.
    pub fn weakened(self, layout: &Layout, pc: u32) -> Self {
        match (self, layout.loop_at(pc)) {
            (Self::ThroughShuffles, Some(_)) => Self::Everywhere,
            (_, Some(_)) => Self::Nowhere,
            (_, None) => Self::InLoops,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    pub(super) tier: Tier,
    pub(super) guards: Guards,
    pub(super) planted: Option<Planted>,
    pub(super) start: u32,
    /// Registers that the loop at `start` expects to hold these shuffle controls.
    pub(super) controls: Vec<(Register, u128)>,
    /// Runs of instructions, each after its address, in order.
    pub(super) runs: Vec<(u32, Vec<u32>)>,
}

impl Unit {
    /// The instructions on both sides of `pc` in its page. They do not depend on how it was reached, so
    /// they can be found before the program runs.
    pub(super) fn around(store: &LocalStore, pc: u32) -> Option<Self> {
        let page = pc - pc % PAGE;
        let start = (page..pc + 4).step_by(4).rev().take_while(|&at| is_code(store, at)).last()?;
        let addresses = (start..page + PAGE).step_by(4).take_while(|&at| is_code(store, at));
        Some(Self::of(store, Tier::Baseline, start, addresses))
    }

    /// What can be reached from `pc` without calling, and the code after each call that `returns` accepts.
    pub(super) fn reached_from(store: &LocalStore, pc: u32, returns: impl Fn(u32) -> bool) -> Option<Self> {
        let (mut found, mut queue) = (BTreeSet::new(), VecDeque::from([pc]));
        while let Some(at) = queue.pop_front().filter(|_| found.len() < MAX_OPTIMIZED_INSTRUCTIONS) {
            let word = Word(store.word(at));
            let Some(row) = word.row().filter(|_| is_code(store, at) && found.insert(at)) else { continue };
            let next = (at + 4) & ADDRESS_MASK;
            match row.form.flow {
                Flow::Next => queue.push_front(next),
                Flow::Direct { conditional, call: false } => {
                    queue.push_back(word.branch_target(at));
                    queue.extend(conditional.then_some(next));
                }
                Flow::Direct { conditional, call } | Flow::Indirect { conditional, call } => {
                    queue.extend((conditional || call && returns(next)).then_some(next));
                }
                Flow::Stop => {}
            }
        }
        (!found.is_empty()).then(|| Self::of(store, Tier::Optimized, pc, found))
    }

    /// Takes the shuffle controls of the loop that it starts with to be the constants that they are now, so
    /// that LLVM can choose the host's best shuffles. Other loops that would gain by that are left out, to
    /// start units of their own.
    pub(super) fn specialize(self, spu: &Spu, is_steady: impl Fn(u32) -> bool) -> Self {
        let layout = Layout::of(&self);
        let gains = layout.loops.iter().filter(|inner| inner.controls != 0 && is_steady(*inner.addresses.start()));
        let (own, others): (Vec<_>, Vec<_>) = gains.partition(|inner| *inner.addresses.start() == self.start);
        let kept = layout.words.keys().filter(|at| !others.iter().any(|inner| inner.addresses.contains(at)));
        let controls = own.iter().flat_map(|inner| Register::among(inner.controls));
        let controls = controls.map(|register| (register, spu.context.registers[register.index()])).collect();
        Self { controls, ..Self::of(&spu.store, self.tier, self.start, kept.copied()) }
    }

    pub(super) fn controls_at(&self, layout: &Layout, pc: u32) -> &[(Register, u128)] {
        if layout.loop_at(pc).is_some_and(|inner| *inner.addresses.start() == self.start) {
            &self.controls
        } else {
            &[]
        }
    }

    fn of(store: &LocalStore, tier: Tier, start: u32, addresses: impl IntoIterator<Item = u32>) -> Self {
        let mut runs: Vec<(u32, Vec<u32>)> = Vec::new();
        for at in addresses {
            match runs.last_mut() {
                Some((first, words)) if *first + 4 * words.len() as u32 == at => words.push(store.word(at)),
                _ => runs.push((at, vec![store.word(at)])),
            }
        }
        Self { tier, guards: Guards::Nowhere, planted: None, start, controls: Vec::new(), runs }
    }

    pub(super) fn instructions(&self) -> impl Iterator<Item = (u32, Word)> {
        let read = move |&word: &u32| self.planted.map_or(Word(word), |fault| fault.misread(Word(word)));
        self.runs.iter().flat_map(move |(first, words)| (*first..).step_by(4).zip(words.iter().map(read)))
    }

    /// Every address that control may go to by a direct branch, a return or falling through.
    pub(super) fn successors(&self) -> impl Iterator<Item = u32> {
        self.instructions()
            .flat_map(|(at, word)| {
                let (next, flow) = (Some((at + 4) & ADDRESS_MASK), word.flow());
                match flow {
                    Flow::Direct { conditional, call } => {
                        [Some(word.branch_target(at)), next.filter(|_| conditional || call)]
                    }
                    Flow::Indirect { conditional, call } => [None, next.filter(|_| conditional || call)],
                    Flow::Next | Flow::Stop => [None, next],
                }
            })
            .flatten()
    }
}

/// Zero is a `stop`, but far more often it is the end of the code.
fn is_code(store: &LocalStore, address: u32) -> bool {
    store.word(address) != 0 && Word(store.word(address)).op().is_some()
}

impl Recipe for Unit {
    const KIND: &'static str = "spu";

    fn label(&self) -> String {
        format!("{}-{:05x}", if self.tier == Tier::Baseline { "baseline" } else { "optimized" }, self.start)
    }

    fn level(&self) -> Level {
        if self.tier == Tier::Baseline { Level::Baseline } else { Level::Optimized(PASSES) }
    }

    fn build(&self, ir: Ir<'_>) {
        translate(self, ir);
    }
}
