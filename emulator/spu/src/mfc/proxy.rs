//! The MFC's second queue, for commands from outside the SPU. It takes neither lists nor atomic commands.

use super::command::{Action, Command, Parameters, opcode};
use crate::{FaultKind, interpreter::Core};

const QUEUE_DEPTH: usize = 8;
/// In the queue's status.
const QUEUE_EMPTY: u32 = 1 << 31;
/// A command's status.
const QUEUE_OVERFLOWED: u32 = 2;
/// In an opcode: start the SPU afterwards.
const THEN_START: u32 = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Proxy {
    pub parameters: Parameters,
    pub command_status: u32,
    pub query_mask: u32,
    pub query_type: u32,
    /// Opcodes with their parameters.
    queue: Vec<(u32, Parameters)>,
}

impl Proxy {
    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn enqueue(&mut self, opcode: u32) {
        if self.queue.len() == QUEUE_DEPTH {
            self.command_status = QUEUE_OVERFLOWED;
        } else {
            self.queue.push((opcode, self.parameters));
            (self.command_status, self.parameters.high) = (0, 0);
        }
    }

    pub fn queue_status(&self) -> u32 {
        (QUEUE_DEPTH - self.queue.len()) as u32 | if self.is_idle() { QUEUE_EMPTY } else { 0 }
    }

    pub fn complete_tags(&self) -> u32 {
        self.queue.iter().fold(self.query_mask, |tags, (_, parameters)| tags & !1u32.wrapping_shl(parameters.tag))
    }
}

impl Core<'_> {
    pub fn drain_proxy(&mut self) -> Result<(), FaultKind> {
        for (code, parameters) in std::mem::take(&mut self.spu.io.proxy.queue) {
            let starts = matches!(code & !opcode::ORDER, opcode::PUTS | opcode::GETS);
            let mut command = Command::decode(if starts { code & !THEN_START } else { code }, parameters)?;
            if !matches!(command.action, Action::Transfer(_) | Action::Nothing) {
                return Err(FaultKind::Command(code));
            }
            self.perform(&mut command)?;
            if starts {
                self.spu.start();
            }
        }
        Ok(())
    }
}
