//! Caches that outlive a run: `run --cache DIR` keeps one for each case, and `--inherit-cache DIR` boots on a copy.

use crate::{files, suite::Case};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// With a folder for each case, a boot copies its own entries and not every title's.
fn folder_for(kept: &Path, case: &Case) -> PathBuf {
    kept.join("cases").join(files::slug(&case.id()))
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
    let others = inherited.join("cases");
    files::copy_files(inherited, files::below(inherited).filter(|file| !file.starts_with(&others)), cache)
}
