//! From an `sc` instruction to the function that serves it, and back.

use super::{Call, Returned, Support, absent, registry};
use crate::prelude::*;

/// What calls cost on the virtual clock, so that a guest that polls one sees time pass.
const SYSCALL_CYCLES: u64 = clock::micros(1);
const LIBRARY_CYCLES: u64 = 128;

impl System {
    /// Carries out the call that the current thread has just made. It fails only if the thread or the run ends.
    #[inline]
    pub(crate) fn dispatch(&mut self) -> CellResult {
        let registers = self.ppu.registers();
        let (call, cycles) = match self.modules.stubs.contains(registers.pc) {
            true => (self.modules.stubs.get(registers.gpr[2]).and_then(|stub| stub.call), LIBRARY_CYCLES),
            false => (registry::find_syscall(registers.gpr[11]), SYSCALL_CYCLES),
        };
        let Some(call) = call else { return Err(self.unknown_call()) };
        self.clock.now += cycles;
        self.counts.calls += 1;
        let result = if self.options.trace { self.run_traced(call) } else { (call.run)(self) };
        self.ppu.registers().gpr[3] = match result {
            Ok(value) => value,
            Err(failure) => self.error_code(call, failure)?,
        };
        Ok(())
    }

    /// Carries out the call without the thread's host stack, if it is a common one that cannot wait.
    #[inline]
    pub(crate) fn dispatch_at_once(&mut self) -> bool {
        let registers = self.ppu.registers();
        let (is_import, number, id) = (self.modules.stubs.contains(registers.pc), registers.gpr[11], registers.gpr[3]);
        let is_done = !is_import && !self.options.trace && self.pass_idle_mutex(number, id as u32);
        if is_done {
            (self.clock.now, self.counts.calls) = (self.clock.now + SYSCALL_CYCLES, self.counts.calls + 1);
            self.ppu.registers().gpr[3] = 0;
        }
        is_done
    }

    fn error_code(&mut self, call: &Call, failure: Failure) -> CellResult<u64> {
        match (failure, call.bad_pointer) {
            (Failure::Code(code), _) | (Failure::BadPointer(_), Some(Failure::Code(code))) => {
                Ok((code as i32).into_register())
            }
            (Failure::BadPointer(error), _) => Err(self.fault_on_pointer(error, call.name)),
            (ending, _) => Err(ending),
        }
    }

    #[cold]
    fn unknown_call(&mut self) -> Failure {
        let registers = self.ppu.registers();
        let import = self.modules.stubs.contains(registers.pc).then(|| self.modules.stubs.get(registers.gpr[2]));
        let name = match (import, registers.gpr[11]) {
            (Some(None), _) => {
                return self.fault_in_call("execute", None, "an import was called without its descriptor's TOC".into());
            }
            (Some(Some(stub)), _) => match registry::import_support(&stub.library, stub.id) {
                Support::Absent(name) => format!("{name} of {}", stub.library),
                _ => format!("function {:#010x} of {}", stub.id, stub.library),
            },
            (None, number) => match absent::syscall(number) {
                Some(name) => format!("{name} (system call {number})"),
                None => format!("system call {number}"),
            },
        };
        self.unsupported(name)
    }
}
