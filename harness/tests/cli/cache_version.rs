//! The cache's version follows the code generators by itself.

#[path = "../../../emulator/machine/fingerprint.rs"]
mod fingerprint;

use crate::{checkout::root, sandbox::Sandbox};
use std::fs;

#[test]
fn the_version_is_the_fingerprint_of_todays_sources() {
    let expected = format!("v{}-llvm", fingerprint::of(&root().join("emulator")).unwrap());
    Sandbox::new().cellrig("compile hello.elf").exits(0).says(&expected);
}

#[test]
fn a_change_to_any_file_that_builds_code_changes_it() {
    let user = Sandbox::new();
    let copy = user.path("emulator");
    cellrig::files::copy_folder(&root().join("emulator"), &copy).unwrap();
    let mut last = fingerprint::of(&copy).unwrap();
    let builders = cellrig::files::below(&copy).filter_map(|file| {
        let text = fs::read_to_string(&file).ok()?;
        let is_source = file.components().any(|part| part.as_os_str() == "src");
        (is_source && (text.contains("Ir<'") || text.contains("Recipe for"))).then_some((file, text))
    });
    let mut count = 0;
    for (file, text) in builders {
        fs::write(&file, text + " ").unwrap();
        let before = std::mem::replace(&mut last, fingerprint::of(&copy).unwrap());
        assert_ne!(before, last, "{} is not covered", file.display());
        count += 1;
    }
    assert!(count > 10, "only {count} files build code");
}
