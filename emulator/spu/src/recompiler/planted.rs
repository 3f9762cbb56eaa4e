//! A fault that is put into the recompiler on purpose, to show that the checkers find it.

use serde::{Deserialize, Serialize};
use std::str::FromStr;

use crate::{ROWS, Word};

/// One instruction is compiled as another. It is part of every unit, so a cache never gives such code to another run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Planted {
    from: u32,
    to: u32,
}

impl Planted {
    pub(super) fn misread(self, word: Word) -> Word {
        if word.op() == Word(self.from).op() { Word(word.0 ^ self.from ^ self.to) } else { word }
    }
}

impl FromStr for Planted {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let row = |name| {
            let row = ROWS.iter().find(|row| row.mnemonic == name && !Word(row.encoding).is_interpreted());
            row.ok_or_else(|| format!("`{name}` is not an SPU instruction that is compiled inline"))
        };
        let (from, to) = text.split_once('=').ok_or("write two mnemonics, like a=sf")?;
        let (from, to) = (row(from)?, row(to)?);
        let alike = from.form.opcode_bits == to.form.opcode_bits && from.form.flow == to.form.flow;
        alike.then_some(Self { from: from.encoding, to: to.encoding }).ok_or("the two have different forms".into())
    }
}
