//! A baseline unit: every instruction of one chunk.

use super::{Block, Checks, Link, Taken};
use crate::{
    Control, Destination, Effects,
    analysis::Module,
    runtime::{CHUNK_WORDS, chunk_start, word_index},
};
use cellrig_memory::Memory;
use serde::{Deserialize, Serialize};

const WORDS: usize = CHUNK_WORDS as usize;

#[derive(Serialize, Deserialize)]
pub struct Unit {
    pub start: u32,
    pub checks: Checks,
    /// The chunk, with zero for every word that is no instruction of it.
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    /// A bit for each word at which the unit can be entered.
    entries: Vec<u64>,
}

impl Unit {
    /// The chunk at `start`. With modules, it has their code and their entries. Without, it has every
    /// readable word, and each is an entry.
    pub fn new(memory: &Memory, start: u32, modules: Option<&[&Module]>, mut checks: Checks) -> Self {
        let (mut bytes, mut entries) = (vec![0; 4 * WORDS], vec![0; WORDS / 64]);
        let mut add_entry = |address: u32| entries[word_index(address) / 64] |= 1 << (word_index(address) % 64);
        let mut reached = false;
        for (place, pc) in bytes.as_chunks_mut().0.iter_mut().zip((0..CHUNK_WORDS).map(|index| start + 4 * index)) {
            let owner = modules.map(|modules| modules.iter().find(|module| module.contains(pc)));
            let instruction = checks.instruction(memory, pc).filter(|_| !matches!(owner, Some(None)));
            let (word, control) = instruction.map_or((0, Control::Illegal), |(word, effects)| (word, effects.control));
            // Whatever the previous instruction does not run into must be reached some other way.
            if !reached || checks.breakpoints || owner.flatten().is_none_or(|module| module.is_entry(pc)) {
                add_entry(pc);
            }
            if let Control::Branch { destination: Destination::Fixed(target), .. } = control
                && chunk_start(target) == start
            {
                add_entry(target);
            }
            reached = matches!(control, Control::Next | Control::Branch { conditional: true, link: false, .. });
            if control != Control::Illegal {
                *place = word.to_be_bytes();
                checks.rewrites |= memory.may_change(pc);
            }
        }
        Self { start, checks, bytes, entries }
    }

    fn words(&self) -> impl Iterator<Item = u32> {
        self.bytes.as_chunks().0.iter().map(|word| u32::from_be_bytes(*word))
    }

    fn is_entry(&self, index: usize) -> bool {
        self.entries[index / 64] >> (index % 64) & 1 != 0
    }

    pub fn instructions(&self) -> usize {
        self.words().filter(|&word| word != 0).count()
    }

    /// The addresses of the entries, in the order in which the compiled unit numbers them.
    pub fn entries(&self) -> impl Iterator<Item = u32> {
        let entries = self.words().enumerate().filter(|&(index, word)| word != 0 && self.is_entry(index));
        entries.map(|(index, _)| self.start + 4 * index as u32)
    }

    /// In address order.
    pub fn blocks(&self) -> Vec<Block> {
        let (mut blocks, mut controls) = (Vec::<Block>::new(), Vec::new());
        for (index, word) in self.words().enumerate().filter(|&(_, word)| word != 0) {
            let pc = self.start + 4 * index as u32;
            if self.is_entry(index) || controls.last() != Some(&Control::Next) {
                blocks.push(Block { start: pc, words: Vec::new(), taken: Taken::Jump(Link::Leave), next: Link::Leave });
                controls.push(Control::Next);
            }
            blocks.last_mut().expect("just pushed").words.push(word);
            *controls.last_mut().expect("just pushed") = Effects::of(word, pc).control;
        }
        let starts: Vec<_> = blocks.iter().map(|block| block.start).collect();
        let link = |address| starts.binary_search(&address).map_or(Link::Leave, Link::Block);
        for (block, control) in blocks.iter_mut().zip(controls) {
            // A call always leaves, so that it finds its callee's optimized code.
            if let Control::Branch { destination: Destination::Fixed(target), link: false, .. } = control {
                block.taken = Taken::Jump(link(target));
            }
            if matches!(control, Control::Next | Control::Branch { conditional: true, .. }) {
                block.next = link(block.end());
            }
        }
        blocks
    }
}
