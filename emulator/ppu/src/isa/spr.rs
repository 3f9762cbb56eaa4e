//! The numbers of the special registers that a program can use.

pub const XER: u32 = 1;
pub const LR: u32 = 8;
pub const CTR: u32 = 9;
pub const VRSAVE: u32 = 256;
pub const TIME_BASE: u32 = 268;
pub const TIME_BASE_UPPER: u32 = 269;
