//! Between addresses and the offsets by which the RSX knows them.

use cellrig_rsx::{IO_PAGE, IO_PAGES, address};
use std::ops::Range;

use super::{ADDRESS_OVERWRAP, FAILURE, INVALID_ALIGNMENT, INVALID_VALUE, LOCAL_SIZE, NO_IO_PAGE_TABLE, table};
use crate::prelude::*;

/// The megabytes of addresses below local memory.
pub const ADDRESS_PAGES: usize = (address::LOCAL / IO_PAGE) as usize;
const UNMAPPED: u16 = 0xffff;

/// The pages of each mapping, which is unmapped whole.
#[derive(Default)]
pub struct Mappings {
    pages: Vec<Range<usize>>,
    /// At the end of the offsets, and not to be mapped.
    reserved: u32,
}

library! { "cellGcmSys";
    fn cellGcmAddressToOffset(system, address: u32, offset: Out<Be32>) -> CellResult {
        let found = system.offset_of(address)?;
        system.put(offset, found)
    }

    fn cellGcmIoOffsetToAddress(system, offset: u32, address: Out<Be32>) -> CellResult {
        let page = system.device()?.rsx.io().get((offset / IO_PAGE) as usize).copied().flatten().ok_or(FAILURE)?;
        system.put(address, page + offset % IO_PAGE)
    }

    fn cellGcmGetOffsetTable(system, tables: Out<[Be32; 2]>) -> CellResult {
        let device = system.device()?;
        let pointers: [Ptr<Be16>; 2] = [table!(device, offsets), table!(device, addresses)];
        system.put(tables, pointers.map(|pointer| Be32::new(pointer.address())))
    }

    fn cellGcmMapLocalMemory(system, start: Out<Be32>, size: Out<Be32>) -> CellResult {
        system.device()?;
        system.put(start, address::LOCAL)?;
        system.put(size, LOCAL_SIZE)
    }

    fn cellGcmMapMainMemory(system, address: u32, size: u32, offset: Out<Be32>) -> CellResult {
        ensure(size > 0 && (address | size).is_multiple_of(IO_PAGE), FAILURE)?;
        let usable = (cellGcmGetMaxIoMapSize(system)? / IO_PAGE) as usize;
        let mut runs = system.device()?.rsx.io()[..usable].windows((size / IO_PAGE) as usize);
        let found = runs.position(|pages| pages.iter().all(Option::is_none)).ok_or(NO_IO_PAGE_TABLE)? as u32 * IO_PAGE;
        system.map_io(address, found, size)?;
        system.put(offset, found)
    }

    fn cellGcmMapEaIoAddress(system, address: u32, offset: u32, size: u32) -> CellResult {
        system.map_io(address, offset, size)
    }

    /// The one flag asks for accesses in order, as all are here.
    fn cellGcmMapEaIoAddressWithFlags(system, address: u32, offset: u32, size: u32, _flags: u32) -> CellResult {
        system.map_io(address, offset, size)
    }

    fn cellGcmUnmapIoAddress(system, offset: u32) -> CellResult {
        system.run_rsx();
        let device = system.device()?;
        let mappings = &mut device.mappings.pages;
        let index = mappings.iter().position(|pages| pages.start as u32 * IO_PAGE == offset).ok_or(FAILURE)?;
        device.rsx.io()[mappings.swap_remove(index)].fill(None);
        system.publish_io_map()
    }

    fn cellGcmUnmapEaIoAddress(system, address: u32) -> CellResult {
        ensure(address < address::LOCAL, FAILURE)?;
        let offset = system.offset_of(address)?;
        cellGcmUnmapIoAddress(system, offset)
    }

    /// It only makes the console's own tables compact.
    fn cellGcmSortRemapEaIoAddress(system) -> CellResult {
        system.publish_io_map()
    }

    fn cellGcmGetMaxIoMapSize(system) -> CellResult<u32> {
        let total = IO_PAGES as u32 * IO_PAGE / if system.gcm.large_io_space { 1 } else { 2 };
        Ok(total.saturating_sub(system.device()?.mappings.reserved))
    }

    fn cellGcmReserveIoMapSize(system, size: u32) -> CellResult {
        ensure(size.is_multiple_of(IO_PAGE), INVALID_ALIGNMENT)?;
        ensure(size <= cellGcmGetMaxIoMapSize(system)?, INVALID_VALUE)?;
        system.device()?.mappings.reserved += size;
        Ok(())
    }

    fn cellGcmUnreserveIoMapSize(system, size: u32) -> CellResult {
        ensure(size.is_multiple_of(IO_PAGE), INVALID_ALIGNMENT)?;
        let reserved = &mut system.device()?.mappings.reserved;
        *reserved = reserved.checked_sub(size).ok_or(INVALID_VALUE)?;
        Ok(())
    }
}

impl System {
    pub(super) fn offset_of(&mut self, address: u32) -> CellResult<u32> {
        if address.wrapping_sub(address::LOCAL) < address::LOCAL_SIZE {
            return Ok(address - address::LOCAL);
        }
        let page = self.device()?.rsx.io().iter().position(|&page| page == Some(address - address % IO_PAGE));
        Ok(page.ok_or(FAILURE)? as u32 * IO_PAGE + address % IO_PAGE)
    }

    pub(super) fn map_io(&mut self, address: u32, offset: u32, size: u32) -> CellResult {
        ensure(size > 0 && (address | offset | size).is_multiple_of(IO_PAGE), FAILURE)?;
        ensure(
            offset.saturating_add(size) <= cellGcmGetMaxIoMapSize(self)?
                && address.saturating_add(size) <= address::LOCAL,
            FAILURE,
        )?;
        self.memory.check(address, size as usize, Access::ReadWrite).map_err(|_| FAILURE)?;
        let (device, pages) = (self.device()?, (offset / IO_PAGE) as usize..((offset + size) / IO_PAGE) as usize);
        let entries = &mut device.rsx.io()[pages.clone()];
        ensure(entries.iter().all(Option::is_none), ADDRESS_OVERWRAP)?;
        entries.iter_mut().zip((address..).step_by(IO_PAGE as usize)).for_each(|(entry, page)| *entry = Some(page));
        device.mappings.pages.push(pages);
        self.publish_io_map()
    }

    /// Writes the tables in which titles look up offsets for themselves.
    pub(super) fn publish_io_map(&mut self) -> CellResult {
        let device = self.device()?;
        let addresses = device.rsx.io().map(|page| page.map_or(UNMAPPED, |address| (address / IO_PAGE) as u16));
        let mut offsets = [UNMAPPED; ADDRESS_PAGES];
        for (offset, &page) in addresses.iter().enumerate().rev().filter(|(_, page)| **page != UNMAPPED) {
            offsets[usize::from(page)] = offset as u16;
        }
        let (offsets_at, addresses_at) = (table!(device, offsets), table!(device, addresses));
        self.memory.put(offsets_at, offsets.map(Be16::new))?;
        Ok(self.memory.put(addresses_at, addresses.map(Be16::new))?)
    }
}
