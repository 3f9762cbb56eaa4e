//! A two-pass assembler driven by the table. `docs/spu.md` describes its language.

use std::collections::HashMap;

use super::{
    Flow, Kind, Operand, ROWS, Row, Word,
    expression::{evaluate, is_name_character},
};
use crate::{
    channels::Channel,
    image::{Image, Segment},
    local_store::SIZE,
};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct AssemblyError {
    pub line: usize,
    pub message: String,
}

/// Assembles one segment at address zero. It starts at the label `start`, or else at zero.
pub fn assemble(source: &str) -> Result<Image, AssemblyError> {
    let mut assembler = Assembler::default();
    for placed in [false, true] {
        (assembler.placed, assembler.bytes) = (placed, Vec::new());
        for (index, line) in source.trim_start_matches('\u{feff}').lines().enumerate() {
            assembler.line(line).map_err(|message| AssemblyError { line: index + 1, message })?;
        }
    }
    let entry = assembler.symbols.get("start").map_or(0, |&address| address as u32);
    let size = assembler.bytes.len() as u32;
    Ok(Image { entry, segments: vec![Segment { address: 0, offset: 0, bytes: assembler.bytes, size }] })
}

#[derive(Default)]
struct Assembler {
    symbols: HashMap<String, i64>,
    bytes: Vec<u8>,
    /// The first pass is over, so every label is known.
    placed: bool,
}

impl Assembler {
    fn line(&mut self, line: &str) -> Result<(), String> {
        let mut rest = line.trim();
        while !rest.is_empty() && !rest.starts_with("//") {
            let (name, after) = rest.split_at(rest.find(|c| !is_name_character(c)).unwrap_or(rest.len()));
            rest = if let Some(after) = after.strip_prefix(':') {
                self.define(name, self.bytes.len() as i64)?;
                after
            } else if name == ".string" {
                self.string(after.trim_start())?
            } else {
                let end = [";", "//"].iter().filter_map(|stop| after.find(stop)).min().unwrap_or(after.len());
                let operands: Vec<_> = after[..end].split(',').map(str::trim).collect();
                self.statement(name, if operands == [""] { &[] } else { &operands })?;
                &after[end..]
            };
            rest = rest.trim_start_matches([' ', '\t', ';']);
        }
        Ok(())
    }

    fn statement(&mut self, name: &str, operands: &[&str]) -> Result<(), String> {
        match (name, operands) {
            ("", []) => Ok(()),
            (".set", [name, value]) => self.define(name, self.known(value)?),
            (".org", [address]) => self.pad_to(self.known(address)?),
            (".space", [size]) => self.pad_to(self.known(size)?.saturating_add(self.bytes.len() as i64)),
            (".balign", [unit]) => {
                let size = self.known(unit).map(u32::try_from)?.ok();
                let end = size.and_then(|size| (self.bytes.len() as u32).checked_next_multiple_of(size));
                self.pad_to(end.ok_or_else(|| format!("`{unit}` is out of range"))?.into())
            }
            (".word", values) => values.iter().try_for_each(|value| self.number(value, 4)),
            (".byte", values) => values.iter().try_for_each(|value| self.number(value, 1)),
            ("lr", &[target, source]) => self.instruction("ori", &[target, source, "0"]),
            _ => self.instruction(name, operands),
        }
    }

    fn instruction(&mut self, mnemonic: &str, texts: &[&str]) -> Result<(), String> {
        let (row, mut word) = look_up(mnemonic).ok_or_else(|| format!("`{mnemonic}` is not an SPU instruction"))?;
        let mut texts = texts.to_vec();
        if let Some(index) = row.form.operands.iter().position(|operand| matches!(operand.kind, Kind::Offset { .. })) {
            let parts = texts.get(index).and_then(|text| text.strip_suffix(')')?.rsplit_once('('));
            let (offset, base) = parts.ok_or("an operand of the form `offset($base)` is missing")?;
            texts.splice(index..=index, [offset, base]);
        }
        if texts.len() != row.form.operands.len() {
            return Err(format!("`{mnemonic}` has the wrong number of operands"));
        }
        if !self.bytes.len().is_multiple_of(4) {
            return Err("the instruction is not aligned; put `.balign 4` before it".into());
        }
        if self.placed {
            for (&operand, text) in row.form.operands.iter().zip(texts) {
                word |= operand.deposit(self.field(operand, text)?);
            }
        }
        self.emit(&word.to_be_bytes())
    }

    fn field(&self, operand: Operand, text: &str) -> Result<u32, String> {
        let numbered = |prefix: &str| {
            let name = text.strip_prefix('$').ok_or_else(|| format!("`{text}` should begin with `$`"))?;
            let channel = Channel::named(name).filter(|_| operand.kind == Kind::Channel).map(|channel| channel as i64);
            let number = channel.or_else(|| name.strip_prefix(prefix)?.parse().ok());
            number.map_or_else(|| self.known(name), Ok)
        };
        let in_units = |value: i64, unit: i64| {
            (value % unit == 0).then_some(value / unit).ok_or_else(|| format!("`{text}` is not a multiple of {unit}"))
        };
        let (size, half) = (1 << operand.bits(), 1 << (operand.bits() - 1));
        let (value, range) = match operand.kind {
            Kind::Source | Kind::Target | Kind::Merged => (numbered("")?, 0..size),
            Kind::Channel => (numbered("ch")?, 0..size),
            Kind::Special => (numbered("sp")?, 0..size),
            Kind::Signed => (self.known(text)?, -half..half),
            Kind::Unsigned => (self.known(text)?, 0..size),
            Kind::Offset { unit } => (in_units(self.known(text)?, unit.into())?, -half..half),
            Kind::Scale { bias } => (i64::from(bias).saturating_sub(self.known(text)?), 0..size),
            Kind::Absolute => (in_units(self.known(text)?, 4)?, 0..size),
            Kind::Relative => {
                // Addresses wrap around local store once, so the distance is the shorter way round.
                let words = in_units(self.known(text)?.saturating_sub(self.bytes.len() as i64), 4)?;
                let wraps = words.unsigned_abs() < u64::from(SIZE / 4);
                (if wraps { (words as i16).into() } else { words }, -half..half)
            }
        };
        range.contains(&value).then_some(value as u32).ok_or_else(|| format!("`{text}` is out of range"))
    }

    fn known(&self, text: &str) -> Result<i64, String> {
        evaluate(text, &|name| {
            if name == "." { Some(self.bytes.len() as i64) } else { self.symbols.get(name).copied() }
        })
    }

    fn define(&mut self, name: &str, value: i64) -> Result<(), String> {
        if !name.chars().all(is_name_character)
            || name.starts_with(|c: char| c.is_ascii_digit())
            || matches!(name, "" | ".")
        {
            return Err(format!("`{name}` cannot be a name"));
        }
        match self.symbols.insert(name.to_owned(), value) {
            Some(_) if !self.placed => Err(format!("`{name}` is defined twice")),
            _ => Ok(()),
        }
    }

    fn number(&mut self, text: &str, size: usize) -> Result<(), String> {
        let value = if self.placed { self.known(text)? } else { 0 };
        if !(-1 << (8 * size - 1)..1 << (8 * size)).contains(&value) {
            return Err(format!("`{text}` is out of range"));
        }
        self.emit(&value.to_be_bytes()[8 - size..])
    }

    /// Emits a quoted string with a NUL after it, and returns the rest of the line.
    fn string<'a>(&mut self, text: &'a str) -> Result<&'a str, String> {
        const UNQUOTED: &str = "a quote is missing";
        let (mut characters, mut string) = (text.strip_prefix('"').ok_or(UNQUOTED)?.chars(), String::new());
        loop {
            string.push(match characters.next().ok_or(UNQUOTED)? {
                '"' => break,
                '\\' => match characters.next().ok_or(UNQUOTED)? {
                    'n' => '\n',
                    't' => '\t',
                    plain @ ('\\' | '"') => plain,
                    other => return Err(format!("`\\{other}` is not an escape that a string may have")),
                },
                plain => plain,
            });
        }
        self.emit((string + "\0").as_bytes())?;
        Ok(characters.as_str())
    }

    fn pad_to(&mut self, address: i64) -> Result<(), String> {
        if !(self.bytes.len() as i64..=SIZE.into()).contains(&address) {
            return Err("the address is behind the current one, or outside local store".into());
        }
        self.bytes.resize(address as usize, 0);
        Ok(())
    }

    fn emit(&mut self, bytes: &[u8]) -> Result<(), String> {
        self.bytes.extend(bytes);
        if self.bytes.len() > SIZE as usize { Err("the program does not fit in local store".into()) } else { Ok(()) }
    }
}

/// The row and its encoding. An indirect branch may end in `d` or `e`, to disable or enable interrupts.
fn look_up(mnemonic: &str) -> Option<(&'static Row, u32)> {
    let spellings = [("", 0), ("d", Word::DISABLE_INTERRUPTS), ("e", Word::ENABLE_INTERRUPTS)];
    spellings.into_iter().find_map(|(suffix, bit)| {
        let row = ROWS.iter().find(|row| Some(row.mnemonic) == mnemonic.strip_suffix(suffix))?;
        (bit == 0 || matches!(row.form.flow, Flow::Indirect { .. })).then_some((row, row.encoding | bit))
    })
}
