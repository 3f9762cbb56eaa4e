//! Sixteen 32-bit lanes: a 4x4 block of pixels in reading order, or sixteen vertices.
//!
//! Whatever is computed per pixel or per vertex is written once against [`Lanes`], and runs either at
//! once ([`Native`]) or as generated code. Every operation is exact integer or IEEE arithmetic, so
//! results are the same on every host. The one freedom, a NaN's payload, is taken away by
//! [`Op::Quiet`] wherever bits can be seen.

pub mod math;
mod native;
mod primitive;
mod typed;

pub use native::{Kernel, Native, half_to_float};
pub use primitive::{Words, primitive};
pub use typed::{Float, Int};

pub const LANES: usize = 16;
pub const TRUE: u32 = !0;
/// The bits of the RSX's one NaN.
const NAN: u32 = 0x7fff_ffff;

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident($arity:literal),)*) => {
        /// A mask is all ones or zero in each lane.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Op { $($(#[$doc])* $name,)* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$name,)*];

            pub const fn arity(self) -> usize {
                match self { $(Op::$name => $arity,)* }
            }

            /// The operation as a function of its own, for a caller that knows it only at run time.
            pub fn kernel(self) -> Kernel {
                match self { $(Op::$name => |values, places| native::in_place(Op::$name, values, places),)* }
            }
        }
    };
}

operations! {
    Add(2), Sub(2), Mul(2), And(2), Or(2), Xor(2),
    /// Shifts take their count modulo 32.
    ShiftLeft(2), ShiftRight(2),
    Min(2), Max(2), MinUnsigned(2), Equal(2), Less(2), LessUnsigned(2),
    /// The second operand where the first is negative, else the third.
    Select(3),
    /// Two 16-bit products.
    MulPairs(2),
    /// Four products of bytes that stand for 0 to 1, rounded to nearest.
    MulBytes(2),
    /// Saturating, as is `SubBytes`.
    AddBytes(2), SubBytes(2), MinBytes(2), MaxBytes(2),
    FloatAdd(2), FloatSub(2), FloatMul(2), FloatDiv(2), Sqrt(1), Floor(1), Abs(1), Negate(1),
    FloatLess(2), FloatLessEqual(2), FloatEqual(2),
    /// `if a < b { a } else { b }`, so a NaN in `a` gives `b`. `Greater` is alike.
    Lesser(2), Greater(2),
    /// To the nearest integer, ties to even. The operand must be a number that fits.
    Round(1), ToFloat(1),
    /// From a half in the low 16 bits.
    FromHalf(1),
    /// The value of the pixel on that side of each 2x2 quad.
    Left(1), Right(1), Top(1), Bottom(1),
    /// Gives every NaN the RSX's own bit pattern.
    Quiet(1),

    // The rest are made of the above by `math::expand`.
    NegateAbs(1), Saturate(1),
    /// A number wins over a NaN.
    FloatMin(2), FloatMax(2),
    /// To a half in the low 16 bits. The hardware drops the bits that do not fit, and does not round.
    ToHalf(1),
    /// To a half, as a float.
    CutToHalf(1),
    /// A half in one end of a word, as a float.
    ReadLow(1), ReadHigh(1),
    /// The first operand with the second as a half in one end.
    WriteLow(2), WriteHigh(2),
    /// The ranges of the two fixed-point precisions.
    ClampToOne(1), ClampToTwo(1),
    Exp2(1), Log2(1), Sin(1), Cos(1),
}

pub trait Lanes: Copy {
    /// `bits` in every lane. `self` only says where the value is to live.
    fn constant(self, bits: u32) -> Self;

    /// Operands beyond the operation's arity are ignored.
    fn apply(op: Op, a: Self, b: Self, c: Self) -> Self;

    #[inline(always)]
    fn unary(self, op: Op) -> Self {
        Self::apply(op, self, self, self)
    }

    #[inline(always)]
    fn binary(self, op: Op, other: Self) -> Self {
        Self::apply(op, self, other, other)
    }
}
