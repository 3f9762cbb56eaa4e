//! What `boot` and `compile` have in common: their options, and the account that they give of themselves.

use super::{CacheOption, Status, warn, write_named};
use crate::{
    child,
    driver::{DriverOptions, Emulator, Launch, Observation, Task, ending},
    events::{Build, Counts, EndKind, Ending, Event, PROTOCOL},
    files,
    guest::Engine,
    host, interrupt,
    meter::{self, Meter, PhaseFigures},
    suite::spec::CaseSpec,
    trial::OUTPUT_LIMIT,
    units::{Span, at_least_one},
};
use anyhow::{Context, Result};
use cellrig_machine::Phase;
use serde::Serialize;
use std::{fs::File, io::Write, path::PathBuf, time::Duration};

#[derive(clap::Args)]
pub struct SessionOptions {
    /// An ELF, a fake SELF, or a game or disc folder
    pub title: PathBuf,
    #[command(flatten)]
    pub cache: CacheOption,
    /// Compile workers [default: what cores and free memory allow]
    #[arg(long, short, value_name = "N", value_parser = at_least_one())]
    pub jobs: Option<usize>,
    /// Write counts, times and peak memory to FILE as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Write the event stream that the harness reads to FILE
    #[arg(long, value_name = "FILE", conflicts_with = "emulator")]
    pub events: Option<PathBuf>,
    /// Leave the work to another cellrig build, or to RPCS3; without --cache, on an empty cache
    #[arg(long, value_name = "PATH")]
    pub emulator: Option<PathBuf>,
    #[command(flatten)]
    pub driver: DriverOptions,
}

impl SessionOptions {
    pub fn machine_options(&self, base: cellrig_machine::Options) -> cellrig_machine::Options {
        cellrig_machine::Options { cache: self.cache.folder(), jobs: self.jobs.unwrap_or(base.jobs), ..base }
    }

    /// Has `--emulator` do the task, and lets `keep` take what it wants before the child's files are removed.
    pub fn delegate(
        &self,
        task: Task,
        spec: CaseSpec,
        engine: Engine,
        keep: impl FnOnce(&Observation) -> Result<()>,
    ) -> Result<Account> {
        interrupt::catch()?;
        let emulator = Emulator::new(self.emulator.as_deref(), &self.driver)?;
        let spec = CaseSpec { title: self.title.clone(), compile_only: task == Task::Compile, ..spec };
        cellrig_machine::Title::open(&spec.title)?;
        if let Some(reason) = emulator.refusal(&spec) {
            anyhow::bail!("{} cannot be started: {reason}", spec.title.display());
        }
        let scratch = files::scratch_folder()?;
        let seen = emulator.launch(&Launch {
            task,
            spec: &spec,
            engine,
            cache: &self.cache.cache.clone().unwrap_or_else(|| scratch.path().join("cache")),
            folder: &scratch.path().join("child"),
            workers: self.jobs.unwrap_or_else(host::cores),
            limits: child::Limits {
                time: spec.limits.time.map_or(Duration::MAX, |Span(time)| time),
                memory: *host::MEMORY,
                output: OUTPUT_LIMIT,
            },
        })?;
        keep(&seen)?;
        Ok(Account::new(seen.build, seen.ending, seen.counts, &seen.phases))
    }
}

/// The contents of `--stats`.
#[derive(Serialize)]
pub struct Account {
    format: u32,
    #[serde(flatten)]
    pub build: Build,
    pub ending: Ending,
    #[serde(flatten)]
    pub counts: Counts,
    /// A boot compiles as it goes, so there it is the peak of the whole run, or 0 if nothing was compiled.
    pub compile_peak_rss_bytes: u64,
    pub peak_rss_bytes: u64,
    pub phases: Vec<PhaseFigures>,
    /// The machine's own figures, whose keys may change.
    pub details: serde_json::Value,
}

impl Account {
    fn new(build: Build, ending: Ending, counts: Counts, phases: &[PhaseFigures]) -> Self {
        let phases = meter::merge_phases(phases);
        let peak_rss_bytes = phases.iter().map(|phase| phase.peak_rss_bytes).max().unwrap_or(0);
        let compile = phases.iter().find(|phase| phase.phase == "compile").map(|phase| phase.peak_rss_bytes);
        let compile_peak_rss_bytes =
            compile.unwrap_or(if counts.compiled_guest_bytes > 0 { peak_rss_bytes } else { 0 });
        let details = serde_json::Value::Null;
        Self { format: 1, build, ending, counts, compile_peak_rss_bytes, peak_rss_bytes, phases, details }
    }

    /// Writes `--stats`, says what went wrong if anything did, and gives the exit status.
    pub fn conclude(&self, options: &SessionOptions) -> Result<Status> {
        match self.ending.kind {
            EndKind::BadInput | EndKind::Crash => warn(format!("error: {}", self.ending.account)),
            _ if self.ending.exit_status() != 0 => warn(&self.ending.account),
            _ => {}
        }
        if let Some(path) = options.stats.as_ref().filter(|_| self.ending.kind != EndKind::BadInput) {
            write_named(path, serde_json::to_string_pretty(self)? + "\n")?;
        }
        Ok(Status(self.ending.exit_status()))
    }
}

/// Measures this process's phases and writes its events.
pub struct Session {
    events: Option<File>,
    meter: Meter,
    phases: Vec<PhaseFigures>,
}

pub fn this_build() -> Build {
    Build {
        version: env!("CARGO_PKG_VERSION").into(),
        commit: option_env!("CELLRIG_COMMIT").map(str::to_owned),
        cache_version: Some(cellrig_machine::cache_version()),
    }
}

impl Session {
    pub fn start(options: &SessionOptions) -> Result<Self> {
        let create = |path: &PathBuf| File::create(path).with_context(|| format!("cannot write {}", path.display()));
        let events = options.events.as_ref().map(create).transpose()?;
        let mut session = Self { events, meter: Meter::default(), phases: Vec::new() };
        session.emit(Event::Hello { protocol: PROTOCOL, build: this_build() });
        Ok(session)
    }

    /// An event that cannot be written leaves the stream without its end, which its reader takes for a crash.
    fn emit(&mut self, event: Event) {
        let mut line = serde_json::to_vec(&event).expect("events are plain data");
        line.push(b'\n');
        self.events = self.events.take().and_then(|mut file| file.write_all(&line).ok().map(|()| file));
    }

    pub fn enter(&mut self, phase: Phase) {
        let phase = format!("{phase:?}").to_lowercase();
        let ended = self.meter.start(&phase);
        self.note(ended);
        self.emit(Event::PhaseStarted { phase });
    }

    fn note(&mut self, ended: Option<PhaseFigures>) {
        if let Some(figures) = ended {
            self.emit(Event::PhaseEnded(figures.clone()));
            self.phases.push(figures);
        }
    }

    pub fn end(&mut self, ending: Ending, counts: Counts) -> Account {
        let ended = self.meter.end();
        self.note(ended);
        self.emit(Event::Counts(counts.clone()));
        self.emit(Event::Ended(ending.clone()));
        Account::new(this_build(), ending, counts, &self.phases)
    }

    /// Ends with an error of the machine's, which is the input's fault or the host's, and never the guest's.
    pub fn fail(&mut self, error: cellrig_machine::Error) -> Account {
        let account = error.to_string();
        let kind = match error.is_bad_input() {
            true => EndKind::BadInput,
            false if ending::speaks_of_no_memory(&account) => EndKind::OutOfMemory,
            false => EndKind::Crash,
        };
        let place = self.meter.phase().map(|phase| format!(" in the {phase} phase")).unwrap_or_default();
        let ending = match kind {
            EndKind::BadInput => Ending::new(kind, "unusable title", account),
            _ => Ending::new(kind, ending::without_numbers(&account) + &place, account + &place),
        };
        self.end(ending, Counts::default())
    }
}
