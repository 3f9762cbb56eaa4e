//! What a suite file may say. The JSON Schema is derived from these types, and their comments become its descriptions.

use super::{
    expect::Expect,
    yaml::{short_or_long, text_or_map},
};
use crate::{
    guest::GuestOptions,
    units::{Number, Size, Span},
    verdict::Verdict,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt, path::PathBuf};

/// The newest suite format that this build reads.
pub const FORMAT: u32 = 1;

/// A cellrig suite. Paths are relative to the file, and may name environment variables as `${NAME}`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SuiteSpec {
    /// The format of this file: 1.
    pub version: Option<u32>,
    /// The suite's name in reports. By default, its file's.
    pub name: Option<String>,
    /// Keys for every case that does not give them itself.
    pub defaults: Option<CaseSpec>,
    pub cases: Vec<CaseSpec>,
}

/// One title and what it should do. `name` and `title` are required.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct CaseSpec {
    /// Unique in its suite.
    pub name: String,
    /// An ELF, a fake SELF, or a game or disc folder.
    pub title: PathBuf,
    /// Words that `--tag` and `--skip-tag` select by.
    pub tags: Vec<String>,
    /// Why the case is not run.
    pub skip: Option<String>,
    /// Why the case fails today. A pass is then a failure, so that the note is removed.
    pub known_failure: Option<KnownFailure>,
    /// Compile the title and track the cost, without booting it.
    pub compile_only: bool,
    /// The boots that must agree. By default: cold, warm, interpreter and lockstep.
    pub boots: Option<Vec<Boot>>,
    /// How often a failure is tried again, each time from an empty cache.
    pub retries: Option<u32>,
    /// The cache version that the emulator must have.
    pub cache_version: Option<String>,
    /// The guest's command-line arguments.
    pub arguments: Vec<String>,
    /// `patch.yml` files to apply to the executable.
    pub patches: Vec<PathBuf>,
    /// What the first pad holds from each flip on, such as `{ 10: cross+left, 12: none }`.
    pub pad: Option<Pad>,
    /// Picks another legal interleaving of the guest's threads.
    pub schedule_seed: Option<u64>,
    /// The display mode, such as `720x480`.
    pub resolution: Option<Display>,
    pub until: Until,
    pub limits: Limits,
    pub expect: Expect,
    pub budget: Budget,
}

impl CaseSpec {
    /// Whether something other than a flip is meant to end the boot.
    pub fn can_end_without_frames(&self) -> bool {
        let Until { frames, tty, log, time } = &self.until;
        let exits = frames.is_none() && self.expect.goes_beyond_frames();
        self.compile_only || exits || tty.is_some() || log.is_some() || time.is_some()
    }

    /// The flags that give a boot this case's input.
    pub fn guest_options(&self) -> GuestOptions {
        GuestOptions {
            arguments: self.arguments.clone(),
            patches: self.patches.clone(),
            pad: self.pad.clone(),
            schedule_seed: self.schedule_seed,
            resolution: self.resolution,
            frames: self.until.frames.or_else(|| self.expect.last_flip_needed()),
            max_instructions: self.limits.instructions,
        }
    }
}

/// One way to boot a title.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Boot {
    /// Compile the whole title into an empty cache, then boot
    Cold,
    /// Boot on an empty cache, compiling code as it is met
    Lazy,
    /// Boot again on the cache that the cold or lazy boot left
    Warm,
    /// Boot on a copy of the cache that --inherit-cache names
    Inherited,
    /// Boot in the interpreter
    Interpreter,
    /// Boot with only the baseline tier
    Baseline,
    /// Boot with only the optimized tier
    Optimized,
    /// Hold both tiers against the interpreter, as `cellrig diff` does
    Lockstep,
}

impl fmt::Display for Boot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Where a title that never exits is stopped, successfully. The first to be reached counts.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Until {
    /// At this flip.
    pub frames: Option<u64>,
    /// At the first TTY line that contains this.
    pub tty: Option<String>,
    /// At the first line of the emulator's log that contains this.
    pub log: Option<String>,
    /// When the guest has run this long: in guest time on cellrig, in real time on RPCS3.
    pub time: Option<Span>,
}

/// Where a boot is ended as a failure.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Limits {
    /// Guest instructions; 0 for no limit. By default 100 billion.
    pub instructions: Option<Number>,
    /// Real time for each child process. By default 10 minutes, and 2 hours on RPCS3.
    pub time: Option<Span>,
    /// Resident memory. By default, what the machine has free.
    pub memory: Option<Size>,
    /// The size of the TTY, of the log and of a file that is compared. By default 64 MiB.
    pub output: Option<Size>,
}

/// What a cold boot may cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Budget {
    pub analysis_peak_rss: Option<Size>,
    pub compile_peak_rss: Option<Size>,
    pub link_peak_rss: Option<Size>,
    pub run_peak_rss: Option<Size>,
    /// Processor time, over all cores.
    pub compile_time: Option<Span>,
    pub cache_size: Option<Size>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, remote = "Self")]
#[schemars(rename = "KnownFailure", transform = super::or_text)]
pub struct KnownFailure {
    pub reason: String,
    /// The verdict that is known; another still fails. By default, any.
    pub verdict: Option<Verdict>,
    /// `--compile-only` keeps the case from booting, so a pass proves nothing.
    #[serde(skip)]
    pub may_not_show: bool,
}
short_or_long!(KnownFailure, |reason| Ok(KnownFailure { reason: reason.into(), verdict: None, may_not_show: false }));

/// A pad script that is known to parse, as `--pad` takes it.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(extend("type" = ["string", "object"]))]
pub struct Pad(pub String);

impl std::str::FromStr for Pad {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<cellrig_machine::PadScript>().map(|_| Self(text.into())).map_err(|error| error.to_string())
    }
}

impl<'de> Deserialize<'de> for Pad {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text_or_map(deserializer, str::parse, |steps: BTreeMap<u64, String>| {
            steps.iter().map(|(flip, inputs)| format!("{flip}:{inputs}")).collect::<Vec<_>>().join(",").parse()
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Display(pub cellrig_machine::Resolution);
crate::units::written_as_text!(Display);

impl std::str::FromStr for Display {
    type Err = cellrig_machine::UnknownResolution;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}
