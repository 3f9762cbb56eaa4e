//! One file of a history: a record on each line.

use super::{FORMAT, Record};
use crate::{files, text, units::Size, versioned};
use anyhow::{Context, Result};
use std::{
    fs::File,
    io::{Read, Write},
    path::Path,
};

const SIZE_LIMIT: Size = Size::mib(256);

/// The part of a file that holds whole records. A writer that was killed may have left the start of one more.
fn whole_records(bytes: &[u8]) -> &[u8] {
    let start = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    let last = &bytes[start..];
    let torn =
        last.starts_with(b"{") && serde_json::from_slice::<serde::de::IgnoredAny>(last).is_err_and(|e| e.is_eof());
    if torn { &bytes[..start] } else { bytes }
}

/// Every record of a file, oldest first.
pub fn read(path: &Path) -> Result<Vec<Record>> {
    let bytes = files::read(path, SIZE_LIMIT)?;
    let bytes = text::decode(&bytes);
    let lines = whole_records(&bytes).split(|&byte| byte == b'\n').zip(1..);
    let parse = |(line, number): (&[u8], usize)| {
        versioned::parse(line, FORMAT)
            .with_context(|| format!("{}:{number}: not a history record; mend or remove the line", path.display()))
    };
    lines.filter(|(line, _)| !line.trim_ascii().is_empty()).map(parse).collect()
}

/// Adds the records that a file lacks. Runs that share it take turns.
pub fn append(path: &Path, records: &[Record]) -> Result<()> {
    files::create_folder(files::folder_of(path))?;
    let mut file = File::options().read(true).append(true).create(true).open(path)?;
    file.lock()?;
    let mut known = Vec::new();
    file.read_to_end(&mut known)?;
    let whole = whole_records(&known);
    let known = String::from_utf8_lossy(whole);
    let mut added = String::from(if known.is_empty() || known.ends_with('\n') { "" } else { "\n" });
    for record in records {
        let line = serde_json::to_string(record)? + "\n";
        // Accepting the same run again moves the baseline back to it.
        if record.accepted.is_some() || !known.contains(line.trim_end()) {
            added += &line;
        }
    }
    file.set_len(whole.len() as u64)?;
    file.write_all(added.as_bytes()).inspect_err(|_| drop(file.set_len(whole.len() as u64)))?;
    Ok(())
}
