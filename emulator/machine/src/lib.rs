//! Boots a title: the emulator's public face. Machines share nothing, so several can run in one process.

mod cache;
pub mod diff;
mod inspect;
mod machine;

pub use cache::*;
pub use cellrig_loader::{LoadError, Problem, Title, tiny_title};
pub use cellrig_ppu::{CLOCK_HZ, Compiled, Engine};
pub use cellrig_system::{
    Error, Event, Fault, Frame, Limit, Observer, Options, Outcome, PadScript, PadScriptError, PadState, Phase,
    Resolution, System, ThreadReport, UnknownResolution, Until, manual as call_manual,
};
pub use inspect::{ImportReport, Inspection, ModuleReport, SegmentReport, inspect};
pub use machine::{Compilation, Machine, Statistics, compile};
