//! The lines that a run prints: one for each case as it ends, and a summary.

use super::overview;
use crate::{
    results::{CaseResult, Results},
    text,
    units::Size,
    verdict::Verdict,
};
use clap::builder::styling::{AnsiColor, Style};
use std::{fmt::Write, io::IsTerminal, path::Path};

/// How many groups of failures are shown in full, and how many cases of a group are named.
const SHOWN: usize = 20;

fn style(verdict: Verdict) -> Style {
    let colour = match verdict {
        Verdict::Pass => AnsiColor::Green,
        Verdict::Skipped | Verdict::KnownFailure => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    };
    let wanted = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    if wanted { colour.on_default().bold() } else { Style::new() }
}

pub fn case_line(case: &CaseResult) -> String {
    let peak = case.figures.as_ref().and_then(|figures| figures.compile_peak());
    let mut notes = match &case.reason {
        Some(reason) if !case.verdict.is_failure() => vec![text::headline(reason)],
        _ => vec![format!("{:.2} s", case.seconds)],
    };
    notes.extend(peak.map(|peak| format!("compile peak {}", Size(peak))));
    notes.extend(case.skipped_checks.iter().map(|check| format!("{check} skipped")));
    let style = style(case.verdict);
    format!("{style}{:>18}{style:#}  {} ({})", case.verdict, case.id(), notes.join(", "))
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}\n")).collect()
}

/// Everything that fails in a case, and the command that repeats it.
pub fn failure(case: &CaseResult, out: &Path) -> String {
    let mut account = String::new();
    for finding in case.findings.iter().filter(|finding| finding.fails) {
        let _ = writeln!(account, "{}: {}", finding.verdict, finding.account());
    }
    for frame in &case.frames {
        let _ = writeln!(account, "picture: {}", out.join(frame.composite.as_ref().unwrap_or(&frame.actual)).display());
    }
    if let Some(build) = overview::last_good(case) {
        let _ = writeln!(account, "last good: {build}");
    }
    text::printable(format!("{account}repeat: {}\n", case.repeat))
}

pub fn summary(results: &Results, out: &Path) -> String {
    let mut summary = String::new();
    let groups = overview::failure_groups(results);
    for group in groups.iter().take(SHOWN) {
        let (case, style) = (group.cases[0], style(group.finding.verdict));
        let _ = write!(summary, "\n{style}{}{style:#}\n{}", text::printable(case.id()), indented(&failure(case, out)));
        for other in group.cases.iter().skip(1).take(SHOWN) {
            let message = other.failure().map_or("", |finding| &finding.message);
            let _ = writeln!(summary, "  likewise {}", text::printable(format!("{}: {message}", other.id())));
            if other.verdict != Verdict::Interrupted {
                let _ = writeln!(summary, "    repeat: {}", text::printable(&other.repeat));
            }
        }
        if group.cases.len() > SHOWN + 1 {
            let _ = writeln!(summary, "  and {} more", group.cases.len() - SHOWN - 1);
        }
    }
    let mut notes = Vec::new();
    notes.extend(
        (groups.len() > SHOWN).then(|| format!("{} more kinds of failure are in the report", groups.len() - SHOWN)),
    );
    let calls = overview::unimplemented_calls(results).into_iter().take(5);
    notes.extend(calls.map(|(call, titles)| format!("unimplemented: {call} stops {}", text::count(titles, "title"))));
    notes.extend(overview::cache_news(results));
    notes.extend(overview::history_note(results));
    notes.extend([format!("report: {}", out.join("index.html").display()), overview::tally(results)]);
    format!("{summary}\n{}\n", text::printable(notes.join("\n")))
}
