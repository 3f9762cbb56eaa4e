//! An ELF, a SELF or a PRX, from its file into guest memory.
#![no_main]

use cellrig_loader::{Image, Kind, PAGE_SIZE, Problem};
use cellrig_memory::Memory;
use std::io::Write;

fn load(bytes: &[u8]) -> Result<(), Problem> {
    let (mut file, memory) = (tempfile::tempfile()?, Memory::new()?);
    file.write_all(bytes)?;
    let image = Image::read(file)?;
    let module = image.load(&memory, if image.kind == Kind::Prx { PAGE_SIZE } else { 0 })?;
    module.protect(&memory)?;
    image.code_map(&memory, &module);
    image.patch_key().map(drop)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(problem @ (Problem::Io(_) | Problem::Map(_))) = load(bytes) {
        panic!("the file's fault is blamed on the host: {problem}");
    }
});
