//! The problem-state registers, through which the PPU and other SPUs drive an SPU.

use crate::{
    FaultKind, Spu,
    interpreter::Core,
    local_store::ADDRESS_MASK,
    mailboxes::INBOX_DEPTH,
    mfc::{Action, Command},
    spu::Activity,
};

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

const PROXY_QUEUE_DEPTH: usize = 8;
const PROXY_QUEUE_EMPTY: u32 = 1 << 31;
const PROXY_QUEUE_OVERFLOWED: u32 = 2;
/// In a proxy command: start the SPU afterwards.
const THEN_START: u32 = 8;

/// The MFC's second queue, for commands from outside the SPU.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Proxy {
    parameters: [u32; 5],
    queue: Vec<(u32, [u32; 5])>,
    command_status: u32,
    query_mask: u32,
    query_type: u32,
}

impl Proxy {
    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    fn complete_tags(&self) -> u32 {
        self.queue.iter().fold(self.query_mask, |tags, (_, parameters)| tags & !1u32.wrapping_shl(parameters[4]))
    }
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
            PROXY_QUEUE_STATUS if proxy.is_idle() => PROXY_QUEUE_EMPTY | PROXY_QUEUE_DEPTH as u32,
            PROXY_QUEUE_STATUS => (PROXY_QUEUE_DEPTH - proxy.queue.len()) as u32,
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
                Activity::Blocked => 0x9,
                _ => 0x1,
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
            PROXY_LOCAL_ADDRESS => proxy.parameters[0] = value,
            PROXY_ADDRESS_HIGH => proxy.parameters[1] = value,
            PROXY_ADDRESS_LOW => proxy.parameters[2] = value,
            PROXY_SIZE_AND_TAG => [proxy.parameters[3], proxy.parameters[4]] = [value >> 16, value & 0xffff],
            PROXY_COMMAND if proxy.queue.len() == PROXY_QUEUE_DEPTH => proxy.command_status = PROXY_QUEUE_OVERFLOWED,
            PROXY_COMMAND => {
                proxy.queue.push((value & 0xff, proxy.parameters));
                (proxy.command_status, proxy.parameters[1]) = (0, 0);
            }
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

impl Core<'_> {
    /// Runs the proxy queue, which takes neither lists nor atomic commands.
    pub fn drain_proxy(&mut self) -> Result<(), FaultKind> {
        for (opcode, parameters) in std::mem::take(&mut self.spu.io.proxy.queue) {
            let starts = matches!(opcode & !3, 0x28 | 0x48);
            let mut command = Command::decode(if starts { opcode & !THEN_START } else { opcode }, parameters)?;
            if !matches!(command.action, Action::Transfer(_) | Action::Nothing) {
                return Err(FaultKind::Command(opcode));
            }
            self.perform(&mut command)?;
            if starts {
                self.spu.start();
            }
        }
        Ok(())
    }
}
