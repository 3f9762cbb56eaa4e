//! A guest thread's host stack, and the ways off it.

use super::{Request, dispatch};
use crate::{Error, FaultKind, context::Cpu};
use cellrig_jit::escape::{HostFault, catch, escape};
use corosensei::{
    Coroutine, CoroutineResult,
    stack::{DefaultStack, Stack},
};
use std::{convert::Infallible, ffi::c_void};

/// Guest calls that go deeper than this holds are unwound, and return through the dispatcher.
const STACK: usize = 2 << 20;
/// Kept free for one frame of compiled code, the dispatcher, the interpreter and a signal.
const RESERVE: usize = 512 << 10;

const UNWOUND: usize = 0;
const FAULTED: usize = 1;

pub struct Thread(Coroutine<(), Request, Infallible>);

impl Thread {
    pub fn new(mut cpu: Cpu) -> Result<Self, Error> {
        let stack = DefaultStack::new(STACK).map_err(Error::host("a stack for a guest thread"))?;
        let limit = stack.limit().get() + RESERVE;
        Ok(Self(Coroutine::with_stack(stack, move |yielder, ()| {
            let shared = cpu.shared();
            shared.yielder.set(yielder);
            cpu.stack_limit = limit;
            loop {
                let body = dispatch::forever as *const () as usize;
                // SAFETY: `forever` takes the context, and no frame above this one owns anything.
                while unsafe { catch(cpu.raw().cast(), 0, body, shared.outermost.as_ptr()) } == UNWOUND {}
                cpu.restore_host_mode();
                yielder.suspend(Request::HostFault);
            }
        })))
    }

    /// Runs until the thread asks for something. The context must hold its registers.
    #[inline]
    pub fn resume(&mut self) -> Request {
        let CoroutineResult::Yield(request) = self.0.resume(());
        request
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        // SAFETY: no frame on the stack owns anything, and compiled frames could not be unwound.
        unsafe { self.0.force_reset() };
    }
}

/// Hands a request to the `Ppu`. Other threads may run before this returns, and if code was dropped
/// meanwhile it never does: the thread starts afresh at `pc`, so its registers must be in the context.
#[inline]
pub fn suspend(cpu: Cpu, request: Request) {
    let epoch = cpu.shared().epoch.get();
    switch(cpu, request);
    if cpu.shared().epoch.get() != epoch {
        unwind(cpu);
    }
}

#[inline]
fn switch(mut cpu: Cpu, request: Request) {
    let shared = cpu.shared();
    cpu.restore_host_mode();
    let (yielder, outermost, landing, limit) =
        (shared.yielder.get(), shared.outermost.get(), cpu.landing, cpu.stack_limit);
    // SAFETY: the yielder is this thread's, at the bottom of the stack that this runs on.
    unsafe { &*yielder }.suspend(request);
    shared.yielder.set(yielder);
    shared.outermost.set(outermost);
    (cpu.landing, cpu.stack_limit) = (landing, limit);
}

/// Abandons every host frame. The guest's own stack still says where each call returns.
pub fn unwind(cpu: Cpu) -> ! {
    // SAFETY: the outermost `catch` runs for as long as the thread does.
    unsafe { escape(cpu.shared().outermost.get(), UNWOUND) }
}

/// Stops the thread at the instruction that the interpreter is in, which `pc` names.
#[cold]
pub fn fault(cpu: Cpu, kind: FaultKind, address: u32) -> ! {
    suspend(cpu, Request::Fault(kind, address));
    unwind(cpu)
}

/// Has the system make an access for the interpreter, in the middle of a run.
#[cold]
pub fn access_device(mut cpu: Cpu, pc: u32, address: u32, written: Option<u32>) -> u32 {
    let shared = cpu.shared();
    let done = pc.wrapping_sub(cpu.run_start) / 4;
    (cpu.budget, cpu.registers.pc) = (cpu.budget - i64::from(done), pc);
    let asked = cpu.now();
    suspend(cpu, Request::Device { address, written });
    shared.device_cycles.update(|cycles| cycles + (cpu.now() - asked));
    cpu.run_start = pc;
    let kind = if written.is_some() { FaultKind::Write } else { FaultKind::Read };
    shared.device_answer.take().unwrap_or_else(|| fault(cpu, kind, address))
}

/// Takes a fault in guest memory to the bottom of the thread's stack.
///
/// # Safety
/// `cpu` must be the pointer of a [`Cpu`] whose thread is running.
pub unsafe fn on_host_fault(cpu: *mut c_void, fault: HostFault) {
    // SAFETY: the caller's promise.
    let shared = unsafe { std::mem::transmute::<*mut c_void, Cpu>(cpu) }.shared();
    if shared.memory.guest_address(fault.address).is_some() {
        shared.host_fault.set(fault);
        // SAFETY: as in `unwind`.
        unsafe { escape(shared.outermost.get(), FAULTED) }
    }
}
