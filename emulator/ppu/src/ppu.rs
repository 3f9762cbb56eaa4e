//! The processor as the system sees it: threads to select and run, and code to add and forget.

use crate::{
    CACHE_LINE, Code, Compiled, Error, Fault, Registers, Statistics,
    check::Planted,
    context::Cpu,
    runtime::{Request, Shared, Thread, Watcher, on_host_fault},
    tiers::Tiers,
};
use cellrig_jit::{Cache, default_jobs, escape::catching_faults};
use cellrig_memory::Memory;
use serde::{Deserialize, Serialize};
use std::{ops::Range, rc::Rc, sync::Arc};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    /// Starts at once, compiles in the background, and optimizes what is hot.
    #[default]
    Llvm,
    Interpreter,
    /// Compiles code at one tier when it first runs.
    Baseline,
    Optimized,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub engine: Engine,
    pub jobs: usize,
    /// Compile at the baseline tier only, with an entry and a patchable site at every instruction.
    pub greedy: bool,
    /// Addresses of instructions at which to stop. They imply `greedy`.
    pub breakpoints: Vec<u32>,
    /// Name compiled code in the file that `perf` reads.
    pub perf_map: bool,
    /// The most host code to hold at a time, in bytes.
    pub code_limit: usize,
    pub planted: Option<Planted>,
}

impl Default for Options {
    fn default() -> Self {
        let (engine, jobs) = (Engine::default(), default_jobs());
        Self {
            engine,
            jobs,
            greedy: false,
            breakpoints: Vec::new(),
            perf_map: false,
            code_limit: usize::MAX,
            planted: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// `pc` is after the `sc`. Any register may be changed.
    SystemCall,
    /// No register may be changed, and those in `stale` mean nothing.
    SliceEnded,
    Breakpoint,
    /// Give the result to [`Ppu::answer`], and run the same thread again.
    DeviceRead {
        address: u32,
    },
    DeviceWrite {
        address: u32,
        value: u32,
    },
    Fault(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId(usize);

struct Guest {
    /// Its registers while another thread is selected.
    parked: Registers,
    /// Made when it first runs.
    stack: Option<Thread>,
}

pub struct Ppu {
    threads: Vec<Option<Guest>>,
    selected: Option<ThreadId>,
    tiers: Tiers,
    shared: Rc<Shared>,
    cpu: Cpu,
    /// When the last run ended, and what the reserved line, if any, held then.
    paused_at: u64,
    reserved_line: [u8; CACHE_LINE as usize],
}

impl Ppu {
    /// A memory serves one `Ppu`.
    pub fn new(memory: Arc<Memory>, cache: Arc<Cache>, options: Options) -> Result<Self, Error> {
        let shared = Rc::new(Shared::new(memory, &options));
        // SAFETY: `shared` keeps the memory for as long as anything here runs.
        let mut cpu = unsafe { Cpu::new(&shared.memory) };
        let tiers = Tiers::new(cpu, shared.clone(), cache, options)?;
        cpu.shared = Rc::as_ptr(&shared);
        let reserved_line = [0; CACHE_LINE as usize];
        Ok(Self { threads: Vec::new(), selected: None, tiers, shared, cpu, paused_at: 0, reserved_line })
    }

    /// Analyses a module that is mapped, patched and protected. Code that was never added still runs.
    /// Returns the numbers of the system calls that it seems to make.
    pub fn add_code(&mut self, code: Code) -> Vec<u16> {
        self.tiers.add_code(code)
    }

    /// Must come before any memory that may have run is unmapped or has its protection changed. It costs
    /// little where nothing has run.
    pub fn forget_code(&mut self, range: Range<u32>) {
        self.tiers.forget(range);
    }

    /// Compiles all added code at the baseline tier, telling `progress` the units done and their total.
    pub fn compile_all(&mut self, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Compiled, Error> {
        self.tiers.compile_all(progress)
    }

    /// Links what every run needs, so that it is not counted as running.
    pub fn prepare(&mut self) -> Result<(), Error> {
        self.tiers.prepare()
    }

    /// From now on, a word access to unmapped memory from [`DEVICES`](crate::DEVICES) up is an [`Exit`].
    pub fn enable_devices(&mut self) {
        if !self.shared.devices.replace(true) {
            self.tiers.forget_compiled(0..u32::MAX);
        }
    }

    /// From now on, shows each interpreted instruction to `watcher` before it runs.
    pub(crate) fn watch(&mut self, watcher: Watcher) {
        self.shared.watcher.replace(Some(watcher));
        self.tiers.forget_compiled(0..u32::MAX);
    }

    /// Completes a device access: with the word that was read, anything for a write, or `None` for a fault.
    pub fn answer(&mut self, result: Option<u32>) {
        self.shared.device_answer.set(result);
    }

    /// An address in the line that the selected thread has reserved.
    pub fn reserved_line(&self) -> Option<u32> {
        Some(self.cpu.registers.reservation as u32).filter(|&address| address != 0)
    }

    /// The lines that conditional stores have written to since the last call, each as bit `line % 64`.
    pub fn take_conditional_stores(&mut self) -> u64 {
        std::mem::take(&mut self.cpu.registers.conditional_stores)
    }

    /// Another processor has written to that line, if only what it held already.
    pub fn lose_reservation(&mut self) {
        self.cpu.registers.reservation = 0;
    }

    pub fn spawn(&mut self, registers: Registers) -> ThreadId {
        let index = self.threads.iter().position(Option::is_none).unwrap_or(self.threads.len());
        self.threads.resize_with(self.threads.len().max(index + 1), || None);
        self.threads[index] = Some(Guest { parked: registers, stack: None });
        ThreadId(index)
    }

    /// Makes a thread the one that runs. As on the console, a switch costs a thread its reservation.
    #[inline]
    pub fn select(&mut self, thread: ThreadId) {
        let mut cpu = self.cpu;
        match self.selected.replace(thread) {
            Some(same) if same == thread => return,
            Some(other) => self.guest(other).parked.clone_from(&cpu.registers),
            None => {}
        }
        cpu.registers.clone_from(&self.guest(thread).parked);
        cpu.registers.reservation = 0;
    }

    /// The selected thread's registers.
    #[inline]
    pub fn registers(&mut self) -> &mut Registers {
        &mut self.cpu.registers
    }

    /// Any thread's registers.
    pub fn registers_of(&self, thread: ThreadId) -> &Registers {
        match &self.threads[thread.0] {
            Some(guest) if self.selected != Some(thread) => &guest.parked,
            _ => &self.cpu.registers,
        }
    }

    pub fn retire(&mut self, thread: ThreadId) {
        self.selected.take_if(|selected| *selected == thread);
        self.threads[thread.0] = None;
    }

    /// Runs the selected thread, adding the instructions that it retires to `now`. The slice ends at
    /// the first taken backward or indirect branch at or after `deadline`.
    #[inline]
    pub fn run(&mut self, now: &mut u64, deadline: u64) -> Result<Exit, Error> {
        let mut cpu = self.cpu;
        // Samples go by instructions, so time that passed in between does not count.
        self.shared.next_sample.update(|time| time.wrapping_add(now.wrapping_sub(self.paused_at)));
        self.shared.deadline.set(deadline);
        self.shared.refill(cpu, *now);
        cpu.registers.pc &= !3;
        cpu.registers.spoil_stale();
        if cpu.registers.reservation != 0 && self.read_reserved_line() != self.reserved_line {
            cpu.registers.reservation = 0; // A device wrote to it.
        }
        let exit = match self.resume()? {
            Request::SystemCall => Ok(Exit::SystemCall),
            request => self.serve(request),
        };
        (*now, self.paused_at) = (cpu.now(), cpu.now());
        if cpu.registers.reservation != 0 {
            self.reserved_line = self.read_reserved_line();
        }
        exit
    }

    /// Stores what the next boot should know, and reports on this one.
    pub fn finish(&mut self) -> Result<Statistics, Error> {
        self.tiers.finish()
    }

    #[inline]
    fn guest(&mut self, thread: ThreadId) -> &mut Guest {
        self.threads[thread.0].as_mut().expect("a retired thread is not used")
    }

    #[inline]
    fn resume(&mut self) -> Result<Request, Error> {
        let cpu = self.cpu;
        let stack = match &mut self.guest(self.selected.expect("a thread is selected")).stack {
            Some(stack) => stack,
            none => none.insert(Thread::new(cpu)?),
        };
        // SAFETY: the handler is given the context of the thread that runs.
        Ok(unsafe { catching_faults((on_host_fault, cpu.raw().cast()), || stack.resume()) })
    }

    /// Serves the thread until it asks for something that only the system can do.
    fn serve(&mut self, mut request: Request) -> Result<Exit, Error> {
        loop {
            match request {
                Request::SystemCall => return Ok(Exit::SystemCall),
                Request::SliceEnded => {
                    self.cpu.registers.find_stale();
                    return Ok(Exit::SliceEnded);
                }
                Request::Breakpoint => return Ok(Exit::Breakpoint),
                Request::Device { address, written: None } => return Ok(Exit::DeviceRead { address }),
                Request::Device { address, written: Some(value) } => return Ok(Exit::DeviceWrite { address, value }),
                Request::Fault(kind, address) => {
                    let pc = self.stop_at(None);
                    return Ok(Exit::Fault(Fault::new(&self.shared.memory, kind, address, pc)));
                }
                Request::HostFault => {
                    let host = self.shared.host_fault.get();
                    let pc = self.stop_at(self.tiers.site(host.pc));
                    let last = self.shared.memory.guest_address(host.address).expect("the handler checked it");
                    return Ok(Exit::Fault(Fault::of_access(&self.shared.memory, last, pc)));
                }
                Request::Resolve(pc) => self.tiers.resolve(pc)?,
                Request::Sample(pc) => self.tiers.sample(pc)?,
                Request::Stale(pc) => self.tiers.rewritten(pc),
            }
            request = self.resume()?;
        }
    }

    /// Charges the instructions before a faulting one, and returns its address. `site` is that address
    /// and that count in compiled code; otherwise the interpreter has left them in the context.
    fn stop_at(&mut self, site: Option<(u32, u32)>) -> u32 {
        let mut cpu = self.cpu;
        let interpreted = (cpu.registers.pc, cpu.registers.pc.wrapping_sub(cpu.run_start) / 4);
        let (pc, uncharged) = site.unwrap_or(interpreted);
        (cpu.registers.pc, cpu.budget) = (pc, cpu.budget - i64::from(uncharged));
        pc
    }

    fn read_reserved_line(&self) -> [u8; CACHE_LINE as usize] {
        let line = cellrig_memory::Ptr::new(self.cpu.registers.reservation as u32 & !(CACHE_LINE - 1));
        self.shared.memory.get(line).unwrap_or([0; CACHE_LINE as usize])
    }
}
