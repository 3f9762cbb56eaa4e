//! Operands and sequences that the checkers' own programs share.

use crate::Op;

/// The BO of a branch that is always taken.
pub const ALWAYS: u32 = 20;

/// An `Offset` operand.
pub fn at(base: u32, displacement: u32) -> u32 {
    base << 16 | displacement & 0xffff
}

/// Sets a register to a number below 2^31.
pub fn load_constant(register: u32, value: u32) -> [u32; 2] {
    [Op::Addis.encode(&[register, 0, value >> 16]), Op::Ori.encode(&[register, register, value])]
}
