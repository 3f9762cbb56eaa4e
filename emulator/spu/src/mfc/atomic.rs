//! Lock-line reservations.
//!
//! An SPU's write to a line ends every reservation on it. The PPU's writes are not seen as they happen,
//! but it never runs during a turn, so comparing the line with the copy taken by `getllar` finds them.
//! That would miss a change that is undone, so the system also tells of the PPU's conditional stores.

use super::command::Direction;
use crate::{FaultKind, Spu, events, interpreter::Core};

pub const LINE: u32 = 128;

const PUT_SUCCEEDED: u32 = 0;
const PUT_FAILED: u32 = 1;
const PUT_UNCONDITIONAL_DONE: u32 = 2;
const RESERVED: u32 = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reservation {
    address: u32,
    /// `None` for a line in another SPU's thread, which only SPUs can write.
    copy: Option<[u8; LINE as usize]>,
}

impl Spu {
    pub(crate) fn lose_reservation_if(&mut self, is_written: impl Fn(u32) -> bool) {
        if self.io.mfc.reservation.take_if(|held| is_written(held.address)).is_some() {
            self.io.events.raise(events::RESERVATION_LOST);
        }
    }
}

impl Core<'_> {
    pub(super) fn reserve(&mut self, local: u32, address: u32) -> Result<(), FaultKind> {
        self.check_reservation();
        self.move_line(Direction::Get, local, address)?;
        let address = address & !(LINE - 1);
        self.spu.io.mfc.reservation = Some(Reservation { address, copy: self.line(address) });
        self.spu.io.mfc.atomic_status = Some(RESERVED);
        Ok(())
    }

    pub(super) fn put_conditional(&mut self, local: u32, address: u32) -> Result<(), FaultKind> {
        self.check_reservation();
        let held = self.spu.io.mfc.reservation.take().is_some_and(|held| held.address == address & !(LINE - 1));
        if held {
            self.move_line(Direction::Put, local, address)?;
        }
        self.spu.io.mfc.atomic_status = Some(if held { PUT_SUCCEEDED } else { PUT_FAILED });
        Ok(())
    }

    pub(super) fn put_unconditional(&mut self, local: u32, address: u32) -> Result<(), FaultKind> {
        self.spu.io.mfc.atomic_status = Some(PUT_UNCONDITIONAL_DONE);
        self.move_line(Direction::Put, local, address)
    }

    pub(super) fn move_line(&mut self, direction: Direction, local: u32, address: u32) -> Result<(), FaultKind> {
        self.transfer(direction, local & !(LINE - 1), address & !(LINE - 1), LINE)
    }

    pub fn check_reservation(&mut self) {
        if self.spu.io.mfc.reservation.as_ref().is_some_and(|held| self.line(held.address) != held.copy) {
            self.spu.lose_reservation_if(|_| true);
        }
    }

    /// An SPU gives its own reservation up without an event.
    pub(super) fn wrote_outside(&mut self, address: u32, size: u32) {
        let touches = |line: u32| line.wrapping_sub(address & !(LINE - 1)) < address % LINE + size;
        self.ppu_reservation.take_if(|reserved| touches(*reserved & !(LINE - 1)));
        self.spu.io.mfc.reservation.take_if(|held| touches(held.address));
        self.peers.iter_mut().flatten().for_each(|peer| peer.lose_reservation_if(touches));
        self.watch.iter_mut().for_each(|watch| watch.effects = true);
    }

    fn line(&self, address: u32) -> Option<[u8; LINE as usize]> {
        self.memory.get(cellrig_memory::Ptr::new(address)).ok()
    }
}
