//! The calls that make, end and steer PPU threads.

use crate::{
    prelude::*,
    scheduler::{Join, NewThread, State},
};

const JOINABLE: u64 = 1;
const INTERRUPT: u64 = 2;
const LONGEST_NAME: u32 = 27;
const MAX_EXIT_HANDLERS: usize = 8;

/// The states of a `sys_ppu_thread_once` word. Only the first and the last are the console's.
const ONCE_NEW: u32 = 0;
const ONCE_RUNNING: u32 = 2;
const ONCE_DONE: u32 = 1;

pub fn check_priority(priority: i32) -> CellResult {
    ensure((0..=3071).contains(&priority), EINVAL)
}

/// What an interrupt thread waits on between interrupts. The value that it is woken with is its argument.
pub fn next_interrupt(thread: u32) -> Wait {
    Wait::on("an interrupt for thread", thread)
}

fn serve_interrupts(system: &mut System, entry: Function) -> CellResult<u64> {
    let thread = system.current_thread();
    while system.kernel.interrupt_threads.contains_key(&thread) {
        let argument = system.wait(next_interrupt(thread), 0)?;
        system.call_handler(entry, &[argument])?;
    }
    Ok(0)
}

library! { "sysPrxForUser", bad_pointer = EFAULT;
    fn sys_ppu_thread_create(
        system, id: Out<Be64>, entry: Function, argument: u64, priority: i32, stack_size: u32, flags: u64,
        name: Ptr<CStr>,
    ) -> CellResult {
        system.memory.check(entry.address(), 8, Access::Read)?;
        check_priority(priority)?;
        ensure(flags & (JOINABLE | INTERRUPT) != JOINABLE | INTERRUPT, EPERM)?;
        let name = if name.is_null() { Vec::new() } else { system.text(name, LONGEST_NAME)? };
        let join = if flags & JOINABLE != 0 { Join::Joinable } else { Join::Detached };
        let is_service = flags & INTERRUPT != 0;
        let created = system.spawn(NewThread { name, priority, stack_size, join, is_service }, move |system| {
            if is_service {
                return serve_interrupts(system, entry);
            }
            let value = system.call_guest(entry, &[argument])?;
            sys_ppu_thread_exit(system, value)
        })?;
        if is_service {
            system.kernel.interrupt_threads.insert(created, false);
        }
        system.put(id, u64::from(created))
    }

    fn sys_ppu_thread_exit(system, value: u64) -> CellResult<u64> {
        for handler in system.kernel.thread_exit_handlers.clone() {
            system.call_guest(handler, &[])?;
        }
        Err(Failure::ThreadExit(value))
    }

    fn sys_ppu_thread_get_id(system, id: Out<Be64>) -> CellResult {
        system.put(id, u64::from(system.current_thread()))
    }

    fn sys_ppu_thread_once(system, once: Out<Be32>, initialise: Function) -> CellResult {
        let queue = Wait::on("the once-only initialisation at", once.pointer().address());
        match system.memory.get(once.pointer())?.get() {
            ONCE_NEW => {
                system.put(once, ONCE_RUNNING)?;
                system.call_guest(initialise, &[])?;
                system.wake_all(queue, Ok(0));
                system.put(once, ONCE_DONE)
            }
            ONCE_RUNNING => system.wait(queue, 0).map(drop),
            _ => Ok(()),
        }
    }

    fn sys_ppu_thread_register_atexit(system, handler: Function) -> CellResult {
        let handlers = &mut system.kernel.thread_exit_handlers;
        ensure(!handlers.contains(&handler), EPERM)?;
        ensure(handlers.len() < MAX_EXIT_HANDLERS, ENOMEM).map(|()| handlers.push(handler))
    }

    fn sys_ppu_thread_unregister_atexit(system, handler: Function) -> CellResult {
        let handlers = &mut system.kernel.thread_exit_handlers;
        handlers.remove(handlers.iter().position(|known| *known == handler).ok_or(ESRCH)?);
        Ok(())
    }

    /// Every thread, the first too, has its local storage from birth, as it does under the console's loader.
    fn sys_initialize_tls(_system, _thread: u64, _image: u32, _image_size: u32, _size: u32) -> CellResult {
        Ok(())
    }
}

syscalls! {
    41 fn _sys_ppu_thread_exit(_system, value: u64) -> CellResult {
        Err(Failure::ThreadExit(value))
    }

    43 fn sys_ppu_thread_yield(system) -> CellResult {
        system.yield_thread();
        Ok(())
    }

    44 fn sys_ppu_thread_join(system, id: u32, value: Ptr<Be64>) -> CellResult {
        ensure(id != system.current_thread(), EDEADLK)?;
        let is_joined = system.is_awaited(System::exit_of(id));
        let thread = system.thread(id)?;
        ensure(thread.join == Join::Joinable && !is_joined, EINVAL)?;
        let exited = match thread.state {
            State::Exited(exited) => system.reap(id).map(|()| exited)?,
            _ => system.wait(System::exit_of(id), 0)?,
        };
        // The thread is gone even if this pointer is bad.
        Ok(system.memory.put(value, exited.into())?)
    }

    45 fn sys_ppu_thread_detach(system, id: u32) -> CellResult {
        ensure(!system.is_awaited(System::exit_of(id)), EBUSY)?;
        let thread = system.thread(id)?;
        ensure(thread.join == Join::Joinable, EINVAL)?;
        thread.join = Join::Detached;
        if matches!(thread.state, State::Exited(_)) { system.reap(id) } else { Ok(()) }
    }

    46 fn sys_ppu_thread_get_join_state(system, joinable: Out<Be32>) -> CellResult {
        let join = system.current_mut().join;
        system.put(joinable, u32::from(join == Join::Joinable))
    }

    47 fn sys_ppu_thread_set_priority(system, id: u32, priority: i32) -> CellResult {
        check_priority(priority)?;
        system.thread(id)?.priority = priority;
        system.scheduler.end_slice_by(0);
        Ok(())
    }

    48 fn sys_ppu_thread_get_priority(system, id: u32, out: Ptr<Be32>) -> CellResult {
        let priority = system.thread(id)?.priority;
        Ok(system.memory.put(out, Be32::new(priority as u32))?)
    }

    49 fn sys_ppu_thread_get_stack_information(system, out: Out<[Be32; 2]>) -> CellResult {
        let stack = system.current_mut().stack.clone();
        system.put(out, [stack.start, stack.end - stack.start].map(Be32::new))
    }

    56 fn sys_ppu_thread_rename(system, id: u32, name: Ptr<CStr>) -> CellResult {
        system.thread(id)?;
        system.thread(id)?.name = system.text(name, LONGEST_NAME)?;
        Ok(())
    }
}
