//! The baseline tier: one C function for a unit, which takes the number of an entry and returns an
//! [`Outcome`](crate::runtime::Outcome). Between blocks every register is in the context.

use super::{
    abi::{CpuValue, ENTRY, scalar},
    graph::Graph,
    held::State,
    needs::Analysis,
    translator::Translator,
};
use crate::{
    interpreter::Stop,
    plan::{Link, Taken, Unit},
    semantics::{Flow, Target},
};
use cellrig_jit::{
    Convention, Ir,
    inkwell::{attributes::AttributeLoc, basic_block::BasicBlock},
    lanes::Backend,
};

pub fn baseline(ir: Ir, unit: &Unit) {
    let blocks = unit.blocks();
    let analysis = Analysis::new(Graph::new(&blocks), unit.checks, false);
    let signature = ir.signature(&[ir.pointer_type(), scalar::<u32>(ir)], &[scalar::<u64>(ir)]);
    let (cpu, parameters) = CpuValue::function(ir, ENTRY, (signature, Convention::C));
    // A unit has hundreds of returns, and each would restore the registers. Its caller does that instead.
    let saves_nothing = ir.context().create_string_attribute("no_callee_saved_registers", "");
    ir.current_function().add_attribute(AttributeLoc::Function, saves_nothing);
    let nowhere = ir.aside(|| ir.unreachable());
    let labels: Vec<_> = blocks.iter().map(|_| ir.block()).collect();
    let label_of = |pc| labels[blocks.binary_search_by_key(&pc, |block| block.start).expect("an entry starts a block")];
    ir.switch(ir.wrap(parameters[0]), &(0..).zip(unit.entries().map(label_of)).collect::<Vec<_>>(), nowhere);

    let mut t = Translator::new(ir, cpu, unit.checks, None);
    for (index, block) in blocks.iter().enumerate() {
        ir.enter(labels[index]);
        t.state = State::default();
        let (flow, needs) = t.run(&analysis, index);
        t.flush(needs.observable);
        let label = |link| if let Link::Block(index) = link { Some(labels[index]) } else { None };
        let next = Way { label: label(block.next), target: Target::Fixed(block.end()), stop: Stop::Continue };
        match flow {
            Flow::Next | Flow::Illegal => next.follow(&mut t),
            Flow::SystemCall => Way { label: None, stop: Stop::SystemCall, ..next }.follow(&mut t),
            Flow::Branch { condition, target, .. } => {
                let label = if let Taken::Jump(link) = block.taken { label(link) } else { None };
                let stop = if target.is_slice_point(block.end() - 4) { Stop::SlicePoint } else { Stop::Continue };
                let taken = Way { label, target, stop };
                match condition {
                    None => taken.follow(&mut t),
                    Some(condition) => {
                        charge(&mut t);
                        let [yes, no] = [taken, next].map(|way| way.as_label(&mut t));
                        ir.branch(condition, yes, no);
                    }
                }
            }
        }
    }
}

/// A way out of a block.
#[derive(Clone, Copy)]
struct Way<'c> {
    /// The target's block, if the unit has one.
    label: Option<BasicBlock<'c>>,
    target: Target<Ir<'c>>,
    stop: Stop,
}

impl<'c> Way<'c> {
    fn follow(self, t: &mut Translator<'c>) {
        let Some(label) = self.label else { return t.give_outcome(self.target.address(t.ir), self.stop) };
        charge(t);
        match self.stop {
            Stop::Continue => t.ir.jump(label),
            _ => {
                let out = Self { label: None, ..self }.as_label(t);
                t.ir.branch(t.budget().gt(0), label, out);
            }
        }
    }

    /// A block that follows it. All instructions must have been charged.
    fn as_label(self, t: &mut Translator<'c>) -> BasicBlock<'c> {
        self.label.filter(|_| self.stop == Stop::Continue).unwrap_or_else(|| {
            t.cold_block(|t| {
                t.state.budget = None; // A value that outlived its block would be spilled.
                self.follow(t);
            })
        })
    }
}

fn charge(t: &mut Translator) {
    t.charge_but(0);
    t.flush_budget();
}
