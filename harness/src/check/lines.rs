//! Compares texts line by line. How a file was saved does not count: its byte-order mark, its line ends, spaces at the
//! end of a line and empty lines at the end of the file.

use crate::{suite::expect::Mask, text};
use similar::{Algorithm, DiffTag};
use std::{
    borrow::Cow,
    fmt::{self, Write},
    time::{Duration, Instant},
};

/// How many lines from the first difference on are shown, and how many are searched for where the texts meet again.
const SHOWN: usize = 40;
const SEARCHED: usize = 2000;

pub struct Difference {
    /// The first line that differs, from 1.
    pub line: usize,
    differing: usize,
    total: usize,
    excerpt: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "from line {} ({} of {} lines)\n{}", self.line, self.differing, self.total, self.excerpt)
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = text.trim_ascii_end();
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end).skip(usize::from(text.is_empty()))
}

/// A line with its masked parts replaced by a marker.
fn masked<'a>(line: &'a [u8], number: usize, masks: &[Mask]) -> Cow<'a, [u8]> {
    let applies = |mask: &&Mask| mask.lines.as_ref().is_none_or(|lines| lines.0.iter().any(|r| r.contains(&number)));
    let mut line = Cow::Borrowed(line);
    for mask in masks.iter().filter(applies) {
        let whole = text::printable(&line);
        let (mut result, mut copied) = (String::new(), 0);
        for found in mask.pattern.0.captures_iter(&whole) {
            for part in found.iter().skip(usize::from(found.len() > 1)).flatten() {
                if part.start() >= copied {
                    result.extend([&whole[copied..part.start()], "(masked)"]);
                    copied = part.end();
                }
            }
        }
        line = Cow::Owned((result + &whole[copied..]).into_bytes());
    }
    line
}

pub fn compare(expected: &[u8], actual: &[u8], masks: &[Mask]) -> Option<Difference> {
    let (expected, actual) = (text::decode(expected), text::decode(actual));
    let (mut left, mut right) = (lines(&expected), lines(&actual));
    let (mut first, mut differing, mut total) = (None, 0, 0);
    loop {
        let same = match (left.next(), right.next()) {
            (None, None) => break,
            (Some(a), Some(b)) => a == b || masked(a, total + 1, masks) == masked(b, total + 1, masks),
            _ => false,
        };
        if !same {
            first = first.or(Some(total));
            differing += 1;
        }
        total += 1;
    }
    let first = first?;
    Some(Difference { line: first + 1, differing, total, excerpt: excerpt(&expected, &actual, first, masks) })
}

/// A unified difference that starts shortly before the line with the index `first`.
fn excerpt(expected: &[u8], actual: &[u8], first: usize, masks: &[Mask]) -> String {
    let start = first.saturating_sub(2);
    let [old, new] = [expected, actual].map(|text| {
        let window = lines(text).zip(1..).skip(start).take(SEARCHED);
        window.map(|(line, number)| masked(line, number, masks)).collect::<Vec<_>>()
    });
    let deadline = Instant::now() + Duration::from_millis(200);
    let changes = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let mut excerpt = String::new();
    for group in similar::group_diff_ops(changes, 2) {
        let _ = writeln!(excerpt, "@@ line {} @@", start + group[0].old_range().start + 1);
        for (tag, old_lines, new_lines) in group.iter().map(similar::DiffOp::as_tag_tuple) {
            let sides = match tag {
                DiffTag::Equal => vec![(' ', &old[old_lines])],
                _ => vec![('-', &old[old_lines]), ('+', &new[new_lines])],
            };
            for (sign, lines) in sides {
                for line in lines.iter().take(SHOWN / 4) {
                    let _ = writeln!(excerpt, "{sign}{}", text::excerpt(line, 400).replace('\n', " "));
                }
                if lines.len() > SHOWN / 4 {
                    let _ = writeln!(excerpt, "{sign}[and more lines]");
                }
            }
        }
        if excerpt.lines().count() > SHOWN {
            break;
        }
    }
    excerpt
}
