//! Scalar floating point. The arithmetic itself is in [`fpu`].

use super::*;
use crate::{
    Instruction, Registers,
    fpu::{self, status},
};

/// What a move does to the sign bit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Keep,
    Flip,
    Clear,
    Set,
}

impl Sign {
    /// Changes no other bit, even of a NaN.
    #[inline(always)]
    pub fn apply<B: Backend, T: Lane>(self, value: Value<B, T>) -> Value<B, T> {
        match self {
            Self::Keep => value,
            Self::Flip => -value,
            Self::Clear => value.abs(),
            Self::Set => -value.abs(),
        }
    }
}

/// Runs a primitive on this machine, or with the record bit, which needs all of FPSCR, natively.
macro_rules! recording {
    ($i:ident, $m:ident.$primitive:ident($($argument:expr),*)) => {
        match $i.rc() {
            false => $m.$primitive($($argument),*),
            true => $m.natively(|m| {
                m.$primitive($($argument),*);
                record(m.registers());
            }),
        }
    };
}

#[inline(always)]
pub fn arithmetic<M: Machine>(m: &mut M, i: Instruction, operation: Operation) {
    recording!(i, m.float(operation, i.ft(), [i.fa(), i.fb(), i.fc()]));
}

#[inline(always)]
pub fn copy<M: Machine>(m: &mut M, i: Instruction, sign: Sign) {
    recording!(i, m.copy_float(i.ft(), i.fb(), sign));
}

#[inline(always)]
pub fn fsel<M: Machine>(m: &mut M, i: Instruction) {
    recording!(i, m.select_float(i.ft(), [i.fa(), i.fc(), i.fb()]));
}

fn record(registers: &mut Registers) {
    registers.cr[1] = (registers.fpscr() >> 28).into();
}

/// Replaces FPSCR with a function of it.
#[inline(always)]
fn with_status<M: Machine>(m: &mut M, records: bool, body: impl FnOnce(&mut Interpreter, u32) -> u32) {
    m.natively(|m| {
        let before = m.registers().fpscr();
        let after = body(m, before);
        fpu::write_status(m.registers(), after);
        if records {
            record(m.registers());
        }
    });
}

#[inline(always)]
pub fn mffs<M: Machine>(m: &mut M, i: Instruction) {
    with_status(m, i.rc(), |m, fpscr| {
        // The architecture leaves the upper half undefined. On the Cell it makes a quiet NaN.
        m.set(i.ft(), m.word(0xfff8_0000 << 32 | u64::from(fpscr)));
        fpscr
    });
}

#[inline(always)]
pub fn mcrfs<M: Machine>(m: &mut M, i: Instruction) {
    let shift = 28 - 4 * i.bits(11, 3);
    with_status(m, false, |m, fpscr| {
        m.set(i.bf(), m.word((fpscr >> shift & 15).into()));
        fpscr & !(15 << shift & (status::EXCEPTIONS | status::FX))
    });
}

#[inline(always)]
pub fn mtfsf<M: Machine>(m: &mut M, i: Instruction) {
    with_status(m, i.rc(), |m, fpscr| {
        let mask = (7..15).fold(0, |mask, bit| mask << 4 | (15 * i.bits(bit, 1)));
        fpscr & !mask | m.get(i.fb()).get() as u32 & mask
    });
}

#[inline(always)]
pub fn mtfsfi<M: Machine>(m: &mut M, i: Instruction) {
    let shift = 28 - 4 * i.bits(6, 3);
    with_status(m, i.rc(), |_, fpscr| fpscr & !(15 << shift) | i.bits(16, 4) << shift);
}

#[inline(always)]
pub fn mtfsb<M: Machine>(m: &mut M, i: Instruction, set: bool) {
    let bit = 1 << (31 - i.bits(6, 5));
    with_status(m, i.rc(), |_, fpscr| if set { status::raise(fpscr, bit) } else { fpscr & !bit });
}
