//! What a run found: the one source of every report, and the contents of `results.json`.

use crate::{
    driver::Kind,
    events::{Build, Counts, Ending},
    files,
    guest::Engine,
    host::Host,
    meter::PhaseFigures,
    suite::{Boot, select::Shard},
    units::Size,
    verdict::{Compatibility, Finding, Verdict},
    versioned,
};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
};

pub const FORMAT: u32 = 1;
const RESULTS: &str = "results.json";
/// The points of the charts are kept apart, so that `results.json` stays readable.
const CHARTS: &str = "charts.json";
const SIZE_LIMIT: Size = Size::mib(1024);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    pub format: u32,
    pub run: Run,
    pub cases: Vec<CaseResult>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub id: String,
    pub started: String,
    pub seconds: f64,
    pub emulator: Kind,
    pub build: Build,
    pub engine: Engine,
    /// Compile workers of each child.
    pub workers: usize,
    pub host: Host,
    pub shard: Option<Shard>,
    /// A hash of the ids of the cases of all shards.
    pub selection: String,
    pub history: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CaseResult {
    pub suite: String,
    pub name: String,
    pub verdict: Verdict,
    pub compatibility: Compatibility,
    /// Why it was skipped, or is known to fail.
    pub reason: Option<String>,
    /// The first that fails gives the verdict.
    pub findings: Vec<Finding>,
    /// Checks that the emulator cannot serve.
    pub skipped_checks: Vec<String>,
    pub seconds: f64,
    pub attempts: u32,
    /// The command that runs this case alone.
    pub repeat: String,
    pub source: PathBuf,
    pub tags: Vec<String>,
    pub title: TitleFacts,
    pub build: Build,
    /// Kept with the case, because the shards of one run may be of different kinds of machine.
    pub series: Option<crate::history::Series>,
    /// Whether the boot on an empty cache did all that is expected.
    pub passed_cold: bool,
    pub figures: Option<Figures>,
    /// The metrics that regressed, which the history keeps out of its baselines.
    pub flagged: Vec<String>,
    pub boots: Vec<BootResult>,
    pub texts: Vec<TextResult>,
    pub frames: Vec<FrameResult>,
    /// Excerpts, kept for failures.
    pub tty: String,
    pub log: String,
    pub previous: Option<Previous>,
    /// Said when the history is too short to compare with.
    pub history_note: Option<String>,
    #[serde(skip)]
    pub charts: Charts,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TitleFacts {
    pub path: PathBuf,
    /// Of the executable and the case's patches.
    pub hash: String,
    pub executable_bytes: u64,
    /// From PARAM.SFO.
    pub id: Option<String>,
    pub name: Option<String>,
    pub version: Option<String>,
}

/// The cost of a cold boot whose compile ran to its end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Figures {
    pub executable_bytes: u64,
    pub modules: u64,
    pub cache_bytes: u64,
    pub code_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module_set: Option<String>,
    /// Other work held cores that the compile could have used.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub crowded: bool,
    pub phases: Vec<PhaseFigures>,
}

impl Figures {
    pub fn phase(&self, name: &str) -> Option<&PhaseFigures> {
        self.phases.iter().find(|phase| phase.phase == name)
    }

    pub fn compile_peak(&self) -> Option<u64> {
        self.phase("compile").map(|phase| phase.peak_rss_bytes)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BootResult {
    pub boot: Boot,
    pub verdict: Verdict,
    pub ending: Ending,
    pub seconds: f64,
    pub phases: Vec<PhaseFigures>,
    pub counts: Counts,
}

/// A text that differs from its reference. Files are named by their path in the run's folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TextResult {
    pub source: String,
    pub actual: PathBuf,
    /// Whether every boot, and at least two, gave it.
    pub repeatable: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FrameResult {
    pub flip: u64,
    pub matches: bool,
    pub repeatable: bool,
    pub actual: PathBuf,
    pub expected: Option<PathBuf>,
    pub difference: Option<PathBuf>,
    /// All three side by side.
    pub composite: Option<PathBuf>,
}

/// The same case in the run before.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Previous {
    pub verdict: Verdict,
    pub compatibility: Compatibility,
    pub commit: Option<String>,
    /// The last build in which it did not fail.
    pub last_good: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Charts {
    /// Seconds and resident bytes of the child that compiled.
    pub curve: Vec<(f64, u64)>,
    pub curve_phases: Vec<PhaseFigures>,
    pub trend: Vec<TrendPoint>,
}

/// One run in the chart of a compile's peak. It is stored as a list, since there are hundreds for each case.
#[derive(Clone, Debug, Deserialize)]
pub struct TrendPoint {
    pub day: String,
    pub peak: u64,
    pub has_new_version: bool,
    pub is_flagged: bool,
}

impl Serialize for TrendPoint {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.day, self.peak, self.has_new_version, self.is_flagged).serialize(serializer)
    }
}

impl CaseResult {
    pub fn id(&self) -> String {
        format!("{}/{}", self.suite, self.name)
    }

    /// Its folder within the run's.
    pub fn artifacts(&self) -> PathBuf {
        Path::new("artifacts").join(files::slug(&self.id()))
    }

    pub fn failure(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.fails)
    }

    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let frames = self.frames.iter().flat_map(|frame| {
            [&frame.actual].into_iter().chain(&frame.expected).chain(&frame.difference).chain(&frame.composite)
        });
        self.texts.iter().map(|text| &text.actual).chain(frames)
    }
}

impl Results {
    pub fn count(&self, wanted: impl Fn(Verdict) -> bool) -> usize {
        self.cases.iter().filter(|case| wanted(case.verdict)).count()
    }

    /// Reads the results in a run's folder.
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(RESULTS);
        let bytes = files::read(&path, SIZE_LIMIT).context("name the --out folder of a run that has finished")?;
        let mut results: Self = versioned::parse(&bytes, FORMAT)
            .with_context(|| format!("{} does not hold a run's results", path.display()))?;
        let charts = files::read(&folder.join(CHARTS), SIZE_LIMIT).unwrap_or_default();
        let mut charts: BTreeMap<String, Charts> = serde_json::from_slice(&charts).unwrap_or_default();
        for case in &mut results.cases {
            case.charts = charts.remove(&case.id()).unwrap_or_default();
            let own = |file: &PathBuf| {
                file.starts_with(case.artifacts()) && file.components().all(|part| matches!(part, Component::Normal(_)))
            };
            ensure!(case.files().all(own), "{}: {} names a file outside its folder", path.display(), case.id());
        }
        Ok(results)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let charts: BTreeMap<String, &Charts> = self.cases.iter().map(|case| (case.id(), &case.charts)).collect();
        files::write(&folder.join(CHARTS), serde_json::to_vec(&charts)?)?;
        files::write(&folder.join(RESULTS), serde_json::to_string_pretty(self)? + "\n")
    }

    /// Removes what an earlier run wrote in `folder`, and nothing else, and returns that run.
    pub fn clear(folder: &Path) -> Result<Option<Self>> {
        files::create_folder(folder)?;
        // Find out now, not after a night's work, that the folder cannot be written.
        tempfile::tempfile_in(folder).with_context(|| format!("cannot write in {}", folder.display()))?;
        let Ok(earlier) = Self::load(folder) else { return Ok(None) };
        let own = [RESULTS, CHARTS].into_iter().chain(crate::report::FILES).map(PathBuf::from);
        own.chain(earlier.cases.iter().map(CaseResult::artifacts))
            .try_for_each(|path| files::remove(&folder.join(path)))?;
        Ok(Some(earlier))
    }
}

impl versioned::Versioned for Results {
    fn format(&self) -> u32 {
        self.format
    }
}
