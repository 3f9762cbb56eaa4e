//! Counting semaphores.

use super::Attributes;
use crate::prelude::*;

struct Semaphore {
    value: i32,
    maximum: i32,
    order: Order,
}

fn queue(id: u32) -> Wait {
    Wait::on("semaphore", id)
}

syscalls! {
    90 fn sys_semaphore_create(
        system, id: Out<Be32>, attributes: Ptr<Attributes>, value: i32, maximum: i32,
    ) -> CellResult {
        let attributes = system.memory.get(attributes)?;
        ensure(maximum > 0 && (0..=maximum).contains(&value), EINVAL)?;
        let semaphore = Semaphore { value, maximum, order: super::order(attributes.protocol, false)? };
        let created = system.create_shareable(Kind::Semaphore, attributes.sharing(), semaphore)?;
        system.put(id, created)
    }

    91 fn sys_semaphore_destroy(system, id: u32) -> CellResult {
        ensure(!system.is_awaited(queue(id)), EBUSY)?;
        system.objects.remove::<Semaphore>(id).map(drop)
    }

    92 fn sys_semaphore_wait(system, id: u32, timeout: u64) -> CellResult {
        match sys_semaphore_trywait(system, id) {
            Err(EBUSY) => {
                let order = system.objects.get::<Semaphore>(id)?.order;
                system.wait(queue(id).in_order(order), timeout).map(drop)
            }
            result => result,
        }
    }

    93 fn sys_semaphore_trywait(system, id: u32) -> CellResult {
        let semaphore = system.objects.get_mut::<Semaphore>(id)?;
        ensure(semaphore.value > 0, EBUSY)?;
        semaphore.value -= 1;
        Ok(())
    }

    94 fn sys_semaphore_post(system, id: u32, count: i32) -> CellResult {
        let waiters = system.waiters(queue(id));
        let semaphore = system.objects.get_mut::<Semaphore>(id)?;
        ensure(count > 0, EINVAL)?;
        let surplus = (count - waiters.len() as i32).max(0);
        ensure(surplus <= semaphore.maximum - semaphore.value, EBUSY)?;
        semaphore.value += surplus;
        waiters.into_iter().take(count as usize).for_each(|thread| system.wake(thread, Ok(0)));
        Ok(())
    }

    114 fn sys_semaphore_get_value(system, id: u32, value: Ptr<Be32>) -> CellResult {
        Ok(system.memory.put(value, Be32::new(system.objects.get::<Semaphore>(id)?.value as u32))?)
    }
}
