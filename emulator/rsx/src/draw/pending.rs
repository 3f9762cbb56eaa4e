//! The vertices that arrive between a begin and an end.

use super::assembly::{RESTART_MARK, Topology};
use crate::{
    Fault,
    method::{ARRAY_BASE_INDEX, RESTART, RESTART_INDEX},
    registers::{ATTRIBUTES, Registers},
};

/// Vertex indices have twenty bits.
pub const MAX_VERTICES: usize = 1 << 20;
const INDEX_MASK: u32 = MAX_VERTICES as u32 - 1;
const MAX_ELEMENTS: usize = 1 << 23;
const MAX_IMMEDIATE: usize = 1 << 18;

pub const TOO_MANY_VERTICES: Fault = Fault::Stream("gives too many vertices for one draw");

#[derive(Default)]
pub struct Pending {
    topology: Option<Topology>,
    /// Conditional rendering found that nothing is to be drawn.
    pub suppressed: bool,
    pub indices: Vec<u32>,
    pub inline: Vec<u32>,
    pub immediate: Vec<[[f32; 4]; ATTRIBUTES]>,
}

impl Pending {
    pub fn topology(&self) -> Option<Topology> {
        self.topology
    }

    pub fn is_empty(&self) -> bool {
        self.indices.is_empty() && self.inline.is_empty() && self.immediate.is_empty()
    }

    pub fn begin(&mut self, number: u32) -> Result<(), Fault> {
        self.end();
        self.topology = Some(Topology::from_number(number)?);
        Ok(())
    }

    pub fn end(&mut self) {
        self.topology = None;
        self.indices.clear();
        self.inline.clear();
        self.immediate.clear();
    }

    fn check(&self) -> Result<(), Fault> {
        if self.topology.is_none() {
            Err(Fault::Stream("gives vertices outside a begin and an end"))
        } else if self.indices.len().max(self.inline.len()) > MAX_ELEMENTS || self.immediate.len() > MAX_IMMEDIATE {
            Err(TOO_MANY_VERTICES)
        } else {
            Ok(())
        }
    }

    pub fn add_run(&mut self, first: u32, count: u32) -> Result<(), Fault> {
        self.indices.extend((first..first + count).map(|index| index & INDEX_MASK));
        self.check()
    }

    pub fn add_indices(&mut self, registers: &Registers, indices: impl Iterator<Item = u32>) -> Result<(), Fault> {
        let (restart, base) = (registers.on(RESTART).then(|| registers[RESTART_INDEX]), registers[ARRAY_BASE_INDEX]);
        let element = |index| if Some(index) == restart { RESTART_MARK } else { index.wrapping_add(base) & INDEX_MASK };
        self.indices.extend(indices.map(element));
        self.check()
    }

    pub fn add_inline(&mut self, word: u32) -> Result<(), Fault> {
        self.inline.push(word);
        self.check()
    }

    /// Setting attribute 0 makes a vertex, but only inside a draw.
    pub fn add_immediate(&mut self, registers: &Registers) -> Result<(), Fault> {
        if self.topology.is_none() {
            return Ok(());
        }
        self.immediate.push(registers.attributes);
        self.check()
    }
}
