//! Drives a build of cellrig, or a script that stands in for one, through its event stream.

use super::{
    Emulator, LOG_EXCERPT, Launch, Observation, REPRODUCER, Task,
    ending::{missed_line, sudden_ending},
};
use crate::{
    child::{self, Exit, Tail},
    events::{EndKind, Ending, Event, PROTOCOL},
    files, text,
};
use anyhow::Result;
use std::{ffi::OsString, process::Command};

/// Only what the case needs is passed, so that older builds understand it.
fn arguments(launch: &Launch) -> Vec<OsString> {
    let Launch { spec, folder, .. } = launch;
    let task = match launch.task {
        Task::Compile => "compile",
        Task::Boot => "boot",
        Task::Diff { .. } => "diff",
    };
    // A title whose name starts with a dash must not look like an option.
    let mut words: Vec<OsString> = vec![task.into(), std::path::Path::new(".").join(&spec.title).into()];
    let mut add = |flag: &str, value: OsString| words.extend([flag.into(), value]);
    add("--cache", launch.cache.into());
    add("--events", folder.join("events").into());
    add("--jobs", launch.workers.to_string().into());
    if launch.task == Task::Compile {
        spec.patches.iter().for_each(|patch| add("--patch", patch.into()));
        return words;
    }
    if let Task::Diff { until } = launch.task {
        add("--out", folder.join(REPRODUCER).into());
        until.iter().for_each(|count| add("--until-instructions", count.to_string().into()));
        words.extend(spec.guest_options().to_arguments());
        return words;
    }
    add("--engine", launch.engine.to_string().into());
    add("--storage", folder.join("storage").into());
    if !spec.expect.frames.is_empty() {
        add("--keep-frames", folder.join("frames").into());
        spec.expect.frames.keys().for_each(|flip| add("--keep-flip", flip.to_string().into()));
    }
    words.extend(spec.until.tty.iter().map(|line| format!("--until-tty={line}").into()));
    words.extend(spec.until.time.iter().map(|time| format!("--until-time={time}").into()));
    words.extend(spec.until.log.iter().map(|_| "--trace".into()));
    words.extend(spec.guest_options().to_arguments());
    words
}

pub fn launch(emulator: &Emulator, launch: &Launch) -> Result<Observation> {
    let mut command = Command::new(&emulator.path);
    command.args(arguments(launch));
    let awaited = launch.spec.until.log.as_ref().filter(|_| launch.task == Task::Boot);
    let mut log = Tail::new(&launch.folder.join("stderr"));
    let mut logged = || awaited.is_some_and(|awaited| log.lines().iter().any(|line| line.contains(awaited)));
    let mut finished = child::supervise(command, launch.folder, launch.limits, |_| logged().then_some(Exit::Stopped))?;
    if matches!(finished.exit, Exit::Status(_)) && logged() {
        finished.exit = Exit::Stopped;
    }

    let (mut build, mut counts, mut phases, mut last_phase, mut reported) = Default::default();
    let stream = files::read_start(&launch.folder.join("events"), launch.limits.output.0).unwrap_or_default();
    // A child that is killed may leave half a line.
    for event in serde_json::Deserializer::from_slice(&stream).into_iter().map_while(Result::ok) {
        match event {
            Event::Hello { protocol, .. } if protocol > PROTOCOL => {
                let account = format!("{} is too new for this harness; use it as the harness", emulator.path.display());
                reported = Some(Ending::new(EndKind::BadInput, "newer event protocol", account));
                break;
            }
            Event::Hello { build: told, .. } => build = told,
            Event::PhaseStarted { phase } => last_phase = Some(phase),
            Event::PhaseEnded(figures) => Vec::push(&mut phases, figures),
            // Real time decides how far a child gets that is stopped from outside.
            Event::Counts(_) if finished.exit == Exit::Stopped => {}
            Event::Counts(told) => counts = told,
            Event::Ended(ending) => reported = Some(ending),
            Event::Unknown => {}
        }
    }
    // A crash after the result was written, while the emulator tidied up, is still a crash.
    let believed = |ending: &Ending| {
        ending.kind == EndKind::BadInput || finished.exit == Exit::Status(ending.exit_status().into())
    };
    let ending = reported.filter(believed);
    let ending = ending.unwrap_or_else(|| sudden_ending(&finished, launch.limits, Option::as_deref(&last_phase)));
    Ok(Observation {
        build,
        ending: missed_line(launch.spec, &ending).unwrap_or(ending),
        counts,
        phases,
        last_phase,
        log: text::excerpt(&finished.stderr, LOG_EXCERPT),
        tty: finished.stdout,
        wall: finished.wall,
        idle_seconds: finished.idle_seconds,
        curve: finished.curve,
        folder: launch.folder.to_owned(),
    })
}
