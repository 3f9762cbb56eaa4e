//! What an instruction touches, found by running its semantics on a machine that computes nothing.

use crate::{
    FaultKind, Reg, RegSet,
    fpu::{Kind, Operation},
    interpreter::Interpreter,
    isa,
    semantics::{Address, Bit, Bytes, Flow, Machine, Target, Val, Word, float::Sign},
};
use cellrig_jit::lanes::{Backend, Inert, Lane};
use std::ops::BitOr;

#[derive(Clone, Copy, Debug, Default)]
pub struct Effects {
    /// Registers whose earlier values it uses.
    pub reads: RegSet,
    /// Registers that it overwrites, whatever its operands are.
    pub writes: RegSet,
    /// Registers that keep their values if an enabled float exception suppresses the result.
    pub may_write: RegSet,
    /// Its memory access, or the last of several that are alike.
    pub access: Option<MemoryAccess>,
    pub access_count: usize,
    /// It runs as Rust code, which may touch any register.
    pub native: bool,
    /// It computes with or converts floats.
    pub floats: FloatUse,
    pub control: Control,
    pc: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryAccess {
    pub size: u32,
    pub write: bool,
}

/// How float registers are used, which suggests the best form to hold them in.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloatUse {
    pub scalar: bool,
    pub vector: bool,
    pub singles: RegSet,
    pub doubles: RegSet,
    /// Operands of arithmetic, and of those, the factors of products.
    pub operands: RegSet,
    pub factors: RegSet,
    pub compared: RegSet,
    /// Operands of a subtraction.
    pub subtracted: RegSet,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Control {
    #[default]
    Next,
    Branch {
        conditional: bool,
        destination: Destination,
        link: bool,
    },
    SystemCall,
    Illegal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    Fixed(u32),
    Register(Reg),
}

impl Effects {
    pub fn of(word: u32, pc: u32) -> Self {
        let mut effects = Self { pc, ..Self::default() };
        effects.control = match isa::execute(&mut effects, word) {
            Flow::Next => Control::Next,
            Flow::Branch { condition, target, link } => {
                let destination = match target {
                    Target::Fixed(address) => Destination::Fixed(address),
                    Target::Register(register, _) => Destination::Register(register),
                };
                Control::Branch { conditional: condition.is_some(), destination, link }
            }
            Flow::SystemCall => Control::SystemCall,
            Flow::Illegal => Control::Illegal,
        };
        effects
    }

    fn read(&mut self, register: Reg) {
        self.reads = self.reads | (RegSet::of(&[register]) - self.writes);
    }

    fn uses_as(&mut self, single: bool, register: Reg) {
        self.floats.scalar = true;
        if single { &mut self.floats.singles } else { &mut self.floats.doubles }.insert(register);
    }

    /// The plain accessors see a float register as the bits of a double.
    fn touches(&mut self, register: Reg) {
        if register.is_float() {
            self.floats.doubles.insert(register);
        }
    }

    fn accesses(&mut self, size: usize, write: bool) {
        self.access = Some(MemoryAccess { size: size as u32, write });
        self.access_count += 1;
    }
}

impl BitOr for FloatUse {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            scalar: self.scalar | other.scalar,
            vector: self.vector | other.vector,
            singles: self.singles | other.singles,
            doubles: self.doubles | other.doubles,
            operands: self.operands | other.operands,
            factors: self.factors | other.factors,
            compared: self.compared | other.compared,
            subtracted: self.subtracted | other.subtracted,
        }
    }
}

impl Machine for Effects {
    type Backend = Inert;

    fn backend(&self) -> Inert {
        Inert
    }

    fn pc(&self) -> u32 {
        self.pc
    }

    fn now(&mut self) -> Word<Self> {
        Inert.wrap(())
    }

    fn get(&mut self, register: Reg) -> Word<Self> {
        self.read(register);
        self.touches(register);
        Inert.wrap(())
    }

    fn set(&mut self, register: Reg, _: Word<Self>) {
        self.writes.insert(register);
        self.touches(register);
    }

    fn get_bytes(&mut self, register: Reg) -> Bytes<Self> {
        self.read(register);
        Inert.wrap(())
    }

    fn set_bytes(&mut self, register: Reg, _: Bytes<Self>) {
        self.writes.insert(register);
    }

    fn load_if<T: Lane, const N: usize>(&mut self, _: Option<Bit<Self>>, _: Address<Inert>) -> Val<Self, T, N> {
        self.accesses(size_of::<[T; N]>(), false);
        Inert.wrap(())
    }

    fn store_if<T: Lane, const N: usize>(&mut self, _: Option<Bit<Self>>, _: Address<Inert>, _: Val<Self, T, N>) {
        self.accesses(size_of::<[T; N]>(), true);
    }

    fn fault_if(&mut self, _: Bit<Self>, _: FaultKind, _: Word<Self>) {}

    fn natively(&mut self, _: impl FnOnce(&mut Interpreter)) {
        self.native = true;
    }

    fn float(&mut self, operation: Operation, target: Reg, operands: [Reg; 3]) {
        let kind = operation.kind;
        for (index, operand) in kind.operands().map(|index| (index, operands[index])) {
            self.read(operand);
            if kind != Kind::Round && kind.integer_result().is_none() {
                self.uses_as(operation.single, operand);
            }
            if kind != Kind::FromLong {
                self.floats.operands.insert(operand);
            }
            if kind == Kind::Sub {
                self.floats.subtracted.insert(operand);
            }
            if kind.multiplies() && index != 1 {
                self.floats.factors.insert(operand);
            }
        }
        self.uses_as(operation.single, target);
        self.may_write = RegSet::of(&[target]) | RegSet::FLOAT_RECORD;
        self.writes = self.may_write;
    }

    fn compare_floats(&mut self, field: Reg, operands: [Reg; 2], _: bool) {
        self.floats.scalar = true;
        (self.reads, self.floats.compared) = (RegSet::of(&operands), RegSet::of(&operands));
        self.writes = RegSet::of(&[field, Reg::LAST_COMPARE]);
    }

    fn copy_float(&mut self, target: Reg, source: Reg, _: Sign) {
        self.read(source);
        self.writes.insert(target);
    }

    fn select_float(&mut self, target: Reg, operands: [Reg; 3]) {
        self.floats.scalar = true;
        (self.reads, self.writes) = (RegSet::of(&operands), RegSet::of(&[target]));
    }

    fn load_single(&mut self, target: Reg, _: Address<Inert>) {
        self.accesses(4, false);
        self.writes.insert(target);
        self.uses_as(true, target);
    }

    fn store_single(&mut self, source: Reg, _: Address<Inert>) {
        self.accesses(4, true);
        self.read(source);
        self.uses_as(true, source);
    }

    fn use_vector_floats(&mut self) {
        self.floats.vector = true;
    }
}
