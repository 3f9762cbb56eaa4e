//! The scalar operations, and their plain formulas.

use cellrig_jit::lanes::{Backend, Lane, Value};

/// The operands are called `a`, `b` and `c` after the instruction's fields: a product is `a * c`, and
/// an operation on one number takes `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Add,
    Sub,
    Div,
    Mul,
    MulAdd,
    MulSub,
    NegMulAdd,
    NegMulSub,
    Sqrt,
    Round,
    Reciprocal,
    ReciprocalSqrt,
    FromLong,
    ToWord,
    TruncateToWord,
    ToLong,
    TruncateToLong,
}

use Kind::*;

impl Kind {
    #[rustfmt::skip]
    const ALL: [Self; 17] = [
        Add, Sub, Div, Mul, MulAdd, MulSub, NegMulAdd, NegMulSub, Sqrt, Round, Reciprocal, ReciprocalSqrt,
        FromLong, ToWord, TruncateToWord, ToLong, TruncateToLong,
    ];

    pub const fn single(self) -> Operation {
        Operation { kind: self, single: true }
    }

    pub const fn double(self) -> Operation {
        Operation { kind: self, single: false }
    }

    /// Which of `a`, `b` and `c` it reads, in the order in which their NaNs take precedence.
    #[inline(always)]
    pub fn operands(self) -> impl Iterator<Item = usize> {
        (0..3).filter(move |&index| self.reads(index))
    }

    #[inline(always)]
    pub fn reads(self, index: usize) -> bool {
        match index {
            0 => self.multiplies() || matches!(self, Add | Sub | Div),
            1 => self != Mul,
            _ => self.multiplies(),
        }
    }

    #[inline(always)]
    pub fn multiplies(self) -> bool {
        matches!(self, Mul | MulAdd | MulSub | NegMulAdd | NegMulSub)
    }

    pub fn subtracts(self) -> bool {
        matches!(self, Sub | MulSub | NegMulSub)
    }

    pub fn negates(self) -> bool {
        matches!(self, NegMulAdd | NegMulSub)
    }

    /// For a conversion to an integer: its bits, and whether it ignores the rounding mode.
    #[inline(always)]
    pub fn integer_result(self) -> Option<(u32, bool)> {
        match self {
            ToWord | TruncateToWord => Some((32, self == TruncateToWord)),
            ToLong | TruncateToLong => Some((64, self == TruncateToLong)),
            _ => None,
        }
    }

    /// The result of arithmetic, in the operands' own precision. Other kinds give `b`.
    #[inline(always)]
    pub fn compute<B: Backend, T: Lane>(self, [a, b, c]: [Value<B, T>; 3]) -> Value<B, T> {
        match self {
            Add => a + b,
            Sub => a - b,
            Div => a / b,
            Mul => a * c,
            MulAdd => a.mul_add(c, b),
            MulSub => a.mul_add(c, -b),
            NegMulAdd => -a.mul_add(c, b),
            NegMulSub => -a.mul_add(c, -b),
            Sqrt => b.sqrt(),
            _ => b,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    pub kind: Kind,
    /// Whether the result is rounded to a single.
    pub single: bool,
}

impl Operation {
    /// The operation as a number that is never zero. `narrow` operands are recorded as singles.
    #[inline(always)]
    pub fn record(self, narrow: bool) -> u64 {
        (self.kind as u64 + 1) << 2 | u64::from(self.single) << 1 | u64::from(narrow)
    }

    pub fn recorded(record: u64) -> Option<(Self, bool)> {
        let kind = *Kind::ALL.get((record as usize >> 2).checked_sub(1)?)?;
        Some((Self { kind, single: record & 2 != 0 }, record & 1 != 0))
    }
}
