//! Exact arithmetic on finite numbers, and rounding, in integers.

use super::status::*;

pub const SIGN: u64 = 1 << 63;
pub const INFINITY: u64 = 0x7ff << 52;

#[derive(Clone, Copy)]
pub struct Format {
    /// Bits of significand.
    precision: i32,
    /// The exponents of the least and the greatest normal numbers.
    least: i32,
    greatest: i32,
    /// How far an enabled overflow or underflow moves the exponent.
    wrap: i32,
}

impl Format {
    pub const SINGLE: Self = Self { precision: 24, least: -126, greatest: 127, wrap: 192 };
    pub const DOUBLE: Self = Self { precision: 53, least: -1022, greatest: 1023, wrap: 1536 };

    pub fn is_denormal(self, number: Finite) -> bool {
        !number.is_zero() && number.magnitude() < self.least
    }

    pub fn holds(self, number: Finite) -> bool {
        number.is_zero() || number.magnitude() <= self.greatest
    }
}

/// `significand * 2^exponent`. In a result, the lowest bit also stands for any that were lost.
#[derive(Clone, Copy)]
pub struct Finite {
    pub negative: bool,
    pub exponent: i32,
    pub significand: u128,
}

impl Finite {
    pub fn of(bits: u64) -> Self {
        let biased = (bits >> 52 & 0x7ff) as i32;
        let significand = bits & ((1 << 52) - 1) | u64::from(biased != 0) << 52;
        Self { negative: bits & SIGN != 0, exponent: biased.max(1) - 1075, significand: significand.into() }
    }

    pub fn is_zero(self) -> bool {
        self.significand == 0
    }

    /// The exponent of the leading one.
    pub fn magnitude(self) -> i32 {
        self.exponent + 127 - self.significand.leading_zeros() as i32
    }

    /// With the leading one moved up to bit `top`.
    pub fn normalized(self, top: u32) -> Self {
        let shift = self.significand.leading_zeros() + top - 127;
        Self { exponent: self.exponent - shift as i32, significand: self.significand << shift, ..self }
    }

    pub fn times(self, other: Self) -> Self {
        let (exponent, significand) = (self.exponent + other.exponent, self.significand * other.significand);
        Self { negative: self.negative != other.negative, exponent, significand }
    }

    pub fn plus(self, other: Self, fpscr: u32) -> Self {
        let negative = if self.negative == other.negative { self.negative } else { fpscr & ROUNDING == DOWNWARDS };
        let zero = Self { negative, exponent: 0, significand: 0 };
        let (a, b) = match (self.is_zero(), other.is_zero()) {
            (true, true) => return zero,
            (true, false) => return other,
            (false, true) => return self,
            (false, false) => (self.normalized(126), other.normalized(126)),
        };
        let (large, small) = if (a.exponent, a.significand) > (b.exponent, b.significand) { (a, b) } else { (b, a) };
        let shift = (large.exponent - small.exponent).min(127) as u32;
        let aligned = small.significand >> shift | u128::from(small.significand.trailing_zeros() < shift);
        match if a.negative == b.negative { large.significand + aligned } else { large.significand - aligned } {
            0 => zero,
            significand => Self { significand, ..large },
        }
    }

    /// The divisor is not zero.
    pub fn over(self, divisor: Self) -> Self {
        let dividend = if self.is_zero() { self } else { self.normalized(127) };
        let (quotient, rest) = (dividend.significand / divisor.significand, dividend.significand % divisor.significand);
        let (negative, exponent) = (self.negative != divisor.negative, dividend.exponent - divisor.exponent);
        Self { negative, exponent, significand: quotient | u128::from(rest != 0) }
    }

    /// Of a positive number.
    pub fn root(self) -> Self {
        let square = self.normalized(126 + (self.magnitude() & 1) as u32);
        let root = square.significand.isqrt();
        Self {
            exponent: square.exponent / 2,
            significand: root | u128::from(root * root != square.significand),
            ..self
        }
    }

    /// Rounded to a multiple of `2^unit`, with FR, FI and XX as that sets them.
    pub fn rounded_to(self, unit: i32, fpscr: u32) -> (Self, u32) {
        let shift = match unit - self.exponent {
            ..=0 => return (self, 0),
            shift => shift as u32,
        };
        let kept = self.significand.unbounded_shr(shift);
        let half = self.significand.unbounded_shr(shift - 1) & 1 != 0;
        let more = !self.is_zero() && self.significand.trailing_zeros() < shift - 1;
        let up = match fpscr & ROUNDING {
            TO_NEAREST => half && (more || kept & 1 != 0),
            _ => (half || more) && self.rounds_away(fpscr),
        };
        let flags = if up { FR | FI | XX } else { u32::from(half || more) * (FI | XX) };
        (Self { exponent: unit, significand: kept + u128::from(up), ..self }, flags)
    }

    fn rounds_away(self, fpscr: u32) -> bool {
        fpscr & ROUNDING == if self.negative { DOWNWARDS } else { UPWARDS }
    }

    /// The nearest number of a format as the bits of a double, and the flags that rounding to it sets.
    pub fn rounded(mut self, format: Format, fpscr: u32) -> (u64, u32) {
        let tiny = format.is_denormal(self);
        let mut unit = self.magnitude().max(format.least) + 1 - format.precision;
        if tiny && fpscr & UE != 0 {
            self.exponent += format.wrap;
            unit = self.magnitude() + 1 - format.precision;
        }
        let (mut result, mut flags) = self.rounded_to(unit, fpscr);
        if tiny && (fpscr & UE | flags) != 0 {
            flags |= UX;
        }
        if !format.holds(result) && fpscr & OE != 0 {
            (result.exponent, flags) = (result.exponent - format.wrap, flags | OX);
        } else if !format.holds(result) {
            if fpscr & ROUNDING == TO_NEAREST || self.rounds_away(fpscr) {
                return (self.sign() | INFINITY, OX | XX | FI | FR);
            }
            (result.exponent, result.significand) =
                (format.greatest + 1 - format.precision, (1 << format.precision) - 1);
            flags = OX | XX | FI;
        }
        (result.bits(), flags)
    }

    pub fn sign(self) -> u64 {
        u64::from(self.negative) << 63
    }

    /// As a double, dropping bits that do not fit.
    pub fn bits(self) -> u64 {
        if self.is_zero() {
            return self.sign();
        }
        let exponent = self.magnitude().max(Format::DOUBLE.least);
        let significand = self.normalized(127).significand.unbounded_shr((75 + exponent - self.magnitude()) as u32);
        self.sign() | (((exponent + 1022) as u64) << 52).saturating_add(significand as u64).min(INFINITY)
    }
}
