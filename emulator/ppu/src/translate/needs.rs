//! What the code that follows a point does with each register's present value. No calling convention is
//! assumed: code outside the plan may read anything.

use super::{
    abi::{PASSED, RETURNED},
    graph::Graph,
};
use crate::{
    Control, Destination, Effects, Reg, RegSet,
    plan::{Checks, Link, Taken},
};
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Needs {
    /// Somebody may look at it. The others need never reach the context.
    pub observable: RegSet,
    /// The plan's own code may read it, or is sure to, before any call.
    pub read: RegSet,
    pub surely_read: RegSet,
    /// It is sure to be written to the context as it is, so that may as well be done at once.
    pub surely_stored: RegSet,
    /// How it may be read, as in [`FloatUse`](crate::effects::FloatUse).
    pub singles: RegSet,
    pub doubles: RegSet,
    pub operands: RegSet,
    pub factors: RegSet,
    pub compared: RegSet,
}

impl Needs {
    /// Of no path at all.
    const NOTHING: Self = Self { observable: RegSet::NONE, surely_read: RegSet::ALL, ..Self::outside(&[]) };

    /// Of code that finds these registers in host registers, and all others in the context.
    const fn outside(passed: &[Reg]) -> Self {
        let (passed, none) = (RegSet::of(passed), RegSet::NONE);
        Self {
            observable: RegSet::ALL,
            read: passed,
            surely_read: passed,
            surely_stored: RegSet(RegSet::ALL.0 & !passed.0),
            singles: none,
            doubles: none,
            operands: none,
            factors: none,
            compared: none,
        }
    }

    /// What is best stored now. A float that is yet to be used is cheaper to store once that has checked it.
    pub fn to_store(self) -> RegSet {
        (self.surely_stored & self.observable) - (self.surely_read & (self.operands | self.compared))
    }

    /// Before an instruction: the operands of a difference that becomes a factor, as in a distance. If they
    /// are large enough to be factors, then so is it, and one test serves for two.
    pub fn differenced(self, effects: &Effects) -> RegSet {
        if (self.factors & effects.writes).is_empty() { RegSet::NONE } else { effects.floats.subtracted }
    }

    fn or(self, other: Self) -> Self {
        Self {
            observable: self.observable | other.observable,
            read: self.read | other.read,
            surely_read: self.surely_read & other.surely_read,
            surely_stored: self.surely_stored & other.surely_stored,
            singles: self.singles | other.singles,
            doubles: self.doubles | other.doubles,
            operands: self.operands | other.operands,
            factors: self.factors | other.factors,
            compared: self.compared | other.compared,
        }
    }
}

pub struct Analysis<'a> {
    pub graph: Graph<'a>,
    /// At the start of each block.
    pub needs: Vec<Needs>,
    optimized: bool,
    /// Any instruction may be the last that runs as it was compiled.
    stops_anywhere: bool,
}

impl<'a> Analysis<'a> {
    pub fn new(graph: Graph<'a>, checks: Checks, optimized: bool) -> Self {
        let (count, stops_anywhere) = (graph.blocks.len(), checks.rewrites || checks.breakpoints);
        let mut analysis = Self { graph, needs: vec![Needs::NOTHING; count], optimized, stops_anywhere };
        let mut work: BTreeSet<_> = (0..count).collect();
        while let Some(block) = work.pop_last() {
            let effects = analysis.graph.effects[block].iter();
            let needs = effects.rfold(analysis.at_end(block), |after, effects| analysis.before(effects, after));
            if std::mem::replace(&mut analysis.needs[block], needs) != needs {
                work.extend(&analysis.graph.predecessors[block]);
            }
        }
        analysis
    }

    /// Before each word of a block, and after the last.
    pub fn within(&self, block: usize) -> Vec<Needs> {
        let mut needs = vec![self.at_end(block)];
        for effects in self.graph.effects[block].iter().rev() {
            needs.push(self.before(effects, needs[needs.len() - 1]));
        }
        needs.reverse();
        needs
    }

    fn leaving(&self, passed: &[Reg]) -> Needs {
        Needs::outside(if self.optimized { passed } else { &[] })
    }

    fn at(&self, link: Link) -> Needs {
        match link {
            Link::Block(block) => self.needs[block],
            Link::Leave => self.leaving(&PASSED),
        }
    }

    fn at_end(&self, index: usize) -> Needs {
        let block = &self.graph.blocks[index];
        let mut taken = match &block.taken {
            Taken::Jump(link) => self.at(*link),
            Taken::Call => self.leaving(&PASSED),
            Taken::Return => self.leaving(&[Reg::LR, RETURNED[0], RETURNED[1]]),
            Taken::Switch(targets) => {
                let needs = targets.iter().fold(self.at(Link::Leave), |needs, &target| needs.or(self.needs[target]));
                let counter = RegSet::of(&[Reg::CTR]);
                return Needs { read: needs.read | counter, surely_read: needs.surely_read | counter, ..needs };
            }
        };
        let Some(Control::Branch { conditional, destination, .. }) = self.graph.ending(index) else {
            return self.at(block.next);
        };
        // A baseline unit may stop at a slice point, and has no way to say which registers are stale.
        if !self.optimized && !matches!(destination, Destination::Fixed(target) if target >= block.end()) {
            taken.observable = RegSet::ALL;
        }
        if conditional { taken.or(self.at(block.next)) } else { taken }
    }

    fn before(&self, effects: &Effects, after: Needs) -> Needs {
        if effects.native || effects.control == Control::SystemCall {
            return Needs::outside(&[]);
        }
        // Optimized code does not run while a float result could be suppressed.
        let reads = if self.optimized { effects.reads } else { effects.reads | effects.may_write };
        let through = |later: RegSet, used: RegSet| (later - effects.writes) | (used & reads);
        Needs {
            observable: if self.stops_anywhere { RegSet::ALL } else { through(after.observable, reads) },
            read: through(after.read, reads),
            surely_read: through(after.surely_read, reads),
            surely_stored: after.surely_stored - effects.writes,
            singles: through(after.singles, effects.floats.singles),
            doubles: through(after.doubles, effects.floats.doubles),
            operands: through(after.operands, effects.floats.operands),
            factors: through(after.factors, effects.floats.factors | after.differenced(effects)),
            compared: through(after.compared, effects.floats.compared),
        }
    }
}
