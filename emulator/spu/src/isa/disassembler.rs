//! Instruction words as text that the assembler reads back.

use super::{Flow, Kind, Operand, Word};
use crate::local_store::ADDRESS_MASK;

/// The instruction at `pc`, or a `.word` directive if there is none.
pub fn disassemble(word: u32, pc: u32) -> String {
    let Some(row) = Word(word).row() else { return format!(".word {word:#010x}") };
    let mut text = row.mnemonic.to_owned();
    if matches!(row.form.flow, Flow::Indirect { .. }) {
        let suffixes = [(Word::DISABLE_INTERRUPTS, 'd'), (Word::ENABLE_INTERRUPTS, 'e')];
        text.extend(suffixes.iter().find(|(bit, _)| word & bit != 0).map(|&(_, suffix)| suffix));
    }
    let mut operands = row.form.operands.iter();
    let mut separator = " ";
    while let Some(&operand) = operands.next() {
        text += separator;
        text += &operand_text(operand, Word(word), pc);
        if let Kind::Offset { .. } = operand.kind {
            text.extend(operands.next().map(|&base| format!("({})", operand_text(base, Word(word), pc))));
        }
        separator = ",";
    }
    text
}

fn operand_text(operand: Operand, word: Word, pc: u32) -> String {
    let (unsigned, signed) = (operand.extract(word), operand.extract_signed(word));
    match operand.kind {
        Kind::Source | Kind::Target | Kind::Merged => format!("${unsigned}"),
        Kind::Channel => format!("$ch{unsigned}"),
        Kind::Special => format!("$sp{unsigned}"),
        Kind::Signed => signed.to_string(),
        Kind::Unsigned => format!("{unsigned:#x}"),
        Kind::Offset { unit } => (signed * unit).to_string(),
        Kind::Scale { bias } => (bias - unsigned as i32).to_string(),
        Kind::Relative => format!("{:#x}", pc.wrapping_add_signed(signed * 4) & ADDRESS_MASK),
        Kind::Absolute => format!("{:#x}", unsigned * 4),
    }
}
