//! What to compile, as plain data. The translator sees nothing else, so a plan's hash is its cache key.

mod explorer;
mod region;
mod unit;

pub use region::Region;
pub use unit::Unit;

use crate::{Control, Effects, check::Planted, runtime::CHUNK_WORDS, translate};
use cellrig_jit::{Ir, Level, Recipe};
use cellrig_memory::Memory;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Guest compilers have done the heavy work, and the translator builds SSA form itself.
/// `instcombine` is left out: its canonical form of a mirrored address costs a host register.
const PASSES: &str = "early-cse,instsimplify,simplifycfg,adce";

#[derive(Serialize, Deserialize)]
pub struct Plan(pub(crate) Piece);

#[derive(Serialize, Deserialize)]
pub enum Piece {
    /// The few functions that connect optimized code with Rust.
    Glue,
    Baseline(Unit),
    Optimized(Region),
}

/// What compiled code must check as it runs.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Checks {
    /// The code is in writable memory, so each word is compared before it runs.
    pub rewrites: bool,
    /// A word access may reach a device.
    pub devices: bool,
    /// Each instruction looks for a breakpoint.
    pub breakpoints: bool,
    pub planted: Option<Planted>,
}

impl Checks {
    /// The word at `pc` as it is to be compiled, and its effects, if it is an instruction.
    pub fn instruction(self, memory: &Memory, pc: u32) -> Option<(u32, Effects)> {
        let word = Planted::misread(self.planted, memory.read_u32(pc).ok()?);
        Some((word, Effects::of(word, pc))).filter(|(_, effects)| effects.control != Control::Illegal)
    }
}

/// Straight code, and where it leads. Only its last word may branch or be a system call.
#[derive(Clone, Serialize, Deserialize)]
pub struct Block {
    pub start: u32,
    pub words: Vec<u32>,
    pub taken: Taken,
    /// What follows the last word, once a call or system call has returned or if no branch is taken.
    pub next: Link,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Link {
    /// An index into the same list of blocks.
    Block(usize),
    /// To code outside the plan.
    Leave,
}

/// What a taken branch does.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Taken {
    Jump(Link),
    Call,
    Return,
    /// For a block with no words, which jumps by the count register: the blocks that it probably goes to.
    Switch(Vec<usize>),
}

impl Block {
    pub fn end(&self) -> u32 {
        self.start + 4 * self.words.len() as u32
    }
}

impl Plan {
    /// The guest addresses that it was made from lie within this.
    pub(crate) fn span(&self) -> Range<u32> {
        match &self.0 {
            Piece::Glue => 0..0,
            Piece::Baseline(unit) => unit.start..unit.start + 4 * CHUNK_WORDS,
            Piece::Optimized(region) => region.span(),
        }
    }

    /// Bytes of guest instructions that it compiles.
    pub(crate) fn guest_bytes(&self) -> u64 {
        match &self.0 {
            Piece::Glue => 0,
            Piece::Baseline(unit) => 4 * unit.instructions() as u64,
            Piece::Optimized(region) => region.blocks.iter().map(|block| 4 * block.words.len() as u64).sum(),
        }
    }
}

impl Recipe for Plan {
    const KIND: &'static str = "ppu";

    fn label(&self) -> String {
        match &self.0 {
            Piece::Glue => "glue".into(),
            Piece::Baseline(unit) => format!("baseline-{:08x}", unit.start),
            Piece::Optimized(region) => format!("optimized-{:08x}", region.entry()),
        }
    }

    fn level(&self) -> Level {
        if matches!(self.0, Piece::Baseline(_)) { Level::Baseline } else { Level::Optimized(PASSES) }
    }

    fn build(&self, ir: Ir<'_>) {
        match &self.0 {
            Piece::Glue => translate::glue(ir),
            Piece::Baseline(unit) => translate::baseline(ir, unit),
            Piece::Optimized(region) => translate::optimized(ir, region),
        }
    }
}
