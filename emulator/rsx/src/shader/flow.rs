//! The control-flow graph. Subroutines are inlined and branches on the draw's state are settled while
//! it is built, by cloning with an explicit stack.

use std::{collections::BTreeSet, fmt, ops::Range};

use super::{
    Declined,
    interpreter::MAX_CALL_DEPTH,
    program::{Action, Program},
};

/// The most instructions that a shader may have once its subroutines are inlined.
pub const MAX_INSTRUCTIONS: usize = 4096;

/// Edges are indices of blocks. Where there is none, the lanes that would follow it are done.
#[derive(Clone, Debug)]
pub struct Block {
    /// Only the last may be a branch.
    pub instructions: Range<u32>,
    pub taken: Option<u32>,
    pub next: Option<u32>,
    /// Whether any lane can be done here.
    pub may_end: bool,
}

impl Block {
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.taken.into_iter().chain(self.next).map(|block| block as usize)
    }
}

/// Blocks in the program's order, with each subroutine's after its call. The first is the entry.
#[derive(Default)]
pub struct Graph {
    pub blocks: Vec<Block>,
    /// Edges name labels while blocks are cloned, since a block's index is not known before its turn.
    labels: Vec<u32>,
    leaders: Vec<bool>,
}

/// One copy of the main program or of a subroutine.
struct Instance {
    /// The first instruction of each block that it can reach. Their labels count up from `first_label`.
    starts: Vec<u32>,
    first_label: u32,
    cloned: usize,
    returns_to: Option<u32>,
}

impl Instance {
    fn label(&self, start: u32) -> u32 {
        self.first_label + self.starts.partition_point(|&other| other < start) as u32
    }
}

/// Where a block of the program ends, and which ways lanes can leave it.
struct Exits {
    end: u32,
    branch: Option<Action>,
    falls_through: bool,
}

impl Graph {
    pub fn build(&mut self, program: &Program, branch_bits: u32) -> Result<(), Declined> {
        self.blocks.clear();
        self.labels.clear();
        self.find_leaders(program);
        let mut size = 0;
        let mut stack = vec![self.instantiate(program, branch_bits, 0, None)];
        while let Some(instance) = stack.last_mut() {
            let Some(&start) = instance.starts.get(instance.cloned) else {
                stack.pop();
                continue;
            };
            instance.cloned += 1;
            self.labels[instance.label(start) as usize] = self.blocks.len() as u32;
            let Exits { end, branch, falls_through } = self.exits(program, branch_bits, start);
            let next = falls_through.then(|| instance.label(end));
            let taken = match branch {
                Some(Action::Jump(target) | Action::Skip(target) | Action::Repeat { target, .. }) => {
                    Some(instance.label(target))
                }
                Some(Action::Return) => instance.returns_to,
                Some(Action::Call(target)) => {
                    let callee = self.instantiate(program, branch_bits, target, next);
                    let entry = callee.label(target);
                    stack.push(callee);
                    Some(entry)
                }
                _ => None,
            };
            self.blocks.push(Block {
                instructions: start..end,
                taken,
                next,
                may_end: branch.is_some() && taken.is_none(),
            });
            size += (end - start) as usize;
            // The closing `End` is not the title's.
            if size > MAX_INSTRUCTIONS + 1 || stack.len() > MAX_CALL_DEPTH + 1 {
                return Err(Declined::TooLong);
            }
        }
        for edge in self.blocks.iter_mut().flat_map(|block| [&mut block.taken, &mut block.next]).flatten() {
            *edge = self.labels[*edge as usize];
        }
        Ok(())
    }

    fn find_leaders(&mut self, program: &Program) {
        self.leaders.clear();
        self.leaders.resize(program.instructions.len() + 1, false);
        for (index, mut instruction) in program.instructions.iter().copied().enumerate() {
            self.leaders[index + 1] |= instruction.is_branch();
            if let Some(&mut target) = instruction.target() {
                self.leaders[target as usize] = true;
            }
        }
    }

    fn exits(&self, program: &Program, branch_bits: u32, start: u32) -> Exits {
        let end = (start + 1..).find(|&index| self.leaders[index as usize]).expect("a program ends in a branch");
        let last = program.instructions[end as usize - 1];
        let settled = last.condition.settled(branch_bits);
        let (taken, falls_through) = match last.action {
            _ if !last.is_branch() => (false, true),
            Action::Skip(_) => (settled != Some(true), settled != Some(false)),
            // A lane that has run away falls through even an unconditional backward branch.
            Action::Jump(target) if target < end => (settled != Some(false), true),
            Action::Call(_) | Action::Repeat { .. } => (settled != Some(false), true),
            _ => (settled != Some(false), settled != Some(true)),
        };
        Exits { end, branch: taken.then_some(last.action), falls_through }
    }

    fn instantiate(&mut self, program: &Program, branch_bits: u32, entry: u32, returns_to: Option<u32>) -> Instance {
        let (mut starts, mut queue) = (BTreeSet::new(), vec![entry]);
        while let Some(start) = queue.pop() {
            if starts.insert(start) {
                let Exits { end, branch, falls_through } = self.exits(program, branch_bits, start);
                queue.extend(falls_through.then_some(end));
                if let Some(Action::Jump(target) | Action::Skip(target) | Action::Repeat { target, .. }) = branch {
                    queue.push(target);
                }
            }
        }
        let first_label = self.labels.len() as u32;
        self.labels.resize(self.labels.len() + starts.len(), 0);
        Instance { starts: starts.into_iter().collect(), first_label, cloned: 0, returns_to }
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, block) in self.blocks.iter().enumerate() {
            write!(f, "  block {index}: instructions {:?}", block.instructions)?;
            for (name, edge) in [("taken", block.taken), ("next", block.next)] {
                edge.iter().try_for_each(|target| write!(f, ", {name} {target}"))?;
            }
            writeln!(f, "{}", if block.may_end { ", may end" } else { "" })?;
        }
        Ok(())
    }
}
