//! What runs on a guest thread's own host stack: the dispatcher and the helpers that compiled code
//! calls. It owns nothing, so any frame can be abandoned. For anything more than running code that
//! is there, it suspends the thread with a [`Request`].

mod chunks;
mod dispatch;
mod thread;

pub use chunks::{CHUNK_WORDS, Chunks, Way, chunk_start, chunk_starts, word_index};
pub use dispatch::{FROM_DISPATCHER, Outcome, helper};
pub use thread::{Thread, access_device, fault, on_host_fault};

use crate::{Engine, FaultKind, Options, Registers, check::Planted, context::Cpu, interpreter::Assists};
use cellrig_jit::escape::{HostFault, Landing};
use cellrig_memory::Memory;
use corosensei::Yielder;
use std::{
    cell::{Cell, RefCell},
    ptr,
    sync::Arc,
};

/// The mean number of instructions between two samples of where the guest is.
pub const SAMPLE_INTERVAL: u64 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub enum Request {
    SystemCall,
    SliceEnded,
    Breakpoint,
    Device {
        address: u32,
        written: Option<u32>,
    },
    Fault(FaultKind, u32),
    /// See [`Shared::host_fault`].
    HostFault,
    /// How should the code at this address run?
    Resolve(u32),
    /// A sample fell in a run of unoptimized code that began at this address.
    Sample(u32),
    /// The guest has rewritten compiled code at this address.
    Stale(u32),
}

/// Is shown the registers, the memory and the word before each interpreted instruction.
pub type Watcher = Box<dyn FnMut(&Registers, &Memory, u32)>;

/// What the running thread and the [`Ppu`](crate::Ppu) both use. Only one of them runs at a time.
pub struct Shared {
    pub memory: Arc<Memory>,
    pub breakpoints: Vec<u32>,
    pub only_interprets: bool,
    /// The interpreter's own fault.
    pub planted: Option<Planted>,
    pub chunks: Chunks,
    pub assists: Assists,
    pub devices: Cell<bool>,
    /// Changes when code is dropped. A thread that sees it change abandons its host frames.
    pub epoch: Cell<u64>,
    pub deadline: Cell<u64>,
    pub next_sample: Cell<u64>,
    samples: Cell<u64>,
    pub interpreted: Cell<u64>,
    pub device_answer: Cell<Option<u32>>,
    /// The cycles that devices have taken to answer, in which no instruction ran.
    pub device_cycles: Cell<u64>,
    pub host_fault: Cell<HostFault>,
    pub watcher: RefCell<Option<Watcher>>,
    /// The running thread's way out, and the bottom of its stack.
    yielder: Cell<*const Yielder<(), Request>>,
    outermost: Cell<Landing>,
}

impl Shared {
    pub fn new(memory: Arc<Memory>, options: &Options) -> Self {
        let only_interprets = options.engine == Engine::Interpreter;
        Self {
            memory,
            breakpoints: options.breakpoints.clone(),
            only_interprets,
            planted: options.planted.filter(|_| only_interprets),
            chunks: Chunks::default(),
            assists: Assists::default(),
            devices: Cell::default(),
            epoch: Cell::default(),
            deadline: Cell::default(),
            next_sample: Cell::new(SAMPLE_INTERVAL),
            samples: Cell::default(),
            interpreted: Cell::default(),
            device_answer: Cell::default(),
            device_cycles: Cell::default(),
            host_fault: Cell::default(),
            watcher: RefCell::default(),
            yielder: Cell::new(ptr::null()),
            outermost: Cell::default(),
        }
    }

    /// Says whether there is a watcher.
    pub fn show_to_watcher(&self, cpu: Cpu, word: u32) -> bool {
        self.watcher.borrow_mut().as_mut().map(|watcher| watcher(&cpu.registers, &self.memory, word)).is_some()
    }

    /// Sets the budget so that it runs out at the deadline or the next sample.
    #[inline]
    pub fn refill(&self, mut cpu: Cpu, now: u64) {
        cpu.horizon = self.deadline.get().min(self.next_sample.get());
        cpu.budget = cpu.horizon.wrapping_sub(now) as i64;
    }

    /// Moves the next sample past `now`. The intervals vary, in a fixed sequence, so that no loop keeps step with them.
    fn schedule_sample(&self, now: u64) {
        while now >= self.next_sample.get() {
            self.samples.update(|count| count + 1);
            let jitter = (self.samples.get().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % SAMPLE_INTERVAL;
            self.next_sample.update(|time| time + SAMPLE_INTERVAL / 2 + jitter);
        }
    }
}
