//! The types that a lane can have, and each operation on one lane.

use super::{Binary, Unary};
use std::fmt::Debug;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Unsigned,
    Signed,
    Float,
}

/// The type of a value, as data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub class: Class,
    pub bits: u32,
    pub lanes: usize,
}

impl Shape {
    pub const fn of<T: Lane, const N: usize>() -> Self {
        Self { class: T::CLASS, bits: T::BITS, lanes: N }
    }
}

/// A primitive number or `bool`. An operation that makes no sense for the type panics.
pub trait Lane: Copy + Debug + PartialOrd + 'static {
    const CLASS: Class;
    const BITS: u32;
    const MIN: Self;
    const MAX: Self;

    /// The bits, sign-extended if the type is a signed integer.
    fn to_bits(self) -> u128;
    /// Keeps the low bits.
    fn from_bits(bits: u128) -> Self;
    fn from_integer(integer: i128) -> Self;
    fn from_float(float: f64) -> Self;
    fn cast<U: Lane>(self) -> U;
    fn unary(self, op: Unary) -> Self;
    fn binary(self, op: Binary, other: Self) -> Self;
    fn mul_add(self, _factor: Self, _addend: Self) -> Self {
        undefined::<Self>("mul_add")
    }
}

fn undefined<T>(op: impl Debug) -> T {
    panic!("{op:?} is not defined on {}", std::any::type_name::<T>())
}

macro_rules! numbers {
    ($type:ty, $class:ident) => {
        const CLASS: Class = Class::$class;
        const BITS: u32 = size_of::<$type>() as u32 * 8;
        const MIN: Self = <$type>::MIN;
        const MAX: Self = <$type>::MAX;

        #[inline(always)]
        fn from_integer(integer: i128) -> Self {
            integer as Self
        }

        #[inline(always)]
        fn from_float(float: f64) -> Self {
            float as Self
        }
    };
}

macro_rules! integers {
    ($class:ident: $($type:ty),*) => {$(
        impl Lane for $type {
            numbers!($type, $class);

            #[inline(always)]
            fn to_bits(self) -> u128 {
                self as u128
            }

            #[inline(always)]
            fn from_bits(bits: u128) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn cast<U: Lane>(self) -> U {
                U::from_integer(self as i128)
            }

            #[inline(always)]
            fn unary(self, op: Unary) -> Self {
                match op {
                    Unary::Not => !self,
                    Unary::Negate => self.wrapping_neg(),
                    Unary::LeadingZeros => self.leading_zeros() as Self,
                    Unary::CountOnes => self.count_ones() as Self,
                    Unary::SwapBytes => self.swap_bytes(),
                    _ => undefined(op),
                }
            }

            #[inline(always)]
            fn binary(self, op: Binary, other: Self) -> Self {
                match op {
                    Binary::Add => self.wrapping_add(other),
                    Binary::Sub => self.wrapping_sub(other),
                    Binary::Mul => self.wrapping_mul(other),
                    Binary::Div => self.checked_div(other).unwrap_or(0),
                    Binary::And => self & other,
                    Binary::Or => self | other,
                    Binary::Xor => self ^ other,
                    Binary::ShiftLeft => self.wrapping_shl(other as u32),
                    Binary::ShiftRight => self.wrapping_shr(other as u32),
                    Binary::RotateLeft => self.rotate_left(other as u32),
                    Binary::Min => self.min(other),
                    Binary::Max => self.max(other),
                    Binary::SaturatingAdd => self.saturating_add(other),
                    Binary::SaturatingSub => self.saturating_sub(other),
                }
            }
        }
    )*};
}

integers!(Unsigned: u8, u16, u32, u64, u128);
integers!(Signed: i8, i16, i32, i64, i128);

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Lane for $type {
            numbers!($type, Float);

            #[inline(always)]
            fn to_bits(self) -> u128 {
                <$type>::to_bits(self).into()
            }

            #[inline(always)]
            fn from_bits(bits: u128) -> Self {
                <$type>::from_bits(bits as _)
            }

            #[inline(always)]
            fn cast<U: Lane>(self) -> U {
                U::from_float(self.into())
            }

            #[inline(always)]
            fn unary(self, op: Unary) -> Self {
                match op {
                    Unary::Negate => -self,
                    Unary::Abs => self.abs(),
                    Unary::Sqrt => self.sqrt(),
                    Unary::Floor => self.floor(),
                    Unary::Ceil => self.ceil(),
                    Unary::Trunc => self.trunc(),
                    Unary::RoundTiesEven => self.round_ties_even(),
                    _ => undefined(op),
                }
            }

            #[inline(always)]
            fn binary(self, op: Binary, other: Self) -> Self {
                match op {
                    Binary::Add => self + other,
                    Binary::Sub => self - other,
                    Binary::Mul => self * other,
                    Binary::Div => self / other,
                    Binary::Min if self < other => self,
                    Binary::Max if self > other => self,
                    Binary::Min | Binary::Max => other,
                    _ => undefined(op),
                }
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                <$type>::mul_add(self, factor, addend)
            }
        }
    )*};
}

floats!(f32, f64);

/// A one-bit unsigned integer, so a cast to `bool` keeps the lowest bit.
impl Lane for bool {
    const CLASS: Class = Class::Unsigned;
    const BITS: u32 = 1;
    const MIN: Self = false;
    const MAX: Self = true;

    #[inline(always)]
    fn to_bits(self) -> u128 {
        self.into()
    }

    #[inline(always)]
    fn from_bits(bits: u128) -> Self {
        bits & 1 != 0
    }

    #[inline(always)]
    fn from_integer(integer: i128) -> Self {
        integer & 1 != 0
    }

    fn from_float(float: f64) -> Self {
        float >= 1.0
    }

    #[inline(always)]
    fn cast<U: Lane>(self) -> U {
        U::from_integer(self.into())
    }

    #[inline(always)]
    fn unary(self, op: Unary) -> Self {
        if op == Unary::Not { !self } else { undefined(op) }
    }

    #[inline(always)]
    fn binary(self, op: Binary, other: Self) -> Self {
        match op {
            Binary::And => self & other,
            Binary::Or => self | other,
            Binary::Xor => self ^ other,
            _ => undefined(op),
        }
    }
}
