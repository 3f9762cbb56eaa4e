//! The forms of the table's rows: which operands a word holds, where, and how control leaves it.

use super::Word;

/// What the bits of an operand mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A register that is read.
    Source,
    /// A register that is written.
    Target,
    /// A register that is read and then written.
    Merged,
    Channel,
    Special,
    Signed,
    Unsigned,
    /// A signed number of `unit`s, written `offset($base)` together with the next operand.
    Offset {
        unit: i32,
    },
    /// A power of two, stored subtracted from `bias`.
    Scale {
        bias: i32,
    },
    /// An address, stored as words from the instruction.
    Relative,
    /// An address, stored as words from zero.
    Absolute,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub kind: Kind,
    /// The bits of the word that hold it, which need not be adjacent.
    pub mask: u32,
}

impl Operand {
    const fn new(kind: Kind, shift: u32, bits: u32) -> Self {
        Self { kind, mask: ((1 << bits) - 1) << shift }
    }

    pub fn bits(self) -> u32 {
        self.mask.count_ones()
    }

    pub fn extract(self, word: Word) -> u32 {
        self.positions().enumerate().map(|(index, position)| (word.0 >> position & 1) << index).sum()
    }

    pub fn extract_signed(self, word: Word) -> i32 {
        let spare = 32 - self.bits();
        (self.extract(word) << spare) as i32 >> spare
    }

    /// The low bits of `value`, moved to their places in a word.
    pub fn deposit(self, value: u32) -> u32 {
        self.positions().enumerate().map(|(index, position)| (value >> index & 1) << position).sum()
    }

    fn positions(self) -> impl Iterator<Item = u32> {
        (self.mask.trailing_zeros()..32 - self.mask.leading_zeros()).filter(move |bit| self.mask >> bit & 1 != 0)
    }
}

/// Where control may go after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// To the address that the last operand names.
    Direct {
        conditional: bool,
        call: bool,
    },
    /// To the address in a register. Such a branch may also turn interrupts on or off.
    Indirect {
        conditional: bool,
        call: bool,
    },
    Stop,
}

#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub opcode_bits: u32,
    /// In the order of the assembly language.
    pub operands: &'static [Operand],
    pub flow: Flow,
}

const fn plain(opcode_bits: u32, operands: &'static [Operand]) -> Form {
    Form { opcode_bits, operands, flow: Flow::Next }
}

const fn direct(operands: &'static [Operand], conditional: bool, call: bool) -> Form {
    Form { opcode_bits: 9, operands, flow: Flow::Direct { conditional, call } }
}

const fn indirect(operands: &'static [Operand], conditional: bool, call: bool) -> Form {
    Form { opcode_bits: 11, operands, flow: Flow::Indirect { conditional, call } }
}

/// A conversion stores its scale subtracted from one of these.
pub const TO_FLOAT_BIAS: i32 = 155;
pub const TO_INTEGER_BIAS: i32 = 173;

const RT: Operand = Operand::new(Kind::Target, 0, 7);
const RT_READ: Operand = Operand::new(Kind::Source, 0, 7);
const RT_MERGED: Operand = Operand::new(Kind::Merged, 0, 7);
const RA: Operand = Operand::new(Kind::Source, 7, 7);
const RB: Operand = Operand::new(Kind::Source, 14, 7);
const I10: Operand = Operand::new(Kind::Signed, 14, 10);
const U16: Operand = Operand::new(Kind::Unsigned, 7, 16);
const QUADWORDS: Operand = Operand::new(Kind::Offset { unit: 16 }, 14, 10);
const RELATIVE: Operand = Operand::new(Kind::Relative, 7, 16);
const ABSOLUTE: Operand = Operand::new(Kind::Absolute, 7, 16);
const CHANNEL: Operand = Operand::new(Kind::Channel, 7, 7);
const SPECIAL: Operand = Operand::new(Kind::Special, 7, 7);
const HINTED: Operand = Operand { kind: Kind::Relative, mask: 0x0180_007f };

pub const BARE: Form = plain(11, &[]);
pub const TARGET: Form = plain(11, &[RT]);
pub const SOURCE: Form = plain(11, &[RA]);
pub const R: Form = plain(11, &[RT, RA]);
pub const RR: Form = plain(11, &[RT, RA, RB]);
pub const MERGE: Form = plain(11, &[RT_MERGED, RA, RB]);
pub const RRR: Form = plain(4, &[Operand::new(Kind::Target, 21, 7), RA, RB, RT_READ]);
pub const RI7: Form = plain(11, &[RT, RA, Operand::new(Kind::Signed, 14, 7)]);
pub const RI10: Form = plain(8, &[RT, RA, I10]);
pub const RI16: Form = plain(9, &[RT, U16]);
pub const SIGNED16: Form = plain(9, &[RT, Operand::new(Kind::Signed, 7, 16)]);
pub const MERGE16: Form = plain(9, &[RT_MERGED, U16]);
pub const RI18: Form = plain(7, &[RT, Operand::new(Kind::Unsigned, 7, 18)]);
pub const TO_FLOAT: Form = plain(10, &[RT, RA, Operand::new(Kind::Scale { bias: TO_FLOAT_BIAS }, 14, 8)]);
pub const TO_INTEGER: Form = plain(10, &[RT, RA, Operand::new(Kind::Scale { bias: TO_INTEGER_BIAS }, 14, 8)]);

pub const LOAD_D: Form = plain(8, &[RT, QUADWORDS, RA]);
pub const LOAD_A: Form = plain(9, &[RT, ABSOLUTE]);
pub const LOAD_R: Form = plain(9, &[RT, RELATIVE]);
pub const STORE_D: Form = plain(8, &[RT_READ, QUADWORDS, RA]);
pub const STORE_X: Form = plain(11, &[RT_READ, RA, RB]);
pub const STORE_A: Form = plain(9, &[RT_READ, ABSOLUTE]);
pub const STORE_R: Form = plain(9, &[RT_READ, RELATIVE]);
pub const CONTROL_D: Form = plain(11, &[RT, Operand::new(Kind::Offset { unit: 1 }, 14, 7), RA]);

pub const JUMP_R: Form = direct(&[RELATIVE], false, false);
pub const JUMP_A: Form = direct(&[ABSOLUTE], false, false);
pub const JUMP_IF: Form = direct(&[RT_READ, RELATIVE], true, false);
pub const CALL_R: Form = direct(&[RT, RELATIVE], false, true);
pub const CALL_A: Form = direct(&[RT, ABSOLUTE], false, true);
pub const JUMP_I: Form = indirect(&[RA], false, false);
pub const JUMP_I_IF: Form = indirect(&[RT_READ, RA], true, false);
pub const CALL_I: Form = indirect(&[RT, RA], false, true);
pub const CALL_I_IF: Form = indirect(&[RT, RA], true, true);
pub const RETURN: Form = indirect(&[], false, false);
pub const HINT_I: Form = plain(11, &[Operand { kind: Kind::Relative, mask: 0xc07f }, RA]);
pub const HINT_A: Form = plain(7, &[HINTED, ABSOLUTE]);
pub const HINT_R: Form = plain(7, &[HINTED, RELATIVE]);

pub const HALT: Form = plain(11, &[RA, RB]);
pub const HALT_I: Form = plain(8, &[RA, I10]);
pub const STOP: Form = Form { opcode_bits: 11, operands: &[Operand::new(Kind::Unsigned, 0, 14)], flow: Flow::Stop };
pub const STOP_D: Form = Form { opcode_bits: 11, operands: &[RT_READ, RA, RB], flow: Flow::Stop };
pub const FROM_CHANNEL: Form = plain(11, &[RT, CHANNEL]);
pub const TO_CHANNEL: Form = plain(11, &[CHANNEL, RT_READ]);
pub const FROM_SPR: Form = plain(11, &[RT, SPECIAL]);
pub const TO_SPR: Form = plain(11, &[SPECIAL, RT_READ]);
