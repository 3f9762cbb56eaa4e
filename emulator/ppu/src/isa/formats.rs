//! The vocabulary of the table: its macro, the instruction formats and the common operands.

use super::Operand::{self, *};

/// Defines [`Op`](super::Op), its rows, and for each a type in `meanings`.
macro_rules! isa {
    (|$m:ident, $i:ident| $($op:ident $mnemonic:literal $encoding:expr, $operands:expr => $body:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum Op {
            $($op,)*
        }

        pub(super) const ROWS: &[Row] = &[$(
            Row { op: Op::$op, mnemonic: $mnemonic, opcode: $encoding.0, mask: $encoding.1, operands: &$operands },
        )*];

        pub(crate) mod meanings {
            $(pub struct $op;)*
        }

        $(impl Meaning for meanings::$op {
            #[inline(always)]
            #[allow(unused_variables, reason = "hints use neither the machine nor their operands")]
            fn execute<M: Machine>($m: &mut M, $i: Instruction) -> Flow<M::Backend> {
                Flow::from($body)
            }
        })*

        impl Op {
            pub(crate) fn visit<V: Visitor>(self) -> V::Output {
                match self {
                    $(Self::$op => V::row::<meanings::$op>(),)*
                }
            }
        }
    };
}

pub(super) use isa;

/// A word with every operand zero, and the bits of it that decoding looks at.
type Encoding = (u32, u32);

pub const PRIMARY: u32 = 63 << 26;

pub const fn d(primary: u32) -> Encoding {
    (primary << 26, PRIMARY)
}

/// An extended opcode of `width` bits from bit `first`.
pub const fn extended(primary: u32, opcode: u32, first: u32, width: u32) -> Encoding {
    let field = Unsigned(first, width);
    (primary << 26 | field.encode(opcode), PRIMARY | field.mask())
}

pub const fn x(primary: u32, opcode: u32) -> Encoding {
    extended(primary, opcode, 21, 10)
}

pub const fn xo(opcode: u32) -> Encoding {
    extended(31, opcode, 22, 9)
}

pub const fn a(primary: u32, opcode: u32) -> Encoding {
    extended(primary, opcode, 26, 5)
}

pub const fn vx(opcode: u32) -> Encoding {
    extended(4, opcode, 21, 11)
}

pub const fn vc(opcode: u32) -> Encoding {
    extended(4, opcode, 22, 10)
}

pub const fn va(opcode: u32) -> Encoding {
    extended(4, opcode, 26, 6)
}

/// For instructions that exist only with the record bit set.
pub const fn recording((opcode, mask): Encoding) -> Encoding {
    (opcode | 1, mask | 1)
}

pub const RT: Operand = Gpr(6);
pub const RA: Operand = Gpr(11);
pub const RB: Operand = Gpr(16);
pub const FT: Operand = Fpr(6);
pub const FA: Operand = Fpr(11);
pub const FB: Operand = Fpr(16);
pub const FC: Operand = Fpr(21);
pub const VT: Operand = Vr(6);
pub const VA: Operand = Vr(11);
pub const VB: Operand = Vr(16);
pub const VC: Operand = Vr(21);
pub const BF: Operand = Field(6);
pub const BO: Operand = Unsigned(6, 5);
pub const BI: Operand = Unsigned(11, 5);
pub const SH: Operand = Unsigned(16, 5);
pub const MB: Operand = Unsigned(21, 5);
pub const ME: Operand = Unsigned(26, 5);
pub const L: Operand = Unsigned(10, 1);
/// Makes `mfcr` and `mtcrf` their one-field forms, `mfocrf` and `mtocrf`.
pub const ONE: Operand = Unsigned(11, 1);
pub const FXM: Operand = Unsigned(12, 8);
pub const SI: Operand = Signed(16, 16);
pub const UI: Operand = Unsigned(16, 16);
pub const D: Operand = Offset(16);
pub const DS: Operand = Offset(14);
pub const V3: [Operand; 3] = [VT, VA, VB];
pub const V4: [Operand; 4] = [VT, VA, VB, VC];
pub const VCMP: [Operand; 4] = [VT, VA, VB, VectorRc];
