//! Open files and folders.

use cellrig_loader::Title;
use cellrig_memory::{CHUNK, Memory};
use std::{
    collections::{BTreeMap, VecDeque},
    fs::File,
    ops::Range,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use super::{
    Entry, FREE_SPACE, FsResult, GuestPath, Status,
    tree::{Tree, at},
};
use crate::{Error, prelude::*};

pub const WRITE_ONLY: u32 = 0o1;
pub const READ_WRITE: u32 = 0o2;
pub const CREATE: u32 = 0o100;
pub const EXCLUSIVE: u32 = 0o200;
pub const TRUNCATE: u32 = 0o1000;
pub const APPEND: u32 = 0o2000;

const DESCRIPTORS: Range<u32> = 3..256;
/// Of all the open folders together, since each keeps a copy of its entries.
const MAX_LISTED: usize = 1 << 18;
/// No file is this long, and the host refuses offsets not far past it.
const FARTHEST_OFFSET: u64 = 1 << 62;

pub struct OpenFile {
    pub position: u64,
    file: File,
    host: PathBuf,
    flags: u32,
}

enum Open {
    File(OpenFile),
    Folder(VecDeque<Entry>),
}

pub struct Files {
    pub tree: Tree,
    open: BTreeMap<u32, (GuestPath, Open)>,
    most_open: u32,
    /// How much the run's files have grown.
    grown: u64,
    /// What has been read and written, and has yet to be counted as work.
    pub(super) bytes_moved: u64,
    buffer: Vec<u8>,
}

impl OpenFile {
    pub fn size(&self) -> FsResult<u64> {
        Ok(at(&self.host, self.file.metadata())?.len())
    }

    fn allows(&self, writing: bool) -> CellResult {
        ensure(self.flags & READ_WRITE != 0 || (self.flags & WRITE_ONLY != 0) == writing, EBADF)
    }
}

impl Files {
    pub fn new(title: &Title, storage: Option<&Path>) -> Result<Self, Error> {
        let tree = Tree::new(title, storage)?;
        Ok(Self { tree, open: BTreeMap::new(), most_open: 0, grown: 0, bytes_moved: 0, buffer: vec![0; CHUNK] })
    }

    /// The kernel's count of its file objects, which on a console does not fall when a file is closed.
    pub fn kernel_objects(&self) -> u32 {
        self.most_open
    }

    pub fn descriptors(&self) -> Vec<u32> {
        self.open.keys().copied().collect()
    }

    pub fn path_of(&self, fd: u32) -> CellResult<GuestPath> {
        Ok(self.open.get(&fd).ok_or(EBADF)?.0.clone())
    }

    pub fn open_file(&mut self, path: &GuestPath, flags: u32) -> FsResult<u32> {
        let fd = self.free_descriptor()?;
        let file = self.file_at(path, flags)?;
        Ok(self.keep(fd, path, Open::File(file)))
    }

    pub fn open_folder(&mut self, path: &GuestPath) -> FsResult<u32> {
        let (fd, entries) = (self.free_descriptor()?, self.tree.list(path)?);
        let listed = |(_, open): &(_, Open)| if let Open::Folder(entries) = open { entries.capacity() } else { 0 };
        ensure(self.open.values().map(listed).sum::<usize>() < MAX_LISTED, ENOMEM)?;
        let status = self.tree.status(path)?;
        let dots = [".", ".."].map(|name| Entry { name: name.into(), status });
        Ok(self.keep(fd, path, Open::Folder(dots.into_iter().chain(entries).collect())))
    }

    pub fn close(&mut self, fd: u32) {
        self.open.remove(&fd);
    }

    pub fn file(&mut self, fd: u32) -> CellResult<&mut OpenFile> {
        Self::find(&mut self.open, fd)
    }

    pub fn folder(&mut self, fd: u32) -> CellResult<&mut VecDeque<Entry>> {
        if let Some((_, Open::Folder(entries))) = self.open.get_mut(&fd) { Ok(entries) } else { Err(EBADF) }
    }

    pub fn status(&mut self, fd: u32) -> FsResult<Status> {
        let size = self.file(fd)?.size()?;
        Ok(self.tree.describe(&self.path_of(fd)?, false, size))
    }

    /// Reads into guest memory from `offset`, or else from the file's position, which then moves.
    pub fn read(&mut self, fd: u32, offset: Option<u64>, memory: &Memory, to: u32, size: u64) -> FsResult<u64> {
        let open = Self::find(&mut self.open, fd)?;
        open.allows(false)?;
        let (start, mut done) = (offset.unwrap_or(open.position), 0);
        // Only what is read need be mapped: programs do ask for more than their buffer holds.
        while done < size && start < FARTHEST_OFFSET {
            let chunk = &mut self.buffer[..(size - done).min(CHUNK as u64) as usize];
            let count = at(&open.host, open.file.read_at(chunk, start + done))?;
            self.bytes_moved += count as u64;
            memory.write(to.wrapping_add(done as u32), &chunk[..count])?;
            done += count as u64;
            if count < chunk.len() {
                break;
            }
        }
        open.position += if offset.is_none() { done } else { 0 };
        Ok(done)
    }

    /// Writes from guest memory, as [`read`](Self::read) reads.
    pub fn write(&mut self, fd: u32, offset: Option<u64>, memory: &Memory, from: u32, size: u64) -> FsResult<u64> {
        let open = Self::find(&mut self.open, fd)?;
        open.allows(true)?;
        memory.check(from, size as usize, Access::Read)?;
        if size == 0 {
            return Ok(0);
        }
        let old_size = open.size()?;
        let start = if open.flags & APPEND != 0 { old_size } else { offset.unwrap_or(open.position) };
        Self::grow(&mut self.grown, old_size, start.saturating_add(size))?;
        self.bytes_moved += size;
        for done in (0..size).step_by(CHUNK) {
            let chunk = &mut self.buffer[..(size - done).min(CHUNK as u64) as usize];
            memory.read(from + done as u32, chunk)?;
            at(&open.host, open.file.write_all_at(chunk, start + done))?;
        }
        open.position = if offset.is_none() { start + size } else { open.position };
        Ok(size)
    }

    pub fn resize(&mut self, fd: u32, size: u64) -> FsResult {
        let open = Self::find(&mut self.open, fd)?;
        open.allows(true)?;
        Self::grow(&mut self.grown, open.size()?, size)?;
        at(&open.host, open.file.set_len(size))
    }

    /// Opens a file for the length of one piece of work.
    pub fn with_file<T>(
        &mut self,
        path: &GuestPath,
        flags: u32,
        work: impl FnOnce(&mut Self, u32) -> FsResult<T>,
    ) -> FsResult<T> {
        /// No guest can name this descriptor, since none runs meanwhile.
        const BORROWED: u32 = 0;
        let file = self.file_at(path, flags)?;
        self.open.insert(BORROWED, (path.clone(), Open::File(file)));
        let result = work(self, BORROWED);
        self.close(BORROWED);
        result
    }

    /// At most `limit` bytes of a file, from `offset`.
    pub fn contents(&mut self, path: &GuestPath, offset: u64, limit: u64) -> FsResult<Vec<u8>> {
        let open = self.file_at(path, 0)?;
        let mut bytes = vec![0; open.size()?.saturating_sub(offset).min(limit) as usize];
        self.bytes_moved += bytes.len() as u64;
        at(&open.host, open.file.read_exact_at(&mut bytes, offset))?;
        Ok(bytes)
    }

    pub fn set_contents(&mut self, path: &GuestPath, bytes: &[u8]) -> FsResult {
        let old_size = self.tree.status(path).map_or(0, |status| status.size);
        Self::grow(&mut self.grown, old_size, bytes.len() as u64)?;
        self.bytes_moved += bytes.len() as u64;
        let open = self.file_at(path, WRITE_ONLY | CREATE | TRUNCATE)?;
        at(&open.host, open.file.write_all_at(bytes, 0))
    }

    fn file_at(&mut self, path: &GuestPath, flags: u32) -> FsResult<OpenFile> {
        ensure(flags & (WRITE_ONLY | READ_WRITE) != WRITE_ONLY | READ_WRITE, EINVAL)?;
        let creates = flags & CREATE != 0 && !self.tree.exists(path);
        if !creates {
            ensure(flags & (CREATE | EXCLUSIVE) != CREATE | EXCLUSIVE, EEXIST)?;
            ensure(!self.tree.status(path)?.is_folder, EISDIR)?;
        }
        let writes = creates || flags & (WRITE_ONLY | READ_WRITE) != 0;
        let truncates = writes && flags & TRUNCATE != 0;
        let host = if writes { self.tree.writable_file(path, !truncates)? } else { self.tree.file(path)? };
        let file = File::options().read(true).write(writes).create(writes).truncate(truncates).open(&host);
        Ok(OpenFile { position: 0, file: at(&host, file)?, host, flags })
    }

    fn find(open: &mut BTreeMap<u32, (GuestPath, Open)>, fd: u32) -> CellResult<&mut OpenFile> {
        if let Some((_, Open::File(file))) = open.get_mut(&fd) { Ok(file) } else { Err(EBADF) }
    }

    fn grow(grown: &mut u64, from: u64, to: u64) -> CellResult {
        ensure(to <= FREE_SPACE, EFBIG)?;
        let total = *grown + to.saturating_sub(from);
        ensure(total <= FREE_SPACE, ENOSPC).map(|()| *grown = total)
    }

    fn free_descriptor(&self) -> CellResult<u32> {
        DESCRIPTORS.into_iter().find(|fd| !self.open.contains_key(fd)).ok_or(EMFILE)
    }

    fn keep(&mut self, fd: u32, path: &GuestPath, open: Open) -> u32 {
        self.open.insert(fd, (path.clone(), open));
        self.most_open = self.most_open.max(self.open.len() as u32);
        fd
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fs::FsError;

    #[test]
    fn open_folders_hold_only_so_many_entries() {
        let folder = tempfile::tempdir().unwrap();
        let executable = folder.path().join("title.elf");
        std::fs::write(&executable, b"").unwrap();
        let (mut files, home) =
            (Files::new(&Title::open(&executable).unwrap(), None).unwrap(), GuestPath::fixed("/app_home"));
        let Ok(large) = files.open_folder(&home) else { panic!("the title's folder opens") };
        files.folder(large).unwrap().reserve(MAX_LISTED);
        assert!(matches!(files.open_folder(&home), Err(FsError::Guest(ENOMEM))));
        files.close(large);
        assert!(files.open_folder(&home).is_ok());
    }
}
