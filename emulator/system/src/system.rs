//! All the state of one running title, and the ways in which a run reports and ends.

use cellrig_jit::Cache;
use cellrig_loader::Title;
use cellrig_memory::{CHUNK, Memory, Plain};
use cellrig_ppu::Ppu;
use std::{cell::RefCell, rc::Rc, sync::Arc};

use crate::{
    Error, Event, Fault, Frame, Observer, Options, Outcome,
    address_space::AddressSpace,
    clock::Clock,
    fs::Files,
    gcm::Gcm,
    heap::Heap,
    kernel::Kernel,
    libraries::{Libraries, video_out::Video},
    modules::Modules,
    objects::Objects,
    prelude::*,
    scheduler::Scheduler,
    spu::Spus,
};

pub struct System {
    /// First, so that the threads' host stacks unwind before anything else is dropped.
    pub(crate) scheduler: Scheduler,
    pub memory: Arc<Memory>,
    pub ppu: Ppu,
    pub spus: Spus,
    pub cache: Arc<Cache>,
    pub counts: Counts,
    /// What the host has done for the guest, as [`count_work`](Self::count_work) reckons it.
    pub(crate) work: u64,
    pub(crate) title: Title,
    pub(crate) options: Options,
    pub(crate) clock: Clock,
    pub(crate) objects: Objects,
    pub(crate) space: AddressSpace,
    pub(crate) heap: Heap,
    pub(crate) modules: Modules,
    pub(crate) files: Files,
    pub(crate) kernel: Kernel,
    pub(crate) libraries: Libraries,
    pub(crate) video: Video,
    pub(crate) gcm: Gcm,
    /// The trace line of the call in progress, until it returns or waits.
    pub(crate) unfinished_trace: Option<String>,
    pub(crate) ending: Option<Result<Outcome, Error>>,
    /// Shared with the RSX, which tells of shaders in the middle of its work.
    pub(crate) observer: Rc<RefCell<Observer>>,
}

/// What a run has done so far. Each count is the same in every engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Retired by the PPU.
    pub instructions: u64,
    /// Retired by the SPUs. They count towards the instruction limit too.
    pub spu_instructions: u64,
    pub calls: u64,
    pub flips: u64,
}

impl System {
    /// Loads, patches and links a title, and creates its first thread. The box keeps the system in one
    /// place, as its threads' host stacks need.
    pub fn new(title: &Title, options: Options, cache: Arc<Cache>, observer: Observer) -> Result<Box<Self>, Error> {
        let image = title.image()?;
        let memory = Arc::new(Memory::new()?);
        let Options { engine, jobs, greedy, breakpoints, perf_map, planted, .. } = options.clone();
        let ppu_options =
            cellrig_ppu::Options { engine, jobs, greedy, breakpoints, perf_map, planted, ..Default::default() };
        let mut system = Box::new(Self {
            scheduler: Scheduler::new(options.schedule_seed),
            ppu: Ppu::new(memory.clone(), cache.clone(), ppu_options)?,
            spus: Spus::new(memory.clone(), cache.clone(), &options),
            memory,
            cache,
            counts: Counts::default(),
            work: 0,
            title: title.clone(),
            clock: Clock::default(),
            objects: Objects::default(),
            space: AddressSpace::new(),
            heap: Heap::default(),
            modules: Modules::default(),
            files: Files::new(title, options.storage.as_deref())?,
            kernel: Kernel::default(),
            libraries: Libraries::default(),
            video: Video::new(options.resolution),
            gcm: Gcm::default(),
            options,
            unfinished_trace: None,
            ending: None,
            observer: Rc::new(RefCell::new(observer)),
        });
        let started = system.load_executable(&image).and_then(|()| system.start_process());
        system.outside_a_call(started)?;
        system.work = 0; // The guest has not asked for any yet.
        Ok(system)
    }

    /// Retired by the PPU and the SPUs.
    pub fn instructions(&self) -> u64 {
        self.counts.instructions + self.counts.spu_instructions
    }

    pub fn emit(&mut self, event: Event) {
        self.observer.borrow_mut()(event);
    }

    pub(crate) fn tty(&mut self, bytes: &[u8]) {
        self.emit(Event::Tty(bytes));
    }

    /// Prints guest memory, which may be more than the host could hold a copy of.
    pub(crate) fn tty_from_memory(&mut self, address: u32, length: u32) -> CellResult {
        self.memory.check(address, length as usize, Access::Read)?;
        self.count_bytes(length.into());
        for done in (0..length).step_by(CHUNK) {
            let bytes = self.memory.read_vec(address + done, CHUNK.min((length - done) as usize))?;
            self.tty(&bytes);
        }
        Ok(())
    }

    /// Shows a frame, and ends the run if it is the last that was asked for.
    pub(crate) fn flip(&mut self, frame: &dyn Fn(&Memory) -> Frame) {
        if self.has_ended() {
            return;
        }
        self.counts.flips += 1;
        let (number, memory) = (self.counts.flips, &self.memory);
        self.observer.borrow_mut()(Event::Flip { number, frame: &|| frame(memory) });
        if self.options.frames.is_some_and(|last| number >= last) {
            self.end(Outcome::LastFrame { frames: number });
        }
    }

    /// Writes one of a call's results.
    #[inline]
    pub(crate) fn put<T: Plain>(&self, out: Out<T>, value: impl Into<T>) -> CellResult {
        Ok(self.memory.put(out.pointer(), value.into())?)
    }

    /// Writes a result that the guest need not ask for.
    pub(crate) fn put_if<T: Plain>(&self, out: Option<Out<T>>, value: impl Into<T>) -> CellResult {
        out.map_or(Ok(()), |out| self.put(out, value))
    }

    /// A string of the guest's, cut at `limit` bytes.
    pub(crate) fn text(&self, text: Ptr<CStr>, limit: u32) -> CellResult<Vec<u8>> {
        Ok(self.memory.c_str(text.address(), limit)?)
    }

    /// Writes as much of `text` as fits in `capacity` bytes with a NUL after it.
    pub(crate) fn put_text(&self, buffer: Ptr<u8>, capacity: u32, text: &[u8]) -> CellResult {
        let Some(room) = (capacity as usize).checked_sub(1) else { return Ok(()) };
        Ok(self.memory.write(buffer.address(), &[&text[..text.len().min(room)], &[0]].concat())?)
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    /// Ends the run, unless it has ended already. A call returns the failure.
    pub(crate) fn end(&mut self, outcome: Outcome) -> Failure {
        self.end_with(Ok(self.spus.amend(outcome)))
    }

    pub(crate) fn fault(&mut self, fault: Fault) -> Failure {
        let missing = fault.address.and_then(|address| self.modules.missing.name_at(address));
        self.end(match missing.zip(fault.pc) {
            Some((call, caller)) => Outcome::Unimplemented { call, thread: fault.thread, caller },
            None => Outcome::Fault(fault),
        })
    }

    /// Ends the run with a fault of the calling thread's.
    pub(crate) fn fault_in_call(&mut self, kind: &str, address: Option<u32>, detail: String) -> Failure {
        let (thread, pc) = (self.thread_label(self.current_thread()), Some(self.call_site()));
        self.fault(Fault { kind: kind.into(), address, pc, thread, detail })
    }

    /// Ends the run because the calling thread asked for something that is not implemented.
    pub(crate) fn unsupported(&mut self, call: impl Into<String>) -> Failure {
        let (thread, caller) = (self.thread_label(self.current_thread()), self.call_site());
        self.end(Outcome::Unimplemented { call: call.into(), thread, caller })
    }

    /// Ends the run because the host failed.
    pub(crate) fn abort(&mut self, error: impl Into<Error>) -> Failure {
        self.end_with(Err(error.into()))
    }

    /// The value of something done on the host, whose failure ends the run.
    pub(crate) fn host<T>(&mut self, result: Result<T, impl Into<Error>>) -> CellResult<T> {
        result.map_err(|error| self.abort(error))
    }

    /// Turns the failure of work that no guest asked for, and so no guest can be told of, into an error.
    pub(crate) fn outside_a_call<T>(&mut self, result: CellResult<T>) -> Result<T, Error> {
        result.map_err(|_| match self.ending.take() {
            Some(Err(error)) => error,
            _ => Error::Usage(format!("{}: does not fit in the console's memory", self.title.executable.display())),
        })
    }

    fn end_with(&mut self, ending: Result<Outcome, Error>) -> Failure {
        self.ending.get_or_insert(ending);
        self.scheduler.end_slice_by(0);
        Failure::Stop
    }
}
