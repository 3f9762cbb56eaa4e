//! `cellrig triage`.

use super::{Status, print, say};
use crate::{
    bisect::probe::{Prober, Subject},
    interrupt,
    suite::Boot,
    text,
    trial::{Booted, Setup, Trial, agreement},
    verdict::Verdict,
};
use anyhow::{Result, bail, ensure};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cellrig triage game.elf --emulator builds/0412 --good builds/0411")]
pub struct Args {
    /// The build that fails [default: this program]
    #[arg(long, value_name = "PATH")]
    emulator: Option<PathBuf>,
    /// A build that works; the title is also booted on the cache that it makes
    #[arg(long, value_name = "PATH", conflicts_with = "inherit_cache")]
    good: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
}

pub fn run(args: Args) -> Result<Status> {
    interrupt::catch()?;
    let prober = Prober::new(&args.subject)?;
    let emulator = prober.emulator(args.emulator.as_deref())?;
    let good_build = args.good.as_deref().map(|path| prober.emulator(Some(path))).transpose()?;
    let cold_case = prober.case_with(&[Boot::Cold]);
    let good = good_build.as_ref().map(|build| Trial::run(prober.setup(build), &cold_case)).transpose()?;
    let good_cache = good.as_ref().map(Trial::cache);

    let case = prober.case_with(&[Boot::Cold, Boot::Warm, Boot::Interpreter]);
    let usual = prober.setup(&emulator);
    let inherit_cache = good_cache.as_deref().or(usual.inherit_cache);
    let trial = Trial::run(Setup { inherit_cache, exhaustive: true, ..usual }, &case)?;
    ensure!(!interrupt::requested(), "interrupted");
    if let Some(problem) = trial.first().failure().filter(|failure| failure.verdict == Verdict::BadInput) {
        bail!(problem.account());
    }

    // Without expectations, the right output is the good build's, or else the interpreter's.
    let good = good.as_ref().map(Trial::first);
    let interpreter = trial.boots.iter().find(|booted| booted.boot == Boot::Interpreter);
    let reference = good.into_iter().chain(interpreter).find(|booted| booted.failure().is_none());
    let reference = reference.filter(|_| emulator.abilities().deterministic);
    let problem = |booted: &Booted| match booted.failure() {
        Some(failure) => Some((failure.verdict, text::headline(&failure.message))),
        None => agreement::output_difference(&reference?.seen, &booted.seen)
            .map(|(what, _)| (Verdict::WrongOutput, format!("differs in {what}"))),
    };
    let row = |name: String, booted: &Booted| {
        let (verdict, why) = problem(booted).unwrap_or((Verdict::Pass, booted.seen.ending.cause.clone()));
        vec![name, verdict.to_string(), booted.seen.build.cache_version.clone().unwrap_or("-".into()), why]
    };
    let mut rows = vec![["boot", "verdict", "cache version", "end"].map(String::from).to_vec()];
    rows.extend(good.map(|good| row("good build, cold".into(), good)));
    rows.extend(trial.boots.iter().map(|booted| match booted.boot {
        Boot::Inherited if good.is_some() => row("on the good build's cache".into(), booted),
        boot => row(boot.to_string(), booted),
    }));
    print(text::table(&rows))?;

    let fails = |boot| trial.boots.iter().find(|booted| booted.boot == boot).map(|booted| problem(booted).is_some());
    let [cold, warm, inherited, interpreted] = [Boot::Cold, Boot::Warm, Boot::Inherited, Boot::Interpreter].map(fails);
    let version = |booted: &Booted| booted.seen.build.cache_version.clone();
    let other_version = good.is_some_and(|good| version(good) != version(trial.first()));
    let conclusion = match (cold, warm, inherited, interpreted) {
        (Some(true), _, _, Some(true)) => "the fault is outside the recompiler: in the loader, the system or the title",
        (Some(true), _, Some(false), _) => "the fault is in compiling: code from an older cache hides it",
        (Some(true), Some(false), _, _) => "the fault is in compiling: it shows only while the cache is being filled",
        (Some(true), _, Some(true), _) if !other_version => {
            "the fault is in running compiled code, even the older cache's"
        }
        (Some(true), ..) => "the fault is in the recompiler",
        (_, Some(true), ..) => "the fault is in loading code from the cache",
        (_, _, Some(true), _) => "the older cache is stale or damaged, and its version does not show it",
        (.., Some(true)) => "the fault is in the interpreter",
        _ => "no boot fails",
    };
    if other_version {
        say("\nthe cache versions differ, so the good build's cache is of no use to this one");
    }
    say(format!("\n{conclusion}"));
    Ok(Status::failed_if([cold, warm, inherited, interpreted].contains(&Some(true))))
}
