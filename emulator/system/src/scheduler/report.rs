//! Says where threads are, for faults, breakpoints and hangs.

use cellrig_memory::AccessError;
use cellrig_ppu::{FaultKind, disassemble};

use super::State;
use crate::{Fault, Outcome, ThreadReport, prelude::*};

impl System {
    pub(crate) fn thread_label(&self, id: u32) -> String {
        match self.scheduler.threads.get(&id) {
            Some(thread) => format!("thread {id:#x} \"{}\"", thread.name.escape_ascii()),
            None => format!("thread {id:#x}"),
        }
    }

    /// The address of the instruction that made the call in progress.
    pub(crate) fn call_site(&mut self) -> u32 {
        let registers = self.ppu.registers();
        let after = if self.modules.stubs.contains(registers.pc) { registers.lr as u32 } else { registers.pc };
        after.saturating_sub(4)
    }

    /// Ends the run as a library's own load or store through a bad pointer would on a console.
    pub(crate) fn fault_on_pointer(&mut self, error: AccessError, user: &str) -> Failure {
        let kind = if error.write { "write" } else { "read" };
        self.fault_in_call(kind, Some(error.address), format!("a bad pointer was given to {user}"))
    }

    pub(super) fn report_fault(&mut self, fault: cellrig_ppu::Fault) -> Failure {
        let mut detail = fault.instruction.map(|word| disassemble(word, fault.pc)).unwrap_or_default();
        let stack = self.current_mut().stack.start;
        if (stack - cellrig_memory::PAGE_SIZE..stack).contains(&fault.address) {
            detail += " (stack overflow)";
        }
        let kind = match fault.kind {
            FaultKind::Read => "read",
            FaultKind::Write => "write",
            FaultKind::Execute => "execute",
            FaultKind::Alignment => "alignment",
            FaultKind::IllegalInstruction => "illegal-instruction",
            FaultKind::Trap => "trap",
        };
        let (kind, thread) = (kind.into(), self.thread_label(self.scheduler.current));
        self.fault(Fault { kind, address: Some(fault.address), pc: Some(fault.pc), thread, detail })
    }

    pub(super) fn report_breakpoint(&mut self) -> Failure {
        let thread = self.thread_label(self.scheduler.current);
        let registers = self.ppu.registers();
        let outcome = Outcome::Breakpoint { thread, pc: registers.pc, registers: registers.to_string() };
        self.end(outcome)
    }

    /// Describes every thread of the guest's that has not exited. None can run afterwards.
    pub fn report_threads(&mut self) -> Vec<ThreadReport> {
        let ids: Vec<_> = self.scheduler.threads.keys().copied().collect();
        let (spus, rsx) = (self.report_spus(), self.rsx_report());
        ids.into_iter().filter_map(|id| self.report_thread(id)).chain(spus).chain(rsx).collect()
    }

    fn report_thread(&mut self, id: u32) -> Option<ThreadReport> {
        let thread = &self.scheduler.threads[&id];
        let is_in_guest = thread.host_stack.as_ref()?.is_in_guest();
        let state = match thread.state {
            _ if thread.is_service && thread.callback_depth == 0 => return None,
            State::Exited(_) | State::Halted => return None,
            State::Ready => "runs".into(),
            State::Waiting { wait, .. } => match ((wait.holder)(self, wait.id), wait.id) {
                (Some(holder), _) if holder == wait.id => format!("waits for the end of {}", self.thread_label(holder)),
                (Some(holder), id) => format!("waits for {} {id:#x}, held by {}", wait.what, self.thread_label(holder)),
                (None, 0) => format!("waits for {}", wait.what),
                (None, id) => format!("waits for {} {id:#x}", wait.what),
            },
        };
        self.ppu.select(thread.core);
        let pc = if is_in_guest { self.ppu.registers().pc } else { self.call_site() };
        Some(ThreadReport { thread: self.thread_label(id), pc, state })
    }
}
