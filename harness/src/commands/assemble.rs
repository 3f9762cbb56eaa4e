//! `cellrig assemble`.

use super::{Status, write_named};
use crate::{files, units::Size};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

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
    write_named(&args.out, image(&args.source)?.to_elf())?;
    Ok(Status::FINE)
}

pub fn image(source: &Path) -> Result<cellrig_spu::Image> {
    let text = files::read(source, LARGEST_SOURCE)?;
    cellrig_spu::assemble(&String::from_utf8_lossy(&text)).with_context(|| source.display().to_string())
}
