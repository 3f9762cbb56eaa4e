//! What instructions do, written once against [`Machine`]. The interpreter, the translator and
//! [`Effects`](crate::Effects) each implement its primitives, and none of them names an instruction.
//!
//! An instruction makes its memory accesses before it writes a register, so a fault changes nothing. Only
//! those that move many registers may be left half done, as the architecture allows.

pub mod branch;
pub mod control;
pub mod float;
pub mod integer;
pub mod logic;
pub mod memory;
pub mod permute;
pub mod vector;
pub mod vector_float;
pub mod vector_memory;

use crate::{FaultKind, Reg, fpu::Operation, interpreter::Interpreter};
use cellrig_jit::lanes::{Backend, Lane, Value};
use float::Sign;
use vector_float::{Floats, VectorKind};

pub type Val<M, T, const N: usize = 1> = Value<<M as Machine>::Backend, T, N>;
pub type Word<M> = Val<M, u64>;
pub type Bit<M> = Val<M, bool>;
/// A vector register. Its lanes are in the host's order, so the guest's element 0 is the last lane.
pub type Bytes<M> = Val<M, u8, 16>;

/// What follows an instruction.
#[derive(Clone, Copy)]
pub enum Flow<B: Backend> {
    Next,
    Branch { condition: Option<Value<B, bool>>, target: Target<B>, link: bool },
    SystemCall,
    Illegal,
}

#[derive(Clone, Copy)]
pub enum Target<B: Backend> {
    Fixed(u32),
    /// The link or count register, and what it held.
    Register(Reg, Value<B, u64>),
}

impl<B: Backend> Target<B> {
    #[inline(always)]
    pub fn address(self, backend: B) -> Value<B, u32> {
        match self {
            Self::Fixed(address) => backend.value(address),
            Self::Register(_, value) => value.cast::<u32>() & !3,
        }
    }

    /// Whether a time slice may end once the branch at `pc` is taken. Only the guest's code decides
    /// that, so threads interleave alike in every engine; and no loop is without such a point.
    #[inline(always)]
    pub fn is_slice_point(self, pc: u32) -> bool {
        !matches!(self, Self::Fixed(target) if target > pc)
    }
}

impl<B: Backend> From<()> for Flow<B> {
    #[inline(always)]
    fn from((): ()) -> Self {
        Self::Next
    }
}

/// A guest address: the low 32 bits of `base`, plus `offset`.
#[derive(Clone, Copy)]
pub struct Address<B: Backend> {
    pub base: Value<B, u64>,
    /// Within the guard zones of guest memory, so the sum need not wrap.
    pub offset: i32,
}

impl<B: Backend> From<Value<B, u64>> for Address<B> {
    #[inline(always)]
    fn from(base: Value<B, u64>) -> Self {
        Self { base, offset: 0 }
    }
}

impl<B: Backend> Address<B> {
    /// With [`mirrored_offset`](Self::mirrored_offset), how far an access is from guest memory's origin.
    #[inline(always)]
    pub fn mirrored_base(self) -> Value<B, u64> {
        (!self.base.cast::<u32>()).cast()
    }

    #[inline(always)]
    pub fn mirrored_offset(self, size: usize) -> isize {
        1 - size as isize - self.offset as isize
    }

    #[inline(always)]
    pub fn sum(self) -> Value<B, u64> {
        self.base + self.offset as u64
    }
}

pub trait Machine: Sized {
    type Backend: Backend;

    fn backend(&self) -> Self::Backend;
    fn pc(&self) -> u32;
    /// Cycles before this instruction.
    fn now(&mut self) -> Word<Self>;

    fn get(&mut self, register: Reg) -> Word<Self>;
    fn set(&mut self, register: Reg, value: Word<Self>);
    fn get_bytes(&mut self, register: Reg) -> Bytes<Self>;
    fn set_bytes(&mut self, register: Reg, value: Bytes<Self>);

    /// Loads, unless there is a condition and it fails: then the result is zero and nothing can fault.
    fn load_if<T: Lane, const N: usize>(
        &mut self,
        condition: Option<Bit<Self>>,
        at: Address<Self::Backend>,
    ) -> Val<Self, T, N>;
    fn store_if<T: Lane, const N: usize>(
        &mut self,
        condition: Option<Bit<Self>>,
        at: Address<Self::Backend>,
        value: Val<Self, T, N>,
    );
    /// Comes before the instruction's other effects.
    fn fault_if(&mut self, condition: Bit<Self>, kind: FaultKind, address: Word<Self>);
    /// Runs a rare and intricate instruction as Rust code on the settled registers.
    fn natively(&mut self, body: impl FnOnce(&mut Interpreter));

    /// Scalar float arithmetic on the operands `a`, `b` and `c`, with its effect on FPSCR.
    fn float(&mut self, operation: Operation, target: Reg, operands: [Reg; 3]);
    fn compare_floats(&mut self, field: Reg, operands: [Reg; 2], ordered: bool);
    fn copy_float(&mut self, target: Reg, source: Reg, sign: Sign);
    /// `if test >= 0 { yes } else { no }`, with no effect on FPSCR.
    fn select_float(&mut self, target: Reg, test_yes_no: [Reg; 3]);
    fn load_single(&mut self, target: Reg, at: Address<Self::Backend>);
    fn store_single(&mut self, source: Reg, at: Address<Self::Backend>);

    /// False only if the condition is known not to hold, so that work for a rare case can be skipped.
    #[inline(always)]
    fn might(&self, _condition: Bit<Self>) -> bool {
        true
    }

    /// Announces float arithmetic on vectors, which must round to nearest and leave FPSCR alone.
    #[inline(always)]
    fn use_vector_floats(&mut self) {}

    /// With VSCR's NJ set, makes denormals zero. It may make a NaN quiet.
    #[inline(always)]
    fn flush_denormals(&mut self, value: Floats<Self::Backend>) -> Floats<Self::Backend> {
        vector_float::flushed(self, value)
    }

    #[inline(always)]
    fn vector_float(&mut self, kind: VectorKind, operands: [Floats<Self::Backend>; 3]) -> Floats<Self::Backend> {
        vector_float::exactly(self, kind, operands)
    }

    /// Bit `index` of a condition field, where 0 is its LT.
    #[inline(always)]
    fn field_bit(&mut self, field: Reg, index: u32) -> Bit<Self> {
        (self.get(field) & (8 >> index)).ne(0)
    }

    #[inline(always)]
    fn set_field(&mut self, field: Reg, value: Field<Self::Backend>) {
        self.set(field, value.packed());
    }

    #[inline(always)]
    fn word(&self, constant: u64) -> Word<Self> {
        self.backend().value(constant)
    }

    #[inline(always)]
    fn vector<T: Lane, const N: usize>(&mut self, register: Reg) -> Val<Self, T, N> {
        self.get_bytes(register).bits()
    }

    #[inline(always)]
    fn set_vector<T: Lane, const N: usize>(&mut self, register: Reg, value: Val<Self, T, N>) {
        self.set_bytes(register, value.bits());
    }

    #[inline(always)]
    fn load<T: Lane, const N: usize>(&mut self, at: impl Into<Address<Self::Backend>>) -> Val<Self, T, N> {
        self.load_if(None, at.into())
    }

    #[inline(always)]
    fn store<T: Lane, const N: usize>(&mut self, at: impl Into<Address<Self::Backend>>, value: Val<Self, T, N>) {
        self.store_if(None, at.into(), value);
    }
}

/// A condition field that is not yet packed into four bits.
#[derive(Clone, Copy)]
pub enum Field<B: Backend> {
    /// From a compare: exactly one of LT, GT and EQ, and a number to put below them.
    Order([Value<B, bool>; 3], Value<B, u64>),
    Bits([Value<B, bool>; 4]),
}

impl<B: Backend> Field<B> {
    #[inline(always)]
    pub fn of<T: Lane>(a: Value<B, T>, b: Value<B, T>, last: Value<B, u64>) -> Self {
        Self::Order([a.lt(b), a.gt(b), a.eq(b)], last)
    }

    #[inline(always)]
    pub fn packed(self) -> Value<B, u64> {
        match self {
            Self::Order([less, greater, _], last) => less.select(8, greater.select::<u64>(4, 2)) | last,
            Self::Bits([first, rest @ ..]) => {
                rest.iter().fold(first.cast(), |bits, bit| (bits << 1) | bit.cast::<u64>())
            }
        }
    }

    pub fn bit(self, index: u32) -> Value<B, bool> {
        match self {
            Self::Order(order, last) => order.get(index as usize).copied().unwrap_or_else(|| last.ne(0)),
            Self::Bits(bits) => bits[index as usize],
        }
    }
}

/// An operand that is a register in some forms of an instruction and a constant in others.
pub trait Source: Copy {
    fn read<M: Machine>(self, m: &mut M) -> Word<M>;
}

impl Source for Reg {
    #[inline(always)]
    fn read<M: Machine>(self, m: &mut M) -> Word<M> {
        m.get(self)
    }
}

impl Source for u64 {
    #[inline(always)]
    fn read<M: Machine>(self, m: &mut M) -> Word<M> {
        m.word(self)
    }
}

/// Writes an integer result, and if asked, its sign to CR0.
#[inline(always)]
fn finish<M: Machine>(m: &mut M, target: Reg, result: Word<M>, record: bool) {
    m.set(target, result);
    if record {
        let summary = m.get(Reg::SUMMARY);
        m.set_field(Reg::cr(0), Field::of(result.cast::<i64>(), m.backend().value(0), summary));
    }
}

/// `ra`, where register 0 stands for zero.
#[inline(always)]
fn base<M: Machine>(m: &mut M, i: crate::Instruction) -> Word<M> {
    if i.ra() == Reg::gpr(0) { m.word(0) } else { m.get(i.ra()) }
}

/// A constant of any lane type.
#[inline(always)]
fn number<T: Lane>(value: i64) -> T {
    T::from_integer(value.into())
}
