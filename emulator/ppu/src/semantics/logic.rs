//! Logic, shifts and rotates: the instructions that read `rs` and write `ra`.

use super::*;
use crate::Instruction;

#[inline(always)]
pub fn low_word<B: Backend>(value: Value<B, u64>) -> Value<B, u64> {
    value.cast::<u32>().cast()
}

#[inline(always)]
pub fn immediate<M: Machine>(m: &mut M, i: Instruction, record: bool, operation: impl FnOnce(Word<M>) -> Word<M>) {
    let result = operation(m.get(i.rs()));
    finish(m, i.ra(), result, record);
}

#[inline(always)]
pub fn unary<M: Machine>(m: &mut M, i: Instruction, operation: impl FnOnce(Word<M>) -> Word<M>) {
    immediate(m, i, i.rc(), operation);
}

#[inline(always)]
pub fn binary<M: Machine>(m: &mut M, i: Instruction, operation: impl FnOnce(Word<M>, Word<M>) -> Word<M>) {
    let b = m.get(i.rb());
    unary(m, i, |a| operation(a, b));
}

/// The carry says that a negative value lost a one.
#[inline(always)]
pub fn shift_algebraic<M: Machine, T: Lane>(m: &mut M, i: Instruction, count: impl Source) {
    let (value, count) = (m.get(i.rs()).cast::<T>().cast::<i64>(), count.read(m).cast::<i64>());
    let past_the_end = (count & 64).ne(0) & (T::BITS == 64);
    let count = past_the_end.select(63, count);
    let result = value >> count;
    m.set(Reg::CARRY, (value.lt(0) & ((result << count).ne(value) | past_the_end)).cast());
    finish(m, i.ra(), result.cast(), i.rc());
}

#[inline(always)]
pub fn rotate_word<M: Machine>(m: &mut M, i: Instruction, count: impl Source, insert: bool) {
    let (first, last) = (i.bits(21, 5) + 32, i.bits(26, 5) + 32);
    let mut rotated = m.get(i.rs()).cast::<u32>().rotate_left(count.read(m).cast::<u32>()).cast::<u64>();
    if first > last {
        // Only a mask that wraps around shows the copy in the upper half.
        rotated = rotated | (rotated << 32);
    }
    masked(m, i, rotated, (first, last), insert);
}

#[inline(always)]
pub fn rotate<M: Machine>(m: &mut M, i: Instruction, count: impl Source, mask: (u32, u32), insert: bool) {
    let rotated = m.get(i.rs()).rotate_left(count.read(m));
    masked(m, i, rotated, mask, insert);
}

/// Keeps bits `first` to `last`, wrapping around, and takes the others from `ra` or as zero.
#[inline(always)]
fn masked<M: Machine>(m: &mut M, i: Instruction, value: Word<M>, (first, last): (u32, u32), insert: bool) {
    let mask = (u64::MAX << (63 - (last.wrapping_sub(first) & 63))).rotate_right(first);
    let result = if insert { (value & mask) | (m.get(i.ra()) & !mask) } else { value & mask };
    finish(m, i.ra(), result, i.rc());
}
