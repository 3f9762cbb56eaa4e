//! The disk cache: one file for each unit, at `FOLDER/VERSION/KIND-LABEL-HASH`.
//!
//! It never changes a result and never fails a run. Files appear whole, by renaming, and there are no
//! locks, so any number of processes can share a folder.

use crate::{Blob, Error, Ir, Level, compile, entry, host::HOST};
use serde::{Serialize, de::DeserializeOwned};
use std::{
    fmt, fs,
    io::{self, Read, Write},
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::SystemTime,
};

/// Everything that a unit's code depends on, as data: guest bytes, addresses and options.
pub trait Recipe: Serialize + DeserializeOwned {
    /// Starts the names of its cache files, as in `ppu`. It has no dash.
    const KIND: &'static str;

    /// Tells people which unit this is, in letters, digits and dashes.
    fn label(&self) -> String;
    fn level(&self) -> Level;
    /// Builds the unit, reading nothing but `self`.
    fn build(&self, ir: Ir<'_>);
}

/// The name of a cache file. It ends in a hash of all that the file depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key(String);

impl Key {
    pub fn of<R: Recipe>(recipe: &R) -> Self {
        let hash = blake3::hash(&entry::serialize(&(HOST.id(), recipe)));
        Self::new(R::KIND, &recipe.label(), hash)
    }

    pub fn new(kind: &str, label: &str, hash: blake3::Hash) -> Self {
        Self(format!("{kind}-{label}-{}", &hash.to_hex()[..32]))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Something that the user should hear of, though the run is unaffected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Notice {
    #[error("cache entry {name} is damaged ({reason}), so it is built again")]
    Damaged { name: String, reason: String },
    #[error("cannot write to the cache in {folder} ({reason}), so this run's code is not kept")]
    Unwritable { folder: PathBuf, reason: String },
}

#[derive(Clone, Debug)]
pub struct EntryInfo {
    pub path: PathBuf,
    pub version: String,
    pub name: String,
    pub size: u64,
    pub modified: SystemTime,
}

impl EntryInfo {
    pub fn key(&self) -> Key {
        Key(self.name.clone())
    }
}

/// What checking an entry found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Compiling it again gives the same code.
    Sound,
    /// Its checksum holds, but this build cannot compile it again: it is of another version or
    /// processor, or is no code.
    Intact,
    Damaged(String),
    /// Its checksum holds, and compiling it again gives other code.
    Differs,
}

pub struct Cache {
    folder: Option<PathBuf>,
    version: String,
    notices: Mutex<Vec<Notice>>,
    unwritable: AtomicBool,
}

impl Cache {
    /// A cache under `root`, or one that keeps nothing. `version` identifies the code generator.
    pub fn new(root: Option<&Path>, version: &str) -> Self {
        let folder = root.map(|root| root.join(version));
        Self { folder, version: version.into(), notices: Mutex::default(), unwritable: AtomicBool::new(false) }
    }

    /// The unit's code, from the cache or else compiled and stored, and whether it was compiled.
    pub fn obtain<R: Recipe>(&self, recipe: &R) -> Result<(Blob, bool), Error> {
        let key = Key::of(recipe);
        if let Some(blob) = self.read(&key) {
            return Ok((blob, false));
        }
        let blob = compile(recipe)?;
        self.write(&key, &(&blob, HOST.id(), recipe));
        Ok((blob, true))
    }

    /// What is stored under `key`, if it is there and whole. Under a recipe's key that is its [`Blob`].
    pub fn read<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        let file = read_file(&self.folder.as_ref()?.join(&key.0)).ok()?;
        let damaged = |reason: &str| self.notice(Notice::Damaged { name: key.0.clone(), reason: reason.into() });
        entry::open(&key.0, &file).map_err(damaged).ok()
    }

    pub fn contains(&self, key: &Key) -> bool {
        self.folder.as_ref().is_some_and(|folder| folder.join(&key.0).exists())
    }

    pub fn write(&self, key: &Key, contents: &impl Serialize) {
        let Some(folder) = &self.folder else { return };
        let written = entry::seal(&key.0, contents).and_then(|file| write_whole(folder, &key.0, &file));
        if let Err(error) = written
            && !self.unwritable.swap(true, Relaxed)
        {
            self.notice(Notice::Unwritable { folder: folder.clone(), reason: error.to_string() });
        }
    }

    /// The notices since the last call.
    pub fn take_notices(&self) -> Vec<Notice> {
        std::mem::take(&mut self.notices.lock().expect("no holder panics"))
    }

    fn notice(&self, notice: Notice) {
        let mut notices = self.notices.lock().expect("no holder panics");
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    /// The entries of every version under `root`, by path. Files that a cache did not write are left
    /// out, so that pruning a wrong folder deletes nothing.
    pub fn list(root: &Path) -> io::Result<Vec<EntryInfo>> {
        let mut entries = Vec::new();
        for folder in fs::read_dir(root)?.filter_map(Result::ok) {
            for file in fs::read_dir(folder.path()).into_iter().flatten().filter_map(Result::ok) {
                let [version, name] = [&folder, &file].map(|entry| entry.file_name().to_string_lossy().into_owned());
                // Another process may prune the file at any time.
                let Ok(metadata) = file.metadata() else { continue };
                if version.starts_with('v') && metadata.is_file() && is_entry_name(&name) {
                    let (size, modified) = (metadata.len(), metadata.modified()?);
                    entries.push(EntryInfo { path: file.path(), version, name, size, modified });
                }
            }
        }
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    /// Checks an entry's checksum, and if it is an `R` of this version and host, compiles it again.
    pub fn verify<R: Recipe>(&self, info: &EntryInfo) -> Result<Verdict, Error> {
        let file = read_file(&info.path).map_err(Error::host("a cache entry"))?;
        let compiled_here = info.version == self.version && info.name.split('-').next() == Some(R::KIND);
        let stored = match compiled_here {
            true => entry::open::<(Blob, u64, R)>(&info.name, &file).map(Some),
            false => entry::open::<()>(&info.name, &file).map(|()| None),
        };
        Ok(match stored {
            Err(reason) => Verdict::Damaged(reason.into()),
            Ok(Some((blob, host, recipe))) if host == HOST.id() => {
                let same = Key::of(&recipe) == info.key() && compile(&recipe)? == blob;
                if same { Verdict::Sound } else { Verdict::Differs }
            }
            Ok(_) => Verdict::Intact,
        })
    }
}

/// Whether this is a [`Key`], or what a killed writer left of one.
fn is_entry_name(name: &str) -> bool {
    let key = name.split_once(".part").map_or(name, |(key, _)| key);
    key.rsplit_once('-').is_some_and(|(_, hash)| hash.len() == 32 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = fs::OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(entry::MAX_SIZE) as usize);
    file.take(entry::MAX_SIZE).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn write_whole(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let prefix = format!("{name}.part");
    let mut file =
        tempfile::Builder::new().prefix(&prefix).permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(folder.join(name))?;
    Ok(())
}
