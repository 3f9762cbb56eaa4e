//! `cellrig history`.

use super::{Status, print};
use crate::{
    history::{History, Record, export},
    runner,
    suite::Case,
};
use anyhow::Result;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Table,
    /// Every record
    Csv,
    /// The latest figures of each case, in the Bencher Metric Format
    Bencher,
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cellrig history --history history                      Every title, one line each
  cellrig history --history history zlib                 One title, run by run
  cellrig history --history history --compare 3aac7d7 b5cff06
  cellrig history --history history --format csv > figures.csv")]
pub struct Args {
    /// Part of a case's name, or the path of a title
    title: Option<String>,
    /// The history
    #[arg(long, value_name = "DIR", default_value = "history")]
    history: PathBuf,
    /// Compare two builds, named by their commits
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], conflicts_with_all = ["format", "commit"])]
    compare: Option<Vec<String>>,
    /// Only the records of this build
    #[arg(long, value_name = "NAME")]
    commit: Option<String>,
    /// How many of a title's latest runs the table shows
    #[arg(long, value_name = "N", default_value_t = 30)]
    last: usize,
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

pub fn run(args: Args) -> Result<Status> {
    let hash = args.title.as_ref().and_then(|title| runner::examine(&Case::bare(Path::new(title))).ok());
    let builds: Vec<&String> = args.compare.iter().flatten().chain(&args.commit).collect();
    let wanted = |record: &Record| {
        let is_title = hash.as_ref().is_some_and(|title| title.hash == record.series.title);
        (is_title || args.title.as_ref().is_none_or(|name| record.case.contains(name)))
            && (builds.is_empty() || builds.iter().any(|name| export::is_of_build(record, name)))
    };
    let query = export::Query { history: &History::at(&args.history)?, wanted: &wanted };
    match (args.compare.as_deref(), args.format) {
        (Some([old, new]), _) => print(export::comparison(&query, old, new)?),
        (_, Format::Table) if args.title.is_some() => print(export::detail(&query, args.last)?),
        (_, Format::Table) => print(export::overview(&query)?),
        (_, Format::Bencher) => print(export::bencher(&query)?),
        (_, Format::Csv) => export::csv(&query)?.into_iter().try_fold(Status::FINE, |_, rows| print(rows)),
    }
}
