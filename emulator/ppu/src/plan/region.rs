//! An optimized region: what can be reached from one entry without a call, which is usually a whole
//! guest function, with small leaf functions copied in.

use super::{Block, Checks, explorer::explore};
use crate::analysis::Module;
use cellrig_memory::Memory;
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Serialize, Deserialize)]
pub struct Region {
    pub checks: Checks,
    /// The first is the entry.
    pub blocks: Vec<Block>,
    /// The fixed addresses that it calls or leaves to.
    pub exits: Vec<u32>,
}

impl Region {
    /// LLVM's time and memory grow faster than a function does, so a region stops growing at the cost of
    /// this many ordinary instructions.
    pub const LIMIT: usize = 12_000;

    /// The region from `entry`, which must be an instruction, cut off after about `limit` of them.
    pub fn new(memory: &Memory, module: Option<&Module>, entry: u32, limit: usize, mut checks: Checks) -> Self {
        checks.rewrites = memory.may_change(entry);
        explore(memory, module, entry, limit, checks)
    }

    pub fn entry(&self) -> u32 {
        self.blocks[0].start
    }

    /// From its lowest instruction to its highest.
    pub fn span(&self) -> Range<u32> {
        let blocks = self.blocks.iter().filter(|block| !block.words.is_empty());
        blocks.fold(self.entry()..self.entry(), |span, block| span.start.min(block.start)..span.end.max(block.end()))
    }
}
