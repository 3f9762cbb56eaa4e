//! Structured control flow for sixteen lanes at once.
//!
//! Blocks keep their order, and each runs for the lanes that are waiting for it, so a forward branch
//! needs no structure at all. Backward branches become nested loops, each of which repeats while a lane
//! waits for its first block. This holds for any graph, reducible or not.

use std::fmt;

use super::{Declined, flow::Graph};

/// Four times the hardware's limit for loops. It bounds the number of phis for each instruction.
const MAX_LOOP_DEPTH: usize = 16;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// `converged` says that all lanes run the block, once.
    Block {
        index: u32,
        converged: bool,
    },
    Loop {
        first: u32,
        last: u32,
    },
    EndLoop,
}

#[derive(Default)]
pub struct Structure {
    pub steps: Vec<Step>,
    /// For each block that starts a loop, the last block of that loop.
    loop_ends: Vec<Option<u32>>,
}

impl Structure {
    pub fn build(&mut self, graph: &Graph) -> Result<(), Declined> {
        self.find_loops(graph)?;
        self.steps.clear();
        let mut open = Vec::new();
        // The furthest block that a lane may have gone ahead to.
        let mut horizon = 0;
        for (index, block) in (0..).zip(&graph.blocks) {
            if let Some(last) = self.loop_ends[index as usize] {
                self.steps.push(Step::Loop { first: index, last });
                open.push(last);
            }
            self.steps.push(Step::Block { index, converged: open.is_empty() && horizon <= index as usize });
            horizon = block.successors().chain(block.may_end.then_some(usize::MAX)).fold(horizon, usize::max);
            while open.pop_if(|last| *last == index).is_some() {
                self.steps.push(Step::EndLoop);
            }
        }
        Ok(())
    }

    fn find_loops(&mut self, graph: &Graph) -> Result<(), Declined> {
        let ends = &mut self.loop_ends;
        ends.clear();
        ends.resize(graph.blocks.len(), None);
        for (index, block) in graph.blocks.iter().enumerate() {
            block.successors().filter(|&target| target <= index).for_each(|target| ends[target] = Some(index as u32));
        }
        // A loop that starts inside another stretches that one to hold it.
        let mut open: Vec<usize> = Vec::new();
        for first in 0..ends.len() {
            let Some(last) = ends[first] else { continue };
            open.retain(|&outer| ends[outer] >= Some(first as u32));
            open.iter().for_each(|&outer| ends[outer] = ends[outer].max(Some(last)));
            open.push(first);
            if open.len() > MAX_LOOP_DEPTH {
                return Err(Declined::TooDeep);
            }
        }
        Ok(())
    }
}

impl fmt::Display for Structure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut indent = 2;
        for step in &self.steps {
            match step {
                Step::Block { index, converged } => {
                    writeln!(f, "{:indent$}block {index}{}", "", if *converged { "" } else { ", masked" })?
                }
                Step::Loop { .. } => {
                    writeln!(f, "{:indent$}loop {{", "")?;
                    indent += 2;
                }
                Step::EndLoop => {
                    indent -= 2;
                    writeln!(f, "{:indent$}}}", "")?;
                }
            }
        }
        Ok(())
    }
}
