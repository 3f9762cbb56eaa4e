//! A fault that is put into an engine on purpose, to show that the checkers find it.

use crate::{Op, Row};
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// One instruction is carried out as another: `add=subf` is a wrong lowering, and `addc=add` or `and.=and`
/// drops a flag. It is part of every plan, so a cache never gives such code to another run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Planted {
    mask: u32,
    from: u32,
    to: u32,
}

impl Planted {
    /// The word that an engine with this fault takes `word` for.
    pub(crate) fn misread(planted: Option<Self>, word: u32) -> u32 {
        planted.filter(|fault| word & fault.mask == fault.from).map_or(word, |fault| word & !fault.mask | fault.to)
    }
}

/// The row of a mnemonic, and the bits that its suffixes stand for.
fn form(name: &str) -> Result<(&'static Row, u32), String> {
    let suffixes = |row: &'static Row| {
        let (mut rest, mut bits) = (name.strip_prefix(row.mnemonic)?, 0);
        for operand in row.operands {
            if let Some(shorter) = operand.suffix().and_then(|suffix| rest.strip_prefix(suffix)) {
                (rest, bits) = (shorter, bits | operand.mask());
            }
        }
        rest.is_empty().then_some((row, bits))
    };
    Op::ROWS.iter().find_map(suffixes).ok_or_else(|| format!("`{name}` is not the basic mnemonic of a PPU instruction"))
}

impl FromStr for Planted {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) = text.split_once('=').ok_or("write two mnemonics, like add=subf")?;
        let ((from, from_bits), (to, to_bits)) = (form(from)?, form(to)?);
        Ok(Self { mask: from.mask | from_bits, from: from.opcode | from_bits, to: to.opcode | to_bits })
    }
}
