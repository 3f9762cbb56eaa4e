//! The guest's tree of files: where each path lies on the host, and what is there.

mod changes;

use cellrig_loader::{Layout, Title};
use std::{
    cell::Cell,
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
pub const GAMES: &str = "/dev_hdd0/game";
pub const SAVES: &str = "/dev_hdd0/home/00000001/savedata";
/// Symbolic links between folders could make a walk endless, or nearly.
const MAX_DEPTH: usize = 32;
const MAX_WALK: usize = 1 << 20;
/// The work of asking the host about one name of a path.
const NAME_WORK: u64 = 1024;
const WRITABLE_DEVICES: [&str; 3] = ["app_home", "dev_hdd0", "dev_hdd1"];
/// The folders that every console has.
const STANDARD_FOLDERS: [&str; 5] = ["/app_home", GAMES, SAVES, "/dev_hdd0/tmp", "/dev_hdd1"];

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

/// What the guest has set for a path.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub mode: Option<u32>,
    /// Of the last access and the last change.
    pub dates: Option<[u64; 2]>,
}

type Mount = (GuestPath, PathBuf);

pub struct Tree {
    /// Where the title's folders appear. They are only ever read.
    mounts: Vec<Mount>,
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
    attributes: BTreeMap<GuestPath, Attributes>,
    /// How many more files and folders there are than when the run began.
    added: u32,
    /// What the host has done that has yet to be counted.
    pub(super) work: Cell<u64>,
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

/// Where a title's folders appear, where its executable's does, and where its PARAM.SFO's does.
fn mount(title: &Title) -> Result<(Vec<Mount>, GuestPath, Option<GuestPath>), Error> {
    let real = |path: &Path| path.canonicalize().map_err(|error| Error::File { path: path.into(), error });
    let app_home = GuestPath::fixed("/app_home");
    let mut mounts = vec![(app_home.clone(), real(title.home())?)];
    let (content, folder) = match &title.layout {
        Layout::Bare => return Ok((mounts, app_home, None)),
        Layout::Game(folder) => {
            let names = [title.sfo.text("TITLE_ID"), folder.file_name().map(OsStrExt::as_bytes)];
            let named = names.into_iter().find_map(|name| GuestPath::fixed(GAMES).child(name?).ok());
            (named.unwrap_or_else(|| GuestPath::fixed("/dev_hdd0/game/GAME")), folder)
        }
        Layout::Disc(folder) => {
            mounts.push((GuestPath::fixed("/dev_bdvd"), real(folder.parent().unwrap_or(folder))?));
            (GuestPath::fixed("/dev_bdvd/PS3_GAME"), folder)
        }
    };
    let home = content.child(b"USRDIR").unwrap_or(app_home);
    mounts.extend([(content.clone(), real(folder)?), (home.clone(), real(title.home())?)]);
    Ok((mounts, home, Some(content)))
}

/// Makes the user's storage folder, and checks that no write to it could reach the title.
fn prepare_storage(folder: &Path, mounts: &[Mount]) -> Result<PathBuf, Error> {
    let unusable = |error| Error::Usage(format!("{}: cannot be used for storage: {error}", folder.display()));
    let storage = fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).map_err(unusable)?;
    for (_, title) in mounts {
        if WRITABLE_DEVICES.iter().any(|device| title.starts_with(storage.join(device))) {
            let title = title.display();
            return Err(Error::Usage(format!("{title}: the title lies in the storage folder; give other storage")));
        }
    }
    Ok(storage)
}

impl Tree {
    pub fn new(title: &Title, storage: Option<&Path>) -> Result<Self, Error> {
        let (mounts, home, content) = mount(title)?;
        let leaves = STANDARD_FOLDERS.map(GuestPath::fixed).into_iter().chain(mounts.iter().map(|it| it.0.clone()));
        Ok(Self {
            standard: leaves.flat_map(|leaf| std::iter::successors(Some(leaf), GuestPath::parent)).collect(),
            storage: storage.map(|folder| prepare_storage(folder, &mounts)).transpose()?,
            mounts,
            home,
            content,
            temporary: None,
            hidden: BTreeSet::new(),
            attributes: BTreeMap::new(),
            added: 0,
            work: Cell::new(0),
        })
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
        let Attributes { mode, dates } = self.attributes.get(path).copied().unwrap_or_default();
        let [accessed, modified] = dates.unwrap_or([START_DATE; 2]);
        Status { is_folder, size, mode: mode.unwrap_or(usual), accessed, modified }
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
            ensure(depth < MAX_DEPTH && found.len() + pending.len() < MAX_WALK, ENAMETOOLONG)?;
            for entry in if status.is_folder { self.list(&path)? } else { Vec::new() } {
                pending.push((path.child(&entry.name)?, entry.status, depth + 1));
            }
            found.push((path, status));
        }
        Ok(found)
    }

    fn locate(&self, path: &GuestPath) -> Option<PathBuf> {
        self.work.update(|work| work + NAME_WORK * from_root(path).iter().count() as u64);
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
