//! The instruction set as data. One row of [`table`] gives an instruction's decoding, encoding,
//! disassembly and meaning.

mod formats;
mod instruction;
mod operand;
pub(crate) mod spr;
pub(crate) mod table;

pub use instruction::Instruction;
pub use operand::{Operand, disassemble};
pub use table::Op;

use crate::semantics::{Flow, Machine};

pub struct Row {
    pub op: Op,
    pub mnemonic: &'static str,
    /// The word with every operand zero.
    pub opcode: u32,
    /// The bits that tell the row from the others. Like the Cell, decoding ignores reserved bits.
    pub mask: u32,
    pub operands: &'static [Operand],
}

impl Op {
    pub const ROWS: &'static [Row] = table::ROWS;

    pub const fn row(self) -> &'static Row {
        &Self::ROWS[self as usize]
    }

    /// The word with these operands, in the row's order. Those left out are zero.
    pub fn encode(self, values: &[u32]) -> u32 {
        let row = self.row();
        assert!(values.len() <= row.operands.len(), "{} has fewer operands", row.mnemonic);
        row.operands.iter().zip(values).fold(row.opcode, |word, (operand, &value)| word | operand.encode(value))
    }
}

/// The meaning of one row, as a type, so that each row can be compiled on its own.
pub(crate) trait Meaning {
    fn execute<M: Machine>(m: &mut M, i: Instruction) -> Flow<M::Backend>;
}

/// Something to be made for each row: see [`Op::visit`].
pub(crate) trait Visitor {
    type Output;

    fn row<R: Meaning>() -> Self::Output;
}

/// Runs any word on a machine.
pub(crate) fn execute<M: Machine>(m: &mut M, word: u32) -> Flow<M::Backend> {
    struct Body<M>(M);

    impl<M: Machine> Visitor for Body<M> {
        type Output = fn(&mut M, Instruction) -> Flow<M::Backend>;

        fn row<R: Meaning>() -> Self::Output {
            R::execute
        }
    }

    decode(word).map_or(Flow::Illegal, |op| op.visit::<Body<M>>()(m, Instruction(word)))
}

#[inline]
pub fn decode(word: u32) -> Option<Op> {
    let (start, mask) = GROUPS[(word >> 26) as usize];
    DECODER[usize::from(start) + (word & u32::from(mask)) as usize]
}

/// For each primary opcode: where its part of the decoder starts, and the low bits that index it.
const GROUPS: [(u16, u16); 65] = {
    let (mut groups, mut row, mut primary) = ([(0, 0); 65], 0, 0);
    while row < Op::ROWS.len() {
        groups[(Op::ROWS[row].opcode >> 26) as usize].1 |= Op::ROWS[row].mask as u16;
        row += 1;
    }
    while primary < 64 {
        groups[primary + 1].0 = groups[primary].0 + groups[primary].1 + 1;
        primary += 1;
    }
    groups
};

static DECODER: [Option<Op>; GROUPS[64].0 as usize] = {
    let (mut decoder, mut index) = ([None; GROUPS[64].0 as usize], 0);
    while index < Op::ROWS.len() {
        let row = &Op::ROWS[index];
        let (start, mask) = GROUPS[(row.opcode >> 26) as usize];
        let (free, mut bits) = (mask & !(row.mask as u16), 0u16);
        loop {
            let slot = &mut decoder[(start + (row.opcode as u16 & mask | bits)) as usize];
            assert!(slot.is_none(), "two rows share an encoding");
            *slot = Some(row.op);
            bits = bits.wrapping_sub(free) & free; // The next subset of the free bits.
            if bits == 0 {
                break;
            }
        }
        index += 1;
    }
    decoder
};
