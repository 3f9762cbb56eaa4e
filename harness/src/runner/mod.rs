//! Runs many cases at once: the longest first, and only as many as cores and memory allow.

mod artifacts;
mod case;

pub use case::describe;

use crate::{
    driver::Emulator,
    files,
    history::{History, Series},
    interrupt,
    results::{CaseResult, Run, TitleFacts},
    suite::Case,
    trial::{
        Setup,
        gate::{Gate, Resources},
    },
    units::Size,
};
use anyhow::Result;
use cellrig_machine::Title;
use rayon::prelude::*;
use std::path::Path;

/// From this size on, a compile keeps its workers busy for long enough to be measured.
const LARGE_EXECUTABLE: Size = Size::mib(1);
/// Of an executable's file, with its debug information. It is read whole for its hash.
const EXECUTABLE_LIMIT: Size = Size::mib(2048);

pub struct Runner<'a> {
    pub run: &'a Run,
    pub emulator: &'a Emulator,
    pub gate: Gate,
    pub history: Option<&'a History>,
    pub inherit_cache: Option<&'a Path>,
    /// Where the caches of cases that pass are kept.
    pub keep_caches: Option<&'a Path>,
    /// For cases that do not say.
    pub retries: u32,
    pub out: &'a Path,
    /// The options that repeat this run, as words.
    pub repeat_options: Vec<String>,
}

/// A case, with what is known before it runs.
struct Job<'a> {
    case: &'a Case,
    /// Or why its files cannot be used.
    title: Result<TitleFacts, String>,
    /// How long it took last time.
    seconds: Option<f64>,
    memory: u64,
}

impl Runner<'_> {
    /// The results in the order of `cases`. `finished` hears of each as it comes.
    pub fn run_all(&self, cases: &[Case], finished: impl Fn(&CaseResult) + Sync) -> Result<Vec<CaseResult>> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.gate.capacity().cores).build()?;
        pool.install(|| {
            let jobs: Vec<Job> = cases.par_iter().map(|case| self.prepare(case)).collect::<Result<_>>()?;
            let mut order: Vec<usize> = (0..jobs.len()).collect();
            order.sort_by(|&a, &b| jobs[b].length().total_cmp(&jobs[a].length()));
            // Unlike a parallel slice, a bridge hands out its items in order.
            let results = order.into_iter().par_bridge().map(|index| {
                let result = self.run_case(&jobs[index]);
                if !interrupt::requested() {
                    finished(&result);
                }
                (index, result)
            });
            let mut results: Vec<_> = results.collect();
            results.sort_by_key(|(index, _)| *index);
            Ok(results.into_iter().map(|(_, result)| result).collect())
        })
    }

    /// Reading the history here also means that a damaged one is refused before anything has run.
    fn prepare<'a>(&self, case: &'a Case) -> Result<Job<'a>> {
        let title = if case.spec.skip.is_some() { Ok(TitleFacts::default()) } else { examine(case) };
        let mut job = Job { case, title: title.map_err(|error| format!("{error:#}")), seconds: None, memory: 0 };
        let Some(title) = job.title.as_ref().ok().filter(|_| case.spec.skip.is_none()) else { return Ok(job) };
        let records = self.records(case, title)?;
        let last_figures = records.iter().rev().find_map(|record| record.figures.as_ref());
        let last_peak = last_figures.and_then(|figures| figures.phases.iter().map(|phase| phase.peak_rss_bytes).max());
        let budget = case.spec.budget.compile_peak_rss.max(case.spec.budget.run_peak_rss).or(case.spec.limits.memory);
        let guess = self.emulator.usual_memory().0 + 4 * title.executable_bytes;
        job.memory = last_peak.map(|peak| peak + peak / 4).or(budget.map(|size| size.0)).unwrap_or(guess);
        job.seconds = records.last().map(|record| record.seconds);
        Ok(job)
    }

    fn records(&self, case: &Case, title: &TitleFacts) -> Result<Vec<crate::history::Record>> {
        let series = Series::new(self.run, &title.hash);
        self.history.map_or(Ok(Vec::new()), |history| history.series(&series, &case.id()))
    }

    fn setup(&self, job: &Job, title: &TitleFacts) -> Setup<'_> {
        // The cores that a compile keeps busy mean something only if it has them to itself.
        let measured = self.history.is_some() && title.executable_bytes >= LARGE_EXECUTABLE.0;
        Setup {
            emulator: self.emulator,
            engine: self.run.engine,
            workers: self.run.workers,
            inherit_cache: self.inherit_cache,
            gate: &self.gate,
            need: Resources { cores: if measured { self.run.workers } else { 1 }, memory: job.memory },
            exhaustive: false,
        }
    }
}

impl Job<'_> {
    /// Seconds, guessed from the size of the executable when the history does not know.
    fn length(&self) -> f64 {
        self.seconds.unwrap_or_else(|| self.title.as_ref().map_or(0.0, |title| title.executable_bytes as f64 / 2e5))
    }
}

/// Finds a case's executable and hashes it with its patches.
pub fn examine(case: &Case) -> Result<TitleFacts> {
    let title = Title::open(&case.spec.title)?;
    let hashed = [&title.executable].into_iter().chain(&case.spec.patches);
    hashed.clone().try_for_each(|path| files::check_size(path, EXECUTABLE_LIMIT))?;
    Ok(TitleFacts {
        path: case.spec.title.clone(),
        hash: files::hash(hashed.map(|path| path.as_path()))?,
        executable_bytes: files::length(&title.executable),
        id: title.id,
        name: title.name,
        version: title.version,
    })
}
