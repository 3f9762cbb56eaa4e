//! Pools of equal blocks, cut from memory that the guest gives.

use std::collections::BTreeSet;

use crate::prelude::*;

struct Pool {
    start: u32,
    block_size: u32,
    count: u32,
    taken: BTreeSet<u32>,
    /// Blocks that have come back. They go out again before any that has never been used.
    returned: Vec<u32>,
}

fn queue(id: u32) -> Wait {
    Wait::on("a block of memory pool", id)
}

fn pool(system: &mut System, id: u32) -> CellResult<&mut Pool> {
    system.objects.get_mut(id).map_err(|_| EINVAL)
}

library! { "sysPrxForUser", bad_pointer = EFAULT;
    fn sys_mempool_create(system, id: Out<Be32>, start: u32, size: u64, block_size: u64, align: u64) -> CellResult {
        let align = if align == 0 { 4 } else { align };
        ensure(align.is_power_of_two() && u64::from(start).is_multiple_of(align), EINVAL)?;
        let block_size =
            block_size.checked_next_multiple_of(align).filter(|it| (1..=size).contains(it)).ok_or(EINVAL)?;
        system.memory.check(start, size as usize, Access::ReadWrite)?;
        let (count, block_size, (taken, returned)) =
            ((size / block_size) as u32, block_size as u32, Default::default());
        let created = system.objects.insert(Kind::Library, Pool { start, block_size, count, taken, returned })?;
        system.put(id, created)
    }

    /// Threads that wait for a block get null.
    fn sys_mempool_destroy(system, id: u32) -> CellResult {
        system.objects.remove::<Pool>(id).map_err(|_| EINVAL)?;
        system.wake_all(queue(id), Ok(0));
        Ok(())
    }

    fn sys_mempool_get_count(system, id: u32) -> CellResult<u32> {
        Ok(pool(system, id).map_or(0, |pool| pool.count - pool.taken.len() as u32))
    }

    fn sys_mempool_try_allocate_block(system, id: u32) -> CellResult<u32> {
        let Some(pool) = pool(system, id).ok().filter(|pool| pool.taken.len() < pool.count as usize) else {
            return Ok(0);
        };
        let block = pool.returned.pop().unwrap_or(pool.start + pool.taken.len() as u32 * pool.block_size);
        pool.taken.insert(block);
        Ok(block)
    }

    fn sys_mempool_allocate_block(system, id: u32) -> CellResult<u64> {
        match sys_mempool_try_allocate_block(system, id)? {
            0 if pool(system, id).is_ok() => system.wait(queue(id), 0),
            block => Ok(block.into()),
        }
    }

    fn sys_mempool_free_block(system, id: u32, block: u32) -> CellResult {
        ensure(pool(system, id)?.taken.contains(&block), EINVAL)?;
        if system.wake_one(queue(id), Ok(block.into())).is_none() {
            let pool = pool(system, id)?;
            pool.taken.remove(&block);
            pool.returned.push(block);
        }
        Ok(())
    }
}
