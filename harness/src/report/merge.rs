//! Joins the runs of several shards into one, and notices what is missing.

use crate::{
    files,
    results::{Results, Run},
};
use anyhow::{Result, bail, ensure};
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

pub struct Part {
    pub folder: PathBuf,
    pub results: Results,
}

/// Refuses parts that are not exactly one whole run, or separate runs of one build without a case in common.
pub fn check(parts: &[Part]) -> Result<()> {
    let first = &parts[0];
    let run = &first.results.run;
    let builds = || parts.iter().filter(|part| !part.results.run.build.version.is_empty());
    let mut folders = HashMap::new();
    for part in parts {
        let (other, names) = (&part.results.run, format!("{} and {}", first.folder.display(), part.folder.display()));
        let split = |run: &Run| run.shard.map(|shard| (shard.count, run.selection.clone()));
        ensure!(split(run) == split(other), "{names} are not shards of one run: their cases or shard counts differ");
        ensure!(
            (run.emulator, run.engine) == (other.emulator, other.engine),
            "{names} ran different emulators or engines"
        );
        for case in &part.results.cases {
            if let Some(earlier) = folders.insert(case.id(), &part.folder) {
                bail!(
                    "{} is in both {} and {}; name each shard once",
                    case.id(),
                    earlier.display(),
                    part.folder.display()
                );
            }
        }
    }
    if let Some((a, b)) =
        builds().zip(builds().skip(1)).find(|(a, b)| a.results.run.build.commit != b.results.run.build.commit)
    {
        bail!(
            "{} and {} ran different builds; is one left from an earlier night?",
            a.folder.display(),
            b.folder.display()
        );
    }
    if let Some(count) = run.shard.map(|shard| shard.count) {
        let present =
            |index: &u32| parts.iter().any(|part| part.results.run.shard.is_some_and(|own| own.index == *index));
        let missing: Vec<String> =
            (1..=count).filter(|index| !present(index)).take(20).map(|index| format!("{index}/{count}")).collect();
        ensure!(missing.is_empty(), "missing shard {}: run it, and name its folder too", missing.join(", "));
    }
    Ok(())
}

/// The parts as one run, with their pictures and texts copied to `out`.
pub fn join(parts: Vec<Part>, out: &Path) -> Result<Results> {
    let runs: Vec<Run> = parts.iter().map(|part| part.results.run.clone()).collect();
    let described = runs.iter().find(|run| !run.build.version.is_empty()).unwrap_or(&runs[0]);
    let run = Run {
        shard: None,
        started: runs.iter().map(|run| run.started.clone()).min().unwrap_or_default(),
        seconds: runs.iter().map(|run| run.seconds).fold(0.0, f64::max),
        ..described.clone()
    };
    let mut cases = Vec::new();
    for Part { folder, results } in parts {
        let in_place = folder.canonicalize()? == out.canonicalize()?;
        for case in results.cases {
            let artifacts = case.artifacts();
            if !in_place && folder.join(&artifacts).is_dir() {
                files::copy_folder(&folder.join(&artifacts), &out.join(&artifacts))?;
            }
            cases.push(case);
        }
    }
    cases.sort_by(|a, b| (&a.suite, &a.name).cmp(&(&b.suite, &b.name)));
    Ok(Results { format: crate::results::FORMAT, run, cases })
}
