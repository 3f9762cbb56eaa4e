//! Operands: where each sits in the word, and how it is written.

use super::{Instruction, Op, decode};

/// One operand of a table row. `Rc`, `Oe`, `VectorRc`, `Link` and `Absolute` are suffixes of the mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A general, float or vector register in the five bits from this one.
    Gpr(u32),
    Fpr(u32),
    Vr(u32),
    /// `ra`, where register 0 stands for zero.
    Base,
    /// A displacement of this many bits from `Base`, scaled to 16 bits.
    Offset(u32),
    /// A condition field in the three bits from this one.
    Field(u32),
    /// A number's first bit and width.
    Unsigned(u32, u32),
    Signed(u32, u32),
    Shift6,
    Mask6,
    Spr,
    /// A branch displacement from this bit to bit 29.
    Target(u32),
    Rc,
    Oe,
    VectorRc,
    Link,
    Absolute,
}

const fn span(first: u32, width: u32) -> u32 {
    u32::MAX << (32 - width) >> first
}

impl Operand {
    /// The bits of the word that the operand occupies.
    pub const fn mask(self) -> u32 {
        match self {
            Self::Gpr(first) | Self::Fpr(first) | Self::Vr(first) => span(first, 5),
            Self::Base => span(11, 5),
            Self::Offset(width) => span(11, 5 + width),
            Self::Field(first) => span(first, 3),
            Self::Unsigned(first, width) | Self::Signed(first, width) => span(first, width),
            Self::Shift6 => span(16, 5) | span(30, 1),
            Self::Mask6 => span(21, 6),
            Self::Spr => span(11, 10),
            Self::Target(first) => span(first, 30 - first),
            Self::Rc | Self::Link => span(31, 1),
            Self::Oe | Self::VectorRc => span(21, 1),
            Self::Absolute => span(30, 1),
        }
    }

    pub const fn suffix(self) -> Option<&'static str> {
        match self {
            Self::Rc | Self::VectorRc => Some("."),
            Self::Oe => Some("o"),
            Self::Link => Some("l"),
            Self::Absolute => Some("a"),
            _ => None,
        }
    }

    /// The bits that give the operand this value. An `Offset` takes its displacement plus its base
    /// register times 65536, and a `Target` its displacement.
    pub const fn encode(self, value: u32) -> u32 {
        self.mask()
            & match self {
                Self::Offset(_) | Self::Target(_) => value,
                Self::Shift6 => (value & 31) << 11 | (value >> 5 & 1) << 1,
                Self::Mask6 => (value & 31) << 6 | (value & 32),
                Self::Spr => (value & 31) << 16 | (value >> 5 & 31) << 11,
                _ => value << self.mask().trailing_zeros(),
            }
    }

    fn text(self, i: Instruction, pc: u32) -> String {
        match self {
            Self::Gpr(first) => format!("r{}", i.bits(first, 5)),
            Self::Fpr(first) => format!("f{}", i.bits(first, 5)),
            Self::Vr(first) => format!("v{}", i.bits(first, 5)),
            Self::Base if i.bits(11, 5) == 0 => "0".into(),
            Self::Base => Self::Gpr(11).text(i, pc),
            Self::Offset(width) => format!("{}({})", i.signed(16, width) << (16 - width), Self::Base.text(i, pc)),
            Self::Field(first) => format!("cr{}", i.bits(first, 3)),
            Self::Unsigned(first, width) => i.bits(first, width).to_string(),
            Self::Signed(first, width) => i.signed(first, width).to_string(),
            Self::Shift6 => i.sh6().to_string(),
            Self::Mask6 => i.mask6().to_string(),
            Self::Spr => i.spr().to_string(),
            Self::Target(first) => format!("{:#x}", i.target(first, pc)),
            _ if i.0 & self.mask() == 0 => String::new(),
            _ => self.suffix().unwrap_or_default().into(),
        }
    }
}

/// The instruction in the assembler's basic syntax, with no extended mnemonics.
pub fn disassemble(word: u32, pc: u32) -> String {
    let Some(row) = decode(word).map(|op| op.row()) else { return format!(".long {word:#010x}") };
    let (i, mask) = (Instruction(word), Instruction(word).bits(12, 8));
    match (row.op, i.bit(11), i.bits(6, 5)) {
        (Op::Mfcr, false, target) => return format!("mfcr r{target}"),
        (Op::Mfcr, true, target) => return format!("mfocrf r{target},{mask}"),
        (Op::Mtcrf, one, source) => return format!("mt{}crf {mask},r{source}", if one { "o" } else { "" }),
        _ => {}
    }
    let texts = |suffixes: bool| -> Vec<_> {
        let operands = row.operands.iter().filter(|operand| operand.suffix().is_some() == suffixes);
        operands.map(|operand| operand.text(i, pc)).collect()
    };
    format!("{}{} {}", row.mnemonic, texts(true).concat(), texts(false).join(",")).trim_end().into()
}
