//! Chooses what runs next: optimized code, a baseline unit or the interpreter.
//!
//! Optimized functions call each other as host functions do. When one calls code that is not
//! optimized, a nested dispatcher runs that code until it returns. Host frames are only ever a
//! shortcut for returning: the guest's state is complete without them, so they can be abandoned.

use super::{
    Request, Way,
    thread::{suspend, unwind},
    word_index,
};
use crate::{
    context::Cpu,
    fpu::{HostMode, status::UNUSUAL},
    interpreter::{self, Stop},
};
use cellrig_jit::escape::{Landing, catch, escape};
use std::mem::transmute;

/// Set in the return address that a dispatcher expects of optimized code. With it, code that needs a
/// dispatcher escapes to that one, and does not nest another.
pub const FROM_DISPATCHER: u64 = 1 << 32;

/// A function that finds the stack too deep gives its frame up before it comes here.
const LARGEST_FRAME: usize = 256 << 10;

/// What a baseline unit returns: why it stopped, where, and the instructions that it has not charged.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Outcome(pub u64);

impl Outcome {
    /// The address goes into the low 32 bits.
    pub fn without_pc(stop: Stop, uncharged: u32) -> Self {
        Self(u64::from(uncharged) << 40 | (stop as u64) << 32)
    }

    fn apply(self, mut cpu: Cpu) -> Stop {
        (cpu.registers.pc, cpu.budget) = (self.0 as u32, cpu.budget - (self.0 >> 40) as i64);
        // SAFETY: it was made by `without_pc`.
        unsafe { transmute::<u8, Stop>((self.0 >> 32) as u8) }
    }
}

/// The address of a function that compiled code imports.
pub fn helper(name: &str) -> Option<usize> {
    let function = match name {
        "assist" => interpreter::assist as *const (),
        "dispatch" => nested as *const (),
        "system_call" => system_call as *const (),
        "slice_point" => slice_point as *const (),
        "host_mode" => host_mode as *const (),
        _ => return None,
    };
    Some(function as usize)
}

pub extern "C" fn forever(cpu: Cpu) -> ! {
    loop {
        step(cpu);
    }
}

/// Runs the guest for optimized code, until it returns to `expected`.
extern "C" fn nested(mut cpu: Cpu, expected: u64) {
    let landing = cpu.landing;
    cpu.registers.spoil_stale();
    if (&raw const landing).addr() < cpu.stack_limit + LARGEST_FRAME {
        unwind(cpu);
    }
    if expected & FROM_DISPATCHER != 0 {
        // SAFETY: a dispatcher entered the code that called this.
        unsafe { escape(landing, 0) };
    }
    while u64::from(cpu.registers.pc) != expected || cpu.registers.lr != expected || cpu.gave_up != Stop::Continue {
        step(cpu);
    }
    if !may_optimize(cpu) {
        unwind(cpu);
    }
    cpu.landing = landing;
}

#[inline]
fn may_optimize(cpu: Cpu) -> bool {
    cpu.registers.status & UNUSUAL == 0
}

/// Runs one stretch of code.
#[inline(always)]
fn step(mut cpu: Cpu) {
    let (shared, pc) = (cpu.shared(), cpu.registers.pc);
    // SAFETY: the table has an entry for every word.
    let code = unsafe { cpu.entries.add(pc as usize / 4).read() };
    let mut stop = std::mem::replace(&mut cpu.gave_up, Stop::Continue);
    let began = (stop == Stop::Continue).then_some(pc);
    if stop == Stop::Continue {
        if code > Stop::Breakpoint as usize && code != cpu.bridge && may_optimize(cpu) {
            // SAFETY: the table holds optimized functions, which `enter` knows how to call.
            unsafe { catch(cpu.raw().cast(), code, cpu.enter, &raw mut cpu.landing) };
            return;
        }
        let chunk = shared.chunks.at(pc);
        stop = match chunk.ways[word_index(pc)].get() {
            Way::Unknown => return suspend(cpu, Request::Resolve(pc)),
            Way::Interpret => Stop::Interpret,
            Way::Baseline(entry) => {
                cpu.restore_host_mode();
                // SAFETY: the way says that the chunk has a unit, and `catch` keeps the registers that it does not.
                let outcome =
                    unsafe { catch(cpu.raw().cast(), entry.into(), chunk.baseline.get(), &mut Landing::default()) };
                Outcome(outcome as u64).apply(cpu)
            }
        };
    }
    if stop == Stop::Interpret {
        stop = interpret(cpu);
    }
    if cpu.budget <= 0 {
        look_up(cpu, began, stop);
    } else if stop as u8 > Stop::SlicePoint as u8 {
        report(cpu, stop);
    }
}

#[inline(always)]
fn interpret(cpu: Cpu) -> Stop {
    let (shared, pc) = (cpu.shared(), cpu.registers.pc);
    let worked = || cpu.now() - shared.device_cycles.get();
    let start = worked();
    cpu.restore_host_mode();
    let stop = shared.chunks.at(pc).slots().run(cpu, word_index(pc));
    shared.interpreted.update(|count| count + (worked() - start));
    stop
}

#[inline]
fn report(cpu: Cpu, stop: Stop) {
    match stop {
        Stop::SystemCall => suspend(cpu, Request::SystemCall),
        Stop::Stale => suspend(cpu, Request::Stale(cpu.registers.pc)),
        Stop::Breakpoint => suspend(cpu, Request::Breakpoint),
        Stop::SlicePoint if cpu.now() >= cpu.shared().deadline.get() => suspend(cpu, Request::SliceEnded),
        _ => {}
    }
}

/// The budget has run out, in a run of unoptimized code from `began` or else in optimized code.
#[cold]
fn look_up(cpu: Cpu, began: Option<u32>, stop: Stop) {
    let (shared, now) = (cpu.shared(), cpu.now());
    let sample = began.filter(|_| now >= shared.next_sample.get());
    shared.schedule_sample(now);
    shared.refill(cpu, now);
    if let Some(pc) = sample {
        suspend(cpu, Request::Sample(pc));
    }
    report(cpu, stop);
}

/// Optimized code has reached a slice point with no budget left. It keeps its host registers.
extern "C" fn slice_point(mut cpu: Cpu) {
    let mode = cpu.restore_host_mode();
    look_up(cpu, None, Stop::SlicePoint);
    cpu.registers.spoil_stale();
    if mode != HostMode::DEFAULT {
        cpu.change_host_mode(mode);
    }
}

extern "C" fn system_call(cpu: Cpu) {
    let pc = cpu.registers.pc;
    suspend(cpu, Request::SystemCall);
    if cpu.registers.pc != pc || !may_optimize(cpu) {
        // SAFETY: a dispatcher entered the code that called this.
        unsafe { escape(cpu.landing, 0) };
    }
}

extern "C" fn host_mode(cpu: Cpu, wanted: u32) {
    cpu.change_host_mode(HostMode(wanted as u8));
}
