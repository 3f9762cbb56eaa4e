//! Follows the guest's branches from an entry, to find a [`Region`] and cut it into blocks.

use super::{Block, Checks, Link, Region, Taken};
use crate::{
    Control, Destination, Effects, Reg,
    analysis::{Module, jump_targets},
};
use cellrig_memory::Memory;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeSet, VecDeque};

/// The most instructions of a leaf function that is copied into its callers: while the region has fewer
/// than `SMALL` instructions, and afterwards.
const LEAF_SIZES: [usize; 2] = [100, 40];
const SMALL: usize = 1500;
/// Straight code is cut off only at a multiple of this, so that regions which follow one another come to
/// share their starts. Otherwise each round of a long loop would be compiled anew, shifted a little.
const CUT_ALIGNMENT: u32 = 512;
/// The most targets of all of a region's switches. A jump whose table does not fit leaves the region.
const MOST_CASES: usize = 4096;
/// What an instruction that needs a way out to the interpreter costs, in ordinary instructions.
const EXIT_COST: usize = 8;

/// Roughly how much IR an instruction becomes, where an ordinary one is 1.
fn cost(effects: &Effects, checks: Checks) -> usize {
    let has_exit = checks.rewrites || effects.native || !effects.floats.operands.is_empty() || effects.floats.vector;
    effects.access_count.max(1) + if has_exit { EXIT_COST } else { 0 }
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

#[derive(Clone, Copy)]
enum Goes {
    To(Place),
    /// To another function, or through a register to who knows where.
    Away(Option<u32>),
    Call(Option<u32>),
    Return,
    /// Through the table with this index.
    Switch(usize),
}

struct Explorer<'a> {
    memory: &'a Memory,
    module: Option<&'a Module>,
    checks: Checks,
    entry: Place,
    steps: FxHashMap<Place, Step>,
    leaders: BTreeSet<Place>,
    /// Jumps with the same targets share one table and one switch, so that edges do not multiply.
    tables: Vec<Vec<u32>>,
    /// Where all the jumps with no table are guessed to go.
    guesses: Option<Goes>,
    /// For each function that is called, its size if it is a leaf that can be copied.
    leaves: FxHashMap<u32, Option<usize>>,
    /// Of all the steps.
    cost: usize,
}

/// See [`Region::new`].
pub fn explore(memory: &Memory, module: Option<&Module>, entry: u32, limit: usize, checks: Checks) -> Region {
    let entry = Place { returns_to: None, pc: entry };
    let (steps, leaders, tables, leaves) = Default::default();
    let mut explorer =
        Explorer { memory, module, checks, entry, steps, leaders, tables, guesses: None, leaves, cost: 0 };
    explorer.explore(limit);
    explorer.region()
}

impl Explorer<'_> {
    /// The instruction at `pc`, if this region may rely on it.
    fn instruction(&self, pc: u32) -> Option<(u32, Effects)> {
        let usable = self.checks.rewrites || !self.memory.may_change(pc);
        self.checks.instruction(self.memory, pc).filter(|_| usable)
    }

    fn is_other_function(&self, pc: u32) -> bool {
        pc != self.entry.pc && self.module.is_some_and(|module| module.is_function(pc))
    }

    /// Breadth first, so that a region that is cut off keeps what is near its entry.
    fn explore(&mut self, limit: usize) {
        let mut queue = VecDeque::from([self.entry]);
        while let Some(mut place) = queue.pop_front() {
            self.leaders.insert(place);
            let leader = place;
            while !self.steps.contains_key(&place) {
                let is_full = self.steps.len() >= limit || self.cost >= Region::LIMIT;
                if is_full && (place == leader || place.pc.is_multiple_of(CUT_ALIGNMENT)) {
                    break;
                }
                let known_tables = self.tables.len();
                let Some(step) = self.step(place) else { break };
                if let Some(Goes::To(target)) = step.taken {
                    queue.push_back(target);
                }
                queue.extend(self.tables[known_tables..].iter().flatten().map(|&pc| Place { pc, ..place }));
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
        self.cost += cost(&effects, self.checks);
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
                Some(targets) => self.switch(targets),
                None => self.guess(place.pc),
            },
        };
        // What follows a call that never returns is another function.
        let continues = conditional || matches!(taken, Goes::Call(_)) && !self.is_other_function(after);
        Some(Step { word, taken: Some(taken), continues, ends_block: true })
    }

    fn is_small_leaf(&mut self, start: u32) -> bool {
        let size = self.leaves.get(&start).copied().unwrap_or_else(|| self.leaf_size(start));
        self.leaves.insert(start, size);
        size.is_some_and(|size| size <= LEAF_SIZES[usize::from(self.steps.len() >= SMALL)])
    }

    /// The instructions that a call can reach, if they are few and certain to return to the caller.
    fn leaf_size(&self, start: u32) -> Option<usize> {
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
    }

    /// A jump that probably goes to one of these.
    fn switch(&mut self, targets: Vec<u32>) -> Goes {
        if let Some(index) = self.tables.iter().position(|table| *table == targets) {
            return Goes::Switch(index);
        }
        if targets.is_empty() || targets.len() + self.tables.iter().map(Vec::len).sum::<usize>() > MOST_CASES {
            return Goes::Away(None);
        }
        self.tables.push(targets);
        Goes::Switch(self.tables.len() - 1)
    }

    /// A jump with no table probably goes to an instruction of its function that the one before does not run into.
    fn guess(&mut self, pc: u32) -> Goes {
        if let Some(goes) = self.guesses {
            return goes;
        }
        let function =
            self.module.filter(|module| module.contains(pc)).map_or(0..0, |module| module.function_around(pc));
        let ends_flow = |pc| match self.instruction(pc).map(|(_, effects)| effects.control) {
            Some(Control::Branch { conditional, link, .. }) => !conditional && !link,
            control => control.is_none(),
        };
        let targets = function.step_by(4).skip(1).take(Region::LIMIT).filter(|&pc| ends_flow(pc - 4));
        let goes = self.switch(targets.filter(|&pc| self.instruction(pc).is_some()).collect());
        *self.guesses.insert(goes)
    }

    fn region(self) -> Region {
        let others = self.leaders.iter().filter(|&place| *place != self.entry && self.steps.contains_key(place));
        let leaders: Vec<_> = std::iter::once(&self.entry).chain(others).copied().collect();
        let indices: FxHashMap<_, _> = leaders.iter().copied().zip(0..).collect();
        let (mut blocks, mut exits) = (Vec::new(), Vec::new());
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
            let taken = match last.taken {
                None => Taken::Jump(Link::Leave),
                Some(Goes::To(place)) => Taken::Jump(link(place)),
                Some(Goes::Return) => Taken::Return,
                Some(goes @ (Goes::Away(target) | Goes::Call(target))) => {
                    exits.extend(target);
                    if matches!(goes, Goes::Call(_)) { Taken::Call } else { Taken::Jump(Link::Leave) }
                }
                Some(Goes::Switch(table)) => Taken::Jump(Link::Block(leaders.len() + table)),
            };
            blocks.push(Block { start: leader.pc, words, taken, next });
        }
        for table in &self.tables {
            let targets = table.iter().filter_map(|&pc| indices.get(&Place { returns_to: None, pc }).copied());
            blocks.push(Block {
                start: 0,
                words: Vec::new(),
                taken: Taken::Switch(targets.collect()),
                next: Link::Leave,
            });
        }
        exits.sort_unstable();
        exits.dedup();
        Region { checks: self.checks, blocks, exits }
    }
}
