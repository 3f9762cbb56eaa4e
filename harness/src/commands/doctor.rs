//! `cellrig doctor`.

use super::{CacheOption, Status, print, session::this_build};
use crate::{
    child::{self, Exit, Limits},
    events::Build,
    files,
    host::{self, Host},
    meter, text,
    units::Size,
};
use anyhow::{Context, Result, ensure};
use std::{process::Command, time::Duration};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 1 if a check fails. What is only missing for some jobs does not fail.")]
pub struct Args {
    #[command(flatten)]
    cache: CacheOption,
}

pub fn run(args: Args) -> Result<Status> {
    let host = Host::describe();
    let Build { version, commit, cache_version } = this_build();
    let commit = commit.map(|commit| format!(" ({commit})")).unwrap_or_default();
    let version = format!("{version}{commit}, cache version {}", cache_version.unwrap_or_default());
    let checks = [
        ("cellrig", true, Ok(version)),
        ("machine", true, Ok(format!("{}, {} free, {}", host.kind, *host::MEMORY, host.system))),
        ("emulator", true, emulator()),
        ("peak memory", true, peak_memory()),
        ("cache", false, cache(&args.cache)),
        ("git", false, tool("git").context("`bisect --good --bad` needs it")),
        ("test ROMs", false, tool("powerpc64-linux-gnu-gcc").context("only building the bundled ROMs needs it")),
    ];
    let failed = checks.iter().any(|(_, needed, found)| *needed && found.is_err());
    let rows = checks.map(|(name, needed, found)| match found {
        Ok(fact) => vec!["ok".into(), name.into(), fact],
        Err(error) => vec![if needed { "FAILED" } else { "missing" }.into(), name.into(), format!("{error:#}")],
    });
    print(text::table(&rows))?;
    Ok(Status::failed_if(failed))
}

/// Does what every case does: starts a child, which reserves the guest's memory, compiles code and runs it.
fn emulator() -> Result<String> {
    let scratch = files::scratch_folder()?;
    let title = scratch.path().join("doctor.elf");
    files::write(&title, crate::tiny_title::printing("well\n"))?;
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("boot").arg(title).args(["--engine", "baseline", "--cache"]).arg(scratch.path().join("cache"));
    let limits = Limits { time: Duration::from_secs(60), memory: *host::MEMORY, output: Size::mib(1) };
    let finished =
        child::supervise(command, scratch.path(), limits, |_| None).context("Linux 5.3 or later is needed")?;
    let complaint = text::headline(&text::printable(&finished.stderr));
    ensure!(finished.exit == Exit::Status(0) && finished.stdout == b"well\n", "{:?}: {complaint}", finished.exit);
    Ok("a child compiled a program through LLVM and ran it".into())
}

fn peak_memory() -> Result<String> {
    let pid = std::process::id();
    drop(std::hint::black_box(vec![1_u8; Size::mib(40).0 as usize]));
    let before = meter::peak_rss(pid).context("/proc does not give VmHWM")?;
    let falls = meter::reset_peak(pid).is_ok() && meter::peak_rss(pid).is_some_and(|after| after < before);
    ensure!(falls, "/proc/PID/clear_refs does not reset the peak, so each phase's includes those before it");
    Ok("the kernel measures each phase".into())
}

fn cache(option: &CacheOption) -> Result<String> {
    let folder = option.folder().context("there is no home folder, so without --cache no code is kept")?;
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(".".as_ref());
    tempfile::tempfile_in(nearest)
        .with_context(|| format!("{} cannot be written, so no code is kept", folder.display()))?;
    Ok(format!("{}, {}", folder.display(), Size(files::folder_size(&folder))))
}

fn tool(name: &str) -> Result<String> {
    let output = Command::new(name).arg("--version").output().with_context(|| format!("cannot run {name}"))?;
    Ok(text::headline(&text::printable(output.stdout)))
}
