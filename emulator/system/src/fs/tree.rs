//! The guest's tree of files: where each path lies on the host, and changes to the tree.

use cellrig_loader::{Layout, Title};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};
use tempfile::TempDir;

use super::{FsError, FsResult, GuestPath};
use crate::{Error, kernel::time::START_DATE, prelude::*};

/// What each device reports as free, and how much one run may write.
pub const FREE_SPACE: u64 = 16 << 30;
pub const FREE_KIB: u32 = (FREE_SPACE >> 10) as u32;
pub const SAVES: &str = "/dev_hdd0/home/00000001/savedata";
/// A symbolic link to a folder above it would make a walk endless.
const MAX_DEPTH: usize = 32;
const WRITABLE_DEVICES: [&str; 3] = ["app_home", "dev_hdd0", "dev_hdd1"];
/// The folders that every console has.
const STANDARD_FOLDERS: [&str; 5] = ["/app_home", "/dev_hdd0/game", SAVES, "/dev_hdd0/tmp", "/dev_hdd1"];

/// What `stat` tells. Modes and dates are the guest's own, or else fixed.
#[derive(Clone, Copy)]
pub struct Status {
    pub is_folder: bool,
    pub size: u64,
    pub mode: u32,
    pub accessed: u64,
    pub modified: u64,
}

pub struct Entry {
    pub name: Vec<u8>,
    pub status: Status,
}

pub struct Tree {
    /// Where the title's folders appear. They are only ever read.
    mounts: Vec<(GuestPath, PathBuf)>,
    /// Where the executable's folder appears under its proper name.
    home: GuestPath,
    /// Where the title's PARAM.SFO is, if it has a folder.
    pub content: Option<GuestPath>,
    /// The folders that exist without being anywhere on the host.
    standard: BTreeSet<GuestPath>,
    storage: Option<PathBuf>,
    temporary: Option<TempDir>,
    /// What has been deleted from the title's folders.
    hidden: BTreeSet<GuestPath>,
    pub modes: BTreeMap<GuestPath, u32>,
    pub dates: BTreeMap<GuestPath, [u64; 2]>,
}

/// Blames the host for an error at one of its paths.
pub fn at<T>(path: &Path, result: io::Result<T>) -> FsResult<T> {
    result.map_err(|error| FsError::Host(path.into(), error))
}

/// A file or folder under `root`, unless a symbolic link leads out of it.
fn inside(root: &Path, rest: &Path) -> Option<PathBuf> {
    let real = root.join(rest).canonicalize().ok()?;
    (real.starts_with(root) && (real.is_file() || real.is_dir())).then_some(real)
}

impl Tree {
    pub fn new(title: &Title, storage: Option<&Path>) -> Result<Self, Error> {
        let real = |path: &Path| path.canonicalize().map_err(|error| Error::File { path: path.into(), error });
        let app_home = GuestPath::fixed("/app_home");
        let mut mounts = vec![(app_home.clone(), real(title.home())?)];
        let content = match &title.layout {
            Layout::Bare => None,
            Layout::Game(folder) => {
                let names = [title.sfo.text("TITLE_ID"), folder.file_name().map(OsStrExt::as_bytes), Some(b"GAME")];
                let games = GuestPath::fixed("/dev_hdd0/game");
                names.into_iter().find_map(|name| games.child(name?).ok()).map(|path| (path, folder))
            }
            Layout::Disc(folder) => {
                mounts.push((GuestPath::fixed("/dev_bdvd"), real(folder.parent().unwrap_or(folder))?));
                Some((GuestPath::fixed("/dev_bdvd/PS3_GAME"), folder))
            }
        };
        let mut home = app_home;
        if let Some((path, folder)) = &content {
            home = path.child(b"USRDIR").unwrap_or(home);
            mounts.extend([(path.clone(), real(folder)?), (home.clone(), mounts[0].1.clone())]);
        }
        let storage = storage.map(|folder| {
            let unusable = |error| Error::Usage(format!("{}: cannot be used for storage: {error}", folder.display()));
            fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).map_err(unusable)
        });
        let storage = storage.transpose()?;
        let is_written = |folder: &Path| {
            storage.iter().any(|storage| WRITABLE_DEVICES.iter().any(|device| folder.starts_with(storage.join(device))))
        };
        if let Some((_, folder)) = mounts.iter().find(|(_, folder)| is_written(folder)) {
            let folder = folder.display();
            return Err(Error::Usage(format!("{folder}: the title lies in the storage folder; give other storage")));
        }
        let leaves = STANDARD_FOLDERS.map(GuestPath::fixed).into_iter().chain(mounts.iter().map(|it| it.0.clone()));
        let standard = leaves.flat_map(|leaf| std::iter::successors(Some(leaf), GuestPath::parent)).collect();
        let (content, (hidden, modes, dates)) = (content.map(|(path, _)| path), Default::default());
        Ok(Self { mounts, home, content, standard, storage, temporary: None, hidden, modes, dates })
    }

    /// The guest's path to a file beside the executable.
    pub fn home_path(&self, name: &[u8]) -> Vec<u8> {
        [self.home.as_bytes(), b"/", name].concat()
    }

    pub fn status(&self, path: &GuestPath) -> FsResult<Status> {
        let (is_folder, size) = match self.locate(path) {
            Some(host) => at(&host, host.metadata()).map(|it| (it.is_dir(), if it.is_dir() { 0 } else { it.len() }))?,
            None if self.standard.contains(path) => (true, 0),
            None => return Err(self.why_missing(path).into()),
        };
        Ok(self.describe(path, is_folder, size))
    }

    pub fn describe(&self, path: &GuestPath, is_folder: bool, size: u64) -> Status {
        let usual = if is_folder { 0o777 } else { 0o666 } & if is_writable(path) { 0o777 } else { 0o555 };
        let [accessed, modified] = self.dates.get(path).copied().unwrap_or([START_DATE; 2]);
        Status { is_folder, size, mode: self.modes.get(path).copied().unwrap_or(usual), accessed, modified }
    }

    pub fn exists(&self, path: &GuestPath) -> bool {
        self.standard.contains(path) || self.locate(path).is_some()
    }

    /// The host's path to a file that is only to be read.
    pub fn file(&self, path: &GuestPath) -> FsResult<PathBuf> {
        ensure(!self.status(path)?.is_folder, EISDIR)?;
        Ok(self.locate(path).ok_or(ENOENT)?)
    }

    /// A folder's entries, in the order of their names' bytes.
    pub fn list(&self, folder: &GuestPath) -> FsResult<Vec<Entry>> {
        ensure(self.status(folder)?.is_folder, ENOTDIR)?;
        let standard = self.standard.iter().filter(|path| path.parent().as_ref() == Some(folder));
        let mut names: BTreeSet<Vec<u8>> = standard.map(|path| path.name().into()).collect();
        for host in [self.in_storage(folder), self.in_title(folder)].iter().flatten().filter(|host| host.is_dir()) {
            for entry in at(host, fs::read_dir(host))? {
                names.insert(at(host, entry)?.file_name().into_vec());
            }
        }
        let visible = names.into_iter().filter_map(|name| Some((folder.child(&name).ok()?, name)));
        let visible = visible.filter(|(path, _)| self.exists(path));
        visible.map(|(path, name)| Ok(Entry { name, status: self.status(&path)? })).collect()
    }

    /// The room that a folder's files take, each in whole KiB.
    pub fn kibibytes(&self, folder: &GuestPath) -> FsResult<u32> {
        let total: u64 = self.walk(folder)?.iter().map(|(_, status)| status.size.div_ceil(1024)).sum();
        Ok(total.min(i32::MAX as u64) as u32)
    }

    /// A path and all that is under it, each folder before its entries.
    fn walk(&self, top: &GuestPath) -> FsResult<Vec<(GuestPath, Status)>> {
        let (mut found, mut pending) = (Vec::new(), vec![(top.clone(), self.status(top)?, 0)]);
        while let Some((path, status, depth)) = pending.pop() {
            ensure(depth < MAX_DEPTH, ENAMETOOLONG)?;
            for entry in if status.is_folder { self.list(&path)? } else { Vec::new() } {
                pending.push((path.child(&entry.name)?, entry.status, depth + 1));
            }
            found.push((path, status));
        }
        Ok(found)
    }

    /// The host's path to a file that is to be written. One of the title's is copied first, if `keep`.
    pub fn writable_file(&mut self, path: &GuestPath, keep: bool) -> FsResult<PathBuf> {
        let host = self.make_room(path)?;
        if let (None, Some(original), true) = (self.in_storage(path), self.in_title(path), keep) {
            // Not `fs::copy`, which would carry a read-only mode over.
            let mut original = at(&original, fs::File::open(&original))?;
            at(&host, fs::File::create(&host).and_then(|mut copy| io::copy(&mut original, &mut copy)))?;
        }
        Ok(host)
    }

    pub fn make_folder(&mut self, path: &GuestPath) -> FsResult {
        ensure(!self.exists(path), EEXIST)?;
        let host = self.make_room(path)?;
        at(&host, fs::create_dir(&host))
    }

    /// Removes a file, or a folder with all that is in it.
    pub fn remove(&mut self, path: &GuestPath) -> FsResult {
        let is_folder = self.status(path)?.is_folder;
        ensure(!self.standard.contains(path), EPERM)?;
        let host = self.make_room(path)?;
        if self.in_storage(path).is_some() {
            at(&host, if is_folder { fs::remove_dir_all(&host) } else { fs::remove_file(&host) })?;
        }
        if self.in_title(path).is_some() {
            self.hidden.insert(path.clone());
        }
        self.modes.remove(path);
        self.dates.remove(path);
        Ok(())
    }

    /// Removes all that is in a folder.
    pub fn empty(&mut self, folder: &GuestPath) -> FsResult {
        self.list(folder)?.iter().try_for_each(|entry| self.remove(&folder.child(&entry.name)?))
    }

    pub fn rename(&mut self, from: &GuestPath, to: &GuestPath) -> FsResult {
        self.status(from)?;
        ensure(!self.standard.contains(from), EPERM)?;
        ensure(!self.exists(to), EEXIST)?;
        let target = self.make_room(to)?;
        ensure(from.device() == to.device(), EXDEV)?;
        ensure(to.within(from).is_none(), EINVAL)?;
        for (path, status) in self.walk(from)? {
            let host = self.writable_file(&path, !status.is_folder)?;
            if status.is_folder {
                at(&host, fs::create_dir_all(&host))?;
            }
        }
        let source = self.make_room(from)?;
        at(&source, fs::rename(&source, target))?;
        if self.in_title(from).is_some() {
            self.hidden.insert(from.clone());
        }
        self.modes.remove(from).map(|mode| self.modes.insert(to.clone(), mode));
        self.dates.remove(from).map(|dates| self.dates.insert(to.clone(), dates));
        Ok(())
    }

    /// Checks that `path` may be written, makes its folder in storage, and returns its place there.
    pub fn make_room(&mut self, path: &GuestPath) -> FsResult<PathBuf> {
        let folder = path.parent().ok_or(EPERM)?;
        ensure(self.may_be_installed_in(&folder) || self.status(&folder)?.is_folder, ENOTDIR)?;
        ensure(is_writable(path), if folder.parent().is_none() { EPERM } else { EROFS })?;
        if self.storage.is_none() {
            let temporary = at(&std::env::temp_dir(), tempfile::tempdir())?;
            self.storage = Some(at(temporary.path(), temporary.path().canonicalize())?);
            self.temporary = Some(temporary);
        }
        let storage = self.storage.as_deref().expect("it was just made");
        let host = storage.join(from_root(path));
        // A guest makes no symbolic links, so any in storage is the user's, and may lead anywhere.
        ensure(!host.ancestors().take_while(|it| *it != storage).any(Path::is_symlink), EACCES)?;
        let folder = storage.join(from_root(&folder));
        at(&folder, fs::create_dir_all(&folder))?;
        Ok(host)
    }

    /// A bare executable has lost its title id, so a game's USRDIR that it writes to is taken for its own.
    fn may_be_installed_in(&self, folder: &GuestPath) -> bool {
        let game = folder.parent().filter(|game| game.parent() == Some(GuestPath::fixed("/dev_hdd0/game")));
        self.content.is_none() && folder.name() == b"USRDIR" && game.is_some_and(|game| !self.exists(&game))
    }

    fn locate(&self, path: &GuestPath) -> Option<PathBuf> {
        self.in_storage(path).or_else(|| self.in_title(path))
    }

    fn in_storage(&self, path: &GuestPath) -> Option<PathBuf> {
        inside(self.storage.as_deref().filter(|_| is_writable(path))?, from_root(path))
    }

    fn in_title(&self, path: &GuestPath) -> Option<PathBuf> {
        if std::iter::successors(Some(path.clone()), GuestPath::parent).any(|it| self.hidden.contains(&it)) {
            return None;
        }
        self.mounts.iter().rev().find_map(|(mount, root)| inside(root, path.within(mount)?))
    }

    fn why_missing(&self, path: &GuestPath) -> Failure {
        let nearest = std::iter::successors(path.parent(), GuestPath::parent).find(|it| self.exists(it));
        match nearest.filter(|nearest| nearest.parent().is_some()) {
            None => ENOTMOUNTED,
            Some(nearest) if self.locate(&nearest).is_some_and(|host| host.is_file()) => ENOTDIR,
            Some(_) => ENOENT,
        }
    }
}

fn is_writable(path: &GuestPath) -> bool {
    WRITABLE_DEVICES.iter().any(|device| device.as_bytes() == path.device())
}

fn from_root(path: &GuestPath) -> &Path {
    Path::new(std::ffi::OsStr::from_bytes(&path.as_bytes()[1..]))
}
