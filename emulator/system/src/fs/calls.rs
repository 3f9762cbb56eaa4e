//! The kernel's file calls.

use super::{Entry, FREE_SPACE, Status, WRITE_ONLY};
use crate::prelude::*;

pub const BLOCK_SIZE: u64 = 4096;
/// What an offset counts from.
const START: u32 = 0;
const CURRENT: u32 = 1;
const END: u32 = 2;

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Stat {
    mode: Be32,
    user_and_group: [Be32; 2],
    accessed: Be64,
    modified: Be64,
    created: Be64,
    size: Be64,
    block_size: Be64,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Dirent {
    kind: u8,
    name_length: u8,
    name: [u8; 256],
}

impl From<Status> for Stat {
    fn from(status: Status) -> Self {
        let mode = (if status.is_folder { 0o040_000 } else { 0o100_000 } | status.mode).into();
        let [accessed, modified, size, block_size] =
            [status.accessed, status.modified, status.size, BLOCK_SIZE].map(Be64::new);
        Self { mode, user_and_group: [Be32::ZERO; 2], accessed, modified, created: modified, size, block_size }
    }
}

impl From<&Entry> for Dirent {
    fn from(entry: &Entry) -> Self {
        let kind = if entry.status.is_folder { 1 } else { 2 };
        Self { kind, name_length: entry.name.len() as u8, name: padded(&entry.name) }
    }
}

impl System {
    pub(super) fn read_file(&mut self, fd: u32, offset: Option<u64>, to: u32, size: u64) -> CellResult<u64> {
        let memory = self.memory.clone();
        self.fs(|files| files.read(fd, offset, &memory, to, size))
    }

    pub(super) fn write_file(&mut self, fd: u32, offset: Option<u64>, from: u32, size: u64) -> CellResult<u64> {
        let memory = self.memory.clone();
        self.fs(|files| files.write(fd, offset, &memory, from, size))
    }
}

syscalls! {
    801 fn sys_fs_open(system, path: Ptr<CStr>, flags: u32, fd: Out<Be32>) -> CellResult {
        let path = system.path(path)?;
        let opened = system.fs(|files| files.open_file(&path, flags))?;
        system.put(fd, opened)
    }

    802 fn sys_fs_read(system, fd: u32, buffer: u32, size: u64, read: Out<Be64>) -> CellResult {
        let result = system.read_file(fd, None, buffer, size);
        system.put(read, result.unwrap_or(0)).and(result.map(drop))
    }

    803 fn sys_fs_write(system, fd: u32, buffer: u32, size: u64, written: Out<Be64>) -> CellResult {
        let result = system.write_file(fd, None, buffer, size);
        system.put(written, result.unwrap_or(0)).and(result.map(drop))
    }

    804 fn sys_fs_close(system, fd: u32) -> CellResult {
        system.files.file(fd)?;
        system.files.close(fd);
        Ok(())
    }

    805 fn sys_fs_opendir(system, path: Ptr<CStr>, fd: Out<Be32>) -> CellResult {
        let path = system.path(path)?;
        let opened = system.fs(|files| files.open_folder(&path))?;
        system.put(fd, opened)
    }

    806 fn sys_fs_readdir(system, fd: u32, out: Out<Dirent>, read: Out<Be64>) -> CellResult {
        match system.files.folder(fd)?.pop_front() {
            Some(entry) => system.put(out, &entry).and(system.put(read, size_of::<Dirent>() as u64)),
            None => system.put(read, 0),
        }
    }

    807 fn sys_fs_closedir(system, fd: u32) -> CellResult {
        system.files.folder(fd)?;
        system.files.close(fd);
        Ok(())
    }

    808 fn sys_fs_stat(system, path: Ptr<CStr>, out: Out<Stat>) -> CellResult {
        let path = system.path(path)?;
        let status = system.fs(|files| files.tree.status(&path))?;
        system.put(out, status)
    }

    809 fn sys_fs_fstat(system, fd: u32, out: Out<Stat>) -> CellResult {
        let status = system.fs(|files| files.status(fd))?;
        system.put(out, status)
    }

    810 fn sys_fs_link(system, existing: Ptr<CStr>, new: Ptr<CStr>) -> CellResult {
        let (existing, new) = (system.path(existing)?, system.path(new)?);
        system.fs(|files| files.tree.link(&existing, &new))
    }

    811 fn sys_fs_mkdir(system, path: Ptr<CStr>, _mode: u32) -> CellResult {
        let path = system.path(path)?;
        system.fs(|files| files.tree.make_folder(&path))
    }

    812 fn sys_fs_rename(system, from: Ptr<CStr>, to: Ptr<CStr>) -> CellResult {
        let (from, to) = (system.path(from)?, system.path(to)?);
        system.fs(|files| files.tree.rename(&from, &to))
    }

    813 fn sys_fs_rmdir(system, path: Ptr<CStr>) -> CellResult {
        let path = system.path(path)?;
        system.fs(|files| {
            ensure(files.tree.list(&path)?.is_empty(), ENOTEMPTY)?;
            files.tree.remove(&path)
        })
    }

    814 fn sys_fs_unlink(system, path: Ptr<CStr>) -> CellResult {
        let path = system.path(path)?;
        system.fs(|files| files.tree.file(&path).and_then(|_| files.tree.remove(&path)))
    }

    815 fn sys_fs_utime(system, path: Ptr<CStr>, dates: Ptr<[Be64; 2]>) -> CellResult {
        let (dates, path) = (system.memory.get(dates)?, system.path(path)?);
        system.fs(|files| files.tree.attributes_mut(&path).map(|set| set.dates = Some(dates.map(Be64::get))))
    }

    816 fn sys_fs_access(system, path: Ptr<CStr>, mode: u32) -> CellResult {
        let path = system.path(path)?;
        ensure(mode < 8, EINVAL)?;
        ensure(system.fs(|files| files.tree.status(&path))?.mode >> 6 & mode == mode, EACCES)
    }

    818 fn sys_fs_lseek(system, fd: u32, offset: i64, whence: u32, out: Out<Be64>) -> CellResult {
        let position = system.fs(|files| {
            let file = files.file(fd)?;
            let origin = match whence {
                START => 0,
                CURRENT => file.position,
                END => file.size()?,
                _ => return Err(EINVAL.into()),
            };
            file.position = origin.checked_add_signed(offset).filter(|&position| position < 1 << 63).ok_or(EINVAL)?;
            Ok(file.position)
        })?;
        system.put(out, position)
    }

    /// Writes are not buffered, so there is nothing to wait for.
    820 fn sys_fs_fsync(system, fd: u32) -> CellResult {
        system.files.file(fd).map(drop)
    }

    819 fn sys_fs_fdatasync(system, fd: u32) -> CellResult {
        sys_fs_fsync(system, fd)
    }

    831 fn sys_fs_truncate(system, path: Ptr<CStr>, size: u64) -> CellResult {
        let path = system.path(path)?;
        system.fs(|files| files.with_file(&path, WRITE_ONLY, |files, fd| files.resize(fd, size)))
    }

    832 fn sys_fs_ftruncate(system, fd: u32, size: u64) -> CellResult {
        system.fs(|files| files.resize(fd, size))
    }

    834 fn sys_fs_chmod(system, path: Ptr<CStr>, mode: u32) -> CellResult {
        let path = system.path(path)?;
        system.fs(|files| files.tree.attributes_mut(&path).map(|set| set.mode = Some(mode & 0o777)))
    }

    840 fn sys_fs_disk_free(system, path: Ptr<CStr>, total: Out<Be64>, free: Out<Be64>) -> CellResult {
        sys_fs_access(system, path, 0)?;
        system.put(total, FREE_SPACE).and(system.put(free, FREE_SPACE))
    }
}
