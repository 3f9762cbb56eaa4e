//! Drives RPCS3 headless, in a private home, by following its log.

use super::{
    Emulator, LOG_EXCERPT, Launch, OUTPUT_FILE, Observation, Task,
    ending::{missed_line, sudden_ending},
    rpcs3_cache::Modules,
    rpcs3_log::Log,
};
use crate::{
    child::{self, Exit, Moment, Tail},
    events::{EndKind, Ending},
    files,
    guest::Engine,
    meter::{self, PhaseFigures},
    text,
    units::Size,
};
use anyhow::{Context, Result};
use std::{
    fs,
    iter::repeat,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

const LOG: &str = "RPCS3.log";
const TTY: &str = "TTY.log";
/// RPCS3 logs far more than a title prints.
const LOG_LIMIT: Size = Size::mib(4096);

fn configuration(launch: &Launch) -> String {
    let decoder = if launch.engine == Engine::Interpreter { "Interpreter (static)" } else { "Recompiler (LLVM)" };
    let workers = launch.workers;
    format!(
        "\
Core:
  PPU Decoder: {decoder}
  Max LLVM Compile Threads: {workers}
Video:
  Renderer: \"Null\"
Audio:
  Renderer: \"Null\"
Net:
  Internet enabled: Disconnected
Miscellaneous:
  Exit RPCS3 when process finishes: true
  GDB Server: \"\"
"
    )
}

/// Lays out a configuration and a cache home, and returns the command that uses them.
fn prepare(emulator: &Emulator, launch: &Launch) -> Result<Command> {
    let [config_home, cache_home] = ["config", "cache"].map(|name| launch.folder.join(name));
    let config = config_home.join("rpcs3/config.yml");
    files::write(&config, configuration(launch))?;
    let users_own = || Some(files::user_folder("XDG_CONFIG_HOME", ".config")?.join("rpcs3/dev_flash"));
    if let Some(firmware) = emulator.options.firmware.clone().or_else(users_own).filter(|folder| folder.is_dir()) {
        symlink(firmware.canonicalize()?, config_home.join("rpcs3/dev_flash"))?;
    }
    // RPCS3 keeps its logs beside its cache. Only the cache is shared between boots.
    files::create_folder(&launch.cache.join("cache"))?;
    files::create_folder(&cache_home.join("rpcs3"))?;
    symlink(launch.cache.join("cache").canonicalize()?, cache_home.join("rpcs3/cache"))?;

    let mut command = Command::new(&emulator.path);
    command.env("XDG_CONFIG_HOME", config_home).env("XDG_CACHE_HOME", cache_home);
    command.arg("--headless").arg("--config").arg(config).arg(stage_title(launch)?).args(&launch.spec.arguments);
    Ok(command)
}

/// RPCS3 lets a lone program write beside its executable. So it gets a copy in the boot's storage, among links to
/// the files that it may want to read. A game's executable stays where its folders are.
fn stage_title(launch: &Launch) -> Result<PathBuf> {
    let title = std::path::absolute(&launch.spec.title)?;
    let name = title.file_name().unwrap_or_default();
    if title.is_dir() || name.eq_ignore_ascii_case("eboot.bin") {
        return Ok(title);
    }
    let storage = launch.folder.join("storage");
    let home = storage.join("app_home");
    files::create_folder(&home)?;
    fs::copy(&title, home.join(name)).with_context(|| format!("cannot copy {}", title.display()))?;
    let written = launch.spec.expect.files.keys().map(|path| path.0.as_path()).chain([Path::new(OUTPUT_FILE)]);
    let written: Vec<PathBuf> = written.map(|path| storage.join(path)).collect();
    for neighbour in fs::read_dir(files::folder_of(&title))?.flatten() {
        let link = home.join(neighbour.file_name());
        if neighbour.file_name() != name && !written.iter().any(|path| path.starts_with(&link)) {
            symlink(neighbour.path(), link)?;
        }
    }
    Ok(home.join(name))
}

/// Follows a running RPCS3, and measures each phase when its log announces the next.
struct Watcher<'a> {
    launch: &'a Launch<'a>,
    home: PathBuf,
    log_tail: Tail,
    tty_tail: Tail,
    log: Log,
    /// Peak memory, and processor time so far, for each of the log's phases.
    measured: Vec<(u64, f64)>,
    running_since: Option<Duration>,
    reached: bool,
}

impl Watcher<'_> {
    fn read(&mut self) {
        let until = &self.launch.spec.until;
        let has = |line: &str, awaited: &Option<String>| awaited.as_ref().is_some_and(|text| line.contains(text));
        let compiling = self.launch.task == Task::Compile;
        for line in self.log_tail.lines() {
            // What follows the point that was asked for is no part of the case, even if it is a crash.
            if !self.reached {
                self.log.read(&line);
                self.reached = if compiling { self.log.has_run } else { has(&line, &until.log) };
            }
        }
        self.reached |= !compiling && self.tty_tail.lines().iter().any(|line| has(line, &until.tty));
    }

    fn tick(&mut self, moment: &Moment) -> Option<Exit> {
        let open = self.log.phases.len();
        self.read();
        let peak = moment.processes.iter().filter_map(|&pid| meter::peak_rss(pid)).max().unwrap_or_default();
        let cpu = moment.processes.iter().filter_map(|&pid| meter::cpu_seconds(pid)).sum::<f64>();
        // The mark covers the phase that was open, and those that came and went since the last tick.
        self.measured.resize(self.log.phases.len(), (0, 0.0));
        let begun = self.log.phases.len() > open;
        let covered = open.saturating_sub(1)..self.measured.len() - usize::from(begun);
        for (known_peak, known_cpu) in &mut self.measured[covered] {
            (*known_peak, *known_cpu) = (peak.max(*known_peak), cpu.max(*known_cpu));
        }
        if begun {
            let reset =
                moment.processes.iter().filter_map(|&pid| meter::reset_peak(pid).ok().and(meter::peak_rss(pid)));
            *self.measured.last_mut()? = (reset.max().unwrap_or(peak), cpu);
        }

        self.running_since = self.running_since.or(self.log.has_run.then_some(moment.elapsed));
        let time = self.launch.spec.until.time.zip(self.running_since);
        self.reached |= time.is_some_and(|(time, since)| moment.elapsed - since >= time.0);
        for (file, limit) in [(TTY, self.launch.limits.output), (LOG, LOG_LIMIT)] {
            if files::length(&self.home.join(file)) > limit.0 {
                return Some(Exit::Flooded(limit));
            }
        }
        // After a fatal error RPCS3 freezes, and would never exit.
        let frozen = self.log.ending.as_ref().is_some_and(|ending| ending.kind != EndKind::Exited);
        (self.reached || frozen).then_some(Exit::Stopped)
    }

    fn phases(&self) -> Vec<PhaseFigures> {
        let ends = self.log.phases.iter().skip(1).map(|(_, start)| *start).chain([self.log.seconds]);
        let mut cpu_before = 0.0;
        // Phases that began after the last tick take its figures.
        let measured = self.measured.iter().copied().chain(repeat(self.measured.last().copied().unwrap_or_default()));
        let phases = self.log.phases.iter().zip(ends).zip(measured).map(|((&(phase, start), end), (peak, cpu))| {
            let cpu_seconds = (cpu - std::mem::replace(&mut cpu_before, cpu)).max(0.0);
            let (phase, wall_seconds) = (phase.to_owned(), end - start);
            PhaseFigures {
                phase,
                start_seconds: start,
                wall_seconds,
                cpu_seconds,
                peak_rss_bytes: peak,
                file_rss_bytes: 0,
            }
        });
        phases.collect()
    }
}

pub fn launch(emulator: &Emulator, launch: &Launch) -> Result<Observation> {
    let command = prepare(emulator, launch)?;
    let home = launch.folder.join("cache/rpcs3");
    let mut watcher = Watcher {
        launch,
        log_tail: Tail::new(&home.join(LOG)),
        tty_tail: Tail::new(&home.join(TTY)),
        home: home.clone(),
        log: Log::default(),
        measured: Vec::new(),
        running_since: None,
        reached: false,
    };
    let finished = child::supervise(command, launch.folder, launch.limits, |moment| watcher.tick(moment))?;
    // What RPCS3 logs while it is being ended says nothing about the title.
    if finished.exit != Exit::Stopped {
        watcher.read();
    }
    let mut tty = files::read_start(&home.join(TTY), launch.limits.output.0).unwrap_or_default();
    if let Some(end) = launch.spec.until.tty.as_ref().and_then(|awaited| end_of_line_with(&tty, awaited)) {
        tty.truncate(end);
        watcher.reached = true;
    }

    let log = text::printable(files::read_end(&home.join(LOG), LOG_EXCERPT as u64));
    let phases = watcher.phases();
    let phase = watcher.log.phase();
    let Log { mut build, mut counts, ending, .. } = watcher.log;
    let ending = match ending {
        Some(fatal) if fatal.kind != EndKind::Exited => {
            Ending { account: format!("{}\n{}", fatal.account, text::last_lines(&log, 12)), ..fatal }
        }
        _ if watcher.reached => Ending::stopped("stopped where it was asked to"),
        // An AppImage's mount helper outlives it for a moment.
        Some(exited) if matches!(finished.exit, Exit::Status(0) | Exit::LeftProcess) => {
            missed_line(launch.spec, &exited).unwrap_or(exited)
        }
        _ => sudden_ending(&finished, launch.limits, phase),
    };
    let modules = Modules::in_cache(launch.cache);
    build.cache_version = modules.version.or(build.cache_version);
    (counts.module_set, counts.code_digest) = modules.digests.unzip();
    Ok(Observation {
        build,
        ending,
        counts,
        phases,
        last_phase: phase.map(str::to_owned),
        tty,
        log: format!("{log}{}", text::excerpt(&finished.stderr, LOG_EXCERPT / 4)),
        wall: finished.wall,
        idle_seconds: finished.idle_seconds,
        curve: finished.curve,
        folder: launch.folder.to_owned(),
    })
}

/// Where the first whole line that contains `wanted` ends.
fn end_of_line_with(text: &[u8], wanted: &str) -> Option<usize> {
    let mut end = 0;
    text.split_inclusive(|&byte| byte == b'\n').find_map(|line| {
        end += line.len();
        String::from_utf8_lossy(line).contains(wanted).then_some(end)
    })
}
