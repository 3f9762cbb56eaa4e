//! What RPCS3's log tells: its build, its phases, its modules and how the title ended.

use super::ending::{speaks_of_no_memory, without_numbers};
use crate::events::{Build, Counts, EndKind, Ending, FaultSite};
use regex_lite::Regex;
use std::sync::LazyLock;

static VIOLATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^VM: Access violation (reading|writing|executing) location 0x([0-9a-f]+)"));
static THREAD_PC: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[0x([0-9a-f]{5,8})\]$"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// `·LEVEL H:MM:SS.micros {thread} channel: text`
struct Line<'a> {
    level: &'a str,
    seconds: f64,
    thread: &'a str,
    message: &'a str,
}

impl<'a> Line<'a> {
    /// A game logs millions of lines, which a regular expression would not keep up with.
    fn parse(line: &'a str) -> Option<Self> {
        let (level, rest) = line.strip_prefix('·')?.split_once(' ')?;
        let (time, rest) = rest.split_once(' ')?;
        let seconds = time.split(':').try_fold(0.0, |sum, part| Some(60.0 * sum + part.parse::<f64>().ok()?))?;
        let (thread, message) = rest.strip_prefix('{').and_then(|rest| rest.split_once("} ")).unwrap_or(("", rest));
        Some(Self { level, seconds, thread, message })
    }
}

#[derive(Default)]
pub struct Log {
    pub build: Build,
    pub counts: Counts,
    /// Each phase with the second at which it started.
    pub phases: Vec<(&'static str, f64)>,
    /// The time of the latest line.
    pub seconds: f64,
    pub ending: Option<Ending>,
    pub has_run: bool,
}

impl Log {
    pub fn phase(&self) -> Option<&'static str> {
        self.phases.last().map(|(phase, _)| *phase)
    }

    pub fn read(&mut self, line: &str) {
        if let Some(version) = line.trim_start_matches('\u{feff}').strip_prefix("RPCS3 v") {
            // Such as `0.0.42-0-3aac7d77 Alpha | master`.
            let version = version.split(' ').next().unwrap_or_default();
            self.build.version = version.to_owned();
            self.build.commit = version.rsplit_once('-').map(|(_, commit)| commit.to_owned());
        }
        let Some(Line { level, seconds, thread, message }) = Line::parse(line) else { return };
        self.seconds = seconds;
        if level == "F" {
            self.ending = self.ending.take().or_else(|| Some(fatal_ending(thread, message)));
        } else if let Some(rest) = message.strip_prefix("sys_process: _sys_process_exit(status=") {
            let status = rest.split([',', ')']).next().and_then(|status| status.parse().ok());
            self.ending = self.ending.take().or(status.map(Ending::exited));
        } else if message.starts_with("SPU: SPU Runtime: Workers built") {
            self.has_run = true;
            self.enter("run");
        } else if let Some(message) = message.strip_prefix("PPU: ") {
            self.read_recompiler(message);
        }
    }

    /// Modules that a title loads later take RPCS3 through these phases again.
    fn read_recompiler(&mut self, message: &str) {
        if message.starts_with("Reading OPD section") && !self.has_run {
            self.enter("analysis");
        } else if message.starts_with("LLVM: Compiling module") {
            // A compile that crashes leaves no file to read the version from.
            self.build.cache_version = message.rsplit('/').next().map(cache_version);
            self.enter("compile");
        } else if message.starts_with("LLVM: Compiled module") {
            self.counts.modules_compiled += 1;
        } else if message.starts_with("LLVM: Loaded module") {
            self.counts.modules_loaded += 1;
        } else if message.starts_with("Loading ") && message.ends_with(" modules") {
            self.enter("link");
        } else if message.starts_with("Leaving ppu_initialize") && self.has_run {
            self.enter("run");
        }
    }

    fn enter(&mut self, phase: &'static str) {
        if self.phase() != Some(phase) {
            self.phases.push((phase, self.seconds));
        }
    }
}

/// `v8-kusa`, from a module's file name.
pub fn cache_version(module: &str) -> String {
    module.split('-').take(2).collect::<Vec<_>>().join("-")
}

fn fatal_ending(thread: &str, message: &str) -> Ending {
    let account =
        format!("RPCS3: {message}{}", if thread.is_empty() { String::new() } else { format!(", in {thread}") });
    let hexadecimal = |digits: &str| u32::from_str_radix(digits, 16).ok();
    if let Some(parts) = VIOLATION.captures(message) {
        let kind = match &parts[1] {
            "reading" => "read",
            "writing" => "write",
            _ => "execute",
        };
        let pc = THREAD_PC.captures(thread).and_then(|parts| hexadecimal(&parts[1]));
        return Ending::fault(FaultSite { kind: kind.into(), address: hexadecimal(&parts[2]), pc }, account);
    }
    let kind = if speaks_of_no_memory(message) { EndKind::OutOfMemory } else { EndKind::Crash };
    Ending::new(kind, without_numbers(message), account)
}
