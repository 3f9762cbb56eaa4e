//! MFC commands, and the rules that make one valid.

use crate::FaultKind;

pub const MAX_SIZE: u32 = 0x4000;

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
    /// From the values of the five parameter registers.
    pub fn decode(opcode: u32, [local, high, address, size, tag]: [u32; 5]) -> Result<Self, FaultKind> {
        let modifier = [Order::Free, Order::Barrier, Order::Fence].get(opcode as usize & 3).copied();
        let (action, order) = match (opcode & !3, modifier) {
            (0x20 | 0x30 | 0xa0, Some(order)) => (Action::Transfer(Direction::Put), order),
            (0x24 | 0x34, Some(order)) => (Action::List(Direction::Put), order),
            (0x40, Some(order)) => (Action::Transfer(Direction::Get), order),
            (0x44, Some(order)) => (Action::List(Direction::Get), order),
            _ => match opcode {
                0xd0 => (Action::Reserve, Order::Free),
                0xb4 => (Action::PutConditional, Order::Free),
                0xb0 => (Action::PutUnconditional, Order::Free),
                0xb8 => (Action::PutLine, Order::Fence),
                0x89 => (Action::Zero, Order::Fence),
                0xc0 => (Action::Nothing, Order::Global),
                0xc8 | 0xcc => (Action::Nothing, Order::Barrier),
                0x80 | 0x81 | 0x8d | 0x8f => (Action::Nothing, Order::Free),
                _ => return Err(FaultKind::Command(opcode)),
            },
        };
        let command = Self { action, order, local, address, size: size & 0xffff, tag: tag & 0xffff, stalled: false };
        let is_signal = opcode & !3 == 0xa0;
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
