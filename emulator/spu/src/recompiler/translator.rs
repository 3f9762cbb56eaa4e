//! Turns a unit into one LLVM function: the [`Machine`] that builds IR.
//!
//! Registers live in the context. A block keeps their values in hand and writes them back before any
//! branch, so leaving compiled code is only a return. Whatever is rare (a halt, a store that lands on
//! compiled code, an operand that fails its guard) leaves *before* the instruction, for the interpreter.

use cellrig_jit::{
    Convention, Ir,
    inkwell::{
        attributes::AttributeLoc,
        basic_block::BasicBlock,
        module::Linkage,
        types::BasicType,
        values::{BasicValueEnum, FunctionValue, LLVMTailCallKind, PhiValue, PointerValue},
    },
    lanes::{Backend, Value},
};
use std::{collections::BTreeMap, mem::offset_of};

use super::{
    entry::{Exit, FUNCTION, GO_ON, STEP},
    guard::Known,
    layout::Layout,
    loops::Variables,
    span::Span,
    unit::Unit,
};
use crate::{
    Context, Register, Word,
    local_store::{ADDRESS_MASK, QUADWORD_MASK},
    semantics::{Doubles, Machine, Words, perform},
};

type Scalar<'c> = Value<Ir<'c>, u32>;

#[derive(Clone, Copy)]
pub struct Held<'c> {
    pub value: Words<Ir<'c>>,
    /// The context has an older value.
    dirty: bool,
    pub known: Known<'c>,
    pub span: Option<Span<'c>>,
}

impl<'c> Held<'c> {
    fn new(value: Words<Ir<'c>>, dirty: bool) -> Self {
        Self { value, dirty, known: Known::default(), span: None }
    }
}

/// A block that several places leave through, each with its own pc.
#[derive(Clone, Copy)]
struct Gate<'c> {
    block: BasicBlock<'c>,
    pc: PhiValue<'c>,
}

pub struct Translator<'a, 'c> {
    pub ir: Ir<'c>,
    pub layout: &'a Layout,
    pub unit: &'a Unit,
    function: FunctionValue<'c>,
    blocks: BTreeMap<u32, BasicBlock<'c>>,
    /// Into whichever unit is installed at the pc, or else back to the dispatcher.
    onward: Gate<'c>,
    /// The same, unless the turn is over.
    slice_point: Gate<'c>,
    pub pc: u32,
    /// Instructions that have run and are not yet taken from the budget.
    uncounted: i64,
    pub registers: [Option<Held<'c>>; Register::COUNT],
    pub variables: Variables<'c>,
}

/// The function's parameters, as in [`super::entry::Function`].
#[derive(Clone, Copy)]
pub enum Parameter {
    Context,
    Store,
    Marks,
    Table,
    Core,
}

pub fn translate(unit: &Unit, ir: Ir) {
    let layout = Layout::of(unit);
    let (pointer, word) = (ir.pointer_type(), ir.context().i32_type().into());
    let signature = ir.signature(&[pointer, pointer, pointer, pointer, pointer, word], &[word]);
    let function = ir.function(FUNCTION, signature, Convention::C);
    for (name, value) in [("noalias", 0), ("dereferenceable", size_of::<Context>() as u64)] {
        function.add_attribute(AttributeLoc::Param(Parameter::Context as u32), ir.attribute(name, value));
    }
    function.add_attribute(AttributeLoc::Param(Parameter::Marks as u32), ir.attribute("noalias", 0));
    let (variables, first) = (Variables::new(ir, &layout), ir.current_block());
    let blocks = layout.leaders.iter().map(|&at| (at, ir.block())).collect();
    let [onward, slice_point] = [(); 2].map(|()| {
        ir.enter(ir.block());
        Gate { block: ir.current_block(), pc: ir.builder().build_phi(word, "").expect("a position") }
    });
    let (layout, pc, uncounted, registers) = (&layout, 0, 0, [None; _]);
    let mut translator =
        Translator { ir, layout, unit, function, blocks, onward, slice_point, pc, uncounted, registers, variables };

    let cases: Vec<_> = layout.entries.iter().map(|&entry| (entry, translator.entry(entry))).collect();
    ir.enter(first);
    ir.switch(ir.wrap(function.get_last_param().expect("the pc")), &cases[1..], cases[0].1);
    layout.leaders.iter().for_each(|&leader| translator.block(leader));
    translator.gates();
}

impl<'c> Translator<'_, 'c> {
    fn entry(&mut self, pc: u32) -> BasicBlock<'c> {
        if self.layout.loop_at(pc).is_none() {
            return self.blocks[&pc];
        }
        let block = self.ir.block();
        self.ir.enter(block);
        self.acquire(pc);
        self.ir.jump(self.blocks[&pc]);
        block
    }

    fn block(&mut self, leader: u32) {
        self.ir.enter(self.blocks[&leader]);
        (self.pc, self.uncounted, self.registers) = (leader, 0, [None; _]);
        loop {
            self.instruction(self.layout.words[&self.pc]);
            let next = (self.pc + 4) & ADDRESS_MASK;
            if self.ir.current_block().get_terminator().is_some() {
                return;
            } else if next == 0 || self.blocks.contains_key(&next) || !self.layout.words.contains_key(&next) {
                return self.jump(next, false);
            }
            self.pc = next;
        }
    }

    fn instruction(&mut self, word: Word) {
        if word.is_interpreted() {
            return self.interpret();
        }
        self.uncounted += 1;
        if let Some(latch) = word.latch() {
            let value = self.preferred(word.rt());
            self.ir.store(self.field(offset_of!(Context, latches) + 4 * latch), value.raw);
        } else if !self.counted(word) && !self.guarded(word) {
            let known = self.known_of_result(word);
            assert!(perform(self, word), "{word:x?} is not interpreted, so it has lane semantics");
            word.writes().into_iter().for_each(|target| self.learn(target, known));
        }
    }

    fn interpret(&mut self) {
        let ir = self.ir;
        self.write_back();
        self.settle();
        self.registers = [None; _];
        let (pointer, word) = (ir.pointer_type(), ir.context().i32_type().into());
        let step = ir.declare(STEP, ir.signature(&[pointer, pointer, word], &[word]), Convention::C);
        let (context, core) = (self.parameter(Parameter::Context), self.parameter(Parameter::Core));
        let exit: Scalar = ir.wrap(ir.results(ir.call(step, &[context.into(), core.into(), ir.value(self.pc).raw]))[0]);
        self.aside(exit.ne(GO_ON), true, |_| ir.give(&[exit.raw]));
    }

    /// Leaves for the interpreter if `condition` holds, with this instruction still to run.
    pub fn leave_if(&mut self, condition: Value<Ir<'c>, bool>, exit: Exit) {
        self.write_back();
        self.aside(condition, true, |this| {
            this.uncounted -= 1;
            this.settle();
            this.release();
            this.leave(this.pc, exit);
        });
    }

    pub fn leave(&self, pc: u32, exit: Exit) {
        self.ir.give(&[self.ir.value(pc | exit as u32).raw]);
    }

    /// Builds a path that is taken if `condition` holds and does not come back.
    pub fn aside(&mut self, condition: Value<Ir<'c>, bool>, rare: bool, path: impl FnOnce(&mut Self)) {
        let (ir, taken, uncounted) = (self.ir, self.ir.block(), self.uncounted);
        if rare {
            ir.rarely(condition, taken);
        } else {
            let not_taken = ir.block();
            ir.branch(condition, taken, not_taken);
            ir.enter(not_taken);
        }
        let onward = ir.current_block();
        ir.enter(taken);
        path(self);
        ir.enter(onward);
        self.uncounted = uncounted;
    }

    /// Brings the budget up to date, and returns it.
    fn settle(&mut self) -> Value<Ir<'c>, i64> {
        let field = self.field(offset_of!(Context, budget));
        let budget = self.ir.load::<i64, 1>(field) - std::mem::take(&mut self.uncounted);
        self.ir.store(field, budget.raw);
        budget
    }

    fn write_back(&mut self) {
        for register in Register::all() {
            if let Some(held) = self.registers[register.index()].as_mut().filter(|held| held.dirty) {
                held.dirty = false;
                let value = held.value;
                self.put(register, value);
            }
        }
    }

    fn pass(&self, gate: Gate<'c>, pc: Scalar<'c>) {
        gate.pc.add_incoming(&[(&pc.raw, self.ir.current_block())]);
        self.ir.jump(gate.block);
    }

    fn gates(&mut self) {
        let ir = self.ir;
        for (gate, exit) in [(self.onward, Exit::Onward), (self.slice_point, Exit::SlicePoint)] {
            if gate.pc.count_incoming() == 0 {
                gate.pc.as_instruction().erase_from_basic_block();
                ir.enter(gate.block);
                ir.unreachable();
                continue;
            }
            let (pc, leave): (Scalar, _) = (ir.wrap(gate.pc.as_basic_value()), ir.block());
            ir.enter(gate.block);
            if exit == Exit::SlicePoint {
                ir.rarely(ir.load::<i64, 1>(self.field(offset_of!(Context, budget))).le(0), leave);
            }
            let slot = ir.offset(self.parameter(Parameter::Table), pc.cast::<u64>() << 1);
            ir.rarely(ir.load::<u64, 1>(slot).eq(0), leave);
            let mut arguments = self.function.get_params();
            arguments.splice(Parameter::Core as usize + 1.., [pc.raw]);
            let next = ir.load_raw(ir.pointer_type(), slot).into_pointer_value();
            let call = ir.call_pointer((self.function.get_type(), Convention::C), next, &arguments);
            call.set_tail_call_kind(LLVMTailCallKind::LLVMTailCallKindMustTail);
            ir.give(&ir.results(call));
            ir.enter(leave);
            ir.give(&[(pc | exit as u32).raw]);
        }
    }

    /// Hides a value from LLVM's constant folding, which would round to nearest.
    pub fn opaque(&self, value: BasicValueEnum<'c>) -> BasicValueEnum<'c> {
        self.ir.intrinsic("llvm.arithmetic.fence", &[value.get_type()], &[value])
    }

    pub fn parameter(&self, parameter: Parameter) -> PointerValue<'c> {
        self.function.get_nth_param(parameter as u32).expect("it is in the signature").into_pointer_value()
    }

    fn field(&self, offset: usize) -> PointerValue<'c> {
        self.ir.field(self.parameter(Parameter::Context), offset)
    }

    pub fn slot(&self, register: Register) -> PointerValue<'c> {
        self.field(offset_of!(Context, registers) + 16 * register.index())
    }
}

pub fn host_offset<'c>(address: Scalar<'c>) -> Value<Ir<'c>, u64> {
    (!address & QUADWORD_MASK).cast()
}

impl<'c> Machine for Translator<'_, 'c> {
    type B = Ir<'c>;

    fn backend(&self) -> Ir<'c> {
        self.ir
    }

    fn pc(&self) -> u32 {
        self.pc
    }

    fn read(&mut self, register: Register) -> Words<Ir<'c>> {
        let loaded = || Held::new(self.fetch(register), false);
        let held = self.registers[register.index()].unwrap_or_else(loaded);
        self.registers[register.index()].insert(held).value
    }

    fn write(&mut self, register: Register, value: Words<Ir<'c>>) {
        self.registers[register.index()] = Some(Held::new(value, true));
    }

    fn preferred(&mut self, register: Register) -> Scalar<'c> {
        self.counter(register).unwrap_or_else(|| self.read(register).lane(3))
    }

    fn load(&mut self, address: Scalar<'c>) -> Words<Ir<'c>> {
        let (ir, store) = (self.ir, self.parameter(Parameter::Store));
        ir.load(self.spanned().unwrap_or_else(|| ir.offset(store, host_offset(address))))
    }

    fn store(&mut self, address: Scalar<'c>, value: Words<Ir<'c>>) {
        let (ir, offset) = (self.ir, host_offset(address));
        let pointer = self.spanned().unwrap_or_else(|| {
            let mark = ir.load::<u8, 1>(ir.offset(self.parameter(Parameter::Marks), offset >> 4));
            self.leave_if(mark.ne(0), Exit::Midway);
            ir.offset(self.parameter(Parameter::Store), offset)
        });
        ir.store(pointer, value.raw);
    }

    fn jump(&mut self, target: u32, call: bool) {
        self.write_back();
        let (ir, budget, is_slice_point) = (self.ir, self.settle(), call || target <= self.pc);
        let Some(&block) = self.blocks.get(&target) else {
            self.release();
            return self.pass(if is_slice_point { self.slice_point } else { self.onward }, ir.value(target));
        };
        if is_slice_point {
            self.aside(budget.le(0), true, |this| {
                this.release();
                this.leave(target, Exit::SlicePoint);
            });
        }
        if self.layout.loop_at(self.pc) != self.layout.loop_at(target) {
            self.release();
            self.acquire(target);
        }
        ir.jump(block);
    }

    fn jump_if(&mut self, taken: Value<Ir<'c>, bool>, target: u32) {
        self.write_back();
        self.aside(taken, false, |this| this.jump(target, false));
    }

    fn jump_indirect(&mut self, _: Word, target: Scalar<'c>) {
        self.write_back();
        self.settle();
        self.release();
        self.pass(self.slice_point, target & ADDRESS_MASK);
    }

    fn jump_indirect_if(&mut self, taken: Value<Ir<'c>, bool>, word: Word, target: Scalar<'c>) {
        self.write_back();
        self.aside(taken, false, |this| this.jump_indirect(word, target));
    }

    fn halt_if(&mut self, condition: Value<Ir<'c>, bool>) {
        self.leave_if(condition, Exit::Midway);
    }

    /// Compiled code runs with the host rounding toward zero.
    fn truncated_sum(&mut self, a: Doubles<Ir<'c>>, b: Doubles<Ir<'c>>) -> Doubles<Ir<'c>> {
        a + self.ir.wrap::<f64, 4>(self.opaque(b.raw))
    }

    fn look_up(&mut self, table: &'static [u32], indices: Words<Ir<'c>>) -> Words<Ir<'c>> {
        let (ir, word, name) = (self.ir, self.ir.context().i32_type(), format!("table{}", table.len()));
        let global = ir.module().get_global(&name).unwrap_or_else(|| {
            let global = ir.module().add_global(word.as_basic_type_enum().array_type(table.len() as u32), None, &name);
            let entries: Vec<_> = table.iter().map(|&entry| word.const_int(entry.into(), false)).collect();
            global.set_initializer(&word.const_array(&entries));
            global.set_constant(true);
            global.set_linkage(Linkage::Private);
            global
        });
        let entry =
            |lane| ir.load::<u32, 1>(ir.offset(global.as_pointer_value(), indices.lane(lane).cast::<u64>() << 2));
        let [low, high] = [0, 2].map(|lane| entry(lane).shuffle(entry(lane + 1), [0, 1]));
        low.shuffle(high, [0, 1, 2, 3])
    }
}
