//! Why a run could not start or go on. None of these is the guest's doing; see `Outcome` for those.

use cellrig_loader::{LoadError, Problem};
use cellrig_memory::MapError;
use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Map(#[from] MapError),
    #[error("the host refused a stack for a guest thread: {0}")]
    Stack(io::Error),
    #[error("{}: {error}", path.display())]
    File { path: PathBuf, error: io::Error },
    #[error(transparent)]
    Ppu(#[from] cellrig_ppu::Error),
    /// A device failed on the host's side, as when its code cannot be compiled.
    #[error(transparent)]
    Device(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Whether the user's files or options are at fault, rather than the host or the emulator.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Load(error) => !matches!(error.problem, Problem::Map(MapError::Host(_))),
            other => matches!(other, Self::Usage(_)),
        }
    }
}
