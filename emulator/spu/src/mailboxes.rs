//! Mailboxes and signal registers: the channels whose other end is outside the SPU.

use crate::{Spu, events};

pub const INBOX_DEPTH: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mailboxes {
    /// Oldest first.
    inbound: [Option<u32>; INBOX_DEPTH],
    pub outbound: Option<u32>,
    pub interrupt: Option<u32>,
    pub signals: [Option<u32>; 2],
}

impl Mailboxes {
    pub fn unread(&self) -> usize {
        self.inbound.iter().flatten().count()
    }

    pub fn read(&mut self) -> Option<u32> {
        self.inbound.rotate_left(1);
        self.inbound[INBOX_DEPTH - 1].take()
    }
}

impl Spu {
    /// Writing a full mailbox replaces its newest entry.
    pub fn send_mail(&mut self, value: u32) {
        let unread = self.io.mailboxes.unread();
        if unread == 0 {
            self.io.events.raise(events::INBOUND_MAIL);
        }
        self.io.mailboxes.inbound[unread.min(INBOX_DEPTH - 1)] = Some(value);
    }

    pub fn has_unread_mail(&self) -> bool {
        self.io.mailboxes.unread() > 0
    }

    pub fn take_mail(&mut self) -> Option<u32> {
        self.io.mailboxes.outbound.take().inspect(|_| self.io.events.raise(events::MAILBOX_FREE))
    }

    pub fn has_interrupt_mail(&self) -> bool {
        self.io.mailboxes.interrupt.is_some()
    }

    pub fn take_interrupt_mail(&mut self) -> Option<u32> {
        self.io.mailboxes.interrupt.take().inspect(|_| self.io.events.raise(events::INTERRUPT_MAILBOX_FREE))
    }

    /// Writes the second signal register, or the first.
    pub fn signal(&mut self, second: bool, value: u32) {
        let index = usize::from(second);
        let merges = self.signal_modes >> index & 1 != 0;
        let register = &mut self.io.mailboxes.signals[index];
        if register.is_none() {
            self.io.events.raise(events::SIGNALS[index]);
        }
        *register = Some(value | register.filter(|_| merges).unwrap_or(0));
    }
}
