//! Translates the instructions of one block, and leaves to the interpreter what compiled code does not do.

use super::{
    Raw, V,
    abi::CpuValue,
    floats::Doubts,
    held::State,
    needs::{Analysis, Needs},
};
use crate::{
    Effects, RegSet,
    context::Context,
    fpu::{HostMode, status::UNUSUAL},
    interpreter::Stop,
    isa,
    plan::Checks,
    runtime::Outcome,
    semantics::{Flow, Machine},
};
use cellrig_jit::{Ir, inkwell::basic_block::BasicBlock, lanes::Backend};
use std::mem::{offset_of, replace};

pub struct Translator<'c> {
    pub ir: Ir<'c>,
    pub cpu: CpuValue<'c>,
    pub checks: Checks,
    /// In optimized code, and only there: where the host's caller expects the guest to return to.
    pub expected: Option<Raw<'c>>,
    pub state: State<'c>,
    pub current: Current<'c>,
    /// Where to give up to. Since it was made, nothing has been written to memory or to the context.
    checkpoint: Option<BasicBlock<'c>>,
    /// Float results since the checkpoint that may be wrong.
    pub doubts: Doubts<'c>,
    /// The code being built seldom runs, so it is better small than quick.
    pub cold: bool,
}

/// The instruction that is being translated, or that is about to be.
#[derive(Clone, Copy, Default)]
pub struct Current<'c> {
    pub pc: u32,
    pub word: u32,
    /// Before it.
    pub observable: RegSet,
    /// See [`Needs::differenced`].
    pub differenced: RegSet,
    pub has_accessed: bool,
    /// XER's SO, if it has read that.
    pub summary: Option<Raw<'c>>,
}

impl<'c> Translator<'c> {
    pub fn new(ir: Ir<'c>, cpu: CpuValue<'c>, checks: Checks, expected: Option<Raw<'c>>) -> Self {
        let (state, current, doubts) = Default::default();
        Self { ir, cpu, checks, expected, state, current, checkpoint: None, doubts, cold: false }
    }

    pub fn stand_at(&mut self, pc: u32, observable: RegSet) {
        self.current = Current { pc, observable, ..Current::default() };
    }

    /// Translates a block's words. Returns what the last one does, and the needs after it.
    pub fn run(&mut self, analysis: &Analysis, index: usize) -> (Flow<Ir<'c>>, Needs) {
        let (block, needs, mut flow) = (&analysis.graph.blocks[index], analysis.within(index), Flow::Next);
        for (place, (&word, effects)) in block.words.iter().zip(&analysis.graph.effects[index]).enumerate() {
            if self.checkpoint.is_none() {
                self.flush(needs[place].to_store());
            }
            self.stand_at(block.start + 4 * place as u32, needs[place].observable);
            (self.current.word, self.current.differenced) = (word, needs[place + 1].differenced(effects));
            flow = self.instruction(effects);
        }
        self.commit();
        let after = needs[block.words.len()];
        self.flush(after.to_store());
        (flow, after)
    }

    fn instruction(&mut self, effects: &Effects) -> Flow<Ir<'c>> {
        let (ir, optimized, Current { pc, word, .. }) = (self.ir, self.expected.is_some(), self.current);
        if self.checks.breakpoints {
            let site = ir.load::<u64, 1>(self.cpu.entry(ir.value(pc)));
            self.stop_if(site.eq(Stop::Breakpoint as u64), Stop::Breakpoint);
        }
        if self.checks.rewrites {
            let present = ir.load::<u32, 1>(self.host_address(self.word(pc.into()).into(), 4));
            self.stop_if(present.ne(word), Stop::Stale);
        }
        let flow = if effects.native || !optimized && (effects.floats.scalar || effects.floats.vector) {
            self.assist(effects);
            Flow::Next
        } else {
            isa::execute(self, word)
        };
        self.state.uncharged += 1;
        if effects.native && optimized {
            self.stand_at(pc + 4, RegSet::ALL);
            let status = self.cpu.load::<u32, 1>(offset_of!(Context, registers.status));
            self.stop_if((status & UNUSUAL).ne(0), Stop::Continue);
        }
        flow
    }

    /// Has the interpreter's handler perform the current instruction.
    pub fn assist(&mut self, effects: &Effects) {
        self.commit();
        let Effects { reads, writes, may_write, native, .. } = *effects;
        self.flush(if native { RegSet::ALL } else { reads | may_write });
        self.flush_budget();
        let arguments = [self.current.word, self.current.pc, self.state.uncharged];
        self.cpu.call_helper("assist", &arguments.map(|argument| self.ir.value(argument).raw));
        self.state.forget(if native { RegSet::ALL } else { writes });
        self.state.mode = HostMode::DEFAULT;
    }

    /// Gives up if a condition holds. The current instruction must not have written anything yet.
    pub fn give_up_if(&mut self, condition: V<'c, bool>) {
        let checkpoint = self.checkpoint();
        self.ir.rarely(condition, checkpoint);
    }

    /// Where to give up to: before the current instruction, or an earlier one that can run again.
    pub fn checkpoint(&mut self) -> BasicBlock<'c> {
        let checkpoint = self.checkpoint.unwrap_or_else(|| self.exit(Stop::Interpret));
        *self.checkpoint.insert(checkpoint)
    }

    /// Settles all doubts, before something that could not be undone.
    pub fn commit(&mut self) {
        if self.checkpoint.is_some() {
            self.settle_doubts();
            self.checkpoint = None;
        }
    }

    fn stop_if(&mut self, condition: V<'c, bool>, stop: Stop) {
        self.commit();
        let exit = self.exit(stop);
        self.ir.rarely(condition, exit);
    }

    /// A block that hands the thread to the dispatcher as it is before the current instruction.
    fn exit(&mut self, stop: Stop) -> BasicBlock<'c> {
        let (pc, observable) = (self.ir.value(self.current.pc), self.current.observable);
        self.cold_block(|this| match this.expected {
            Some(_) => this.abandon(pc, observable, stop),
            None => {
                this.flush(observable);
                this.give_outcome(pc, stop);
            }
        })
    }

    /// A block that seldom runs, and that goes on from the present state.
    pub fn cold_block(&mut self, build: impl FnOnce(&mut Self)) -> BasicBlock<'c> {
        let ir = self.ir;
        ir.aside(|| self.aside(build))
    }

    /// Builds a path that seldom runs, and that leaves the state of the usual one as it is.
    pub fn aside<R>(&mut self, build: impl FnOnce(&mut Self) -> R) -> R {
        let (state, cold) = (self.state.clone(), replace(&mut self.cold, true));
        let result = build(self);
        (self.state, self.cold) = (state, cold);
        result
    }

    /// Returns from a baseline unit.
    pub fn give_outcome(&self, pc: V<'c, u32>, stop: Stop) {
        self.ir.give(&[(pc.cast::<u64>() | Outcome::without_pc(stop, self.state.uncharged).0).raw]);
    }
}
