//! Where a register is between blocks. It is in the context, except inside an innermost loop. From when it
//! is entered until it is left, a loop holds some registers in variables, keeps what it has added to its
//! counters as scalars, and may know its shuffle controls to be constants.

use cellrig_jit::{
    Ir,
    inkwell::values::PointerValue,
    lanes::{Backend, Shape, Value},
};

use super::{
    entry::Exit,
    layout::{Layout, Loop},
    translator::Translator,
};
use crate::{Register, Word, semantics::Words};

/// For each register, a variable for its value and one for its count, if any loop needs them.
pub struct Variables<'c> {
    values: [Option<PointerValue<'c>>; Register::COUNT],
    counts: [Option<PointerValue<'c>>; Register::COUNT],
}

impl<'c> Variables<'c> {
    pub fn new(ir: Ir<'c>, layout: &Layout) -> Self {
        let allocate = |shape, wanted: fn(&Loop) -> u128| {
            let mut variables = [None; _];
            for register in Register::among(layout.loops.iter().fold(0, |set, inner| set | wanted(inner))) {
                variables[register.index()] = ir.builder().build_alloca(ir.type_of(shape), "").ok();
            }
            variables
        };
        let values = allocate(Shape::of::<u32, 4>(), |inner| inner.held);
        Self { values, counts: allocate(Shape::of::<u32, 1>(), |inner| inner.counters) }
    }
}

fn constant<'c>(ir: Ir<'c>, value: u128) -> Words<Ir<'c>> {
    ir.lanes([0, 32, 64, 96].map(|shift| (value >> shift) as u32))
}

impl<'c> Translator<'_, 'c> {
    pub fn fetch(&self, register: Register) -> Words<Ir<'c>> {
        if let Some(control) = self.control(register) {
            return constant(self.ir, control);
        }
        let value = self.ir.load(self.variable(self.pc, register).unwrap_or_else(|| self.slot(register)));
        self.count(self.pc, register).map_or(value, |count| value + self.ir.load::<u32, 1>(count).splat())
    }

    pub fn put(&self, register: Register, value: Words<Ir<'c>>) {
        match self.variable(self.pc, register) {
            Some(variable) => _ = self.ir.store(variable, value.raw),
            None => self.put_in_context(register, value),
        }
    }

    /// The register's value, if it is a constant at the current instruction.
    pub fn control(&self, register: Register) -> Option<u128> {
        let controls = self.unit.controls_at(self.layout, self.pc);
        controls.iter().find(|(other, _)| *other == register).map(|&(_, control)| control)
    }

    /// The preferred word of one of the loop's counters.
    pub fn counter(&self, register: Register) -> Option<Value<Ir<'c>, u32>> {
        let count = self.ir.load::<u32, 1>(self.count(self.pc, register)?);
        Some(self.ir.load::<u32, 1>(self.ir.field(self.slot(register), 12)) + count)
    }

    /// Translates `word` if it steps one of the loop's counters.
    pub fn counted(&mut self, word: Word) -> bool {
        let Some(count) = word.counts().and_then(|register| self.count(self.pc, register)) else { return false };
        self.ir.store(count, (self.ir.load::<i32, 1>(count) + word.i10()).raw);
        self.registers[word.rt().index()] = None;
        true
    }

    /// Enters the loop at `pc`, if there is one. The context is up to date.
    pub fn acquire(&mut self, pc: u32) {
        let ir = self.ir;
        let differs = |&(register, control)| ir.load::<u32, 4>(self.slot(register)).ne(constant(ir, control));
        if let Some(differences) = self.unit.controls_at(self.layout, pc).iter().map(differs).reduce(|a, b| a | b) {
            self.aside(differences.any(), true, |this| this.leave(pc, Exit::Guard));
        }
        for register in Register::all() {
            if let Some(variable) = self.variable(pc, register) {
                ir.store(variable, ir.load::<u32, 4>(self.slot(register)).raw);
            } else if let Some(count) = self.count(pc, register) {
                ir.store(count, ir.value(0u32).raw);
            }
        }
    }

    /// Leaves the current loop, if there is one.
    pub fn release(&self) {
        let outside = self.layout.loop_at(self.pc).map_or(0, |inner| inner.held | inner.counters);
        Register::among(outside).for_each(|register| self.put_in_context(register, self.fetch(register)));
    }

    /// Volatile, or LLVM would hold every register in every loop, and copy them all at each exit.
    fn put_in_context(&self, register: Register, value: Words<Ir<'c>>) {
        self.ir.store(self.slot(register), value.raw).set_volatile(register != Register::FPSCR).expect("a store");
    }

    fn variable(&self, pc: u32, register: Register) -> Option<PointerValue<'c>> {
        let variable = self.variables.values[register.index()]?;
        (self.layout.loop_at(pc)?.held & register.bit() != 0).then_some(variable)
    }

    fn count(&self, pc: u32, register: Register) -> Option<PointerValue<'c>> {
        let count = self.variables.counts[register.index()]?;
        (self.layout.loop_at(pc)?.counters & register.bit() != 0).then_some(count)
    }
}
