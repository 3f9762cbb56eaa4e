//! Vector floats. They round to nearest whatever FPSCR says, and with VSCR's NJ set, denormal
//! operands and results that are tiny before rounding count as zero.

use super::{
    vector::{conclude_compare, saturated},
    *,
};
use crate::Instruction;
use std::f32::consts::{LN_2, LOG2_E};

pub type Floats<B> = Value<B, f32, 4>;

const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0x7f80_0000;
const QUIET: u32 = 1 << 22;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VectorKind {
    Add,
    Sub,
    Max,
    Min,
    /// `a * c + b`.
    MulAdd,
    NegMulSub,
}

impl VectorKind {
    #[inline(always)]
    pub fn multiplies(self) -> bool {
        matches!(self, Self::MulAdd | Self::NegMulSub)
    }

    /// The result where no NaN or denormal is involved.
    #[inline(always)]
    pub fn plainly<B: Backend>(self, [a, b, c]: [Floats<B>; 3]) -> Floats<B> {
        let bits = Value::bits::<u32, 4>;
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            // Taken in both orders, so that +0 is greater than -0.
            Self::Max => (bits(a.max(b)) & bits(b.max(a))).bits(),
            Self::Min => (bits(a.min(b)) | bits(b.min(a))).bits(),
            Self::MulAdd => a.mul_add(c, b),
            Self::NegMulSub => -a.mul_add(c, -b),
        }
    }
}

#[inline(always)]
pub fn arithmetic<M: Machine>(m: &mut M, i: Instruction, kind: VectorKind) {
    m.use_vector_floats();
    let operands = [i.va(), i.vb(), if kind.multiplies() { i.vc() } else { i.vb() }].map(|register| m.vector(register));
    let result = m.vector_float(kind, operands);
    m.set_vector(i.vt(), result);
}

#[inline(always)]
pub fn exactly<M: Machine>(m: &mut M, kind: VectorKind, operands: [Floats<M::Backend>; 3]) -> Floats<M::Backend> {
    let [a, b, c] = [flushed(m, operands[0]), flushed(m, operands[1]), flushed(m, operands[2])];
    let result = kind.plainly([a, b, c]);
    let mut tiny = is_denormal(result);
    let at_the_edge = result.abs().eq(f32::MIN_POSITIVE);
    if kind.multiplies() && m.might(at_the_edge.any()) {
        // It may have been rounded up to the least normal. For such a result this error is exact.
        let [a, b, c, rounded] = [a, b, c, result].map(Value::cast::<f64>);
        let error = (b - rounded) + if kind == VectorKind::MulAdd { a * c } else { -(a * c) };
        tiny = tiny | (at_the_edge & (error * rounded).lt(0.0));
    }
    with_nans(zeroed(m, result, tiny), &[a, b, c][..if kind.multiplies() { 3 } else { 2 }])
}

#[inline(always)]
fn is_denormal<B: Backend>(value: Floats<B>) -> Value<B, bool, 4> {
    (value.bits::<u32, 4>() & EXPONENT).eq(0)
}

/// Keeps only the sign of the `tiny` lanes, if NJ is set.
#[inline(always)]
fn zeroed<M: Machine>(m: &mut M, value: Floats<M::Backend>, tiny: Val<M, bool, 4>) -> Floats<M::Backend> {
    let magnitude = (m.get(Reg::NON_JAVA).cast::<u32>() * !SIGN).splat();
    (value.bits::<u32, 4>() & !(tiny.mask::<u32>() & magnitude)).bits()
}

#[inline(always)]
pub fn flushed<M: Machine>(m: &mut M, value: Floats<M::Backend>) -> Floats<M::Backend> {
    zeroed(m, value, is_denormal(value))
}

/// The first operand that is a NaN wins, made quiet. Any other NaN is the default one.
#[inline(always)]
fn with_nans<B: Backend>(result: Floats<B>, operands: &[Floats<B>]) -> Floats<B> {
    let mut bits = result.ne(result).select(EXPONENT | QUIET, result.bits::<u32, 4>());
    for &operand in operands.iter().rev() {
        bits = operand.ne(operand).select(operand.bits::<u32, 4>() | QUIET, bits);
    }
    bits.bits()
}

#[inline(always)]
fn operand<M: Machine>(m: &mut M, register: Reg) -> Floats<M::Backend> {
    m.use_vector_floats();
    let value = m.vector(register);
    m.flush_denormals(value)
}

#[inline(always)]
pub fn unary<M: Machine>(m: &mut M, i: Instruction, function: impl FnOnce(Floats<M::Backend>) -> Floats<M::Backend>) {
    let b = operand(m, i.vb());
    let result = m.flush_denormals(function(b));
    m.set_vector(i.vt(), with_nans(result, &[b]));
}

// No recording of the console's vector estimates is public, so these are as close to the true
// function as single arithmetic makes easy, well within the architecture's bounds.

#[inline(always)]
pub fn reciprocal<B: Backend>(value: Floats<B>) -> Floats<B> {
    value.backend.lanes([1.0; 4]) / value
}

#[inline(always)]
fn polynomial<B: Backend>(x: Floats<B>, coefficients: &[f32]) -> Floats<B> {
    coefficients.iter().rev().fold(x.backend.lanes([0.0; 4]), |sum, &coefficient| sum * x + coefficient)
}

#[inline(always)]
pub fn exp2<B: Backend>(value: Floats<B>) -> Floats<B> {
    let value = value.max(-160.0).min(160.0);
    let whole = value.round_ties_even();
    let series = [1.0, 1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0];
    // In two steps, since the whole power may not be a normal number.
    let (power, whole) = (|exponent: Value<B, i32, 4>| ((exponent + 127) << 23).bits::<f32, 4>(), whole.cast::<i32>());
    polynomial((value - whole.cast::<f32>()) * LN_2, &series) * power(whole >> 1) * power(whole - (whole >> 1))
}

#[inline(always)]
pub fn log2<B: Backend>(value: Floats<B>) -> Floats<B> {
    let small = is_denormal(value);
    let bits = small.select(value * 16_777_216.0, value).bits::<i32, 4>();
    // Split so that the fraction lies between the square roots of a half and of two.
    let exponent = (bits - 0x3f35_04f3) >> 23;
    let fraction = (bits - (exponent << 23)).bits::<f32, 4>();
    let ratio = (fraction - 1.0) / (fraction + 1.0);
    let logarithm = polynomial(ratio * ratio, &[2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0]) * ratio * LOG2_E;
    let finite = (exponent - small.select::<i32>(24, 0)).cast::<f32>() + logarithm;
    let otherwise = value.eq(0.0).select(f32::NEG_INFINITY, value.lt(0.0).select(f32::NAN, value));
    (value.gt(0.0) & value.lt(f32::INFINITY)).select(finite, otherwise)
}

#[inline(always)]
fn scale(i: Instruction) -> f32 {
    (1u32 << i.bits(11, 5)) as f32
}

#[inline(always)]
pub fn from_fixed<M: Machine, T: Lane>(m: &mut M, i: Instruction) {
    m.use_vector_floats();
    let floats = m.vector::<T, 4>(i.vb()).cast::<f32>();
    m.set_vector(i.vt(), floats * scale(i).recip());
}

/// A NaN gives zero, and does not count as saturation.
#[inline(always)]
pub fn to_fixed<M: Machine, T: Lane>(m: &mut M, i: Instruction) {
    m.use_vector_floats();
    let whole = (m.vector::<f32, 4>(i.vb()) * scale(i)).trunc();
    // As a single, the greatest integer rounds up to the first that does not fit.
    saturated(m, (whole.lt(T::MIN.cast::<f32>()) | whole.ge(T::MAX.cast::<f32>())).mask::<u32>());
    m.set_vector(i.vt(), whole.cast::<T>());
}

#[inline(always)]
pub fn compare<M: Machine>(
    m: &mut M,
    i: Instruction,
    test: impl FnOnce(Floats<M::Backend>, Floats<M::Backend>) -> Val<M, bool, 4>,
) {
    let passed = test(operand(m, i.va()), operand(m, i.vb()));
    conclude_compare::<M, u32, 4>(m, i, passed);
}

#[inline(always)]
pub fn vcmpbfp<M: Machine>(m: &mut M, i: Instruction) {
    let (a, b) = (operand(m, i.va()), operand(m, i.vb()));
    let outside = a.le(b).select::<u32>(0, SIGN) | a.ge(-b).select::<u32>(0, SIGN >> 1);
    m.set_vector(i.vt(), outside);
    if i.vector_rc() {
        m.set(Reg::cr(6), outside.eq(0).all().cast::<u64>() << 1);
    }
}
