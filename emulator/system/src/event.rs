//! What a run tells whoever watches it.

use serde::{Deserialize, Serialize};

pub type Observer = Box<dyn FnMut(Event)>;

pub enum Event<'a> {
    /// A phase starts, and the one before it has ended.
    Phase(Phase),
    /// Bytes that the guest wrote to its terminal.
    Tty(&'a [u8]),
    /// Flip `number`, from 1. The picture is read out of guest memory only if it is asked for.
    Flip { number: u64, frame: &'a dyn Fn() -> Frame },
    /// A draw uses a shader for the first time. The text is the shader after each pass of the recompiler.
    Shader(&'a dyn Fn() -> String),
    /// One block of mixed sound: stereo pairs at 48 kHz.
    Audio(&'a [[f32; 2]]),
    /// One line about one call, when tracing is on.
    Trace(&'a str),
    /// Something that the user should know, and that does not change the run.
    Warning(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Loading, patching and finding functions.
    Analysis,
    /// Whole-title compilation; a boot has none.
    Compile,
    Link,
    Run,
    /// Compiling a shader. It interrupts the run.
    Shaders,
}

/// A picture on the screen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub width: u32,
    pub height: u32,
    /// Three bytes a pixel, top row first.
    pub rgb: Vec<u8>,
}
