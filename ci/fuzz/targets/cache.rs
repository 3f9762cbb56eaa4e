//! A cache entry: as a whole file, and as contents under a valid checksum, up to their being linked.
#![no_main]

use cellrig_jit::{Arena, Blob, Cache, Key};
use serde::ser::{Serialize, SerializeTuple, Serializer};
use std::sync::LazyLock;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

/// Bytes that are stored as they are, with no length before them.
struct Verbatim<'a>(&'a [u8]);

impl Serialize for Verbatim<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (cache, key) = (Cache::new(Some(FOLDER.path()), "v"), Key::new("unit", "0", blake3::hash(b"")));
    cache.write(&key, &Verbatim(bytes));
    if let Some(blob) = cache.read::<Blob>(&key)
        && let Ok(loaded) = Arena::default().load(blob, |_| Some(0))
    {
        loaded.site(loaded.range().end.saturating_sub(1));
    }
    std::fs::write(FOLDER.path().join("v").join(key.to_string()), bytes).unwrap();
    assert!(cache.read::<Blob>(&key).is_none() && !cache.take_notices().is_empty());
});
