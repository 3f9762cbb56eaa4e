//! Lanes that are computed at once.

use cellrig_jit::lanes::Backend;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{LANES, Lanes, Op, math, primitive};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C, align(64))]
pub struct Native(pub [u32; LANES]);

impl Native {
    pub const ZERO: Self = Self::splat(0);

    pub const fn splat(bits: u32) -> Self {
        Self([bits; LANES])
    }

    /// Whether a mask has any lane.
    pub fn any(&self) -> bool {
        self.0.iter().fold(0, |all, lane| all | lane) >> 31 != 0
    }

    /// One lane of an operation.
    pub fn evaluate(op: Op, [a, b, c]: [u32; 3]) -> u32 {
        Self::apply(op, Self::splat(a), Self::splat(b), Self::splat(c)).0[0]
    }

    #[inline(always)]
    fn each(mut self, change: impl Fn(u32) -> u32) -> Self {
        for lane in &mut self.0 {
            *lane = change(*lane);
        }
        self
    }
}

impl Lanes for Native {
    #[inline(always)]
    fn constant(self, bits: u32) -> Self {
        Self::splat(bits)
    }

    /// Nearly every caller names its operation, so inlining leaves a few vector instructions and no copies.
    #[inline(always)]
    fn apply(op: Op, a: Self, b: Self, c: Self) -> Self {
        let words = |operand: Self| cellrig_jit::lanes::Native.lanes(operand.0);
        match op {
            Op::Round => a.each(|bits| round(f32::from_bits(bits))),
            Op::Floor => a.each(|bits| floor(f32::from_bits(bits)).to_bits()),
            Op::FromHalf => a.each(|bits| half_to_float(bits).to_bits()),
            _ => match primitive(op, [words(a), words(b), words(c)]) {
                Some(result) => Self(result.raw),
                None => math::expand(op, a, b),
            },
        }
    }
}

/// One operation on an array of values. It takes the places of the result and of three operands.
pub type Kernel = fn(&mut [Native], &[u32; 4]);

#[inline(always)]
pub(super) fn in_place(op: Op, values: &mut [Native], &[result, a, b, c]: &[u32; 4]) {
    let operand = |number: usize, place: u32| if number < op.arity() { values[place as usize] } else { Native::ZERO };
    values[result as usize] = Native::apply(op, operand(0, a), operand(1, b), operand(2, c));
}

/// The value of the 16-bit float in the low half of `half`.
#[inline]
pub fn half_to_float(half: u32) -> f32 {
    const REBIAS: f32 = f32::from_bits((127 + 112) << 23);
    let magnitude = (half & 0x7fff) << 13;
    let finite = (f32::from_bits(magnitude) * REBIAS).to_bits();
    f32::from_bits((half & 0x8000) << 16 | if magnitude >= 0x7c00 << 13 { magnitude | 0x7f80_0000 } else { finite })
}

// Baseline x86-64 has no instruction that rounds, so `f32`'s own methods cost a library call for each lane.
// Adding a number so large that the sum has no fraction rounds too.

#[inline(always)]
fn round(x: f32) -> u32 {
    const WHOLE: f64 = (3u64 << 51) as f64;
    (f64::from(x) + WHOLE).to_bits() as u32
}

#[inline(always)]
fn floor(x: f32) -> f32 {
    const WHOLE: f32 = (1 << 23) as f32;
    let nearest = if x.abs() < WHOLE { (x.abs() + WHOLE - WHOLE).copysign(x) } else { x };
    if nearest > x { nearest - 1.0 } else { nearest }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_by_addition_agrees_with_the_library() {
        let ties = (-40..40).map(|halves| halves as f32 / 2.0).chain([-0.0, 8_388_607.5, f32::NEG_INFINITY]);
        for x in (0..=u32::MAX).step_by(4099).map(f32::from_bits).chain(ties).filter(|x| !x.is_nan()) {
            assert_eq!(floor(x).to_bits(), x.floor().to_bits(), "{x}");
            if x.abs() < i32::MAX as f32 {
                assert_eq!(round(x) as i32, x.round_ties_even() as i32, "{x}");
            }
        }
    }
}
