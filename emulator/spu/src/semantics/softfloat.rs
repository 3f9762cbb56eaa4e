//! IEEE arithmetic in integers, with the SPU's departures from it: a denormal operand counts as zero, and
//! every NaN result is the default one.

// Flags, as they lie in a slot's word of the FPSCR.
const OVERFLOW: u32 = 0x2000;
const UNDERFLOW: u32 = 0x1000;
const INEXACT: u32 = 0x800;
const INVALID: u32 = 0x400;
const NAN_OPERAND: u32 = 0x200;
const DENORMAL_OPERAND: u32 = 0x100;

#[derive(Clone, Copy)]
pub struct Format {
    fraction_bits: u32,
    exponent_bits: u32,
}

pub const SINGLE: Format = Format { fraction_bits: 23, exponent_bits: 8 };
pub const DOUBLE: Format = Format { fraction_bits: 52, exponent_bits: 11 };

impl Format {
    fn infinity(self) -> u64 {
        ((1 << self.exponent_bits) - 1) << self.fraction_bits
    }

    fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits - 1)
    }

    fn sign_bit(self) -> u64 {
        1 << (self.fraction_bits + self.exponent_bits)
    }

    /// The power of two that the smallest denormal is.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Zero,
    Up,
    Down,
}

#[derive(Clone, Copy)]
pub struct Number {
    negative: bool,
    size: Size,
}

#[derive(Clone, Copy)]
enum Size {
    Zero,
    /// `digits × 2^exponent`. The lowest bit of `digits` may stand for lost ones.
    Finite {
        digits: u128,
        exponent: i32,
    },
    Infinite,
    NotANumber,
}

impl Number {
    pub fn negated_if(self, negate: bool) -> Self {
        Self { negative: self.negative != negate, ..self }
    }
}

/// One slot's rounding mode, and the flags that it has raised.
pub struct Slot {
    pub rounding: Rounding,
    pub flags: u32,
}

impl Slot {
    pub fn unpack(&mut self, format: Format, bits: u64) -> Number {
        let (magnitude, smallest) = (bits & (format.sign_bit() - 1), 1 << format.fraction_bits);
        let size = if magnitude < smallest {
            self.flags |= if magnitude == 0 { 0 } else { DENORMAL_OPERAND };
            Size::Zero
        } else if magnitude < format.infinity() {
            let exponent = (magnitude >> format.fraction_bits) as i32 - 1 + format.least_exponent();
            Size::Finite { digits: ((magnitude % smallest) | smallest).into(), exponent }
        } else if magnitude == format.infinity() {
            Size::Infinite
        } else {
            self.flags |= if magnitude & format.quiet_bit() == 0 { NAN_OPERAND | INVALID } else { NAN_OPERAND };
            Size::NotANumber
        };
        Number { negative: bits & format.sign_bit() != 0, size }
    }

    /// The exact product of two unpacked numbers.
    pub fn multiply(&mut self, a: Number, b: Number) -> Number {
        let size = match (a.size, b.size) {
            (Size::NotANumber, _) | (_, Size::NotANumber) => Size::NotANumber,
            (Size::Zero, Size::Infinite) | (Size::Infinite, Size::Zero) => self.invalid(),
            (Size::Finite { digits: a, exponent: x }, Size::Finite { digits: b, exponent: y }) => {
                Size::Finite { digits: a * b, exponent: x + y }
            }
            (Size::Finite { .. }, other) | (other, _) => other,
        };
        Number { negative: a.negative != b.negative, size }
    }

    /// The sum of numbers of up to 106 bits, precise enough to be rounded once.
    pub fn add(&mut self, a: Number, b: Number) -> Number {
        let cancelled = Number { negative: self.rounding == Rounding::Down, size: Size::Zero };
        match (a.size, b.size) {
            (Size::NotANumber, _) => a,
            (_, Size::NotANumber) => b,
            (Size::Infinite, Size::Infinite) if a.negative != b.negative => Number { size: self.invalid(), ..a },
            (Size::Zero, Size::Zero) if a.negative != b.negative => cancelled,
            (Size::Infinite, _) | (_, Size::Zero) => a,
            (_, Size::Infinite) | (Size::Zero, _) => b,
            (Size::Finite { digits: p, exponent: x }, Size::Finite { digits: q, exponent: y }) => {
                // The larger term's top bit goes to bit 125.
                let exponent = (x + p.ilog2() as i32).max(y + q.ilog2() as i32) - 125;
                let signed = |digits: u128, negative: bool| if negative { -(digits as i128) } else { digits as i128 };
                match signed(scale(p, x - exponent), a.negative) + signed(scale(q, y - exponent), b.negative) {
                    0 => cancelled,
                    sum => Number { negative: sum < 0, size: Size::Finite { digits: sum.unsigned_abs(), exponent } },
                }
            }
        }
    }

    /// Rounds, and then negates if asked to.
    pub fn pack(&mut self, format: Format, number: Number, negate: bool) -> u64 {
        let magnitude = match number.size {
            Size::NotANumber => return format.infinity() | format.quiet_bit(),
            Size::Zero => 0,
            Size::Infinite => format.infinity(),
            Size::Finite { digits, exponent } => self.round(format, number.negative, digits, exponent),
        };
        if number.negative != negate { magnitude | format.sign_bit() } else { magnitude }
    }

    fn round(&mut self, format: Format, negative: bool, digits: u128, exponent: i32) -> u64 {
        let normal_unit = exponent + digits.ilog2() as i32 - format.fraction_bits as i32;
        let unit = normal_unit.max(format.least_exponent());
        // Two extra bits: a half, and anything below it.
        let extended = scale(digits, exponent - unit + 2);
        let (kept, rest) = (extended >> 2, extended & 3);
        let outward = self.rounding == if negative { Rounding::Down } else { Rounding::Up };
        let up = if self.rounding == Rounding::Nearest { rest + (kept & 1) > 2 } else { outward && rest != 0 };
        // The hidden bit, and any carry out of the fraction, add to the exponent field.
        let magnitude = (((unit - format.least_exponent()) as u128) << format.fraction_bits) + kept + u128::from(up);
        if magnitude >= format.infinity().into() {
            self.flags |= OVERFLOW | INEXACT;
            return format.infinity() - u64::from(!outward && self.rounding != Rounding::Nearest);
        }
        if rest != 0 {
            self.flags |= if unit > normal_unit { UNDERFLOW | INEXACT } else { INEXACT };
        }
        magnitude as u64
    }

    fn invalid(&mut self) -> Size {
        self.flags |= INVALID;
        Size::NotANumber
    }
}

/// `digits × 2^power`, with the lowest bit set if any were lost.
fn scale(digits: u128, power: i32) -> u128 {
    let distance = power.unsigned_abs();
    if power >= 0 {
        digits << distance
    } else {
        digits.unbounded_shr(distance) | u128::from(digits.trailing_zeros() < distance)
    }
}
