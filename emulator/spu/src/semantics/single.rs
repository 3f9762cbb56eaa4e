//! Single precision, which is not IEEE's: exponent 255 is an ordinary exponent, denormals count as zero,
//! results are truncated and saturate, and a zero result is positive.
//!
//! Every such number is a double, and so is the product of two. So the arithmetic is done in doubles.

use cellrig_jit::lanes::{Backend, Value};

use super::{Doubles, Machine, Words};
use crate::{
    Register, Word,
    isa::{Op, TO_FLOAT_BIAS, TO_INTEGER_BIAS},
};

const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xff << 23;
const SMALLEST: u32 = 1 << 23;
/// A double's exponent bias less a single's.
const REBIAS: i64 = 1023 - 127;

// Each word of the FPSCR has these for its lane. IEEE arithmetic might have given another result...
const DIFFERENT: u32 = 1;
// ...as it always does after these two.
const UNDERFLOW: u32 = 2 | DIFFERENT;
const OVERFLOW: u32 = 4 | DIFFERENT;
/// In the least significant word, shifted left by the lane.
const DIVIDE_BY_ZERO: u32 = 0x100;
const FPSCR_BITS: [u32; 4] = [0x0f07, 0x3f07, 0x3f07, 0x0f07];

/// The six arithmetic instructions are all `±a × factor ± addend`.
#[derive(Clone, Copy)]
pub struct Single {
    pub target: Register,
    pub a: Register,
    pub factor: Option<Register>,
    pub addend: Option<Register>,
    pub negate_product: bool,
    pub negate_addend: bool,
}

impl Single {
    #[inline(always)]
    pub fn of(i: Word) -> Option<Self> {
        let op = i.op()?;
        let (target, factor, addend) = match op {
            Op::fa | Op::fs => (i.rt(), None, Some(i.rb())),
            Op::fm => (i.rt(), Some(i.rb()), None),
            Op::fma | Op::fms | Op::fnms => (i.rt4(), Some(i.rb()), Some(i.rt())),
            _ => return None,
        };
        let (negate_product, negate_addend) = (op == Op::fnms, matches!(op, Op::fs | Op::fms));
        Some(Self { target, a: i.ra(), factor, addend, negate_product, negate_addend })
    }
}

#[inline(never)]
pub fn fma<M: Machine>(m: &mut M, i: Word) {
    m.with_doubles(i, multiply_add);
}

#[inline(always)]
fn multiply_add<M: Machine>(m: &mut M, i: Word) {
    let Some(single) = Single::of(i) else { return };
    let mut result = operand(m, single.a, single.negate_product);
    if let Some(factor) = single.factor {
        result = result * operand(m, factor, false);
    }
    if let Some(addend) = single.addend {
        let addend = operand(m, addend, single.negate_addend);
        result = m.truncated_sum(result, addend);
    }
    deliver(m, single.target, result);
}

pub use self::{fma as fa, fma as fs, fma as fm, fma as fms, fma as fnms};

#[inline(always)]
fn operand<M: Machine>(m: &mut M, register: Register, negate: bool) -> Doubles<M::B> {
    let single = m.read(register);
    let unusual = ((single << 1) - (SMALLEST << 1)).ge((EXPONENT - SMALLEST) << 1) & (single << 1).ne(0);
    raise(m, unusual.select(DIFFERENT, 0));
    widen(if negate { single ^ SIGN } else { single })
}

#[inline(always)]
fn widen<B: Backend>(single: Words<B>) -> Doubles<B> {
    // Sign extension leaves three spare copies of the sign where the exponent grows.
    let double = (single.cast::<i32>().cast::<i64>() << 29 & !(7 << 60)) + (REBIAS << 52);
    (single & EXPONENT).ne(0).select(double, 0).bits()
}

/// Truncates a result into a register.
#[inline(always)]
fn deliver<M: Machine>(m: &mut M, target: Register, result: Doubles<M::B>) {
    let bits = result.bits::<u64, 4>();
    let (high, low) = ((bits >> 32).cast::<u32>(), (bits >> 29).cast::<u32>());
    let exponent = (high << 1 >> 21).cast::<i32>() - REBIAS as i32;
    let (tiny, huge) = (exponent.le(0), exponent.gt(255));
    let size = huge.select(!SIGN, low - ((REBIAS as u32) << 23));
    m.write(target, tiny.select(0, size | high & SIGN));
    let lost = (tiny & (high << 1).ne(0)).select(UNDERFLOW, 0);
    raise(m, huge.select(OVERFLOW, exponent.eq(255).select(DIFFERENT, lost)));
}

#[inline(always)]
fn raise<M: Machine>(m: &mut M, flags: Words<M::B>) {
    let fpscr = m.read(Register::FPSCR);
    m.write(Register::FPSCR, fpscr | flags);
}

pub fn fscrrd<M: Machine>(m: &mut M, i: Word) {
    let fpscr = m.read(Register::FPSCR);
    m.write(i.rt(), fpscr);
}

pub fn fscrwr<M: Machine>(m: &mut M, i: Word) {
    let fpscr = m.read(i.ra()) & m.backend().lanes(FPSCR_BITS);
    m.write(Register::FPSCR, fpscr);
}

lanewise! {
    fceq<u32, rb> => |a, b| rank(a).eq(rank(b)).mask::<u32>();
    fcgt<u32, rb> => |a, b| rank(a).gt(rank(b)).mask::<u32>();
    fcmeq<u32, rb> => |a, b| magnitude(a).eq(magnitude(b)).mask::<u32>();
    fcmgt<u32, rb> => |a, b| magnitude(a).gt(magnitude(b)).mask::<u32>();
}

#[inline(always)]
fn magnitude<B: Backend>(single: Words<B>) -> Value<B, i32, 4> {
    (single & EXPONENT).ne(0).select(single & !SIGN, 0).cast()
}

/// An integer that orders as the number does.
#[inline(always)]
fn rank<B: Backend>(single: Words<B>) -> Value<B, i32, 4> {
    single.cast::<i32>().lt(0).select(-magnitude(single), magnitude(single))
}

pub fn csflt<M: Machine>(m: &mut M, i: Word) {
    let integer = m.get::<i32, 4>(i.ra());
    deliver(m, i.rt(), integer.cast::<f64>() * power_of_two(i.i8() - TO_FLOAT_BIAS));
}

pub fn cuflt<M: Machine>(m: &mut M, i: Word) {
    let integer = m.read(i.ra());
    deliver(m, i.rt(), integer.cast::<f64>() * power_of_two(i.i8() - TO_FLOAT_BIAS));
}

pub fn cflts<M: Machine>(m: &mut M, i: Word) {
    let single = m.read(i.ra());
    let size = integer_part(single, i);
    m.write(i.rt(), single.ge(SIGN).select(-size.min(SIGN), size.min(!SIGN)));
}

pub fn cfltu<M: Machine>(m: &mut M, i: Word) {
    let single = m.read(i.ra());
    m.write(i.rt(), single.ge(SIGN).select(0, integer_part(single, i)));
}

/// The scaled magnitude, truncated and saturated.
#[inline(always)]
fn integer_part<B: Backend>(single: Words<B>, i: Word) -> Words<B> {
    let biased = (single << 1 >> 24).cast::<i32>();
    let exponent = biased + (TO_INTEGER_BIAS - i.i8() - 127);
    let shifted = (single << 8 | SIGN) >> (-exponent + 31).cast::<u32>();
    (biased.eq(0) | exponent.lt(0)).select(0, exponent.gt(31).select(u32::MAX, shifted))
}

const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// An estimate's fraction is a 13-bit base and a 10-bit step, which `fi` interpolates with. The hardware
/// takes both from tables, here by the top five bits of the operand's fraction.
#[rustfmt::skip]
static RECIPROCALS: [u32; 32] = [
    0x7ffbe0, 0x7f87a6, 0x70ef72, 0x708b40, 0x638b12, 0x633aea, 0x5792c4, 0x574aa0,
    0x4cca7e, 0x4c9262, 0x430a44, 0x42d62a, 0x3a2e12, 0x39fdfa, 0x3215e4, 0x31f1d2,
    0x2aa9be, 0x2a85ac, 0x23d59a, 0x23bd8e, 0x1d8576, 0x1d8576, 0x17ad5a, 0x17ad5a,
    0x124543, 0x124543, 0x0d392d, 0x0d392d, 0x08851a, 0x08851a, 0x041d07, 0x041d07,
];

/// By those five bits and, above them, the lowest bit of the exponent.
#[rustfmt::skip]
static RECIPROCAL_ROOTS: [u32; 64] = [
    0x350160, 0x34e954, 0x2f993d, 0x2f993d, 0x2aa523, 0x2aa523, 0x26190d, 0x26190d,
    0x21e4f9, 0x21e4f9, 0x1e00e9, 0x1e00e9, 0x1a5cd9, 0x1a5cd9, 0x16f8cb, 0x16f8cb,
    0x13ccc0, 0x13ccc0, 0x10ccb3, 0x10ccb3, 0x0e00aa, 0x0e00aa, 0x0b58a1, 0x0b58a1,
    0x08d498, 0x08d498, 0x067491, 0x067491, 0x043089, 0x043089, 0x020c83, 0x020c83,
    0x7ffdf4, 0x7fd1de, 0x7859c8, 0x783dba, 0x71559c, 0x71559c, 0x6ae57c, 0x6ae57c,
    0x64f561, 0x64f561, 0x5f7149, 0x5f7149, 0x5a4d33, 0x5a4d33, 0x55811f, 0x55811f,
    0x51050f, 0x51050f, 0x4cc8fe, 0x4cc8fe, 0x48d0f0, 0x48d0f0, 0x4510e4, 0x4510e4,
    0x4180d7, 0x4180d7, 0x3e24cc, 0x3e24cc, 0x3af4c3, 0x3af4c3, 0x37e8ba, 0x37e8ba,
];

pub fn frest<M: Machine>(m: &mut M, i: Word) {
    let single = m.read(i.ra());
    let exponent = m.backend().lanes([253; 4]).saturating_sub(single << 1 >> 24);
    let estimate = estimate(m, single, exponent, &RECIPROCALS);
    m.write(i.rt(), estimate | single & SIGN);
}

pub fn frsqest<M: Machine>(m: &mut M, i: Word) {
    let single = m.read(i.ra());
    let exponent = -(((single << 1 >> 24) + 1) >> 1) + 190;
    let estimate = estimate(m, single, exponent, &RECIPROCAL_ROOTS);
    m.write(i.rt(), estimate);
}

#[inline(always)]
fn estimate<M: Machine>(m: &mut M, single: Words<M::B>, exponent: Words<M::B>, table: &'static [u32]) -> Words<M::B> {
    let zero = (single & EXPONENT).eq(0);
    let flags = zero.select(m.backend().lanes([1, 2, 4, 8].map(|lane| DIVIDE_BY_ZERO * lane)), 0);
    let pairs = flags | flags.shuffle(flags, [2, 3, 0, 1]);
    raise(m, (pairs | pairs.shuffle(pairs, [1, 0, 3, 2])).shuffle(0, [0, 4, 4, 4]));
    zero.select(EXPONENT, exponent << 23) | m.look_up(table, single >> 18 & (table.len() as u32 - 1))
}

/// `base - step × y`, where `y` is the low 19 bits of `ra`, as a fraction.
pub fn fi<M: Machine>(m: &mut M, i: Word) {
    let (y, estimate) = (m.read(i.ra()) & 0x7_ffff, m.read(i.rb()));
    let step = estimate & 0x3ff;
    let unit = widen(estimate & (SIGN | EXPONENT)) * power_of_two(-32);
    // The estimate's own last ten bits are the step, and are taken off again.
    let excess = (step * y + (step << 9)).cast::<i32>().cast::<f64>();
    let value = operand(m, i.rb(), false) - excess * unit;
    deliver(m, i.rt(), value);
}
