//! The options that `run`, `bisect`, `probe` and `triage` share.

use crate::{
    driver::DriverOptions,
    guest::{Engine, GuestOptions},
    suite::{Boot, spec::CaseSpec},
    units::{Size, Span},
};
use anyhow::{Result, bail};
use std::path::PathBuf;

/// Each of these overrides what a case says.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Booting")]
pub struct TrialOptions {
    /// The engine of the cold and warm boots
    #[arg(long, default_value_t)]
    pub engine: Engine,
    /// The boots of each case, separated by commas
    #[arg(long, value_delimiter = ',')]
    pub boots: Option<Vec<Boot>>,
    /// Compile, and do not boot
    #[arg(long)]
    pub compile_only: bool,
    /// Also boot on a copy of this older cache, to see whether it hides a fault
    #[arg(long, value_name = "DIR")]
    pub inherit_cache: Option<PathBuf>,
    /// End a child that takes longer in real time [default: 10m; RPCS3: 2h]
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<Span>,
    /// End a child that has more memory resident [default: what is free]
    #[arg(long, value_name = "SIZE")]
    pub max_memory: Option<Size>,
    /// Stop, successfully, at the first TTY line that contains TEXT
    #[arg(long, value_name = "TEXT")]
    pub until_tty: Option<String>,
    /// Stop, successfully, at the first log line that contains TEXT
    #[arg(long, value_name = "TEXT")]
    pub until_log: Option<String>,
    /// Stop, successfully, when the guest has run this long
    #[arg(long, value_name = "TIME")]
    pub until_time: Option<Span>,
    #[command(flatten)]
    pub driver: DriverOptions,
    #[command(flatten)]
    pub guest: GuestOptions,
}

impl TrialOptions {
    pub fn check(&self) -> Result<()> {
        match &self.inherit_cache {
            Some(folder) if !folder.is_dir() => {
                bail!("--inherit-cache {} is not a folder; name an earlier run's --cache", folder.display())
            }
            None if self.boots.iter().flatten().any(|boot| *boot == Boot::Inherited) => {
                bail!("an inherited boot needs a cache; name one with --inherit-cache")
            }
            _ => Ok(()),
        }
    }

    /// The flags that give these options again.
    pub fn to_arguments(&self) -> Vec<String> {
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let boots = self.boots.as_ref().map(|boots| boots.iter().map(Boot::to_string).collect::<Vec<_>>().join(","));
        let values = [
            ("engine", (self.engine != Engine::default()).then(|| self.engine.to_string())),
            ("boots", boots),
            ("inherit-cache", path(&self.inherit_cache)),
            ("timeout", self.timeout.map(|time| time.to_string())),
            ("max-memory", self.max_memory.map(|size| size.0.to_string())),
            ("until-tty", self.until_tty.clone()),
            ("until-log", self.until_log.clone()),
            ("until-time", self.until_time.map(|time| time.to_string())),
            ("driver", self.driver.driver.map(|kind| kind.to_string().to_lowercase())),
            ("firmware", path(&self.driver.firmware)),
        ];
        let given = values.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value?)));
        let guest = self.guest.to_arguments().into_iter().map(|word| word.to_string_lossy().into_owned());
        given.chain(self.compile_only.then(|| "--compile-only".into())).chain(guest).collect()
    }

    pub fn apply(&self, spec: &mut CaseSpec) {
        fn replace<T: Clone>(own: &mut Option<T>, given: &Option<T>) {
            *own = given.clone().or(own.take());
        }
        if let Some(known) = &mut spec.known_failure {
            known.may_not_show = self.compile_only && !spec.compile_only;
        }
        replace(&mut spec.boots, &self.boots);
        replace(&mut spec.limits.time, &self.timeout);
        replace(&mut spec.limits.memory, &self.max_memory);
        replace(&mut spec.limits.instructions, &self.guest.max_instructions);
        replace(&mut spec.until.tty, &self.until_tty);
        replace(&mut spec.until.log, &self.until_log);
        replace(&mut spec.until.time, &self.until_time);
        replace(&mut spec.until.frames, &self.guest.frames);
        replace(&mut spec.pad, &self.guest.pad);
        replace(&mut spec.schedule_seed, &self.guest.schedule_seed);
        replace(&mut spec.resolution, &self.guest.resolution);
        spec.arguments.extend_from_slice(&self.guest.arguments);
        spec.patches.extend_from_slice(&self.guest.patches);
        spec.compile_only |= self.compile_only;
    }
}
