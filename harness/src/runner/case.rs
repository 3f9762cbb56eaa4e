//! From one case to its result: attempts, the look back at its history, and the verdict.

use super::{Job, Runner, artifacts};
use crate::{
    events::EndKind,
    history::review,
    interrupt,
    results::{BootResult, CaseResult, Figures, TitleFacts},
    suite::{Boot, Case},
    text,
    trial::{Setup, Trial, kept_caches, lockstep},
    verdict::{Aspect, Finding, Verdict},
};
use anyhow::Result;
use std::time::Instant;

const EXCERPT: usize = 8 << 10;

impl Runner<'_> {
    /// Whatever goes wrong here becomes this case's verdict, and stops no other.
    pub(super) fn run_case(&self, job: &Job) -> CaseResult {
        let (case, started) = (job.case, Instant::now());
        let named = [case.source.to_string_lossy().into_owned(), format!("--case={}", case.spec.name)];
        let words = ["cellrig", "run"].map(String::from).into_iter().chain(named).chain(self.repeat_options.clone());
        let mut result = CaseResult {
            suite: case.suite.clone(),
            name: case.spec.name.clone(),
            source: case.source.clone(),
            tags: case.spec.tags.clone(),
            repeat: text::printable(text::shell_command(words)),
            ..CaseResult::default()
        };
        if let Some(reason) = case.spec.skip.clone().or_else(|| self.emulator.refusal(&case.spec)) {
            return CaseResult { verdict: Verdict::Skipped, reason: Some(text::printable(reason)), ..result };
        }
        let trouble = match &job.title {
            _ if interrupt::requested() => {
                Some(Finding::new(Verdict::Interrupted, "by a signal", "it was not started"))
            }
            Ok(title) => self
                .try_case(job, title, &mut result)
                .err()
                .map(|error| Finding::new(Verdict::BadInput, "the harness could not run it", format!("{error:#}"))),
            Err(problem) => Some(Finding::new(Verdict::BadInput, "unusable title", problem)),
        };
        result.findings.splice(0..0, trouble);
        decide(case, &mut result);
        result.seconds = started.elapsed().as_secs_f64();
        result
    }

    fn try_case(&self, job: &Job, title: &TitleFacts, result: &mut CaseResult) -> Result<()> {
        let (case, setup) = (job.case, self.setup(job, title));
        result.title = title.clone();
        result.series = Some(crate::history::Series::new(self.run, &title.hash));
        let trial = self.attempts(setup, case, result)?;
        describe(&trial, result);
        artifacts::save(&trial, result, self.out)?;
        if let Some(kept) = self.keep_caches.filter(|_| result.passed_cold && trial.cache().is_dir()) {
            kept_caches::keep(&trial.cache(), case, kept)?;
        }

        let records = self.records(case, title)?;
        review::check_cache_version(result, &records, &trial.recompile_cost());
        drop(trial);
        review::check_costs(result, &case.spec.budget, &records, || self.measure_again(setup, case))?;
        if self.history.is_some() {
            review::recall(result, &records, &self.run.started);
        }
        Ok(())
    }

    /// The trial that is reported: the first, which is marked as flaky if a later one passes.
    fn attempts<'a>(&self, setup: Setup<'a>, case: &'a Case, result: &mut CaseResult) -> Result<Trial<'a>> {
        let mut first = Trial::run(setup, case)?;
        result.attempts = 1;
        let retries = if case.spec.known_failure.is_some() { 0 } else { case.spec.retries.unwrap_or(self.retries) };
        let failure = first.findings.first().filter(|failure| failure.verdict != Verdict::BadInput).cloned();
        let Some(failure) = failure else { return Ok(first) };
        while result.attempts <= retries && !interrupt::requested() {
            result.attempts += 1;
            if Trial::run(setup, case)?.findings.is_empty() {
                let account = format!("passed at attempt {}, after: {}", result.attempts, failure.account());
                first.findings = vec![Finding::new(Verdict::Flaky, &failure.signature, account)];
                break;
            }
        }
        Ok(first)
    }

    /// One more cold boot, with the machine to itself.
    fn measure_again(&self, setup: Setup, case: &Case) -> Result<Option<Figures>> {
        let mut case = case.clone();
        case.spec.boots = Some(vec![Boot::Cold]);
        let trial = Trial::run(Setup { need: self.gate.capacity(), inherit_cache: None, ..setup }, &case)?;
        Ok(sound_figures(&trial))
    }
}

/// A run in which the emulator gave out has no figures. One in which only the guest hung has those of its compile.
fn sound_figures(trial: &Trial) -> Option<Figures> {
    let first = trial.first();
    trial.figures.clone().filter(|_| !first.broke_down() || first.seen.ending.kind == EndKind::Timeout)
}

/// Fills in what a trial saw.
pub fn describe(trial: &Trial, result: &mut CaseResult) {
    let first = trial.first();
    let compiler = trial.compile.as_ref().unwrap_or(&first.seen);
    result.findings = trial.findings.clone();
    result.compatibility = trial.compatibility();
    result.skipped_checks = trial.skipped_checks();
    result.build = compiler.build.clone();
    result.passed_cold = first.failure().is_none();
    result.figures = sound_figures(trial);
    result.charts.curve = compiler.curve.clone();
    result.charts.curve_phases = compiler.phases.clone();
    let booted = trial.boots.iter().map(|booted| (booted.boot, &booted.seen, booted.failure().cloned()));
    let lockstep = trial.lockstep.iter().map(|seen| (Boot::Lockstep, seen, lockstep::finding(seen)));
    let boots = booted.chain(lockstep).map(|(boot, seen, failure)| BootResult {
        boot,
        verdict: failure.map_or(Verdict::Pass, |failure| failure.verdict),
        ending: seen.ending.clone(),
        seconds: seen.wall.as_secs_f64(),
        phases: crate::meter::merge_phases(&seen.phases),
        counts: seen.counts.clone(),
    });
    result.boots = boots.collect();
    if !trial.findings.is_empty() {
        let shown = trial.boots.iter().find(|booted| booted.failure().is_some()).unwrap_or(first);
        result.tty = text::excerpt(&shown.seen.tty, EXCERPT);
        result.log = text::excerpt(&shown.seen.log, EXCERPT);
    }
}

/// Applies the case's note of a known failure, and takes the verdict from the first finding that is left failing.
fn decide(case: &Case, result: &mut CaseResult) {
    let mut unless_failed = Verdict::Pass;
    if let Some(known) = &case.spec.known_failure {
        let is_known = |finding: &Finding| match known.verdict {
            Some(verdict) => finding.verdict == verdict,
            None => {
                finding.verdict.aspect() == Aspect::Behaviour
                    && !matches!(finding.verdict, Verdict::BadInput | Verdict::Interrupted)
            }
        };
        result.reason = Some(text::printable(&known.reason));
        for finding in result.findings.iter_mut().filter(|finding| finding.fails && is_known(finding)) {
            finding.fails = false;
            unless_failed = Verdict::KnownFailure;
        }
        if unless_failed == Verdict::Pass && result.failure().is_none() && !known.may_not_show {
            let account = format!("it passes, so remove its `known_failure` ({})", known.reason);
            result.findings.insert(0, Finding::new(Verdict::UnexpectedPass, "known failure", account));
        }
    }
    let only_frames = !case.spec.expect.goes_beyond_frames() && result.skipped_checks.iter().any(|c| c == "frames");
    if only_frames && unless_failed == Verdict::Pass {
        result.reason = Some("it expects only frames, which this emulator does not give".into());
        result.compatibility = result.compatibility.min(crate::verdict::Compatibility::Runs);
        unless_failed = Verdict::Skipped;
    }
    result.verdict = result.failure().map_or(unless_failed, |failure| failure.verdict);
}
