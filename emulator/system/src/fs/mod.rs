//! Files. The guest sees its title's folder with the run's storage laid over it: reads look in storage
//! first, and writes go nowhere else.

pub mod aio;
pub mod calls;
mod descriptors;
pub mod library;
mod path;
mod tree;

pub use descriptors::{CREATE, Files, WRITE_ONLY};
pub use path::GuestPath;
pub use tree::{Entry, FREE_KIB, FREE_SPACE, GAMES, SAVES, Status};

use std::{io, path::PathBuf};

use crate::{Error, prelude::*};

/// An error code for the guest, or the host's own failure, which the guest is never blamed for.
pub enum FsError {
    Guest(Failure),
    Host(PathBuf, io::Error),
}

pub type FsResult<T = ()> = Result<T, FsError>;

impl From<Failure> for FsError {
    fn from(failure: Failure) -> Self {
        Self::Guest(failure)
    }
}

impl From<cellrig_memory::AccessError> for FsError {
    fn from(error: cellrig_memory::AccessError) -> Self {
        Self::Guest(error.into())
    }
}

impl System {
    /// Works on the files, and ends the run if the host fails.
    pub(crate) fn fs<T>(&mut self, work: impl FnOnce(&mut Files) -> FsResult<T>) -> CellResult<T> {
        let result = work(&mut self.files);
        self.count_work(self.files.tree.work.take());
        let moved = std::mem::take(&mut self.files.bytes_moved);
        self.count_bytes(moved);
        result.map_err(|error| match error {
            FsError::Guest(failure) => failure,
            FsError::Host(path, error) => self.abort(Error::File { path, error }),
        })
    }

    pub(crate) fn path(&self, path: Ptr<CStr>) -> CellResult<GuestPath> {
        GuestPath::parse(&self.text(path, path::MAX_PATH + 1)?)
    }
}
