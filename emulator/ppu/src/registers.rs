//! A thread's registers, and one numbering of all of them for sets and tables.

use crate::fpu;
use serde::{Deserialize, Serialize};
use std::{fmt, mem::offset_of, ops};

/// See [`Registers::spoil_stale`]. It is a signalling NaN, so that no arithmetic gives it.
const SPOILT: u64 = 0xfff5_7a1e_57a1_e0ff;

/// A register, or a part of one that instructions read and write on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reg(u8);

impl Reg {
    pub const LR: Self = Self::at(offset_of!(Registers, lr));
    pub const CTR: Self = Self::at(offset_of!(Registers, ctr));
    pub const CARRY: Self = Self::at(offset_of!(Registers, carry));
    pub const OVERFLOW: Self = Self::at(offset_of!(Registers, overflow));
    pub const SUMMARY: Self = Self::at(offset_of!(Registers, summary));
    pub const BYTE_COUNT: Self = Self::at(offset_of!(Registers, byte_count));
    pub const VRSAVE: Self = Self::at(offset_of!(Registers, vrsave));
    pub const NON_JAVA: Self = Self::at(offset_of!(Registers, non_java));
    pub const RESERVATION: Self = Self::at(offset_of!(Registers, reservation));
    pub const CONDITIONAL_STORES: Self = Self::at(offset_of!(Registers, conditional_stores));
    pub const LAST_COMPARE: Self = Self::at(offset_of!(Registers, last_compare));
    pub const LAST_OPERATION: Self = Self::at(offset_of!(Registers, last_operation));
    pub const SATURATION: Self = Self(Self::WORDS + 32);
    /// Registers below this number hold 64 bits, and the rest 128.
    const WORDS: u8 = Self::at(offset_of!(Registers, vr)).0;

    const fn at(offset: usize) -> Self {
        Self((offset / 8) as u8)
    }

    pub const fn gpr(index: u32) -> Self {
        Self(index as u8 % 32)
    }

    pub const fn fpr(index: u32) -> Self {
        Self(32 + index as u8 % 32)
    }

    /// A four-bit field of the condition register.
    pub const fn cr(field: u32) -> Self {
        Self(64 + field as u8 % 8)
    }

    pub const fn vr(index: u32) -> Self {
        Self(Self::WORDS + index as u8 % 32)
    }

    pub(crate) const fn last_operand(index: usize) -> Self {
        Self::at(offset_of!(Registers, last_operands) + 8 * index)
    }

    /// Its number in a file such as [`Reg::gpr`], if it is of that file.
    pub(crate) fn number_in(self, file: fn(u32) -> Self) -> Option<u32> {
        (0..32).find(|&index| file(index) == self)
    }

    pub const fn is_float(self) -> bool {
        self.0 / 32 == 1
    }

    pub const fn is_vector(self) -> bool {
        self.0 >= Self::WORDS
    }

    /// Its place in [`Registers`].
    pub(crate) const fn offset(self) -> usize {
        if self.is_vector() { 16 * self.0 as usize - 8 * Self::WORDS as usize } else { 8 * self.0 as usize }
    }
}

/// A set of [`Reg`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[repr(transparent)]
pub struct RegSet(pub(crate) u128);

impl RegSet {
    pub const NONE: Self = Self(0);
    /// Without the padding that may lie before the vectors.
    pub const ALL: Self = Self(((2 << Reg::last_operand(2).0) - 1) | ((2 << Reg::SATURATION.0) - (1 << Reg::WORDS)));
    pub const FIELDS: Self = Self(0xff << 64);
    /// The record from which FPSCR's result bits are worked out when somebody reads them.
    pub const FLOAT_RECORD: Self = Self(0x1f << Reg::LAST_COMPARE.0);

    pub const fn of(registers: &[Reg]) -> Self {
        match registers {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << first.0 | Self::of(rest).0),
        }
    }

    pub fn contains(self, register: Reg) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn insert(&mut self, register: Reg) {
        self.0 |= 1 << register.0;
    }

    pub fn remove(&mut self, register: Reg) {
        self.0 &= !(1 << register.0);
    }

    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let first = (self.0 != 0).then_some(Reg(self.0.trailing_zeros() as u8))?;
            self.remove(first);
            Some(first)
        })
    }
}

macro_rules! set_operators {
    ($($operator:ident::$method:ident = |$a:ident, $b:ident| $bits:expr;)*) => {$(
        impl ops::$operator for RegSet {
            type Output = Self;

            fn $method(self, Self($b): Self) -> Self {
                let $a = self.0;
                Self($bits)
            }
        }
    )*};
}

set_operators! {
    BitOr::bitor = |a, b| a | b;
    BitAnd::bitand = |a, b| a & b;
    Sub::sub = |a, b| a & !b;
}

/// Everything that a thread can observe of its processor. The order of the fields gives [`Reg`] its numbers.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Registers {
    pub gpr: [u64; 32],
    /// The bits of doubles.
    pub fpr: [u64; 32],
    pub(crate) cr: [u64; 8],
    pub lr: u64,
    pub ctr: u64,
    carry: u64,
    overflow: u64,
    summary: u64,
    pub(crate) byte_count: u64,
    pub vrsave: u64,
    pub(crate) non_java: u64,
    /// The reserved address with its lowest bit set, or zero.
    pub(crate) reservation: u64,
    /// The lines that conditional stores have written to, each as bit `line % 64`, for the SPUs' reservations.
    pub(crate) conditional_stores: u64,
    /// Every word before the vectors is a [`Reg`], so none may be padding.
    _filler: u64,
    /// What FPSCR has yet to take in: see [`fpu`].
    pub(crate) last_compare: u64,
    pub(crate) last_operation: u64,
    pub(crate) last_operands: [u64; 3],
    /// Element 0 is in the most significant bits.
    pub vr: [u128; 32],
    /// Any set bit stands for VSCR's SAT.
    saturation: u128,
    /// After a slice: registers that compiled code did not write back, because the thread overwrites
    /// them before it reads them.
    pub stale: RegSet,
    pub(crate) status: u32,
    pub pc: u32,
}

const _: () = assert!(offset_of!(Registers, vr) == offset_of!(Registers, last_operands) + size_of::<[u64; 3]>());

impl Default for Registers {
    /// As a new thread has them: zero, but for VSCR's NJ.
    fn default() -> Self {
        // SAFETY: every field is made of integers.
        Self { non_java: 1, ..unsafe { std::mem::zeroed() } }
    }
}

impl Registers {
    pub fn cr(&self) -> u32 {
        self.cr.iter().fold(0, |cr, &field| cr << 4 | field as u32)
    }

    pub fn set_cr(&mut self, cr: u32) {
        self.cr = std::array::from_fn(|field| u64::from(cr >> (28 - 4 * field) & 15));
    }

    pub fn xer(&self) -> u32 {
        (self.summary << 31 | self.overflow << 30 | self.carry << 29 | self.byte_count) as u32
    }

    pub fn set_xer(&mut self, xer: u32) {
        [self.summary, self.overflow, self.carry] = [31, 30, 29].map(|bit| u64::from(xer >> bit & 1));
        self.byte_count = u64::from(xer & 0x7f);
    }

    pub fn vscr(&self) -> u32 {
        (self.non_java as u32) << 16 | u32::from(self.saturation != 0)
    }

    pub fn set_vscr(&mut self, vscr: u32) {
        (self.non_java, self.saturation) = ((vscr >> 16 & 1).into(), (vscr & 1).into());
    }

    pub fn fpscr(&self) -> u32 {
        fpu::read_status(self)
    }

    pub fn set_fpscr(&mut self, fpscr: u32) {
        fpu::write_status(self, fpscr);
    }

    /// Gives the stale registers a value by which they are known again for as long as they stay stale,
    /// whichever engine goes on.
    #[inline]
    pub(crate) fn spoil_stale(&mut self) {
        for register in std::mem::take(&mut self.stale).iter() {
            *self.low_word(register) = SPOILT;
        }
    }

    pub(crate) fn find_stale(&mut self) {
        for register in RegSet::ALL.iter() {
            if *self.low_word(register) == SPOILT {
                self.stale.insert(register);
            }
        }
    }

    fn low_word(&mut self, register: Reg) -> &mut u64 {
        // SAFETY: every `Reg` lies in the structure, aligned.
        unsafe { &mut *(&raw mut *self).byte_add(register.offset()).cast() }
    }

    /// Each architectural register's name, its value and its parts.
    pub fn named(&self) -> impl Iterator<Item = (String, u128, RegSet)> {
        let one = |name: String, value: u128, register| (name, value, RegSet::of(&[register]));
        let gprs = (0..).zip(self.gpr).map(move |(n, value)| one(format!("r{n}"), value.into(), Reg::gpr(n)));
        let fprs = (0..).zip(self.fpr).map(move |(n, value)| one(format!("f{n}"), value.into(), Reg::fpr(n)));
        let vrs = (0..).zip(self.vr).map(move |(n, value)| one(format!("v{n}"), value, Reg::vr(n)));
        let fields = (0..).zip(self.cr).map(move |(n, value)| one(format!("cr{n}"), value.into(), Reg::cr(n)));
        let others = [
            ("pc", self.pc.into(), RegSet::NONE),
            ("lr", self.lr, RegSet::of(&[Reg::LR])),
            ("ctr", self.ctr, RegSet::of(&[Reg::CTR])),
            ("xer", self.xer().into(), RegSet::of(&[Reg::SUMMARY, Reg::OVERFLOW, Reg::CARRY, Reg::BYTE_COUNT])),
            ("fpscr", self.fpscr().into(), RegSet::FLOAT_RECORD),
            ("vscr", self.vscr().into(), RegSet::of(&[Reg::NON_JAVA, Reg::SATURATION])),
            ("vrsave", self.vrsave, RegSet::of(&[Reg::VRSAVE])),
        ];
        let others = others.into_iter().map(|(name, value, parts)| (name.to_owned(), value.into(), parts));
        others.chain(fields).chain(gprs).chain(fprs).chain(vrs)
    }
}

impl fmt::Display for Registers {
    /// One register a line, leaving out stale ones and float and vector registers that are zero.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (name, value, parts) in self.named().filter(|(_, _, parts)| (*parts & self.stale).is_empty()) {
            let (float, vector) = (parts.iter().any(Reg::is_float), parts.iter().next().is_some_and(Reg::is_vector));
            if value != 0 || !(float || vector) {
                writeln!(f, "{name:<6} {value:#0width$x}", width = if vector { 34 } else { 18 })?;
            }
        }
        Ok(())
    }
}
