//! `cellrig probe`.

use super::{Status, say};
use crate::{
    bisect::{
        git,
        probe::{Prober, Sighting, Subject},
        question::{Quality, Question},
    },
    files, interrupt,
    units::Size,
};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// What `git bisect run` takes for "skip this commit".
pub const UNTESTABLE: Status = Status(125);

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  git bisect run cellrig probe game.elf --build 'cargo build --release' --emulator target/release/cellrig

Exit status: 0 good; 1 bad; 125 anything else.")]
pub struct Args {
    /// The build to probe [default: this program]
    #[arg(long, value_name = "PATH")]
    emulator: Option<PathBuf>,
    /// A shell command to run first; if it fails, the build is skipped
    #[arg(long, value_name = "COMMAND", requires = "emulator")]
    build: Option<String>,
    /// Only a failure whose signature contains TEXT is bad; any other is skipped
    #[arg(long, value_name = "TEXT", group = "question")]
    signature: Option<String>,
    /// Bad if the compile's peak RSS is over this
    #[arg(long, value_name = "SIZE", group = "question")]
    rss_over: Option<Size>,
    /// Bad if the cache version is not this
    #[arg(long, value_name = "VERSION", group = "question")]
    cache_version: Option<String>,
    /// Probe up to N times; good only if none is bad
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = crate::units::at_least_one())]
    repeat: usize,
    #[command(flatten)]
    subject: Subject,
}

impl Args {
    fn question(&self, sighting: &Sighting) -> Question {
        if let Some(limit) = self.rss_over {
            return Question::PeakOver { phase: "compile".into(), limit, file_rss: None };
        }
        let wanted = self.signature.clone().unwrap_or_default();
        let found = sighting.failure.as_ref().map(|failure| failure.signature.clone());
        let signature = found.filter(|signature| signature.contains(&wanted)).unwrap_or(wanted);
        self.cache_version.clone().map_or(Question::Fails { signature, tolerated: None }, Question::VersionIsNot)
    }
}

pub fn run(args: Args) -> Result<Status> {
    interrupt::catch()?;
    if let Some(command) = &args.build
        && let Err(failure) = git::build(command, Path::new("."), files::scratch_folder()?.path())?
    {
        say(format!("skip: {failure}"));
        return Ok(UNTESTABLE);
    }
    let mut prober = Prober::new(&args.subject)?;
    prober.case.spec.compile_only |= args.rss_over.is_some() || args.cache_version.is_some();
    let emulator = prober.emulator(args.emulator.as_deref())?;
    for _ in 0..args.repeat {
        let sighting = prober.probe(&emulator, &prober.boots())?;
        let (quality, why) = args.question(&sighting).judge(&sighting);
        say(format!("{quality}: {why}"));
        if quality != Quality::Good {
            sighting.failure.iter().for_each(|failure| say(failure.account()));
            return Ok(if quality == Quality::Bad { Status::FAILED } else { UNTESTABLE });
        }
    }
    Ok(Status::FINE)
}
