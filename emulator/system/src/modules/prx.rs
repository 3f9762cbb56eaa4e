//! The calls that load, start, stop and describe PRX modules.

use cellrig_loader::{self as loader, Module};
use std::rc::Rc;

use super::{
    EXECUTABLE,
    loading::{Prx, State},
};
use crate::prelude::*;

const UNKNOWN_MODULE: Failure = Failure::code(0x8001_112e);
const ALREADY_STARTED: Failure = Failure::code(0x8001_1133);
const NOT_STARTED: Failure = Failure::code(0x8001_1134);
const ALREADY_STOPPED: Failure = Failure::code(0x8001_1135);
const CANNOT_STOP: Failure = Failure::code(0x8001_1136);
const NOT_REMOVABLE: Failure = Failure::code(0x8001_1138);

/// A module's own entry points have ids of another kind than imports do.
const MODULE_START: u32 = 0xbc9a_0086;
const MODULE_STOP: u32 = 0xab77_9874;
const MODULE_EXIT: u32 = 0x3ab9_a95e;
const MODULE_PROLOGUE: u32 = 0x0d10_fd3f;
const MODULE_EPILOGUE: u32 = 0x330f_7005;
/// What `module_start` returns to stay loaded, and `module_stop` to agree.
const RESIDENT: u32 = 0;

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct ModuleList {
    size: Be64,
    capacity: Be32,
    count: Be32,
    ids: Be32,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct ModuleInfo {
    size: Be64,
    name: [u8; 30],
    version: [u8; 2],
    attributes: Be32,
    start: Be32,
    stop: Be32,
    segment_count: Be32,
    path: Be32,
    path_capacity: Be32,
    segments: Be32,
    segment_capacity: Be32,
}

library! { "sysPrxForUser", bad_pointer = EFAULT;
    fn sys_prx_load_module(system, path: Ptr<CStr>, _flags: u64, _options: u32) -> CellResult<u32> {
        system.load_prx_at(path, None)
    }

    fn sys_prx_load_module_on_memcontainer(system, path: Ptr<CStr>, container: u32) -> CellResult<u32> {
        system.load_prx_at(path, Some(container))
    }

    fn sys_prx_load_module_by_fd(system, fd: u32, offset: u64) -> CellResult<u32> {
        system.load_prx_by_fd(fd, offset, None)
    }

    fn sys_prx_load_module_on_memcontainer_by_fd(system, fd: u32, offset: u64, container: u32) -> CellResult<u32> {
        system.load_prx_by_fd(fd, offset, Some(container))
    }

    fn sys_prx_load_module_list(
        system, count: u32, paths: Ptr<Be32>, _flags: u64, _options: u32, ids: Ptr<Be32>,
    ) -> CellResult {
        system.load_prx_list(count, paths, None, ids)
    }

    fn sys_prx_load_module_list_on_memcontainer(
        system, count: u32, paths: Ptr<Be32>, container: u32, _flags: u64, _options: u32, ids: Ptr<Be32>,
    ) -> CellResult {
        system.load_prx_list(count, paths, Some(container), ids)
    }

    fn sys_prx_start_module(system, id: u32, size: u32, arguments: u32, result: Ptr<Be32>) -> CellResult {
        ensure(!result.is_null(), EINVAL)?;
        let result = Out::new(&system.memory, result.address())?;
        let (prx, module) = system.prx(id).map_err(|_| ESRCH)?;
        ensure(prx.state == State::Loaded, ALREADY_STARTED)?;
        prx.state = State::Started;
        system.offer(&module.exports)?;
        let answer = system.enter(&module, MODULE_PROLOGUE, MODULE_START, [size, arguments])?;
        system.put::<Be32>(result, answer)?;
        if answer != RESIDENT {
            system.withdraw(&module.exports)?;
            system.unload_prx(id)?;
        }
        Ok(())
    }

    fn sys_prx_stop_module(system, id: u32, size: u32, arguments: u32, result: Ptr<Be32>) -> CellResult {
        ensure(!result.is_null(), EINVAL)?;
        let result = Out::new(&system.memory, result.address())?;
        let (prx, module) = system.prx(id).map_err(|_| ESRCH)?;
        ensure(prx.state != State::Loaded, NOT_STARTED)?;
        ensure(prx.state != State::Stopped, ALREADY_STOPPED)?;
        let answer = system.enter(&module, MODULE_EPILOGUE, MODULE_STOP, [size, arguments])?;
        system.put::<Be32>(result, answer)?;
        ensure(answer == RESIDENT, CANNOT_STOP)?;
        system.prx(id)?.0.state = State::Stopped;
        system.withdraw(&module.exports)
    }

    fn sys_prx_unload_module(system, id: u32) -> CellResult {
        ensure(system.prx(id)?.0.state != State::Started, NOT_REMOVABLE)?;
        system.unload_prx(id)
    }

    /// The C library calls this at exit, for the modules that are still running to clean up.
    fn sys_prx_exitspawn_with_level(system) -> CellResult {
        for id in system.objects.ids(Kind::Prx as u8).into_iter().rev() {
            if let Ok((Prx { state: State::Started, .. }, module)) = system.prx(id)
                && let Some(exit) = entry_point(&module, MODULE_EXIT)
            {
                system.call_guest(exit, &[])?;
            }
        }
        Ok(())
    }

    fn sys_prx_register_library(system, entry: u32) -> CellResult {
        let exports = loader::exports(&system.memory, entry..entry.saturating_add(1)).map_err(|_| EFAULT)?;
        system.offer(&exports)
    }

    fn sys_prx_unregister_library(system, entry: u32) -> CellResult {
        let exports = loader::exports(&system.memory, entry..entry.saturating_add(1)).map_err(|_| EFAULT)?;
        system.withdraw(&exports)
    }

    fn sys_prx_get_module_list(system, _flags: u64, list: Out<ModuleList>) -> CellResult {
        let mut request = system.memory.get(list.pointer())?;
        let ids = system.objects.ids(Kind::Prx as u8).into_iter().take(request.capacity.get() as usize);
        let ids: Vec<_> = ids.map(Be32::new).collect();
        system.memory.write(request.ids.get(), ids.as_bytes())?;
        request.count.set(ids.len() as u32);
        system.put(list, request)
    }

    fn sys_prx_get_module_info(system, id: u32, _flags: u64, out: Out<ModuleInfo>) -> CellResult {
        let mut info = system.memory.get(out.pointer())?;
        let (path, module) = system.prx(id).map(|(prx, module)| (prx.path.clone(), module))?;
        (info.name, info.version) = (padded(module.name.as_bytes()), module.version);
        info.attributes.set(module.attributes.into());
        [info.start, info.stop] =
            [MODULE_START, MODULE_STOP].map(|id| entry_point(&module, id).map_or(0, Function::address).into());
        info.segment_count.set(module.segments.len() as u32);
        if info.path != 0 {
            system.put_text(Ptr::new(info.path.get()), info.path_capacity.get(), &path)?;
        }
        let room = if info.segments == 0 { 0 } else { info.segment_capacity.get() };
        for (index, segment) in (0..room).zip(&module.segments) {
            let fields = [segment.address, segment.file_size, segment.size, index, 1].map(|it| Be64::new(it.into()));
            system.memory.put(Ptr::new(info.segments.get()).at(index), fields)?;
        }
        info.segment_capacity.set(room.min(info.segment_count.get()));
        system.put(out, info)
    }

    fn sys_prx_get_module_id_by_name(system, name: Ptr<CStr>) -> CellResult<u32> {
        let name = system.text(name, 32)?;
        system.find_module(|module| !name.is_empty() && module.name.as_bytes() == name)
    }

    fn sys_prx_get_module_id_by_address(system, address: u32) -> CellResult<u32> {
        system.find_module(|module| module.contains(address))
    }

    fn sys_prx_get_my_module_id(system) -> CellResult<u32> {
        let caller = system.call_site();
        sys_prx_get_module_id_by_address(system, caller)
    }
}

fn entry_point(module: &Module, id: u32) -> Option<Function> {
    let export = module.exports.iter().find(|export| export.library.is_empty() && export.id == id)?;
    Some(Function::new(export.address))
}

impl System {
    /// Calls a module's entry point, through the wrapper that runs its constructors if it has one.
    fn enter(&mut self, module: &Module, wrapper: u32, entry: u32, arguments: [u32; 2]) -> CellResult<u32> {
        let [size, arguments] = arguments.map(u64::from);
        let answer = match (entry_point(module, wrapper), entry_point(module, entry)) {
            (Some(wrapper), entry) => {
                let entry = entry.map_or(u64::MAX, |entry| entry.address().into());
                self.call_guest(wrapper, &[entry, size, arguments])?
            }
            (None, Some(entry)) => self.call_guest(entry, &[size, arguments])?,
            (None, None) => RESIDENT.into(),
        };
        Ok(answer as u32)
    }

    fn prx(&mut self, id: u32) -> CellResult<(&mut Prx, Rc<Module>)> {
        let module = self.modules.loaded.get(&id).filter(|_| id != EXECUTABLE).ok_or(UNKNOWN_MODULE)?;
        Ok((self.objects.get_mut(id)?, module.clone()))
    }

    fn find_module(&self, wanted: impl Fn(&Module) -> bool) -> CellResult<u32> {
        self.modules.loaded.iter().find(|(_, module)| wanted(module)).map(|(id, _)| *id).ok_or(UNKNOWN_MODULE)
    }
}
