//! Vector loads and stores. Each touches only the aligned 16 bytes that hold its address.

use super::{
    memory::indexed,
    permute::{shifted_left, shifted_right},
    *,
};
use crate::Instruction;
use std::array::from_fn;

/// The aligned address, and the address's offset from it.
#[inline(always)]
fn split<M: Machine>(m: &mut M, i: Instruction) -> (Address<M::Backend>, Val<M, u8>) {
    let address = indexed(m, i);
    ((address & !15).into(), address.cast::<u8>() & 15)
}

/// Also the element loads, which leave the other elements undefined: the Cell loads them all.
#[inline(always)]
pub fn load<M: Machine>(m: &mut M, i: Instruction) {
    let (at, _) = split(m, i);
    let vector = m.load(at);
    m.set_bytes(i.vt(), vector);
}

#[inline(always)]
pub fn load_left<M: Machine>(m: &mut M, i: Instruction) {
    let (at, offset) = split(m, i);
    let vector = m.load(at);
    m.set_bytes(i.vt(), shifted_left(vector, offset));
}

#[inline(always)]
pub fn load_right<M: Machine>(m: &mut M, i: Instruction) {
    let (at, offset) = split(m, i);
    let vector = m.load_if(Some(offset.ne(0)), at);
    m.set_bytes(i.vt(), shifted_right(vector, -offset + 16));
}

#[inline(always)]
pub fn lvsl<M: Machine>(m: &mut M, i: Instruction) {
    let (_, offset) = split(m, i);
    m.set_bytes(i.vt(), m.backend().lanes(from_fn(|lane| 15 - lane as u8)) + offset.splat());
}

#[inline(always)]
pub fn lvsr<M: Machine>(m: &mut M, i: Instruction) {
    let (_, offset) = split(m, i);
    m.set_bytes(i.vt(), m.backend().lanes(from_fn(|lane| 31 - lane as u8)) - offset.splat());
}

#[inline(always)]
pub fn store<M: Machine>(m: &mut M, i: Instruction) {
    let ((at, _), vector) = (split(m, i), m.get_bytes(i.vt()));
    m.store(at, vector);
}

#[inline(always)]
pub fn store_element<M: Machine, T: Lane, const N: usize>(m: &mut M, i: Instruction) {
    let address = indexed(m, i) & !(size_of::<T>() as u64 - 1);
    let element = shifted_left(m.get_bytes(i.vt()), address.cast::<u8>() & 15).bits::<T, N>().lane(N - 1);
    m.store(address, element);
}

#[inline(always)]
pub fn store_left<M: Machine>(m: &mut M, i: Instruction) {
    let (at, offset) = split(m, i);
    store_part(m, i, None, at, |vector| shifted_right(vector, offset));
}

#[inline(always)]
pub fn store_right<M: Machine>(m: &mut M, i: Instruction) {
    let (at, offset) = split(m, i);
    store_part(m, i, Some(offset.ne(0)), at, |vector| shifted_left(vector, -offset + 16));
}

/// Stores the bytes that `shift` keeps. The others are written back as they were, which no thread can see.
#[inline(always)]
fn store_part<M: Machine>(
    m: &mut M,
    i: Instruction,
    condition: Option<Bit<M>>,
    at: Address<M::Backend>,
    shift: impl Fn(Bytes<M>) -> Bytes<M>,
) {
    let kept = m.load_if(condition, at) & !shift(m.backend().lanes([0xff; 16]));
    let vector = shift(m.get_bytes(i.vt()));
    m.store_if(condition, at, kept | vector);
}
