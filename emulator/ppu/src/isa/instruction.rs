//! The fields of an instruction word, named as the architecture names them.

use crate::Reg;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Instruction(pub u32);

macro_rules! registers {
    ($($name:ident = $file:ident($first:literal);)*) => {$(
        #[inline(always)]
        pub const fn $name(self) -> Reg {
            Reg::$file(self.bits($first, 5))
        }
    )*};
}

impl Instruction {
    /// `width` bits from bit `first`, where bit 0 is the most significant.
    #[inline(always)]
    pub const fn bits(self, first: u32, width: u32) -> u32 {
        self.0 << first >> (32 - width)
    }

    #[inline(always)]
    pub const fn signed(self, first: u32, width: u32) -> i64 {
        ((self.0 << first) as i32 >> (32 - width)) as i64
    }

    #[inline(always)]
    pub const fn bit(self, bit: u32) -> bool {
        self.bits(bit, 1) != 0
    }

    registers! {
        rt = gpr(6);
        rs = gpr(6);
        ra = gpr(11);
        rb = gpr(16);
        ft = fpr(6);
        fa = fpr(11);
        fb = fpr(16);
        fc = fpr(21);
        vt = vr(6);
        va = vr(11);
        vb = vr(16);
        vc = vr(21);
    }

    /// The condition field that a compare writes.
    #[inline(always)]
    pub const fn bf(self) -> Reg {
        Reg::cr(self.bits(6, 3))
    }

    #[inline(always)]
    pub const fn si(self) -> u64 {
        self.signed(16, 16) as u64
    }

    #[inline(always)]
    pub const fn ui(self) -> u64 {
        self.bits(16, 16) as u64
    }

    /// Whether to record the result in a condition field, or for a branch, to link.
    #[inline(always)]
    pub const fn rc(self) -> bool {
        self.bit(31)
    }

    #[inline(always)]
    pub const fn oe(self) -> bool {
        self.bit(21)
    }

    /// Whether a vector compare records its result in CR6.
    #[inline(always)]
    pub const fn vector_rc(self) -> bool {
        self.bit(21)
    }

    /// A doubleword shift count, whose top bit is kept apart.
    #[inline(always)]
    pub const fn sh6(self) -> u32 {
        self.bits(30, 1) << 5 | self.bits(16, 5)
    }

    /// A doubleword mask's first or last bit.
    #[inline(always)]
    pub const fn mask6(self) -> u32 {
        self.bits(26, 1) << 5 | self.bits(21, 5)
    }

    #[inline(always)]
    pub const fn spr(self) -> u32 {
        self.bits(16, 5) << 5 | self.bits(11, 5)
    }

    /// Where a branch at `pc` goes, if its displacement starts at bit `first`.
    #[inline(always)]
    pub const fn target(self, first: u32, pc: u32) -> u32 {
        (self.signed(first, 32 - first) as u32 & !3).wrapping_add(if self.bit(30) { 0 } else { pc })
    }
}
