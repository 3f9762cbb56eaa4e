//! Names the ending of a child that did not report one, or not the one that was waited for.

use super::LOG_EXCERPT;
use crate::{
    child::{self, Exit, Finished},
    events::{EndKind, Ending},
    suite::spec::CaseSpec,
    text,
    units::Span,
};

/// The ending of a child that did not get to report its own. `phase` is the one it was in.
pub(super) fn sudden_ending(finished: &Finished, limits: child::Limits, phase: Option<&str>) -> Ending {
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

/// The ending of a title that was to be stopped at a line, and ended by itself without it.
pub(super) fn missed_line(spec: &CaseSpec, ending: &Ending) -> Option<Ending> {
    let line = spec.until.tty.as_ref().or(spec.until.log.as_ref()).filter(|_| ending.kind == EndKind::Exited)?;
    let account = format!("{} before any line contained {line:?}", ending.account);
    Some(Ending::new(EndKind::MissedLine, format!("no line contains {line:?}"), account))
}
