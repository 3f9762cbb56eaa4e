//! The console's operating system: the scheduler and its virtual clock, LV2's system calls, the system
//! libraries and the file system. It calls the processors and is never called by them.
//!
//! Nothing of the host reaches the guest: not its time, its files' dates or the order of its folders.

mod address_space;
mod calls;
mod clock;
mod error;
mod event;
mod failure;
mod fs;
mod gcm;
mod heap;
mod kernel;
mod libraries;
mod modules;
mod objects;
mod options;
mod outcome;
mod pad_script;
mod prelude;
mod random;
mod ranges;
mod resolution;
mod scheduler;
mod spu;
mod system;
mod work;

pub use calls::{Support, import_support, manual};
pub use error::Error;
pub use event::{Event, Frame, Observer, Phase};
pub use options::Options;
pub use outcome::{Fault, Limit, Outcome, ThreadReport};
pub use pad_script::{PadScript, PadScriptError, PadState};
pub use resolution::{Resolution, UnknownResolution};
pub use scheduler::{DeviceValue, Until};
pub use system::{Counts, System};
