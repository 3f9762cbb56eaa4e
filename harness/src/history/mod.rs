//! The history: a folder with one append-only JSON Lines file for each title.

pub mod export;
pub mod metric;
pub mod review;
pub mod trend;

use crate::{
    driver::Kind,
    files,
    guest::Engine,
    results::{CaseResult, Figures, Results, Run},
    text,
    units::Size,
    verdict::{Compatibility, Verdict},
};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{Read, Write},
    path::{Path, PathBuf},
};

pub const FORMAT: u32 = 1;
const SIZE_LIMIT: Size = Size::mib(256);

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

impl files::Versioned for Record {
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

    /// Its commit, or failing that its date.
    pub fn build_name(&self) -> &str {
        self.commit.as_deref().unwrap_or(&self.date)
    }
}

pub struct History {
    folder: PathBuf,
}

impl History {
    /// A folder that does not exist yet is an empty history.
    pub fn at(folder: &Path) -> Result<Self> {
        ensure!(folder.is_dir() || !folder.exists(), "the history {} is not a folder", folder.display());
        Ok(Self { folder: folder.to_owned() })
    }

    fn file(&self, title_hash: &str) -> Result<PathBuf> {
        let is_hash = !title_hash.is_empty() && title_hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        ensure!(is_hash, "`{title_hash}` is not a title's hash");
        Ok(self.folder.join(format!("{title_hash}.jsonl")))
    }

    /// The records of a case's series, oldest first. A case that was renamed takes over those of its title.
    pub fn series(&self, series: &Series, case: &str) -> Result<Vec<Record>> {
        let file = self.file(&series.title)?;
        let mut records = if file.exists() { read(&file)? } else { Vec::new() };
        records.retain(|record| record.series == *series);
        let (earlier, later) = records.split_at(records.iter().take_while(|record| record.case != case).count());
        let former =
            earlier.last().filter(|last| later.iter().all(|since| since.case != last.case && since.run != last.run));
        let former = former.map(|record| record.case.clone());
        records.retain(|record| record.case == case || Some(&record.case) == former.as_ref());
        Ok(records)
    }

    /// Every record that `wanted` chooses, by title and then oldest first.
    pub fn search(&self, wanted: impl Fn(&Record) -> bool + Sync) -> Result<Vec<Record>> {
        let entries = fs::read_dir(&self.folder).with_context(|| {
            format!("cannot open the history {}; `cellrig run --history` makes one", self.folder.display())
        })?;
        let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
        paths.sort();
        let chosen = |path: &PathBuf| Ok(read(path)?.into_iter().filter(&wanted).collect::<Vec<_>>());
        Ok(paths.par_iter().map(chosen).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Adds a run's records, except those that are there already.
    pub fn add_run(&self, results: &Results) -> Result<()> {
        self.append(results.cases.iter().filter_map(|case| Record::new(&results.run, case)).collect())
    }

    pub fn append(&self, records: Vec<Record>) -> Result<()> {
        files::create_folder(&self.folder)?;
        let mut by_file: BTreeMap<PathBuf, Vec<Record>> = BTreeMap::new();
        for record in records {
            by_file.entry(self.file(&record.series.title)?).or_default().push(record);
        }
        by_file.par_iter().try_for_each(|(path, records)| {
            append(path, records).with_context(|| format!("cannot add to the history file {}", path.display()))
        })
    }
}

/// The part of a file that holds whole records. A writer that was killed may have left the start of one more.
fn whole_records(bytes: &[u8]) -> &[u8] {
    let start = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    let last = &bytes[start..];
    let torn =
        last.starts_with(b"{") && serde_json::from_slice::<serde::de::IgnoredAny>(last).is_err_and(|e| e.is_eof());
    if torn { &bytes[..start] } else { bytes }
}

fn read(path: &Path) -> Result<Vec<Record>> {
    let bytes = files::read(path, SIZE_LIMIT)?;
    let bytes = text::decode(&bytes);
    let lines = whole_records(&bytes).split(|&byte| byte == b'\n').zip(1..);
    let parse = |(line, number): (&[u8], usize)| {
        files::parse_versioned(line, FORMAT)
            .with_context(|| format!("{}:{number}: not a history record; mend or remove the line", path.display()))
    };
    lines.filter(|(line, _)| !line.trim_ascii().is_empty()).map(parse).collect()
}

fn append(path: &Path, records: &[Record]) -> Result<()> {
    let mut file = File::options().read(true).append(true).create(true).open(path)?;
    file.lock()?;
    let mut known = Vec::new();
    file.read_to_end(&mut known)?;
    let whole = whole_records(&known);
    let known = String::from_utf8_lossy(whole);
    let mut added = String::from(if known.is_empty() || known.ends_with('\n') { "" } else { "\n" });
    for record in records {
        let line = serde_json::to_string(record)? + "\n";
        // Accepting the same run again moves the baseline back to it.
        if record.accepted.is_some() || !known.contains(line.trim_end()) {
            added += &line;
        }
    }
    file.set_len(whole.len() as u64)?;
    file.write_all(added.as_bytes()).inspect_err(|_| drop(file.set_len(whole.len() as u64)))?;
    Ok(())
}
