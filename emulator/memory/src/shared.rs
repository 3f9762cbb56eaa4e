//! Pages that exist apart from any address, and can be mapped at several.

use std::{
    fs::File,
    io,
    os::fd::{AsRawFd, FromRawFd, RawFd},
};

use crate::{MapError, space::check};

const SIZE: u64 = 1 << 32;

/// 4 GiB of zeroed pages, which cost host memory only once they are touched. They are mirrored as the
/// address space is.
pub struct SharedPages(File);

impl SharedPages {
    pub fn new() -> Result<Self, MapError> {
        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"guest".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error().into());
        }
        // SAFETY: the descriptor is new, so nothing else owns it.
        let file = unsafe { File::from_raw_fd(descriptor) };
        file.set_len(SIZE)?;
        Ok(Self(file))
    }

    /// Zeroes pages and gives their host memory back.
    pub fn discard(&self, offset: u32, length: u32) -> Result<(), MapError> {
        let (file, start) = self.place(offset, length);
        let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        // SAFETY: the file is open, and nothing borrows guest memory.
        check(unsafe { libc::fallocate(file, mode, start, length.into()) })
    }

    pub(crate) fn place(&self, offset: u32, length: u32) -> (RawFd, libc::off_t) {
        (self.0.as_raw_fd(), SIZE as i64 - i64::from(offset) - i64::from(length))
    }
}
