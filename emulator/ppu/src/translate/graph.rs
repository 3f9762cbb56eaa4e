//! The control flow between a plan's blocks, and its loops.

use crate::{
    Control, Effects, RegSet,
    effects::FloatUse,
    plan::{Block, Link, Taken},
};

pub struct Graph<'a> {
    pub blocks: &'a [Block],
    /// For each block, of each of its words.
    pub effects: Vec<Vec<Effects>>,
    pub predecessors: Vec<Vec<usize>>,
}

/// What the blocks of a loop do.
#[derive(Clone, Copy, Default)]
pub struct Loop {
    pub reads: RegSet,
    pub writes: RegSet,
    pub floats: FloatUse,
    /// It runs code that may touch any register.
    pub calls: bool,
}

impl<'a> Graph<'a> {
    pub fn new(blocks: &'a [Block]) -> Self {
        let effects = |block: &Block| {
            let words = block.words.iter().enumerate();
            words.map(|(index, &word)| Effects::of(word, block.start + 4 * index as u32)).collect()
        };
        let mut graph = Self { blocks, effects: blocks.iter().map(effects).collect(), predecessors: Vec::new() };
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for index in 0..blocks.len() {
            graph.successors(index).for_each(|successor| predecessors[successor].push(index));
        }
        graph.predecessors = predecessors;
        graph
    }

    /// What a block's last word does. One with no words always jumps.
    pub fn ending(&self, index: usize) -> Option<Control> {
        self.effects[index].last().map(|effects| effects.control)
    }

    /// Whether a block can go on at its `next`, at once or after a call.
    pub fn continues(&self, index: usize) -> bool {
        match self.ending(index) {
            Some(Control::Branch { conditional, .. }) => conditional || self.blocks[index].taken == Taken::Call,
            ending => ending.is_some(),
        }
    }

    fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let block = &self.blocks[index];
        let taken = match &block.taken {
            Taken::Jump(Link::Block(target)) => std::slice::from_ref(target),
            Taken::Switch(targets) => targets,
            _ => &[],
        };
        let next = match block.next {
            Link::Block(next) if self.continues(index) => Some(next),
            _ => None,
        };
        next.into_iter().chain(taken.iter().copied())
    }

    /// The blocks that the first one reaches, each after all that lead to it other than around a loop.
    pub fn order(&self) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.blocks.len()]);
        let mut stack = vec![(0, self.successors(0).collect::<Vec<_>>())];
        seen[0] = true;
        while let Some((block, successors)) = stack.last_mut() {
            match successors.pop() {
                Some(next) if std::mem::replace(&mut seen[next], true) => {}
                Some(next) => stack.push((next, self.successors(next).collect())),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// For each block that a later one in `order` leads back to, its loop.
    pub fn loops(&self, order: &[usize]) -> Vec<Option<Loop>> {
        let mut ranks = vec![None; self.blocks.len()];
        order.iter().enumerate().for_each(|(rank, &block)| ranks[block] = Some(rank));
        let summaries: Vec<_> = (0..self.blocks.len()).map(|block| self.summary(block)).collect();
        let (mut loops, mut visited_for) = (vec![None; self.blocks.len()], vec![usize::MAX; self.blocks.len()]);
        for &header in order {
            let inside = |block: &usize| ranks[*block] >= ranks[header];
            let mut work: Vec<_> = self.predecessors[header].iter().copied().filter(inside).collect();
            while let Some(block) = work.pop() {
                if std::mem::replace(&mut visited_for[block], header) != header {
                    loops[header] = Some(summaries[block].with(loops[header].unwrap_or(summaries[header])));
                    work.extend(self.predecessors[block].iter().copied().filter(inside));
                }
            }
        }
        loops
    }

    fn summary(&self, index: usize) -> Loop {
        let start = Loop { calls: self.blocks[index].taken == Taken::Call, ..Loop::default() };
        self.effects[index].iter().fold(start, |summary, effects| {
            let &Effects { reads, writes, floats, .. } = effects;
            summary.with(Loop {
                reads,
                writes,
                floats,
                calls: effects.native || effects.control == Control::SystemCall,
            })
        })
    }
}

impl Loop {
    fn with(self, other: Self) -> Self {
        Self {
            reads: self.reads | other.reads,
            writes: self.writes | other.writes,
            floats: self.floats | other.floats,
            calls: self.calls | other.calls,
        }
    }
}
