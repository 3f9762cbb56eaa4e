//! Integer arithmetic and compares.

use super::*;
use crate::Instruction;

/// What an addition does with XER's carry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Carry {
    None,
    Out,
    Through,
}

#[inline(always)]
pub fn add_immediate<M: Machine>(m: &mut M, i: Instruction, immediate: u64) {
    let sum = base(m, i) + immediate;
    m.set(i.rt(), sum);
}

#[inline(always)]
pub fn addic<M: Machine>(m: &mut M, i: Instruction, record: bool) {
    let a = m.get(i.ra());
    let sum = sum(m, [a, m.word(i.si())], Carry::Out);
    finish(m, i.rt(), sum, record);
}

#[inline(always)]
pub fn subfic<M: Machine>(m: &mut M, i: Instruction) {
    let a = m.get(i.ra());
    let difference = difference(m, [a, m.word(i.si())], Carry::Out);
    m.set(i.rt(), difference);
}

#[inline(always)]
pub fn add<M: Machine>(m: &mut M, i: Instruction, b: impl Source, carry: Carry) {
    let (a, b) = (m.get(i.ra()), b.read(m));
    let sum = sum(m, [a, b], carry);
    conclude(m, i, sum, || ((a ^ sum) & (b ^ sum)).cast::<i64>().lt(0));
}

/// `b - ra`.
#[inline(always)]
pub fn subtract<M: Machine>(m: &mut M, i: Instruction, b: impl Source, carry: Carry) {
    let (a, b) = (m.get(i.ra()), b.read(m));
    let difference = difference(m, [a, b], carry);
    conclude(m, i, difference, || ((!a ^ difference) & (b ^ difference)).cast::<i64>().lt(0));
}

#[inline(always)]
fn sum<M: Machine>(m: &mut M, [a, b]: [Word<M>; 2], carry: Carry) -> Word<M> {
    let plain = a + b;
    let (sum, carried) = match carry {
        Carry::None => return plain,
        Carry::Out => (plain, plain.lt(a)),
        Carry::Through => {
            let sum = plain + m.get(Reg::CARRY);
            (sum, plain.lt(a) | sum.lt(plain))
        }
    };
    m.set(Reg::CARRY, carried.cast());
    sum
}

#[inline(always)]
fn difference<M: Machine>(m: &mut M, [a, b]: [Word<M>; 2], carry: Carry) -> Word<M> {
    match carry {
        Carry::None => {}
        Carry::Out => m.set(Reg::CARRY, b.ge(a).cast()),
        Carry::Through => return sum(m, [!a, b], carry),
    }
    b - a
}

/// Writes the result of an instruction that has OE and Rc bits.
#[inline(always)]
fn conclude<M: Machine>(m: &mut M, i: Instruction, result: Word<M>, overflowed: impl FnOnce() -> Bit<M>) {
    if i.oe() {
        let (overflow, summary) = (overflowed().cast(), m.get(Reg::SUMMARY));
        m.set(Reg::OVERFLOW, overflow);
        m.set(Reg::SUMMARY, summary | overflow);
    }
    finish(m, i.rt(), result, i.rc());
}

#[inline(always)]
fn operands<M: Machine, T: Lane>(m: &mut M, i: Instruction) -> [Val<M, T>; 2] {
    [m.get(i.ra()).cast(), m.get(i.rb()).cast()]
}

#[inline(always)]
pub fn mulli<M: Machine>(m: &mut M, i: Instruction) {
    let product = m.get(i.ra()) * i.si();
    m.set(i.rt(), product);
}

#[inline(always)]
pub fn mullw<M: Machine>(m: &mut M, i: Instruction) {
    let [a, b] = operands::<M, i32>(m, i);
    let product = a.cast::<u64>() * b.cast::<u64>();
    conclude(m, i, product, || product.ne(product.cast::<i32>().cast::<u64>()));
}

#[inline(always)]
pub fn mulld<M: Machine>(m: &mut M, i: Instruction) {
    let [a, b] = operands::<M, i64>(m, i);
    let product = a * b;
    conclude(m, i, product.cast(), || (a.cast::<i128>() * b.cast::<i128>()).ne(product.cast::<i128>()));
}

/// These have no overflow form. The Cell ignores the OE bit, unless the record bit is set too.
#[inline(always)]
pub fn multiply_high<M: Machine, T: Lane, Wide: Lane>(m: &mut M, i: Instruction) -> Flow<M::Backend> {
    if i.oe() && i.rc() {
        return Flow::Illegal;
    }
    let [a, b] = operands::<M, T>(m, i);
    let high = (a.cast::<Wide>() * b.cast::<Wide>()) >> number::<Wide>(T::BITS.into());
    finish(m, i.rt(), high.cast(), i.rc());
    Flow::Next
}

/// A quotient that does not exist is zero, and a word's quotient is never sign-extended.
#[inline(always)]
pub fn divide<M: Machine, T: Lane, Unsigned: Lane>(m: &mut M, i: Instruction) {
    let [a, b] = operands::<M, T>(m, i);
    let zero = number::<T>(0);
    let overflowed = || b.eq(zero) | (a.eq(T::MIN) & b.eq(number::<T>(-1)) & (T::MIN < zero));
    conclude(m, i, (a / b).cast::<Unsigned>().cast(), overflowed);
}

#[inline(always)]
pub fn compare<M: Machine, Short: Lane, Long: Lane>(m: &mut M, i: Instruction, b: impl Source) {
    let (a, b, summary) = (m.get(i.ra()), b.read(m), m.get(Reg::SUMMARY));
    let field = match i.bit(10) {
        true => Field::of(a.cast::<Long>(), b.cast(), summary),
        false => Field::of(a.cast::<Short>(), b.cast(), summary),
    };
    m.set_field(i.bf(), field);
}
