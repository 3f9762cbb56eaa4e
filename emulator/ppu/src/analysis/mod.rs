//! Finds where a module's code can be entered, in layers: what the loader knows, descriptors and other
//! pointers in data, direct branches, and jump tables. The rest is swept up when a unit is planned.
//!
//! Nothing rests on it being right. A missed entry is interpreted until it has been compiled, and a
//! false one costs a little code. What is kept is two bits for each word.

mod addresses;
mod tables;

pub use tables::jump_targets;

use crate::{Instruction, Op};
use addresses::Addresses;
use cellrig_memory::{Access, Memory};
use std::{collections::BTreeSet, ops::Range};

/// No branch or table entry that a compiler writes for one function goes further than this.
const FUNCTION_REACH: u32 = 1 << 20;
const BCTR: u32 = 0x4e80_0420;
const SC: u32 = 0x4400_0002;
/// The upper half of `li r11, NUMBER`.
const LOAD_R11: u32 = 0x3960;
// Primary opcodes, which are quicker to test in a whole title than to decode.
const B: u32 = Op::B.row().opcode >> 26;
const BC: u32 = Op::Bc.row().opcode >> 26;

/// A module, as the loader knows it.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// Executable sections, or segments if it has none. No two overlap.
    pub ranges: Vec<Range<u32>>,
    /// Where functions are known to start.
    pub functions: Vec<u32>,
    /// Its other loaded bytes, which are searched for pointers to code.
    pub data: Vec<Range<u32>>,
}

pub struct Module {
    pub ranges: Vec<Range<u32>>,
    /// Of the code's addresses and bytes.
    pub hash: blake3::Hash,
    /// The numbers that are put in r11 shortly before an `sc`.
    pub system_calls: BTreeSet<u16>,
    functions: Addresses,
    /// Every place that something other than the previous instruction leads to.
    entries: Addresses,
}

impl Module {
    pub fn analyse(memory: &Memory, code: &Code) -> Self {
        let whole_words = |range: &Range<u32>| range.start.next_multiple_of(4)..range.end & !3;
        let mut ranges: Vec<_> =
            code.ranges.iter().map(whole_words).filter(|range| !bytes(memory, range).is_empty()).collect();
        ranges.sort_by_key(|range| range.start);
        let span =
            ranges.first().map_or(0, |first| first.start)..ranges.iter().map(|range| range.end).max().unwrap_or(0);
        let mut hasher = blake3::Hasher::new();
        for range in &ranges {
            hasher.update(&range.start.to_le_bytes()).update(bytes(memory, range));
        }
        let (functions, entries) = (Addresses::new(span.clone()), Addresses::new(span));
        let mut module = Self { ranges, hash: hasher.finalize(), system_calls: BTreeSet::new(), functions, entries };
        code.functions.iter().for_each(|&address| module.add_function(address));
        code.data.iter().for_each(|range| module.find_pointers(memory, &whole_words(range)));
        let indirect_jumps = module.follow_branches(memory);
        module.follow_tables(memory, &indirect_jumps);
        module
    }

    pub fn contains(&self, address: u32) -> bool {
        let before = self.ranges.partition_point(|range| range.start <= address);
        self.ranges[..before].last().is_some_and(|range| range.contains(&address))
    }

    pub fn is_entry(&self, address: u32) -> bool {
        self.entries.contains(address)
    }

    pub fn is_function(&self, address: u32) -> bool {
        self.functions.contains(address)
    }

    /// From the last function start at or before an address of the module to the next one.
    pub fn function_around(&self, address: u32) -> Range<u32> {
        let (after, limit) = (address + 4, address.saturating_add(FUNCTION_REACH).min(self.functions.span.end));
        let start = self.functions.within(address.saturating_sub(FUNCTION_REACH)..after).next_back();
        start.unwrap_or(address)..self.functions.within(after..limit).next().unwrap_or(limit)
    }

    pub fn overlaps(&self, range: &Range<u32>) -> bool {
        self.ranges.iter().any(|code| overlap(code, range))
    }

    pub fn lies_within(&self, range: &Range<u32>) -> bool {
        self.ranges.iter().all(|code| range.start <= code.start && code.end <= range.end)
    }

    fn add_function(&mut self, address: u32) {
        self.functions.insert(address);
        self.entries.insert(address);
    }

    /// A pointer to code is an entry. If a pointer to something else follows, as the TOC does in a
    /// descriptor, it is a function.
    fn find_pointers(&mut self, memory: &Memory, range: &Range<u32>) {
        let mut previous = 0;
        for (_, word) in words(memory, range) {
            self.entries.insert(word);
            if self.entries.span.contains(&previous)
                && !self.entries.span.contains(&word)
                && memory.access(word) != Access::Unmapped
            {
                self.functions.insert(previous);
            }
            previous = word;
        }
    }

    /// Returns the places of the indirect jumps.
    fn follow_branches(&mut self, memory: &Memory) -> Vec<u32> {
        let (mut indirect_jumps, mut number) = (Vec::new(), None);
        for (pc, word) in self.ranges.clone().iter().flat_map(|range| words(memory, range)) {
            let i = Instruction(word);
            match word >> 26 {
                B if i.rc() && i.target(6, pc) != pc + 4 => self.add_function(i.target(6, pc)),
                B => self.entries.insert(i.target(6, pc)),
                BC => self.entries.insert(i.target(16, pc)),
                // No instruction, so perhaps a pointer in constants that share the code's segment.
                0 => self.entries.insert(word),
                _ if word >> 16 == LOAD_R11 => number = Some(word as u16),
                _ if word == SC => self.system_calls.extend(number.take()),
                _ if word == BCTR => indirect_jumps.push(pc),
                _ => {}
            }
        }
        indirect_jumps
    }

    /// A function with a jump that has no table is made enterable at every instruction.
    fn follow_tables(&mut self, memory: &Memory, indirect_jumps: &[u32]) {
        let mut opened = 0..0;
        for &pc in indirect_jumps {
            match jump_targets(memory, pc) {
                Some(targets) => targets.into_iter().for_each(|target| self.entries.insert(target)),
                None if opened.contains(&pc) => {}
                None => {
                    opened = self.function_around(pc);
                    opened.clone().step_by(4).for_each(|address| self.entries.insert(address));
                }
            }
        }
    }
}

pub fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The host's view of a range, last byte first. It is empty unless all of the range is readable.
fn bytes<'a>(memory: &'a Memory, range: &Range<u32>) -> &'a [u8] {
    // SAFETY: no guest runs, and nothing is unmapped, while a module is analysed.
    memory.mirrored(range.start, range.len(), Access::Read).map_or(&[], |bytes| unsafe { &*bytes })
}

fn words<'a>(memory: &'a Memory, range: &Range<u32>) -> impl Iterator<Item = (u32, u32)> + use<'a> {
    let start = range.start;
    let words = bytes(memory, range).as_chunks().0.iter().rev().enumerate();
    words.map(move |(index, word)| (start + 4 * index as u32, u32::from_le_bytes(*word)))
}
