//! Boots one case on one build, away from every cache of the user's, and notes what happened.

use crate::{
    driver::{Emulator, Observation},
    files,
    history::review,
    host, interrupt,
    results::{CaseResult, Figures},
    runner,
    suite::{self, Boot, Case, expect, select::Selection},
    text,
    trial::{
        Setup, Trial,
        gate::{Gate, Resources},
        options::TrialOptions,
    },
    verdict::{Finding, Verdict},
};
use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The one case that `bisect`, `probe` and `triage` work on.
#[derive(Clone, Debug, clap::Args)]
pub struct Subject {
    /// A title, or a suite with --case
    pub title: PathBuf,
    /// The case of the suite
    #[arg(long, value_name = "NAME")]
    pub case: Option<String>,
    /// The file that holds what the title should print
    #[arg(long, value_name = "FILE")]
    pub expect: Option<PathBuf>,
    /// Compile workers [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = crate::units::at_least_one())]
    pub jobs: Option<usize>,
    #[command(flatten)]
    pub trial: TrialOptions,
}

pub struct Prober {
    pub case: Case,
    /// Of the title and its patches.
    pub title_hash: String,
    options: TrialOptions,
    workers: usize,
    gate: Gate,
}

/// What one probe saw.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sighting {
    /// Why the build could not be probed.
    pub unusable: Option<String>,
    pub failure: Option<Finding>,
    /// Hashes of what the title printed and wrote, and of its frames, where those repeat from boot to boot.
    pub text_digest: Option<String>,
    pub frames_digest: Option<String>,
    pub figures: Option<Figures>,
    pub cache_version: Option<String>,
    /// The ends of the TTY and of the emulator's log.
    pub tty: String,
    pub log: String,
}

impl Prober {
    pub fn new(subject: &Subject) -> Result<Self> {
        let selection = Selection { case: subject.case.iter().cloned().collect(), ..Selection::default() };
        let mut cases = selection.apply(suite::load(std::slice::from_ref(&subject.title))?)?;
        let names: Vec<&str> = cases.iter().take(10).map(|case| case.spec.name.as_str()).collect();
        ensure!(
            cases.len() == 1,
            "{} has several cases; choose one with --case: {}",
            subject.title.display(),
            names.join(", ")
        );
        let mut case = cases.remove(0);
        if let Some(reason) = &case.spec.skip {
            bail!("{} is skipped: {reason}", case.id());
        }
        subject.trial.apply(&mut case.spec);
        if let Some(file) = &subject.expect {
            ensure!(file.is_file(), "--expect {} is not a file", file.display());
            case.spec.expect.output = Some(expect::Text::from(file.as_path()));
        }
        subject.trial.check()?;
        let workers = subject.jobs.unwrap_or_else(host::cores);
        let gate = Gate::new(Resources { cores: workers, memory: host::MEMORY.0 });
        Ok(Self { title_hash: runner::examine(&case)?.hash, case, options: subject.trial.clone(), workers, gate })
    }

    pub fn emulator(&self, path: Option<&Path>) -> Result<Emulator> {
        let emulator = Emulator::new(path, &self.options.driver)?;
        match emulator.refusal(&self.case.spec) {
            Some(reason) => bail!("{} cannot be probed: {reason}", self.case.id()),
            None => Ok(emulator),
        }
    }

    pub fn setup<'a>(&'a self, emulator: &'a Emulator) -> Setup<'a> {
        Setup {
            emulator,
            engine: self.options.engine,
            workers: self.workers,
            inherit_cache: self.options.inherit_cache.as_deref(),
            gate: &self.gate,
            need: self.gate.capacity(),
            exhaustive: false,
        }
    }

    /// The case, to be booted in just these ways.
    pub fn case_with(&self, boots: &[Boot]) -> Case {
        let mut case = self.case.clone();
        case.spec.boots = Some(boots.to_vec());
        case
    }

    /// The boots that were asked for, or else the cold one.
    pub fn boots(&self) -> Vec<Boot> {
        self.options.boots.clone().unwrap_or(vec![Boot::Cold])
    }

    /// Every way to boot that tells something on the kind of emulator at `path`.
    pub fn wider_boots(&self, path: Option<&Path>) -> Result<Vec<Boot>> {
        // RPCS3's cold boot is a lazy one already, and its interpreter is too slow for games.
        let more: &[Boot] = if self.emulator(path)?.abilities().compiles_apart {
            &[Boot::Lazy, Boot::Interpreter, Boot::Lockstep]
        } else {
            &[]
        };
        let mut boots = [&[Boot::Cold, Boot::Warm], more, self.case.spec.boots.as_deref().unwrap_or_default()].concat();
        boots.sort();
        boots.dedup();
        Ok(boots)
    }

    pub fn probe(&self, emulator: &Emulator, boots: &[Boot]) -> Result<Sighting> {
        let case = self.case_with(boots);
        let trial = match Trial::run(self.setup(emulator), &case) {
            _ if interrupt::requested() => bail!("interrupted"),
            Ok(trial) => trial,
            Err(error) => return Ok(Sighting { unusable: Some(format!("{error:#}")), ..Sighting::default() }),
        };
        let mut result = CaseResult::default();
        runner::describe(&trial, &mut result);
        review::check_costs(&mut result, &case.spec.budget, &[], || Ok(None))?;
        let seen = &trial.boots.iter().find(|booted| booted.failure().is_some()).unwrap_or(trial.first()).seen;
        let repeats = emulator.abilities().deterministic || seen.ending.status.is_some();
        let failure = result.failure().cloned();
        // What a compile prints is its own summary.
        let tty = if case.spec.compile_only { &[][..] } else { &seen.tty };
        Ok(Sighting {
            unusable: failure.as_ref().filter(|failure| failure.verdict == Verdict::BadInput).map(Finding::account),
            failure,
            text_digest: repeats.then(|| text_digest(seen)).transpose()?,
            frames_digest: seen.counts.frames_digest.clone(),
            figures: result.figures,
            cache_version: result.build.cache_version,
            tty: text::last_lines(&text::excerpt(tty, 4000), 15).to_owned(),
            log: text::last_lines(&text::excerpt(&seen.log, 8000), 25).to_owned(),
        })
    }
}

fn text_digest(seen: &Observation) -> Result<String> {
    let written: Vec<PathBuf> = files::below(&seen.storage()).collect();
    let written = files::hash(written.iter().map(PathBuf::as_path))?;
    Ok(files::short_hash(blake3::Hasher::new().update(&seen.tty).update(written.as_bytes()).finalize()))
}
