//! Holds each boot against the first, and names the kind of fault that a disagreement shows.

use super::Booted;
use crate::{
    check::lines,
    driver::{Abilities, Observation},
    events::EndKind,
    files,
    suite::Boot,
    verdict::{Finding, Verdict},
};
use std::path::PathBuf;

/// The findings of all boots, the most telling first.
pub fn conclude(boots: &[Booted], abilities: Abilities) -> Vec<Finding> {
    let (first, others) = boots.split_first().expect("a trial makes at least one boot");
    if let Some(cut_short) = boots.iter().find(|booted| booted.seen.ending.kind == EndKind::Interrupted) {
        return cut_short.judgement.findings.clone();
    }
    let mut findings: Vec<Finding> = others.iter().filter_map(|other| compare(first, other, abilities)).collect();
    findings.extend(first.judgement.findings.iter().cloned());
    findings
}

fn compare(first: &Booted, other: &Booted, abilities: Abilities) -> Option<Finding> {
    let (boot, cached) = (other.boot, matches!(other.boot, Boot::Warm | Boot::Inherited));
    let restate = |verdict, finding: &Finding, lead: String| {
        Some(Finding::new(verdict, &finding.signature, format!("{lead}: {}", finding.account())))
    };
    match (first.failure(), other.failure()) {
        (Some(failure), None) if cached => {
            restate(Verdict::HiddenByCache, failure, format!("passes on the {boot} cache, and fails on an empty one"))
        }
        (None, Some(failure)) if cached => {
            restate(Verdict::FailsOnlyWarm, failure, format!("passes on an empty cache, and fails on the {boot} one"))
        }
        (Some(_), _) if first.broke_down() => None,
        (_, Some(failure)) if other.broke_down() => {
            Some(Finding { message: format!("{boot} boot: {}", failure.message), ..failure.clone() })
        }
        (failure, _) if abilities.deterministic => {
            let (what, how) = difference(&first.seen, &other.seen)?;
            let verdict = if cached && failure.is_none() { Verdict::FailsOnlyWarm } else { Verdict::Divergence };
            let account = format!("the {} and {boot} boots differ in {what}: {how}", first.boot);
            Some(Finding::new(verdict, format!("{boot} boot, {what}"), account))
        }
        (Some(failure), None) => restate(Verdict::Divergence, failure, format!("only the {boot} boot passes")),
        (None, Some(failure)) => restate(Verdict::Divergence, failure, format!("only the {boot} boot fails")),
        _ => None,
    }
}

fn unequal<T: PartialEq + std::fmt::Display>(what: &str, a: T, b: T) -> Option<(String, String)> {
    (a != b).then(|| (what.to_owned(), format!("{a}, against {b}")))
}

/// The first thing that two boots of one build did differently, and how.
fn difference(a: &Observation, b: &Observation) -> Option<(String, String)> {
    output_difference(a, b).or_else(|| unequal("the instruction count", a.counts.instructions?, b.counts.instructions?))
}

/// The same without the instruction count, which another build may change.
pub fn output_difference(a: &Observation, b: &Observation) -> Option<(String, String)> {
    // Where the harness stops a child at a log line, real time decides how far the guest gets.
    if [a, b].iter().any(|seen| seen.ending.kind == EndKind::Stopped && seen.counts.instructions.is_none()) {
        return unequal("how they end", &a.ending.cause, &b.ending.cause);
    }
    let digest = |digest: &Option<String>| digest.clone().unwrap_or("none".into());
    unequal("how they end", &a.ending.account, &b.ending.account)
        .or_else(|| text_difference("the TTY", &a.tty, &b.tty))
        .or_else(|| storage_difference([a.storage(), b.storage()]))
        .or_else(|| unequal("the number of flips", a.counts.flips, b.counts.flips))
        .or_else(|| unequal("frames", digest(&a.counts.frames_digest), digest(&b.counts.frames_digest)))
        .or_else(|| unequal("sound", digest(&a.counts.audio_digest), digest(&b.counts.audio_digest)))
}

fn text_difference(what: &str, a: &[u8], b: &[u8]) -> Option<(String, String)> {
    let how = || lines::compare(a, b, &[]).map_or("in white space".into(), |difference| difference.to_string());
    (a != b).then(|| (what.to_owned(), how()))
}

/// The first file that differs between two storage folders, and how.
pub fn storage_difference(roots: [PathBuf; 2]) -> Option<(String, String)> {
    const SHOWN: u64 = 16 << 20;
    let written = |root: &PathBuf| {
        let relative = files::below(root).filter_map(|file| Some(file.strip_prefix(root).ok()?.to_owned()));
        relative.collect::<Vec<_>>()
    };
    let names: std::collections::BTreeSet<PathBuf> = roots.iter().flat_map(written).collect();
    names.into_iter().find_map(|name| {
        let paths = roots.each_ref().map(|root| root.join(&name));
        let [left, right] = paths.each_ref().map(|path| files::hash([path.as_path()]).ok());
        (left != right).then(|| {
            let what = format!("/{}", name.display());
            let [left, right] = paths.each_ref().map(|path| files::read_start(path, SHOWN).unwrap_or_default());
            text_difference(&what, &left, &right).unwrap_or((what, "in its end, or one did not write it".into()))
        })
    })
}
