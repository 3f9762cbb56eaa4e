//! What can go wrong.

use cellrig_memory::AccessError;

use crate::{Location, shader::program::Malformed};

/// The title gave the RSX something that it cannot do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("{0:#010x} is not a command")]
    Command(u32),
    #[error("the command stream {0}")]
    Stream(&'static str),
    #[error("method {0:#06x} is not implemented")]
    Method(u32),
    #[error("{0} is not implemented")]
    Unsupported(&'static str),
    #[error("{value:#x} is not a valid {what}")]
    Value { what: &'static str, value: u32 },
    #[error("{what} ({length:#x} bytes at offset {offset:#x}) is outside the {location} memory that the RSX can reach")]
    Range { what: &'static str, location: Location, offset: u32, length: u64 },
    #[error("malformed shader: {0}")]
    Shader(#[from] Malformed),
    #[error("a {0} program does not end: it took 65,536 calls and backward branches, or nested more than 8 calls")]
    Runaway(&'static str),
    #[error(transparent)]
    Memory(#[from] AccessError),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Fault(#[from] Fault),
    /// Not the title's doing.
    #[error(transparent)]
    Host(#[from] cellrig_jit::Error),
}

impl From<Malformed> for Error {
    fn from(malformed: Malformed) -> Self {
        Self::Fault(malformed.into())
    }
}

impl From<AccessError> for Error {
    fn from(error: AccessError) -> Self {
        Self::Fault(error.into())
    }
}

pub(crate) fn invalid<T>(what: &'static str, value: u32) -> Result<T, Fault> {
    Err(Fault::Value { what, value })
}
