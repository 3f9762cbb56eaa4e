//! Vector integer arithmetic.

use super::*;
use crate::Instruction;
use std::array::from_fn;

/// The more or the less significant half of a lane or a vector. Even elements are high halves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Half {
    High,
    Low,
}

#[inline(always)]
pub fn each<M: Machine, T: Lane, const N: usize>(
    m: &mut M,
    i: Instruction,
    operation: impl FnOnce(Val<M, T, N>, Val<M, T, N>) -> Val<M, T, N>,
) {
    let result = operation(m.vector(i.va()), m.vector(i.vb()));
    m.set_vector(i.vt(), result);
}

/// Sets SAT if any bit of `evidence` is set.
#[inline(always)]
pub fn saturated<M: Machine, T: Lane, const N: usize>(m: &mut M, evidence: Val<M, T, N>) {
    let saturation = m.vector::<T, N>(Reg::SATURATION);
    m.set_vector(Reg::SATURATION, saturation | evidence);
}

/// `operation` gives the saturated result and the wrapped one.
#[inline(always)]
pub fn saturating<M: Machine, T: Lane, const N: usize>(
    m: &mut M,
    i: Instruction,
    operation: impl FnOnce(Val<M, T, N>, Val<M, T, N>) -> [Val<M, T, N>; 2],
) {
    let [result, wrapped] = operation(m.vector(i.va()), m.vector(i.vb()));
    saturated(m, result ^ wrapped);
    m.set_vector(i.vt(), result);
}

/// Narrows each lane to the nearest value that fits, and notes saturation.
#[inline(always)]
pub fn clamped<M: Machine, Wide: Lane, T: Lane, const N: usize>(m: &mut M, wide: Val<M, Wide, N>) -> Val<M, T, N> {
    let fitting = wide.max(T::MIN.cast::<Wide>()).min(T::MAX.cast::<Wide>());
    saturated(m, fitting.ne(wide).mask::<T>());
    fitting.cast()
}

#[inline(always)]
pub fn average<M: Machine, T: Lane, const N: usize>(m: &mut M, i: Instruction) {
    each::<M, T, N>(m, i, |a, b| (a | b) - ((a ^ b) >> number::<T>(1)));
}

#[inline(always)]
pub fn compare<M: Machine, T: Lane, const N: usize>(
    m: &mut M,
    i: Instruction,
    test: impl FnOnce(Val<M, T, N>, Val<M, T, N>) -> Val<M, bool, N>,
) {
    let passed = test(m.vector(i.va()), m.vector(i.vb()));
    conclude_compare::<M, T, N>(m, i, passed);
}

/// Writes a mask, and with the record bit, whether all or none of it is set to CR6.
#[inline(always)]
pub fn conclude_compare<M: Machine, T: Lane, const N: usize>(m: &mut M, i: Instruction, passed: Val<M, bool, N>) {
    m.set_vector(i.vt(), passed.mask::<T>());
    if i.vector_rc() {
        m.set(Reg::cr(6), (passed.all().cast::<u64>() << 3) | ((!passed.any()).cast::<u64>() << 1));
    }
}

#[inline(always)]
pub fn multiply<M: Machine, T: Lane, Wide: Lane, const N: usize>(m: &mut M, i: Instruction, half: Half) {
    let bits = number::<Wide>(T::BITS.into());
    let element = |pair: Val<M, Wide, N>| (if half == Half::High { pair } else { pair << bits }) >> bits;
    each(m, i, |a, b| element(a) * element(b));
}

#[inline(always)]
pub fn multiply_high_add<M: Machine>(m: &mut M, i: Instruction, rounding: i32) {
    let [a, b, c] = [i.va(), i.vb(), i.vc()].map(|register| m.vector::<i16, 8>(register).cast::<i32>());
    let result = clamped::<M, i32, i16, 8>(m, ((a * b + rounding) >> 15) + c);
    m.set_vector(i.vt(), result);
}

#[inline(always)]
pub fn vmladduhm<M: Machine>(m: &mut M, i: Instruction) {
    let c = m.vector(i.vc());
    each::<M, u16, 8>(m, i, |a, b| a * b + c);
}

/// Adds up the lanes that lie in each word, onto `start`.
#[inline(always)]
fn word_sums<B: Backend, T: Lane, const N: usize>(lanes: Value<B, T, N>, start: Value<B, T, 4>) -> Value<B, T, 4> {
    (0..N / 4).fold(start, |sums, part| sums + lanes.shuffle(lanes, from_fn(|word| word * (N / 4) + part)))
}

#[inline(always)]
pub fn multiply_sum<M: Machine, A: Lane, B: Lane, const N: usize>(m: &mut M, i: Instruction) {
    let products = m.vector::<A, N>(i.va()).cast::<i32>() * m.vector::<B, N>(i.vb()).cast::<i32>();
    let sums = word_sums(products, m.vector(i.vc()));
    m.set_vector(i.vt(), sums);
}

#[inline(always)]
pub fn multiply_sum_saturating<M: Machine, T: Lane, Sum: Lane>(m: &mut M, i: Instruction) {
    let [a, b] = [i.va(), i.vb()].map(|register| m.vector::<T, 8>(register).cast::<Sum>());
    let sums = word_sums((a * b).cast::<i64>(), m.vector::<Sum, 4>(i.vc()).cast());
    let result = clamped::<M, i64, Sum, 4>(m, sums);
    m.set_vector(i.vt(), result);
}

#[inline(always)]
pub fn sum_in_words<M: Machine, T: Lane, Sum: Lane, const N: usize>(m: &mut M, i: Instruction) {
    let sums = word_sums(m.vector::<T, N>(i.va()).cast::<Sum>(), m.backend().lanes([number(0); 4]));
    saturating(m, i, |_, b| [sums.saturating_add(b), sums + b]);
}

/// Sums each group of `width` words of `va` and the group's last word of `vb`, into that last word.
#[inline(always)]
pub fn sum_across<M: Machine>(m: &mut M, i: Instruction, width: usize) {
    let [a, b] = [i.va(), i.vb()].map(|register| m.vector::<i32, 4>(register).cast::<i64>());
    let part =
        |lanes: Val<M, i64, 4>, part| lanes.shuffle(0, from_fn(|lane| if lane % width == 0 { lane + part } else { 4 }));
    let result = clamped::<M, i64, i32, 4>(m, (0..width).fold(part(b, 0), |sums, index| sums + part(a, index)));
    m.set_vector(i.vt(), result);
}

#[inline(always)]
pub fn mfvscr<M: Machine>(m: &mut M, i: Instruction) {
    m.natively(|m| {
        let registers = m.registers();
        registers.vr[i.bits(6, 5) as usize] = registers.vscr().into();
    });
}

#[inline(always)]
pub fn mtvscr<M: Machine>(m: &mut M, i: Instruction) {
    m.natively(|m| {
        let registers = m.registers();
        registers.set_vscr(registers.vr[i.bits(16, 5) as usize] as u32);
    });
}
