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
        let (ir, full) = (self.ir, self.ir.block());
        let top = ir.intrinsic("llvm.stacksave", &[ir.pointer_type()], &[]).into_pointer_value();
        let top = ir.builder().build_ptr_to_int(top, scalar::<u64>(ir).into_int_type(), "").expect("a position");
        ir.rarely(ir.wrap::<u64, 1>(top.into()).lt(self.cpu.load(offset_of!(Context, stack_limit))), full);
        let here = ir.current_block();
        ir.enter(full);
        self.aside(|this| this.abandon(ir.value(pc), RegSet::ALL, Stop::Continue));
        ir.enter(here);
    }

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
        let call = self.transfer(code, target.address(self.ir), self.expected(), RegSet::ALL);
        self.ir.give_by_jump(call);
    }

    pub fn give_back(&mut self, target: Target<Ir<'c>>) {
        let (ir, [paused, astray]) = (self.ir, [self.ir.block(), self.ir.block()]);
        self.flush(RegSet::ALL - RegSet::of(&PASSED));
        self.charge_but(0);
        let results = [self.budget().raw, self.get(RETURNED[0]).raw, self.get(RETURNED[1]).raw];
        ir.rarely(self.get(Reg::LR).ne(ir.wrap(self.expected())), astray);
        ir.rarely(self.budget().le(0), paused);
        ir.give(&results);
        for (label, expected) in [(paused, self.expected()), (astray, ir.value(FROM_DISPATCHER).raw)] {
            ir.enter(label);
            let code = self.cpu.load_pointer(if label == paused { PAUSE } else { BRIDGE }).into();
            let code = if label == paused { code } else { self.or_pause(code) };
            let call = self.transfer(code, target.address(ir), expected, RegSet::ALL);
            ir.give_by_jump(call);
        }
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

    fn publish(&mut self, pc: V<'c, u32>, observable: RegSet) {
        self.flush(observable);
        self.charge_but(0);
        self.flush_budget();
        self.cpu.store(PC, pc.raw);
    }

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

    fn or_pause(&mut self, code: Raw<'c>) -> Raw<'c> {
        self.ir.select::<u64, 1>(self.budget().le(0).raw, [self.cpu.load_pointer(PAUSE).into(), code])
    }

    fn transfer(&mut self, code: Raw<'c>, pc: V<'c, u32>, expected: Raw<'c>, observable: RegSet) -> CallSiteValue<'c> {
        self.flush(observable - RegSet::of(&PASSED));
        self.charge_but(0);
        let leading = [pc.raw, self.budget().raw, expected];
        let passed = PASSED.map(|register| self.get(register).raw);
        self.cpu.call_optimized(code.into_pointer_value(), [leading, passed].as_flattened())
    }
}
