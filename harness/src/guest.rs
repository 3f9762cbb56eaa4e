//! What a guest is given: the options that `boot` takes, and that a case passes on to it.

use crate::{
    suite::spec::{Display, Pad},
    units::Number,
};
use serde::{Deserialize, Serialize};
use std::{ffi::OsString, fmt, path::PathBuf};

/// Half a minute of a console's time, if one thread never waits.
const INSTRUCTION_LIMIT: u64 = 100_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// Both LLVM tiers: hot code is optimized
    #[default]
    Llvm,
    /// The reference: no code is generated
    Interpreter,
    /// Only the quick tier
    Baseline,
    /// Only the optimizing tier
    Optimized,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl From<Engine> for cellrig_machine::Engine {
    fn from(engine: Engine) -> Self {
        match engine {
            Engine::Llvm => Self::Llvm,
            Engine::Interpreter => Self::Interpreter,
            Engine::Baseline => Self::Baseline,
            Engine::Optimized => Self::Optimized,
        }
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "The guest")]
pub struct GuestOptions {
    /// An argument for the guest; may be repeated
    #[arg(long = "arg", value_name = "TEXT", allow_hyphen_values = true)]
    pub arguments: Vec<String>,
    /// A patch.yml to apply to the executable; may be repeated
    #[arg(long = "patch", value_name = "FILE")]
    pub patches: Vec<PathBuf>,
    /// What the first pad holds from each flip on, such as 10:cross+left,12:none
    #[arg(long, value_name = "SCRIPT")]
    pub pad: Option<Pad>,
    /// Interleave the guest's threads another legal way, the same for the same seed
    #[arg(long, value_name = "N")]
    pub schedule_seed: Option<u64>,
    /// The display's mode: 720x480, 720x576, 1280x720 or 1920x1080 [default: 1280x720]
    #[arg(long, value_name = "WxH")]
    pub resolution: Option<Display>,
    /// Stop, successfully, at the Nth flip
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub frames: Option<u64>,
    /// Fail as a hang after this many instructions; 0 for never [default: 1e11]
    #[arg(long, value_name = "N")]
    pub max_instructions: Option<Number>,
}

impl GuestOptions {
    /// The flags that give a child these options.
    pub fn to_arguments(&self) -> Vec<OsString> {
        let values = [
            ("pad", self.pad.as_ref().map(|pad| pad.0.clone())),
            ("schedule-seed", self.schedule_seed.map(|seed| seed.to_string())),
            ("resolution", self.resolution.map(|mode| mode.0.to_string())),
            ("frames", self.frames.map(|frames| frames.to_string())),
            ("max-instructions", self.max_instructions.map(|limit| limit.0.to_string())),
        ];
        let given = values.into_iter().filter_map(|(flag, value)| Some((flag, OsString::from(value?))));
        let arguments = self.arguments.iter().map(|argument| ("arg", argument.into()));
        let patches = self.patches.iter().map(|patch| ("patch", patch.into()));
        given.chain(arguments).chain(patches).flat_map(|(flag, value)| [format!("--{flag}").into(), value]).collect()
    }

    /// The machine's options, with defaults for whatever is not the guest's input.
    pub fn machine_options(&self) -> cellrig_machine::Options {
        let limit = self.max_instructions.map_or(INSTRUCTION_LIMIT, |limit| limit.0);
        cellrig_machine::Options {
            arguments: self.arguments.clone(),
            patches: self.patches.clone(),
            pad: self.pad.as_ref().and_then(|pad| pad.0.parse().ok()).unwrap_or_default(),
            schedule_seed: self.schedule_seed,
            resolution: self.resolution.map(|mode| mode.0).unwrap_or_default(),
            frames: self.frames,
            max_instructions: Some(limit).filter(|&limit| limit > 0),
            ..Default::default()
        }
    }
}
