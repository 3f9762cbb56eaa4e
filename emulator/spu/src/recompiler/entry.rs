//! The border between Rust and compiled code.

use std::arch::asm;

use crate::{Context, interpreter::Core, local_store::ADDRESS_MASK};

/// The name of a unit's one function.
pub const FUNCTION: &str = "unit";
/// The name under which units import [`step`].
pub const STEP: &str = "spu_step";
/// What [`step`] returns if compiled code may go on.
pub const GO_ON: u32 = u32::MAX;

/// Takes the context, local store, its marks, the table of entries, the core and the pc. Returns the next
/// pc, with an [`Exit`] in its two low bits.
pub type Function = unsafe extern "C" fn(*mut Context, *mut u8, *const u8, *const usize, *mut Core, u32) -> u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Or a pause.
    SlicePoint,
    /// Control went to an address at which nothing is installed.
    Onward,
    /// The interpreter has to run the next instruction.
    Midway,
    /// The same, because a float operand or a shuffle control failed its check.
    Guard,
}

pub fn import(name: &str) -> Option<usize> {
    (name == STEP).then_some(step as *const () as usize)
}

/// Runs the code that is installed at the SPU's pc, if there is any.
pub fn enter(core: &mut Core) -> Option<Exit> {
    let pc = core.spu.context.pc;
    let table = core.spu.installed.table();
    let address = *table.get(pc as usize / 4).filter(|&&address| address != 0)?;
    let (table, (store, marks)) = (table.as_ptr(), core.spu.store.host_addresses());
    let core = &raw mut *core;
    // SAFETY: the table holds only the functions of loaded units, which `Installed` keeps alive and which
    // stay within the context, local store, marks and table. Nothing else uses the core meanwhile.
    unsafe {
        let function = std::mem::transmute::<usize, Function>(address);
        let mode = float_mode();
        set_float_mode(mode | TOWARD_ZERO);
        let result = function(&raw mut (*core).spu.context, store, marks, table, core, pc);
        set_float_mode(mode);
        (*core).spu.context.pc = result & ADDRESS_MASK;
        Some([Exit::SlicePoint, Exit::Onward, Exit::Midway, Exit::Guard][result as usize & 3])
    }
}

/// Interprets the instruction at `pc`. The context is passed so that LLVM knows that it changes. No such
/// instruction uses the host's floats, so their mode does not matter.
extern "C" fn step(_: *mut Context, core: &mut Core, pc: u32) -> u32 {
    core.spu.context.pc = pc;
    match (core.step(), core.spu.store.suspect) {
        (true, false) => GO_ON,
        (true, true) => core.spu.context.pc | Exit::Midway as u32,
        (false, _) => core.spu.context.pc | Exit::SlicePoint as u32,
    }
}

#[cfg(target_arch = "x86_64")]
const TOWARD_ZERO: u32 = 3 << 13;
#[cfg(target_arch = "aarch64")]
const TOWARD_ZERO: u32 = 3 << 22;

fn float_mode() -> u32 {
    let mut mode = 0u64;
    // SAFETY: this only reads the control register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("mrs {}, fpcr", inout(reg) mode, options(nostack, preserves_flags));
    }
    mode as u32
}

/// # Safety
/// Rust must do no float arithmetic until the default mode is back.
unsafe fn set_float_mode(mode: u32) {
    // SAFETY: the caller's.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("msr fpcr, {}", in(reg) u64::from(mode), options(nostack));
    }
}
