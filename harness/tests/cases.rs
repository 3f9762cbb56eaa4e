//! Every case of the suites in `cases/` as a test, named `SUITE/NAME`.

#[path = "cli/checkout.rs"]
mod checkout;

use cellrig::suite::{self, Case};
use libtest_mimic::{Arguments, Failed, Trial};
use std::process::{Command, ExitCode};

fn main() -> anyhow::Result<ExitCode> {
    std::env::set_current_dir(checkout::root())?;
    // A skip is settled here, where the runner reports it. One that shows only later fails.
    let trial = |case: Case| {
        let is_skipped = case.spec.skip.is_some();
        Trial::test(case.id(), move || run(&case)).with_ignored_flag(is_skipped)
    };
    let trials = suite::load(&["cases".into()])?.into_iter().map(trial).collect();
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn run(case: &Case) -> Result<(), Failed> {
    checkout::build_roms();
    let out = std::path::Path::new("reports/tests").join(cellrig::files::slug(&case.id()));
    let mut command = Command::new(checkout::CELLRIG);
    command.arg("run").arg(&case.source).arg(format!("--case={}", case.spec.name)).arg("--out").arg(&out);
    let ran = command.output()?;
    if !ran.status.success() {
        return Err(String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into());
    }
    Ok(cellrig::files::remove(&out)?)
}
