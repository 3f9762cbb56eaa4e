//! What an SPU reports to the system that runs it.

use cellrig_memory::AccessError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// `stop` ran, with this code. The SPU is stopped after the instruction.
    Stopped(u16),
    /// A word is in the outbound interrupt mailbox.
    InterruptMail,
    /// The SPU is stopped at the instruction.
    Fault(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub pc: u32,
    pub instruction: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    #[error("invalid SPU instruction")]
    Instruction,
    #[error("SPU halt")]
    Halt,
    #[error("invalid SPU channel: {} channel {channel}", if *.write { "write to" } else { "read from" })]
    Channel { channel: u32, write: bool },
    #[error("invalid MFC command {0:#04x}")]
    Command(u32),
    #[error("invalid DMA tag {0}")]
    Tag(u32),
    #[error("invalid DMA tag update request {0}")]
    TagUpdate(u32),
    #[error("invalid DMA size {0:#x}")]
    Size(u32),
    #[error("misaligned DMA of {size:#x} bytes between local store {local:#07x} and {address:#010x}")]
    Alignment { local: u32, address: u32, size: u32 },
    #[error("invalid DMA address {0:#x}")]
    Segment(u64),
    #[error("invalid DMA address: {0}")]
    Storage(#[from] AccessError),
}

impl FaultKind {
    /// The effective address at fault, if there is one.
    pub fn address(self) -> Option<u32> {
        match self {
            Self::Alignment { address, .. } | Self::Storage(AccessError { address, .. }) => Some(address),
            Self::Segment(address) => Some(address as u32),
            _ => None,
        }
    }
}
