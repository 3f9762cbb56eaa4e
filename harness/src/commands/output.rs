//! Takes a running guest's text, frames and sound to where `boot` was told to put them.

use super::{print, write_named};
use crate::{check::frame, events::Counts, files};
use anyhow::{Context, Result};
use image::{RgbImage, codecs::png::CompressionType};
use std::path::PathBuf;

#[derive(Clone, clap::Args)]
pub struct OutputOptions {
    /// Save the last flip as a PNG
    #[arg(long, value_name = "FILE", conflicts_with = "emulator")]
    pub save_frame: Option<PathBuf>,
    /// Save flips as DIR/N.png: all of them, or those that --keep-flip names
    #[arg(long, value_name = "DIR", conflicts_with = "emulator")]
    keep_frames: Option<PathBuf>,
    /// A flip to save; may be repeated
    #[arg(long, value_name = "N", requires = "keep_frames")]
    keep_flip: Vec<u64>,
    /// Stop, successfully, at the first TTY line that contains TEXT
    #[arg(long, value_name = "TEXT")]
    pub until_tty: Option<String>,
}

pub struct Output {
    options: OutputOptions,
    /// Hashing frames costs time, so it is done only if someone reads the hash.
    hashes_frames: bool,
    frames: Option<blake3::Hasher>,
    audio: Option<blake3::Hasher>,
    last_frame: Option<RgbImage>,
    /// The TTY's unfinished line, while one is waited for.
    line: Vec<u8>,
    pub saw_awaited_line: bool,
    /// The first thing that could not be written, which ends the run.
    pub error: Option<anyhow::Error>,
}

impl Output {
    pub fn new(options: OutputOptions, hashes_frames: bool) -> Self {
        let (frames, audio, last_frame, line, error) = Default::default();
        Self { options, hashes_frames, frames, audio, last_frame, line, saw_awaited_line: false, error }
    }

    fn note(&mut self, written: Result<()>) {
        self.error = self.error.take().or(written.err());
    }

    pub fn tty(&mut self, bytes: &[u8]) {
        let Some(awaited) = self.options.until_tty.clone() else { return self.note(print(bytes).map(drop)) };
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.saw_awaited_line {
                return;
            }
            self.note(print(part).map(drop));
            self.line.drain(..self.line.len().saturating_sub(awaited.len()));
            self.line.extend(part);
            self.saw_awaited_line = String::from_utf8_lossy(&self.line).contains(&awaited);
            if part.ends_with(b"\n") {
                self.line.clear();
            }
        }
    }

    pub fn flip(&mut self, number: u64, read: &dyn Fn() -> cellrig_machine::Frame) {
        let OutputOptions { save_frame, keep_frames, keep_flip, .. } = &self.options;
        let kept = keep_frames.as_ref().filter(|_| keep_flip.is_empty() || keep_flip.contains(&number));
        let kept = kept.map(|folder| folder.join(format!("{number}.png")));
        if !self.hashes_frames && kept.is_none() && save_frame.is_none() {
            return;
        }
        let shown = read();
        let picture = RgbImage::from_raw(shown.width, shown.height, shown.rgb).expect("three bytes a pixel");
        if self.hashes_frames {
            self.frames.get_or_insert_default().update(frame::hash(&picture).as_bytes());
        }
        self.note(kept.map_or(Ok(()), |path| frame::save(&picture, &path)));
        self.last_frame = Some(picture);
    }

    pub fn audio(&mut self, samples: &[[f32; 2]]) {
        let bytes: Vec<u8> = samples.as_flattened().iter().flat_map(|sample| sample.to_le_bytes()).collect();
        self.audio.get_or_insert_default().update(&bytes);
    }

    pub fn digests(&self) -> Counts {
        let digest =
            |hasher: &Option<blake3::Hasher>| hasher.as_ref().map(|hasher| files::short_hash(hasher.finalize()));
        Counts { frames_digest: digest(&self.frames), audio_digest: digest(&self.audio), ..Counts::default() }
    }

    pub fn save_last_frame(&self) -> Result<()> {
        let Some(path) = &self.options.save_frame else { return Ok(()) };
        let picture = self.last_frame.as_ref().context("the title never flipped, so there is no frame to save")?;
        write_named(path, frame::encode(picture, CompressionType::Default)?)
    }
}
