//! Reader-writer locks. Readers and writers share one queue, and no reader overtakes a waiting writer.

use super::Attributes;
use crate::prelude::*;

/// What a waiter has in the first word of its message.
const READ: u64 = 0;
const WRITE: u64 = 1;

struct RwLock {
    readers: u32,
    writer: Option<u32>,
    order: Order,
}

fn queue(id: u32) -> Wait {
    Wait::on("rwlock", id).held_by(|system, id| system.objects.get::<RwLock>(id).ok()?.writer)
}

impl RwLock {
    fn take(&mut self, wish: u64, thread: u32) -> CellResult {
        ensure(self.writer.is_none() && (wish == READ || self.readers == 0), EBUSY)?;
        match wish {
            READ => self.readers = self.readers.checked_add(1).ok_or(EKRESOURCE)?,
            _ => self.writer = Some(thread),
        }
        Ok(())
    }
}

fn try_lock(system: &mut System, id: u32, wish: u64) -> CellResult {
    let (thread, contended) = (system.current_thread(), system.is_awaited(queue(id)));
    let lock = system.objects.get_mut::<RwLock>(id)?;
    ensure(wish == READ || lock.writer != Some(thread), EDEADLK)?;
    ensure(!contended, EBUSY)?;
    lock.take(wish, thread)
}

fn lock(system: &mut System, id: u32, wish: u64, timeout: u64) -> CellResult {
    match try_lock(system, id, wish) {
        Err(EBUSY) => system.current_mut().message[0] = wish,
        result => return result,
    }
    let order = system.objects.get::<RwLock>(id)?.order;
    let woken = system.wait(queue(id).in_order(order), timeout);
    // A writer that gives up may have been all that held readers back.
    admit(system, id)?;
    woken.map(drop)
}

/// Gives the lock to as many threads from the front of the queue as can have it.
fn admit(system: &mut System, id: u32) -> CellResult {
    for thread in system.waiters(queue(id)) {
        let wish = system.thread(thread)?.message[0];
        if system.objects.get_mut::<RwLock>(id)?.take(wish, thread).is_err() {
            break;
        }
        system.wake(thread, Ok(0));
    }
    Ok(())
}

syscalls! {
    120 fn sys_rwlock_create(system, id: Out<Be32>, attributes: Ptr<Attributes>) -> CellResult {
        let attributes = system.memory.get(attributes)?;
        let lock = RwLock { readers: 0, writer: None, order: super::order(attributes.protocol, false)? };
        let created = system.create_shareable(Kind::RwLock, attributes.sharing(), lock)?;
        system.put(id, created)
    }

    121 fn sys_rwlock_destroy(system, id: u32) -> CellResult {
        let lock = system.objects.get::<RwLock>(id)?;
        ensure(lock.readers == 0 && lock.writer.is_none(), EBUSY)?;
        system.objects.remove::<RwLock>(id).map(drop)
    }

    122 fn sys_rwlock_rlock(system, id: u32, timeout: u64) -> CellResult {
        lock(system, id, READ, timeout)
    }

    123 fn sys_rwlock_tryrlock(system, id: u32) -> CellResult {
        try_lock(system, id, READ)
    }

    124 fn sys_rwlock_runlock(system, id: u32) -> CellResult {
        let lock = system.objects.get_mut::<RwLock>(id)?;
        lock.readers = lock.readers.checked_sub(1).ok_or(EPERM)?;
        admit(system, id)
    }

    125 fn sys_rwlock_wlock(system, id: u32, timeout: u64) -> CellResult {
        lock(system, id, WRITE, timeout)
    }

    148 fn sys_rwlock_trywlock(system, id: u32) -> CellResult {
        try_lock(system, id, WRITE)
    }

    127 fn sys_rwlock_wunlock(system, id: u32) -> CellResult {
        let thread = system.current_thread();
        system.objects.get_mut::<RwLock>(id)?.writer.take_if(|writer| *writer == thread).ok_or(EPERM)?;
        admit(system, id)
    }
}
