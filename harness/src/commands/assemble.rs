//! `cellrig assemble`.

use super::{Status, write_named};
use crate::{files, units::Size};
use anyhow::{Context, Result};
use std::path::PathBuf;

const LARGEST_SOURCE: Size = Size::mib(16);

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cellrig assemble job.spu --out job.spu.elf")]
pub struct Args {
    /// The program's text
    source: PathBuf,
    /// The SPU ELF to write
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
}

pub fn run(args: Args) -> Result<Status> {
    let source = files::read(&args.source, LARGEST_SOURCE)?;
    let image = cellrig_spu::assemble(&String::from_utf8_lossy(&source));
    write_named(&args.out, image.with_context(|| args.source.display().to_string())?.to_elf())?;
    Ok(Status::FINE)
}
