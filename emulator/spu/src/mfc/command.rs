//! MFC commands, and the rules that make one valid.

use crate::FaultKind;

pub const MAX_SIZE: u32 = 0x4000;

/// The architecture's mnemonics.
pub mod opcode {
    pub const PUT: u32 = 0x20;
    pub const PUTL: u32 = 0x24;
    pub const PUTS: u32 = 0x28;
    pub const PUTR: u32 = 0x30;
    pub const PUTRL: u32 = 0x34;
    pub const GET: u32 = 0x40;
    pub const GETL: u32 = 0x44;
    pub const GETS: u32 = 0x48;
    pub const SDCRT: u32 = 0x80;
    pub const SDCRTST: u32 = 0x81;
    pub const SDCRZ: u32 = 0x89;
    pub const SDCRST: u32 = 0x8d;
    pub const SDCRF: u32 = 0x8f;
    pub const SNDSIG: u32 = 0xa0;
    pub const PUTLLUC: u32 = 0xb0;
    pub const PUTLLC: u32 = 0xb4;
    pub const PUTQLLUC: u32 = 0xb8;
    pub const BARRIER: u32 = 0xc0;
    pub const EIEIO: u32 = 0xc8;
    pub const SYNC: u32 = 0xcc;
    pub const GETLLAR: u32 = 0xd0;

    /// The bits that add a barrier or a fence to a transfer.
    pub const ORDER: u32 = 3;
}

/// The registers that describe a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Parameters {
    pub local: u32,
    /// The two halves of the effective address.
    pub high: u32,
    pub address: u32,
    pub size: u32,
    pub tag: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// Into local store.
    Get,
    Put,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Transfer(Direction),
    List(Direction),
    /// `getllar`, `putllc` and `putlluc`, which bypass the queue.
    Reserve,
    PutConditional,
    PutUnconditional,
    /// `putqlluc`.
    PutLine,
    /// `sdcrz`.
    Zero,
    /// The ordering commands and the cache hints, which move no data.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Order {
    Free,
    /// Waits for the earlier commands with its tag.
    Fence,
    /// So do the later commands with its tag.
    Barrier,
    /// It and all later commands wait for all earlier ones.
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Command {
    pub action: Action,
    pub order: Order,
    pub local: u32,
    /// The effective address; for a list, the local address of its next element.
    pub address: u32,
    /// Bytes to move; for a list, the bytes of it that are left.
    pub size: u32,
    pub tag: u32,
    /// A list that waits for its stall to be acknowledged.
    pub stalled: bool,
}

impl Command {
    pub fn decode(opcode: u32, parameters: Parameters) -> Result<Self, FaultKind> {
        use opcode::*;
        let Parameters { local, high, address, size, tag } = parameters;
        let modifier = [Order::Free, Order::Barrier, Order::Fence].get((opcode & ORDER) as usize).copied();
        let (action, order) = match (opcode & !ORDER, modifier) {
            (PUT | PUTR | SNDSIG, Some(order)) => (Action::Transfer(Direction::Put), order),
            (PUTL | PUTRL, Some(order)) => (Action::List(Direction::Put), order),
            (GET, Some(order)) => (Action::Transfer(Direction::Get), order),
            (GETL, Some(order)) => (Action::List(Direction::Get), order),
            _ => match opcode {
                GETLLAR => (Action::Reserve, Order::Free),
                PUTLLC => (Action::PutConditional, Order::Free),
                PUTLLUC => (Action::PutUnconditional, Order::Free),
                PUTQLLUC => (Action::PutLine, Order::Fence),
                SDCRZ => (Action::Zero, Order::Fence),
                BARRIER => (Action::Nothing, Order::Global),
                EIEIO | SYNC => (Action::Nothing, Order::Barrier),
                SDCRT | SDCRTST | SDCRST | SDCRF => (Action::Nothing, Order::Free),
                _ => return Err(FaultKind::Command(opcode)),
            },
        };
        let command = Self { action, order, local, address, size: size & 0xffff, tag: tag & 0xffff, stalled: false };
        let is_signal = opcode & !ORDER == SNDSIG;
        match action {
            _ if high != 0 && action != Action::Nothing => {
                Err(FaultKind::Segment(u64::from(high) << 32 | u64::from(address)))
            }
            _ if command.tag > 31 && !command.is_immediate() => Err(FaultKind::Tag(command.tag)),
            _ if is_signal && command.size != 4 => Err(FaultKind::Size(command.size)),
            Action::List(_) | Action::Zero if command.size > MAX_SIZE => Err(FaultKind::Size(command.size)),
            Action::List(_) if !command.size.is_multiple_of(8) => Err(FaultKind::Size(command.size)),
            Action::List(_) if !address.is_multiple_of(8) => Err(FaultKind::Alignment { local, address, size }),
            _ => Ok(command),
        }
    }

    pub fn is_immediate(&self) -> bool {
        matches!(self.action, Action::Reserve | Action::PutConditional | Action::PutUnconditional)
    }

    /// Whether it may not start before `earlier`, which is still queued, has finished.
    pub fn waits_for(&self, earlier: &Self) -> bool {
        let same_tag = self.tag == earlier.tag;
        // A barrier that has begun has nothing left before it, and orders nothing after itself.
        let behind_barrier = same_tag && earlier.order == Order::Barrier && !earlier.stalled;
        self.order.max(earlier.order) == Order::Global || same_tag && self.order != Order::Free || behind_barrier
    }
}

/// A transfer is 1, 2, 4 or 8 naturally aligned bytes at the same place in a quadword, or whole quadwords.
pub fn check_transfer(local: u32, address: u32, size: u32) -> Result<(), FaultKind> {
    if size > MAX_SIZE || !(matches!(size, 1 | 2 | 4 | 8) || size.is_multiple_of(16)) {
        Err(FaultKind::Size(size))
    } else if size != 0 && (local % 16 != address % 16 || !address.is_multiple_of(size.min(16))) {
        Err(FaultKind::Alignment { local, address, size })
    } else {
        Ok(())
    }
}
