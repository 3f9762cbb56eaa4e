//! Boots a title: the emulator's public face. Machines share nothing, so several can run in one process.

pub use cellrig_system::{
    Event, Fault, Frame, Limit, Observer, Outcome, PadScript, PadScriptError, PadState, Phase, Resolution,
    ThreadReport, UnknownResolution,
};
