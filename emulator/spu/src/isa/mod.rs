//! The instruction set as data: rows, forms, decoding, and text in both directions.

mod assembler;
mod disassembler;
mod expression;
mod form;
mod table;

pub use assembler::{AssemblyError, assemble};
pub use disassembler::disassemble;
pub use form::{Flow, Form, Kind, Operand, TO_FLOAT_BIAS, TO_INTEGER_BIAS};
pub(crate) use table::instructions;

use crate::{channels::latch, local_store::ADDRESS_MASK};

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub op: Op,
    pub mnemonic: &'static str,
    pub form: Form,
    /// The word with every operand zero.
    pub encoding: u32,
    interpreted: bool,
}

macro_rules! rows {
    (lanes { $($name:ident $form:ident $opcode:literal;)* } core { $($core:ident $core_form:ident $core_opcode:literal;)* }) => {
        #[allow(non_camel_case_types, reason = "mnemonics are spelled as the architecture spells them")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Op { $($name,)* $($core,)* }

        /// Indexed by [`Op`].
        pub const ROWS: &[Row] = &[
            $(Row::new(Op::$name, stringify!($name), form::$form, $opcode, false),)*
            $(Row::new(Op::$core, stringify!($core), form::$core_form, $core_opcode, true),)*
        ];
    };
}

instructions!(rows);

impl Row {
    const fn new(op: Op, mnemonic: &'static str, form: Form, opcode: u32, interpreted: bool) -> Self {
        Self { op, mnemonic, form, encoding: opcode << 21, interpreted }
    }
}

static DECODER: [Option<Op>; 2048] = {
    let (mut decoder, mut index) = ([None; 2048], 0);
    while index < ROWS.len() {
        let (row, mut padding) = (ROWS[index], 0);
        while padding < 1 << (11 - row.form.opcode_bits) {
            let slot = &mut decoder[(row.encoding >> 21) as usize + padding];
            assert!(slot.is_none(), "two rows share an opcode");
            *slot = Some(row.op);
            padding += 1;
        }
        index += 1;
    }
    decoder
};

/// An instruction word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(pub u32);

/// A general register, or [`Register::FPSCR`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Register(u8);

impl Register {
    pub const COUNT: usize = 129;
    pub const FPSCR: Self = Self(128);

    fn general(field: u32) -> Self {
        Self(field as u8 & 127)
    }

    /// A general register as a member of a set.
    pub fn bit(self) -> u128 {
        1u128.unbounded_shl(self.0.into())
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    pub fn among(set: u128) -> impl Iterator<Item = Self> {
        Self::all().filter(move |register| set & register.bit() != 0)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl std::fmt::Display for Register {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if *self == Self::FPSCR { f.write_str("fpscr") } else { write!(f, "${}", self.0) }
    }
}

impl Word {
    /// Set in an indirect branch that turns interrupts on when it is taken.
    pub const ENABLE_INTERRUPTS: u32 = 1 << 18;
    pub const DISABLE_INTERRUPTS: u32 = 1 << 19;

    #[inline]
    pub fn op(self) -> Option<Op> {
        DECODER[(self.0 >> 21) as usize]
    }

    pub fn row(self) -> Option<&'static Row> {
        self.op().map(|op| &ROWS[op as usize])
    }

    /// An invalid word stops the SPU.
    pub fn flow(self) -> Flow {
        self.row().map_or(Flow::Stop, |row| row.form.flow)
    }

    /// Whether compiled code leaves this word to the interpreter.
    pub fn is_interpreted(self) -> bool {
        let switches = matches!(self.flow(), Flow::Indirect { .. }) && self.switches_interrupts();
        switches || self.row().is_none_or(|row| row.interpreted) && self.latch().is_none()
    }

    /// For a write to a channel that only remembers its value, the place of that value.
    pub(crate) fn latch(self) -> Option<usize> {
        latch(self.channel()).filter(|_| self.op() == Some(Op::wrch))
    }

    /// The target of most forms, and the third source of those with four registers.
    pub fn rt(self) -> Register {
        Register::general(self.0)
    }

    pub fn ra(self) -> Register {
        Register::general(self.0 >> 7)
    }

    pub fn rb(self) -> Register {
        Register::general(self.0 >> 14)
    }

    /// The target of the forms with four registers.
    pub fn rt4(self) -> Register {
        Register::general(self.0 >> 21)
    }

    pub fn channel(self) -> u32 {
        self.0 >> 7 & 127
    }

    pub fn i7(self) -> i32 {
        (self.0 << 11) as i32 >> 25
    }

    pub fn i8(self) -> i32 {
        (self.0 >> 14 & 0xff) as i32
    }

    pub fn i10(self) -> i32 {
        (self.0 << 8) as i32 >> 22
    }

    pub fn i16(self) -> u16 {
        (self.0 >> 7) as u16
    }

    pub fn i18(self) -> u32 {
        self.0 >> 7 & 0x3_ffff
    }

    /// The address that the 16-bit field names, counted from `base`.
    pub fn address(self, base: u32) -> u32 {
        (base + u32::from(self.i16()) * 4) & ADDRESS_MASK
    }

    /// For a load or a store at a constant distance from `ra`, that distance.
    pub fn displacement(self) -> Option<i32> {
        self.operands().any(|operand| operand.kind == Kind::Offset { unit: 16 }).then(|| self.i10() * 16)
    }

    /// The register that this adds a constant to, if that is all it does.
    pub fn counts(self) -> Option<Register> {
        (self.op() == Some(Op::ai) && self.rt() == self.ra()).then(|| self.rt())
    }

    pub fn switches_interrupts(self) -> bool {
        self.0 & (Self::ENABLE_INTERRUPTS | Self::DISABLE_INTERRUPTS) != 0
    }

    /// Where a direct branch at `pc` goes.
    pub fn branch_target(self, pc: u32) -> u32 {
        let absolute = self.operands().any(|operand| operand.kind == Kind::Absolute);
        self.address(if absolute { 0 } else { pc })
    }

    pub fn reads(self) -> impl Iterator<Item = Register> {
        self.registers(Kind::Source)
    }

    pub fn writes(self) -> Option<Register> {
        self.registers(Kind::Target).next()
    }

    fn registers(self, role: Kind) -> impl Iterator<Item = Register> {
        let operands = self.operands().filter(move |operand| operand.kind == role || operand.kind == Kind::Merged);
        operands.map(move |operand| Register::general(self.0 >> operand.mask.trailing_zeros()))
    }

    fn operands(self) -> impl Iterator<Item = &'static Operand> {
        self.row().map_or(&[][..], |row| row.form.operands).iter()
    }
}
