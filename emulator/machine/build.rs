//! Derives the cache's version from the sources of the code generators, so that nobody has to bump it.

use std::{env, fs, io, path::Path};

/// Every crate whose source can change generated code.
const GENERATORS: [&str; 5] = ["memory", "jit", "ppu", "spu", "rsx"];
/// For builds with planted faults, which show that the harness notices a version that failed to change.
const PIN: &str = "CELLRIG_PINNED_FINGERPRINT";

fn main() -> io::Result<()> {
    let mut hasher = blake3::Hasher::new();
    for sources in GENERATORS.map(|name| Path::new("..").join(name).join("src")).iter().filter(|path| path.exists()) {
        println!("cargo::rerun-if-changed={}", sources.display());
        add(&mut hasher, sources)?;
    }
    println!("cargo::rerun-if-env-changed={PIN}");
    let fingerprint = env::var(PIN).unwrap_or_else(|_| hasher.finalize().to_hex()[..12].into());
    println!("cargo::rustc-env=FINGERPRINT={fingerprint}");
    Ok(())
}

fn add(hasher: &mut blake3::Hasher, path: &Path) -> io::Result<()> {
    if path.is_file() {
        hasher.update(path.as_os_str().as_encoded_bytes()).update(blake3::hash(&fs::read(path)?).as_bytes());
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| add(hasher, entry))
}
