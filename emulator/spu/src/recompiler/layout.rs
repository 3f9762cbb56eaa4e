//! A unit's blocks, entries and innermost loops.

use cellrig_jit::host_has;
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use super::unit::{Tier, Unit};
use crate::{
    Register, Word,
    isa::{Flow, Op},
};

pub struct Layout {
    pub words: BTreeMap<u32, Word>,
    /// Where the unit can be entered.
    pub entries: BTreeSet<u32>,
    /// The entries, and the targets of its branches.
    pub leaders: BTreeSet<u32>,
    pub loops: Vec<Loop>,
}

/// The addresses from a backward branch's target to the branch, with no other entry and nothing interpreted in them.
#[derive(PartialEq, Eq)]
pub struct Loop {
    pub addresses: RangeInclusive<u32>,
    /// The registers that it writes.
    pub written: u128,
    /// Those of them that it only adds constants to.
    pub counters: u128,
    /// Those of the rest that stay in host registers until the loop is left.
    pub held: u128,
    /// The shuffle controls that it reads and never writes.
    pub controls: u128,
}

impl Layout {
    pub fn of(unit: &Unit) -> Self {
        let words: BTreeMap<_, _> = unit.instructions().collect();
        let (mut entries, mut targets, mut loops) = (BTreeSet::from([unit.start]), BTreeSet::new(), BTreeMap::new());
        for (&at, word) in &words {
            let flow = word.flow();
            let calls = matches!(flow, Flow::Direct { call: true, .. } | Flow::Indirect { call: true, .. });
            // What follows a branch or padding may be a function, or a case of a jump table.
            let may_precede_entry = flow != Flow::Next || matches!(word.op(), Some(Op::nop | Op::lnop));
            if calls || unit.tier == Tier::Baseline && may_precede_entry {
                entries.insert(at + 4);
            }
            if let Flow::Direct { .. } = flow {
                let target = word.branch_target(at);
                targets.insert(target);
                // A turn may end at these, and the next one has to get back in.
                if calls || target <= at {
                    entries.insert(target);
                }
                if !calls && target <= at {
                    loops.insert(target, at);
                }
            }
        }
        entries.retain(|at| words.contains_key(at));
        loops.retain(|&first, &mut last| unit.tier == Tier::Optimized && entries.range(first..=last).eq([&first]));
        let loops: Vec<_> = loops.into_iter().filter_map(|(first, last)| Loop::of(&words, first..=last)).collect();
        let boundaries = targets.into_iter().chain(loops.iter().map(|inner| inner.addresses.end() + 4));
        let leaders = boundaries.filter(|at| words.contains_key(at)).chain(entries.iter().copied()).collect();
        Self { words, entries, leaders, loops }
    }

    pub fn loop_at(&self, pc: u32) -> Option<&Loop> {
        self.loops.iter().find(|candidate| candidate.addresses.contains(&pc))
    }

    /// The instructions from `pc` to the end of its block.
    pub fn straight_from(&self, pc: u32) -> impl Iterator<Item = Word> {
        let words = self.words.range(pc..).take_while(move |&(&at, _)| at == pc || !self.leaders.contains(&at));
        words.map(|(_, &word)| word).take_while(|word| word.flow() == Flow::Next && !word.is_interpreted())
    }
}

impl Loop {
    fn of(words: &BTreeMap<u32, Word>, addresses: RangeInclusive<u32>) -> Option<Self> {
        let (mut written, mut inherited, mut controls, mut computed) = (0, 0, 0, 0);
        for (_, &word) in words.range(addresses.clone()) {
            if word.is_interpreted() {
                return None;
            }
            inherited |= word.reads().fold(0, |set, register| set | register.bit()) & !written;
            controls |= if word.op() == Some(Op::shufb) { word.rt().bit() } else { 0 };
            computed |= word.writes().filter(|_| word.counts().is_none()).map_or(0, Register::bit);
            written |= word.writes().map_or(0, Register::bit);
        }
        // Holding more than fit would only trade stores for spills. Those that one lap hands to the next
        // come first, since a trip through memory would lengthen the loop's critical path.
        let room = if cfg!(target_arch = "aarch64") || host_has("avx512vl") { 20 } else { 12 };
        let members = |set: u128| Register::among(set).map(Register::bit);
        let held = members(computed & inherited).chain(members(computed & !inherited)).take(room).sum();
        Some(Self { addresses, written, counters: written & !computed, held, controls: controls & !written })
    }
}
