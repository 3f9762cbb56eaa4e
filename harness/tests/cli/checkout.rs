//! The checkout that the tests run in.

use std::{fs::File, path::Path, process::Command, sync::LazyLock};

pub const CELLRIG: &str = env!("CARGO_BIN_EXE_cellrig");

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate lies in the workspace")
}

/// The path of something in `cases/build`, which is built first.
#[allow(dead_code, reason = "not every program that includes this file names a ROM")]
pub fn rom(name: &str) -> String {
    build_roms();
    root().join("cases/build").join(name).display().to_string()
}

/// Brings `cases/build` up to date, once in a process.
pub fn build_roms() {
    static FAILURE: LazyLock<Option<String>> = LazyLock::new(|| {
        // nextest runs each test in a process of its own.
        let turn = File::open(root().join("cases/Makefile")).expect("the checkout has a Makefile");
        turn.lock().expect("files can be locked");
        let jobs = format!("-j{}", cellrig::host::cores());
        match Command::new("make").env("CELLRIG", CELLRIG).args(["-s", &jobs, "-C"]).arg(root().join("cases")).output()
        {
            Ok(made) => (!made.status.success()).then(|| String::from_utf8_lossy(&made.stderr).into_owned()),
            Err(error) => Some(format!("cannot run make: {error}")),
        }
    });
    if let Some(failure) = &*FAILURE {
        panic!("the test ROMs do not build; ci/test.sh installs what they need\n{failure}");
    }
}
