//! Scalar loads and stores, strings, reservations and `dcbz`.

use super::*;
use crate::{CACHE_LINE, Instruction};
use cellrig_jit::lanes::{Native, Unary};

/// How an address is formed. With `U`, it is also written back to `ra`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(clippy::upper_case_acronyms, reason = "the architecture's names for the forms")]
pub enum Mode {
    D,
    DU,
    DS,
    DSU,
    X,
    XU,
}

#[inline(always)]
pub fn indexed<M: Machine>(m: &mut M, i: Instruction) -> Word<M> {
    let base = base(m, i);
    m.get(i.rb()) + base
}

/// Makes an access and then the update that the mode asks for.
#[inline(always)]
fn access<M: Machine, R>(
    m: &mut M,
    i: Instruction,
    mode: Mode,
    body: impl FnOnce(&mut M, Address<M::Backend>) -> R,
) -> R {
    let update = matches!(mode, Mode::DU | Mode::DSU | Mode::XU);
    let base = if update { m.get(i.ra()) } else { base(m, i) };
    let address = match mode {
        Mode::D | Mode::DU => Address { base, offset: i.si() as i32 },
        Mode::DS | Mode::DSU => Address { base, offset: i.si() as i32 & !3 },
        Mode::X | Mode::XU => (m.get(i.rb()) + base).into(),
    };
    let result = body(m, address);
    if update {
        m.set(i.ra(), address.sum());
    }
    result
}

#[inline(always)]
pub fn load<M: Machine, T: Lane>(m: &mut M, i: Instruction, mode: Mode) {
    let value = access(m, i, mode, |m, at| m.load::<T, 1>(at));
    m.set(i.rt(), value.cast());
}

#[inline(always)]
pub fn store<M: Machine, T: Lane>(m: &mut M, i: Instruction, mode: Mode) {
    let value = m.get(i.rs()).cast::<T>();
    access(m, i, mode, |m, at| m.store(at, value));
}

#[inline(always)]
pub fn load_single<M: Machine>(m: &mut M, i: Instruction, mode: Mode) {
    access(m, i, mode, |m, at| m.load_single(i.ft(), at));
}

#[inline(always)]
pub fn store_single<M: Machine>(m: &mut M, i: Instruction, mode: Mode) {
    access(m, i, mode, |m, at| m.store_single(i.ft(), at));
}

#[inline(always)]
pub fn load_double<M: Machine>(m: &mut M, i: Instruction, mode: Mode) {
    let value = access(m, i, mode, |m, at| m.load(at));
    m.set(i.ft(), value);
}

#[inline(always)]
pub fn store_float<M: Machine, T: Lane>(m: &mut M, i: Instruction, mode: Mode) {
    let value = m.get(i.ft()).cast::<T>();
    access(m, i, mode, |m, at| m.store(at, value));
}

#[inline(always)]
pub fn load_reversed<M: Machine, T: Lane>(m: &mut M, i: Instruction) {
    let value = access(m, i, Mode::X, |m, at| m.load::<T, 1>(at));
    m.set(i.rt(), value.unary(Unary::SwapBytes).cast());
}

#[inline(always)]
pub fn store_reversed<M: Machine, T: Lane>(m: &mut M, i: Instruction) {
    let value = m.get(i.rs()).cast::<T>().unary(Unary::SwapBytes);
    access(m, i, Mode::X, |m, at| m.store(at, value));
}

/// The registers from `rt` up, each with the address of its word.
#[inline(always)]
fn multiple<M: Machine>(m: &mut M, i: Instruction) -> impl Iterator<Item = (Reg, Address<M::Backend>)> + use<M> {
    let base = base(m, i);
    (i.bits(6, 5)..32)
        .zip((i.si() as i32..).step_by(4))
        .map(move |(index, offset)| (Reg::gpr(index), Address { base, offset }))
}

#[inline(always)]
pub fn lmw<M: Machine>(m: &mut M, i: Instruction) {
    for (register, at) in multiple(m, i) {
        let word = m.load::<u32, 1>(at);
        m.set(register, word.cast());
    }
}

#[inline(always)]
pub fn stmw<M: Machine>(m: &mut M, i: Instruction) {
    for (register, at) in multiple(m, i) {
        let word = m.get(register).cast::<u32>();
        m.store(at, word);
    }
}

/// Each byte of a string: its address, its register, and its shift there. Registers wrap from 31 to 0.
fn string(
    m: &mut Interpreter,
    i: Instruction,
    by_register: bool,
) -> impl Iterator<Item = (Address<Native>, Reg, u64)> + use<> {
    let (base, length) = match by_register {
        true => (indexed(m, i), m.get(Reg::BYTE_COUNT).get() as u32),
        false => (base(m, i), (i.bits(16, 5) + 31) % 32 + 1),
    };
    (0..length).map(move |index| {
        (Address { base, offset: index as i32 }, Reg::gpr(i.bits(6, 5) + index / 4), u64::from(24 - index % 4 * 8))
    })
}

pub fn load_string(m: &mut Interpreter, i: Instruction, by_register: bool) {
    for (at, register, shift) in string(m, i, by_register) {
        let byte = m.load::<u8, 1>(at).cast::<u64>() << shift;
        let earlier = if shift == 24 { m.word(0) } else { m.get(register) };
        m.set(register, earlier | byte);
    }
}

pub fn store_string(m: &mut Interpreter, i: Instruction, by_register: bool) {
    for (at, register, shift) in string(m, i, by_register) {
        let byte = (m.get(register) >> shift).cast::<u8>();
        m.store(at, byte);
    }
}

#[inline(always)]
fn aligned<M: Machine, T: Lane>(m: &mut M, i: Instruction) -> Word<M> {
    let address = indexed(m, i);
    m.fault_if((address & (size_of::<T>() as u64 - 1)).ne(0), FaultKind::Alignment, address);
    address
}

#[inline(always)]
pub fn load_and_reserve<M: Machine, T: Lane>(m: &mut M, i: Instruction) {
    let address = aligned::<M, T>(m, i);
    let value = m.load::<T, 1>(address);
    m.set(Reg::RESERVATION, address | 1);
    m.set(i.rt(), value.cast());
}

/// On the Cell any reservation will do, even one on another address.
#[inline(always)]
pub fn store_conditional<M: Machine, T: Lane>(m: &mut M, i: Instruction) {
    let address = aligned::<M, T>(m, i);
    let (reserved, value, summary) = (m.get(Reg::RESERVATION).ne(0), m.get(i.rs()), m.get(Reg::SUMMARY));
    m.store_if(Some(reserved), address.into(), value.cast::<T>());
    m.set(Reg::RESERVATION, m.word(0));
    let line = (address >> u64::from(CACHE_LINE.ilog2())) & 63;
    let lines = m.get(Reg::CONDITIONAL_STORES) | (reserved.cast::<u64>() << line);
    m.set(Reg::CONDITIONAL_STORES, lines);
    m.set(Reg::cr(0), (reserved.cast::<u64>() << 1) | summary);
}

#[inline(always)]
pub fn dcbz<M: Machine>(m: &mut M, i: Instruction) {
    let base = indexed(m, i) & !u64::from(CACHE_LINE - 1);
    for offset in (0..CACHE_LINE as i32).step_by(16) {
        m.store(Address { base, offset }, m.backend().lanes([0u8; 16]));
    }
}
