//! cellGcmSys: the RSX's driver. It starts the RSX when a title first asks for it, lets it run between
//! the PPU's slices, and stands between it and the display.
//!
//! The RSX takes no guest time, so a title never sees it in the middle of a command.

pub mod commands;
pub mod cursor;
pub mod display;
pub mod mapping;
pub mod regions;
pub mod reports;
mod scanout;

use cellrig_ppu::Engine;
use cellrig_rsx::{Rsx, ShaderEvent, Stop, address};

use crate::{Error, Event, Fault, Outcome, Phase, prelude::*};

const FAILURE: Failure = Failure::code(0x8021_00ff);
const NO_IO_PAGE_TABLE: Failure = Failure::code(0x8021_0001);
const INVALID_ENUM: Failure = Failure::code(0x8021_0002);
const INVALID_VALUE: Failure = Failure::code(0x8021_0003);
const INVALID_ALIGNMENT: Failure = Failure::code(0x8021_0004);
const ADDRESS_OVERWRAP: Failure = Failure::code(0x8021_0005);

/// The system keeps the rest of local memory for itself.
const LOCAL_SIZE: u32 = 249 << 20;
const DRAINED: Wait = Wait::on("the RSX to finish the command buffer", 0);
/// The most flips and interrupts that the RSX makes before the PPU has another turn. A circle of commands
/// can make them without end.
const MOST_STOPS: usize = 256;
/// The work of one of them.
const STOP_WORK: u64 = 1024;
const CYCLES_PER_MICRO: u128 = clock::micros(1) as u128;

#[derive(Default)]
pub struct Gcm {
    device: Option<Box<Device>>,
    /// Set before the device exists.
    large_io_space: bool,
    handlers: display::Handlers,
}

struct Device {
    rsx: Rsx,
    tables: Ptr<Tables>,
    /// Where the default command buffer is, while the library is initialised.
    setup: Option<commands::Setup>,
    display: display::Display,
    cursor: cursor::Cursor,
    mappings: mapping::Mappings,
    /// Why the FIFO last stopped.
    stop: Stop,
}

/// What the library keeps where a title can read it.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Tables {
    context: commands::Context,
    buffers: [display::Buffer; display::BUFFERS],
    tiles: [[Be32; 4]; regions::TILES],
    culling: [[Be32; 6]; regions::CULLING_REGIONS],
    /// In megabytes: the offset of each address, and the address of each offset.
    offsets: [Be16; mapping::ADDRESS_PAGES],
    addresses: [Be16; cellrig_rsx::IO_PAGES],
}

/// A pointer to one of the `Tables`.
macro_rules! table {
    ($device:expr, $field:ident) => {
        Ptr::new($device.tables.address() + std::mem::offset_of!($crate::gcm::Tables, $field) as u32)
    };
}
use table;

impl System {
    pub fn rsx_statistics(&self) -> cellrig_rsx::Statistics {
        self.gcm.device.as_ref().map(|device| device.rsx.statistics()).unwrap_or_default()
    }

    pub(crate) fn rsx_values(&mut self) -> Vec<crate::DeviceValue> {
        let value = |device: &mut Box<Device>| crate::DeviceValue {
            name: format!("hash of the RSX's surfaces after draw {}", device.rsx.statistics().draws),
            value: device.rsx.latest_output().into(),
        };
        self.gcm.device.iter_mut().map(value).collect()
    }

    /// What a stalled FIFO waits for.
    pub(crate) fn rsx_report(&self) -> Option<crate::ThreadReport> {
        let state = match self.gcm.device.as_ref()?.stop {
            Stop::Semaphore { address, value } => format!("waits for the label at {address:#010x} to be {value:#x}"),
            Stop::Spinning { .. } => "jumps in a circle".into(),
            _ => return None,
        };
        Some(crate::ThreadReport { thread: "the RSX".into(), pc: self.memory.read_u32(address::GET).ok()?, state })
    }

    /// The driver's state, which the first use creates.
    fn device(&mut self) -> CellResult<&mut Device> {
        if self.gcm.device.is_none() {
            self.start_rsx()?;
        }
        self.gcm.device.as_deref_mut().ok_or(FAILURE)
    }

    fn start_rsx(&mut self) -> CellResult {
        // First, since the guest may try again after this fails, and the RSX's areas can be mapped only once.
        let tables = Ptr::new(self.allocate(size_of::<Tables>() as u32, 128)?);
        let cache = (self.options.engine != Engine::Interpreter).then(|| self.cache.clone());
        let mut rsx = self.host(Rsx::new(
            self.memory.clone(),
            cellrig_rsx::Options { cache, jobs: self.options.jobs, planted: self.options.planted_in_shaders },
        ))?;
        let observer = self.observer.clone();
        rsx.watch_shaders(Box::new(move |event| {
            let mut observe = observer.borrow_mut();
            match event {
                ShaderEvent::Met(unit) => observe(Event::Shader(&|| unit.explain())),
                ShaderEvent::CompileStarted => observe(Event::Phase(Phase::Shaders)),
                ShaderEvent::CompileEnded => observe(Event::Phase(Phase::Run)),
            }
        }));
        let (display, cursor) = (display::Display::start(self)?, cursor::Cursor::default());
        self.gcm.device = Some(Box::new(Device {
            rsx,
            tables,
            setup: None,
            display,
            cursor,
            mappings: Default::default(),
            stop: Stop::Idle,
        }));
        self.on_slice(Self::run_rsx);
        self.publish_io_map()
    }

    /// Lets the RSX go as far as it can.
    fn run_rsx(&mut self) {
        for _ in 0..MOST_STOPS {
            // A failure has ended the run, and the areas that this touches are always mapped.
            if self.has_ended() || self.step_rsx() != Ok(true) {
                break;
            }
            self.count_work(STOP_WORK);
        }
        if self.memory.read_u32(address::PUT).map(|put| put & !3) == self.memory.read_u32(address::GET)
            && self.is_awaited(DRAINED)
        {
            self.wake_all(DRAINED, Ok(0));
        }
    }

    /// Says whether the RSX can go on.
    fn step_rsx(&mut self) -> CellResult<bool> {
        let is_empty = self.memory.read_u32(address::PUT)? == self.memory.read_u32(address::GET)?;
        let nanoseconds = (u128::from(self.now()) * 1000 / CYCLES_PER_MICRO) as u64;
        let device = self.device()?;
        if is_empty || device.display.holds_up_commands() {
            device.stop = Stop::Idle;
            return Ok(false);
        }
        let stop = device.rsx.run(nanoseconds).map_err(|error| self.rsx_failed(error))?;
        self.device()?.stop = stop;
        match stop {
            Stop::Idle | Stop::Semaphore { .. } | Stop::Spinning { .. } => return Ok(false),
            Stop::Queued { head, buffer } => self.queue_buffer(head, buffer)?,
            Stop::Flip { buffer, .. } => self.start_flip(buffer)?,
            Stop::User(cause) => self.notify(self.gcm.handlers.user, cause),
        }
        Ok(true)
    }

    fn rsx_failed(&mut self, error: impl Into<cellrig_rsx::Error>) -> Failure {
        use cellrig_rsx::{Error::Host, Fault::*};
        let (thread, offset) =
            ("the RSX".to_owned(), self.memory.read_u32(address::GET).unwrap_or(0).saturating_sub(4));
        let fault = match error.into() {
            Host(error) => return self.abort(Error::Device(error.into())),
            cellrig_rsx::Error::Fault(fault) => fault,
        };
        let kind = match &fault {
            Method(method) => {
                return self.end(Outcome::Unimplemented {
                    call: format!("method {method:#06x}"),
                    thread,
                    caller: offset,
                });
            }
            Unsupported(what) => {
                return self.end(Outcome::Unimplemented { call: (*what).into(), thread, caller: offset });
            }
            Shader(_) | Runaway(_) => "rsx-shader",
            Range { .. } | Memory(_) => "rsx-memory",
            Command(_) | Stream(_) | Value { .. } => "rsx-command",
        };
        self.fault(Fault { kind: kind.into(), address: None, pc: Some(offset), thread, detail: fault.to_string() })
    }

    fn notify(&mut self, handler: Option<Function>, argument: u32) {
        if let Some(handler) = handler {
            self.interrupt(handler, &[argument.into()]);
        }
    }
}
