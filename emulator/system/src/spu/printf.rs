//! SPU printf. The title's own library has the server thread and does the formatting. It leaves four
//! functions here, so that other modules can have their SPU threads served too.

use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Callbacks {
    attach_group: Function,
    detach_group: Function,
    attach_thread: Function,
    detach_thread: Function,
}

fn forward(system: &mut System, pick: fn(Callbacks) -> Function, id: u32) -> CellResult<u64> {
    system.call_guest(pick(system.spus.printf.ok_or(ESTAT)?), &[id.into()])
}

library! { "sysPrxForUser";
    fn _sys_spu_printf_initialize(
        system, attach_group: Function, detach_group: Function, attach_thread: Function, detach_thread: Function,
    ) -> CellResult {
        system.spus.printf = Some(Callbacks { attach_group, detach_group, attach_thread, detach_thread });
        Ok(())
    }

    fn _sys_spu_printf_finalize(system) -> CellResult {
        system.spus.printf = None;
        Ok(())
    }

    fn _sys_spu_printf_attach_group(system, group: u32) -> CellResult<u64> {
        forward(system, |callbacks| callbacks.attach_group, group)
    }

    fn _sys_spu_printf_detach_group(system, group: u32) -> CellResult<u64> {
        forward(system, |callbacks| callbacks.detach_group, group)
    }

    fn _sys_spu_printf_attach_thread(system, thread: u32) -> CellResult<u64> {
        forward(system, |callbacks| callbacks.attach_thread, thread)
    }

    fn _sys_spu_printf_detach_thread(system, thread: u32) -> CellResult<u64> {
        forward(system, |callbacks| callbacks.detach_thread, thread)
    }
}
