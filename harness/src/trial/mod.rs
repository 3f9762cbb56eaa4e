//! One attempt at one case: its boots, each in a child with folders of its own, and what they show together.

pub mod agreement;
mod cache_checks;
pub mod gate;
pub mod kept_caches;
pub mod lockstep;
pub mod options;
mod plan;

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
    units::Size,
    verdict::{Compatibility, Finding},
};
use anyhow::Result;
use cache_checks::Snapshot;
use gate::{Gate, Resources};
use std::{
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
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
    /// The cache as `compile` left it, or else the lazy boot.
    compiled: Snapshot,
    scratch: tempfile::TempDir,
    folders: AtomicUsize,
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
            compiled: Snapshot::default(),
            scratch: files::scratch_folder()?,
            folders: AtomicUsize::new(0),
        };
        let plan = plan::boots(&case.spec, &setup);
        let boots: Vec<Boot> = plan.iter().copied().filter(|&boot| boot != Boot::Lockstep).collect();
        // What fills or reads the tiered engine's caches goes in order. The rest needs only the first boot's ending.
        let (in_order, independent) = boots.split_at(boots.partition_point(|&boot| boot < Boot::Interpreter).max(1));
        for &boot in in_order {
            if trial.is_worth_making(boot) {
                let booted = if boot == Boot::Cold { trial.boot_cold()? } else { trial.boot(boot)? };
                if boot == Boot::Lazy && trial.boots.is_empty() {
                    trial.compiled = Snapshot::of(&trial.cache());
                }
                trial.boots.push(booted);
            }
        }
        let recompiled = trial.find_recompiling();
        trial.boot_at_once(independent, plan.contains(&Boot::Lockstep))?;

        // A divergence goes before the other findings, which it explains.
        trial.findings.extend(trial.lockstep.as_ref().and_then(lockstep::finding));
        trial.findings.extend(agreement::conclude(&trial.boots, setup.emulator.abilities()));
        trial.findings.extend(trial.find_damage().into_iter().chain(recompiled).chain(trial.find_unpinned_version()));
        Ok(trial)
    }

    /// Makes `boots` and the lockstep check side by side, as far as the gate has room. Both interpret the title, so
    /// they are most of a case's time.
    fn boot_at_once(&mut self, boots: &[Boot], in_lockstep: bool) -> Result<()> {
        let trial = &*self;
        let (booted, lockstep) = thread::scope(|scope| {
            let worthwhile = boots.iter().filter(|&&boot| trial.is_worth_making(boot));
            let threads: Vec<_> = worthwhile.map(|&boot| scope.spawn(move || trial.boot(boot))).collect();
            let lockstep = if in_lockstep { trial.check_in_lockstep() } else { Ok(None) };
            let booted = threads.into_iter().map(|thread| thread.join().expect("a boot does not panic"));
            (booted.collect::<Result<Vec<Booted>>>(), lockstep)
        });
        self.boots.extend(booted?);
        self.lockstep = lockstep?;
        Ok(())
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

    /// After a crash or a hang, only an older cache can tell anything new.
    fn is_worth_making(&self, boot: Boot) -> bool {
        let Some(first) = self.boots.first() else { return true };
        let hopeless = matches!(first.seen.ending.kind, EndKind::BadInput | EndKind::Interrupted);
        !hopeless && (!first.broke_down() || boot == Boot::Inherited || self.setup.exhaustive)
    }

    fn new_folder(&self, name: &str) -> PathBuf {
        self.scratch.path().join(format!("{}-{name}", self.folders.fetch_add(1, Relaxed)))
    }

    /// Starts one child on this case's title, once there is room for it.
    fn launch(&self, task: Task, engine: Engine, cache: &Path) -> Result<Observation> {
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

    fn task(&self) -> Task {
        if self.case.spec.compile_only { Task::Compile } else { Task::Boot }
    }

    /// Makes one boot, in one child. It does not join [`Self::boots`].
    pub fn boot(&self, boot: Boot) -> Result<Booted> {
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
        Ok(self.judge(boot, self.launch(self.task(), engine, &cache)?))
    }

    /// Compiles the title into the empty cache, boots it there, and notes what that cost.
    fn boot_cold(&mut self) -> Result<Booted> {
        let (engine, cache) = (self.setup.engine, self.cache());
        let apart = self.setup.emulator.abilities().compiles_apart && self.task() == Task::Boot;
        let mut seen = self.launch(if apart { Task::Compile } else { self.task() }, engine, &cache)?;
        let compiled = seen.ending.kind == EndKind::Stopped || seen.phases.iter().any(|phase| phase.phase == "run");
        if !compiled {
            return Ok(self.judge(Boot::Cold, seen));
        }
        let mut figures = Figures {
            executable_bytes: cellrig_machine::Title::open(&self.case.spec.title)
                .map_or(0, |title| files::length(&title.executable)),
            modules: seen.counts.modules_compiled,
            cache_bytes: files::folder_size(&cache),
            code_digest: seen.counts.code_digest.clone(),
            module_set: seen.counts.module_set.clone(),
            crowded: seen.was_crowded(self.setup.workers),
            phases: meter::merge_phases(&seen.phases),
        };
        if apart {
            self.compiled = Snapshot::of(&cache);
            let booted = self.launch(Task::Boot, engine, &cache)?;
            self.compile = Some(std::mem::replace(&mut seen, booted));
            // The boot analyses the title again; the compile's figure for that stands.
            let later = meter::merge_phases(seen.phases.iter().filter(|phase| figures.phase(&phase.phase).is_none()));
            figures.phases.extend(later);
        }
        self.figures = Some(figures);
        Ok(self.judge(Boot::Cold, seen))
    }

    fn judge(&self, boot: Boot, seen: Observation) -> Booted {
        let (spec, nothing) = (&self.case.spec, Default::default());
        let expect = if spec.compile_only { &nothing } else { &spec.expect };
        let judgement = check::judge(expect, &seen, self.setup.emulator.abilities(), self.output_limit());
        Booted { boot, seen, judgement }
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
        let lacks_lockstep = self.lockstep.is_none() && plan::boots(spec, &self.setup).contains(&Boot::Lockstep);
        let checks = [
            ("frames", !abilities.frames && !spec.expect.frames.is_empty()),
            ("audio", !abilities.frames && spec.expect.audio.is_some()),
            ("lockstep", !abilities.deterministic || lacks_lockstep && !self.first().broke_down()),
            ("budget", spec.budget != Default::default() && self.first().boot != Boot::Cold),
        ];
        checks.into_iter().filter(|(_, skipped)| *skipped && !spec.compile_only).map(|(name, _)| name.into()).collect()
    }
}
