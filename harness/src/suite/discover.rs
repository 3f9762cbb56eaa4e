//! What a path stands for: a suite, a folder of suites, a folder of programs with expected files, or one title.

use super::{Case, file};
use crate::{files, text};
use anyhow::{Context, Result, bail, ensure};
use cellrig_machine::Title;
use std::{
    collections::HashSet,
    ffi::OsStr,
    path::{Path, PathBuf},
};
use walkdir::WalkDir;

/// The cases of all `paths`, in their order.
pub fn load(paths: &[PathBuf]) -> Result<Vec<Case>> {
    let mut groups: Vec<Vec<Case>> = Vec::new();
    for path in paths {
        let metadata = std::fs::metadata(path)
            .with_context(|| format!("cannot open {}: name a suite file, a folder or a title", path.display()))?;
        if !metadata.is_dir() && is_suite(path) {
            groups.push(file::read(path)?);
        } else if !metadata.is_dir() || Title::is_folder(path) {
            groups.push(vec![Case::bare(path)]);
        } else {
            groups.extend(load_folder(path)?);
        }
    }
    Ok(name_uniquely(groups))
}

fn load_folder(folder: &Path) -> Result<Vec<Vec<Case>>> {
    let suites = suites_in(folder)?;
    if !suites.is_empty() {
        return suites.iter().map(|suite| file::read(suite)).collect();
    }
    let titles = find_titles(folder)?.into_iter().filter(|title| expected_beside(title).is_some());
    let cases: Vec<_> = titles.map(|title| vec![Case::bare(&title)]).collect();
    ensure!(
        !cases.is_empty(),
        "{0} holds no suite (*.yaml), and no x.ppu.elf beside an x.expected; `cellrig init {0}` writes a suite",
        folder.display()
    );
    Ok(cases)
}

/// Drops what was named twice, and where two sources give one id, names the later suite by its path.
fn name_uniquely(groups: Vec<Vec<Case>>) -> Vec<Case> {
    let (mut sources, mut ids) = (HashSet::new(), HashSet::new());
    let mut cases = Vec::new();
    for mut group in groups {
        let source = group[0].source.clone();
        if !sources.insert((files::folder_of(&source).canonicalize().ok(), source.file_name().map(OsStr::to_owned))) {
            continue;
        }
        if group.iter().any(|case| ids.contains(&case.id())) {
            group.iter_mut().for_each(|case| case.suite = plain_name(files::from_here(&source)));
        }
        ids.extend(group.iter().map(Case::id));
        cases.append(&mut group);
    }
    cases
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

pub fn is_suite(path: &Path) -> bool {
    has_extension(path, &["yaml", "yml"])
}

/// Whether a YAML file holds patches, which lie beside suites.
fn is_patch_file(path: &Path) -> bool {
    let start = files::read_start(path, 1 << 16).unwrap_or_default();
    let start = String::from_utf8_lossy(&text::decode(&start)).into_owned();
    let has = |key: &str| start.lines().any(|line| line.starts_with(key));
    (has("Version:") || has("PPU-")) && !has("cases:")
}

/// Files and title folders below `folder`, by name. Hidden ones, and the insides of titles, are left out.
fn walk(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let mut entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if error.loop_ancestor().is_some() => continue,
            // A link to nothing may be a title or a suite that went missing, which opening it will report.
            Err(error) if error.path().is_some_and(Path::is_symlink) => {
                found.extend(error.path().map(Path::to_owned));
                continue;
            }
            Err(error) => bail!("cannot search {}: {error}", folder.display()),
        };
        let hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_folder = entry.file_type().is_dir();
        let is_title = is_folder && Title::is_folder(entry.path());
        if is_folder && (hidden || is_title) {
            entries.skip_current_dir();
        }
        if !hidden && (is_title || !is_folder) {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

pub fn suites_in(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(walk(folder)?.into_iter().filter(|path| is_suite(path) && !is_patch_file(path)).collect())
}

/// The titles below a folder. Of a program that is there as both ELF and SELF, the ELF.
pub fn find_titles(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_title = |path: &PathBuf| {
        let for_spu = path.file_stem().is_some_and(|stem| has_extension(Path::new(stem), &["spu"]));
        let is_boot_file = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("eboot.bin"));
        path.is_dir() || is_boot_file || has_extension(path, &["elf", "self"]) && !for_spu
    };
    let mut titles: Vec<PathBuf> = walk(folder)?.into_iter().filter(is_title).collect();
    let mut stems = HashSet::new();
    titles.retain(|title| title.is_dir() || stems.insert(title.with_extension("")));
    Ok(titles)
}

/// `x` for `x.ppu.elf`, `x.self` or the folder `x`.
fn stem(title: &Path) -> PathBuf {
    let mut stem = title.to_owned();
    for extensions in [&["elf", "self"][..], &["ppu"]] {
        if has_extension(&stem, extensions) {
            stem.set_extension("");
        }
    }
    stem
}

pub fn name_of(title: &Path) -> String {
    plain_name(stem(&std::path::absolute(title).unwrap_or_default()).file_name().unwrap_or("title".as_ref()))
}

pub fn expected_beside(title: &Path) -> Option<PathBuf> {
    Some(stem(title).with_added_extension("expected")).filter(|expected| expected.is_file())
}

/// A file's name as one line of printable text.
pub fn plain_name(name: impl AsRef<OsStr>) -> String {
    text::printable(name.as_ref().as_encoded_bytes()).replace('\n', "\\n")
}
