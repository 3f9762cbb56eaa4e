//! cellFs, which is a thin layer over the kernel's file calls.

use super::{FREE_SPACE, calls::*};
use crate::prelude::*;

const SECTOR_SIZE: u64 = 512;

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct DirectoryEntry {
    stat: Stat,
    entry: Dirent,
    _padding: [u8; 2],
}

library! { "sys_fs", bad_pointer = EFAULT;
    fn cellFsOpen(system, path: Ptr<CStr>, flags: u32, fd: Out<Be32>) -> CellResult {
        sys_fs_open(system, path, flags, fd)
    }

    fn cellFsRead(system, fd: u32, buffer: u32, size: u64, read: Option<Out<Be64>>) -> CellResult {
        system.read_file(fd, None, buffer, size).and_then(|count| system.put_if(read, count))
    }

    fn cellFsWrite(system, fd: u32, buffer: u32, size: u64, written: Option<Out<Be64>>) -> CellResult {
        system.write_file(fd, None, buffer, size).and_then(|count| system.put_if(written, count))
    }

    fn cellFsReadWithOffset(
        system, fd: u32, offset: u64, buffer: u32, size: u64, read: Option<Out<Be64>>,
    ) -> CellResult {
        system.read_file(fd, Some(offset), buffer, size).and_then(|count| system.put_if(read, count))
    }

    fn cellFsWriteWithOffset(
        system, fd: u32, offset: u64, buffer: u32, size: u64, written: Option<Out<Be64>>,
    ) -> CellResult {
        system.write_file(fd, Some(offset), buffer, size).and_then(|count| system.put_if(written, count))
    }

    fn cellFsClose(system, fd: u32) -> CellResult {
        sys_fs_close(system, fd)
    }

    fn cellFsLseek(system, fd: u32, offset: i64, whence: u32, position: Out<Be64>) -> CellResult {
        sys_fs_lseek(system, fd, offset, whence, position)
    }

    fn cellFsStat(system, path: Ptr<CStr>, out: Out<Stat>) -> CellResult {
        sys_fs_stat(system, path, out)
    }

    fn cellFsFstat(system, fd: u32, out: Out<Stat>) -> CellResult {
        sys_fs_fstat(system, fd, out)
    }

    fn cellFsOpendir(system, path: Ptr<CStr>, fd: Out<Be32>) -> CellResult {
        sys_fs_opendir(system, path, fd)
    }

    fn cellFsReaddir(system, fd: u32, entry: Out<Dirent>, read: Out<Be64>) -> CellResult {
        sys_fs_readdir(system, fd, entry, read)
    }

    fn cellFsGetDirectoryEntries(system, fd: u32, entries: u32, size: u32, count: Out<Be32>) -> CellResult {
        let next = system.files.folder(fd)?.iter().take(size as usize / size_of::<DirectoryEntry>());
        let taken: Vec<_> =
            next.map(|it| DirectoryEntry { stat: it.status.into(), entry: it.into(), _padding: [0; 2] }).collect();
        system.memory.write(entries, taken.as_bytes())?;
        system.files.folder(fd)?.drain(..taken.len());
        system.put(count, taken.len() as u32)
    }

    fn cellFsClosedir(system, fd: u32) -> CellResult {
        sys_fs_closedir(system, fd)
    }

    fn cellFsMkdir(system, path: Ptr<CStr>, mode: u32) -> CellResult {
        sys_fs_mkdir(system, path, mode)
    }

    fn cellFsRmdir(system, path: Ptr<CStr>) -> CellResult {
        sys_fs_rmdir(system, path)
    }

    fn cellFsRename(system, from: Ptr<CStr>, to: Ptr<CStr>) -> CellResult {
        sys_fs_rename(system, from, to)
    }

    fn cellFsUnlink(system, path: Ptr<CStr>) -> CellResult {
        sys_fs_unlink(system, path)
    }

    fn cellFsAccess(system, path: Ptr<CStr>, mode: u32) -> CellResult {
        sys_fs_access(system, path, mode)
    }

    fn cellFsChmod(system, path: Ptr<CStr>, mode: u32) -> CellResult {
        sys_fs_chmod(system, path, mode)
    }

    fn cellFsUtime(system, path: Ptr<CStr>, dates: Ptr<[Be64; 2]>) -> CellResult {
        sys_fs_utime(system, path, dates)
    }

    fn cellFsTruncate(system, path: Ptr<CStr>, size: u64) -> CellResult {
        sys_fs_truncate(system, path, size)
    }

    fn cellFsFtruncate(system, fd: u32, size: u64) -> CellResult {
        sys_fs_ftruncate(system, fd, size)
    }

    fn cellFsFsync(system, fd: u32) -> CellResult {
        sys_fs_fsync(system, fd)
    }

    fn cellFsGetFreeSize(system, path: Ptr<CStr>, block_size: Out<Be32>, blocks: Out<Be64>) -> CellResult {
        sys_fs_access(system, path, 0)?;
        system.put(block_size, BLOCK_SIZE as u32).and(system.put(blocks, FREE_SPACE / BLOCK_SIZE))
    }

    fn cellFsGetBlockSize(system, path: Ptr<CStr>, sector_size: Out<Be64>, block_size: Out<Be64>) -> CellResult {
        sys_fs_access(system, path, 0)?;
        system.put(sector_size, SECTOR_SIZE).and(system.put(block_size, BLOCK_SIZE))
    }

    fn cellFsFGetBlockSize(system, fd: u32, sector_size: Out<Be64>, block_size: Out<Be64>) -> CellResult {
        system.files.file(fd)?;
        system.put(sector_size, SECTOR_SIZE).and(system.put(block_size, BLOCK_SIZE))
    }

    /// Buffers only make a console's reads faster, so this and the next two only check their arguments.
    fn cellFsSetIoBuffer(system, fd: u32, limit: u32, page_type: u32, container: u32) -> CellResult {
        cellFsSetIoBufferFromDefaultContainer(system, fd, limit, page_type)?;
        cellFsSetDefaultContainer(system, container, limit)
    }

    fn cellFsSetDefaultContainer(system, container: u32, _limit: u32) -> CellResult {
        system.budget(crate::kernel::memory::container(container)).map(drop)
    }

    fn cellFsSetIoBufferFromDefaultContainer(system, fd: u32, _limit: u32, page_type: u32) -> CellResult {
        system.files.file(fd)?;
        ensure(matches!(page_type, 2 | 4), EINVAL)
    }
}
