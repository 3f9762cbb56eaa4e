//! The optimized tier: one function for a region, in SSA form from the start. Blocks are translated so
//! that all paths to one, except those around a loop, are known when its turn comes.

use super::{
    Raw,
    abi::{CpuValue, ENTRY, PASSED, optimized_function},
    graph::{Graph, Loop},
    held::State,
    merge::Contract,
    needs::Analysis,
    translator::Translator,
};
use crate::{
    Reg,
    plan::{Link, Region, Taken},
    semantics::{Flow, Machine, Target},
};
use cellrig_jit::{
    Ir,
    inkwell::{basic_block::BasicBlock, values::PhiValue},
};

/// A short block is translated once for each path to it, up to this much more code. Joining the paths
/// would cost stores of all that they hold differently.
const COPIED: usize = 28;

/// An IR block that lacks its last jump, with the state there.
type Path<'c> = (BasicBlock<'c>, State<'c>);

pub fn optimized(ir: Ir, region: &Region) {
    let analysis = Analysis::new(Graph::new(&region.blocks), region.checks, true);
    let (cpu, parameters) = CpuValue::function(ir, ENTRY, optimized_function(ir));
    ir.observe_floats();
    let mut t = Translator::new(ir, cpu, region.checks, Some(parameters[2]));
    t.receive(parameters[1], &PASSED, &parameters[3..]);
    if region.blocks.iter().any(|block| block.taken == Taken::Call) {
        t.check_stack(region.entry());
    }
    let order = analysis.graph.order();
    let meetings = region.blocks.iter().map(|_| Meeting::Waiting(Vec::new())).collect();
    let mut function = Function { t, loops: analysis.graph.loops(&order), analysis: &analysis, meetings };
    function.go_to(0);
    for block in order {
        let Meeting::Waiting(paths) = &mut function.meetings[block] else { unreachable!("a block has one turn") };
        let (paths, words) = (std::mem::take(paths), region.blocks[block].words.len());
        let is_copied = function.loops[block].is_none() && words > 0 && (paths.len() - 1) * (words + 2) <= COPIED;
        let groups = if is_copied { paths.into_iter().map(|path| vec![path]).collect() } else { vec![paths] };
        for paths in groups {
            function.start(block, paths);
            function.translate(block);
        }
    }
}

struct Function<'a, 'c> {
    t: Translator<'c>,
    analysis: &'a Analysis<'a>,
    loops: Vec<Option<Loop>>,
    meetings: Vec<Meeting<'c>>,
}

/// The paths to a block.
enum Meeting<'c> {
    Waiting(Vec<Path<'c>>),
    /// The start of a loop, which more paths may come back to.
    Open(Contract<'c>, BasicBlock<'c>, Vec<PhiValue<'c>>),
}

impl<'c> Function<'_, 'c> {
    /// Joins the paths to a block.
    fn start(&mut self, block: usize, mut paths: Vec<Path<'c>>) {
        let (ir, needs) = (self.t.ir, self.analysis.needs[block]);
        // A switch has no address to give up at.
        let may_give_up = !self.analysis.graph.blocks[block].words.is_empty();
        let contract = match self.loops[block] {
            Some(body) => Contract::of_loop(body, &paths[0].1, needs, may_give_up),
            None if paths.len() > 1 => {
                Contract::of_paths(&paths.iter().map(|(_, state)| state).collect::<Vec<_>>(), needs, may_give_up)
            }
            None => {
                let (label, state) = paths.pop().expect("an earlier block leads here");
                self.t.state = state;
                return ir.enter(label);
            }
        };
        let label = ir.block();
        let arrive = |(end, state)| {
            ir.enter(end);
            self.t.state = state;
            arrive(&mut self.t, self.analysis, block, &contract, label)
        };
        let arrivals: Vec<_> = paths.into_iter().map(arrive).collect();
        ir.enter(label);
        let sources = |index: usize| arrivals.iter().map(|(values, end)| (values[index], *end)).collect::<Vec<_>>();
        let phis: Vec<_> = (0..arrivals[0].0.len()).map(|index| ir.phi(&sources(index))).collect();
        self.t.state = contract.state(phis.iter().map(|phi| phi.as_basic_value()));
        if self.loops[block].is_some() {
            self.meetings[block] = Meeting::Open(contract, label, phis);
        }
    }

    /// Ends the current path at a block.
    fn go_to(&mut self, block: usize) {
        match &mut self.meetings[block] {
            Meeting::Waiting(paths) => paths.push((self.t.ir.current_block(), std::mem::take(&mut self.t.state))),
            Meeting::Open(contract, label, phis) => {
                let (values, end) = arrive(&mut self.t, self.analysis, block, contract, *label);
                phis.iter().zip(values).for_each(|(phi, value)| phi.add_incoming(&[(&value, end)]));
            }
        }
    }

    fn translate(&mut self, index: usize) {
        let (ir, block) = (self.t.ir, &self.analysis.graph.blocks[index]);
        if let Taken::Switch(targets) = &block.taken {
            return self.switch(targets);
        }
        match self.t.run(self.analysis, index).0 {
            Flow::Next | Flow::Illegal => {}
            Flow::SystemCall => self.t.system_call(block.end()),
            Flow::Branch { condition: None, target, .. } => return self.take(index, target),
            Flow::Branch { condition: Some(condition), target, .. } => {
                let ([yes, no], state) = ([ir.block(), ir.block()], self.t.state.clone());
                ir.branch(condition, yes, no);
                ir.enter(yes);
                self.take(index, target);
                ir.enter(no);
                self.t.state = state;
            }
        }
        self.follow(block.next, Target::Fixed(block.end()), false);
    }

    /// Takes the branch that ends a block.
    fn take(&mut self, index: usize, target: Target<Ir<'c>>) {
        let block = &self.analysis.graph.blocks[index];
        let is_slice_point = target.is_slice_point(block.end() - 4);
        match block.taken {
            Taken::Jump(link) => self.follow(link, target, is_slice_point),
            Taken::Call => {
                self.t.call(target, is_slice_point, block.end());
                self.follow(block.next, Target::Fixed(block.end()), false);
            }
            Taken::Return => self.t.give_back(target),
            Taken::Switch(_) => unreachable!("a switch has no branch of its own"),
        }
    }

    fn follow(&mut self, link: Link, target: Target<Ir<'c>>, is_slice_point: bool) {
        let Link::Block(block) = link else { return self.t.leave(target, is_slice_point) };
        if is_slice_point {
            // A loop starts with everything charged, and then the subtraction serves as the test too.
            if self.loops[block].is_some() {
                self.t.charge_but(0);
            }
            self.t.slice_point(target.address(self.t.ir), self.analysis.needs[block].observable);
        }
        self.go_to(block);
    }

    fn switch(&mut self, targets: &[usize]) {
        let ir = self.t.ir;
        let (target, elsewhere) = (Target::Register(Reg::CTR, self.t.get(Reg::CTR)), ir.block());
        let cases: Vec<_> =
            targets.iter().map(|&block| (self.analysis.graph.blocks[block].start / 4, ir.block())).collect();
        ir.switch(target.address(ir) >> 2, &cases, elsewhere);
        let state = self.t.state.clone();
        for (&block, &(_, label)) in targets.iter().zip(&cases) {
            ir.enter(label);
            self.t.state = state.clone();
            self.go_to(block);
        }
        ir.enter(elsewhere);
        self.t.state = state;
        self.t.leave(target, false);
    }
}

/// Ends the current path with a jump to `label`. Returns its values, and the IR block that jumps.
fn arrive<'c>(
    t: &mut Translator<'c>,
    analysis: &Analysis,
    block: usize,
    contract: &Contract<'c>,
    label: BasicBlock<'c>,
) -> (Vec<Raw<'c>>, BasicBlock<'c>) {
    t.stand_at(analysis.graph.blocks[block].start, analysis.needs[block].observable);
    let values = contract.keep(t);
    t.ir.jump(label);
    (values, t.ir.current_block())
}
