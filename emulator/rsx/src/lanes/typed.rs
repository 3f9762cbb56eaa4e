//! Lanes seen as integers or floats, with the usual operators.

use std::ops;

use super::{Lanes, Op, TRUE};

/// Integers, masks or plain bits.
#[derive(Clone, Copy)]
pub struct Int<L>(pub L);

#[derive(Clone, Copy)]
pub struct Float<L>(pub L);

/// A right-hand operand: lanes of type `T`, or one number for all lanes.
pub trait Operand<T, L>: Copy {
    fn beside(self, other: L) -> L;
}

impl<L: Lanes> Operand<Int<L>, L> for Int<L> {
    #[inline(always)]
    fn beside(self, _: L) -> L {
        self.0
    }
}

impl<L: Lanes> Operand<Int<L>, L> for u32 {
    #[inline(always)]
    fn beside(self, other: L) -> L {
        other.constant(self)
    }
}

impl<L: Lanes> Operand<Float<L>, L> for Float<L> {
    #[inline(always)]
    fn beside(self, _: L) -> L {
        self.0
    }
}

impl<L: Lanes> Operand<Float<L>, L> for f32 {
    #[inline(always)]
    fn beside(self, other: L) -> L {
        other.constant(self.to_bits())
    }
}

macro_rules! operators {
    ($type:ident: $($trait:ident $method:ident $op:ident),*) => {$(
        impl<L: Lanes, R: Operand<Self, L>> ops::$trait<R> for $type<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: R) -> Self {
                Self(self.0.binary(Op::$op, other.beside(self.0)))
            }
        }
    )*};
}

operators!(Int: Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
operators!(Int: Shl shl ShiftLeft, Shr shr ShiftRight);
operators!(Float: Add add FloatAdd, Sub sub FloatSub, Mul mul FloatMul, Div div FloatDiv);

macro_rules! methods {
    ($type:ident: $($method:ident $op:ident -> $result:ident),*) => {
        impl<L: Lanes> $type<L> {$(
            #[inline(always)]
            pub fn $method(self, other: impl Operand<Self, L>) -> $result<L> {
                $result(self.0.binary(Op::$op, other.beside(self.0)))
            }
        )*}
    };
}

methods!(Int: min Min -> Int, max Max -> Int, min_unsigned MinUnsigned -> Int, mul_pairs MulPairs -> Int);
methods!(Int: equal Equal -> Int, less Less -> Int, less_unsigned LessUnsigned -> Int);
methods!(Float: less FloatLess -> Int, less_equal FloatLessEqual -> Int, equal FloatEqual -> Int);
methods!(Float: at_most Lesser -> Float, at_least Greater -> Float);

impl<L: Lanes> ops::Not for Int<L> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ TRUE
    }
}

impl<L: Lanes> ops::Neg for Float<L> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.map(Op::Negate)
    }
}

impl<L: Lanes> Int<L> {
    #[inline(always)]
    pub fn constant(self, value: u32) -> Self {
        Self(self.0.constant(value))
    }

    #[inline(always)]
    pub fn select(self, yes: impl Operand<Self, L>, no: impl Operand<Self, L>) -> Self {
        Self(L::apply(Op::Select, self.0, yes.beside(self.0), no.beside(self.0)))
    }

    #[inline(always)]
    pub fn choose(self, yes: impl Operand<Float<L>, L>, no: impl Operand<Float<L>, L>) -> Float<L> {
        Float(L::apply(Op::Select, self.0, yes.beside(self.0), no.beside(self.0)))
    }

    /// The bits of `self` where `mask` has ones, and those of `other` elsewhere.
    #[inline(always)]
    pub fn merge(self, mask: impl Operand<Self, L>, other: Self) -> Self {
        ((self ^ other) & mask) ^ other
    }

    #[inline(always)]
    pub fn to_float(self) -> Float<L> {
        Float(self.0.unary(Op::ToFloat))
    }

    /// The field of `width` bits at `shift`, as a number from 0 to 1.
    pub fn unsigned_field(self, shift: u32, width: u32) -> Float<L> {
        let largest = (1u32 << width) - 1;
        ((self >> shift) & largest).to_float() * (1.0 / largest as f32)
    }
}

impl<L: Lanes> Float<L> {
    #[inline(always)]
    pub fn constant(self, value: f32) -> Self {
        Self(self.0.constant(value.to_bits()))
    }

    #[inline(always)]
    pub fn map(self, op: Op) -> Self {
        Self(self.0.unary(op))
    }

    #[inline(always)]
    pub fn bits(self) -> Int<L> {
        Int(self.0)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.map(Op::Abs)
    }

    #[inline(always)]
    pub fn floor(self) -> Self {
        self.map(Op::Floor)
    }

    pub fn fraction(self) -> Self {
        self - self.floor()
    }

    pub fn saturate(self) -> Self {
        self.map(Op::Saturate)
    }

    pub fn reciprocal(self) -> Self {
        self.constant(1.0) / self
    }

    /// `1 - self`.
    pub fn complement(self) -> Self {
        self.constant(1.0) - self
    }

    /// A NaN gives `low`.
    pub fn clamp(self, low: impl Operand<Self, L>, high: impl Operand<Self, L>) -> Self {
        self.at_least(low).at_most(high)
    }

    pub fn greater(self, other: impl Operand<Self, L>) -> Int<L> {
        Self(other.beside(self.0)).less(self)
    }

    pub fn greater_equal(self, other: impl Operand<Self, L>) -> Int<L> {
        Self(other.beside(self.0)).less_equal(self)
    }

    /// See [`Op::Round`]: clamp first.
    #[inline(always)]
    pub fn round(self) -> Int<L> {
        Int(self.0.unary(Op::Round))
    }

    /// 0 to 1 as an integer of `width` bits.
    pub fn to_unsigned(self, width: u32) -> Int<L> {
        (self.saturate() * ((1u32 << width) - 1) as f32).round()
    }

    /// A colour level. The hardware first cuts it to twelve bits of fraction.
    pub fn to_level(self) -> Int<L> {
        ((self.saturate() * 4096.0).floor() * (255.0 / 4096.0)).round()
    }

    pub fn towards(self, other: Self, weight: Self) -> Self {
        self + (other - self) * weight
    }

    /// The change from one pixel to the next on its right.
    pub fn slope_x(self) -> Self {
        self.map(Op::Right) - self.map(Op::Left)
    }

    /// The change from one pixel to the next below it.
    pub fn slope_y(self) -> Self {
        self.map(Op::Bottom) - self.map(Op::Top)
    }
}
