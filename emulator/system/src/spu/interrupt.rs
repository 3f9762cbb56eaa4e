//! Interrupt tags, and the PPU threads that are established on them. Only a raw SPU gives a title a tag.

use crate::{kernel::thread::next_interrupt, prelude::*};

#[derive(Default)]
struct Tag {
    handler: Option<u32>,
}

struct Handler {
    tag: u32,
    thread: u32,
    argument: u64,
}

impl System {
    pub(super) fn create_tag(&mut self) -> CellResult<u32> {
        self.objects.insert(Kind::InterruptTag, Tag::default())
    }

    pub(super) fn has_tag(&self, tag: u32) -> bool {
        self.objects.get::<Tag>(tag).is_ok()
    }

    /// Destroys a tag, if the title has not, because its source is gone. Its handler can still be disestablished.
    pub(super) fn abandon_tag(&mut self, tag: u32) {
        let _ = self.objects.remove::<Tag>(tag);
    }

    /// Runs a tag's handler, unless it has none or that is running.
    pub(super) fn fire_interrupt(&mut self, tag: u32) {
        if let Ok(&Tag { handler: Some(handler) }) = self.objects.get(tag)
            && let Ok(&Handler { thread, argument, .. }) = self.objects.get(handler)
        {
            self.wake_one(next_interrupt(thread), Ok(argument));
        }
    }
}

syscalls! {
    81 fn sys_interrupt_tag_destroy(system, tag: u32) -> CellResult {
        ensure(system.objects.get::<Tag>(tag)?.handler.is_none(), EBUSY)?;
        system.objects.remove::<Tag>(tag).map(drop)
    }

    84 fn sys_interrupt_thread_establish(system, out: Out<Be32>, tag: u32, thread: u32, argument: u64) -> CellResult {
        let is_established = *system.kernel.interrupt_threads.get(&thread).ok_or(ESRCH)?;
        ensure(system.objects.get::<Tag>(tag)?.handler.is_none(), ESTAT)?;
        ensure(!is_established, EAGAIN)?;
        let created = system.objects.insert(Kind::InterruptHandler, Handler { tag, thread, argument })?;
        system.objects.get_mut::<Tag>(tag)?.handler = Some(created);
        system.kernel.interrupt_threads.insert(thread, true);
        system.scheduler.end_slice_by(0);
        system.put(out, created)
    }

    /// The handler does not go on. Its thread starts it afresh for the next interrupt.
    88 fn sys_interrupt_thread_eoi(_system) -> CellResult {
        Err(Failure::ThreadExit(0))
    }

    /// Waits for a running handler to return, and ends its thread. The kernel frees the local storage.
    89 fn _sys_interrupt_thread_disestablish(system, id: u32, storage: Option<Out<Be64>>) -> CellResult {
        ensure(system.objects.get::<Handler>(id)?.thread != system.current_thread(), EDEADLK)?;
        let Handler { tag, thread, .. } = system.objects.remove(id)?;
        if let Ok(tag) = system.objects.get_mut::<Tag>(tag) {
            tag.handler = None;
        }
        system.kernel.interrupt_threads.remove(&thread);
        system.wake_one(next_interrupt(thread), Err(Failure::ThreadExit(0)));
        system.wait(System::exit_of(thread), 0)?;
        system.put_if(storage, 0)
    }
}

library! { "sysPrxForUser";
    fn sys_interrupt_thread_disestablish(system, id: u32) -> CellResult {
        _sys_interrupt_thread_disestablish(system, id, None)
    }
}
