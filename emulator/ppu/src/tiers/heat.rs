//! What the samples have shown, and whether code has earned a compile by them. Whatever a title does,
//! compiling takes a bounded share of the time.

use crate::{plan::Region, runtime::chunk_start};
use std::{collections::BTreeMap, ops::Range};

/// The samples that make code hot: this many, or one for each `WORDS_PER_SAMPLE` of a function, up to a limit.
const HOT: Range<u32> = 4..64;
const WORDS_PER_SAMPLE: u32 = 64;
/// Optimizing one instruction takes about as long as unoptimized code runs between this many samples.
const SAMPLES_PER_WORD: u64 = 4;
/// How often a chunk may be rewritten before it has to earn each compile, and the samples that earn the next.
const FREE_REWRITES: u32 = 3;
const FIRST_WAIT: u64 = 16;

/// The samples that make a function of this many bytes hot.
pub fn samples_needed(size: usize) -> u32 {
    (size as u32 / 4 / WORDS_PER_SAMPLE).clamp(HOT.start, HOT.end)
}

/// What has happened in a chunk.
#[derive(Default)]
pub struct History {
    /// It has been entered where analysis saw no entry, so its unit must be enterable everywhere.
    pub open: bool,
    rewrites: u32,
    /// Since it was last rewritten.
    pub samples: u64,
}

impl History {
    pub fn note_rewrite(&mut self) {
        (self.rewrites, self.samples) = (self.rewrites + 1, 0);
    }

    /// Whether it has run for long enough since it was rewritten. The wait doubles each time.
    pub fn is_settled(&self) -> bool {
        let doublings = self.rewrites.checked_sub(FREE_REWRITES + 1);
        doublings.is_none_or(|doublings| self.samples.unbounded_shr(doublings) >= FIRST_WAIT)
    }
}

/// Pays for the regions that start inside one function. Each may hold all of the function again, and in a
/// function that one region cannot cover, any number of places get hot together.
#[derive(Default)]
pub struct Account {
    pub samples: u64,
    /// Instructions in those regions.
    pub spent: u64,
}

impl Account {
    /// For a function of this many bytes. One more copy of it is free.
    pub fn can_pay(&self, size: usize) -> bool {
        self.spent <= (size / 4).max(Region::LIMIT) as u64 + self.samples / SAMPLES_PER_WORD
    }
}

#[derive(Default)]
pub struct Heat {
    /// By the chunk's start.
    histories: BTreeMap<u32, History>,
    /// By the function's start, or by the chunk's where no function is known.
    accounts: BTreeMap<u32, Account>,
    /// Samples, by the entry of the region that would have run instead.
    pub entries: BTreeMap<u32, u32>,
}

impl Heat {
    pub fn history(&mut self, pc: u32) -> &mut History {
        self.histories.entry(chunk_start(pc)).or_default()
    }

    pub fn account(&mut self, pc: u32, function: Option<&Range<u32>>) -> &mut Account {
        self.accounts.entry(function.map_or(chunk_start(pc), |function| function.start)).or_default()
    }

    /// Other code may come to lie in the chunks that start in this range.
    pub fn forget(&mut self, starts: Range<u32>) {
        self.histories.extract_if(starts.clone(), |_, _| true).for_each(drop);
        self.accounts.extract_if(starts.clone(), |_, _| true).for_each(drop);
        self.entries.extract_if(starts, |_, _| true).for_each(drop);
    }
}
