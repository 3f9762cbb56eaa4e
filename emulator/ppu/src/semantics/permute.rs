//! Instructions that move vector elements: permutes, merges, splats, packs and whole-vector shifts.

use super::{
    vector::{Half, clamped, each},
    *,
};
use crate::Instruction;
use std::array::from_fn;

/// Shifts towards element 0 by up to 16 bytes.
#[inline(always)]
pub fn shifted_left<B: Backend>(vector: Value<B, u8, 16>, bytes: Value<B, u8>) -> Value<B, u8, 16> {
    vector.lookup(vector.backend.lanes(from_fn(|lane| lane as u8)) - bytes.splat())
}

#[inline(always)]
pub fn shifted_right<B: Backend>(vector: Value<B, u8, 16>, bytes: Value<B, u8>) -> Value<B, u8, 16> {
    // With 0x70 added, an index past the last lane has its top bit set.
    vector.lookup(vector.backend.lanes(from_fn(|lane| 0x70 + lane as u8)) + bytes.splat())
}

#[inline(always)]
pub fn vsel<M: Machine>(m: &mut M, i: Instruction) {
    let mask = m.vector(i.vc());
    each::<M, u32, 4>(m, i, |a, b| (a & !mask) | (b & mask));
}

#[inline(always)]
pub fn vperm<M: Machine>(m: &mut M, i: Instruction) {
    // Lane numbers run against element numbers: `vb` holds lanes 0 to 15 of the pair.
    let lanes = !m.get_bytes(i.vc()) & 31;
    each(m, i, |a, b| match i.va() == i.vb() {
        true => a.lookup(lanes),
        false => b.lookup(lanes + 0x70) | a.lookup(lanes - 16),
    });
}

#[inline(always)]
pub fn vsldoi<M: Machine>(m: &mut M, i: Instruction) {
    each::<M, u8, 16>(m, i, |a, b| b.shuffle(a, from_fn(|lane| lane + 16 - i.bits(22, 4) as usize)));
}

#[inline(always)]
pub fn shift_bytes<M: Machine>(m: &mut M, i: Instruction, left: bool) {
    each(m, i, |a, b| (if left { shifted_left } else { shifted_right })(a, (b.lane(0) >> 3) & 15));
}

/// The architecture wants the same count in every byte. The Cell shifts each byte by its own.
#[inline(always)]
pub fn shift_bits<M: Machine>(m: &mut M, i: Instruction, left: bool) {
    each::<M, u8, 16>(m, i, |a, b| {
        let neighbours = a.shuffle::<16>(0, from_fn(|lane| if left { (lane + 31) % 32 } else { lane + 1 }));
        let (a, neighbours, count) = (a.cast::<u16>(), neighbours.cast::<u16>(), (b & 7).cast::<u16>());
        (if left { (((a << 8) | neighbours) << count) >> 8 } else { ((neighbours << 8) | a) >> count }).cast()
    });
}

/// The first lane of a half of a vector of `N` lanes.
#[inline(always)]
fn start<const N: usize>(half: Half) -> usize {
    if half == Half::High { N / 2 } else { 0 }
}

#[inline(always)]
pub fn merge<M: Machine, T: Lane, const N: usize>(m: &mut M, i: Instruction, half: Half) {
    each::<M, T, N>(m, i, |a, b| b.shuffle(a, from_fn(|lane| start::<N>(half) + lane / 2 + lane % 2 * N)));
}

#[inline(always)]
pub fn splat<M: Machine, T: Lane, const N: usize>(m: &mut M, i: Instruction) {
    let b = m.vector::<T, N>(i.vb());
    m.set_vector(i.vt(), b.shuffle(b, [N - 1 - i.bits(11, 5) as usize % N; N]));
}

#[inline(always)]
pub fn splat_immediate<M: Machine, T: Lane, const N: usize>(m: &mut M, i: Instruction) {
    m.set_vector(i.vt(), m.backend().lanes([number::<T>(i.signed(11, 5)); N]));
}

/// `va` and `vb` as one vector of twice the lanes.
#[inline(always)]
fn pair<M: Machine, T: Lane, const N: usize, const TWICE: usize>(m: &mut M, i: Instruction) -> Val<M, T, TWICE> {
    let a = m.vector::<T, N>(i.va());
    m.vector::<T, N>(i.vb()).shuffle(a, from_fn(|lane| lane))
}

#[inline(always)]
pub fn pack<M: Machine, Wide: Lane, const N: usize, T: Lane, const TWICE: usize>(
    m: &mut M,
    i: Instruction,
    saturate: bool,
) {
    let wide = pair::<M, Wide, N, TWICE>(m, i);
    let packed = if saturate { clamped::<M, Wide, T, TWICE>(m, wide) } else { wide.cast() };
    m.set_vector(i.vt(), packed);
}

#[inline(always)]
pub fn vpkpx<M: Machine>(m: &mut M, i: Instruction) {
    let pixels = pair::<M, u32, 4, 8>(m, i);
    let packed = ((pixels >> 9) & 0xfc00) | ((pixels >> 6) & 0x3e0) | ((pixels >> 3) & 0x1f);
    m.set_vector(i.vt(), packed.cast::<u16>());
}

#[inline(always)]
fn widened<M: Machine, T: Lane, const N: usize, Wide: Lane, const HALF: usize>(
    m: &mut M,
    i: Instruction,
    half: Half,
) -> Val<M, Wide, HALF> {
    let b = m.vector::<T, N>(i.vb());
    b.shuffle(b, from_fn(|lane| start::<N>(half) + lane)).cast()
}

#[inline(always)]
pub fn unpack<M: Machine, T: Lane, const N: usize, Wide: Lane, const HALF: usize>(
    m: &mut M,
    i: Instruction,
    half: Half,
) {
    let wide = widened::<M, T, N, Wide, HALF>(m, i, half);
    m.set_vector(i.vt(), wide);
}

#[inline(always)]
pub fn unpack_pixels<M: Machine>(m: &mut M, i: Instruction, half: Half) {
    let pixels = widened::<M, i16, 8, u32, 4>(m, i, half);
    let colour = ((pixels << 6) & 0x1f_0000) | ((pixels << 3) & 0x1f00) | (pixels & 0x1f);
    m.set_vector(i.vt(), (pixels & 0xff00_0000) | colour);
}
