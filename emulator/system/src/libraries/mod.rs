//! The system libraries, a library or a part of one to a file.

pub mod audio;
pub mod audio_out;
mod content;
pub mod dialog;
pub mod game;
pub mod input;
pub mod libc;
pub mod net;
pub mod pictures;
pub mod rtc;
pub mod save_data;
pub mod sysmodule;
pub mod sysutil;
pub mod video_out;

#[derive(Default)]
pub struct Libraries {
    pub aio: crate::fs::aio::Aio,
    audio: Option<audio::Audio>,
    /// What cellGame's last check chose.
    content: Option<game::Content>,
    dialog: Option<dialog::Dialog>,
    down_mixer: audio_out::DownMixer,
    heap: libc::heap::Heap,
    input: input::Input,
    is_saving: bool,
    loads: sysmodule::Loads,
    network: net::Network,
    pool_blocks: libc::mempool::UsedBlocks,
    sysutil: sysutil::Sysutil,
}
