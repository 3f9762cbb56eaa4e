//! Paths as the guest writes them.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crate::prelude::*;

pub const MAX_PATH: u32 = 1024;
const MAX_NAME: usize = 255;

/// An absolute path with no `.`, `..` or empty names, so that joining it to a folder stays in that folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GuestPath(PathBuf);

impl GuestPath {
    /// There is no working folder, so a path that is not absolute starts at the root too.
    pub fn parse(text: &[u8]) -> CellResult<Self> {
        ensure(!text.is_empty(), ENOENT)?;
        ensure(text.len() <= MAX_PATH as usize, ENAMETOOLONG)?;
        let mut path = PathBuf::from("/");
        for name in text.split(|&byte| byte == b'/') {
            ensure(name.len() <= MAX_NAME, ENAMETOOLONG)?;
            match name {
                b"" | b"." => {}
                b".." => _ = path.pop(),
                _ => path.push(OsStr::from_bytes(name)),
            }
        }
        Ok(Self(path))
    }

    /// A path that the system names.
    pub fn fixed(text: &str) -> Self {
        Self::parse(text.as_bytes()).expect("the system's own paths are valid")
    }

    /// The path of an entry of this folder. A name that would lead anywhere else is `EINVAL`.
    pub fn child(&self, name: &[u8]) -> CellResult<Self> {
        ensure(!matches!(name, b"" | b"." | b"..") && !name.contains(&b'/') && !name.contains(&0), EINVAL)?;
        Self::parse(&[self.as_bytes(), b"/", name].concat())
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.parent().map(|parent| Self(parent.into()))
    }

    pub fn name(&self) -> &[u8] {
        self.0.file_name().unwrap_or_default().as_bytes()
    }

    /// The first name in the path, which is a device's.
    pub fn device(&self) -> &[u8] {
        self.0.iter().nth(1).unwrap_or_default().as_bytes()
    }

    /// The rest of this path, if it is `folder` or lies in it.
    pub fn within(&self, folder: &Self) -> Option<&Path> {
        self.0.strip_prefix(&folder.0).ok()
    }

    /// What this path becomes when `from`, which it is or lies in, is renamed.
    pub fn moved(&self, from: &Self, to: &Self) -> CellResult<Self> {
        Self::parse(&[to.as_bytes(), &self.as_bytes()[from.as_bytes().len()..]].concat())
    }

    pub fn is_firmware(&self) -> bool {
        self.device() == b"dev_flash"
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_os_str().as_bytes()
    }
}
