//! Spinlocks. A thread that would spin sleeps instead, which a guest cannot tell apart.

use crate::prelude::*;

const LOCKED: u32 = 0xabad_cafe;
/// How often the lock is looked at for a waiter, since an SPU or a plain store can free the lock too.
const POLL: u64 = clock::micros(500);

fn queue(lock: Out<Be32>) -> Wait {
    Wait::on("spinlock", lock.pointer().address())
}

/// Only a change wakes the waiters, so a lock that is never freed ends the run as a deadlock.
fn look(system: &mut System, lock: Out<Be32>) {
    if !system.memory.get(lock.pointer()).is_ok_and(|word| word != 0) {
        system.wake_all(queue(lock), Ok(0));
    }
}

library! { "sysPrxForUser";
    fn sys_spinlock_initialize(system, lock: Out<Be32>) -> CellResult {
        system.put(lock, 0)
    }

    fn sys_spinlock_lock(system, lock: Out<Be32>) -> CellResult {
        while system.memory.get(lock.pointer())? != 0 {
            let poll = system.every(POLL, move |system| look(system, lock));
            system.wait(queue(lock), 0)?;
            system.cancel(poll);
        }
        system.put(lock, LOCKED)
    }

    fn sys_spinlock_trylock(system, lock: Out<Be32>) -> CellResult {
        ensure(system.memory.get(lock.pointer())? == 0, EBUSY)?;
        system.put(lock, LOCKED)
    }

    fn sys_spinlock_unlock(system, lock: Out<Be32>) -> CellResult {
        system.wake_one(queue(lock), Ok(0));
        system.put(lock, 0)
    }
}
