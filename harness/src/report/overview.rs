//! What a reader wants first: what changed, which faults there are, and what stops the most titles.

use crate::{
    results::{CaseResult, Results},
    verdict::{Finding, Verdict},
};
use std::collections::{BTreeMap, BTreeSet};

/// The cases that fail with one signature.
pub struct Group<'a> {
    /// The first case's.
    pub finding: &'a Finding,
    pub cases: Vec<&'a CaseResult>,
}

/// The largest group first.
pub fn failure_groups(results: &Results) -> Vec<Group<'_>> {
    let mut groups: BTreeMap<&str, Group> = BTreeMap::new();
    for case in &results.cases {
        if let Some(finding) = case.failure() {
            groups.entry(&finding.signature).or_insert(Group { finding, cases: Vec::new() }).cases.push(case);
        }
    }
    let mut groups: Vec<Group> = groups.into_values().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.cases.len()));
    groups
}

pub struct Change<'a> {
    pub case: &'a CaseResult,
    pub worse: bool,
    /// Such as `pass to host crash`.
    pub what: String,
}

fn change(case: &CaseResult) -> Option<Change<'_>> {
    let CaseResult { previous, verdict, compatibility, .. } = case;
    let previous = previous.as_ref()?;
    let (what, worse) = if previous.verdict != *verdict {
        (format!("{} to {verdict}", previous.verdict), verdict.is_failure() || *verdict == Verdict::Skipped)
    } else if previous.compatibility != *compatibility {
        (format!("{} to {compatibility}", previous.compatibility), *compatibility < previous.compatibility)
    } else {
        return None;
    };
    Some(Change { case, worse, what })
}

/// The cases that differ from the run before, those that got worse first.
pub fn changes(results: &Results) -> Vec<Change<'_>> {
    let mut changes: Vec<Change> = results.cases.iter().filter_map(change).collect();
    changes.sort_by_key(|change| !change.worse);
    changes
}

/// One sentence for each change of cache version, with what it costs over all titles.
pub fn cache_news(results: &Results) -> Vec<String> {
    let mut changes: BTreeMap<&str, (usize, f64)> = BTreeMap::new();
    for case in &results.cases {
        if let Some(finding) = case.findings.iter().find(|finding| finding.verdict == Verdict::CacheVersionChanged) {
            let compile = case.figures.as_ref().and_then(|figures| figures.phase("compile"));
            let (cases, seconds) = changes.entry(&finding.signature).or_default();
            if let Some(compile) = compile {
                (*cases, *seconds) = (*cases + 1, *seconds + compile.cpu_seconds);
            }
        }
    }
    let sentence = |(change, (cases, seconds)): (&str, _)| match cases {
        0 => change.to_owned(),
        _ => format!("{change}; compiling {} again takes {seconds:.1} s of CPU", crate::text::count(cases, "case")),
    };
    changes.into_iter().map(sentence).collect()
}

/// Calls that are not implemented, by how many titles each stops.
pub fn unimplemented_calls(results: &Results) -> Vec<(&str, usize)> {
    let mut titles: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for case in &results.cases {
        for boot in case.boots.iter().filter(|boot| boot.verdict == Verdict::UnimplementedCall) {
            titles.entry(&boot.ending.cause).or_default().insert(&case.title.hash);
        }
    }
    let mut calls: Vec<_> = titles.into_iter().map(|(call, titles)| (call, titles.len())).collect();
    calls.sort_by_key(|(_, titles)| std::cmp::Reverse(*titles));
    calls
}

/// What the history could not judge, if anything.
pub fn history_note(results: &Results) -> Option<String> {
    let young = results.cases.iter().filter(|case| case.history_note.is_some()).count();
    let needed = crate::history::trend::LEAST_RUNS;
    (young > 0).then(|| {
        format!(
            "too little history to judge the figures of {}: a series needs {needed} runs",
            crate::text::count(young, "case")
        )
    })
}

/// `3 passed, 1 failed, 2 skipped`. Known failures count as skipped.
pub fn tally(results: &Results) -> String {
    let (passed, failed) = (results.count(|verdict| verdict == Verdict::Pass), results.count(Verdict::is_failure));
    format!("{passed} passed, {failed} failed, {} skipped", results.cases.len() - passed - failed)
}

/// `cellrig 0.1.0 (3aac7d77), llvm, shard 2/4`
pub fn subject(results: &Results) -> String {
    let run = &results.run;
    let commit = run.build.commit.as_ref().map(|commit| format!(" ({commit})")).unwrap_or_default();
    let shard = run.shard.map(|shard| format!(", shard {shard}")).unwrap_or_default();
    format!("{} {}{commit}, {}{shard}", run.emulator, run.build.version, run.engine)
}

/// The last build in which a failing case passed, if the history knows one.
pub fn last_good(case: &CaseResult) -> Option<&str> {
    let has_own = case.failure()?.message.contains("last good: ");
    case.previous.as_ref().filter(|_| !has_own)?.last_good.as_deref()
}
