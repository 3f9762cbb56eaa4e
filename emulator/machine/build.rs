//! Gives the crate the fingerprint that names the cache's version.

mod fingerprint;

use std::{env, io, path::Path};

/// For builds with planted faults, which show that the harness notices a version that failed to change.
const PIN: &str = "CELLRIG_PINNED_FINGERPRINT";

fn main() -> io::Result<()> {
    let crates = Path::new("..");
    for folder in fingerprint::sources(crates) {
        println!("cargo::rerun-if-changed={}", folder.display());
    }
    println!("cargo::rerun-if-env-changed={PIN}");
    println!("cargo::rustc-env=FINGERPRINT={}", env::var(PIN).or_else(|_| fingerprint::of(crates))?);
    Ok(())
}
