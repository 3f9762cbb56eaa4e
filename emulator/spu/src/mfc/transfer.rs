//! Moving bytes between local store and an effective address: guest memory, or another SPU.

use cellrig_memory::{Access, AccessError};

use super::{
    LINE,
    command::{Direction, check_transfer},
};
use crate::{FaultKind, Spu, interpreter::Core, local_store};

/// Raw SPU `n` appears at `RAW_BASE + n * WINDOW_SIZE`: its local store, then its registers.
pub const RAW_BASE: u32 = 0xe000_0000;
/// Likewise thread `n` of a group, to the other threads of that group.
pub const THREAD_BASE: u32 = 0xf000_0000;
pub const WINDOW_SIZE: u32 = 0x10_0000;

/// A transfer holds the SPU up for a cycle per quadword, so that a loop of them takes guest time.
const BYTES_PER_CYCLE: u32 = 16;
/// A get no larger than this may be a look at a flag.
const POLL_SIZE: u32 = 128;

impl Core<'_> {
    pub fn transfer(&mut self, direction: Direction, local: u32, address: u32, size: u32) -> Result<(), FaultKind> {
        check_transfer(local, address, size)?;
        self.stall((size / BYTES_PER_CYCLE).into());
        match direction {
            _ if size == 0 => return Ok(()),
            Direction::Get if size <= POLL_SIZE => self.polled(),
            Direction::Get => {}
            Direction::Put => self.wrote_outside(address, size),
        }
        if address > RAW_BASE - size {
            return self.transfer_with_spu(direction, local, address, size);
        }
        let needed = if direction == Direction::Put { Access::ReadWrite } else { Access::Read };
        let bytes = self.memory.mirrored(address, size as usize, needed)?;
        match direction {
            // SAFETY: the range was just checked, it is below every local store, and the borrow ends here.
            Direction::Get => self.receive(local, unsafe { &*bytes }),
            // SAFETY: likewise.
            Direction::Put => self.spu.store.read_mirrored(local, unsafe { &mut *bytes }),
        }
        Ok(())
    }

    /// Zeroes every line that a range touches. It takes the time, and has the effects, of a put.
    pub(super) fn zero_lines(&mut self, address: u32, size: u32) -> Result<(), FaultKind> {
        if size == 0 {
            return Ok(());
        }
        let (start, size) = (address & !(LINE - 1), (address % LINE + size).next_multiple_of(LINE));
        self.stall((size / BYTES_PER_CYCLE).into());
        self.wrote_outside(start, size);
        if start <= RAW_BASE - size {
            return Ok(self.memory.fill(start, size as usize, 0)?);
        }
        let offset = start % WINDOW_SIZE;
        let other = self.spu_at(start).filter(|_| offset + size <= local_store::SIZE);
        other.ok_or(AccessError { address, write: true })?.store.write_mirrored(offset, &vec![0; size as usize]);
        Ok(())
    }

    fn receive(&mut self, local: u32, mirrored: &[u8]) {
        if let Some(watch) = self.watch.as_mut().filter(|_| !self.spu.store.holds_mirrored(local, mirrored)) {
            watch.note_write(&self.spu.store, local, mirrored.len() as u32);
        }
        self.spu.store.write_mirrored(local, mirrored);
    }

    fn transfer_with_spu(
        &mut self,
        direction: Direction,
        local: u32,
        address: u32,
        size: u32,
    ) -> Result<(), FaultKind> {
        let refusal = AccessError { address, write: direction == Direction::Put };
        let mut bytes = vec![0; size as usize];
        self.spu.store.read_mirrored(local, &mut bytes);
        let other = self.spu_at(address).ok_or(refusal)?;
        let offset = address % WINDOW_SIZE;
        match (direction, bytes.as_mut_array::<4>()) {
            (Direction::Get, _) if offset + size <= local_store::SIZE => other.store.read_mirrored(offset, &mut bytes),
            (Direction::Put, _) if offset + size <= local_store::SIZE => other.store.write_mirrored(offset, &bytes),
            (Direction::Get, Some(word)) => *word = other.read_register(offset).ok_or(refusal)?.to_le_bytes(),
            (Direction::Put, Some(word)) => other.write_register(offset, u32::from_le_bytes(*word)).ok_or(refusal)?,
            _ => return Err(refusal.into()),
        }
        if direction == Direction::Get {
            self.receive(local, &bytes);
        }
        Ok(())
    }

    fn spu_at(&mut self, address: u32) -> Option<&mut Spu> {
        let (window, group) = (address - address % WINDOW_SIZE, self.spu.place.group);
        let mut spus = self.peers.iter_mut().flatten().map(Box::as_mut).chain([&mut *self.spu]);
        spus.find(|spu| spu.place.window == window && (spu.place.group.is_none() || spu.place.group == group))
    }
}
