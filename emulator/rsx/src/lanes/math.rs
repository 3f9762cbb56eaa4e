//! The operations that are made of primitives. The transcendental ones are plain polynomials, good to
//! a few units in the last place, because the host's library and estimates differ between machines.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, TAU};

use super::{Float, Int, Lanes, Op};

/// # Panics
/// If `op` is a primitive.
#[inline(never)]
pub fn expand<L: Lanes>(op: Op, a: L, b: L) -> L {
    let (x, y) = (Float(a), Float(b));
    match op {
        Op::NegateAbs => (-x.abs()).0,
        Op::Saturate => x.clamp(0.0, 1.0).0,
        Op::FloatMin => y.equal(y).choose(x.at_most(y), x).0,
        Op::FloatMax => y.equal(y).choose(x.at_least(y), x).0,
        Op::ToHalf => to_half(x).0,
        Op::CutToHalf => half(x).0.unary(Op::FromHalf),
        Op::ReadLow => a.unary(Op::FromHalf),
        Op::ReadHigh => (Int(a) >> 16).0.unary(Op::FromHalf),
        Op::WriteLow => ((Int(a) & 0xffff_0000) | half(y)).0,
        Op::WriteHigh => ((Int(a) & 0xffff) | (half(y) << 16)).0,
        Op::ClampToOne => x.equal(x).choose(x.clamp(-1.0, 1.0), 0.0).0,
        Op::ClampToTwo => x.equal(x).choose(x.clamp(-2.0, 2.0), 0.0).0,
        Op::Exp2 => exp2(x).0,
        Op::Log2 => log2(x).0,
        Op::Sin => sine_of_turns(x * (1.0 / TAU)).0,
        Op::Cos => sine_of_turns(-nearest_turn(x * (1.0 / TAU)).abs() + 0.25).0,
        _ => unreachable!("{op:?} is a primitive"),
    }
}

/// The bits of a half.
pub fn half<L: Lanes>(x: Float<L>) -> Int<L> {
    x.map(Op::Quiet).map(Op::ToHalf).bits()
}

#[inline(always)]
fn to_half<L: Lanes>(x: Float<L>) -> Int<L> {
    const SMALLEST_NORMAL: u32 = 113 << 23;
    let magnitude = x.bits() & 0x7fff_ffff;
    let subnormal = (Float(magnitude.min(SMALLEST_NORMAL).0) * (1 << 24) as f32).floor().round();
    let finite = magnitude.less(SMALLEST_NORMAL).select(subnormal, ((magnitude - (112 << 23)) >> 13).min(0x7bff));
    ((x.bits() >> 16) & 0x8000) | magnitude.less(0x7f80_0000).select(finite, (magnitude >> 13) & 0x7fff)
}

pub fn srgb_from_linear<L: Lanes>(x: Float<L>) -> Float<L> {
    x.less(0.003_130_8).choose(x * 12.92, power(x, x.constant(1.0 / 2.4)) * 1.055 - 0.055)
}

pub fn linear_from_srgb<L: Lanes>(x: Float<L>) -> Float<L> {
    x.less_equal(0.04045).choose(x / 12.92, power((x + 0.055) / 1.055, x.constant(2.4)))
}

pub fn power<L: Lanes>(base: Float<L>, exponent: Float<L>) -> Float<L> {
    exponent.equal(0.0).choose(1.0, (base.map(Op::Log2) * exponent).map(Op::Exp2))
}

/// As the interpolator adds. The rounding is exactly that if `large` is the larger.
pub fn sum_towards_zero<L: Lanes>(large: Float<L>, small: Float<L>) -> Float<L> {
    let sum = large + small;
    Float((sum.bits() + ((large - sum + small) * sum).less(0.0)).0)
}

/// The hardware normalises in a unit of its own, which keeps about as many bits as a half has.
pub fn normalize<L: Lanes>(vector: [Float<L>; 4]) -> [Float<L>; 4] {
    const UNIT: f32 = 4096.0;
    const STEP: u32 = 1 << 19;
    let exponent = (1..3).fold(vector[0].abs(), |most, axis| most.at_least(vector[axis].abs())).bits() & 0x7f80_0000;
    let scaled = vector.map(|part| part * Float((exponent.constant(254 << 23) - exponent).0));
    let [x, y, z, _] = scaled.map(|part| (part * part * UNIT).floor());
    let square = (x + y + z) * (1.0 / UNIT);
    // The root comes from a table with sixteen steps to an octave, and is rounded to twelve bits.
    let bits = square.map(Op::Quiet).bits();
    let entry = |next: u32| Float(((bits & !(STEP - 1)) + next).0).map(Op::Sqrt).reciprocal().map(Op::Quiet).bits();
    let [low, high] = [0, STEP].map(|next| Float((entry(next) & !0x3ff).0));
    let root = low.towards(high, (bits & (STEP - 1)).to_float() * (1.0 / STEP as f32));
    let factor = (root.map(Op::Quiet).bits() + 0x400) & !0x7ff;
    scaled.map(|part| part * square.greater(0.0).choose(Float(factor.0), 0.0))
}

/// The exponent of a positive number, and its mantissa from 1 to 2.
pub fn split<L: Lanes>(x: Float<L>) -> (Float<L>, Float<L>) {
    let bits = x.map(Op::Quiet).bits();
    (((bits >> 23) - 127).to_float(), Float(((bits & 0x7f_ffff) | 0x3f80_0000).0))
}

/// The coefficients run from the highest power down.
#[inline(always)]
fn polynomial<L: Lanes>(x: Float<L>, coefficients: &[f32]) -> Float<L> {
    coefficients[1..].iter().fold(x.constant(coefficients[0]), |sum, &coefficient| sum * x + coefficient)
}

fn exp2<L: Lanes>(x: Float<L>) -> Float<L> {
    let bounded = x.clamp(-127.0, 128.0);
    let whole = bounded.round();
    let rest = (bounded - whole.to_float()) * LN_2;
    let series = polynomial(rest, &[1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    x.equal(x).choose(series * Float(((whole + 127) << 23).0), x)
}

fn log2<L: Lanes>(x: Float<L>) -> Float<L> {
    // The mantissa is centred on 1, where the series of atanh converges fastest.
    let centred = x.bits() + (1f32.to_bits() - FRAC_1_SQRT_2.to_bits());
    let exponent = ((centred >> 23) - 127).to_float();
    let mantissa = Float(((centred & 0x7f_ffff) + FRAC_1_SQRT_2.to_bits()).0);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = polynomial(ratio * ratio, &[7.0, 5.0, 3.0, 1.0].map(|odd| 2.0 * LOG2_E / odd));
    let finite = x.less(f32::INFINITY).choose(exponent + ratio * series, x);
    x.abs().less(f32::MIN_POSITIVE).choose(f32::NEG_INFINITY, x.less(0.0).choose(f32::NAN, finite))
}

/// From -1/2 to 1/2.
#[inline(always)]
fn nearest_turn<L: Lanes>(turns: Float<L>) -> Float<L> {
    turns - (turns + 0.5).floor()
}

#[inline(always)]
fn sine_of_turns<L: Lanes>(turns: Float<L>) -> Float<L> {
    let turn = nearest_turn(turns);
    let folded = turn.at_most(-turn + 0.5).at_least(-turn - 0.5);
    let angle = folded * TAU;
    let terms = [-1.0 / 39_916_800.0, 1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
    angle * polynomial(angle * angle, &terms)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lanes::{Native, half_to_float};

    fn scalar(op: Op, value: f32) -> f32 {
        f32::from_bits(Native::evaluate(op, [value.to_bits(); 3]))
    }

    fn worst_error(op: Op, inputs: impl Iterator<Item = f32>, exact: fn(f64) -> f64) -> f64 {
        let error = |x: f32| (f64::from(scalar(op, x)) - exact(x.into())).abs() / exact(x.into()).abs().max(1.0);
        inputs.map(error).fold(0.0, f64::max)
    }

    #[test]
    fn transcendentals_are_as_good_as_the_hardware_promises() {
        let steps = || (-4000..4000).map(|step| step as f32 / 1273.0);
        assert!(worst_error(Op::Sin, steps(), f64::sin) < 5e-7);
        assert!(worst_error(Op::Cos, steps(), f64::cos) < 5e-7);
        assert!(worst_error(Op::Exp2, steps().map(|x| x * 30.0), f64::exp2) < 3e-7);
        assert!(worst_error(Op::Log2, steps().map(|x| (x * 9.0).exp()), f64::log2) < 3e-7);
    }

    #[test]
    fn special_values_follow_ieee() {
        assert_eq!(scalar(Op::Log2, 0.0), f32::NEG_INFINITY);
        assert_eq!(scalar(Op::Log2, 8.0), 3.0);
        assert!(scalar(Op::Log2, -1.0).is_nan());
        assert_eq!(scalar(Op::Exp2, f32::NEG_INFINITY), 0.0);
        assert_eq!(scalar(Op::Exp2, 200.0), f32::INFINITY);
        assert_eq!(scalar(Op::Saturate, f32::NAN), 0.0);
        assert_eq!(scalar(Op::Floor, -0.25), -1.0);
    }

    #[test]
    fn every_half_survives_a_round_trip_and_extra_bits_are_dropped() {
        for bits in (0..=0xffff).filter(|bits| bits & 0x7fff <= 0x7c00) {
            assert_eq!(Native::evaluate(Op::ToHalf, [half_to_float(bits).to_bits(); 3]), bits);
        }
        assert_eq!(scalar(Op::CutToHalf, 2049.0), 2048.0);
        assert_eq!(scalar(Op::CutToHalf, -2051.9), -2050.0);
        assert_eq!(scalar(Op::CutToHalf, 1e9), 65504.0);
        assert_eq!(scalar(Op::CutToHalf, 1.1e-7), 2f32.powi(-24));
    }
}
