//! The condition register and the special registers.

use super::*;
use crate::{CLOCK_HZ, Instruction, TIMEBASE_HZ, isa::spr::*};

const XER_FLAGS: [(Reg, u64); 3] = [(Reg::SUMMARY, 31), (Reg::OVERFLOW, 30), (Reg::CARRY, 29)];

#[inline(always)]
pub fn logic<M: Machine>(m: &mut M, i: Instruction, operation: impl FnOnce(Bit<M>, Bit<M>) -> Bit<M>) {
    let [a, b] = [11, 16].map(|first| m.field_bit(Reg::cr(i.bits(first, 3)), i.bits(first + 3, 2)));
    let mut bits = [0, 1, 2, 3].map(|index| m.field_bit(i.bf(), index));
    bits[i.bits(9, 2) as usize] = operation(a, b);
    m.set_field(i.bf(), Field::Bits(bits));
}

#[inline(always)]
pub fn mcrf<M: Machine>(m: &mut M, i: Instruction) {
    let field = m.get(Reg::cr(i.bits(11, 3)));
    m.set(i.bf(), field);
}

/// The fields that FXM names, and each one's shift in the whole register.
#[inline(always)]
fn fields(mask: u32) -> impl Iterator<Item = (Reg, u64)> {
    (0..8).filter(move |field| mask & (0x80 >> field) != 0).map(|field| (Reg::cr(field), u64::from(28 - 4 * field)))
}

#[inline(always)]
pub fn mfcr<M: Machine>(m: &mut M, i: Instruction) {
    let mask = if i.bit(11) { i.bits(12, 8) } else { 0xff };
    let cr = fields(mask).fold(m.word(0), |cr, (field, shift)| (m.get(field) << shift) | cr);
    m.set(i.rt(), cr);
}

#[inline(always)]
pub fn mtcrf<M: Machine>(m: &mut M, i: Instruction) {
    let cr = m.get(i.rs());
    fields(i.bits(12, 8)).for_each(|(field, shift)| m.set(field, (cr >> shift) & 15));
}

/// The special registers that are kept whole, and the bits that each has.
#[inline(always)]
fn whole(spr: u32) -> Option<(Reg, u64)> {
    match spr {
        LR => Some((Reg::LR, u64::MAX)),
        CTR => Some((Reg::CTR, u64::MAX)),
        VRSAVE => Some((Reg::VRSAVE, u32::MAX.into())),
        _ => None,
    }
}

#[inline(always)]
pub fn mfspr<M: Machine>(m: &mut M, i: Instruction) -> Flow<M::Backend> {
    let value = match whole(i.spr()) {
        Some((register, _)) => m.get(register),
        None if i.spr() == XER => {
            XER_FLAGS.iter().fold(m.get(Reg::BYTE_COUNT), |xer, &(flag, bit)| xer | (m.get(flag) << bit))
        }
        None => return mftb(m, i),
    };
    m.set(i.rt(), value);
    Flow::Next
}

#[inline(always)]
pub fn mftb<M: Machine>(m: &mut M, i: Instruction) -> Flow<M::Backend> {
    let shift = match i.spr() {
        TIME_BASE => 0,
        TIME_BASE_UPPER => 32,
        _ => return Flow::Illegal,
    };
    let ticks = m.now() / (CLOCK_HZ / TIMEBASE_HZ);
    m.set(i.rt(), ticks >> shift);
    Flow::Next
}

#[inline(always)]
pub fn mtspr<M: Machine>(m: &mut M, i: Instruction) -> Flow<M::Backend> {
    let value = m.get(i.rs());
    match whole(i.spr()) {
        Some((register, bits)) => m.set(register, value & bits),
        None if i.spr() == XER => {
            XER_FLAGS.iter().for_each(|&(flag, bit)| m.set(flag, (value >> bit) & 1));
            m.set(Reg::BYTE_COUNT, value & 0x7f);
        }
        None => return Flow::Illegal,
    }
    Flow::Next
}
