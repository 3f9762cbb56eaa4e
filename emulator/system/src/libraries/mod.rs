//! The system libraries, a library or a part of one to a file.

pub mod audio;
pub mod audio_out;
pub mod dialog;
pub mod input;
pub mod libc;
pub mod sysmodule;
pub mod sysutil;
pub mod video_out;

#[derive(Default)]
pub struct Libraries {
    pub aio: crate::fs::aio::Aio,
    audio: Option<audio::Audio>,
    dialog: Option<dialog::Dialog>,
    down_mixer: audio_out::DownMixer,
    heap: libc::heap::Heap,
    input: input::Input,
    loads: sysmodule::Loads,
    sysutil: sysutil::Sysutil,
}
