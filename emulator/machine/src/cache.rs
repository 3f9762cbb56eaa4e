//! The code cache as a whole: its version, and checking what it holds.

use cellrig_jit::{Cache, EntryInfo, Error, Verdict, llvm_version};

/// Changes whenever the generated code could. It is the same on every host.
pub fn cache_version() -> String {
    format!("v{}-llvm{}", env!("FINGERPRINT"), llvm_version())
}

/// Checks an entry's checksum, and compiles it again to compare if this build can.
pub fn verify_entry(entry: &EntryInfo) -> Result<Verdict, Error> {
    let cache = Cache::new(None, &cache_version());
    match entry.name.split('-').next() {
        Some("spu") => cache.verify::<cellrig_spu::Unit>(entry),
        Some("shader") => cache.verify::<cellrig_rsx::ShaderUnit>(entry),
        _ => cache.verify::<cellrig_ppu::Plan>(entry),
    }
}
