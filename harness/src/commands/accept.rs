//! `cellrig accept`.

use super::{DEFAULT_OUT, Status, say};
use crate::{
    check::{frame, lines},
    files,
    history::{History, Record, metric::METRICS},
    results::{CaseResult, FrameResult, Results, TextResult},
    suite::{self, Case, select::Selection},
    text,
};
use anyhow::{Context, Result, ensure};
use image::codecs::png::CompressionType;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cellrig accept --dry-run                  Show what the latest run would change
  cellrig accept --filter triangle          Accept one case's frames and texts
  cellrig accept reports/night --memory --reason 'LLVM 23 needs more'")]
pub struct Args {
    /// The --out folder of the run
    #[arg(value_name = "DIR", default_value = DEFAULT_OUT)]
    run: PathBuf,
    /// Accept frames. Without --frames, --texts and --memory: frames and texts, and with --reason the figures too
    #[arg(long)]
    frames: bool,
    /// Accept TTY texts and written files
    #[arg(long)]
    texts: bool,
    /// Make the run's memory, time and cache figures the history's baseline
    #[arg(long, requires = "reason")]
    memory: bool,
    /// Why the baseline moves; kept in the history
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: Option<String>,
    /// The history [default: the run's]
    #[arg(long, value_name = "DIR")]
    history: Option<PathBuf>,
    /// Show what would change, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    selection: Selection,
}

/// New contents for a reference, and how they differ from the old.
struct Change {
    contents: Vec<u8>,
    summary: String,
}

/// For each reference, what each case wants it to be, or why that is refused.
type Offers = BTreeMap<PathBuf, Vec<Result<Change>>>;

pub fn run(args: Args) -> Result<Status> {
    let results = Results::load(&args.run)?;
    // The suites say where references live. A results file, which may come from another machine, does not.
    let sources: BTreeSet<&PathBuf> = results.cases.iter().map(|case| &case.source).collect();
    let mut known: BTreeMap<(&Path, String), Case> = BTreeMap::new();
    for source in sources {
        let cases =
            suite::load(std::slice::from_ref(source)).context("run `accept` in the folder where the run was")?;
        known.extend(cases.into_iter().map(|case| ((source.as_path(), case.spec.name.clone()), case)));
    }
    let paired = results.cases.iter().filter_map(|result| {
        let case = known.get(&(result.source.as_path(), result.name.clone()))?;
        Some((Case { suite: result.suite.clone(), ..case.clone() }, result))
    });
    let chosen: Vec<(Case, &CaseResult)> = paired.filter(|(case, _)| args.selection.includes(case)).collect();
    ensure!(!chosen.is_empty(), "no case of the run in {} is chosen", args.run.display());

    let unspecified = !(args.frames || args.texts || args.memory);
    let mut offers = Offers::new();
    for (case, result) in &chosen {
        for text in result.texts.iter().filter(|_| args.texts || unspecified) {
            offer_text(&mut offers, case, text, &args.run);
        }
        for frame in result.frames.iter().filter(|frame| !frame.matches && (args.frames || unspecified)) {
            offer_frame(&mut offers, case, frame, &args.run);
        }
    }
    let (mut changed, refused) = apply(offers, args.dry_run)?;
    if let Some(reason) = args.reason.as_ref().filter(|_| args.memory || unspecified && results.run.history.is_some()) {
        changed += move_baselines(&args, &results, chosen.iter().map(|(_, result)| *result), reason)?;
    } else if chosen.iter().any(|(_, result)| !result.flagged.is_empty()) {
        say("flagged figures are left as they are; `--memory --reason TEXT` moves their baselines");
    }
    for orphan in orphans(known.values()) {
        say(format!("orphan: no case expects {}", orphan.display()));
    }
    let verb = if args.dry_run { "would change" } else { "changed" };
    say(format!("{} {verb}, {refused} refused", text::count(changed, "reference")));
    Ok(Status::failed_if(refused > 0))
}

fn check_offer(case: &Case, repeatable: bool) -> Result<()> {
    ensure!(repeatable, "two boots of {} differ in it", case.id());
    ensure!(!case.outside, "it belongs to an outside checkout");
    Ok(())
}

fn offer_text(offers: &mut Offers, case: &Case, offered: &TextResult, run: &Path) {
    let expected = case.spec.expect.texts().find(|(source, _)| source.to_string() == offered.source);
    let Some(reference) = expected.and_then(|(_, text)| text.file.clone()) else { return };
    let change = || {
        check_offer(case, offered.repeatable)?;
        let contents = std::fs::read(run.join(&offered.actual)).context("the run's copy cannot be read")?;
        let summary = match std::fs::read(&reference) {
            Ok(old) => {
                lines::compare(&old, &contents, &[]).map_or("the same".into(), |lines| format!("differs {lines}"))
            }
            Err(_) => format!("new\n{}", text::excerpt(&contents, 600)),
        };
        Ok(Change { contents, summary })
    };
    let change = change();
    offers.entry(reference).or_default().push(change);
}

fn offer_frame(offers: &mut Offers, case: &Case, offered: &FrameResult, run: &Path) {
    let Some(reference) = case.spec.expect.frames.get(&offered.flip) else { return };
    let change = || {
        check_offer(case, offered.repeatable)?;
        let from_console = reference.tolerance != Default::default() && reference.file.exists();
        ensure!(!from_console, "it has a tolerance, so it is taken for a console's capture; delete it to replace it");
        let picture = frame::load(&run.join(&offered.actual))?;
        let summary = match frame::load(&reference.file) {
            Ok(old) => frame::compare(&old, &picture, reference)?.map_or("the same".into(), |found| found.summary),
            Err(_) => format!("new, {}x{}", picture.width(), picture.height()),
        };
        let shown = run.join(offered.composite.as_ref().unwrap_or(&offered.actual));
        Ok(Change {
            contents: frame::encode(&picture, CompressionType::Best)?,
            summary: format!("{summary}; see {}", shown.display()),
        })
    };
    offers.entry(reference.file.clone()).or_default().push(change());
}

/// Shows and makes the changes, and counts those that were made and those that were refused.
fn apply(offers: Offers, dry_run: bool) -> Result<(usize, usize)> {
    let (mut changed, mut refused) = (0, 0);
    for (reference, offers) in offers {
        let agreed = offers.into_iter().collect::<Result<Vec<Change>>>().and_then(|mut changes| {
            let agree = changes.windows(2).all(|pair| pair[0].contents == pair[1].contents);
            ensure!(agree, "the cases that share it want different contents");
            Ok(changes.swap_remove(0))
        });
        match agreed {
            Ok(change) => {
                say(format!("{}: {}", reference.display(), change.summary.trim_end()));
                if !dry_run {
                    // A reference that is a link stays one.
                    files::write(&reference.canonicalize().unwrap_or(reference), change.contents)?;
                }
                changed += 1;
            }
            Err(reason) => {
                say(format!("{}: refused: {reason:#}", reference.display()));
                refused += 1;
            }
        }
    }
    Ok((changed, refused))
}

/// Moves the baselines of the cases that were flagged, or if none was, of all.
fn move_baselines<'a>(
    args: &Args,
    results: &Results,
    chosen: impl Iterator<Item = &'a CaseResult> + Clone,
    reason: &str,
) -> Result<usize> {
    let folder = args.history.as_ref().or(results.run.history.as_ref()).context("name the history with --history")?;
    let any_flagged = chosen.clone().any(|case| !case.flagged.is_empty());
    let mut records = Vec::new();
    for case in chosen.filter(|case| case.figures.is_some() && case.flagged.is_empty() != any_flagged) {
        let flagged = METRICS.iter().filter(|metric| case.flagged.iter().any(|key| key == metric.key));
        let figures = flagged.map(|metric| format!(", {} {}", metric.label, metric.show_in(case.figures.as_ref())));
        say(format!("{}: new baseline{}", case.id(), figures.collect::<String>()));
        let accepted = |record| Record { flagged: Vec::new(), accepted: Some(reason.to_owned()), ..record };
        records.extend(Record::new(&results.run, case).map(accepted));
    }
    let moved = records.len();
    if !args.dry_run {
        History::at(folder)?.append(records)?;
    }
    Ok(moved)
}

/// PNG files beside the goldens of `cases` that neither they nor the suites beside theirs expect.
fn orphans<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> Vec<PathBuf> {
    let goldens = |case: &Case| {
        let frames = case.spec.expect.frames.values().filter(|_| !case.outside);
        frames.filter_map(|frame| frame.file.canonicalize().ok()).collect::<Vec<_>>()
    };
    let mut expected: BTreeSet<PathBuf> = cases.clone().flat_map(goldens).collect();
    let folders: BTreeSet<PathBuf> = expected.iter().map(|golden| files::folder_of(golden).to_owned()).collect();
    let homes: BTreeSet<&Path> =
        cases.filter(|case| !goldens(case).is_empty()).map(|case| files::folder_of(&case.source)).collect();
    for neighbour in homes.into_iter().flat_map(|home| suite::suites_in(home).unwrap_or_default()) {
        expected.extend(suite::load(&[neighbour]).unwrap_or_default().iter().flat_map(goldens));
    }
    let present = folders.iter().flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten());
    let is_orphan = |path: &PathBuf| {
        path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("png")) && !expected.contains(path)
    };
    let mut orphans: Vec<PathBuf> =
        present.map(|entry| entry.path()).filter(is_orphan).map(|path| files::from_here(&path)).collect();
    orphans.sort();
    orphans
}
