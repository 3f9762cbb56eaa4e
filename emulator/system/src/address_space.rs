//! Which addresses are taken, and how much of the console's memory is left.

use cellrig_memory::PAGE_SIZE;
use std::ops::Range;

use crate::{prelude::*, ranges::Ranges};

/// The executable, its modules and what the libraries allocate.
pub const PROGRAMS: Range<u32> = 0x0001_0000..0x2000_0000;
pub const SMALL_PAGES: Range<u32> = 0x2000_0000..0x3000_0000;
pub const LARGE_PAGES: Range<u32> = 0x3000_0000..0x4000_0000;
/// For the mmapper and sys_vm. The RSX has the 256 MiB before these and the 256 MiB from `0xc000_0000`.
pub const AREAS: Range<u32> = 0x5000_0000..0xb000_0000;
pub const FIXED_AREA: Range<u32> = 0xb000_0000..0xc000_0000;
pub const STACKS: Range<u32> = 0xd000_0000..0xe000_0000;

/// What a retail console leaves to a game.
const USER_MEMORY: u32 = 213 << 20;
/// The work of mapping a page and giving it back.
const PAGE_WORK: u64 = 16;

/// An amount of the console's memory: the process's own, or a container's.
#[derive(Clone, Copy)]
pub struct Budget {
    pub size: u32,
    pub used: u32,
}

pub struct AddressSpace {
    pub free: Ranges,
    pub user: Budget,
}

impl Budget {
    pub fn left(&self) -> u32 {
        self.size.saturating_sub(self.used)
    }

    pub fn spend(&mut self, size: u32) -> CellResult {
        ensure(size <= self.left(), ENOMEM)?;
        self.used += size;
        Ok(())
    }
}

impl AddressSpace {
    pub fn new() -> Self {
        Self { free: Ranges::new(PROGRAMS.start..STACKS.end), user: Budget { size: USER_MEMORY, used: 0 } }
    }

    /// Gives the process at least the console's memory, and more if its executable alone is over half of that.
    pub fn charge_executable(&mut self, size: u32) {
        self.user = Budget { size: USER_MEMORY.max(size + USER_MEMORY / 2), used: size };
    }
}

impl System {
    /// Maps zeroed pages somewhere `within` the bounds, paid for from a container or else by the process.
    pub(crate) fn map(&mut self, size: u32, align: u32, within: Range<u32>, payer: Option<u32>) -> CellResult<u32> {
        ensure(size <= self.budget(payer)?.left(), ENOMEM)?;
        let address = self.space.free.take(size, align, within).ok_or(ENOMEM)?;
        self.budget(payer)?.spend(size)?;
        self.host(self.memory.map(address, size, Access::ReadWrite))?;
        Ok(address)
    }

    /// Undoes [`map`](Self::map).
    pub(crate) fn unmap(&mut self, address: u32, size: u32, payer: Option<u32>) -> CellResult {
        self.budget(payer)?.used -= size;
        self.space.free.give(address, size);
        self.unmap_pages(address, size)
    }

    pub(crate) fn unmap_pages(&mut self, address: u32, size: u32) -> CellResult {
        self.count_work(u64::from(size / PAGE_SIZE) * PAGE_WORK);
        self.ppu.forget_code(address..address + size);
        self.host(self.memory.unmap(address, size))
    }

    pub(crate) fn budget(&mut self, container: Option<u32>) -> CellResult<&mut Budget> {
        match container {
            Some(id) => self.objects.get_mut(id),
            None => Ok(&mut self.space.user),
        }
    }
}
