//! Turning bytes from users and guests into text that is safe to show.

use encoding_rs::Encoding;
use std::{borrow::Cow, ffi::OsStr, fmt::Write};

/// The contents of a text file as UTF-8, without its byte-order mark. Bytes that are no text stay as they are.
pub fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => Cow::Borrowed(&bytes[mark..]),
        Some((encoding, _)) => Cow::Owned(encoding.decode(bytes).0.into_owned().into_bytes()),
        None => Cow::Borrowed(bytes),
    }
}

/// Spells out whatever a terminal would obey or XML forbids, such as `\x1b`. Newlines and tabs stay.
pub fn printable(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::with_capacity(bytes.as_ref().len());
    for chunk in bytes.as_ref().utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\n' | '\t' => text.push(character),
                '\0'..='\x1f' | '\x7f' => text.extend((character as u8).escape_ascii().map(char::from)),
                '\u{80}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{fffe}' | '\u{ffff}' => {
                    text.extend(character.escape_unicode());
                }
                _ => text.push(character),
            }
        }
        let _ = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    text
}

/// The first line of a text, cut to a length that suits a table or a heading.
pub fn headline(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    match line.char_indices().nth(240) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line.to_owned(),
    }
}

/// Printable text from the start and the end of `bytes`, about `limit` bytes in all.
pub fn excerpt(bytes: impl AsRef<[u8]>, limit: usize) -> String {
    let bytes = bytes.as_ref();
    if bytes.len() <= limit {
        return printable(bytes);
    }
    let (start, end) = (&bytes[..limit / 2], &bytes[bytes.len() - limit / 2..]);
    format!("{}\n[{} bytes left out]\n{}", printable(start), bytes.len() - start.len() - end.len(), printable(end))
}

/// The last `count` lines of a text.
pub fn last_lines(text: &str, count: usize) -> &str {
    let text = text.trim_end();
    text.rmatch_indices('\n').nth(count - 1).map_or(text, |(at, _)| &text[at + 1..])
}

/// A command line that a shell splits into these words again.
pub fn shell_command(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let quote = |text: &str| shlex::Quoter::new().allow_nul(true).quote(text).unwrap_or_default().into_owned();
    // An equals sign means nothing to a shell after a flag, so `--case=hello` needs no quotes.
    let word = |word: &str| match word.split_once('=').filter(|_| word.starts_with("--")) {
        Some((flag, value)) => format!("{}={}", quote(flag), quote(value)),
        None => quote(word),
    };
    words.into_iter().map(|text| word(&text.as_ref().to_string_lossy())).collect::<Vec<_>>().join(" ")
}

/// `1 case`, `2 cases`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The candidate that `word` most likely misspells.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = candidates.into_iter().map(|candidate| (strsim::jaro_winkler(&word, candidate), candidate));
    scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

/// Rows with their columns lined up.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<String> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", printable(cells.join("  ").trim_end()))
    };
    rows.iter().map(line).collect()
}
