//! What a guest did that stops it.

use crate::{Effects, MemoryAccess, disassemble};
use cellrig_memory::Memory;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    Read,
    Write,
    Execute,
    Alignment,
    IllegalInstruction,
    Trap,
}

/// The same in every engine. The registers that go with it are exact only in the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub address: u32,
    pub pc: u32,
    /// The word at `pc`, if that is readable.
    pub instruction: Option<u32>,
}

impl Fault {
    pub(crate) fn new(memory: &Memory, kind: FaultKind, address: u32, pc: u32) -> Self {
        Self { kind, address, pc, instruction: memory.read_u32(pc).ok() }
    }

    /// From the byte at which the host faulted. Memory is mirrored, so that is the access's last.
    pub(crate) fn of_access(memory: &Memory, last: u32, pc: u32) -> Self {
        let word = memory.read_u32(pc).unwrap_or_default();
        // Only strings run natively and touch memory. They go by bytes, and a store has bit 8 set.
        let string = MemoryAccess { size: 1, write: word & 0x100 != 0 };
        let MemoryAccess { size, write } = Effects::of(word, pc).access.unwrap_or(string);
        let address = if size == 16 { last & !15 } else { last.wrapping_sub(size - 1) };
        Self::new(memory, if write { FaultKind::Write } else { FaultKind::Read }, address, pc)
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "bad read",
            Self::Write => "bad write",
            Self::Execute => "bad jump",
            Self::Alignment => "misaligned access",
            Self::IllegalInstruction => "illegal instruction",
            Self::Trap => "trap",
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} at {:#010x}, pc {:#010x}", self.kind, self.address, self.pc)?;
        self.instruction.map_or(Ok(()), |word| write!(f, ": {word:08x} {}", disassemble(word, self.pc)))
    }
}
