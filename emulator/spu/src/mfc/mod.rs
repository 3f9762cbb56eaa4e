//! The memory flow controller's queue, lists and tags.
//!
//! A command runs as soon as it may, which is at once unless a stalled list is in its way. So the queue
//! holds only stalled lists and the commands that are ordered behind them.

mod atomic;
mod command;
mod proxy;
mod transfer;

pub use atomic::LINE;
pub use command::opcode;
pub use proxy::Proxy;
pub use transfer::{RAW_BASE, THREAD_BASE, WINDOW_SIZE};

use crate::{FaultKind, channels::Channel, events, interpreter::Core};
use atomic::Reservation;
use command::{Action, Command, Direction, Parameters};

const QUEUE_DEPTH: usize = 16;
const STALL_AND_NOTIFY: u32 = 1 << 31;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mfc {
    queue: Vec<Command>,
    tag_request: Option<TagRequest>,
    pub tag_status: Option<u32>,
    pub stall_status: u32,
    pub atomic_status: Option<u32>,
    reservation: Option<Reservation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum TagRequest {
    Immediate,
    Any,
    All,
}

impl Mfc {
    pub fn vacancies(&self) -> u32 {
        (QUEUE_DEPTH - self.queue.len()) as u32
    }

    fn holds_back(&self, command: &Command) -> bool {
        self.queue.iter().any(|earlier| command.waits_for(earlier))
    }
}

impl Core<'_> {
    /// Issues a command with the latched parameters. The queue has room for it.
    pub fn issue(&mut self, opcode: u32) -> Result<(), FaultKind> {
        let parameters = Parameters {
            local: self.latched(Channel::LocalAddress),
            high: self.latched(Channel::AddressHigh),
            address: self.latched(Channel::AddressLow),
            size: self.latched(Channel::Size),
            tag: self.latched(Channel::Tag),
        };
        let command = Command::decode(opcode, parameters)?;
        // The high address is optional: it reads as zero again once a command has used it.
        self.write_channel(Channel::AddressHigh as u32, 0)?;
        self.run_or_queue(command, !command.is_immediate() && self.spu.io.mfc.holds_back(&command))
    }

    fn run_or_queue(&mut self, mut command: Command, waits: bool) -> Result<(), FaultKind> {
        if !waits {
            self.perform(&mut command)?;
        }
        if waits || command.stalled {
            self.spu.io.mfc.queue.push(command);
        }
        Ok(())
    }

    pub fn acknowledge_stall(&mut self, tag: u32) -> Result<(), FaultKind> {
        let was_full = self.spu.io.mfc.vacancies() == 0;
        for command in std::mem::take(&mut self.spu.io.mfc.queue) {
            let waits = if command.stalled { command.tag != tag % 32 } else { self.spu.io.mfc.holds_back(&command) };
            self.run_or_queue(command, waits)?;
        }
        if was_full && self.spu.io.mfc.vacancies() > 0 {
            self.spu.io.events.raise(events::QUEUE_VACANCY);
        }
        self.update_tag_status();
        Ok(())
    }

    pub fn request_tag_status(&mut self, condition: u32) -> Result<(), FaultKind> {
        let request = [TagRequest::Immediate, TagRequest::Any, TagRequest::All].get(condition as usize).copied();
        self.spu.io.mfc.tag_request = Some(request.ok_or(FaultKind::TagUpdate(condition))?);
        self.update_tag_status();
        Ok(())
    }

    fn update_tag_status(&mut self) {
        let mask = self.latched(Channel::SetTagMask);
        let io = &mut self.spu.io;
        let complete = io.mfc.queue.iter().fold(mask, |tags, command| tags & !(1 << command.tag));
        let met = |request: &mut TagRequest| match request {
            TagRequest::Immediate => true,
            TagRequest::Any => complete != 0 || mask == 0,
            TagRequest::All => complete == mask,
        };
        if io.mfc.tag_request.take_if(met).is_some() {
            io.mfc.tag_status = Some(complete);
            io.events.raise(events::TAG_GROUP);
        }
    }

    /// Runs a command to its end or its next stall.
    fn perform(&mut self, command: &mut Command) -> Result<(), FaultKind> {
        let Command { local, address, size, .. } = *command;
        match command.action {
            Action::Transfer(direction) => self.transfer(direction, local, address, size),
            Action::List(direction) => self.run_list(direction, command),
            Action::Reserve => self.reserve(local, address),
            Action::PutConditional => self.put_conditional(local, address),
            Action::PutUnconditional => self.put_unconditional(local, address),
            Action::PutLine => self.move_line(Direction::Put, local, address),
            Action::Zero => self.zero_lines(address, size),
            Action::Nothing => Ok(()),
        }
    }

    /// Elements are read as they are reached, so a program may rewrite those after a stall.
    fn run_list(&mut self, direction: Direction, list: &mut Command) -> Result<(), FaultKind> {
        list.stalled = false;
        while list.size > 0 && !list.stalled {
            let [head, address] = [0, 4].map(|offset| self.spu.store.word(list.address.wrapping_add(offset)));
            let (local, size) = (list.local & !15, head & 0x7fff);
            self.transfer(direction, local | (address % 16), address, size)?;
            list.local = local.wrapping_add(size.next_multiple_of(16));
            (list.address, list.size) = (list.address.wrapping_add(8), list.size - 8);
            list.stalled = head & STALL_AND_NOTIFY != 0;
        }
        if list.stalled {
            self.spu.io.mfc.stall_status |= 1 << list.tag;
            self.spu.io.events.raise(events::LIST_STALLED);
        }
        Ok(())
    }
}
