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

    pub fn half_to_float(half: u32) -> u32 {
        const REBIAS: f32 = f32::from_bits((127 + 112) << 23);
        let magnitude = (half & 0x7fff) << 13;
        let finite = (f32::from_bits(magnitude) * REBIAS).to_bits();
        (half & 0x8000) << 16 | if magnitude >= 0x7c00 << 13 { magnitude | 0x7f80_0000 } else { finite }
    }
}

impl Lanes for Native {
    #[inline]
    fn constant(self, bits: u32) -> Self {
        Self::splat(bits)
    }

    #[inline(always)]
    fn apply(op: Op, a: Self, b: Self, c: Self) -> Self {
        compute(op, &a, &b, &c)
    }
}

fn compute(op: Op, a: &Native, b: &Native, c: &Native) -> Native {
    match op {
        Op::Round => Native(a.0.map(|bits| nearest(f32::from_bits(bits)) as i32 as u32)),
        Op::FromHalf => Native(a.0.map(Native::half_to_float)),
        _ => match primitive(op, [a, b, c].map(|operand| cellrig_jit::lanes::Native.lanes(operand.0))) {
            Some(result) => Native(result.raw),
            None => math::expand(op, *a, *b),
        },
    }
}

/// `round_ties_even` without the library call that it costs on baseline x86-64.
fn nearest(x: f32) -> f32 {
    const WHOLE: f32 = (1 << 23) as f32;
    if x.abs() < WHOLE { (x.abs() + WHOLE - WHOLE).copysign(x) } else { x }
}
