//! The summary for a CI job's page, and the means to keep any text from becoming markup.

use super::overview;
use crate::{results::Results, text};
use std::fmt::Write;

/// Rows in a table and groups of failures. GitHub drops a summary of over 1 MiB.
const SHOWN: usize = 40;

/// One line in which nothing is markup.
pub fn inline(text: &str) -> String {
    let escape = |character: char| match character {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '!' | '$' | '@' => format!("\\{character}"),
        '\n' | '\t' => " ".to_owned(),
        _ => character.to_string(),
    };
    text::printable(text).chars().map(escape).collect::<String>().replace("://", "\\://")
}

/// A code block whose fence is longer than any run of backticks in it.
pub fn block(text: &str) -> String {
    let text = text::printable(text.trim_end());
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}\n{text}\n{fence}\n")
}

pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = format!("| {} |\n|{}\n", heading.join(" | "), "---|".repeat(N));
    for row in rows {
        let _ = writeln!(table, "| {} |", row.map(|cell| inline(&cell)).join(" | "));
    }
    table
}

fn rest(total: usize) -> String {
    if total > SHOWN { format!("\nThe HTML report has {} more.\n", total - SHOWN) } else { String::new() }
}

pub fn render(results: &Results) -> String {
    let mut page = format!("## {}\n\nOn {}.\n", overview::tally(results), inline(&overview::subject(results)));
    for note in overview::cache_news(results).into_iter().chain(overview::history_note(results)) {
        let _ = writeln!(page, "\n- {}", inline(&note));
    }
    let changes = overview::changes(results);
    if !changes.is_empty() {
        let rows = changes.iter().take(SHOWN).map(|change| {
            let message = change.case.failure().map(|finding| text::headline(&finding.message)).unwrap_or_default();
            [change.case.id(), change.what.clone(), message]
        });
        let changed = table(["Case", "Change", "What"], rows);
        let _ = write!(page, "\n### Changed since the last run\n\n{changed}{}", rest(changes.len()));
    }
    let groups = overview::failure_groups(results);
    for group in groups.iter().take(SHOWN) {
        let names: Vec<String> = group.cases.iter().take(10).map(|case| case.id()).collect();
        let last_good = overview::last_good(group.cases[0]).map(|build| format!(". Last good: {build}"));
        let _ = write!(
            page,
            "\n### {}\n\nIn {}: {}\n\n{}\n{}",
            inline(&group.finding.signature),
            text::count(group.cases.len(), "case"),
            inline(&(names.join(", ") + &last_good.unwrap_or_default())),
            block(&text::excerpt(group.finding.account(), 3000)),
            block(&group.cases[0].repeat),
        );
    }
    page += &rest(groups.len());
    let calls = overview::unimplemented_calls(results);
    if !calls.is_empty() {
        let rows = calls.iter().take(SHOWN).map(|(call, titles)| [call.to_string(), titles.to_string()]);
        let _ = write!(
            page,
            "\n### Unimplemented calls\n\n{}{}",
            table(["Call", "Titles stopped"], rows),
            rest(calls.len())
        );
    }
    page
}
