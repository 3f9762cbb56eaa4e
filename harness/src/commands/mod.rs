//! The command line. Each command is a module with its `Args` and a `run`.

mod accept;
mod assemble;
mod bisect;
mod boot;
mod cache;
mod compile;
mod console;
mod diff;
mod doctor;
mod fuzz;
mod history;
mod init;
mod inspect;
mod output;
mod probe;
mod report;
mod reproducer;
mod run;
mod session;
mod triage;

use crate::files;
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use console::{print, progress_bar, say, warn, write_named};
use std::{path::PathBuf, process::ExitCode};

/// A regression and compatibility harness with its own PlayStation 3 emulator.
#[derive(Parser)]
#[command(
    name = "cellrig",
    version,
    after_help = "\
Examples:
  cellrig boot game.elf                        Run one title and print its TTY
  cellrig run cases/ --out reports/latest      Run suites and write the reports
  cellrig run nightly.yaml --history history   The same, tracking memory over time
  cellrig bisect game.elf --builds builds/     Find the first build that fails it

Exit status: 0 fine; 1 the guest failed or a regression was found; 2 bad usage, bad input or nothing ran."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run one title headless, with its TTY on standard output
    Boot(boot::Args),
    /// Compile a whole title into the cache without running it
    Compile(compile::Args),
    /// List a title's segments and imports, and which of those are unimplemented
    Inspect(inspect::Args),
    /// Run suites, and write JUnit, JSON, HTML and Markdown reports
    Run(run::Args),
    /// Run a title on the interpreter and on both tiers, and name the instruction at which they differ
    Diff(diff::Args),
    /// The same on generated programs
    Fuzz(fuzz::Args),
    /// Make a run's frames, texts or memory figures the new reference
    Accept(accept::Args),
    /// Merge the runs of shards into one report
    Report(report::Args),
    /// Show, compare and export figures over time
    History(history::Args),
    /// Find the first bad build or commit
    Bisect(bisect::Args),
    /// Give one build's verdict with the exit statuses of `git bisect run`
    Probe(probe::Args),
    /// Boot a title in every way, and say where its fault lives
    Triage(triage::Args),
    /// Write a suite for a folder of titles
    Init(init::Args),
    /// List, verify and prune a cache
    Cache(cache::Args),
    /// Assemble an SPU program into an ELF
    Assemble(assemble::Args),
    /// Check that this machine can do all that cellrig needs
    Doctor(doctor::Args),
    /// Print the JSON Schema of suite files
    Schema,
    /// Print a completion script
    #[command(after_help = "Example:\n  cellrig completions bash > ~/.local/share/bash-completion/completions/cellrig")]
    Completions { shell: clap_complete::Shell },
}

/// An exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub u8);

impl Status {
    pub const FINE: Self = Self(0);
    pub const FAILED: Self = Self(1);
    pub const BAD_INPUT: Self = Self(2);
    pub const INTERRUPTED: Self = Self(130);

    pub fn failed_if(failed: bool) -> Self {
        Self(failed.into())
    }
}

/// Every command and option.
pub fn grammar() -> clap::Command {
    Cli::command()
}

pub fn main() -> ExitCode {
    // `git bisect run` would take any other status for a verdict on the commit.
    let is_probe = std::env::args_os().nth(1).is_some_and(|command| command == "probe");
    let on_error = if is_probe { probe::UNTESTABLE } else { Status::BAD_INPUT };
    let status = match Cli::try_parse() {
        Ok(cli) => dispatch(cli.command).unwrap_or_else(|error| {
            warn(format!("error: {error:#}"));
            if crate::interrupt::requested() && !is_probe { Status::INTERRUPTED } else { on_error }
        }),
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() { on_error } else { Status::FINE }
        }
    };
    ExitCode::from(status.0)
}

fn dispatch(command: Command) -> Result<Status> {
    match command {
        Command::Boot(args) => boot::run(args),
        Command::Compile(args) => compile::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Run(args) => run::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Fuzz(args) => fuzz::run(args),
        Command::Accept(args) => accept::run(args),
        Command::Report(args) => report::run(args),
        Command::History(args) => history::run(args),
        Command::Bisect(args) => bisect::run(args),
        Command::Probe(args) => probe::run(args),
        Command::Triage(args) => triage::run(args),
        Command::Init(args) => init::run(args),
        Command::Cache(args) => cache::run(args),
        Command::Assemble(args) => assemble::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Schema => print(crate::suite::schema()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut grammar(), "cellrig", &mut script);
            print(script)
        }
    }
}

/// Where runs land unless they are told otherwise.
const DEFAULT_OUT: &str = "reports/latest";

#[derive(Clone, Debug, clap::Args)]
pub struct CacheOption {
    /// The folder of compiled code [default: ~/.cache/cellrig]
    #[arg(long, value_name = "DIR", env = "CELLRIG_CACHE", global = true)]
    cache: Option<PathBuf>,
}

impl CacheOption {
    /// Nothing for a user without a home.
    fn folder(&self) -> Option<PathBuf> {
        self.cache.clone().or_else(|| Some(files::user_folder("XDG_CACHE_HOME", ".cache")?.join("cellrig")))
    }
}
