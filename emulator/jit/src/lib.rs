//! Everything that a recompiler needs and that knows no guest: LLVM, linking, the code arena and the
//! disk cache.
//!
//! A [`Recipe`] is plain data from which alone a unit's IR is built, so its hash is a complete cache
//! key. Code takes one path, fresh or cached:
//!
//! ```text
//! Recipe --build--> IR --LLVM--> object --link--> Blob <--> Cache
//!                                                  '--> Arena::load --> Loaded
//! ```
//!
//! [`lanes`] is an algebra that runs natively or builds IR, so that semantics are written once.

mod arena;
mod cache;
mod compiler;
mod entry;
pub mod escape;
mod host;
mod ir;
pub mod lanes;
mod link;
mod workers;

pub use arena::{Arena, Loaded};
pub use cache::{Cache, EntryInfo, Key, Notice, Recipe, Verdict};
pub use compiler::{Level, compile, llvm_version};
pub use host::host_has;
pub use inkwell;
pub use ir::{Convention, Ir};
pub use link::Blob;
pub use workers::{Workers, default_jobs, free_memory};

/// A failure of the host or of the recompiler. None of these is the guest's fault.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("LLVM could not compile {unit}: {reason}")]
    Llvm { unit: String, reason: String },
    #[error("could not link {unit}: {reason}")]
    Link { unit: String, reason: String },
    #[error("compiled code imports {0}, which this build does not have")]
    Import(String),
    #[error("the code arena is full: {needed} more bytes would pass its limit of {limit}")]
    ArenaFull { needed: usize, limit: usize },
    #[error("the host refused {what}: {reason}")]
    Host { what: &'static str, reason: String },
}

impl Error {
    /// For `map_err`: the host refused to provide `what`.
    pub fn host(what: &'static str) -> impl Fn(std::io::Error) -> Self {
        move |error| Self::Host { what, reason: error.to_string() }
    }
}
