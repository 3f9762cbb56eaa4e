//! The SPU's side of its channels.

use std::ops::RangeInclusive;

use crate::{
    Event, FaultKind, events,
    interpreter::{Core, Pause},
    local_store::ADDRESS_MASK,
};

macro_rules! channels {
    ($($variant:ident $number:literal $name:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Channel { $($variant = $number,)* }

        impl Channel {
            #[inline]
            pub fn numbered(number: u32) -> Option<Self> {
                match number { $($number => Some(Self::$variant),)* _ => None }
            }

            pub fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

channels! {
    EventStatus 0 "SPU_RdEventStat";
    SetEventMask 1 "SPU_WrEventMask";
    AcknowledgeEvents 2 "SPU_WrEventAck";
    Signal1 3 "SPU_RdSigNotify1";
    Signal2 4 "SPU_RdSigNotify2";
    SetDecrementer 7 "SPU_WrDec";
    Decrementer 8 "SPU_RdDec";
    MultisourceSync 9 "MFC_WrMSSyncReq";
    EventMask 11 "SPU_RdEventMask";
    TagMask 12 "MFC_RdTagMask";
    MachineStatus 13 "SPU_RdMachStat";
    SetSrr0 14 "SPU_WrSRR0";
    Srr0 15 "SPU_RdSRR0";
    LocalAddress 16 "MFC_LSA";
    AddressHigh 17 "MFC_EAH";
    AddressLow 18 "MFC_EAL";
    Size 19 "MFC_Size";
    Tag 20 "MFC_TagID";
    Command 21 "MFC_Cmd";
    SetTagMask 22 "MFC_WrTagMask";
    TagUpdate 23 "MFC_WrTagUpdate";
    TagStatus 24 "MFC_RdTagStat";
    StallStatus 25 "MFC_RdListStallStat";
    AcknowledgeStall 26 "MFC_WrListStallAck";
    AtomicStatus 27 "MFC_RdAtomicStat";
    Outbox 28 "SPU_WrOutMbox";
    Inbox 29 "SPU_RdInMbox";
    InterruptOutbox 30 "SPU_WrOutIntrMbox";
    Bookmark 69 "SPU_Set_Bkmk_Tag";
    StartCounters 70 "SPU_PM_Start_Ev";
    StopCounters 71 "SPU_PM_Stop_Ev";
}

const LATCHES: RangeInclusive<u32> = Channel::LocalAddress as u32..=Channel::SetTagMask as u32;
pub const LATCH_COUNT: usize = (*LATCHES.end() - *LATCHES.start() + 1) as usize;

/// The place of a channel that only remembers what was written, which compiled code writes by itself.
#[inline]
pub fn latch(number: u32) -> Option<usize> {
    (LATCHES.contains(&number) && number != Channel::Command as u32).then(|| (number - LATCHES.start()) as usize)
}

impl Core<'_> {
    pub fn latched(&self, channel: Channel) -> u32 {
        self.spu.context.latches[(channel as u32 - LATCHES.start()) as usize]
    }

    /// How many reads or writes would not block.
    pub fn channel_count(&mut self, channel: Channel) -> u32 {
        if channel == Channel::EventStatus {
            self.notice_events();
        }
        let io = &self.spu.io;
        match channel {
            Channel::EventStatus => io.events.signalled.into(),
            Channel::Signal1 => io.mailboxes.signals[0].is_some().into(),
            Channel::Signal2 => io.mailboxes.signals[1].is_some().into(),
            Channel::Command => io.mfc.vacancies(),
            Channel::TagStatus => io.mfc.tag_status.is_some().into(),
            Channel::StallStatus => (io.mfc.stall_status != 0).into(),
            Channel::AtomicStatus => io.mfc.atomic_status.is_some().into(),
            Channel::Outbox => io.mailboxes.outbound.is_none().into(),
            Channel::Inbox => io.mailboxes.unread() as u32,
            Channel::InterruptOutbox => io.mailboxes.interrupt.is_none().into(),
            _ => 1,
        }
    }

    /// `None` if the read blocks.
    pub fn read_channel(&mut self, number: u32) -> Result<Option<u32>, FaultKind> {
        let invalid = FaultKind::Channel { channel: number, write: false };
        let io = &mut self.spu.io;
        Ok(match Channel::numbered(number).ok_or(invalid)? {
            Channel::EventStatus => {
                self.notice_events();
                self.spu.io.events.take_status()
            }
            Channel::Signal1 => io.mailboxes.signals[0].take(),
            Channel::Signal2 => io.mailboxes.signals[1].take(),
            Channel::Decrementer => {
                self.polled_clock();
                Some(self.spu.io.events.decrementer(self.now()))
            }
            Channel::EventMask => Some(io.events.mask()),
            Channel::TagMask => Some(self.latched(Channel::SetTagMask)),
            Channel::MachineStatus => Some(io.interrupts_enabled.into()),
            Channel::Srr0 => Some(io.srr0),
            Channel::TagStatus => io.mfc.tag_status.take(),
            Channel::StallStatus => Some(std::mem::take(&mut io.mfc.stall_status)).filter(|&tags| tags != 0),
            Channel::AtomicStatus => io.mfc.atomic_status.take(),
            Channel::Inbox => io.mailboxes.read(),
            _ => return Err(invalid),
        })
    }

    /// `None` if the write blocks.
    pub fn write_channel(&mut self, number: u32, value: u32) -> Result<Option<()>, FaultKind> {
        if let Some(index) = latch(number) {
            self.spu.context.latches[index] = value;
            return Ok(Some(()));
        }
        let invalid = FaultKind::Channel { channel: number, write: true };
        let (channel, now) = (Channel::numbered(number).ok_or(invalid)?, self.now());
        match channel {
            Channel::Command | Channel::Outbox | Channel::InterruptOutbox if self.channel_count(channel) == 0 => {
                return Ok(None);
            }
            Channel::SetEventMask => self.notice_events().set_mask(value),
            Channel::AcknowledgeEvents => self.notice_events().acknowledge(value, now),
            Channel::SetDecrementer => self.notice_events().set_decrementer(value, now),
            // Every earlier transfer is complete already.
            Channel::MultisourceSync => self.spu.io.events.raise(events::MULTISOURCE_SYNC),
            Channel::SetSrr0 => self.spu.io.srr0 = value & ADDRESS_MASK,
            Channel::Command => self.issue(value & 0xff)?,
            Channel::TagUpdate => self.request_tag_status(value)?,
            Channel::AcknowledgeStall => self.acknowledge_stall(value)?,
            Channel::Outbox => self.spu.io.mailboxes.outbound = Some(value),
            Channel::InterruptOutbox => {
                self.spu.io.mailboxes.interrupt = Some(value);
                self.pause(Pause::Event(Event::InterruptMail));
            }
            // These feed the trace unit, which no guest can read.
            Channel::Bookmark | Channel::StartCounters | Channel::StopCounters => {}
            _ => return Err(invalid),
        }
        if self.spu.io.interrupts_enabled {
            self.pause(Pause::Reconsider);
        }
        Ok(Some(()))
    }

    /// Raises the events that come about without the SPU's doing.
    pub fn notice_events(&mut self) -> &mut events::Events {
        self.check_reservation();
        let now = self.now();
        self.spu.io.events.advance(now);
        &mut self.spu.io.events
    }
}
