//! `cellrig fuzz`. Each processor has a module with a `run`.

mod ppu;
mod shader;
mod spu;

use super::{Status, reproducer::CheckOptions, say};
use crate::{
    interrupt, text,
    units::{Number, Span},
};
use anyhow::Result;
use clap::ValueEnum;
use std::{hash::BuildHasher, path::PathBuf, time::Instant};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cellrig fuzz
  cellrig fuzz --seed 7 --instructions 1e7 --processor ppu
  cellrig fuzz --time 10m --engine optimized
  cellrig fuzz --qemu")]
pub struct Args {
    /// Repeats a run [default: a new one, which is printed]
    #[arg(long, value_name = "N")]
    seed: Option<Number>,
    /// How many generated instructions each tier of each processor runs [default: 1e6, or no limit with --time]
    #[arg(long, value_name = "N")]
    instructions: Option<Number>,
    /// Go on until each tier has also run every PPU instruction this often [default: 10, or 0 with another limit]
    #[arg(long, value_name = "N")]
    each_row: Option<Number>,
    /// Stop each processor's run after this long
    #[arg(long, value_name = "TIME")]
    time: Option<Span>,
    /// What to generate programs for; may be repeated [default: all]
    #[arg(long, value_delimiter = ',')]
    processor: Vec<Processor>,
    /// Only run this SPU program, which an earlier divergence left
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seed", "instructions", "time", "processor"])]
    replay_spu: Option<PathBuf>,
    /// Hold the PPU's interpreter against QEMU instead [default: qemu-ppc64]
    #[arg(long, value_name = "PATH", num_args = 0..=1, default_missing_value = "qemu-ppc64", conflicts_with_all = ["engine", "processor"])]
    qemu: Option<PathBuf>,
    #[command(flatten)]
    check: CheckOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Processor {
    Ppu,
    Spu,
    Shader,
}

/// One processor's share of a run.
struct Campaign<'a> {
    args: &'a Args,
    seed: u64,
    instructions: u64,
    started: Instant,
}

impl Campaign<'_> {
    /// Whether to stop, with this many instructions checked.
    fn is_over(&self, checked: u64) -> bool {
        let is_late = self.args.time.is_some_and(|Span(time)| self.started.elapsed() > time);
        checked >= self.instructions || checked > 0 && is_late || interrupt::requested()
    }
}

pub fn run(args: Args) -> Result<Status> {
    let seed = args.seed.map_or_else(|| std::hash::RandomState::new().hash_one(()) >> 32, |Number(seed)| seed);
    let instructions =
        args.instructions.map_or(if args.time.is_some() { u64::MAX } else { 1_000_000 }, |count| count.0);
    anyhow::ensure!(instructions > 0, "--instructions 0 would check nothing");
    args.check.engines()?;
    let campaign = || Campaign { args: &args, seed, instructions, started: Instant::now() };
    if let Some(source) = &args.replay_spu {
        return spu::replay(&campaign(), source);
    }
    interrupt::catch()?;
    // First, so that even a crash can be repeated.
    say(format!("seed {seed}"));
    let chosen = |processor: &&Processor| args.processor.is_empty() || args.processor.contains(processor);
    for processor in Processor::value_variants().iter().filter(chosen) {
        let campaign = campaign();
        let status = match processor {
            _ if let Some(qemu) = &args.qemu => return ppu::against_qemu(&campaign, qemu),
            Processor::Ppu => ppu::run(&campaign)?,
            Processor::Spu => spu::run(&campaign)?,
            Processor::Shader => shader::run(&campaign)?,
        };
        if interrupt::requested() {
            return Ok(Status::INTERRUPTED);
        } else if status != Status::FINE {
            return Ok(status);
        }
    }
    Ok(Status::FINE)
}

fn agreed(processor: &str, programs: u64, instructions: u64, (row, runs): (impl std::fmt::Display, u64)) -> Status {
    let (programs, runs) = (text::count(programs as usize, "program"), text::count(runs as usize, "time"));
    say(format!(
        "{processor}: no divergence in {programs} and {instructions} compiled instructions; the rarest, {row}, ran {runs}"
    ));
    Status::FINE
}
