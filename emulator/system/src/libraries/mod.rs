//! The system libraries, a library or a part of one to a file.

pub mod video_out;

#[derive(Default)]
pub struct Libraries {
    pub aio: crate::fs::aio::Aio,
}
