//! Calling guest code from the system.

use cellrig_ppu::Registers;
use std::collections::VecDeque;

use super::{NewThread, host_stack::Pause};
use crate::prelude::*;

/// What a caller may keep below its stack pointer, and a frame for the callee to save into.
const FRAME: u64 = 288 + 112;
const MAX_DEPTH: u32 = 64;
const MAX_PENDING: usize = 256;
const INTERRUPT: Wait = Wait::on("an interrupt", 0);

/// Calls of handlers that the guest has not got round to, with their arguments.
#[derive(Default)]
pub struct PendingCalls(VecDeque<(Function, Vec<u64>)>);

#[derive(Default)]
pub struct Interrupts {
    pending: PendingCalls,
    has_thread: bool,
}

impl PendingCalls {
    /// A call that finds no room is dropped, as an interrupt is while one is pending.
    pub fn push(&mut self, handler: Function, arguments: &[u64]) {
        if self.0.len() < MAX_PENDING {
            self.0.push_back((handler, arguments.into()));
        }
    }

    pub fn pop(&mut self) -> Option<(Function, Vec<u64>)> {
        self.0.pop_front()
    }
}

impl System {
    /// Calls a guest function on the calling thread with up to eight integer arguments, and returns its r3.
    pub(crate) fn call_guest(&mut self, function: Function, arguments: &[u64]) -> CellResult<u64> {
        self.call_guest_with(function, |registers| registers.gpr[3..][..arguments.len()].copy_from_slice(arguments))
    }

    pub(crate) fn call_guest_with(
        &mut self,
        function: Function,
        set_arguments: impl FnOnce(&mut Registers),
    ) -> CellResult<u64> {
        if self.current_mut().callback_depth == MAX_DEPTH {
            return Err(self.fault_in_call("recursion", None, format!("callbacks are nested {MAX_DEPTH} deep")));
        }
        let saved = self.ppu.registers().clone();
        let frame = saved.gpr[1].wrapping_sub(FRAME) & !15;
        let entered = self.memory.get(Ptr::<[Be32; 2]>::new(function.address())).and_then(|descriptor| {
            let is_outermost = self.current_mut().callback_depth == 0;
            let back_chain = if is_outermost { 0 } else { saved.gpr[1] };
            self.memory.put(Ptr::new(frame as u32), Be64::new(back_chain)).map(|()| descriptor)
        });
        let [entry, toc] = entered.map_err(|error| self.fault_on_pointer(error, "a callback or thread entry"))?;
        let registers = self.ppu.registers();
        (registers.pc, registers.gpr[1], registers.gpr[2]) = (entry.get() & !3, frame, toc.get().into());
        registers.lr = self.modules.stubs.return_address().into();
        set_arguments(registers);

        self.current_mut().callback_depth += 1;
        let served = self.serve();
        self.current_mut().callback_depth -= 1;
        served?;
        Ok(std::mem::replace(self.ppu.registers(), saved).gpr[3])
    }

    /// Queues a call on a library thread that outranks the guest's, as an interrupt's handler is called.
    pub(crate) fn interrupt(&mut self, handler: Function, arguments: &[u64]) {
        self.scheduler.interrupts.pending.push(handler, arguments);
        self.wake_one(INTERRUPT, Ok(0));
        if !self.scheduler.interrupts.has_thread {
            // With no memory for the thread the handler stays queued, and the next interrupt tries again.
            let spawned = self.spawn(NewThread::service("interrupts", -1), Self::serve_interrupts);
            self.scheduler.interrupts.has_thread = spawned.is_ok();
        }
    }

    fn serve_interrupts(&mut self) -> CellResult<u64> {
        loop {
            match self.scheduler.interrupts.pending.pop() {
                Some((handler, arguments)) => self.call_handler(handler, &arguments)?,
                None => self.wait(INTERRUPT, 0)?,
            };
        }
    }

    /// Calls a guest function that may end by exiting, after which its thread lives on for the next.
    pub(crate) fn call_handler(&mut self, handler: Function, arguments: &[u64]) -> CellResult<u64> {
        let registers = self.ppu.registers().clone();
        match self.call_guest(handler, arguments) {
            Err(Failure::ThreadExit(value)) => {
                *self.ppu.registers() = registers;
                Ok(value)
            }
            result => result,
        }
    }

    /// Carries out the guest's calls until it returns to the system.
    fn serve(&mut self) -> CellResult {
        loop {
            self.pause(Pause::InGuest);
            if self.ppu.registers().pc == self.modules.stubs.return_address() + 4 {
                return Ok(());
            }
            self.dispatch()?;
        }
    }
}
