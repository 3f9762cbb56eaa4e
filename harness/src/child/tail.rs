//! The lines that another process appends to a file.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

/// The rest waits for the next call, so that a flood cannot keep its reader from checking limits.
const MOST_AT_ONCE: u64 = 64 << 20;

pub struct Tail {
    path: PathBuf,
    file: Option<File>,
    unfinished: Vec<u8>,
}

impl Tail {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), file: None, unfinished: Vec::new() }
    }

    /// The whole lines that are new since the last call.
    pub fn lines(&mut self) -> Vec<String> {
        self.file = self.file.take().or_else(|| File::open(&self.path).ok());
        let known = self.unfinished.len();
        if let Some(file) = &self.file {
            let _ = file.take(MOST_AT_ONCE).read_to_end(&mut self.unfinished);
        }
        let end = self.unfinished[known..].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| known + at + 1);
        let whole: Vec<u8> = self.unfinished.drain(..end).collect();
        String::from_utf8_lossy(&whole).lines().map(str::to_owned).collect()
    }
}
