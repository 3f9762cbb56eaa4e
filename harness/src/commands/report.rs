//! `cellrig report`.

use super::{DEFAULT_OUT, Status, print};
use crate::{
    history::History,
    report::{
        self,
        merge::{self, Part},
        terminal,
    },
    results::Results,
};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cellrig report shards/* --out public --history history")]
pub struct Args {
    /// The --out folders of the runs
    #[arg(value_name = "DIR", required = true)]
    runs: Vec<PathBuf>,
    /// The folder for the merged reports
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    /// Add the runs' figures to this history, unless it has them
    #[arg(long, value_name = "DIR")]
    history: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Status> {
    let load = |folder: &PathBuf| Ok(Part { results: Results::load(folder)?, folder: folder.clone() });
    let parts = args.runs.iter().map(load).collect::<Result<Vec<Part>>>()?;
    let out = args.out.canonicalize().ok();
    // Even a merge that is refused must not leave an older report to be taken for tonight's.
    if !parts.iter().any(|part| part.folder.canonicalize().ok() == out) {
        Results::clear(&args.out)?;
    }
    merge::check(&parts)?;
    if let Some(folder) = &args.history {
        parts.iter().try_for_each(|part| History::at(folder)?.add_run(&part.results))?;
    }
    let mut results = merge::join(parts, &args.out)?;
    results.run.history = args.history.or(results.run.history);
    report::write(&results, &args.out)?;
    print(terminal::summary(&results, &args.out))?;
    Ok(super::run::status(&results))
}
