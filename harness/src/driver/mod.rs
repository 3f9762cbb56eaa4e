//! Starts an emulator on a title and tells what it did, in the same terms for every emulator.

mod cellrig;
mod rpcs3;
mod rpcs3_log;

use crate::{
    check::frame,
    child::{self, Exit, Finished},
    events::{Build, Counts, EndKind, Ending},
    files,
    guest::Engine,
    meter::PhaseFigures,
    suite::{expect::Source, spec::CaseSpec},
    text,
    units::{Size, Span},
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
    /// It shows frames and sound, and takes pad scripts, patches and the like.
    pub frames: bool,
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
        Abilities { frames: own, deterministic: own, compiles_apart: own }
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
        let (need, _) = needs.into_iter().find(|(_, needed)| *needed && !self.abilities().frames)?;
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

/// The ending of a child that did not get to report its own. `phase` is the one it was in.
fn sudden_ending(finished: &Finished, limits: child::Limits, phase: Option<&str>) -> Ending {
    let log = text::printable(&finished.stderr[finished.stderr.len().saturating_sub(LOG_EXCERPT)..]);
    let reason = crash_reason(&log);
    let crash = if reason.as_deref().is_some_and(speaks_of_no_memory) { EndKind::OutOfMemory } else { EndKind::Crash };
    let (kind, what) = match finished.exit {
        Exit::Stopped => return Ending::stopped("stopped at the line that was waited for"),
        Exit::Interrupted => return Ending::new(EndKind::Interrupted, "by a signal", "the run was interrupted"),
        Exit::TimedOut => (EndKind::Timeout, format!("still running after {}", Span(limits.time))),
        Exit::OverMemory => (EndKind::OutOfMemory, "over the memory limit".into()),
        Exit::Flooded(limit) => (EndKind::Flood, format!("wrote more than {limit}")),
        Exit::LeftProcess => (EndKind::StrayProcess, "exited and left a process running".into()),
        Exit::Signal(libc::SIGKILL) => (EndKind::OutOfMemory, "killed by SIGKILL, as when memory runs out".into()),
        Exit::Signal(signal) => (crash, signal_name(signal)),
        // A wrapper script passes a signal on as a status.
        Exit::Status(status @ 129..160) => (crash, signal_name(status - 128)),
        Exit::Status(status) => (crash, format!("exit status {status} without a result")),
    };
    let place = phase.map_or("before its first phase".into(), |phase| format!("in the {phase} phase"));
    let reason = reason.filter(|_| kind == crash).map(|reason| format!(": {reason}")).unwrap_or_default();
    let limit = if finished.exit == Exit::OverMemory { format!(" ({})", limits.memory) } else { String::new() };
    let account = format!("emulator: {what}{limit} {place}{reason}\n{}", text::last_lines(&log, 20));
    Ending::new(kind, format!("{what} {place}{}", without_numbers(&reason)), account)
}

pub fn speaks_of_no_memory(message: &str) -> bool {
    let signs = ["memory allocation of", "out of memory", "bad_alloc", "cannot allocate memory"];
    signs.iter().any(|sign| message.to_lowercase().contains(sign))
}

fn signal_name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal).map_or(format!("signal {signal}"), str::to_owned)
}

/// The line in which a dying process says why.
fn crash_reason(log: &str) -> Option<String> {
    let mut lines = log.lines();
    while let Some(line) = lines.next() {
        if line.contains("panicked at") {
            return lines.next().map(|message| format!("panic: {message}"));
        }
        let signs = ["LLVM ERROR", "memory allocation of", "bad_alloc", "Assertion", "overflowed its stack", "error:"];
        if signs.iter().any(|sign| line.contains(sign)) {
            return Some(line.trim().to_owned());
        }
    }
    None
}

/// Addresses, sizes, hashes and paths differ between two sightings of one fault.
pub fn without_numbers(text: &str) -> String {
    let words =
        text.split(' ').map(|word| if word.contains(|c: char| c.is_ascii_digit() || c == '/') { "#" } else { word });
    words.collect::<Vec<_>>().join(" ")
}

/// Where the first whole line that contains `wanted` ends.
pub fn end_of_line_with(text: &[u8], wanted: &str) -> Option<usize> {
    let mut end = 0;
    text.split_inclusive(|&byte| byte == b'\n').find_map(|line| {
        end += line.len();
        String::from_utf8_lossy(line).contains(wanted).then_some(end)
    })
}

/// The ending of a title that was to be stopped at a line, and ended by itself without it.
fn missed_line(spec: &CaseSpec, ending: &Ending) -> Option<Ending> {
    let line = spec.until.tty.as_ref().or(spec.until.log.as_ref()).filter(|_| ending.kind == EndKind::Exited)?;
    let account = format!("{} before any line contained {line:?}", ending.account);
    Some(Ending::new(EndKind::MissedLine, format!("no line contains {line:?}"), account))
}
