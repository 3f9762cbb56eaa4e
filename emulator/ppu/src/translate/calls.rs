//! The ways in which optimized code hands over to other code.

use super::{
    Raw, V,
    abi::{BUDGET, PASSED, PC, RETURNED, scalar},
    held::{Held, State, UNHELD},
    translator::Translator,
};
use crate::{
    Reg, RegSet,
    context::Context,
    interpreter::Stop,
    runtime::FROM_DISPATCHER,
    semantics::{Machine, Target},
};
use cellrig_jit::{Ir, inkwell::values::CallSiteValue, lanes::Backend};
use std::mem::offset_of;

const BRIDGE: usize = offset_of!(Context, bridge);
const PAUSE: usize = offset_of!(Context, pause);

impl<'c> Translator<'c> {
    /// Takes the budget and some registers from a call's arguments or results, and nothing else as known.
    pub fn receive(&mut self, budget: Raw<'c>, registers: &[Reg], values: &[Raw<'c>]) {
        self.state = State { budget: Some(budget), budget_is_dirty: true, ..State::default() };
        registers.iter().zip(values).for_each(|(&register, &value)| self.state.write(register, Held::Plain(value)));
    }

    /// Gives the host's frames up if its stack is nearly full.
    pub fn check_stack(&mut self, pc: u32) {
        let ir = self.ir;
        let full = self.cold_block(|this| this.abandon(ir.value(pc), RegSet::ALL, Stop::Continue));
        let top = ir.intrinsic("llvm.stacksave", &[ir.pointer_type()], &[]).into_pointer_value();
        let top = ir.builder().build_ptr_to_int(top, scalar::<u64>(ir).into_int_type(), "").expect("a position");
        ir.rarely(ir.wrap::<u64, 1>(top.into()).lt(self.cpu.load(offset_of!(Context, stack_limit))), full);
    }

    /// Calls a guest function as a host function, and goes on once it has returned to `returns_to`.
    pub fn call(&mut self, target: Target<Ir<'c>>, is_slice_point: bool, returns_to: u32) {
        let (code, expected) = (self.code_at(target, is_slice_point), self.word(returns_to.into()).raw);
        let call = self.transfer(code, target.address(self.ir), expected, RegSet::ALL);
        let results = self.ir.results(call);
        self.receive(results[0], &RETURNED, &results[1..]);
        self.state.write(Reg::LR, Held::Plain(expected));
    }

    /// Goes on in other code, which returns to this function's caller.
    pub fn leave(&mut self, target: Target<Ir<'c>>, is_slice_point: bool) {
        let code = self.code_at(target, is_slice_point);
        self.jump(code, target, self.expected());
    }

    /// A guest return. It is the host's too, unless the caller expects another address or the budget is spent.
    pub fn give_back(&mut self, target: Target<Ir<'c>>) {
        let ir = self.ir;
        self.flush(RegSet::ALL - RegSet::of(&PASSED));
        self.charge_but(0);
        let results = [self.budget().raw, self.get(RETURNED[0]).raw, self.get(RETURNED[1]).raw];
        let is_astray = self.get(Reg::LR).ne(ir.wrap(self.expected()));
        let paused = self.cold_block(|this| this.jump(this.cpu.load_pointer(PAUSE).into(), target, this.expected()));
        let astray = self.cold_block(|this| {
            let code = this.or_pause(this.cpu.load_pointer(BRIDGE).into());
            this.jump(code, target, ir.value(FROM_DISPATCHER).raw);
        });
        ir.rarely(is_astray, astray);
        ir.rarely(self.budget().le(0), paused);
        ir.give(&results);
    }

    /// Has a dispatcher go on from `pc`, as `stop` says.
    pub fn abandon(&mut self, pc: V<'c, u32>, observable: RegSet, stop: Stop) {
        self.note_stale(observable);
        self.cpu.store(offset_of!(Context, gave_up), self.ir.value(stop as u8).raw);
        let call = self.transfer(self.cpu.load_pointer(BRIDGE).into(), pc, self.expected(), observable);
        self.ir.give_by_jump(call);
    }

    pub fn system_call(&mut self, after: u32) {
        self.publish(self.ir.value(after), RegSet::ALL);
        self.cpu.call_helper("system_call", &[]);
        self.state = State::default();
    }

    /// Lets the slice end, before a jump to `pc` within the region.
    pub fn slice_point(&mut self, pc: V<'c, u32>, observable: RegSet) {
        let (ir, budget, uncharged) = (self.ir, self.budget(), self.state.uncharged);
        let refilled = ir.unless(budget.le(i64::from(uncharged)), budget.raw, || {
            self.aside(|this| {
                let was_dirty = this.state.budget_is_dirty;
                this.note_stale(observable);
                this.publish(pc, observable);
                this.cpu.call_keeping("keeping_slice_point", &[], &[]);
                this.state.budget = Some(this.cpu.load::<i64, 1>(BUDGET).raw);
                this.charge_but(uncharged);
                if !was_dirty {
                    this.flush_budget();
                }
                this.budget().raw
            })
        });
        self.state.budget = Some(refilled);
    }

    fn expected(&self) -> Raw<'c> {
        self.expected.expect("only optimized code calls")
    }

    /// Puts in the context all that Rust code may look at.
    fn publish(&mut self, pc: V<'c, u32>, observable: RegSet) {
        self.flush(observable);
        self.charge_but(0);
        self.flush_budget();
        self.cpu.store(PC, pc.raw);
    }

    /// Tells the context which registers it is not given.
    fn note_stale(&self, observable: RegSet) {
        let operands = RegSet::of(&[0, 1, 2].map(Reg::last_operand));
        let stale = RegSet::ALL - observable - UNHELD - operands;
        if !stale.is_empty() {
            self.cpu.store(offset_of!(Context, registers.stale), self.ir.value(stale.0).raw);
        }
    }

    /// The optimized function at a target, or the glue that stands in for it.
    fn code_at(&mut self, target: Target<Ir<'c>>, is_slice_point: bool) -> Raw<'c> {
        let ir = self.ir;
        self.charge_but(0);
        let mut code = ir.load_raw(ir.pointer_type(), self.cpu.entry(target.address(ir)));
        // Fixed targets were given the bridge when the region was installed.
        if let Target::Register(..) = target {
            let missing = ir.builder().build_is_null(code.into_pointer_value(), "").expect("a position");
            code = ir.select::<u64, 1>(missing.into(), [self.cpu.load_pointer(BRIDGE).into(), code]);
        }
        if is_slice_point { self.or_pause(code) } else { code }
    }

    /// `code`, or if the budget is spent, the glue that lets the slice end first.
    fn or_pause(&mut self, code: Raw<'c>) -> Raw<'c> {
        self.ir.select::<u64, 1>(self.budget().le(0).raw, [self.cpu.load_pointer(PAUSE).into(), code])
    }

    fn jump(&mut self, code: Raw<'c>, target: Target<Ir<'c>>, expected: Raw<'c>) {
        let call = self.transfer(code, target.address(self.ir), expected, RegSet::ALL);
        self.ir.give_by_jump(call);
    }

    /// Calls an optimized function, or glue that takes its place.
    fn transfer(&mut self, code: Raw<'c>, pc: V<'c, u32>, expected: Raw<'c>, observable: RegSet) -> CallSiteValue<'c> {
        self.flush(observable - RegSet::of(&PASSED));
        self.charge_but(0);
        let leading = [pc.raw, self.budget().raw, expected];
        let passed = PASSED.map(|register| self.get(register).raw);
        self.cpu.call_optimized(code.into_pointer_value(), [leading, passed].as_flattened())
    }
}
