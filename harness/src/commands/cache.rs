//! `cellrig cache`.

use super::{CacheOption, Status, print, progress_bar, say};
use crate::{
    files, text,
    trial::kept_caches,
    units::{Size, Span},
};
use anyhow::{Context, Result};
use cellrig_jit::{Cache, EntryInfo, Verdict};
use rayon::prelude::*;
use std::{collections::BTreeMap, path::PathBuf};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cellrig cache list
  cellrig cache verify --cache cache
  cellrig cache prune --older-than 30days --max-size 2GiB")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    cache: CacheOption,
    /// The same as --cache
    #[arg(value_name = "DIR", global = true)]
    folder: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show each version's entries and size; the default
    List {
        /// Name every entry
        #[arg(long)]
        entries: bool,
    },
    /// Check every entry's checksum, compile it again and compare
    Verify,
    /// Remove the entries of other cache versions, and more if asked
    Prune(Prune),
}

#[derive(clap::Args)]
struct Prune {
    /// Also remove entries that were written longer ago than this
    #[arg(long, value_name = "TIME")]
    older_than: Option<Span>,
    /// Also remove the oldest entries until the rest fit in this
    #[arg(long, value_name = "SIZE")]
    max_size: Option<Size>,
    /// Remove every entry
    #[arg(long)]
    all: bool,
    /// Show what would be removed, and remove nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let is_named = args.folder.is_some() || args.cache.cache.is_some();
    let folder = args.folder.or_else(|| args.cache.folder()).context("name the cache with --cache")?;
    let mut entries = match Cache::list(&folder) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound && !is_named => Vec::new(),
        listed => listed.with_context(|| format!("cannot open the cache {}", folder.display()))?,
    };
    for kept in kept_caches::caches_in(&folder) {
        entries.extend(Cache::list(&kept).with_context(|| format!("cannot open the cache {}", kept.display()))?);
    }
    say(format!("{}: {}", folder.display(), amount(&entries)));
    match args.action.unwrap_or(Action::List { entries: false }) {
        Action::List { entries: each } => list(&entries, each),
        Action::Verify => verify(&entries),
        Action::Prune(rules) => prune(entries, &rules),
    }
}

fn amount<'a>(entries: impl IntoIterator<Item = &'a EntryInfo>) -> String {
    let (count, size) = entries.into_iter().fold((0, 0), |(count, size), entry| (count + 1, size + entry.size));
    format!("{}, {}", text::count(count, "file"), Size(size))
}

fn list(entries: &[EntryInfo], each: bool) -> Result<Status> {
    let mut groups: BTreeMap<(&str, &str), Vec<&EntryInfo>> = BTreeMap::new();
    for entry in entries {
        let kind = entry.name.split('-').next().filter(|_| !each).unwrap_or(&entry.name);
        groups.entry((&entry.version, kind)).or_default().push(entry);
    }
    let row = |((version, kind), entries): ((&str, &str), Vec<&EntryInfo>)| {
        let age = if version == cellrig_machine::cache_version() { "current" } else { "of another build" };
        vec![version.to_owned(), kind.to_owned(), amount(entries), age.to_owned()]
    };
    print(text::table(&groups.into_iter().map(row).collect::<Vec<_>>()))
}

fn verify(entries: &[EntryInfo]) -> Result<Status> {
    let bar = progress_bar("files");
    bar.set_length(entries.len() as u64);
    let verdicts = entries.par_iter().map(cellrig_machine::verify_entry).inspect(|_| bar.inc(1));
    let verdicts = verdicts.collect::<Result<Vec<Verdict>, _>>()?;
    bar.finish_and_clear();
    let (mut sound, mut intact, mut bad) = (0, 0, 0);
    for (entry, verdict) in entries.iter().zip(verdicts) {
        let (tally, problem) = match verdict {
            Verdict::Sound => (&mut sound, None),
            Verdict::Intact => (&mut intact, None),
            Verdict::Damaged(reason) => (&mut bad, Some(format!("is damaged ({reason})"))),
            Verdict::Differs => (&mut bad, Some("holds other code than compiling it again gives; remove it".into())),
        };
        *tally += 1;
        problem.iter().for_each(|problem| say(format!("{} {problem}", entry.path.display())));
    }
    say(format!("{sound} compiled again to the same code, {intact} checked by checksum only, {bad} bad"));
    Ok(Status::failed_if(bad > 0))
}

fn prune(mut entries: Vec<EntryInfo>, rules: &Prune) -> Result<Status> {
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.modified));
    let mut kept = 0;
    entries.retain(|entry| {
        let too_old = rules.older_than.is_some_and(|Span(limit)| entry.modified.elapsed().is_ok_and(|age| age > limit));
        let unwanted = rules.all || too_old || entry.version != cellrig_machine::cache_version();
        kept += if unwanted { 0 } else { entry.size };
        unwanted || rules.max_size.is_some_and(|Size(limit)| kept > limit)
    });
    for entry in entries.iter().filter(|_| !rules.dry_run) {
        files::remove(&entry.path)?;
        if entry.version != cellrig_machine::cache_version() {
            // This succeeds only for the last entry of a version.
            let _ = std::fs::remove_dir(files::folder_of(&entry.path));
        }
    }
    say(format!("{} {}", if rules.dry_run { "would remove" } else { "removed" }, amount(&entries)));
    Ok(Status::FINE)
}
