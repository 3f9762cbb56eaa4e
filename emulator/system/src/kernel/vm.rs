//! sys_vm: areas larger than the memory behind them. Here every page is always present, so paging is
//! instant, and the calls that steer it only check their arguments.

use std::collections::BTreeMap;

use super::{
    memory::{LARGE_PAGE, SMALL_PAGE, container},
    mmapper::AREA_UNIT,
};
use crate::{address_space::AREAS, prelude::*};

const SIZE_UNIT: u64 = 32 << 20;
const ON_MEMORY: u64 = 2;

#[derive(Default)]
pub struct Areas(BTreeMap<u32, Area>);

#[derive(Clone, Copy)]
struct Area {
    size: u32,
    physical: u32,
    payer: Option<u32>,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Statistics {
    faults_and_transfers: [Be64; 4],
    physical: Be32,
    physical_used: Be32,
    time: Be64,
}

impl Areas {
    pub fn contains(&self, address: u32) -> bool {
        self.check(address, 1).is_ok()
    }

    fn check(&self, address: u32, size: u32) -> CellResult {
        let (start, area) = self.0.range(..=address).next_back().ok_or(EINVAL)?;
        ensure(size != 0 && u64::from(address - start) + u64::from(size) <= area.size.into(), EINVAL)
    }

    fn at(&mut self, address: u32) -> CellResult<&mut Area> {
        self.0.get_mut(&address).ok_or(EINVAL)
    }
}

fn physical_size(size: u64) -> CellResult<u32> {
    ensure(size != 0 && size.is_multiple_of(SMALL_PAGE.into()), EINVAL)?;
    size.try_into().map_err(|_| ENOMEM)
}

syscalls! {
    300 fn sys_vm_memory_map(
        system, size: u64, physical: u64, container_id: u32, _flags: u64, _policy: u64, out: Out<Be32>,
    ) -> CellResult {
        ensure(size != 0 && size.is_multiple_of(SIZE_UNIT) && size <= AREA_UNIT.into(), EINVAL)?;
        let area = Area { size: size as u32, physical: physical_size(physical)?, payer: container(container_id) };
        ensure(area.physical >= LARGE_PAGE, EINVAL)?;
        ensure(area.physical <= system.budget(area.payer)?.left(), ENOMEM)?;
        let address = system.space.free.take(AREA_UNIT, AREA_UNIT, AREAS).ok_or(ENOMEM)?;
        system.budget(area.payer)?.spend(area.physical)?;
        system.host(system.memory.map(address, area.size, Access::ReadWrite))?;
        system.kernel.vm.0.insert(address, area);
        system.put(out, address)
    }

    301 fn sys_vm_unmap(system, address: u32) -> CellResult {
        let area = system.kernel.vm.0.remove(&address).ok_or(EINVAL)?;
        system.budget(area.payer)?.used -= area.physical;
        system.space.free.give(address, AREA_UNIT);
        system.unmap_pages(address, area.size)
    }

    302 fn sys_vm_append_memory(system, address: u32, size: u64) -> CellResult {
        let (size, payer) = (physical_size(size)?, system.kernel.vm.at(address)?.payer);
        system.budget(payer)?.spend(size)?;
        system.kernel.vm.at(address).map(|area| area.physical += size)
    }

    303 fn sys_vm_return_memory(system, address: u32, size: u64) -> CellResult {
        let (size, area) = (physical_size(size)?, system.kernel.vm.at(address)?);
        area.physical = area.physical.checked_sub(size).filter(|&left| left >= LARGE_PAGE).ok_or(EBUSY)?;
        let payer = area.payer;
        system.budget(payer).map(|budget| budget.used -= size)
    }

    304 fn sys_vm_lock(system, address: u32, size: u32) -> CellResult {
        system.kernel.vm.check(address, size)
    }

    305 fn sys_vm_unlock(system, address: u32, size: u32) -> CellResult {
        system.kernel.vm.check(address, size)
    }

    306 fn sys_vm_touch(system, address: u32, size: u32) -> CellResult {
        system.kernel.vm.check(address, size)
    }

    307 fn sys_vm_flush(system, address: u32, size: u32) -> CellResult {
        system.kernel.vm.check(address, size)
    }

    308 fn sys_vm_invalidate(system, address: u32, size: u32) -> CellResult {
        system.kernel.vm.check(address, size)
    }

    309 fn sys_vm_store(system, address: u32, size: u32) -> CellResult {
        system.kernel.vm.check(address, size)
    }

    310 fn sys_vm_sync(system, address: u32, size: u32) -> CellResult {
        system.kernel.vm.check(address, size)
    }

    311 fn sys_vm_test(system, address: u32, size: u32, state: Out<Be64>) -> CellResult {
        system.kernel.vm.check(address, size)?;
        system.put(state, ON_MEMORY)
    }

    312 fn sys_vm_get_statistics(system, address: u32, out: Out<Statistics>) -> CellResult {
        let (physical, time) = (system.kernel.vm.at(address)?.physical.into(), system.now_micros().into());
        system.put(out, Statistics { physical, physical_used: physical, time, ..Statistics::new_zeroed() })
    }
}
