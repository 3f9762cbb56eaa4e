//! What the harness adds to the emulator's own time: for each boot, for a large suite with a long history, and in each
//! command.

mod commands;
mod timing;

use anyhow::{Result, bail};
use cellrig::{
    files,
    history::{History, Record},
    tiny_title,
};
use std::{
    path::Path,
    time::{Duration, SystemTime},
};
use timing::timed;

const CLOCKS: [&str; 2] = ["real time", "CPU time"];
const NIGHTS: u32 = 365;

fn main() -> Result<()> {
    match std::env::args().skip(1).find(|word| word != "--bench").as_deref() {
        None => overhead(20).and_then(|()| nights()).and_then(|()| commands::run()),
        Some("overhead") => overhead(20),
        Some("nights") => nights(),
        Some("commands") => commands::run(),
        Some(other) => bail!("there is no part `{other}`; name overhead, nights or commands"),
    }
}

fn nights() -> Result<()> {
    println!("\n| Seconds | `run`, no history | `run`, {NIGHTS} nights | Ratio | `report` | `history` |");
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

/// `run` against the same children started by a bare loop, in turn, with the best of three rounds for each.
fn overhead(cases: usize) -> Result<()> {
    let (folder, mut rounds) = (suite(cases)?, Vec::new());
    for round in 0..3 {
        let children = (0..cases).flat_map(|n| {
            ["compile", "boot", "boot", "boot --engine interpreter"]
                .map(|task| format!("{task} {n}.elf --jobs 1 --cache cache-{round}-{n}"))
        });
        let through_run = timed(folder.path(), &["run suite.yaml --boots cold,warm,interpreter --jobs 1"])?;
        rounds.push([through_run, timed(folder.path(), &Vec::from_iter(children))?]);
    }
    println!("| Each boot, ms | Through `run` | Started directly | Ratio | Overhead |\n|---|---|---|---|---|");
    for (clock, name) in CLOCKS.iter().enumerate() {
        let best = |way: usize| rounds.iter().map(|round| round[way][clock]).fold(f64::MAX, f64::min);
        let [harness, bare] = [0, 1].map(|way| 1e3 * best(way) / (3 * cases) as f64);
        println!("| {name} | {harness:.1} | {bare:.1} | {:.2} | {:.1} |", harness / bare, harness - bare);
    }
    Ok(())
}

/// Makes the history `year` from the history `tonight`.
fn repeat_for_a_year(folder: &Path) -> Result<()> {
    let tonight = History::at(&folder.join("tonight"))?.summarize(|_| true, <[Record]>::to_vec)?.concat();
    let year = History::at(&folder.join("year"))?;
    for record in tonight {
        let night = |ago: u32| Record {
            run: format!("{ago:016x}"),
            date: humantime::format_rfc3339_seconds(SystemTime::now() - ago * Duration::from_secs(86_400)).to_string(),
            ..record.clone()
        };
        year.append((1..=NIGHTS).rev().map(night).collect())?;
    }
    Ok(())
}

fn scale(cases: usize) -> Result<()> {
    let folder = suite(cases)?;
    let folder = folder.path();
    let plain = timed(folder, &["run suite.yaml --boots cold --history tonight"])?;
    repeat_for_a_year(folder)?;
    let tracked = timed(folder, &["run suite.yaml --boots cold --history year --out night"])?;
    let report = timed(folder, &["report night --out public --history year"])?;
    let overview = timed(folder, &["history --history year"])?;
    for (clock, name) in CLOCKS.iter().enumerate() {
        let [plain, tracked, report, overview] = [plain, tracked, report, overview].map(|times| times[clock]);
        let ratio = tracked / plain;
        println!("| {cases} cases, {name} | {plain:.2} | {tracked:.2} | {ratio:.2} | {report:.2} | {overview:.2} |");
    }
    Ok(())
}
