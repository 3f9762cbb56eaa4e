//! For each aligned chunk of guest addresses that has run: how each of its words runs.

use crate::interpreter::Slots;
use std::{
    cell::{Cell, OnceCell, RefCell, UnsafeCell},
    collections::BTreeSet,
    ops::Range,
};

/// A chunk is also the baseline tier's unit. Its edges are fixed, so no change to the code moves them.
pub const CHUNK_WORDS: u32 = 2048;
const CHUNK_BYTES: u32 = 4 * CHUNK_WORDS;

#[inline(always)]
pub fn chunk_start(address: u32) -> u32 {
    address & !(CHUNK_BYTES - 1)
}

/// The starts of the chunks that a range touches lie in this.
pub fn chunk_starts(range: &Range<u32>) -> Range<u32> {
    chunk_start(range.start)..range.end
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

    pub fn set_way(&self, address: u32, way: Way) {
        self.ways[word_index(address)].set(way);
    }

    pub fn forget_ways(&self) {
        self.ways.iter().for_each(|way| way.set(Way::Unknown));
    }
}

pub struct Chunks {
    table: Box<[UnsafeCell<Option<Box<Chunk>>>]>,
    /// The starts of the chunks in the table, so that nothing has to touch all of its pages.
    present: RefCell<BTreeSet<u32>>,
}

impl Default for Chunks {
    fn default() -> Self {
        // SAFETY: zero is `None`.
        let table = unsafe { Box::new_zeroed_slice((1 << 32) / CHUNK_BYTES as usize).assume_init() };
        Self { table, present: RefCell::default() }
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
        self.present.borrow_mut().insert(chunk_start(address));
        let ways = Box::new([const { Cell::new(Way::Unknown) }; CHUNK_WORDS as usize]);
        let chunk = Chunk { start: chunk_start(address), ways, baseline: Cell::new(0), slots: OnceCell::new() };
        // SAFETY: nothing can borrow from an empty entry.
        unsafe { &mut *self.table[(address / CHUNK_BYTES) as usize].get() }.insert(Box::new(chunk))
    }

    /// Drops the chunks that a range touches, and says whether there were any.
    ///
    /// # Safety
    /// No thread may go on with a reference to them: each must see the epoch change first.
    pub unsafe fn forget(&self, range: &Range<u32>) -> bool {
        let mut present = self.present.borrow_mut();
        let before = present.len();
        for start in present.extract_if(chunk_starts(range), |_| true) {
            // SAFETY: the caller's promise.
            unsafe { *self.table[(start / CHUNK_BYTES) as usize].get() = None };
        }
        present.len() < before
    }
}

impl Drop for Chunks {
    fn drop(&mut self) {
        // SAFETY: nothing borrows from `self` now. The table is then all `None`, so it is freed unread.
        unsafe {
            self.forget(&(0..u32::MAX));
            Vec::from(std::mem::take(&mut self.table)).set_len(0);
        }
    }
}
