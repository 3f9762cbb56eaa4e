//! Where a picture's file is. As on a console, a stream keeps no copy of it.

use crate::{fs::GuestPath, prelude::*};

/// More than the console's memory.
const LARGEST_FILE: u32 = 256 << 20;
const IN_A_FILE: u32 = 0;
const IN_MEMORY: u32 = 1;

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Source {
    kind: Be32,
    path: Be32,
    offset: Be64,
    file_size: Be32,
    address: Be32,
    size: Be32,
}

#[derive(Clone)]
pub enum Place {
    File { path: GuestPath, offset: u64, limit: u32 },
    Memory { address: u32, size: u32 },
}

impl Source {
    /// Checks that the place can be read. `None` is for a kind of source that does not exist.
    pub fn place(&self, system: &mut System) -> CellResult<Option<Place>> {
        Ok(Some(match self.kind.get() {
            IN_A_FILE => {
                let path = system.path(Ptr::new(self.path.get()))?;
                system.fs(|files| files.tree.file(&path))?;
                let limit = if self.file_size == 0 { LARGEST_FILE } else { LARGEST_FILE.min(self.file_size.get()) };
                Place::File { path, offset: self.offset.get(), limit }
            }
            IN_MEMORY => {
                system.memory.check(self.address.get(), self.size.get() as usize, Access::Read)?;
                Place::Memory { address: self.address.get(), size: LARGEST_FILE.min(self.size.get()) }
            }
            _ => return Ok(None),
        }))
    }
}

impl Place {
    pub fn read(self, system: &mut System) -> CellResult<Vec<u8>> {
        match self {
            Self::File { path, offset, limit } => system.fs(|files| files.contents(&path, offset, limit.into())),
            Self::Memory { address, size } => {
                system.count_bytes(size.into());
                Ok(system.memory.read_vec(address, size as usize)?)
            }
        }
    }
}
