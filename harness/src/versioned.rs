//! Stored JSON that carries the version of its format.

use anyhow::{Result, ensure};

/// Parses JSON that has a `format` key, and tells a format that is too new from damage.
pub fn parse<T: serde::de::DeserializeOwned + Versioned>(json: &[u8], newest: u32) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Header {
        format: u32,
    }
    let parsed = serde_json::from_slice::<T>(json);
    let format = parsed.as_ref().map(T::format).or_else(|_| serde_json::from_slice::<Header>(json).map(|h| h.format));
    if let Ok(format) = format {
        ensure!(format <= newest, "it is of format {format}, and this cellrig reads up to {newest}; use a newer one");
    }
    Ok(parsed?)
}

/// A stored value that carries the version of its format.
pub trait Versioned {
    fn format(&self) -> u32;
}
