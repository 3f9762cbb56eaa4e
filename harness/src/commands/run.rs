//! `cellrig run`.

use super::{DEFAULT_OUT, Status, print, progress_bar, warn};
use crate::{
    driver::Emulator,
    files,
    history::History,
    host::{self, Host},
    interrupt,
    report::{self, terminal},
    results::{self, CaseResult, Previous, Results, Run},
    runner::Runner,
    suite::{
        self, Case,
        select::{Selection, Shard},
    },
    trial::{
        gate::{Gate, Resources},
        options::TrialOptions,
    },
    units::{self, Size, at_least_one},
    verdict::Verdict,
};
use anyhow::Result;
use std::{collections::HashMap, path::PathBuf, time::Instant};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cellrig run                                      The suites in cases/
  cellrig run ~/ps3autotests --filter ppu_integer  Programs beside their expected files
  cellrig run nightly.yaml --shard 2/4 --history history --out reports/2
  cellrig run games.yaml --emulator ~/rpcs3.AppImage")]
pub struct Args {
    /// Suite files, folders or titles
    #[arg(value_name = "PATH", default_value = "cases")]
    paths: Vec<PathBuf>,
    /// The folder for the reports
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    /// Compare the figures with this history, then add them to it
    #[arg(long, value_name = "DIR")]
    history: Option<PathBuf>,
    /// The name of the build in reports and the history [default: the commit that it reports]
    #[arg(long, value_name = "NAME")]
    commit: Option<String>,
    /// Another cellrig build, or RPCS3 [default: this program]
    #[arg(long, value_name = "PATH")]
    emulator: Option<PathBuf>,
    /// Keep the caches that the cases build, for a later --inherit-cache. No case starts from it
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// How many cases run at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = at_least_one())]
    jobs: Option<usize>,
    /// Compile workers of each case [default: 2, or 1 with --jobs 1]
    #[arg(long, value_name = "N", value_parser = at_least_one())]
    workers: Option<usize>,
    /// Start only as many cases at once as are expected to fit in this [default: what is free]
    #[arg(long, value_name = "SIZE")]
    memory: Option<Size>,
    /// Try a failure again this often, each time from an empty cache; one that then passes is flaky
    #[arg(long, value_name = "N", default_value_t)]
    retries: u32,
    /// Run one part of the cases, such as 2/4; `cellrig report` merges the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Print the chosen cases, and run none
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    trial: TrialOptions,
}

pub fn run(args: Args) -> Result<Status> {
    let loaded = suite::load(&args.paths)?;
    let present: Vec<String> = loaded.iter().map(Case::id).collect();
    let history = args.history.as_deref().map(History::at).transpose()?.map(|history| history.with_cases(&present));
    let mut cases = args.selection.apply(loaded)?;
    let mut ids: Vec<String> = cases.iter().map(Case::id).collect();
    ids.sort();
    let selection = files::short_hash(blake3::hash(ids.join("\n").as_bytes()));
    let left_to_others = cases.extract_if(.., |case| args.shard.is_some_and(|shard| !shard.includes(&case.id())));
    let others_run = left_to_others.filter(|case| case.spec.skip.is_none()).count() > 0;
    if args.list {
        return print(cases.iter().map(|case| case.id() + "\n").collect::<String>());
    }

    interrupt::catch()?;
    let bar = progress_bar("cases");
    bar.set_length(cases.len() as u64);
    let results = execute(&args, cases, selection, history, |case| {
        bar.suspend(|| drop(print(terminal::case_line(case) + "\n")));
        bar.inc(1);
    })?;
    bar.finish_and_clear();
    print(terminal::summary(&results, &args.out))?;
    // A shard may be empty by chance. The merged report is what must have run something.
    Ok(if others_run && results.count(|verdict| verdict != Verdict::Skipped) == 0 {
        Status::FINE
    } else {
        status(&results)
    })
}

/// Runs `cases`, and writes the reports and the history.
fn execute(
    args: &Args,
    mut cases: Vec<Case>,
    selection: String,
    history: Option<History>,
    finished: impl Fn(&CaseResult) + Sync,
) -> Result<Results> {
    cases.iter_mut().for_each(|case| args.trial.apply(&mut case.spec));
    let emulator = Emulator::new(args.emulator.as_deref(), &args.trial.driver)?;
    args.trial.check()?;
    args.history.iter().try_for_each(|folder| files::create_folder(folder))?;
    let earlier = Results::clear(&args.out)?;

    let (started, jobs) = (Instant::now(), args.jobs.unwrap_or_else(host::cores));
    let nanoseconds = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let mut run = Run {
        id: format!("{nanoseconds:016x}"),
        started: units::now(),
        emulator: emulator.kind,
        engine: args.trial.engine,
        workers: args.workers.unwrap_or(jobs.min(2)),
        host: Host::describe(),
        shard: args.shard,
        selection,
        history: args.history.clone(),
        ..Run::default()
    };
    let runner = Runner {
        run: &run,
        emulator: &emulator,
        gate: Gate::new(Resources { cores: jobs, memory: args.memory.unwrap_or(*host::MEMORY).0 }),
        history: history.as_ref(),
        inherit_cache: args.trial.inherit_cache.as_deref(),
        keep_caches: args.cache.as_deref(),
        retries: args.retries,
        out: &args.out,
        repeat_options: repeat_options(args, run.workers),
    };
    let mut cases = runner.run_all(&cases, finished)?;
    run.seconds = started.elapsed().as_secs_f64();
    run.build =
        cases.iter().map(|case| &case.build).find(|build| !build.version.is_empty()).cloned().unwrap_or_default();
    run.build.commit = args.commit.clone().or(run.build.commit);
    if let Some(earlier) = earlier {
        recall_earlier_run(&mut cases, &earlier);
    }

    let results = Results { format: results::FORMAT, run, cases };
    let recorded = history.map_or(Ok(()), |history| history.add_run(&results));
    report::write(&results, &args.out).and(recorded)?;
    Ok(results)
}

/// Where the history says nothing, the run that this one replaces in its folder is the one before.
fn recall_earlier_run(cases: &mut [CaseResult], earlier: &Results) {
    let known: HashMap<String, &CaseResult> = earlier.cases.iter().map(|case| (case.id(), case)).collect();
    let commit = &earlier.run.build.commit;
    for case in cases.iter_mut().filter(|case| case.previous.is_none()) {
        case.previous = known.get(&case.id()).map(|before| Previous {
            verdict: before.verdict,
            compatibility: before.compatibility,
            commit: commit.clone(),
            last_good: None,
        });
    }
}

/// The options of this run that bear on a case's verdict.
fn repeat_options(args: &Args, workers: usize) -> Vec<String> {
    let paths = [("--emulator", &args.emulator), ("--history", &args.history)];
    let paths = paths.into_iter().filter_map(|(flag, path)| Some(format!("{flag}={}", path.as_ref()?.display())));
    let workers = (args.workers.is_some() || args.jobs.is_some()).then(|| format!("--workers={workers}"));
    paths.chain(workers).chain(args.trial.to_arguments()).collect()
}

pub(super) fn status(results: &Results) -> Status {
    if results.count(|verdict| verdict == Verdict::Interrupted) > 0 {
        Status::INTERRUPTED
    } else if results.count(|verdict| verdict == Verdict::BadInput) > 0 {
        Status::BAD_INPUT
    } else if results.count(|verdict| verdict != Verdict::Skipped) == 0 {
        warn("error: nothing was checked, because every case was skipped");
        Status::BAD_INPUT
    } else {
        Status::failed_if(results.count(Verdict::is_failure) > 0)
    }
}
