//! Why a file was refused.

use cellrig_memory::{AccessError, MapError};
use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct LoadError {
    pub path: PathBuf,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("there is no such file or folder; check the path")]
    Missing,
    #[error("cannot be read: {0}")]
    Io(io::Error),
    #[error("is not a regular file")]
    NotAFile,
    #[error("is an encrypted SELF, and cellrig holds no keys: give it a decrypted ELF or a fake SELF")]
    Encrypted,
    #[error("is a PKG archive, and cellrig holds no keys: unpack it, and give the title's folder with a decrypted ELF")]
    Package,
    #[error("is not a PS3 executable but {0}; give a PPU ELF, a fake SELF or a title's folder")]
    Foreign(String),
    #[error("is truncated: {what} ends at byte {end}, but the file has {length}; copy or build it again")]
    Truncated { what: String, end: u64, length: u64 },
    #[error("is malformed: {0}; copy or build it again")]
    Malformed(String),
    #[error("is too large: {what} is {size}, and the limit is {limit}")]
    TooLarge { what: &'static str, size: u64, limit: u64 },
    #[error("is a folder with no USRDIR/EBOOT.BIN or PS3_GAME/USRDIR/EBOOT.BIN; name the executable itself")]
    NoExecutable,
    #[error("{0}")]
    Patch(String),
    #[error("cannot be mapped: {0}")]
    Map(#[from] MapError),
}

impl Problem {
    pub fn in_file(self, path: &Path) -> LoadError {
        LoadError { path: path.into(), problem: self }
    }

    pub(crate) fn limit(what: &'static str, size: u64, limit: u64) -> Result<(), Self> {
        if size > limit { Err(Self::TooLarge { what, size, limit }) } else { Ok(()) }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { Self::Missing } else { Self::Io(error) }
    }
}

impl From<AccessError> for Problem {
    fn from(error: AccessError) -> Self {
        Self::Malformed(format!("one of its tables points at {:#010x}, outside its segments", error.address))
    }
}

/// Opens a regular file. Opening anything else, such as a pipe, could block for ever.
pub(crate) fn open_file(path: &Path) -> Result<File, Problem> {
    if path.metadata()?.is_file() { Ok(File::open(path)?) } else { Err(Problem::NotAFile) }
}

pub(crate) fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>, Problem> {
    let mut file = open_file(path)?;
    Problem::limit("its size in bytes", file.metadata()?.len(), limit)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
