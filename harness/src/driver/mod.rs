//! Starts an emulator on a title and tells what it did, in the same terms for every emulator.

mod cellrig;
pub mod ending;
mod rpcs3;
mod rpcs3_cache;
mod rpcs3_log;

use crate::{
    check::frame,
    child,
    events::{Build, Counts, Ending},
    files,
    guest::Engine,
    meter::PhaseFigures,
    suite::{expect::Source, spec::CaseSpec},
    units::Size,
};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::{
    borrow::Cow,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Cellrig,
    Rpcs3,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(if *self == Self::Rpcs3 { "RPCS3" } else { "cellrig" })
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct DriverOptions {
    /// What kind of emulator is driven [default: rpcs3 for an AppImage or a name with "rpcs3" in it, else cellrig]
    #[arg(long, value_name = "KIND")]
    pub driver: Option<Kind>,
    /// RPCS3's dev_flash folder [default: the one in your RPCS3 configuration]
    #[arg(long, value_name = "DIR")]
    pub firmware: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Emulator {
    pub path: PathBuf,
    pub kind: Kind,
    pub options: DriverOptions,
}

/// What an emulator can be asked.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    /// It shows frames and sound.
    pub frames: bool,
    /// It takes pad scripts, patches and schedule seeds, and stops at a flip.
    pub steerable: bool,
    /// Two boots of one title do exactly the same, so they can be compared.
    pub deterministic: bool,
    /// It compiles a title without booting it, so a cold boot is two children.
    pub compiles_apart: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Compile,
    Boot,
    /// Hold both tiers against the interpreter, perhaps only for so many instructions.
    Diff {
        until: Option<u64>,
    },
}

/// One child to start.
pub struct Launch<'a> {
    pub task: Task,
    pub spec: &'a CaseSpec,
    pub engine: Engine,
    pub cache: &'a Path,
    /// A new folder for everything else that it writes.
    pub folder: &'a Path,
    pub workers: usize,
    pub limits: child::Limits,
}

/// What one child did.
pub struct Observation {
    pub build: Build,
    pub ending: Ending,
    pub counts: Counts,
    /// The phases that it finished, and the one that it was in at its end.
    pub phases: Vec<PhaseFigures>,
    pub last_phase: Option<String>,
    pub tty: Vec<u8>,
    /// The start and the end of its log.
    pub log: String,
    pub wall: Duration,
    idle_seconds: f64,
    pub curve: Vec<(f64, u64)>,
    folder: PathBuf,
}

impl Emulator {
    /// The emulator at `path`, or this program. A bare name that is not here is looked for on the `PATH`.
    pub fn new(path: Option<&Path>, options: &DriverOptions) -> Result<Self> {
        let own = std::env::current_exe().context("cannot find cellrig's own executable")?;
        let named = path.unwrap_or(&own);
        let search = std::env::var_os("PATH").filter(|_| named.components().count() == 1).unwrap_or_default();
        let mut places =
            [named.to_owned()].into_iter().chain(std::env::split_paths(&search).map(|dir| dir.join(named)));
        let found = places.find(|place| is_executable(place));
        let found = found.with_context(|| format!("{} is not an executable file", named.display()))?;
        if let Some(firmware) = &options.firmware {
            ensure!(firmware.is_dir(), "--firmware {} is not a folder; name RPCS3's dev_flash", firmware.display());
        }
        let names = [found.clone(), found.canonicalize()?]
            .map(|path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase());
        let is_rpcs3 = path.is_some() && names.iter().any(|name| name.contains("rpcs3") || name.ends_with(".appimage"));
        let kind = options.driver.unwrap_or(if is_rpcs3 { Kind::Rpcs3 } else { Kind::Cellrig });
        Ok(Self { path: std::path::absolute(found)?, kind, options: options.clone() })
    }

    pub fn abilities(&self) -> Abilities {
        let own = self.kind == Kind::Cellrig;
        Abilities { frames: own, steerable: own, deterministic: own, compiles_apart: own }
    }

    /// How long a child may take unless its case says otherwise. RPCS3 compiles a large title for most of an hour.
    pub fn default_time_limit(&self) -> Duration {
        Duration::from_secs(if self.kind == Kind::Rpcs3 { 7200 } else { 600 })
    }

    /// What a child is expected to need when nothing is known of its title.
    pub fn usual_memory(&self) -> Size {
        Size::mib(if self.kind == Kind::Rpcs3 { 3072 } else { 256 })
    }

    /// Why a case cannot be run at all on this emulator.
    pub fn refusal(&self, spec: &CaseSpec) -> Option<String> {
        let needs = [
            ("patches", !spec.patches.is_empty()),
            ("a pad script", spec.pad.is_some()),
            ("a schedule seed", spec.schedule_seed.is_some()),
            ("frames to know when to stop", spec.guest_options().frames.is_some() && !spec.can_end_without_frames()),
        ];
        let (need, _) = needs.into_iter().find(|(_, needed)| *needed && !self.abilities().steerable)?;
        Some(format!("it needs {need}, which headless {} cannot serve", self.kind))
    }

    /// An error is the harness's own, such as a full disk. Whatever the child does is an [`Observation`].
    pub fn launch(&self, launch: &Launch) -> Result<Observation> {
        files::create_folder(launch.folder)?;
        match self.kind {
            Kind::Cellrig => cellrig::launch(self, launch),
            Kind::Rpcs3 if matches!(launch.task, Task::Diff { .. }) => {
                anyhow::bail!("RPCS3 cannot run two engines in step")
            }
            Kind::Rpcs3 => rpcs3::launch(self, launch),
        }
    }
}

pub fn is_executable(path: &Path) -> bool {
    std::fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

impl Observation {
    /// Where the guest's `/app_home/x` is `app_home/x`.
    pub fn storage(&self) -> PathBuf {
        self.folder.join("storage")
    }

    /// Where `diff` leaves a case that repeats a divergence.
    pub fn reproducer(&self) -> PathBuf {
        self.folder.join(REPRODUCER)
    }

    /// Whether other work held cores that its `workers` could have used.
    pub fn was_crowded(&self, workers: usize) -> bool {
        let used: f64 = self.phases.iter().map(|phase| phase.cpu_seconds).sum();
        used + self.idle_seconds < 0.8 * workers.min(crate::host::cores()) as f64 * self.wall.as_secs_f64()
    }

    /// Nothing, if the guest did not write that file.
    pub fn text(&self, source: Source, limit: Size) -> Result<Option<Cow<'_, [u8]>>> {
        let file = self.storage().join(match source {
            Source::Tty => return Ok(Some(self.tty.as_slice().into())),
            Source::File(path) => path.0.as_path(),
            Source::Output => Path::new(OUTPUT_FILE),
        });
        match source {
            _ if file.is_file() => Ok(Some(files::read(&file, limit)?.into())),
            Source::Output => self.text(Source::Tty, limit),
            _ => Ok(None),
        }
    }

    /// A frame that the case expects, if the title got that far.
    pub fn frame(&self, flip: u64) -> Result<Option<image::RgbImage>> {
        let file = self.folder.join(format!("frames/{flip}.png"));
        file.exists().then(|| frame::load(&file)).transpose()
    }
}

/// Where test programs in the style of ps3autotests write their results.
const OUTPUT_FILE: &str = "app_home/output.txt";
const REPRODUCER: &str = "divergence";
const LOG_EXCERPT: usize = 32 << 10;
