//! `cellrig report`.

use super::{DEFAULT_OUT, Status, print};
use crate::{
    files,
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
    let out = args.out.canonicalize().ok();
    let replaces_a_run = out.is_none() || !args.runs.iter().any(|run| run.canonicalize().ok() == out);
    // Even a merge that is refused must not leave an older report to be taken for tonight's. That run's results stay,
    // and give its reports again.
    if replaces_a_run && Results::load(&args.out).is_ok() {
        report::FILES.iter().try_for_each(|name| files::remove(&args.out.join(name)))?;
    }
    let load = |folder: &PathBuf| Ok(Part { results: Results::load(folder)?, folder: folder.clone() });
    let parts = args.runs.iter().map(load).collect::<Result<Vec<Part>>>()?;
    merge::check(&parts)?;
    if replaces_a_run {
        Results::clear(&args.out)?;
    }
    if let Some(folder) = &args.history {
        let history = History::at(folder)?;
        parts.iter().try_for_each(|part| history.add_run(&part.results))?;
    }
    let mut results = merge::join(parts, &args.out)?;
    results.run.history = args.history.or(results.run.history);
    report::write(&results, &args.out)?;
    print(terminal::summary(&results, &args.out))?;
    Ok(super::run::status(&results))
}
