//! Reading and writing files with limits, whole or not at all.

use crate::units::Size;
use anyhow::{Context, Result, ensure};
use std::{
    fs::{self, File, Permissions},
    io::{Read, Write},
    os::unix::fs::{FileExt, PermissionsExt},
    path::{Path, PathBuf},
};
use walkdir::WalkDir;

/// Reads a file that may not be larger than `limit`.
pub fn read(path: &Path, limit: Size) -> Result<Vec<u8>> {
    check_size(path, limit)?;
    read_start(path, limit.0).with_context(|| format!("cannot read {}", path.display()))
}

/// Refuses, without reading it, a file that is larger than `limit` or that might never end.
pub fn check_size(path: &Path, limit: Size) -> Result<()> {
    let metadata = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(metadata.is_file(), "{} is not a regular file", path.display());
    ensure!(metadata.len() <= limit.0, "{} is larger than the limit of {limit}", path.display());
    Ok(())
}

/// Reads at most the first `length` bytes of a file.
pub fn read_start(path: &Path, length: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// At most the last `wanted` bytes of a file, or none if it cannot be read.
pub fn read_end(path: &Path, wanted: u64) -> Vec<u8> {
    let size = length(path);
    let mut bytes = vec![0; wanted.min(size) as usize];
    let read = File::open(path).and_then(|file| file.read_exact_at(&mut bytes, size.saturating_sub(wanted)));
    read.map(|()| bytes).unwrap_or_default()
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create the folder {}", path.display()))
}

/// The folder that holds `path`; `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Replaces a file in one step, so that a reader or a crash finds the old contents or the new.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let folder = folder_of(path);
    create_folder(folder)?;
    let attempt = || -> std::io::Result<()> {
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(bytes.as_ref())?;
        Ok(file.persist(path).map(drop)?)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Removes a file or a folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let removed = match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    // Another process may have been quicker.
    let removed =
        removed.or_else(|error| if error.kind() == std::io::ErrorKind::NotFound { Ok(()) } else { Err(error) });
    removed.with_context(|| format!("cannot remove {}", path.display()))
}

/// The regular files below a folder, in an order that does not depend on the file system.
pub fn below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

pub fn length(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |metadata| metadata.len())
}

pub fn folder_size(folder: &Path) -> u64 {
    below(folder).map(|file| length(&file)).sum()
}

pub fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    copy_files(from, below(from), to)
}

/// Copies files that lie below `from` to the same places below `to`.
pub fn copy_files(from: &Path, files: impl Iterator<Item = PathBuf>, to: &Path) -> Result<()> {
    create_folder(to)?;
    for file in files {
        let target = to.join(file.strip_prefix(from)?);
        create_folder(folder_of(&target))?;
        fs::copy(&file, &target).with_context(|| format!("cannot copy {} to {}", file.display(), to.display()))?;
    }
    Ok(())
}

/// The first 128 bits of a hash, in hexadecimal.
pub fn short_hash(hash: blake3::Hash) -> String {
    hash.to_hex()[..32].to_owned()
}

/// One hash of the contents of several files.
pub fn hash<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    for path in paths {
        let hashed = File::open(path).and_then(|file| hasher.update_reader(file).map(drop));
        hashed.with_context(|| format!("cannot read {}", path.display()))?;
    }
    Ok(short_hash(hasher.finalize()))
}

/// A name that is safe as a file name and in a URL, readable, and different for different texts.
pub fn slug(text: &str) -> String {
    let tail = text.chars().skip(text.chars().count().saturating_sub(60));
    let readable: String = tail.map(|c| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' }).collect();
    format!("{}-{}", readable.trim_matches('-'), &blake3::hash(text.as_bytes()).to_hex()[..10])
        .trim_start_matches('-')
        .to_owned()
}

/// `path` as seen from the working folder, if it lies below it.
pub fn from_here(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).or(path.strip_prefix(".")).unwrap_or(path).to_owned()
}

/// One of the user's XDG folders, such as `("XDG_CACHE_HOME", ".cache")`.
pub fn user_folder(variable: &str, below_home: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    named.or_else(|| Some(std::env::home_dir()?.join(below_home)))
}

pub fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("cellrig-").tempdir().context("cannot create a temporary folder; check TMPDIR")
}
