//! What a trial's boots show of the code cache.

use super::Trial;
use crate::{
    events::EndKind,
    files,
    suite::Boot,
    text,
    units::Size,
    verdict::{Finding, Verdict},
};
use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

/// A file's inode, and the second and nanosecond of its last change.
type Identity = Option<(u64, i64, i64)>;

fn identity(file: &Path) -> Identity {
    std::fs::metadata(file).ok().map(|metadata| (metadata.ino(), metadata.mtime(), metadata.mtime_nsec()))
}

/// The files of a cache, each with what changes when it is written again.
#[derive(Default)]
pub struct Snapshot(Vec<(PathBuf, Identity)>);

impl Snapshot {
    pub fn of(cache: &Path) -> Self {
        // Each boot adds to a title's profile, which is no code.
        let is_code =
            |file: &PathBuf| !file.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"profile-");
        Self(files::below(cache).filter(is_code).map(|file| (file.clone(), identity(&file))).collect())
    }

    fn files_changed(&self) -> usize {
        self.0.iter().filter(|(file, was)| identity(file) != *was).count()
    }
}

impl Trial<'_> {
    pub(super) fn find_damage(&self) -> Vec<Finding> {
        let found = self.boots.iter().filter(|booted| !booted.seen.counts.damaged_entries.is_empty());
        let findings = found.map(|booted| {
            let entries = booted.seen.counts.damaged_entries.join(", ");
            let account = format!("the {} boot found damage in its cache: {entries}", booted.boot);
            Finding::new(Verdict::DamagedCache, format!("{} boot", booted.boot), account)
        });
        findings.collect()
    }

    /// Whether code that was cached was compiled again, for another reason than damage.
    pub(super) fn find_recompiling(&self) -> Option<Finding> {
        let warm = self.boots.iter().find(|booted| booted.boot == Boot::Warm && !booted.broke_down());
        let (before, after) = (&self.first().seen, &warm.filter(|_| self.find_damage().is_empty())?.seen);
        // A title that is stopped by the clock gets further when warm, and may meet modules that are new.
        let went_as_far = after.ending.kind == EndKind::Exited || before.counts.module_set == after.counts.module_set;
        // A lazy boot of cellrig's leaves what it had no time for to the next.
        let left_nothing = self.first().boot == Boot::Cold || !self.setup.emulator.abilities().compiles_apart;
        let compiled = if went_as_far && left_nothing { after.counts.modules_compiled as usize } else { 0 };
        let account = match (compiled, self.compiled.files_changed()) {
            (0, 0) => return None,
            (0, changed) => format!("booting replaced or removed {}", text::count(changed, "cached file")),
            _ => format!("the warm boot compiled {} again", text::count(compiled, "module")),
        };
        Some(Finding::new(Verdict::Recompiled, "on a warm cache", account))
    }

    pub(super) fn find_unpinned_version(&self) -> Option<Finding> {
        let pinned = self.case.spec.cache_version.as_ref()?;
        let version = self.first().seen.build.cache_version.as_ref().filter(|version| *version != pinned)?;
        let account = format!("the cache version is {version}, and the suite pins {pinned}{}", self.recompile_cost());
        Some(Finding::new(Verdict::CacheVersionChanged, format!("{pinned} to {version}"), account))
    }

    /// What every user pays for a new cache version, as the end of a sentence.
    pub fn recompile_cost(&self) -> String {
        let cost = self.figures.as_ref().and_then(|figures| {
            let compile = figures.phase("compile")?;
            Some(format!(
                "; compiling {} again takes {:.1} s ({:.1} s of CPU) and {}",
                text::count(figures.modules as usize, "module"),
                compile.wall_seconds,
                compile.cpu_seconds,
                Size(compile.peak_rss_bytes),
            ))
        });
        cost.unwrap_or_default()
    }
}
