//! The console's operating system: the scheduler and its virtual clock, LV2's system calls, the system
//! libraries and the file system. It calls the processors and is never called by them.

mod event;
mod outcome;
mod pad_script;
mod resolution;

pub use event::{Event, Frame, Observer, Phase};
pub use outcome::{Fault, Limit, Outcome, ThreadReport};
pub use pad_script::{PadScript, PadScriptError, PadState};
pub use resolution::{Resolution, UnknownResolution};
