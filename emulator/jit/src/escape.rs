//! Leaving generated code from any depth in constant time, by choice or at a memory fault.
//!
//! Frames that an escape skips are abandoned, so none of them may own anything that needs dropping.

use std::{
    arch::naked_asm,
    cell::Cell,
    ffi::{c_int, c_void},
    mem,
    sync::OnceLock,
};

/// Where an escape lands: the stack pointer of a running [`catch`].
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Landing(usize);

/// Calls the C function at `function` with two arguments, after noting in `landing` how to get back.
/// Returns the function's result, or the code that was given to [`escape`].
///
/// # Safety
/// The call must be sound, and `landing` writable.
#[unsafe(naked)]
pub unsafe extern "C" fn catch(first: *mut c_void, second: usize, function: usize, landing: *mut Landing) -> usize {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15; push rax",
        "mov [rcx], rsp",
        "call rdx",
        "pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "stp x29, x30, [sp, -160]!",
        "stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]; stp x23, x24, [sp, 48]",
        "stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]",
        "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]",
        "mov x9, sp; str x9, [x3]",
        "blr x2",
        "ldp x29, x30, [sp], 160",
        "ret",
    );
}

/// Makes the [`catch`] that wrote `landing` return `code`.
///
/// # Safety
/// That `catch` must still be running, on this thread.
#[unsafe(naked)]
pub unsafe extern "C" fn escape(landing: Landing, code: usize) -> ! {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("mov rsp, rdi; mov rax, rsi", "pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp", "ret");
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "mov sp, x0; mov x0, x1",
        "ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]",
        "ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]",
        "ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]",
        "ldp x29, x30, [sp], 160",
        "ret",
    );
}

/// A memory fault, in host addresses.
#[derive(Clone, Copy, Debug, Default)]
pub struct HostFault {
    pub pc: usize,
    pub address: usize,
}

/// Decides in the signal handler whether a fault is its own, and if so escapes. If it returns, the
/// fault goes to the handler that was there before.
pub type FaultHandler = (unsafe fn(*mut c_void, HostFault), *mut c_void);

thread_local! {
    static HANDLER: Cell<Option<FaultHandler>> = const { Cell::new(None) };
}

static EARLIER: OnceLock<libc::sigaction> = OnceLock::new();

/// Runs `body` with `handler` in charge of this thread's memory faults.
///
/// # Safety
/// The handler must be sound to call with its pointer at any fault during `body`.
#[inline]
pub unsafe fn catching_faults<T>(handler: FaultHandler, body: impl FnOnce() -> T) -> T {
    EARLIER.get_or_init(install);
    let outer = HANDLER.replace(Some(handler));
    let result = body();
    HANDLER.set(outer);
    result
}

fn install() -> libc::sigaction {
    // SAFETY: zero is a valid `sigaction`, and the handler has the signature that SA_SIGINFO asks for.
    unsafe {
        let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        // With the signal left unblocked, escaping from the handler needs no system call.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        libc::sigaction(libc::SIGSEGV, &action, &mut earlier);
        earlier
    }
}

unsafe extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
    // SAFETY: the kernel passes valid pointers, and `catching_faults` vouches for the handler.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        let pc = (*context).uc_mcontext.gregs[libc::REG_RIP as usize] as usize;
        #[cfg(target_arch = "aarch64")]
        let pc = (*context).uc_mcontext.pc as usize;
        if let Some((handler, data)) = HANDLER.get() {
            handler(data, HostFault { pc, address: (*info).si_addr() as usize });
        }
        // Not a guest's fault. The access runs again and meets the earlier handler; a signal that
        // another process sent does not repeat by itself.
        libc::sigaction(signal, EARLIER.wait(), std::ptr::null_mut());
        if (*info).si_code <= 0 {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
