//! The host's float mode. Optimized code borrows it, and gives it back before any Rust code computes.
//!
//! Scalar arithmetic wants the guest's rounding, and while XX is clear, the host's inexact flag to itself.
//! Vector arithmetic wants rounding to nearest, and denormals flushed as NJ says. Nearly always one mode
//! serves both; otherwise the mode changes whenever the kind of arithmetic does.

use super::status::{self, OX, ROUNDING, TO_NEAREST, XX};
use crate::Registers;
use std::arch::asm;

/// The kinds of arithmetic that the host's mode suits now. With none, it is the default mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct HostMode(pub u8);

impl HostMode {
    pub const DEFAULT: Self = Self(0);
    pub const SCALAR: Self = Self(1);
    pub const VECTOR: Self = Self(2);
    const BOTH: Self = Self(3);

    /// Changes to a mode that suits `wanted`.
    pub fn change(&mut self, wanted: Self, registers: &mut Registers) {
        // An overflow matters too: rounded towards zero, it leaves no infinity for compiled code to notice.
        if *self == Self::SCALAR {
            let rounds_to_nearest = registers.status & ROUNDING == TO_NEAREST;
            registers.status = status::raise(registers.status, raised() & if rounds_to_nearest { XX } else { XX | OX });
        }
        let serves_both = registers.status & (XX | ROUNDING) == XX;
        *self = if wanted != Self::DEFAULT && serves_both { Self::BOTH } else { wanted };
        let rounding = if *self == Self::SCALAR { registers.status & ROUNDING } else { TO_NEAREST };
        set(rounding, self.0 & Self::VECTOR.0 != 0 && registers.non_java != 0);
    }

    /// Goes back to the default mode, and returns the one that it left.
    #[inline]
    pub fn restore(&mut self, registers: &mut Registers) -> Self {
        let left = *self;
        if left != Self::DEFAULT {
            self.change(Self::DEFAULT, registers);
        }
        left
    }
}

/// The host's inexact and overflow flags, as FPSCR's.
#[cfg(target_arch = "x86_64")]
fn raised() -> u32 {
    let mut mxcsr = 0u32;
    // SAFETY: it only writes the local.
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut mxcsr, options(nostack)) };
    ((mxcsr >> 5 & 1) * XX) | ((mxcsr >> 3 & 1) * OX)
}

/// Sets a guest rounding mode and the flushing of denormals, and clears the flags.
#[cfg(target_arch = "x86_64")]
fn set(rounding: u32, flush: bool) {
    const ALL_MASKED: u32 = 0x1f80;
    const FLUSH_RESULTS_AND_OPERANDS: u32 = 0x8040;
    let mxcsr = ALL_MASKED | [0, 3, 2, 1][rounding as usize] << 13 | if flush { FLUSH_RESULTS_AND_OPERANDS } else { 0 };
    // SAFETY: exceptions stay masked, and no Rust code computes with floats until the default is back.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mxcsr, options(nostack)) };
}

#[cfg(target_arch = "aarch64")]
fn raised() -> u32 {
    let fpsr: u64;
    // SAFETY: it only reads a status register.
    unsafe { asm!("mrs {}, fpsr", out(reg) fpsr, options(nostack)) };
    ((fpsr as u32 >> 4 & 1) * XX) | ((fpsr as u32 >> 2 & 1) * OX)
}

#[cfg(target_arch = "aarch64")]
fn set(rounding: u32, flush: bool) {
    let fpcr = [0u64, 3, 1, 2][rounding as usize] << 22 | u64::from(flush) << 24;
    // SAFETY: as on x86-64.
    unsafe { asm!("msr fpcr, {}; msr fpsr, xzr", in(reg) fpcr, options(nostack)) };
}
