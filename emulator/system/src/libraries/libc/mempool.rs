//! Pools of equal blocks, cut from memory that the guest gives.

use std::collections::BTreeSet;

use crate::prelude::*;

/// Of all pools together. Pools may overlap, so guest memory does not limit what the host keeps for them.
const MOST_BLOCKS: u32 = 1 << 20;

/// How many blocks the pools have ever handed out, each counted once.
#[derive(Default)]
pub struct UsedBlocks(u32);

struct Pool {
    start: u32,
    block_size: u32,
    count: u32,
    taken: BTreeSet<u32>,
    /// Blocks that have come back. They go out again before any that has never been used.
    returned: Vec<u32>,
}

impl Pool {
    fn used(&self) -> u32 {
        (self.taken.len() + self.returned.len()) as u32
    }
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
        let (count, block_size) = ((size / block_size) as u32, block_size as u32);
        let pool = Pool { start, block_size, count, taken: BTreeSet::new(), returned: Vec::new() };
        let created = system.objects.insert(Kind::Library, pool)?;
        system.put(id, created)
    }

    /// Threads that wait for a block get null.
    fn sys_mempool_destroy(system, id: u32) -> CellResult {
        system.libraries.pool_blocks.0 -= system.objects.remove::<Pool>(id).map_err(|_| EINVAL)?.used();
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
        let reused = pool.returned.pop();
        let block = reused.unwrap_or(pool.start + pool.used() * pool.block_size);
        pool.taken.insert(block);
        system.libraries.pool_blocks.0 += u32::from(reused.is_none());
        if system.libraries.pool_blocks.0 > MOST_BLOCKS {
            return Err(system.unsupported(format!("memory pools with over {MOST_BLOCKS} blocks in use")));
        }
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
