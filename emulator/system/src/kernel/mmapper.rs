//! The mmapper: areas of address space, and blocks of memory that are mapped into them, even twice.

use cellrig_memory::SharedPages;
use std::{collections::BTreeMap, ops::Range};

use super::memory::{LARGE_PAGE, READ_ONLY, SMALL_PAGE, page_size, whole_pages};
use crate::{
    address_space::{AREAS, FIXED_AREA},
    prelude::*,
    ranges::Ranges,
};

pub const AREA_UNIT: u32 = 256 << 20;

pub struct Mmapper {
    areas: BTreeMap<u32, Area>,
    /// Made when the first block is.
    pages: Option<SharedPages>,
    free_pages: Ranges,
}

struct Area {
    range: Range<u32>,
    page_size: u32,
    free: Ranges,
    /// The id of the block at each address.
    mapped: BTreeMap<u32, u32>,
}

#[derive(Clone, Copy)]
struct Block {
    offset: u32,
    size: u32,
    page_size: u32,
    payer: Option<u32>,
    mappings: u32,
}

impl Default for Mmapper {
    fn default() -> Self {
        Self { areas: BTreeMap::new(), pages: None, free_pages: Ranges::new(Ranges::ANYWHERE) }
    }
}

impl Mmapper {
    pub fn page_size_at(&mut self, address: u32) -> Option<u32> {
        self.area_at(address).ok().map(|area| area.page_size)
    }

    fn area_at(&mut self, address: u32) -> CellResult<&mut Area> {
        self.areas.values_mut().find(|area| area.range.contains(&address)).ok_or(EINVAL)
    }

    fn add_area(&mut self, range: Range<u32>, page_size: u32) {
        let area = Area { free: Ranges::new(range.clone()), range, page_size, mapped: BTreeMap::new() };
        self.areas.insert(area.range.start, area);
    }
}

fn allocate(system: &mut System, size: u64, flags: u64, payer: Option<u32>, id: Out<Be32>) -> CellResult {
    let page_size = page_size(flags)?;
    let size = whole_pages(size, page_size)?;
    ensure(size <= system.budget(payer)?.left(), ENOMEM)?;
    if system.kernel.mmapper.pages.is_none() {
        system.kernel.mmapper.pages = Some(system.host(SharedPages::new())?);
    }
    let offset = system.kernel.mmapper.free_pages.take(size, SMALL_PAGE, Ranges::ANYWHERE).ok_or(ENOMEM)?;
    let created = system.objects.insert(Kind::SharedMemory, Block { offset, size, page_size, payer, mappings: 0 })?;
    system.budget(payer)?.spend(size)?;
    system.put(id, created)
}

/// Maps a block at an address that has been taken from its area.
fn map(system: &mut System, address: u32, id: u32, flags: u64) -> CellResult {
    let block = system.objects.get_mut::<Block>(id)?;
    block.mappings += 1;
    let (mmapper, access) =
        (&mut system.kernel.mmapper, if flags & READ_ONLY != 0 { Access::Read } else { Access::ReadWrite });
    mmapper.area_at(address)?.mapped.insert(address, id);
    let pages = mmapper.pages.as_ref().expect("a block exists");
    let mapped = system.memory.map_shared(address, block.size, access, pages, block.offset);
    system.host(mapped)
}

syscalls! {
    326 fn sys_mmapper_allocate_fixed_address(system) -> CellResult {
        system.space.free.take_at(FIXED_AREA.start, AREA_UNIT).ok_or(EEXIST)?;
        system.kernel.mmapper.add_area(FIXED_AREA, LARGE_PAGE);
        Ok(())
    }

    330 fn sys_mmapper_allocate_address(system, size: u64, flags: u64, alignment: u64, out: Out<Be32>) -> CellResult {
        let size = whole_pages(size, AREA_UNIT)?;
        let alignment = if alignment == 0 { AREA_UNIT.into() } else { alignment };
        ensure(alignment.is_power_of_two() && (AREA_UNIT.into()..1 << 32).contains(&alignment), EALIGN)?;
        let page_size = page_size(flags)?;
        let address = system.space.free.take(size, alignment as u32, AREAS).ok_or(ENOMEM)?;
        system.kernel.mmapper.add_area(address..address + size, page_size);
        system.put(out, address)
    }

    331 fn sys_mmapper_free_address(system, address: u32) -> CellResult {
        let area = system.kernel.mmapper.areas.get(&address).ok_or(EINVAL)?;
        ensure(area.mapped.is_empty(), EBUSY)?;
        system.space.free.give(address, area.range.end - address);
        system.kernel.mmapper.areas.remove(&address);
        Ok(())
    }

    332 fn sys_mmapper_allocate_shared_memory(system, _key: u64, size: u64, flags: u64, id: Out<Be32>) -> CellResult {
        allocate(system, size, flags, None, id)
    }

    362 fn sys_mmapper_allocate_shared_memory_from_container(
        system, _key: u64, size: u64, container: u32, flags: u64, id: Out<Be32>,
    ) -> CellResult {
        allocate(system, size, flags, Some(container), id)
    }

    329 fn sys_mmapper_free_shared_memory(system, id: u32) -> CellResult {
        ensure(system.objects.get::<Block>(id)?.mappings == 0, EBUSY)?;
        let Block { offset, size, payer, .. } = system.objects.remove(id)?;
        system.budget(payer)?.used -= size;
        system.kernel.mmapper.free_pages.give(offset, size);
        system.host(system.kernel.mmapper.pages.as_ref().expect("a block existed").discard(offset, size))
    }

    334 fn sys_mmapper_map_shared_memory(system, address: u32, id: u32, flags: u64) -> CellResult {
        let area = system.kernel.mmapper.area_at(address)?;
        let block = system.objects.get::<Block>(id)?;
        ensure(block.page_size >= area.page_size, EINVAL)?;
        ensure(address.is_multiple_of(block.page_size), EALIGN)?;
        area.free.take_at(address, block.size).ok_or(EBUSY)?;
        map(system, address, id, flags)
    }

    337 fn sys_mmapper_search_and_map(system, start: u32, id: u32, flags: u64, out: Out<Be32>) -> CellResult {
        let area = system.kernel.mmapper.areas.get_mut(&start).ok_or(EINVAL)?;
        let block = system.objects.get::<Block>(id)?;
        ensure(block.page_size >= area.page_size, EALIGN)?;
        let address = area.free.take(block.size, block.page_size, Ranges::ANYWHERE).ok_or(ENOMEM)?;
        map(system, address, id, flags)?;
        system.put(out, address)
    }

    335 fn sys_mmapper_unmap_shared_memory(system, address: u32, out: Out<Be32>) -> CellResult {
        let area = system.kernel.mmapper.area_at(address)?;
        let id = area.mapped.remove(&address).ok_or(EINVAL)?;
        let block = system.objects.get_mut::<Block>(id)?;
        block.mappings -= 1;
        let size = block.size;
        area.free.give(address, size);
        system.put(out, id)?;
        system.unmap_pages(address, size)
    }
}

library! { "sysPrxForUser", bad_pointer = EFAULT;
    fn sys_mmapper_allocate_memory(system, size: u32, flags: u64, id: Out<Be32>) -> CellResult {
        allocate(system, size.into(), flags, None, id)
    }

    fn sys_mmapper_allocate_memory_from_container(
        system, size: u32, container: u32, flags: u64, id: Out<Be32>,
    ) -> CellResult {
        allocate(system, size.into(), flags, Some(container), id)
    }

    fn sys_mmapper_free_memory(system, id: u32) -> CellResult {
        sys_mmapper_free_shared_memory(system, id)
    }

    fn sys_mmapper_map_memory(system, address: u32, id: u32, flags: u64) -> CellResult {
        sys_mmapper_map_shared_memory(system, address, id, flags)
    }

    fn sys_mmapper_unmap_memory(system, address: u32, id: Out<Be32>) -> CellResult {
        sys_mmapper_unmap_shared_memory(system, address, id)
    }
}
