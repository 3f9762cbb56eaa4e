//! Lightweight mutexes and conditions, whose state is in guest memory, where guests do read it.

use std::mem::offset_of;

use super::lock::{Hold, Lock, RECURSIVE, is_recursive};
use crate::prelude::*;

/// In place of an owner.
const FREE: u32 = u32::MAX;
const DESTROYED: u32 = u32::MAX - 1;
/// A protocol under which a woken thread may lose the lock again. Never doing so is one legal outcome.
const RETRY: u32 = 4;

/// Guest code for the uncontended cases, as on the console. It runs off its end into the full call. No slice
/// ends in it, so it needs no reservation, and it branches by CTR to leave CR as the full call does.
pub const SHORTCUTS: [(&str, &[u32]); 2] = [
    (
        "sys_lwmutex_lock",
        &[
            0xe963_0002, // lwa r11, 0(r3): the owner
            0x396b_0002, // addi r11, r11, 2
            0x7d69_03a6, // mtctr r11
            0x4200_0014, // bdnz end
            0x816d_8fd4, // lwz r11, -0x702c(r13): this thread's id
            0x9163_0000, // stw r11, 0(r3)
            0x3860_0000, // li r3, 0
            0x4e80_0020, // blr
        ],
    ),
    (
        "sys_lwmutex_unlock",
        &[
            0x8163_0000, // lwz r11, 0(r3): the owner
            0x818d_8fd4, // lwz r12, -0x702c(r13): this thread's id
            0x7d6b_6278, // xor r11, r11, r12
            0x8183_0004, // lwz r12, 4(r3): the waiters
            0x7d6b_6378, // or r11, r11, r12
            0x8183_000c, // lwz r12, 12(r3): the depth
            0x7d6b_6378, // or r11, r11, r12
            0x396b_0001, // addi r11, r11, 1
            0x7d69_03a6, // mtctr r11
            0x4200_0014, // bdnz end
            0x3960_ffff, // li r11, -1
            0x9163_0000, // stw r11, 0(r3)
            0x7063_0000, // andi. r3, r3, 0: CR0 is EQ, as after the full call
            0x4e80_0020, // blr
        ],
    ),
];

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct LwMutex {
    owner: Be32,
    waiters: Be32,
    attributes: Be32,
    depth: Be32,
    queue: Be32,
    _padding: Be32,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct LwCond {
    mutex: Be32,
    queue: Be32,
}

struct MutexQueue {
    mutex: Ptr<LwMutex>,
    order: Order,
}

struct CondQueue(Order);

impl Lock for Ptr<LwMutex> {
    #[inline]
    fn load(self, system: &System) -> CellResult<Hold> {
        let [owner, waiters, attributes, depth] =
            system.memory.get(Ptr::<[Be32; 4]>::new(self.address()))?.map(Be32::get);
        ensure(owner != DESTROYED, EINVAL)?;
        Ok(Hold { owner: (owner != FREE).then_some(owner), depth, waiters, recursive: attributes & RECURSIVE != 0 })
    }

    #[inline]
    fn store(self, system: &mut System, hold: Hold) -> CellResult {
        let put = |offset: usize, value| system.memory.write_u32(self.address().wrapping_add(offset as u32), value);
        put(offset_of!(LwMutex, owner), hold.owner.unwrap_or(FREE))?;
        put(offset_of!(LwMutex, waiters), hold.waiters)?;
        Ok(put(offset_of!(LwMutex, depth), hold.depth)?)
    }

    fn queue(self, system: &System) -> CellResult<Wait> {
        let id = system.memory.get(self)?.queue.get();
        let wait = Wait::on("lightweight mutex", id).in_order(system.objects.get::<MutexQueue>(id)?.order);
        Ok(wait.held_by(|system, id| system.objects.get::<MutexQueue>(id).ok()?.mutex.load(system).ok()?.owner))
    }
}

fn condition(system: &System, cond: Ptr<LwCond>) -> CellResult<(Ptr<LwMutex>, Wait)> {
    let LwCond { mutex, queue } = system.memory.get(cond)?;
    let order = system.objects.get::<CondQueue>(queue.get())?.0;
    Ok((Ptr::new(mutex.get()), Wait::on("lightweight condition", queue.get()).in_order(order)))
}

library! { "sysPrxForUser";
    fn sys_lwmutex_create(system, mutex: Out<LwMutex>, attributes: Ptr<[Be32; 2]>) -> CellResult {
        let [protocol, recursive] = system.memory.get(attributes)?;
        is_recursive(recursive)?;
        let order = if protocol == RETRY { Order::Priority } else { super::order(protocol, false)? };
        let queue = system.objects.insert(Kind::LwMutex, MutexQueue { mutex: mutex.pointer(), order })?.into();
        let (owner, attributes) = (FREE.into(), protocol | recursive);
        system.put(mutex, LwMutex { owner, attributes, queue, ..LwMutex::new_zeroed() })
    }

    fn sys_lwmutex_destroy(system, mutex: Ptr<LwMutex>) -> CellResult {
        let hold = mutex.load(system)?;
        let queue = mutex.queue(system)?;
        ensure(hold.owner.is_none(), EBUSY)?;
        system.objects.remove::<MutexQueue>(queue.id)?;
        mutex.store(system, Hold { owner: Some(DESTROYED), ..hold })
    }

    fn sys_lwmutex_lock(system, mutex: Ptr<LwMutex>, timeout: u64) -> CellResult {
        mutex.lock(system, timeout)
    }

    fn sys_lwmutex_trylock(system, mutex: Ptr<LwMutex>) -> CellResult {
        mutex.try_lock(system)
    }

    fn sys_lwmutex_unlock(system, mutex: Ptr<LwMutex>) -> CellResult {
        // A console returns with CR0 as a successful `stwcx.` leaves it, and programs that print CR show that.
        let registers = system.ppu.registers();
        registers.set_cr(registers.cr() & 0x0fff_ffff | 0x2000_0000 | registers.xer() >> 31 << 28);
        mutex.unlock(system).map_err(|failure| if failure == EINVAL { EPERM } else { failure })
    }

    fn sys_lwcond_create(system, cond: Out<LwCond>, mutex: Ptr<LwMutex>, _attributes: u32) -> CellResult {
        let queue = system.objects.insert(Kind::LwCond, CondQueue(mutex.queue(system)?.order))?;
        system.put(cond, LwCond { mutex: mutex.address().into(), queue: queue.into() })
    }

    fn sys_lwcond_destroy(system, cond: Ptr<LwCond>) -> CellResult {
        let (mutex, queue) = condition(system, cond)?;
        ensure(!system.is_awaited(queue), EBUSY)?;
        system.objects.remove::<CondQueue>(queue.id)?;
        Ok(system.memory.put(cond, LwCond { mutex: mutex.address().into(), queue: DESTROYED.into() })?)
    }

    fn sys_lwcond_wait(system, cond: Ptr<LwCond>, timeout: u64) -> CellResult {
        let (mutex, queue) = condition(system, cond)?;
        mutex.wait_for(system, queue, timeout)
    }

    fn sys_lwcond_signal(system, cond: Ptr<LwCond>) -> CellResult {
        let (mutex, queue) = condition(system, cond)?;
        mutex.signal(system, queue, 1)
    }

    fn sys_lwcond_signal_all(system, cond: Ptr<LwCond>) -> CellResult {
        let (mutex, queue) = condition(system, cond)?;
        mutex.signal(system, queue, usize::MAX)
    }

    fn sys_lwcond_signal_to(system, cond: Ptr<LwCond>, thread: u32) -> CellResult {
        let (mutex, queue) = condition(system, cond)?;
        mutex.signal_thread(system, queue, thread)
    }
}
