//! For each aligned chunk of guest addresses that has run: how each of its words runs.

use crate::interpreter::Slots;
use std::cell::{Cell, OnceCell, UnsafeCell};

/// A chunk is also the baseline tier's unit. Its edges are fixed, so no change to the code moves them.
pub const CHUNK_WORDS: u32 = 2048;
const CHUNK_BYTES: u32 = 4 * CHUNK_WORDS;

#[inline(always)]
pub fn chunk_start(address: u32) -> u32 {
    address & !(CHUNK_BYTES - 1)
}

#[inline(always)]
pub fn word_index(address: u32) -> usize {
    (address % CHUNK_BYTES / 4) as usize
}

/// How to run from a word that has no optimized code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Unknown,
    Interpret,
    /// By this entry of the chunk's baseline unit.
    Baseline(u16),
}

pub struct Chunk {
    start: u32,
    pub ways: Box<[Cell<Way>; CHUNK_WORDS as usize]>,
    /// The host address of the baseline unit.
    pub baseline: Cell<usize>,
    slots: OnceCell<Slots>,
}

impl Chunk {
    pub fn slots(&self) -> &Slots {
        self.slots.get_or_init(|| Slots::new(self.start, CHUNK_WORDS))
    }

    pub fn forget_ways(&self) {
        self.ways.iter().for_each(|way| way.set(Way::Unknown));
    }
}

pub struct Chunks {
    table: Box<[UnsafeCell<Option<Box<Chunk>>>]>,
    /// The chunks in the table, so that nothing has to touch all of its pages.
    present: Cell<Vec<usize>>,
}

impl Default for Chunks {
    fn default() -> Self {
        // SAFETY: zero is `None`.
        let table = unsafe { Box::new_zeroed_slice((1 << 32) / CHUNK_BYTES as usize).assume_init() };
        Self { table, present: Cell::default() }
    }
}

impl Chunks {
    /// The chunk that holds an address. It stays valid until [`forget`](Self::forget) drops it.
    #[inline]
    pub fn at(&self, address: u32) -> &Chunk {
        // SAFETY: the entry changes only while it is empty, or in `forget`.
        let entry = unsafe { &*self.table[(address / CHUNK_BYTES) as usize].get() };
        entry.as_deref().unwrap_or_else(|| self.add(address))
    }

    /// The slots of the chunk that holds an address, if the interpreter has been there.
    #[inline(always)]
    pub fn slots_at(&self, address: u32) -> Option<&Slots> {
        // SAFETY: as in `at`, and the table has an entry for every address.
        unsafe { &*self.table.get_unchecked((address / CHUNK_BYTES) as usize).get() }.as_deref()?.slots.get()
    }

    #[cold]
    fn add(&self, address: u32) -> &Chunk {
        let (index, mut present) = ((address / CHUNK_BYTES) as usize, self.present.take());
        present.push(index);
        self.present.set(present);
        let ways = Box::new([const { Cell::new(Way::Unknown) }; CHUNK_WORDS as usize]);
        let chunk = Chunk { start: chunk_start(address), ways, baseline: Cell::new(0), slots: OnceCell::new() };
        // SAFETY: nothing can borrow from an empty entry.
        unsafe { &mut *self.table[index].get() }.insert(Box::new(chunk))
    }

    /// Drops the chunks whose start `unwanted` accepts, and has the others ask again how they run.
    ///
    /// # Safety
    /// No thread may go on with a reference to them: each must see the epoch change first.
    pub unsafe fn forget(&self, unwanted: impl Fn(u32) -> bool) {
        let mut present = self.present.take();
        present.retain(|&index| {
            // SAFETY: the caller's promise.
            let entry = unsafe { &mut *self.table[index].get() };
            entry.take_if(|chunk| unwanted(chunk.start));
            entry.as_deref().inspect(|chunk| chunk.forget_ways()).is_some()
        });
        self.present.set(present);
    }
}

impl Drop for Chunks {
    fn drop(&mut self) {
        // SAFETY: nothing borrows from `self` now. The table is then all `None`, so it is freed unread.
        unsafe {
            self.forget(|_| true);
            Vec::from(std::mem::take(&mut self.table)).set_len(0);
        }
    }
}
