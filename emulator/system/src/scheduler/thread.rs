//! PPU threads: their birth, their memory and their end.

use cellrig_loader::Tls;
use cellrig_memory::PAGE_SIZE;
use cellrig_ppu::{Registers, ThreadId};
use std::ops::Range;

use super::{Wait, host_stack::HostStack};
use crate::{Error, Outcome, address_space::STACKS, prelude::*};

const FIRST_ID: u32 = 0x0100_0000;
const MAX_THREADS: usize = 1024;
/// The libraries' own words, from the thread's id to the network's `errno`, which come before a thread's variables.
const TLS_HEADER: u32 = 0x30;
/// How far past the start of a thread's variables r13 points.
const TLS_BIAS: u32 = 0x7000;

pub enum State {
    Ready,
    Waiting {
        wait: Wait,
        timeout: Option<Alarm>,
    },
    /// Ended with this value, and not yet joined.
    Exited(u64),
    /// The run ended under it. It keeps its registers, for `diff` to compare.
    Halted,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Join {
    Joinable,
    Detached,
}

pub struct NewThread {
    pub name: Vec<u8>,
    pub priority: i32,
    pub stack_size: u32,
    pub join: Join,
    /// A library's thread, which waits for work. It is no part of a deadlock.
    pub is_service: bool,
}

pub struct Thread {
    pub name: Vec<u8>,
    /// Lower runs first.
    pub priority: i32,
    pub state: State,
    pub join: Join,
    pub stack: Range<u32>,
    /// The start of the libraries' words in its local storage.
    pub tls: u32,
    /// What a waiter asks for and what its waker answers, where one number is too little.
    pub message: [u64; 4],
    pub is_service: bool,
    pub(super) core: ThreadId,
    pub(super) host_stack: Option<HostStack>,
    pub(super) wake_result: CellResult<u64>,
    pub(super) callback_depth: u32,
    /// Its place in the queue that it is in, ready or waiting.
    pub(super) ticket: u64,
    pub(super) ready_since: u64,
    /// Cycles run since it last went to the back of the queue.
    pub(super) worked: u64,
}

impl NewThread {
    pub fn service(name: &str, priority: i32) -> Self {
        Self { name: name.into(), priority, stack_size: 0x1_0000, join: Join::Detached, is_service: true }
    }
}

impl Thread {
    pub fn wait(&self) -> Option<Wait> {
        if let State::Waiting { wait, .. } = self.state { Some(wait) } else { None }
    }
}

impl System {
    /// Starts a thread whose life is `body`. That reaches guest code through `call_guest`.
    pub(crate) fn spawn(
        &mut self,
        new: NewThread,
        body: impl FnOnce(&mut Self) -> CellResult<u64> + 'static,
    ) -> CellResult<u32> {
        let NewThread { name, priority, stack_size, join, is_service } = new;
        ensure(self.scheduler.threads.len() < MAX_THREADS, EAGAIN)?;
        let host_stack = Some(self.host(HostStack::new(body).map_err(Error::Stack))?);
        let tls = self.allocate_tls()?;
        let stack = self.map_stack(stack_size).or_else(|failure| self.free(tls).and(Err(failure)))?;
        let mut registers = Registers::default();
        registers.gpr[1] = stack.end.into();
        registers.gpr[13] = (tls + TLS_HEADER + TLS_BIAS).into();
        let thread = Thread {
            name,
            priority,
            state: State::Ready,
            join,
            stack,
            tls,
            message: [0; 4],
            is_service,
            core: self.ppu.spawn(registers),
            host_stack,
            wake_result: Ok(0),
            callback_depth: 0,
            ticket: 0,
            ready_since: 0,
            worked: 0,
        };
        let id = loop {
            let id = FIRST_ID + self.scheduler.created % FIRST_ID;
            self.scheduler.created = self.scheduler.created.wrapping_add(1);
            if !self.scheduler.threads.contains_key(&id) {
                break id;
            }
        };
        self.memory.put(Ptr::new(tls), Be64::new(id.into()))?;
        self.scheduler.threads.insert(id, thread);
        self.make_ready(id);
        Ok(id)
    }

    #[inline]
    pub(crate) fn current_thread(&self) -> u32 {
        self.scheduler.current
    }

    pub(crate) fn current_mut(&mut self) -> &mut Thread {
        self.scheduler.threads.get_mut(&self.scheduler.current).expect("the thread that runs exists")
    }

    /// The thread with an id as guests pass it.
    pub(crate) fn thread(&mut self, id: impl Into<u64>) -> CellResult<&mut Thread> {
        u32::try_from(id.into()).ok().and_then(|id| self.scheduler.threads.get_mut(&id)).ok_or(ESRCH)
    }

    /// What a thread that joins this one waits on.
    pub(crate) fn exit_of(thread: u32) -> Wait {
        Wait::on("the end of thread", thread).held_by(|_, thread| Some(thread))
    }

    /// Frees what is left of a thread that has exited.
    pub(crate) fn reap(&mut self, id: u32) -> CellResult {
        let Thread { stack, tls, .. } = self.scheduler.threads.remove(&id).ok_or(ESRCH)?;
        self.space.free.give(stack.start - PAGE_SIZE, PAGE_SIZE);
        self.unmap(stack.start, stack.end - stack.start, None)?;
        self.free(tls)
    }

    pub(super) fn thread_ended(&mut self, id: u32, result: CellResult<u64>) {
        self.scheduler.end_slice_by(0);
        let value = match result {
            Ok(value) | Err(Failure::ThreadExit(value)) => value,
            Err(Failure::Code(code)) => code.into(),
            Err(failure) => {
                if let Failure::BadPointer(error) = failure {
                    self.fault_on_pointer(error, "a thread of a library");
                }
                self.scheduler.set_state(id, State::Halted);
                return;
            }
        };
        let thread = self.scheduler.set_state(id, State::Exited(value));
        let (core, join) = (thread.core, thread.join);
        self.ppu.retire(core);
        if self.wake_one(Self::exit_of(id), Ok(value)).is_some() || join == Join::Detached {
            // Its only failure is the host's, which has ended the run.
            let _ = self.reap(id);
        }
        let lives = |thread: &Thread| !thread.is_service && !matches!(thread.state, State::Exited(_));
        if !self.scheduler.threads.values().any(lives) {
            self.end(Outcome::Exited { status: value as i32 });
        }
    }

    /// Maps a stack with an unmapped page below it, so that an overflow faults.
    fn map_stack(&mut self, size: u32) -> CellResult<Range<u32>> {
        let size = size.max(1).checked_next_multiple_of(PAGE_SIZE).ok_or(ENOMEM)?;
        ensure(size <= self.space.user.left(), ENOMEM)?;
        let start = self.space.free.take(size + PAGE_SIZE, PAGE_SIZE, STACKS).ok_or(ENOMEM)? + PAGE_SIZE;
        self.space.user.spend(size)?;
        self.host(self.memory.map(start, size, Access::ReadWrite))?;
        Ok(start..start + size)
    }

    fn allocate_tls(&mut self) -> CellResult<u32> {
        let Tls { address, file_size, size } = self.modules.executable().tls;
        let block = self.allocate(TLS_HEADER + size, 16)?;
        self.memory.copy(address, block + TLS_HEADER, file_size as usize)?;
        Ok(block)
    }
}
