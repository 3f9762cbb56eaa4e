//! The bits of FPSCR.

pub const FX: u32 = 1 << 31;
const FEX: u32 = 1 << 30;
const VX: u32 = 1 << 29;
pub const OX: u32 = 1 << 28;
pub const UX: u32 = 1 << 27;
pub const ZX: u32 = 1 << 26;
pub const XX: u32 = 1 << 25;
pub const VXSNAN: u32 = 1 << 24;
pub const VXISI: u32 = 1 << 23;
pub const VXIDI: u32 = 1 << 22;
pub const VXZDZ: u32 = 1 << 21;
pub const VXIMZ: u32 = 1 << 20;
pub const VXVC: u32 = 1 << 19;
pub const FR: u32 = 1 << 18;
pub const FI: u32 = 1 << 17;
pub const FPRF: u32 = 0x1f << CLASS_SHIFT;
pub const FPCC: u32 = 0xf << CLASS_SHIFT;
pub const CLASS_SHIFT: u32 = 12;
const VXSOFT: u32 = 1 << 10;
pub const VXSQRT: u32 = 1 << 9;
pub const VXCVI: u32 = 1 << 8;
pub const VE: u32 = 1 << 7;
pub const OE: u32 = 1 << 6;
pub const UE: u32 = 1 << 5;
pub const ZE: u32 = 1 << 4;
pub const ENABLES: u32 = 0xf8;
/// The rounding mode, and its values.
pub const ROUNDING: u32 = 3;
pub const TO_NEAREST: u32 = 0;
pub const TOWARDS_ZERO: u32 = 1;
pub const UPWARDS: u32 = 2;
pub const DOWNWARDS: u32 = 3;

pub const INVALID: u32 = VXSNAN | VXISI | VXIDI | VXZDZ | VXIMZ | VXVC | VXSOFT | VXSQRT | VXCVI;
pub const EXCEPTIONS: u32 = INVALID | OX | UX | ZX | XX;
/// With one of these set, an operation may leave its target and FPRF as they were.
pub const SUPPRESSING: u32 = VE | ZE;
/// Optimized code does not run while one of these is set: each changes results.
pub const UNUSUAL: u32 = SUPPRESSING | OE | UE;
/// The reserved bit and NI, which the Cell lacks.
pub const ABSENT: u32 = 1 << 11 | 1 << 2;
/// With the two summaries, which are worked out when read.
pub const UNWRITABLE: u32 = ABSENT | FEX | VX;

/// Sets bits, and FX too if one of them is an exception that was clear.
pub fn raise(fpscr: u32, bits: u32) -> u32 {
    fpscr | bits | if bits & EXCEPTIONS & !fpscr != 0 { FX } else { 0 }
}

pub fn with_summaries(mut fpscr: u32) -> u32 {
    if fpscr & INVALID != 0 {
        fpscr |= VX;
    }
    // Each enable bit is 22 places below its exception.
    fpscr | if fpscr >> 22 & fpscr & ENABLES != 0 { FEX } else { 0 }
}
