//! How a run ends.

use serde::{Deserialize, Serialize};
use std::fmt;

/// How a run ended. Every field is the same in every engine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    Exited {
        status: i32,
    },
    /// The flip that the run was asked to stop at has happened.
    LastFrame {
        frames: u64,
    },
    Fault(Fault),
    /// The guest made a call that does not exist here. `call` is its name, or its number and library.
    Unimplemented {
        call: String,
        thread: String,
        caller: u32,
    },
    /// Every thread waits, and nothing is left that could wake one.
    Deadlock {
        threads: Vec<ThreadReport>,
    },
    Limit {
        limit: Limit,
        threads: Vec<ThreadReport>,
    },
    Breakpoint {
        thread: String,
        pc: u32,
        registers: String,
    },
}

/// Something that would have crashed the title on a console.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// A stable word that a case can expect: `read`, `write`, `execute`, `illegal-instruction`, `trap`...
    pub kind: String,
    pub address: Option<u32>,
    pub pc: Option<u32>,
    /// The thread or device that faulted.
    pub thread: String,
    /// The disassembled instruction, the call that was given a bad pointer, or the device's account.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Instructions,
    VirtualTime,
}

/// Where a thread stood when the run hung.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadReport {
    pub thread: String,
    pub pc: u32,
    /// `runs`, or what it waits for and who holds that.
    pub state: String,
}

impl Outcome {
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Exited { status: 0 } | Self::LastFrame { .. } | Self::Breakpoint { .. })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (headline, threads) = match self {
            Self::Exited { status } => return write!(f, "the guest exited with status {status}"),
            Self::LastFrame { frames } => return write!(f, "stopped at flip {frames}"),
            Self::Fault(fault) => return fault.fmt(f),
            Self::Unimplemented { call, thread, caller } => {
                return write!(f, "unimplemented call: {call}, from {caller:#010x} in {thread}");
            }
            Self::Breakpoint { thread, pc, registers } => {
                return write!(f, "breakpoint at {pc:#010x} in {thread}\n{registers}");
            }
            Self::Deadlock { threads } => ("deadlock: every thread waits", threads),
            Self::Limit { limit: Limit::Instructions, threads } => ("the instruction limit was reached", threads),
            Self::Limit { limit: Limit::VirtualTime, threads } => ("the guest time limit was reached", threads),
        };
        f.write_str(headline)?;
        threads.iter().try_for_each(|line| write!(f, "\n  {} at {:#010x} {}", line.thread, line.pc, line.state))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "guest fault: {}", self.kind)?;
        if let Some(address) = self.address {
            write!(f, ", address {address:#010x}")?;
        }
        if let Some(pc) = self.pc {
            write!(f, ", pc {pc:#010x}")?;
        }
        write!(f, ", in {}", self.thread)?;
        if !self.detail.is_empty() {
            write!(f, ": {}", self.detail)?;
        }
        Ok(())
    }
}
