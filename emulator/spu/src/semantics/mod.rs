//! What each instruction does, written once. The interpreter and the translator each supply a
//! [`Machine`], and neither names an instruction.
//!
//! Lane 0 is the least significant, so the architecture's byte 0 is lane 15 and its preferred word is lane 3.

/// Defines instructions that work on `ra` and a second operand lane by lane. Each is `name<lane type, operand>`.
macro_rules! lanewise {
    ($($($name:ident<$lane:ty, $second:ident>)+ => |$a:pat_param, $b:pat_param| $result:expr;)*) => {$($(
        #[inline(always)]
        pub fn $name<M: Machine>(m: &mut M, i: Word) {
            const LANES: usize = 16 / size_of::<$lane>();
            let ($a, $b) = (m.get::<$lane, LANES>(i.ra()), super::$second::<M, $lane, LANES>(m, i));
            m.set(i.rt(), $result);
        }
    )+)*};
}

mod arithmetic;
mod branch;
mod control;
mod double;
mod logic;
mod memory;
mod native;
mod shift;
mod single;
mod softfloat;

pub use single::Single;

use cellrig_jit::lanes::{Backend, Lane, Value};

use crate::{
    FaultKind, Register, Word,
    interpreter::Core,
    isa::{Op, instructions},
};
use {arithmetic::*, branch::*, control::*, double::*, logic::*, memory::*, shift::*, single::*};

pub type Words<B> = Value<B, u32, 4>;
pub type Bytes<B> = Value<B, u8, 16>;
pub type Doubles<B> = Value<B, f64, 4>;

pub trait Machine {
    type B: Backend;

    fn backend(&self) -> Self::B;
    /// The address of the instruction.
    fn pc(&self) -> u32;
    fn read(&mut self, register: Register) -> Words<Self::B>;
    fn write(&mut self, register: Register, value: Words<Self::B>);
    /// The address is wrapped and aligned.
    fn load(&mut self, address: Value<Self::B, u32>) -> Words<Self::B>;
    /// Likewise. It is the instruction's only effect.
    fn store(&mut self, address: Value<Self::B, u32>, value: Words<Self::B>);
    fn jump(&mut self, target: u32, call: bool);
    fn jump_if(&mut self, taken: Value<Self::B, bool>, target: u32);
    /// Also turns interrupts on or off, if the word says so.
    fn jump_indirect(&mut self, word: Word, target: Value<Self::B, u32>);
    fn jump_indirect_if(&mut self, taken: Value<Self::B, bool>, word: Word, target: Value<Self::B, u32>);
    fn halt_if(&mut self, condition: Value<Self::B, bool>);
    /// `a + b`, rounded toward zero. Both are finite, and so is the sum.
    fn truncated_sum(&mut self, a: Doubles<Self::B>, b: Doubles<Self::B>) -> Doubles<Self::B>;
    /// The entry for each index, which is within the table.
    fn look_up(&mut self, table: &'static [u32], indices: Words<Self::B>) -> Words<Self::B>;

    /// Runs an instruction that computes on [`Doubles`], which the interpreter does with wider vectors if it can.
    #[inline(always)]
    fn with_doubles(&mut self, word: Word, instruction: impl FnOnce(&mut Self, Word)) {
        instruction(self, word);
    }

    #[inline(always)]
    fn get<T: Lane, const N: usize>(&mut self, register: Register) -> Value<Self::B, T, N> {
        self.read(register).bits()
    }

    #[inline(always)]
    fn set<T: Lane, const N: usize>(&mut self, register: Register, value: Value<Self::B, T, N>) {
        self.write(register, value.bits());
    }

    #[inline(always)]
    fn preferred(&mut self, register: Register) -> Value<Self::B, u32> {
        self.read(register).lane(3)
    }

    /// Zeroes the other words.
    #[inline(always)]
    fn set_preferred(&mut self, register: Register, value: Value<Self::B, u32>) {
        self.write(register, value.shuffle(0, [1, 1, 1, 0]));
    }
}

#[inline(always)]
fn rb<M: Machine, T: Lane, const N: usize>(m: &mut M, i: Word) -> Value<M::B, T, N> {
    m.get(i.rb())
}

#[inline(always)]
fn i7<M: Machine, T: Lane, const N: usize>(m: &mut M, i: Word) -> Value<M::B, T, N> {
    m.backend().lanes([T::from_integer(i.i7().into()); N])
}

#[inline(always)]
fn i10<M: Machine, T: Lane, const N: usize>(m: &mut M, i: Word) -> Value<M::B, T, N> {
    m.backend().lanes([T::from_integer(i.i10().into()); N])
}

#[inline(always)]
fn none<M: Machine, T: Lane, const N: usize>(_: &mut M, _: Word) -> std::marker::PhantomData<[T; N]> {
    std::marker::PhantomData
}

/// A constant whose lanes are a function of their index.
#[inline(always)]
fn indexed<B: Backend, T: Lane, const N: usize>(backend: B, lane: impl Fn(usize) -> usize) -> Value<B, T, N> {
    backend.lanes(std::array::from_fn(|index| T::from_bits(lane(index) as u128)))
}

macro_rules! dispatch {
    (lanes { $($name:ident $form:ident $opcode:literal;)* } core { $($core:ident $core_form:ident $core_opcode:literal;)* }) => {
        /// The short instructions are inlined into this, and this into the interpreter's loop: a call costs more
        /// than most of them do.
        #[inline(always)]
        pub fn interpret(core: &mut Core, word: Word) {
            match word.op() {
                $(Some(Op::$name) => $name(core, word),)*
                $(Some(Op::$core) => $core(core, word),)*
                None => core.fault(FaultKind::Instruction),
            }
        }

        /// Runs an instruction on any machine. False, with nothing done, if only the interpreter can.
        pub fn perform<M: Machine>(m: &mut M, word: Word) -> bool {
            match word.op() {
                $(Some(Op::$name) => $name(m, word),)*
                _ => return false,
            }
            true
        }
    };
}

instructions!(dispatch);
