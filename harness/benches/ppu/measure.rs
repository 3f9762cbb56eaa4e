//! Runs one workload once, natively or through the `cellrig` command.

use anyhow::{Result, ensure};
use cellrig::{files, meter::PhaseFigures};
use serde::Deserialize;
use std::{
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

pub const MIB: f64 = (1 << 20) as f64;

fn built(name: &str, kind: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../target/workloads/{name}.{kind}"))
}

/// Its output, and the seconds that it took.
fn timed(command: &mut Command) -> Result<(Vec<u8>, f64)> {
    let (start, output) = (Instant::now(), command.output()?);
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok((output.stdout, start.elapsed().as_secs_f64()))
}

pub fn median(mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    let mut figures = [measure()?, measure()?, measure()?];
    figures.sort_by(f64::total_cmp);
    Ok(figures[1])
}

pub fn folder_size(folder: &Path) -> f64 {
    let files = walkdir::WalkDir::new(folder).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
    files.filter(|file| file.is_file()).map(|file| file.len() as f64).sum()
}

pub struct Native {
    pub output: Vec<u8>,
    pub seconds: f64,
}

impl Native {
    pub fn run(name: &str) -> Result<Self> {
        timed(&mut Command::new(built(name, "native"))).map(|(output, seconds)| Self { output, seconds })
    }
}

/// This build, or else the RPCS3 at a path.
pub struct Emulator(pub Option<PathBuf>);

#[derive(Deserialize)]
pub struct Boot {
    #[serde(skip)]
    pub output: Vec<u8>,
    /// From the start of the process to its end.
    #[serde(skip)]
    pub seconds: f64,
    #[serde(rename = "peak_rss_bytes")]
    pub peak_rss: u64,
    phases: Vec<PhaseFigures>,
}

impl Emulator {
    pub fn run(&self, task: &str, name: &str, cache: &Path, options: &[&str]) -> Result<Boot> {
        let folder = files::scratch_folder()?;
        let (stats, mut command) = (folder.path().join("stats.json"), Command::new(env!("CARGO_BIN_EXE_cellrig")));
        command.arg(task).arg(built(name, "ps3.elf")).args(["--jobs", "2"]).args(options);
        command.arg("--cache").arg(cache).arg("--stats").arg(&stats);
        if let Some(path) = &self.0 {
            command.args(["--driver", "rpcs3", "--emulator"]).arg(path);
        }
        let (output, seconds) = timed(&mut command)?;
        Ok(Boot { output, seconds, ..serde_json::from_slice(&std::fs::read(stats)?)? })
    }
}

impl Boot {
    pub fn guest_seconds(&self) -> f64 {
        self.phases.iter().filter(|figures| figures.phase == "run").map(|figures| figures.wall_seconds).sum()
    }

    /// All that is not the guest's own run: the process's end too.
    pub fn start_seconds(&self) -> f64 {
        self.seconds - self.guest_seconds()
    }

    pub fn cpu_seconds(&self) -> f64 {
        self.phases.iter().map(|figures| figures.cpu_seconds).sum()
    }
}
