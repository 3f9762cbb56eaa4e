//! The guest's 4 GiB address space and typed big-endian pointers into it. Knows nothing of
//! processors, executables or allocation policy.
//!
//! # The space is mirrored
//! Guest byte `a` lives at host offset `!a`. Read backwards, a big-endian number is a little-endian
//! one, so every guest load and store of any width is one host access with no byte swap. The checked
//! accessors hide this; only code that takes [`Memory::mirrored`] or [`Memory::origin`] sees it.

mod digest;
mod mirror;
mod pointer;
mod shared;
mod space;

pub use digest::DIGEST_BLOCK;
pub use mirror::CHUNK;
pub use pointer::{Be16, Be32, Be64, BeF32, Plain, Ptr};
pub use shared::SharedPages;
pub use space::{Access, AccessError, HEADER_SIZE, MapError, Memory, ORIGIN_AFTER_HEADER, PAGE_SIZE};
