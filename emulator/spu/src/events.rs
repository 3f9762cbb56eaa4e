//! The event facility and the decrementer.

pub const TAG_GROUP: u32 = 0x1;
pub const LIST_STALLED: u32 = 0x2;
pub const QUEUE_VACANCY: u32 = 0x8;
pub const INBOUND_MAIL: u32 = 0x10;
pub const DECREMENTER: u32 = 0x20;
pub const INTERRUPT_MAILBOX_FREE: u32 = 0x40;
pub const MAILBOX_FREE: u32 = 0x80;
pub const SIGNALS: [u32; 2] = [0x200, 0x100];
pub const RESERVATION_LOST: u32 = 0x400;
pub const MULTISOURCE_SYNC: u32 = 0x1000;

/// The decrementer counts at the time base's rate.
const CYCLES_PER_TICK: u64 = 40;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Events {
    pending: u32,
    mask: u32,
    /// The count of `SPU_RdEventStat`, which is also the interrupt line.
    pub signalled: bool,
    decrementer: Decrementer,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Decrementer {
    /// Its value at tick zero, or its constant value when stopped.
    origin: u32,
    stopped: bool,
    /// The tick at which its top bit next turns on, once it has been written.
    due: Option<u64>,
}

impl Events {
    pub fn raise(&mut self, events: u32) {
        self.signalled |= events & !self.pending & self.mask != 0;
        self.pending |= events;
    }

    pub fn mask(&self) -> u32 {
        self.mask
    }

    pub fn set_mask(&mut self, mask: u32) {
        self.mask = mask;
        self.signalled |= self.pending & mask != 0;
    }

    /// Acknowledging the decrementer while its event is masked off also stops it.
    pub fn acknowledge(&mut self, events: u32, now: u64) {
        if events & !self.mask & DECREMENTER != 0 {
            self.decrementer = Decrementer { origin: self.decrementer(now), stopped: true, due: None };
        }
        self.pending &= !events;
        self.signalled |= self.pending & self.mask != 0;
    }

    pub fn take_status(&mut self) -> Option<u32> {
        std::mem::take(&mut self.signalled).then_some(self.pending & self.mask)
    }

    pub fn decrementer(&self, now: u64) -> u32 {
        let ticks = if self.decrementer.stopped { 0 } else { now / CYCLES_PER_TICK };
        self.decrementer.origin.wrapping_sub(ticks as u32)
    }

    pub fn set_decrementer(&mut self, value: u32, now: u64) {
        let tick = now / CYCLES_PER_TICK;
        let due = Some(tick + u64::from(value) + 1);
        self.decrementer = Decrementer { origin: value.wrapping_add(tick as u32), stopped: false, due };
    }

    /// Raises the decrementer's event if its time has come.
    pub fn advance(&mut self, now: u64) {
        while let Some(due) = self.decrementer.due.filter(|&due| due <= now / CYCLES_PER_TICK) {
            self.decrementer.due = Some(due + (1 << 32));
            self.raise(DECREMENTER);
        }
    }

    /// The cycle at which time alone will signal an event.
    pub fn alarm(&self) -> Option<u64> {
        self.decrementer.due.filter(|_| self.mask & !self.pending & DECREMENTER != 0).map(|due| due * CYCLES_PER_TICK)
    }
}
