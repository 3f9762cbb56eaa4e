//! Arithmetic on scalars and short vectors, written once and run by any [`Backend`]: [`Native`]
//! computes, [`Ir`](crate::Ir) builds LLVM instructions, and [`Inert`] does nothing.
//!
//! The lane type decides signedness, as in Rust. Every operation is total and gives the same result
//! in every back end, except for the payload of a NaN that float arithmetic produces. Integers wrap,
//! shift counts are taken modulo the lane's width, and lane 0 holds the least significant bits.

mod lane;
mod llvm;
mod native;

pub use lane::{Class, Lane, Shape};
pub use native::{Inert, Native};

use std::ops;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not,
    Negate,
    LeadingZeros,
    CountOnes,
    SwapBytes,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundTiesEven,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    RotateLeft,
    Min,
    Max,
    SaturatingAdd,
    SaturatingSub,
}

/// On floats these are Rust's comparisons: only `NotEqual` holds for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
}

/// The primitives behind [`Value`]'s methods, which document them.
pub trait Backend: Copy {
    type Raw<T: Lane, const N: usize>: Copy;

    fn constant<T: Lane, const N: usize>(self, lanes: [T; N]) -> Self::Raw<T, N>;
    fn unary<T: Lane, const N: usize>(self, op: Unary, a: Self::Raw<T, N>) -> Self::Raw<T, N>;
    fn binary<T: Lane, const N: usize>(self, op: Binary, operands: [Self::Raw<T, N>; 2]) -> Self::Raw<T, N>;
    fn mul_add<T: Lane, const N: usize>(self, operands: [Self::Raw<T, N>; 3]) -> Self::Raw<T, N>;
    fn compare<T: Lane, const N: usize>(self, is: Relation, operands: [Self::Raw<T, N>; 2]) -> Self::Raw<bool, N>;
    fn select<T: Lane, const N: usize>(self, test: Self::Raw<bool, N>, arms: [Self::Raw<T, N>; 2]) -> Self::Raw<T, N>;
    fn cast<T: Lane, U: Lane, const N: usize>(self, a: Self::Raw<T, N>) -> Self::Raw<U, N>;
    fn bits<T: Lane, const N: usize, U: Lane, const M: usize>(self, a: Self::Raw<T, N>) -> Self::Raw<U, M>;
    fn shuffle<T: Lane, const N: usize, const M: usize>(
        self,
        operands: [Self::Raw<T, N>; 2],
        picks: [usize; M],
    ) -> Self::Raw<T, M>;
    fn lookup(self, table: Self::Raw<u8, 16>, indices: Self::Raw<u8, 16>) -> Self::Raw<u8, 16>;
    fn any<const N: usize>(self, a: Self::Raw<bool, N>) -> Self::Raw<bool, 1>;

    #[inline(always)]
    fn wrap<T: Lane, const N: usize>(self, raw: Self::Raw<T, N>) -> Value<Self, T, N> {
        Value { backend: self, raw }
    }

    /// A constant with these lanes.
    #[inline(always)]
    fn lanes<T: Lane, const N: usize>(self, lanes: [T; N]) -> Value<Self, T, N> {
        self.wrap(self.constant(lanes))
    }

    /// A scalar constant.
    #[inline(always)]
    fn value<T: Lane>(self, lane: T) -> Value<Self, T> {
        self.lanes([lane])
    }
}

/// `N` lanes of `T`. One lane is a scalar.
#[derive(Clone, Copy)]
pub struct Value<B: Backend, T: Lane, const N: usize = 1> {
    pub backend: B,
    pub raw: B::Raw<T, N>,
}

/// A [`Value`], or a constant that stands for itself in every lane.
pub trait Operand<B: Backend, T: Lane, const N: usize>: Copy {
    fn raw(self, backend: B) -> B::Raw<T, N>;
}

impl<B: Backend, T: Lane, const N: usize> Operand<B, T, N> for Value<B, T, N> {
    #[inline(always)]
    fn raw(self, _: B) -> B::Raw<T, N> {
        self.raw
    }
}

impl<B: Backend, T: Lane, const N: usize> Operand<B, T, N> for T {
    #[inline(always)]
    fn raw(self, backend: B) -> B::Raw<T, N> {
        backend.constant([self; N])
    }
}

macro_rules! unary_methods {
    ($($(#[$doc:meta])* $name:ident = $op:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self) -> Self {
            self.unary(Unary::$op)
        }
    )*};
}

macro_rules! binary_methods {
    ($($(#[$doc:meta])* $name:ident = $op:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self, other: impl Operand<B, T, N>) -> Self {
            self.binary(Binary::$op, other)
        }
    )*};
}

macro_rules! relations {
    ($($name:ident = $relation:ident[$left:literal, $right:literal];)*) => {$(
        #[inline(always)]
        pub fn $name(self, other: impl Operand<B, T, N>) -> Value<B, bool, N> {
            let pair = [self.raw, other.raw(self.backend)];
            self.backend.wrap(self.backend.compare::<T, N>(Relation::$relation, [pair[$left], pair[$right]]))
        }
    )*};
}

impl<B: Backend, T: Lane, const N: usize> Value<B, T, N> {
    #[inline(always)]
    pub fn unary(self, op: Unary) -> Self {
        self.backend.wrap(self.backend.unary::<T, N>(op, self.raw))
    }

    #[inline(always)]
    pub fn binary(self, op: Binary, other: impl Operand<B, T, N>) -> Self {
        self.backend.wrap(self.backend.binary::<T, N>(op, [self.raw, other.raw(self.backend)]))
    }

    unary_methods! {
        leading_zeros = LeadingZeros;
        count_ones = CountOnes;
        /// For floats.
        abs = Abs;
        sqrt = Sqrt;
        floor = Floor;
        ceil = Ceil;
        trunc = Trunc;
        round_ties_even = RoundTiesEven;
    }

    binary_methods! {
        rotate_left = RotateLeft;
        /// `if self < other { self } else { other }`, for floats too.
        min = Min;
        /// `if self > other { self } else { other }`, for floats too.
        max = Max;
        saturating_add = SaturatingAdd;
        saturating_sub = SaturatingSub;
    }

    relations! {
        eq = Equal[0, 1];
        ne = NotEqual[0, 1];
        lt = Less[0, 1];
        le = LessOrEqual[0, 1];
        gt = Less[1, 0];
        ge = LessOrEqual[1, 0];
    }

    /// `self * factor + addend` on floats, rounded once.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Operand<B, T, N>, addend: impl Operand<B, T, N>) -> Self {
        let backend = self.backend;
        backend.wrap(backend.mul_add::<T, N>([self.raw, factor.raw(backend), addend.raw(backend)]))
    }

    /// Converts each lane as Rust's `as` does.
    #[inline(always)]
    pub fn cast<U: Lane>(self) -> Value<B, U, N> {
        self.backend.wrap(self.backend.cast::<T, U, N>(self.raw))
    }

    /// The same bits in other lanes.
    #[inline(always)]
    pub fn bits<U: Lane, const M: usize>(self) -> Value<B, U, M> {
        const { assert!(T::BITS as usize * N == U::BITS as usize * M && T::BITS > 1 && U::BITS > 1) };
        self.backend.wrap(self.backend.bits::<T, N, U, M>(self.raw))
    }

    /// Picks lanes from `self` (0 to N - 1) and `other` (N to 2N - 1).
    #[inline(always)]
    pub fn shuffle<const M: usize>(self, other: impl Operand<B, T, N>, picks: [usize; M]) -> Value<B, T, M> {
        self.backend.wrap(self.backend.shuffle::<T, N, M>([self.raw, other.raw(self.backend)], picks))
    }

    #[inline(always)]
    pub fn lane(self, index: usize) -> Value<B, T> {
        self.shuffle(self, [index])
    }
}

impl<B: Backend, T: Lane> Value<B, T> {
    #[inline(always)]
    pub fn splat<const N: usize>(self) -> Value<B, T, N> {
        self.shuffle(self, [0; N])
    }
}

impl<B: Backend> Value<B, u8, 16> {
    /// For each index the lane that its low four bits name, or zero if its top bit is set.
    #[inline(always)]
    pub fn lookup(self, indices: Self) -> Self {
        self.backend.wrap(self.backend.lookup(self.raw, indices.raw))
    }
}

impl<B: Backend, const N: usize> Value<B, bool, N> {
    #[inline(always)]
    pub fn select<T: Lane>(self, yes: impl Operand<B, T, N>, no: impl Operand<B, T, N>) -> Value<B, T, N> {
        let backend = self.backend;
        backend.wrap(backend.select::<T, N>(self.raw, [yes.raw(backend), no.raw(backend)]))
    }

    /// All ones where true, and zero elsewhere.
    #[inline(always)]
    pub fn mask<T: Lane>(self) -> Value<B, T, N> {
        -self.cast::<T>()
    }

    #[inline(always)]
    pub fn any(self) -> Value<B, bool> {
        self.backend.wrap(self.backend.any::<N>(self.raw))
    }

    #[inline(always)]
    pub fn all(self) -> Value<B, bool> {
        !(!self).any()
    }
}

macro_rules! operators {
    ($($(#[$doc:meta])* $operator:ident::$method:ident = $op:ident;)*) => {$(
        $(#[$doc])*
        impl<B: Backend, T: Lane, const N: usize, R: Operand<B, T, N>> ops::$operator<R> for Value<B, T, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: R) -> Self {
                self.binary(Binary::$op, other)
            }
        }
    )*};
}

operators! {
    Add::add = Add;
    Sub::sub = Sub;
    Mul::mul = Mul;
    /// An integer quotient that does not exist or does not fit is zero.
    Div::div = Div;
    BitAnd::bitand = And;
    BitOr::bitor = Or;
    BitXor::bitxor = Xor;
    Shl::shl = ShiftLeft;
    Shr::shr = ShiftRight;
}

impl<B: Backend, T: Lane, const N: usize> ops::Not for Value<B, T, N> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self.unary(Unary::Not)
    }
}

impl<B: Backend, T: Lane, const N: usize> ops::Neg for Value<B, T, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.unary(Unary::Negate)
    }
}
