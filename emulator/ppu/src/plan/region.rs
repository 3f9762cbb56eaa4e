//! An optimized region: what can be reached from one entry without a call, which is usually a whole
//! guest function, with small leaf functions copied in.

use super::{Block, Checks, Link, Taken};
use crate::{
    Control, Destination, Effects, Reg,
    analysis::{Module, jump_targets},
    check::Planted,
};
use cellrig_memory::{Access, Memory};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeSet, VecDeque},
    ops::Range,
};

/// The most instructions of a leaf function that is copied into its callers: while the region has fewer
/// than `SMALL` instructions, and afterwards.
const LEAF_SIZES: [usize; 2] = [100, 40];
const SMALL: usize = 1500;

#[derive(Serialize, Deserialize)]
pub struct Region {
    pub checks: Checks,
    /// The first is the entry.
    pub blocks: Vec<Block>,
    /// The fixed addresses that it calls or leaves to.
    pub exits: Vec<u32>,
}

impl Region {
    /// LLVM's time and memory grow faster than a function does, so a region stops growing here.
    pub const LIMIT: usize = 12_000;

    /// The region from `entry`, which must be an instruction, cut off after about `limit` of them.
    pub fn new(memory: &Memory, module: Option<&Module>, entry: u32, limit: usize, mut checks: Checks) -> Self {
        checks.rewrites = memory.access(entry) == Access::ReadWrite;
        let entry = Place { returns_to: None, pc: entry };
        let (steps, leaders, leaves) = Default::default();
        let mut explorer = Explorer { memory, module, checks, entry, steps, leaders, guesses: None, leaves };
        explorer.explore(limit);
        explorer.region()
    }

    pub fn entry(&self) -> u32 {
        self.blocks[0].start
    }

    /// From its lowest instruction to its highest.
    pub fn span(&self) -> Range<u32> {
        let blocks = self.blocks.iter().filter(|block| !block.words.is_empty());
        blocks.fold(self.entry()..self.entry(), |span, block| span.start.min(block.start)..span.end.max(block.end()))
    }
}

/// An instruction of the function itself, or of the copy of a leaf that one call makes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Place {
    returns_to: Option<u32>,
    pc: u32,
}

/// Where an instruction leads.
struct Step {
    word: u32,
    taken: Option<Goes>,
    /// Whether the next word can run after it, at once or when a call returns.
    continues: bool,
    ends_block: bool,
}

enum Goes {
    To(Place),
    /// To another function, or through a register to who knows where.
    Away(Option<u32>),
    Call(Option<u32>),
    Return,
    /// Through a table, or else as all the jumps with no table do.
    Switch(Option<Vec<u32>>),
}

struct Explorer<'a> {
    memory: &'a Memory,
    module: Option<&'a Module>,
    checks: Checks,
    entry: Place,
    steps: FxHashMap<Place, Step>,
    leaders: BTreeSet<Place>,
    /// Where jumps with no table are guessed to go.
    guesses: Option<Vec<u32>>,
    leaves: FxHashMap<u32, Option<usize>>,
}

impl Explorer<'_> {
    /// The instruction at `pc`, if this region may rely on it.
    fn instruction(&self, pc: u32) -> Option<(u32, Effects)> {
        let usable = self.checks.rewrites || self.memory.access(pc) == Access::Read;
        let word = Planted::misread(self.checks.planted, self.memory.read_u32(pc).ok().filter(|_| usable)?);
        Some((word, Effects::of(word, pc))).filter(|(_, effects)| effects.control != Control::Illegal)
    }

    fn is_other_function(&self, pc: u32) -> bool {
        pc != self.entry.pc && self.module.is_some_and(|module| module.is_function(pc))
    }

    /// Breadth first, so that a region that is cut off keeps what is near its entry.
    fn explore(&mut self, limit: usize) {
        let mut queue = VecDeque::from([self.entry]);
        while let Some(mut place) = queue.pop_front() {
            self.leaders.insert(place);
            while self.steps.len() < limit && !self.steps.contains_key(&place) {
                let Some(step) = self.step(place) else { break };
                match &step.taken {
                    Some(Goes::To(target)) => queue.push_back(*target),
                    Some(Goes::Switch(table)) => {
                        let targets = table.clone().unwrap_or_else(|| self.guess_targets(place.pc));
                        queue.extend(targets.into_iter().map(|pc| Place { pc, ..place }));
                    }
                    _ => {}
                }
                let (next, continues, ends_block) =
                    (Place { pc: place.pc + 4, ..place }, step.continues, step.ends_block);
                self.steps.insert(place, step);
                if continues && ends_block {
                    queue.push_front(next);
                }
                if ends_block {
                    break;
                }
                place = next;
            }
        }
    }

    fn step(&mut self, place: Place) -> Option<Step> {
        let ((word, effects), after) = (self.instruction(place.pc)?, place.pc + 4);
        let Control::Branch { conditional, destination, link } = effects.control else {
            return Some(Step { word, taken: None, continues: true, ends_block: effects.control != Control::Next });
        };
        let taken = match (destination, link, place.returns_to) {
            (Destination::Fixed(pc), true, _) if pc == after => Goes::To(Place { pc, ..place }),
            (Destination::Fixed(pc), true, None) if self.is_small_leaf(pc) => {
                Goes::To(Place { returns_to: Some(after), pc })
            }
            (Destination::Fixed(pc), true, _) => Goes::Call(Some(pc)),
            (Destination::Fixed(pc), false, None) if self.is_other_function(pc) => Goes::Away(Some(pc)),
            (Destination::Fixed(pc), false, _) => Goes::To(Place { pc, ..place }),
            (_, true, _) => Goes::Call(None),
            (Destination::Register(Reg::LR), false, Some(pc)) => Goes::To(Place { returns_to: None, pc }),
            (Destination::Register(Reg::LR), false, None) => Goes::Return,
            _ => match jump_targets(self.memory, place.pc) {
                Some(targets) if targets.is_empty() => Goes::Away(None),
                table => Goes::Switch(table),
            },
        };
        // What follows a call that never returns is another function.
        let continues = conditional || matches!(taken, Goes::Call(_)) && !self.is_other_function(after);
        Some(Step { word, taken: Some(taken), continues, ends_block: true })
    }

    /// Whether all that a call can reach is short, and certain to return to the caller.
    fn is_small_leaf(&mut self, start: u32) -> bool {
        let judge = || {
            let (mut seen, mut work) = (FxHashSet::default(), vec![start]);
            while let Some(pc) = work.pop() {
                if !seen.insert(pc) {
                    continue;
                }
                let (_, effects) = self.instruction(pc).filter(|_| seen.len() <= LEAF_SIZES[0])?;
                match effects.control {
                    _ if effects.writes.contains(Reg::LR) => return None,
                    Control::Next => work.push(pc + 4),
                    Control::Branch { conditional, destination, .. } => {
                        work.extend(conditional.then_some(pc + 4));
                        match destination {
                            Destination::Fixed(target) => work.push(target),
                            Destination::Register(Reg::LR) => {}
                            Destination::Register(_) => return None,
                        }
                    }
                    _ => return None,
                }
            }
            Some(seen.len())
        };
        let size = self.leaves.get(&start).copied().unwrap_or_else(judge);
        self.leaves.insert(start, size);
        size.is_some_and(|size| size <= LEAF_SIZES[usize::from(self.steps.len() >= SMALL)])
    }

    /// The instructions of the function around `pc` that the one before does not run into. Only the
    /// first call returns them.
    fn guess_targets(&mut self, pc: u32) -> Vec<u32> {
        if self.guesses.is_some() {
            return Vec::new();
        }
        let function =
            self.module.filter(|module| module.contains(pc)).map_or(0..0, |module| module.function_around(pc));
        let ends_flow = |pc| match self.instruction(pc).map(|(_, effects)| effects.control) {
            Some(Control::Branch { conditional, link, .. }) => !conditional && !link,
            control => control.is_none(),
        };
        let guesses = function.step_by(4).skip(1).take(Region::LIMIT).filter(|&pc| ends_flow(pc - 4)).collect();
        self.guesses.insert(guesses).clone()
    }

    fn region(self) -> Region {
        let others = self.leaders.iter().filter(|&place| *place != self.entry && self.steps.contains_key(place));
        let leaders: Vec<_> = std::iter::once(&self.entry).chain(others).copied().collect();
        let indices: FxHashMap<_, _> = leaders.iter().copied().zip(0..).collect();
        let (mut blocks, mut switches, mut exits) = (Vec::new(), Vec::new(), Vec::new());
        let mut tables = FxHashMap::default();
        for &leader in &leaders {
            let (mut words, mut next) = (Vec::new(), leader);
            let last = loop {
                let step = &self.steps[&next];
                words.push(step.word);
                next.pc += 4;
                if step.ends_block || indices.contains_key(&next) || !self.steps.contains_key(&next) {
                    break step;
                }
            };
            let mut link = |place: Place| {
                indices.get(&place).map(|&index| Link::Block(index)).unwrap_or_else(|| {
                    exits.push(place.pc);
                    Link::Leave
                })
            };
            let next = link(next);
            let taken = match &last.taken {
                None => Taken::Jump(Link::Leave),
                Some(Goes::To(place)) => Taken::Jump(link(*place)),
                Some(Goes::Return) => Taken::Return,
                Some(goes @ (Goes::Away(target) | Goes::Call(target))) => {
                    exits.extend(*target);
                    if matches!(goes, Goes::Call(_)) { Taken::Call } else { Taken::Jump(Link::Leave) }
                }
                // Jumps with the same targets share one switch, so that edges do not multiply.
                Some(Goes::Switch(table)) => Taken::Jump(Link::Block(*tables.entry(table).or_insert_with(|| {
                    let targets = table.iter().chain(&self.guesses).next().into_iter().flatten();
                    let targets = targets.filter_map(|&pc| indices.get(&Place { returns_to: None, pc }).copied());
                    switches.push(Block {
                        start: 0,
                        words: Vec::new(),
                        taken: Taken::Switch(targets.collect()),
                        next: Link::Leave,
                    });
                    leaders.len() + switches.len() - 1
                }))),
            };
            blocks.push(Block { start: leader.pc, words, taken, next });
        }
        blocks.extend(switches);
        exits.sort_unstable();
        exits.dedup();
        Region { checks: self.checks, blocks, exits }
    }
}
