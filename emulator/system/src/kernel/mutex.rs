//! The kernel's mutexes and condition variables.

use super::{
    Sharing,
    lock::{Hold, Lock, is_recursive},
};
use crate::prelude::*;

/// The numbers of `sys_mutex_lock` and `sys_mutex_unlock`.
const LOCK: u64 = 102;
const UNLOCK: u64 = 104;

struct Mutex {
    hold: Hold,
    order: Order,
    conditions: u32,
}

#[derive(Clone, Copy)]
struct MutexId(u32);

struct Cond(MutexId);

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct MutexAttributes {
    protocol: Be32,
    recursive: Be32,
    shared: Be32,
    _adaptive: Be32,
    key: Be64,
    flags: Be32,
    _padding_and_name: [u8; 12],
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct CondAttributes {
    shared: Be32,
    flags: Be32,
    key: Be64,
    _name: [u8; 8],
}

impl Lock for MutexId {
    #[inline]
    fn load(self, system: &System) -> CellResult<Hold> {
        Ok(system.objects.get::<Mutex>(self.0)?.hold)
    }

    #[inline]
    fn store(self, system: &mut System, hold: Hold) -> CellResult {
        system.objects.get_mut::<Mutex>(self.0).map(|mutex| mutex.hold = hold)
    }

    fn queue(self, system: &System) -> CellResult<Wait> {
        let order = system.objects.get::<Mutex>(self.0)?.order;
        Ok(Wait::on("mutex", self.0).in_order(order).held_by(|system, id| Self(id).load(system).ok()?.owner))
    }
}

impl System {
    /// If a system call locks a free mutex, or frees one that nobody waits for: does that, and says so.
    #[inline]
    pub(crate) fn pass_idle_mutex(&mut self, call: u64, id: u32) -> bool {
        let (from, to) = match call {
            LOCK => (None, Some(self.current_thread())),
            UNLOCK => (Some(self.current_thread()), None),
            _ => return false,
        };
        let Ok(Mutex { hold, .. }) = self.objects.get_mut(id) else { return false };
        let is_idle = hold.owner == from && hold.depth == 0 && hold.waiters == 0;
        if is_idle {
            hold.owner = to;
        }
        is_idle
    }
}

/// A condition's mutex and queue. It wakes in its mutex's order.
fn condition(system: &System, id: u32) -> CellResult<(MutexId, Wait)> {
    let mutex = system.objects.get::<Cond>(id)?.0;
    Ok((mutex, Wait::on("condition", id).in_order(mutex.queue(system)?.order)))
}

syscalls! {
    100 fn sys_mutex_create(system, id: Out<Be32>, attributes: Ptr<MutexAttributes>) -> CellResult {
        let MutexAttributes { protocol, recursive, shared, key, flags, .. } = system.memory.get(attributes)?;
        let hold = Hold { owner: None, depth: 0, waiters: 0, recursive: is_recursive(recursive)? };
        let mutex = Mutex { hold, order: super::order(protocol, true)?, conditions: 0 };
        let created = system.create_shareable(Kind::Mutex, Sharing { shared, key, flags }, mutex)?;
        system.put(id, created)
    }

    101 fn sys_mutex_destroy(system, id: u32) -> CellResult {
        let mutex = system.objects.get::<Mutex>(id)?;
        ensure(mutex.hold.owner.is_none(), EBUSY)?;
        ensure(mutex.conditions == 0, EPERM)?;
        system.objects.remove::<Mutex>(id).map(drop)
    }

    102 fn sys_mutex_lock(system, id: u32, timeout: u64) -> CellResult {
        MutexId(id).lock(system, timeout)
    }

    103 fn sys_mutex_trylock(system, id: u32) -> CellResult {
        MutexId(id).try_lock(system)
    }

    104 fn sys_mutex_unlock(system, id: u32) -> CellResult {
        MutexId(id).unlock(system)
    }

    105 fn sys_cond_create(system, id: Out<Be32>, mutex: u32, attributes: Ptr<CondAttributes>) -> CellResult {
        system.objects.get::<Mutex>(mutex)?;
        let CondAttributes { shared, flags, key, .. } = system.memory.get(attributes)?;
        let created = system.create_shareable(Kind::Cond, Sharing { shared, key, flags }, Cond(MutexId(mutex)))?;
        system.objects.get_mut::<Mutex>(mutex)?.conditions += 1;
        system.put(id, created)
    }

    106 fn sys_cond_destroy(system, id: u32) -> CellResult {
        let (mutex, queue) = condition(system, id)?;
        ensure(!system.is_awaited(queue), EBUSY)?;
        system.objects.get_mut::<Mutex>(mutex.0)?.conditions -= 1;
        system.objects.remove::<Cond>(id).map(drop)
    }

    107 fn sys_cond_wait(system, id: u32, timeout: u64) -> CellResult {
        let (mutex, queue) = condition(system, id)?;
        mutex.wait_for(system, queue, timeout)
    }

    108 fn sys_cond_signal(system, id: u32) -> CellResult {
        let (mutex, queue) = condition(system, id)?;
        mutex.signal(system, queue, 1)
    }

    109 fn sys_cond_signal_all(system, id: u32) -> CellResult {
        let (mutex, queue) = condition(system, id)?;
        mutex.signal(system, queue, usize::MAX)
    }

    110 fn sys_cond_signal_to(system, id: u32, thread: u32) -> CellResult {
        let (mutex, queue) = condition(system, id)?;
        mutex.signal_thread(system, queue, thread)
    }
}
