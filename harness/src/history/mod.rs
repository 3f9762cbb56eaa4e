//! The history: a folder for each title, with one append-only JSON Lines file for each case of it.

pub mod export;
mod file;
pub mod metric;
pub mod review;
pub mod trend;

use crate::{
    driver::Kind,
    files,
    guest::Engine,
    results::{CaseResult, Figures, Results, Run},
    text,
    verdict::{Compatibility, Verdict},
    versioned,
};
use anyhow::{Context, Result, ensure};
use file::{append, read};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    sync::Mutex,
};

pub const FORMAT: u32 = 1;
/// Where more cases of one title are gone, there is no telling which was renamed to what.
const FORMER_NAMES: usize = 32;

/// Figures compare only within one series.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Series {
    pub title: String,
    pub emulator: Kind,
    pub engine: Engine,
    pub workers: usize,
    pub machine: String,
}

impl Series {
    pub fn new(run: &Run, title_hash: &str) -> Self {
        let (title, machine) = (title_hash.to_owned(), run.host.kind.clone());
        Self { title, emulator: run.emulator, engine: run.engine, workers: run.workers, machine }
    }
}

impl std::fmt::Display for Series {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let workers = text::count(self.workers, "worker");
        write!(f, "title {:.8}, {}, {}, {workers}, {}", self.title, self.emulator, self.engine, self.machine)
    }
}

/// One case in one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub run: String,
    pub date: String,
    pub commit: Option<String>,
    pub case: String,
    pub series: Series,
    pub cache_version: Option<String>,
    pub verdict: Verdict,
    pub compatibility: Compatibility,
    pub passed_cold: bool,
    pub seconds: f64,
    /// Absent unless it booted cold without a crash.
    pub figures: Option<Figures>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flagged: Vec<String>,
    /// The reason for which this record's figures were made the baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
}

impl versioned::Versioned for Record {
    fn format(&self) -> u32 {
        self.format
    }
}

impl Record {
    /// Nothing for a case that did not run.
    pub fn new(run: &Run, case: &CaseResult) -> Option<Self> {
        let ran = !matches!(case.verdict, Verdict::Interrupted | Verdict::BadInput) && !case.boots.is_empty();
        Some(Self {
            format: FORMAT,
            run: run.id.clone(),
            date: run.started.clone(),
            commit: run.build.commit.clone(),
            case: case.id(),
            series: case.series.clone().filter(|_| ran)?,
            cache_version: case.build.cache_version.clone(),
            verdict: case.verdict,
            compatibility: case.compatibility,
            passed_cold: case.passed_cold,
            seconds: (case.seconds * 1e3).round() / 1e3,
            figures: case.figures.clone(),
            flagged: case.flagged.clone(),
            accepted: None,
        })
    }

    /// Orders runs, even within a second.
    fn moment(&self) -> (&str, &str) {
        (&self.date, &self.run)
    }

    /// Its commit, or failing that its date.
    pub fn build_name(&self) -> &str {
        self.commit.as_deref().unwrap_or(&self.date)
    }
}

pub struct History {
    folder: PathBuf,
    /// The file names of the cases that the suites have today.
    present: HashSet<OsString>,
    /// By title's folder, which thousands of cases may share: the files of its cases that are not present.
    gone: Mutex<HashMap<PathBuf, Vec<PathBuf>>>,
}

fn file_name(case: &str) -> OsString {
    (files::slug(case) + ".jsonl").into()
}

fn is_history_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}

impl History {
    /// A folder that does not exist yet is an empty history.
    pub fn at(folder: &Path) -> Result<Self> {
        ensure!(folder.is_dir() || !folder.exists(), "the history {} is not a folder", folder.display());
        Ok(Self { folder: folder.to_owned(), present: HashSet::new(), gone: Mutex::default() })
    }

    /// Says which cases exist, and so cannot be the former names of others.
    pub fn with_cases(self, ids: &[String]) -> Self {
        Self { present: ids.iter().map(|id| file_name(id)).collect(), ..self }
    }

    fn file(&self, title_hash: &str, case: &str) -> Result<PathBuf> {
        let is_hash = !title_hash.is_empty() && title_hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        ensure!(is_hash, "`{title_hash}` is not a title's hash");
        Ok(self.folder.join(title_hash).join(file_name(case)))
    }

    /// The records of a present case's series, oldest first, with those that it has under former names.
    pub fn series(&self, series: &Series, case: &str) -> Result<Vec<Record>> {
        let in_series = |file: &Path| -> Result<Vec<Record>> {
            Ok(read(file)?.into_iter().filter(|record| record.series == *series).collect())
        };
        let file = self.file(&series.title, case)?;
        let own: Vec<Record> = if file.exists() { in_series(&file)? } else { Vec::new() };

        let gone = self.gone_from(files::folder_of(&file));
        let mut former = gone.iter().map(|other| in_series(other)).collect::<Result<Vec<_>>>()?;
        former.sort_by(|a, b| b.last().map(Record::moment).cmp(&a.last().map(Record::moment)));
        // A former name's last run came before the next name's first.
        Ok(former.into_iter().fold(own, |later, earlier| match (earlier.last(), later.first()) {
            (Some(last), Some(first)) if last.moment() >= first.moment() => later,
            _ => [earlier, later].concat(),
        }))
    }

    /// The files in a title's folder that may hold a case under a former name.
    fn gone_from(&self, folder: &Path) -> Vec<PathBuf> {
        let list = || {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let gone = entries.filter(|entry| !self.present.contains(&entry.file_name())).map(|entry| entry.path());
            let gone: Vec<PathBuf> = gone.filter(|path| is_history_file(path)).collect();
            if gone.len() <= FORMER_NAMES { gone } else { Vec::new() }
        };
        self.gone.lock().expect("no holder panics").entry(folder.to_owned()).or_insert_with(list).clone()
    }

    /// What `summarize` makes of each case's series, in order of cases. It is given the records that `wanted` chooses,
    /// oldest first and never none. Only the summaries are kept, since years of records would not fit in memory.
    pub fn summarize<T: Send>(
        &self,
        wanted: impl Fn(&Record) -> bool + Sync,
        summarize: impl Fn(&[Record]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let folder = self.folder.display();
        ensure!(
            self.folder.is_dir(),
            "there is no history {folder}; name one with --history, as `cellrig run` takes it"
        );
        let of_file = |path: &PathBuf| -> Result<Vec<_>> {
            let mut groups: BTreeMap<(String, Series), Vec<Record>> = BTreeMap::new();
            for record in read(path)?.into_iter().filter(&wanted) {
                groups.entry((record.case.clone(), record.series.clone())).or_default().push(record);
            }
            Ok(groups.into_iter().map(|(name, records)| (name, summarize(&records))).collect())
        };
        let paths: Vec<PathBuf> = files::below(&self.folder).filter(|path| is_history_file(path)).collect();
        let mut summaries: Vec<_> =
            paths.par_iter().map(of_file).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        ensure!(!summaries.is_empty(), "the history {folder} has no such records");
        summaries.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(summaries.into_iter().map(|(_, summary)| summary).collect())
    }

    /// Adds a run's records, except those that are there already.
    pub fn add_run(&self, results: &Results) -> Result<()> {
        self.append(results.cases.iter().filter_map(|case| Record::new(&results.run, case)).collect())
    }

    pub fn append(&self, records: Vec<Record>) -> Result<()> {
        let mut by_file: BTreeMap<PathBuf, Vec<Record>> = BTreeMap::new();
        for record in records {
            by_file.entry(self.file(&record.series.title, &record.case)?).or_default().push(record);
        }
        by_file.par_iter().try_for_each(|(path, records)| {
            append(path, records).with_context(|| format!("cannot add to the history file {}", path.display()))
        })
    }
}
