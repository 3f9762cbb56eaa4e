//! Caches that outlive a run: `run --cache DIR` keeps one for each case, and `--inherit-cache DIR` boots on a copy.

use crate::{files, suite::Case};
use anyhow::Result;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// With a folder for each case below this one, a boot copies its own entries and not every title's.
const CASES: &str = "cases";

fn folder_for(kept: &Path, case: &Case) -> PathBuf {
    kept.join(CASES).join(files::slug(&case.id()))
}

/// The caches of the cases that are kept in a folder.
pub fn caches_in(kept: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(kept.join(CASES)).min_depth(1).max_depth(1).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_dir()).map(walkdir::DirEntry::into_path)
}

pub fn keep(cache: &Path, case: &Case, kept: &Path) -> Result<()> {
    let folder = folder_for(kept, case);
    files::remove(&folder)?;
    files::copy_folder(cache, &folder)
}

/// Fills `cache` from kept caches, or from a plain cache folder that `boot` or `compile` filled.
pub fn restore(inherited: &Path, case: &Case, cache: &Path) -> Result<()> {
    let own = folder_for(inherited, case);
    if own.is_dir() {
        return files::copy_folder(&own, cache);
    }
    let others = inherited.join(CASES);
    files::copy_files(inherited, files::below(inherited).filter(|file| !file.starts_with(&others)), cache)
}
