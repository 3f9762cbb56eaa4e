//! The heap in guest memory from which the libraries, and `malloc`, take their blocks.

use cellrig_loader::PAGE_SIZE;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

use crate::{address_space::PROGRAMS, prelude::*};

/// Every block's address and size are multiples of this.
const GRAIN: u32 = 16;
/// How many holes are tried that are large enough only if they happen to be aligned.
const TRIES: usize = 16;

/// A best-fit allocator, whose cost does not grow with the number of holes.
#[derive(Default)]
pub struct Heap {
    /// The size of each hole, by its address. No two touch.
    holes: BTreeMap<u32, u32>,
    /// The same, as sizes and then addresses.
    by_size: BTreeSet<(u32, u32)>,
    free_bytes: u32,
    /// The size of each block that has been handed out.
    blocks: FxHashMap<u32, u32>,
}

impl Heap {
    fn take(&mut self, size: u32, align: u32) -> Option<u32> {
        let likely = self.by_size.range((size, 0)..).take(TRIES);
        let certain = self.by_size.range((size.saturating_add(align - GRAIN), 0)..).take(1);
        let (hole, address) = likely.chain(certain).find_map(|&(room, start)| {
            let address = start.checked_next_multiple_of(align)?;
            (address - start <= room - size).then_some((start, address))
        })?;
        let end = hole + self.remove_hole(hole);
        self.add_hole(hole, address - hole);
        self.add_hole(address + size, end - address - size);
        Some(address)
    }

    fn give(&mut self, address: u32, size: u32) {
        let end = address + size + self.remove_hole(address + size);
        let before = self.holes.range(..address).next_back().filter(|&(start, size)| start + size == address);
        let start = before.map_or(address, |(&start, _)| start);
        self.remove_hole(start);
        self.add_hole(start, end - start);
    }

    fn add_hole(&mut self, address: u32, size: u32) {
        if size > 0 {
            self.holes.insert(address, size);
            self.by_size.insert((size, address));
            self.free_bytes += size;
        }
    }

    /// Returns the hole's size, or 0 if none starts there.
    fn remove_hole(&mut self, address: u32) -> u32 {
        let size = self.holes.remove(&address).unwrap_or(0);
        self.by_size.remove(&(size, address));
        self.free_bytes -= size;
        size
    }
}

impl System {
    /// Zeroed guest memory that belongs to a library. `align` is a power of two.
    pub(crate) fn allocate(&mut self, size: u32, align: u32) -> CellResult<u32> {
        let (size, align) = (size.max(1).checked_next_multiple_of(GRAIN).ok_or(ENOMEM)?, align.max(GRAIN));
        let address = match self.heap.take(size, align) {
            Some(reused) => {
                self.count_bytes(size.into());
                self.memory.fill(reused, size as usize, 0)?;
                reused
            }
            None => {
                let pages = size.checked_next_multiple_of(PAGE_SIZE).ok_or(ENOMEM)?;
                let fresh = self.map(pages, align.max(PAGE_SIZE), PROGRAMS, None)?;
                self.heap.give(fresh + size, pages - size);
                fresh
            }
        };
        self.heap.blocks.insert(address, size);
        Ok(address)
    }

    /// Frees what [`allocate`](Self::allocate) gave.
    pub(crate) fn free(&mut self, address: u32) -> CellResult {
        let size = self.heap.blocks.remove(&address).ok_or(EINVAL)?;
        self.heap.give(address, size);
        Ok(())
    }

    /// What the heap has free, and what it could still grow by.
    pub(crate) fn heap_left(&self) -> u32 {
        self.heap.free_bytes + self.space.user.left()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_best_fit_and_joins_what_comes_back() {
        let mut heap = Heap::default();
        heap.give(0x1000, 0x100);
        heap.give(0x2010, 0x40);
        assert_eq!(heap.take(0x20, 0x20), Some(0x2020));
        assert_eq!(heap.take(0x20, GRAIN), Some(0x1000));
        assert_eq!(heap.take(0x100, GRAIN), None);
        heap.give(0x2020, 0x20);
        assert_eq!((heap.take(0x40, GRAIN), heap.free_bytes), (Some(0x2010), 0xe0));
    }

    #[test]
    fn finds_an_aligned_place_behind_any_number_of_holes_that_have_none() {
        let mut heap = Heap::default();
        (0..1000).for_each(|index| heap.give(0x100 * index + GRAIN, 0x40));
        heap.give(0x10_0010, 0x200);
        assert_eq!(heap.take(0x40, 0x100), Some(0x10_0100));
    }
}
