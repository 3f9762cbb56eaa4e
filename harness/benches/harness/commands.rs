//! Every command that reads input, at a usual size and at ten times that. A ratio over ten is growth beyond the job.

use super::{
    repeat_for_a_year, suite,
    timing::{CELLRIG, Cost, cost},
};
use anyhow::Result;
use cellrig::{check::frame, files, tiny_title};
use image::{Rgb, RgbImage};
use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

/// The input at its usual size, the command, and its exit status. Later commands use what earlier ones leave.
const COMMANDS: &[(&str, &str, i32)] = &[
    ("1 MiB of code", "inspect code.elf", 0),
    ("1 MiB of code", "compile code.elf --cache cache", 0),
    ("1 MiB of code", "boot code.elf --cache cache", 0),
    ("1 MiB of code", "diff code.elf --cache cache", 0),
    ("its cache", "cache list --cache cache", 0),
    ("its cache", "cache verify --cache cache", 0),
    ("its cache", "cache prune --all --cache cache", 0),
    ("100 titles", "init . --out found.yaml", 0),
    ("100 titles", "run suite.yaml --history tonight --out night", 0),
    ("100 titles", "report night --out public", 0),
    ("10,000 cases", "run long.yaml --list", 0),
    ("a year of 100 titles", "history --history year", 0),
    ("a year of 100 titles", "history --history year --format csv", 0),
    ("4 MiB of wrong text", "run text.yaml --out text", 1),
    ("4 MiB of wrong text", "accept text", 0),
    ("4 MiB of masked text", "run masked.yaml --out text", 0),
    ("a wrong 1280x720 frame", "run frame.yaml --emulator drawing --out frame", 1),
    ("a wrong 1280x720 frame", "accept frame", 0),
    ("100 builds", "bisect 0.elf --builds builds --out search", 0),
    ("1 MiB of code", "probe code.elf", 0),
    ("1 MiB of code", "triage code.elf", 0),
    ("5,000 lines", "assemble long.spu --out long.spu.elf", 0),
];

pub fn run() -> Result<()> {
    let (usual, large) = (costs(1)?, costs(10)?);
    println!("\n| Command | Usual input | CPU, s | At ten times | Ratio | Peak RSS, MiB | At ten times |");
    println!("|---|---|---|---|---|---|---|");
    for ((input, line, _), (usual, large)) in COMMANDS.iter().zip(usual.iter().zip(large)) {
        let (small, big) = (usual.cpu_seconds, large.cpu_seconds);
        let peaks = format!("{:.0} | {:.0}", usual.peak_mib, large.peak_mib);
        println!("| `{line}` | {input} | {small:.2} | {big:.2} | {:.1} | {peaks} |", big / small);
    }
    Ok(())
}

fn costs(scale: usize) -> Result<Vec<Cost>> {
    let scratch = suite(100 * scale)?;
    let folder = scratch.path();
    write_code(folder, scale)?;
    write_texts(folder, scale)?;
    write_frames(folder, scale)?;
    write_builds(folder, 100 * scale)?;
    let cases = (0..10_000 * scale).map(|n| format!("  - {{ name: c{n}, title: 0.elf, arguments: [{n}] }}\n"));
    write_lines(&folder.join("long.yaml"), ["cases:\n".to_owned()].into_iter().chain(cases))?;
    write_lines(&folder.join("long.spu"), (0..5000 * scale).map(|n| format!("l{n}: ila $3, l{}\n", n / 2)))?;
    let measure = |&(_, line, status): &(&str, &str, i32)| {
        if line == "history --history year" {
            repeat_for_a_year(folder)?;
        }
        cost(folder, line, status)
    };
    COMMANDS.iter().map(measure).collect()
}

/// A child's peak can be this process's, so large files are not made in memory.
fn write_lines(path: &Path, mut lines: impl Iterator<Item = String>) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    lines.try_for_each(|line| file.write_all(line.as_bytes()))?;
    Ok(file.flush()?)
}

fn write_script(path: &Path, body: &str) -> Result<()> {
    files::write(path, format!("#!/bin/sh\n{body}\n"))?;
    Ok(fs::set_permissions(path, fs::Permissions::from_mode(0o755))?)
}

/// A title that runs once through all of its code.
fn write_code(folder: &Path, scale: usize) -> Result<()> {
    // `lwz r3, -16(r1); addi r3, r3, n; stw r3, -16(r1); b .+4`
    let block = |n: u32| [0x8061_fff0, 0x3863_0000 | n & 0x7fff, 0x9061_fff0, 0x4800_0004];
    let code: Vec<u32> = (0..65_536 * scale as u32).flat_map(block).chain(tiny_title::exit(0)).collect();
    files::write(&folder.join("code.elf"), tiny_title::printing_then(b"", &code))
}

/// A title that prints one line again and again, and two texts that differ from that in every line.
fn write_texts(folder: &Path, scale: usize) -> Result<()> {
    let (line, times) = ("the word at address 0001f00d holds what the test has put there.\n", 65_536 * scale as u32);
    // The title goes back to its start until r20 has counted to `times`.
    let again = [
        0x3a94_0001,               // addi r20, r20, 1
        0x3ea0_0000 | times >> 16, // lis r21, times@h
        0x7c14_a800,               // cmpw r20, r21
        0x4180_ffd8,               // blt start
    ];
    files::write(
        &folder.join("text.elf"),
        tiny_title::printing_then(line.as_bytes(), &[&again[..], &tiny_title::exit(0)].concat()),
    )?;
    for (name, masks) in [("text", "[]"), ("masked", "['address [0-9a-f]+']")] {
        write_lines(
            &folder.join(format!("{name}.txt")),
            (0..times).map(|n| line.replace("0001f00d", &format!("{n:07x}"))),
        )?;
        let case = format!("name: a, title: text.elf, expect: {{ tty: {{ file: {name}.txt, masks: {masks} }} }}");
        files::write(&folder.join(format!("{name}.yaml")), format!("cases: [{{ {case} }}]"))?;
    }
    Ok(())
}

/// A build that shows a picture, and a golden that differs from it all over.
fn write_frames(folder: &Path, scale: usize) -> Result<()> {
    let [width, height] = [1280.0, 720.0].map(|side: f64| (side * (scale as f64).sqrt()) as u32);
    for (name, dot) in [("golden.png", 0), ("shown.png", 99)] {
        let pixel = |x: u32, y: u32| Rgb([x as u8, y as u8, if x % 37 + y % 23 == 0 { dot } else { 0 }]);
        frame::save(&RgbImage::from_fn(width, height, pixel), &folder.join(name))?;
    }
    let show = r#"for word; do [ "$flag" != --keep-frames ] || install -D shown.png "$word/1.png"; flag=$word; done"#;
    write_script(&folder.join("drawing"), &format!("{show}; exec '{CELLRIG}' \"$@\""))?;
    files::write(
        &folder.join("frame.yaml"),
        "cases: [{ name: a, title: 0.elf, expect: { frames: { 1: golden.png } } }]",
    )
}

fn write_builds(folder: &Path, count: usize) -> Result<()> {
    (0..count).try_for_each(|n| {
        let body = if n < count / 3 { format!("exec '{CELLRIG}' \"$@\"") } else { "kill -SEGV $$".into() };
        write_script(&folder.join(format!("builds/{n}")), &body)
    })
}
