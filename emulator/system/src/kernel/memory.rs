//! sys_memory: pages straight from the kernel, and the containers that ration them.

use std::collections::BTreeMap;

use crate::{
    address_space::{Budget, LARGE_PAGES, SMALL_PAGES, STACKS},
    prelude::*,
};

pub const SMALL_PAGE: u32 = 64 << 10;
pub const LARGE_PAGE: u32 = 1 << 20;
pub const READ_WRITE: u64 = 0x4_0000;
pub const READ_ONLY: u64 = 0x8_0000;
/// The flags that choose a page size, and their values.
const PAGE_FLAGS: u64 = 0xf00;
const SMALL_PAGE_FLAG: u64 = 0x200;
const LARGE_PAGE_FLAG: u64 = 0x400;
/// PPU threads, interrupt handlers, SPU threads and raw SPUs.
const ANY_ACCESSOR: u64 = 0xf;

/// Each allocation's size and container, by its address.
#[derive(Default)]
pub struct Allocations(BTreeMap<u32, (u32, Option<u32>)>);

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct PageAttributes {
    protection: Be64,
    accessors: Be64,
    page_size: Be32,
    _padding: Be32,
}

/// The page size that a call's flags ask for.
pub fn page_size(flags: u64) -> CellResult<u32> {
    match flags & PAGE_FLAGS {
        0 | LARGE_PAGE_FLAG => Ok(LARGE_PAGE),
        SMALL_PAGE_FLAG => Ok(SMALL_PAGE),
        _ => Err(EINVAL),
    }
}

/// A size that is one or more whole pages.
pub fn whole_pages(size: u64, page_size: u32) -> CellResult<u32> {
    ensure(size != 0 && size.is_multiple_of(page_size.into()), EALIGN)?;
    size.try_into().map_err(|_| ENOMEM)
}

/// A container's id, where -1 means the process's own memory.
pub fn container(id: u32) -> Option<u32> {
    (id != u32::MAX).then_some(id)
}

fn allocate(system: &mut System, size: u64, flags: u64, payer: Option<u32>, out: Out<Be32>) -> CellResult {
    ensure(flags & !PAGE_FLAGS == 0, EINVAL)?;
    let page_size = page_size(flags)?;
    let size = whole_pages(size, page_size)?;
    let address =
        system.map(size, page_size, if page_size == LARGE_PAGE { LARGE_PAGES } else { SMALL_PAGES }, payer)?;
    system.kernel.memory.0.insert(address, (size, payer));
    system.put(out, address)
}

fn report(system: &mut System, container: Option<u32>, out: Ptr<[Be32; 2]>) -> CellResult {
    let budget = *system.budget(container)?;
    Ok(system.memory.put(out, [budget.size, budget.left()].map(Be32::new))?)
}

syscalls! {
    348 fn sys_memory_allocate(system, size: u64, flags: u64, address: Out<Be32>) -> CellResult {
        allocate(system, size, flags, None, address)
    }

    350 fn sys_memory_allocate_from_container(
        system, size: u64, container: u32, flags: u64, address: Out<Be32>,
    ) -> CellResult {
        allocate(system, size, flags, Some(container), address)
    }

    349 fn sys_memory_free(system, address: u32) -> CellResult {
        let (size, payer) = system.kernel.memory.0.remove(&address).ok_or(EINVAL)?;
        system.unmap(address, size, payer)
    }

    351 fn sys_memory_get_page_attribute(system, address: u32, out: Ptr<PageAttributes>) -> CellResult {
        let protection = match system.memory.access(address) {
            Access::Unmapped => return Err(EINVAL),
            Access::Read => READ_ONLY,
            Access::ReadWrite => READ_WRITE,
        };
        let page_size = if STACKS.contains(&address) {
            cellrig_memory::PAGE_SIZE
        } else if LARGE_PAGES.contains(&address) || (cellrig_rsx::address::LOCAL..STACKS.start).contains(&address) {
            LARGE_PAGE
        } else {
            system.kernel.mmapper.page_size_at(address).unwrap_or(SMALL_PAGE)
        };
        let (protection, accessors, page_size) = (protection.into(), ANY_ACCESSOR.into(), page_size.into());
        Ok(system.memory.put(out, PageAttributes { protection, accessors, page_size, _padding: Be32::ZERO })?)
    }

    352 fn sys_memory_get_user_memory_size(system, out: Ptr<[Be32; 2]>) -> CellResult {
        report(system, None, out)
    }

    /// The size is rounded down to whole mebibytes.
    341 fn sys_memory_container_create(system, id: Out<Be32>, size: u64) -> CellResult {
        let size = u32::try_from(size & !u64::from(LARGE_PAGE - 1)).ok().filter(|&size| size != 0).ok_or(ENOMEM)?;
        system.space.user.spend(size)?;
        let created = system.objects.insert(Kind::MemoryContainer, Budget { size, used: 0 })?;
        system.put(id, created)
    }

    342 fn sys_memory_container_destroy(system, id: u32) -> CellResult {
        ensure(system.budget(Some(id))?.used == 0, EBUSY)?;
        system.space.user.used -= system.objects.remove::<Budget>(id)?.size;
        Ok(())
    }

    343 fn sys_memory_container_get_size(system, out: Ptr<[Be32; 2]>, id: u32) -> CellResult {
        report(system, Some(id), out)
    }

    324 fn _sys_memory_container_create(system, id: Out<Be32>, size: u64) -> CellResult {
        sys_memory_container_create(system, id, size)
    }

    325 fn _sys_memory_container_destroy(system, id: u32) -> CellResult {
        sys_memory_container_destroy(system, id)
    }
}
