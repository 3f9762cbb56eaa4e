//! The state that the interpreter, compiled code and the dispatcher share. It lives in the header of
//! guest memory, so one host register reaches both, and it belongs to whichever thread is selected.

use crate::{Registers, fpu::HostMode, interpreter::Stop, runtime::Shared};
use cellrig_jit::escape::Landing;
use cellrig_memory::{HEADER_SIZE, Memory, ORIGIN_AFTER_HEADER};
use std::{
    ops::{Deref, DerefMut},
    ptr::NonNull,
};

#[repr(C)]
pub struct Context {
    pub registers: Registers,
    /// Instructions until the thread must look up from its work, to end a slice or to be sampled.
    pub budget: i64,
    /// The time at which the budget is zero.
    pub horizon: u64,
    /// Where the interpreter's present straight run began. It is charged to the budget when it ends.
    pub run_start: u32,
    pub host_mode: HostMode,
    /// Why optimized code gave up, if it did.
    pub gave_up: Stop,
    /// For each guest word, the optimized code that starts there, or zero.
    pub entries: *mut usize,
    /// The glue: from the dispatcher into optimized code, back, and back at a slice point.
    pub enter: usize,
    pub bridge: usize,
    pub pause: usize,
    /// Optimized code makes no call once the host's stack pointer is below this.
    pub stack_limit: usize,
    /// Stand-ins for guest memory in an access whose condition fails: zeros to load, and a place to store.
    pub zeros: u128,
    pub sink: u128,
    /// The innermost dispatcher, while optimized code runs.
    pub landing: Landing,
    pub shared: *const Shared,
}

const _: () = assert!(size_of::<Context>() <= HEADER_SIZE);

/// A pointer to the context. References made through it must be short, because any call may suspend
/// the thread, and the system may then change registers.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Cpu(NonNull<u8>);

impl Cpu {
    /// It points this far into the context, so that x86 reaches every general register with a one-byte offset.
    pub const BIAS: usize = 128;
    /// From the pointer to guest memory's origin.
    pub const TO_ORIGIN: isize = (ORIGIN_AFTER_HEADER - Self::BIAS) as isize;

    /// # Safety
    /// The memory must outlive every copy of the pointer, and its header be used for nothing else.
    pub unsafe fn new(memory: &Memory) -> Self {
        // SAFETY: the bias is within the header.
        Self(unsafe { memory.header().add(Self::BIAS) })
    }

    #[inline(always)]
    pub fn raw(self) -> *mut u8 {
        self.0.as_ptr()
    }

    /// The context's byte at `offset`.
    #[inline(always)]
    pub fn field<T>(self, offset: usize) -> *mut T {
        self.raw().wrapping_sub(Self::BIAS).wrapping_add(offset).cast()
    }

    pub fn shared<'a>(self) -> &'a Shared {
        // SAFETY: the `Ppu` sets it before anything runs, and outlives its threads.
        unsafe { &*self.shared }
    }

    /// The time, between runs of the interpreter or of compiled code.
    pub fn now(self) -> u64 {
        self.horizon.wrapping_sub(self.budget as u64)
    }

    /// Gives the host its default float mode back, and returns the one that it had.
    #[inline]
    pub fn restore_host_mode(mut self) -> HostMode {
        let Context { host_mode, registers, .. } = &mut *self;
        host_mode.restore(registers)
    }

    pub fn change_host_mode(mut self, wanted: HostMode) {
        let Context { host_mode, registers, .. } = &mut *self;
        host_mode.change(wanted, registers);
    }
}

impl Deref for Cpu {
    type Target = Context;

    #[inline(always)]
    fn deref(&self) -> &Context {
        // SAFETY: see `new`. The header starts as zeros, which are a valid context.
        unsafe { &*self.field(0) }
    }
}

impl DerefMut for Cpu {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Context {
        // SAFETY: as in `deref`.
        unsafe { &mut *self.field(0) }
    }
}
