//! Event flags: 64 bits that threads wait for.

use super::Attributes;
use crate::prelude::*;

const SINGLE_WAITER: u32 = 0x1_0000;
const MANY_WAITERS: u32 = 0x2_0000;

const ALL_OF: u32 = 0x01;
const ANY_OF: u32 = 0x02;
const CLEAR: u32 = 0x10;
const CLEAR_ALL: u32 = 0x20;

struct EventFlag {
    bits: u64,
    single_waiter: bool,
    order: Order,
}

impl EventFlag {
    /// If the bits satisfy a waiter: clears what it asked to, and returns them as they were.
    fn consume(&mut self, pattern: u64, mode: u32) -> Option<u64> {
        let seen = self.bits;
        let satisfied = if mode & ALL_OF != 0 { seen & pattern == pattern } else { seen & pattern != 0 };
        satisfied.then(|| {
            self.bits &= match mode & 0xf0 {
                CLEAR => !pattern,
                CLEAR_ALL => 0,
                _ => u64::MAX,
            };
            seen
        })
    }
}

fn queue(id: u32) -> Wait {
    Wait::on("event flag", id)
}

fn check_mode(mode: u32) -> CellResult {
    ensure(matches!(mode & 0xf, ALL_OF | ANY_OF) && matches!(mode & !0xf, 0 | CLEAR | CLEAR_ALL), EINVAL)
}

syscalls! {
    82 fn sys_event_flag_create(system, id: Out<Be32>, attributes: Ptr<Attributes>, bits: u64) -> CellResult {
        let attributes = system.memory.get(attributes)?;
        ensure(matches!(attributes.kind.get(), SINGLE_WAITER | MANY_WAITERS), EINVAL)?;
        let order = super::order(attributes.protocol, false)?;
        let flag = EventFlag { bits, single_waiter: attributes.kind == SINGLE_WAITER, order };
        let created = system.create_shareable(Kind::EventFlag, attributes.sharing(), flag)?;
        system.put(id, created)
    }

    83 fn sys_event_flag_destroy(system, id: u32) -> CellResult {
        ensure(!system.is_awaited(queue(id)), EBUSY)?;
        system.objects.remove::<EventFlag>(id).map(drop)
    }

    85 fn sys_event_flag_wait(
        system, id: u32, pattern: u64, mode: u32, result: Option<Out<Be64>>, timeout: u64,
    ) -> CellResult {
        match sys_event_flag_trywait(system, id, pattern, mode, result) {
            Err(EBUSY) => system.current_mut().message = [pattern, mode.into(), 0, 0],
            done => return done,
        }
        let &EventFlag { single_waiter, order, .. } = system.objects.get(id)?;
        ensure(!single_waiter || !system.is_awaited(queue(id)), EPERM)?;
        let woken = system.wait(queue(id).in_order(order), timeout);
        let seen = match woken {
            Err(ETIMEDOUT) => system.objects.get::<EventFlag>(id).map_or(0, |flag| flag.bits),
            _ => system.current_mut().message[2],
        };
        system.put_if(result, seen)?;
        woken.map(drop)
    }

    86 fn sys_event_flag_trywait(system, id: u32, pattern: u64, mode: u32, result: Option<Out<Be64>>) -> CellResult {
        system.put_if(result, 0)?;
        check_mode(mode)?;
        let seen = system.objects.get_mut::<EventFlag>(id)?.consume(pattern, mode).ok_or(EBUSY)?;
        system.put_if(result, seen)
    }

    87 fn sys_event_flag_set(system, id: u32, bits: u64) -> CellResult {
        system.objects.get_mut::<EventFlag>(id)?.bits |= bits;
        for thread in system.waiters(queue(id)) {
            let [pattern, mode, ..] = system.thread(thread)?.message;
            if let Some(seen) = system.objects.get_mut::<EventFlag>(id)?.consume(pattern, mode as u32) {
                system.thread(thread)?.message[2] = seen;
                system.wake(thread, Ok(0));
            }
        }
        Ok(())
    }

    118 fn sys_event_flag_clear(system, id: u32, keep: u64) -> CellResult {
        system.objects.get_mut::<EventFlag>(id).map(|flag| flag.bits &= keep)
    }

    132 fn sys_event_flag_cancel(system, id: u32, count: Option<Out<Be32>>) -> CellResult {
        let bits = system.objects.get::<EventFlag>(id)?.bits;
        for thread in system.waiters(queue(id)) {
            system.thread(thread)?.message[2] = bits;
        }
        let woken = system.wake_all(queue(id), Err(ECANCELED));
        system.put_if(count, woken)
    }

    139 fn sys_event_flag_get(system, id: u32, bits: Ptr<Be64>) -> CellResult {
        Ok(system.memory.put(bits, system.objects.get::<EventFlag>(id)?.bits.into())?)
    }
}
