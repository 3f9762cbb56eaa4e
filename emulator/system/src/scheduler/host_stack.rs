//! A host stack for each guest thread, so that a call can wait, or run guest code, in the middle of plain
//! code. Guest code itself always runs on the scheduler's stack.
//!
//! Only one stack runs at a time, and each switch hands the `System` over by pointer, as a call would.

use corosensei::{Coroutine, CoroutineResult, Yielder, stack::DefaultStack};
use std::{io, ptr::NonNull};

use crate::prelude::*;

/// Enough for LLVM, which a call may reach through a device. Pages cost nothing until they are touched.
const STACK_SIZE: usize = 8 << 20;

/// What a thread's host stack waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    /// Its guest code to make the next call.
    InGuest,
    /// To be scheduled.
    InHost,
}

type Handover = NonNull<System>;

pub struct HostStack {
    coroutine: Coroutine<Handover, (Pause, Handover), CellResult<u64>>,
    pause: Pause,
}

/// The way back to the scheduler from the host stack that runs, if one does.
#[derive(Default)]
pub struct Switch(Option<NonNull<Yielder<Handover, (Pause, Handover)>>>);

impl HostStack {
    pub fn new(body: impl FnOnce(&mut System) -> CellResult<u64> + 'static) -> io::Result<Self> {
        let coroutine = Coroutine::with_stack(DefaultStack::new(STACK_SIZE)?, |yielder, mut system: Handover| {
            // SAFETY: `resume` lends the system, and does not touch it until this stack pauses or ends.
            let system = unsafe { system.as_mut() };
            system.scheduler.switch.0 = Some(yielder.into());
            let result = body(system);
            system.scheduler.switch.0 = None;
            result
        });
        Ok(Self { coroutine, pause: Pause::InHost })
    }

    #[inline]
    pub fn is_in_guest(&self) -> bool {
        self.pause == Pause::InGuest
    }

    /// Runs the stack until it pauses, or until its thread ends with the returned result.
    #[inline]
    pub fn resume(&mut self, system: &mut System) -> Option<CellResult<u64>> {
        match self.coroutine.resume(system.into()) {
            CoroutineResult::Yield((pause, _)) => self.pause = pause,
            CoroutineResult::Return(result) => return Some(result),
        }
        None
    }
}

impl System {
    /// Goes back to the scheduler, and returns when that resumes the calling thread.
    #[inline]
    pub(super) fn pause(&mut self, pause: Pause) {
        if self.unfinished_trace.is_some() {
            self.trace_unfinished_call();
        }
        let yielder = self.scheduler.switch.0.take().expect("only a thread's call may wait or run guest code");
        let system = Handover::from(&mut *self);
        // SAFETY: the yielder lives at the base of the stack that is running this code.
        let returned = unsafe { yielder.as_ref() }.suspend((pause, system));
        assert!(returned == system, "the system was moved out of its box");
        self.scheduler.switch.0 = Some(yielder);
    }
}
