//! `malloc`, and named heaps that can be freed whole.

use std::collections::BTreeSet;

use crate::prelude::*;

/// The blocks that a heap has handed out. The guest can free these, and none of a library's own.
#[derive(Default)]
pub struct Heap(BTreeSet<u32>);

fn heap(system: &mut System, id: Option<u32>) -> CellResult<&mut Heap> {
    id.map_or(Ok(&mut system.libraries.heap), |id| system.objects.get_mut(id))
}

/// A new block, or null.
fn allocate(system: &mut System, id: Option<u32>, align: u32, size: u32) -> CellResult<u32> {
    if heap(system, id).is_err() || !align.is_power_of_two() {
        return Ok(0);
    }
    match system.allocate(size, align) {
        Ok(block) => heap(system, id).map(|heap| _ = heap.0.insert(block)).and(Ok(block)),
        Err(ENOMEM) => Ok(0),
        ending => ending,
    }
}

fn free(system: &mut System, id: Option<u32>, block: u32) -> CellResult {
    if block == 0 {
        Ok(())
    } else if heap(system, id)?.0.remove(&block) {
        system.free(block)
    } else {
        Err(system.fault_in_call("heap", Some(block), "the block that is freed is not one of this heap's".into()))
    }
}

library! { "sysPrxForUser";
    fn _sys_malloc(system, size: u32) -> CellResult<u32> {
        allocate(system, None, 1, size)
    }

    fn _sys_memalign(system, align: u32, size: u32) -> CellResult<u32> {
        allocate(system, None, align, size)
    }

    fn _sys_free(system, block: u32) -> CellResult {
        free(system, None, block)
    }

    fn _sys_heap_create_heap(system, _name: Ptr<CStr>) -> CellResult<u32> {
        system.objects.insert(Kind::Library, Heap::default())
    }

    fn _sys_heap_delete_heap(system, id: u32) -> CellResult {
        system.objects.remove::<Heap>(id)?.0.into_iter().try_for_each(|block| system.free(block))
    }

    fn _sys_heap_malloc(system, id: u32, size: u32) -> CellResult<u32> {
        allocate(system, Some(id), 1, size)
    }

    fn _sys_heap_memalign(system, id: u32, align: u32, size: u32) -> CellResult<u32> {
        allocate(system, Some(id), align, size)
    }

    fn _sys_heap_free(system, id: u32, block: u32) -> CellResult {
        free(system, Some(id), block)
    }

    /// Every heap can grow into all of the process's memory.
    fn _sys_heap_get_total_free_size(system, id: u32) -> CellResult<u32> {
        heap(system, Some(id))?;
        Ok(system.heap_left())
    }
}
