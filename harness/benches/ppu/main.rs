//! The PPU against native builds of the same programs, and the cost of compiling whole titles.
//!
//! `cargo bench --bench ppu -- [PART...]`, where a part is `speed`, `interpreter`, `diff` or `titles`. If `RPCS3`
//! names an RPCS3 executable it is measured too; otherwise its columns hold the ratios recorded in docs/benchmarks.md.

mod measure;

use anyhow::{Result, ensure};
use cellrig::{files, host};
use measure::{Boot, Emulator, MIB, Native, folder_size, median};
use std::{path::Path, process::Command};

/// Each with RPCS3's recorded time over native: recompiled, and interpreted.
const WORKLOADS: [(&str, f64, Option<f64>); 5] = [
    ("zlib", 1.79, Some(8.6)),
    ("entities", 2.20, Some(13.0)),
    ("sqlite", 3.04, Some(24.0)),
    ("raytrace", 8.10, None),
    ("skinning", 12.67, None),
];
const OTHER_KINDS: [&str; 4] = ["intervals", "script", "mixer", "particles"];
/// Each with RPCS3's recorded compile time in yardsticks, peak RSS and cache size in MiB.
const TITLES: [(&str, [f64; 3]); 2] = [("title-12m", [606.0, 2419.0, 28.0]), ("title-35m", [1574.0, 2702.0, 80.0])];

fn main() -> Result<()> {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cases/workloads");
    let made = Command::new("make").args(["-s", &format!("-j{}", host::cores()), "-C"]).arg(sources).status()?;
    ensure!(made.success(), "the workloads do not build; docs/benchmarks.md lists the packages that they need");
    let rpcs3 = std::env::var_os("RPCS3").map(|path| Emulator(Some(path.into())));
    let asked: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    type Part = fn(Option<&Emulator>) -> Result<()>;
    let parts: [(&str, Part); 4] = [("speed", speed), ("interpreter", interpreter), ("diff", diff), ("titles", titles)];
    for word in &asked {
        ensure!(parts.iter().any(|(name, _)| name == word), "`{word}` is none of speed, interpreter, diff and titles");
    }
    let mut wanted = parts.into_iter().filter(|(name, _)| asked.is_empty() || asked.iter().any(|word| word == name));
    wanted.try_for_each(|(_, part)| part(rpcs3.as_ref()))
}

/// The median of three runs over the native build's, taken in turn.
fn over_native(emulator: &Emulator, name: &str, options: &[&str], warm_ups: usize) -> Result<f64> {
    let cache = files::scratch_folder()?;
    let boot = || emulator.run("boot", name, cache.path(), options);
    (0..warm_ups).try_for_each(|_| boot().map(drop))?;
    median(|| {
        let (native, boot) = (Native::run(name)?, boot()?);
        ensure!(boot.output == native.output, "{name} printed something else than its native build");
        Ok(boot.guest_seconds() / native.seconds)
    })
}

fn cell(figure: Option<f64>) -> String {
    figure.map_or(String::new(), |figure| format!("{figure:.2}"))
}

fn speed(rpcs3: Option<&Emulator>) -> Result<()> {
    println!("\n| Warm run time over native | cellrig | RPCS3 |\n|---|---|---|");
    let row = |name: &str, recorded: Option<f64>| -> Result<[Option<f64>; 2]> {
        let ours = over_native(&Emulator(None), name, &[], 2)?;
        let theirs = rpcs3.map(|rpcs3| over_native(rpcs3, name, &[], 1)).transpose()?.or(recorded);
        println!("| {name} | {ours:.2} | {} |", cell(theirs));
        Ok([Some(ours), theirs])
    };
    let rows = WORKLOADS.iter().map(|&(name, recorded, _)| row(name, Some(recorded))).collect::<Result<Vec<_>>>()?;
    let mean = |column: usize| rows.iter().filter_map(|row| row[column]).product::<f64>().powf(1.0 / rows.len() as f64);
    println!("| geometric mean | {:.2} | {:.2} |", mean(0), mean(1));
    OTHER_KINDS.into_iter().try_for_each(|name| row(name, None).map(drop))
}

fn interpreter(rpcs3: Option<&Emulator>) -> Result<()> {
    println!("\n| Interpreted, over native | cellrig | RPCS3 |\n|---|---|---|");
    for (name, _, recorded) in WORKLOADS.into_iter().filter(|(.., recorded)| recorded.is_some()) {
        let measure = |emulator| over_native(emulator, name, &["--engine", "interpreter"], 0);
        println!(
            "| {name} | {:.2} | {} |",
            measure(&Emulator(None))?,
            cell(rpcs3.map(measure).transpose()?.or(recorded))
        );
    }
    Ok(())
}

fn diff(_: Option<&Emulator>) -> Result<()> {
    println!(
        "\n| `diff` of both tiers, over the interpreter's time | Empty cache | Warm | Peak RSS, MiB |\n|---|---|---|---|"
    );
    for name in ["zlib", "entities", "skinning"] {
        let cache = files::scratch_folder()?;
        let run = |task, options: &[&str]| Emulator(None).run(task, name, cache.path(), options);
        let (alone, cold, warm) = (run("boot", &["--engine", "interpreter"])?, run("diff", &[])?, run("diff", &[])?);
        let [empty, again] = [&cold, &warm].map(|diff| diff.seconds / alone.seconds);
        println!("| {name} | {empty:.2} | {again:.2} | {:.0} |", cold.peak_rss as f64 / MIB);
    }
    Ok(())
}

fn titles(rpcs3: Option<&Emulator>) -> Result<()> {
    let (ours, yardstick) = (Emulator(None), median(|| Ok(Native::run("sqlite")?.seconds))?);
    println!("\nA yardstick, the native SQLite workload, took {yardstick:.2} s.");
    println!(
        "\n| Compile, two workers | CPU, yardsticks | Cores busy | Peak RSS, MiB | Cache, MiB |\n|---|---|---|---|---|"
    );
    for (name, recorded) in TITLES {
        let compile = |emulator: &Emulator| -> Result<([f64; 3], Boot)> {
            let cache = files::scratch_folder()?;
            let boot = emulator.run("compile", name, cache.path(), &[])?;
            Ok(([boot.cpu_seconds() / yardstick, boot.peak_rss as f64 / MIB, folder_size(cache.path()) / MIB], boot))
        };
        let ([cpu, rss, cache], boot) = compile(&ours)?;
        println!("| {name} | {cpu:.1} | {:.2} | {rss:.0} | {cache:.1} |", boot.cpu_seconds() / boot.seconds);
        let [cpu, rss, cache] = rpcs3.map(compile).transpose()?.map_or(recorded, |(figures, _)| figures);
        println!("| {name}, RPCS3 | {cpu:.0} | | {rss:.0} | {cache:.0} |");
    }

    println!("\n| Boot | Empty cache to exit, yardsticks | Warm, to the first instruction, ms |\n|---|---|---|");
    for (emulator, label) in [(&ours, "")].into_iter().chain(rpcs3.map(|rpcs3| (rpcs3, ", RPCS3"))) {
        for name in ["hello", "title-12m", "title-35m"] {
            let cache = files::scratch_folder()?;
            let boot = || emulator.run("boot", name, cache.path(), &[]);
            let cold = boot()?.seconds / yardstick;
            boot()?;
            println!("| {name}{label} | {cold:.2} | {:.1} |", 1e3 * median(|| Ok(boot()?.start_seconds()))?);
        }
    }
    Ok(())
}
