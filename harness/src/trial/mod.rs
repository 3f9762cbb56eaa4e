//! One attempt at one case: its boots, each in a child with folders of its own, and what they show together.

pub mod agreement;
pub mod gate;
pub mod kept_caches;
pub mod lockstep;
pub mod options;

use crate::{
    check::{self, Judgement},
    child,
    driver::{Emulator, Launch, Observation, Task},
    events::EndKind,
    files,
    guest::Engine,
    meter,
    results::Figures,
    suite::{Boot, Case},
    text,
    units::Size,
    verdict::{Compatibility, Finding, Verdict},
};
use anyhow::Result;
use gate::{Gate, Resources};
use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

pub const OUTPUT_LIMIT: Size = Size::mib(64);

/// How a trial is run.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub emulator: &'a Emulator,
    pub engine: Engine,
    pub workers: usize,
    pub inherit_cache: Option<&'a Path>,
    pub gate: &'a Gate,
    /// What a child that compiles is admitted with. Other children take one core and the same memory.
    pub need: Resources,
    /// Make every boot, even after the first has crashed.
    pub exhaustive: bool,
}

pub struct Booted {
    pub boot: Boot,
    pub seen: Observation,
    pub judgement: Judgement,
}

impl Booted {
    pub fn failure(&self) -> Option<&Finding> {
        self.judgement.findings.first()
    }

    /// Whether the emulator itself gave out, so that what it left says nothing about the title.
    pub fn broke_down(&self) -> bool {
        use EndKind::*;
        !matches!(self.seen.ending.kind, Exited | Stopped | Fault | Unimplemented | MissedLine)
    }
}

pub struct Trial<'a> {
    pub setup: Setup<'a>,
    pub case: &'a Case,
    /// The first is the one that the others are held against.
    pub boots: Vec<Booted>,
    /// The child that compiled the title for the cold boot, if that is a child of its own and succeeded.
    pub compile: Option<Observation>,
    /// The child that held both tiers against the interpreter.
    pub lockstep: Option<Observation>,
    pub figures: Option<Figures>,
    pub findings: Vec<Finding>,
    /// The files that `compile` left, each with what changes when it is written again.
    compiled: Vec<(PathBuf, Option<Identity>)>,
    scratch: tempfile::TempDir,
    folders: usize,
}

impl<'a> Trial<'a> {
    pub fn run(setup: Setup<'a>, case: &'a Case) -> Result<Self> {
        let mut trial = Self {
            setup,
            case,
            boots: Vec::new(),
            compile: None,
            lockstep: None,
            figures: None,
            findings: Vec::new(),
            compiled: Vec::new(),
            scratch: files::scratch_folder()?,
            folders: 0,
        };
        let plan = trial.plan();
        for &boot in plan.iter().filter(|&&boot| boot != Boot::Lockstep) {
            if trial.is_worth_making(boot) {
                let booted = trial.boot(boot)?;
                trial.boots.push(booted);
            }
        }
        trial.findings = agreement::conclude(&trial.boots, setup.emulator.abilities());
        trial.check_caches();
        if plan.contains(&Boot::Lockstep) {
            trial.check_in_lockstep()?;
        }
        Ok(trial)
    }

    pub fn first(&self) -> &Booted {
        &self.boots[0]
    }

    /// The cache of the first boot, which a warm boot uses too.
    pub fn cache(&self) -> PathBuf {
        self.scratch.path().join("cache")
    }

    pub fn output_limit(&self) -> Size {
        self.case.spec.limits.output.unwrap_or(OUTPUT_LIMIT)
    }

    fn plan(&self) -> Vec<Boot> {
        let (spec, abilities) = (&self.case.spec, self.setup.emulator.abilities());
        let mut boots = match &spec.boots {
            _ if spec.compile_only => vec![Boot::Cold],
            _ if self.setup.engine == Engine::Interpreter => vec![Boot::Interpreter],
            Some(boots) => boots.clone(),
            None if abilities.deterministic => vec![Boot::Cold, Boot::Warm, Boot::Interpreter, Boot::Lockstep],
            None => vec![Boot::Cold, Boot::Warm],
        };
        let wants_inherited = boots.iter().any(|boot| *boot != Boot::Interpreter);
        boots.retain(|boot| match boot {
            Boot::Baseline | Boot::Optimized | Boot::Lockstep => abilities.deterministic,
            _ => *boot != Boot::Inherited,
        });
        if boots == [Boot::Lockstep] {
            boots.push(Boot::Interpreter);
        }
        if boots.contains(&Boot::Warm) && !boots.contains(&Boot::Lazy) {
            boots.push(Boot::Cold);
        }
        if wants_inherited && self.setup.inherit_cache.is_some() {
            boots.push(Boot::Inherited);
        }
        boots.sort();
        boots.dedup();
        if boots.is_empty() { vec![Boot::Cold] } else { boots }
    }

    /// After a crash or a hang, only an older cache can tell anything new.
    fn is_worth_making(&self, boot: Boot) -> bool {
        let Some(first) = self.boots.first() else { return true };
        let hopeless = matches!(first.seen.ending.kind, EndKind::BadInput | EndKind::Interrupted);
        !hopeless && (!first.broke_down() || boot == Boot::Inherited || self.setup.exhaustive)
    }

    fn new_folder(&mut self, name: &str) -> PathBuf {
        self.folders += 1;
        self.scratch.path().join(format!("{}-{name}", self.folders))
    }

    /// Starts one child on this case's title, once there is room for it.
    pub fn launch(&mut self, task: Task, engine: Engine, cache: &Path) -> Result<Observation> {
        let (setup, spec) = (self.setup, &self.case.spec);
        let compiles = task == Task::Compile || !setup.emulator.abilities().compiles_apart;
        let _admission =
            setup.gate.admit(Resources { cores: if compiles { setup.need.cores } else { 1 }, ..setup.need });
        let limits = child::Limits {
            time: spec.limits.time.map_or(setup.emulator.default_time_limit(), |time| time.0),
            memory: spec.limits.memory.unwrap_or_else(|| Size(setup.gate.capacity().memory).max(*crate::host::MEMORY)),
            output: self.output_limit(),
        };
        let folder = self.new_folder("child");
        setup.emulator.launch(&Launch { task, spec, engine, cache, folder: &folder, workers: setup.workers, limits })
    }

    /// Makes one boot and checks it against the case. It does not join [`Self::boots`].
    pub fn boot(&mut self, boot: Boot) -> Result<Booted> {
        let spec = &self.case.spec;
        let cache = if self.boots.is_empty() || boot == Boot::Warm { self.cache() } else { self.new_folder("cache") };
        if let Some(inherited) = self.setup.inherit_cache.filter(|_| boot == Boot::Inherited) {
            kept_caches::restore(inherited, self.case, &cache)?;
        }
        let engine = match boot {
            Boot::Interpreter => Engine::Interpreter,
            Boot::Baseline => Engine::Baseline,
            Boot::Optimized => Engine::Optimized,
            _ => self.setup.engine,
        };
        let task = if spec.compile_only { Task::Compile } else { Task::Boot };
        let seen =
            if boot == Boot::Cold { self.boot_cold(task, engine, &cache)? } else { self.launch(task, engine, &cache)? };
        let nothing = Default::default();
        let expect = if spec.compile_only { &nothing } else { &spec.expect };
        let judgement = check::judge(expect, &seen, self.setup.emulator.abilities(), self.output_limit());
        Ok(Booted { boot, seen, judgement })
    }

    fn boot_cold(&mut self, task: Task, engine: Engine, cache: &Path) -> Result<Observation> {
        let apart = self.setup.emulator.abilities().compiles_apart && task == Task::Boot;
        let first = self.launch(if apart { Task::Compile } else { task }, engine, cache)?;
        let compiled = first.ending.kind == EndKind::Stopped || first.phases.iter().any(|phase| phase.phase == "run");
        if !compiled {
            return Ok(first);
        }
        let mut figures = Figures {
            executable_bytes: cellrig_machine::Title::open(&self.case.spec.title)
                .map_or(0, |title| files::length(&title.executable)),
            modules: first.counts.modules_compiled,
            cache_bytes: files::folder_size(cache),
            code_digest: first.counts.code_digest.clone(),
            module_set: first.counts.module_set.clone(),
            crowded: first.was_crowded(self.setup.workers),
            phases: meter::merge_phases(&first.phases),
        };
        if !apart {
            self.figures = Some(figures);
            return Ok(first);
        }
        self.compiled = files::below(cache).map(|file| (file.clone(), identity(&file))).collect();
        self.compile = Some(first);
        let booted = self.launch(Task::Boot, engine, cache)?;
        // The boot analyses the title again; the compile's figure for that stands.
        let later = meter::merge_phases(booted.phases.iter().filter(|phase| figures.phase(&phase.phase).is_none()));
        figures.phases.extend(later);
        self.figures = Some(figures);
        Ok(booted)
    }

    fn check_caches(&mut self) {
        let mut findings = Vec::new();
        for booted in self.boots.iter().filter(|booted| !booted.seen.counts.damaged_entries.is_empty()) {
            let entries = &booted.seen.counts.damaged_entries;
            let account = format!("the {} boot found damage in its cache: {}", booted.boot, entries.join(", "));
            findings.push(Finding::new(Verdict::DamagedCache, format!("{} boot", booted.boot), account));
        }
        let warm = self.boots.iter().find(|booted| booted.boot == Boot::Warm && !booted.broke_down());
        if let Some(warm) = warm.filter(|warm| warm.seen.counts.damaged_entries.is_empty() && findings.is_empty()) {
            let (before, after) = (&self.first().seen, &warm.seen);
            // A title that is stopped by the clock gets further when warm, and may meet modules that are new.
            let went_as_far =
                after.ending.kind == EndKind::Exited || before.counts.module_set == after.counts.module_set;
            let compiled = if went_as_far { after.counts.modules_compiled as usize } else { 0 };
            let rewritten = self.compiled.iter().filter(|(file, was)| identity(file) != *was).count();
            if compiled.max(rewritten) > 0 {
                let account = match compiled {
                    0 => format!("booting replaced or removed {}", text::count(rewritten, "cached file")),
                    _ => format!("the warm boot compiled {} again", text::count(compiled, "module")),
                };
                findings.push(Finding::new(Verdict::Recompiled, "on a warm cache", account));
            }
        }
        if let Some(pinned) = &self.case.spec.cache_version
            && let Some(version) = self.first().seen.build.cache_version.as_ref().filter(|version| *version != pinned)
        {
            let account =
                format!("the cache version is {version}, and the suite pins {pinned}{}", self.recompile_cost());
            findings.push(Finding::new(Verdict::CacheVersionChanged, format!("{pinned} to {version}"), account));
        }
        self.findings.extend(findings);
    }

    /// What every user pays for a new cache version, as the end of a sentence.
    pub fn recompile_cost(&self) -> String {
        let cost = self.figures.as_ref().and_then(|figures| {
            let compile = figures.phase("compile")?;
            Some(format!(
                "; compiling {} again takes {:.1} s ({:.1} s of CPU) and {}",
                text::count(figures.modules as usize, "module"),
                compile.wall_seconds,
                compile.cpu_seconds,
                Size(compile.peak_rss_bytes),
            ))
        });
        cost.unwrap_or_default()
    }

    pub fn compatibility(&self) -> Compatibility {
        let furthest = |booted: &Booted| {
            let seen = &booted.seen;
            if self.case.spec.compile_only && booted.failure().is_none() {
                Compatibility::Loads
            } else if booted.failure().is_none() && self.case.spec.expect.fault.is_none() {
                Compatibility::Passes
            } else if seen.counts.flips > 0 {
                Compatibility::Draws
            } else if seen.last_phase.as_deref() == Some("run") || seen.phases.iter().any(|phase| phase.phase == "run")
            {
                Compatibility::Runs
            } else if self.compile.is_some() || seen.last_phase.as_deref().is_some_and(|phase| phase != "analysis") {
                Compatibility::Loads
            } else {
                Compatibility::Nothing
            }
        };
        self.boots.iter().map(furthest).min().unwrap_or_default()
    }

    /// What the case asks for, and the emulator or the chosen boots cannot serve.
    pub fn skipped_checks(&self) -> Vec<String> {
        let (spec, abilities) = (&self.case.spec, self.setup.emulator.abilities());
        let lacks_lockstep = self.lockstep.is_none() && self.plan().contains(&Boot::Lockstep);
        let checks = [
            ("frames", !abilities.frames && !spec.expect.frames.is_empty()),
            ("audio", !abilities.frames && spec.expect.audio.is_some()),
            ("lockstep", !abilities.deterministic || lacks_lockstep && !self.first().broke_down()),
            ("budget", spec.budget != Default::default() && self.first().boot != Boot::Cold),
        ];
        checks.into_iter().filter(|(_, skipped)| *skipped && !spec.compile_only).map(|(name, _)| name.into()).collect()
    }
}

/// A file's inode, and the second and nanosecond of its last change.
type Identity = (u64, i64, i64);

fn identity(file: &Path) -> Option<Identity> {
    std::fs::metadata(file).ok().map(|metadata| (metadata.ino(), metadata.mtime(), metadata.mtime_nsec()))
}
