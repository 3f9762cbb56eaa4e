//! The problem-state registers, through which the PPU and other SPUs drive an SPU.

use crate::{Spu, local_store::ADDRESS_MASK, mailboxes::INBOX_DEPTH, spu::Activity};

// Offsets in the SPU's window.
const PROXY_LOCAL_ADDRESS: u32 = 0x4_3004;
const PROXY_ADDRESS_HIGH: u32 = 0x4_3008;
const PROXY_ADDRESS_LOW: u32 = 0x4_300c;
const PROXY_SIZE_AND_TAG: u32 = 0x4_3010;
const PROXY_COMMAND: u32 = 0x4_3014;
const PROXY_QUEUE_STATUS: u32 = 0x4_3104;
const PROXY_QUERY_TYPE: u32 = 0x4_3204;
const PROXY_QUERY_MASK: u32 = 0x4_321c;
const PROXY_TAG_STATUS: u32 = 0x4_322c;
const MULTISOURCE_SYNC: u32 = 0x4_0000;
const OUTBOX: u32 = 0x4_4004;
const INBOX: u32 = 0x4_400c;
const MAILBOX_STATUS: u32 = 0x4_4014;
const RUN_CONTROL: u32 = 0x4_401c;
const STATUS: u32 = 0x4_4024;
const NEXT_PC: u32 = 0x4_4034;
const SIGNAL_1: u32 = 0x5_400c;
const SIGNAL_2: u32 = 0x5_c00c;

/// The bits of the status register. The code of a `stop` is in its upper half.
pub mod status {
    pub const RUNNING: u32 = 0x1;
    pub const STOPPED_BY_STOP: u32 = 0x2;
    pub const STOPPED_BY_HALT: u32 = 0x4;
    pub const WAITING_ON_CHANNEL: u32 = 0x8;
    pub const INVALID_INSTRUCTION: u32 = 0x20;
    pub const INVALID_CHANNEL: u32 = 0x40;
}

impl Spu {
    /// `None` if there is no register to read at this offset of the SPU's window.
    pub fn read_register(&mut self, offset: u32) -> Option<u32> {
        let (mailboxes, proxy) = (&self.io.mailboxes, &self.io.proxy);
        Some(match offset {
            SIGNAL_1 | SIGNAL_2 => mailboxes.signals[usize::from(offset == SIGNAL_2)].unwrap_or(0),
            _ if self.place.group.is_some() => return None,
            MULTISOURCE_SYNC => 0,
            PROXY_COMMAND => proxy.command_status,
            PROXY_QUEUE_STATUS => proxy.queue_status(),
            PROXY_QUERY_TYPE => proxy.query_type,
            PROXY_QUERY_MASK => proxy.query_mask,
            PROXY_TAG_STATUS => proxy.complete_tags(),
            OUTBOX => self.take_mail().unwrap_or(0),
            MAILBOX_STATUS => u32::from_be_bytes([
                0,
                mailboxes.interrupt.is_some().into(),
                (INBOX_DEPTH - mailboxes.unread()) as u8,
                mailboxes.outbound.is_some().into(),
            ]),
            RUN_CONTROL => self.is_running().into(),
            STATUS => match self.activity {
                Activity::Stopped(status) => status,
                Activity::Blocked => status::RUNNING | status::WAITING_ON_CHANNEL,
                _ => status::RUNNING,
            },
            NEXT_PC => self.context.pc | u32::from(self.io.interrupts_enabled),
            _ => return None,
        })
    }

    /// `None` if there is no register to write at this offset. A thread has only its signal registers.
    pub fn write_register(&mut self, offset: u32, value: u32) -> Option<()> {
        let running = self.is_running();
        let proxy = &mut self.io.proxy;
        match offset {
            SIGNAL_1 | SIGNAL_2 => self.signal(offset == SIGNAL_2, value),
            _ if self.place.group.is_some() => return None,
            MULTISOURCE_SYNC => {}
            PROXY_LOCAL_ADDRESS => proxy.parameters.local = value,
            PROXY_ADDRESS_HIGH => proxy.parameters.high = value,
            PROXY_ADDRESS_LOW => proxy.parameters.address = value,
            PROXY_SIZE_AND_TAG => (proxy.parameters.size, proxy.parameters.tag) = (value >> 16, value & 0xffff),
            PROXY_COMMAND => proxy.enqueue(value & 0xff),
            PROXY_QUERY_TYPE => proxy.query_type = value & 3,
            PROXY_QUERY_MASK => proxy.query_mask = value,
            INBOX => self.send_mail(value),
            RUN_CONTROL if value & 3 == 1 => self.start(),
            RUN_CONTROL if value & 3 == 0 => self.stop(),
            NEXT_PC if running => {}
            NEXT_PC => (self.context.pc, self.io.interrupts_enabled) = (value & ADDRESS_MASK, value & 1 != 0),
            _ => return None,
        }
        Some(())
    }

    /// Whether a request for an interrupt on the completion of proxy commands has just been met.
    pub fn take_proxy_completion(&mut self) -> bool {
        self.io.proxy.is_idle() && std::mem::take(&mut self.io.proxy.query_type) != 0
    }
}
