//! The RSX: its command FIFO, transfers, shaders and rasteriser, in software and bit for bit the same on
//! every host. It reads and writes guest memory, and knows nothing of threads, clocks, displays or
//! system libraries: its owner calls [`Rsx::run`] and acts on the [`Stop`] that comes back.
//!
//! ```text
//! fifo -> commands -> transfer
//!                  -> draw: state -> vertices -> assembly -> setup -> bins -> tile
//!                           |        stage::vertex                            stage::fragment
//!                           '-> texture, codegen <- shader
//! ```

mod argb;
mod bits;
mod codegen;
mod commands;
mod draw;
mod error;
mod fifo;
mod guest;
mod lanes;
pub mod method;
mod registers;
mod shader;
mod stage;
pub mod testing;
mod texture;
mod transfer;

pub use codegen::{Planted, ShaderUnit};
pub use error::{Error, Fault};
pub use guest::{IO_PAGE, IO_PAGES, IoMap, Location, address};

use cellrig_jit::Cache;
use cellrig_memory::{Access, MapError, Memory};
use std::{sync::Arc, time::Duration};

/// The value of a 16-bit float, as surfaces hold them.
pub fn half_to_float(half: u16) -> f32 {
    lanes::half_to_float(half.into())
}

#[derive(Clone, Default)]
pub struct Options {
    /// Where compiled shaders are kept. Without one, shaders are interpreted.
    pub cache: Option<Arc<Cache>>,
    /// Threads that shade vertices and draw tiles.
    pub jobs: usize,
    pub planted: Option<Planted>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Statistics {
    pub draws: u64,
    pub shaders_compiled: u64,
    pub shaders_loaded: u64,
    pub shaders_interpreted: u64,
    pub shader_compile_time: Duration,
}

pub enum ShaderEvent<'a> {
    /// A draw uses a program with this state for the first time.
    Met(&'a ShaderUnit),
    CompileStarted,
    CompileEnded,
}

pub type ShaderWatcher = Box<dyn FnMut(ShaderEvent)>;

/// Why [`Rsx::run`] came back. Everything before that point is in guest memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The FIFO is empty.
    Idle,
    /// The FIFO waits for a word of memory to hold a value.
    Semaphore { address: u32, value: u32 },
    /// The FIFO jumps in a circle that does nothing, until the guest overwrites a jump.
    Spinning { offset: u32 },
    /// A display buffer is queued for a later flip.
    Queued { head: u32, buffer: u32 },
    /// A buffer is to be shown; `None` is the one that was queued last.
    Flip { head: u32, buffer: Option<u32> },
    /// The title's own interrupt.
    User(u32),
}

pub struct Rsx {
    guest: guest::Guest,
    fifo: fifo::Fifo,
    registers: registers::Registers,
    pending: draw::Pending,
    renderer: draw::Renderer,
    /// Nanoseconds, for reports.
    now: u64,
}

impl Rsx {
    /// Maps local memory and the areas that the RSX shares with its driver.
    pub fn new(memory: Arc<Memory>, options: Options) -> Result<Self, MapError> {
        address::AREAS.iter().try_for_each(|&(start, size)| memory.map(start, size, Access::ReadWrite))?;
        Ok(Self {
            guest: guest::Guest::new(memory),
            fifo: fifo::Fifo::default(),
            registers: registers::Registers::new(),
            pending: draw::Pending::default(),
            renderer: draw::Renderer::new(options),
            now: 0,
        })
    }

    /// The main memory that the RSX can reach.
    pub fn io(&mut self) -> &mut IoMap {
        &mut self.guest.io
    }

    /// The guest address of `length` bytes at an offset.
    pub fn resolve(&self, location: Location, offset: u32, length: u64) -> Result<u32, Fault> {
        Ok(self.guest.resolve("a buffer", location, offset, length)?.start)
    }

    pub fn watch_shaders(&mut self, watcher: ShaderWatcher) {
        self.renderer.routines.watcher = Some(watcher);
    }

    pub fn statistics(&self) -> Statistics {
        self.renderer.routines.statistics
    }

    /// A hash of the surfaces that were drawn to last, and of the count of pixels.
    pub fn latest_output(&mut self) -> u64 {
        self.renderer.latest_output(&self.guest)
    }

    /// Runs commands from the get register on, at most as far as the put register. `now` is in
    /// nanoseconds. After a fault, the get register is just past the word that caused it.
    pub fn run(&mut self, now: u64) -> Result<Stop, Error> {
        self.now = now;
        self.guest.anything_may_have_changed();
        let stop = self.pull()?;
        self.renderer.flush(&mut self.guest)?;
        Ok(stop)
    }
}
