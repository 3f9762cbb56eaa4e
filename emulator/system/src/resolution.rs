//! The modes that the attached display can have.

use std::{fmt, str::FromStr};

/// A video mode. It parses from and prints as `1280x720`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resolution {
    /// The number by which the video-out calls know it.
    pub id: u8,
    pub width: u16,
    pub height: u16,
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a display mode: use 720x480, 720x576, 1280x720 or 1920x1080")]
pub struct UnknownResolution(String);

impl Resolution {
    pub(crate) const DISPLAY_MODES: [Self; 4] =
        [Self::new(1, 1920, 1080), Self::new(2, 1280, 720), Self::new(4, 720, 480), Self::new(5, 720, 576)];

    pub(crate) const fn new(id: u8, width: u16, height: u16) -> Self {
        Self { id, width, height }
    }
}

impl Default for Resolution {
    fn default() -> Self {
        Self::DISPLAY_MODES[1]
    }
}

impl fmt::Display for Resolution {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Resolution {
    type Err = UnknownResolution;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mode = Self::DISPLAY_MODES.into_iter().find(|mode| mode.to_string().eq_ignore_ascii_case(text.trim()));
        mode.ok_or_else(|| UnknownResolution(text.into()))
    }
}
