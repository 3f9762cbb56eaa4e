//! What the harness adds to the emulator's own time: for each boot, and for a large suite with a long history.

use anyhow::{Result, ensure};
use cellrig::{
    files,
    history::{History, Record},
    tiny_title,
};
use std::{
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant, SystemTime},
};

const CELLRIG: &str = env!("CARGO_BIN_EXE_cellrig");
const NIGHTS: u32 = 365;

fn main() -> Result<()> {
    overhead(50)?;
    println!("\n| Cases, each with {NIGHTS} nights | run | run --history | Ratio | report --history | history |");
    println!("|---|---|---|---|---|---|");
    [100, 1000].into_iter().try_for_each(scale)
}

/// A new folder with `count` different titles, and `suite.yaml` for them.
fn suite(count: usize) -> Result<tempfile::TempDir> {
    let (folder, mut yaml) = (files::scratch_folder()?, String::from("cases:\n"));
    for n in 0..count {
        files::write(&folder.path().join(format!("{n}.elf")), tiny_title::printing(&format!("title {n}\n")))?;
        yaml += &format!("  - {{ name: t{n}, title: {n}.elf, expect: {{ tty: {{ contains: title {n} }} }} }}\n");
    }
    files::write(&folder.path().join("suite.yaml"), yaml)?;
    Ok(folder)
}

/// The seconds that a command takes.
fn timed(folder: &Path, line: &str) -> Result<f64> {
    let started = Instant::now();
    let status = Command::new(CELLRIG).args(line.split(' ')).current_dir(folder).stdout(Stdio::null()).status()?;
    ensure!(status.success(), "`cellrig {line}` ended with {status}");
    Ok(started.elapsed().as_secs_f64())
}

/// `run` against the same children started by a bare loop, in turn, with the best of five rounds for each.
fn overhead(cases: usize) -> Result<()> {
    let folder = suite(cases)?;
    let (folder, mut harness, mut bare) = (folder.path(), f64::MAX, f64::MAX);
    for round in 0..5 {
        harness = harness.min(timed(folder, "run suite.yaml --boots cold,warm,interpreter --jobs 1")?);
        let children = (0..cases).flat_map(|n| {
            ["compile", "boot", "boot", "boot --engine interpreter"]
                .map(|task| timed(folder, &format!("{task} {n}.elf --jobs 1 --cache cache-{round}-{n}")))
        });
        bare = bare.min(children.sum::<Result<f64>>()?);
    }
    let [harness, bare] = [harness, bare].map(|seconds| 1e3 * seconds / (3 * cases) as f64);
    println!("| For each boot, ms | Through run | Started directly | Ratio | Overhead |\n|---|---|---|---|---|");
    println!("| {cases} cases of 3 boots | {harness:.2} | {bare:.2} | {:.2} | {:.2} |", harness / bare, harness - bare);
    Ok(())
}

fn scale(cases: usize) -> Result<()> {
    let folder = suite(cases)?;
    let folder = folder.path();
    let plain = timed(folder, "run suite.yaml --boots cold --history tonight")?;
    let tonight = History::at(&folder.join("tonight"))?.search(|_| true)?;
    let year = History::at(&folder.join("year"))?;
    for record in tonight {
        let night = |ago: u32| Record {
            run: format!("{ago:016x}"),
            date: humantime::format_rfc3339_seconds(SystemTime::now() - ago * Duration::from_secs(86_400)).to_string(),
            ..record.clone()
        };
        year.append((1..=NIGHTS).rev().map(night).collect())?;
    }
    let tracked = timed(folder, "run suite.yaml --boots cold --history year --out night")?;
    let report = timed(folder, "report night --out public --history year")?;
    let overview = timed(folder, "history --history year")?;
    println!("| {cases} | {plain:.2} s | {tracked:.2} s | {:.2} | {report:.2} s | {overview:.2} s |", tracked / plain);
    Ok(())
}
