//! A hash of the code generators' sources. The build script takes it, so that nobody has to bump the cache's version.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// Every crate whose source can change generated code.
const GENERATORS: [&str; 5] = ["memory", "jit", "ppu", "spu", "rsx"];

/// The folders that are hashed, below the folder of the emulator's crates.
pub fn sources(crates: &Path) -> [PathBuf; 5] {
    GENERATORS.map(|name| crates.join(name).join("src"))
}

pub fn of(crates: &Path) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    for entry in sources(crates).iter().flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name()) {
        let path = entry?.into_path();
        if path.is_file() {
            let name = path.strip_prefix(crates).map_err(io::Error::other)?;
            hasher.update(name.as_os_str().as_encoded_bytes()).update(blake3::hash(&fs::read(&path)?).as_bytes());
        }
    }
    Ok(hasher.finalize().to_hex()[..12].into())
}
