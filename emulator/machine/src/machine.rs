//! One title from loading to its end, in the phases that a harness measures.

use cellrig_jit::{Cache, Notice};
use cellrig_system::System;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

use crate::{Compiled, Error, Event, Observer, Options, Outcome, Phase, Title, Until, cache_version};

pub struct Machine {
    system: Box<System>,
    has_run: bool,
    damaged_entries: Vec<String>,
}

/// The work of one run. The counts of instructions, cycles, calls and flips are the same in every engine.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Statistics {
    /// Retired by the PPU and the SPUs.
    pub instructions: u64,
    /// Guest time.
    pub cycles: u64,
    pub calls: u64,
    pub flips: u64,
    pub ppu: cellrig_ppu::Statistics,
    pub spu: cellrig_spu::Statistics,
    pub rsx: cellrig_rsx::Statistics,
    /// The names of the cache entries that had to be built again.
    pub damaged_entries: Vec<String>,
}

/// The result of compiling a whole title.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compilation {
    pub ppu: Compiled,
    pub spu_programs: usize,
    pub spu: cellrig_spu::Statistics,
    /// Of all the generated code, in hexadecimal.
    pub digest: String,
}

impl Machine {
    /// Makes a title ready for its first instruction.
    pub fn boot(title: &Title, options: Options, observer: Observer) -> Result<Self, Error> {
        let mut machine = Self::load(title, options, observer)?;
        machine.system.emit(Event::Phase(Phase::Link));
        machine.system.ppu.prepare()?;
        Ok(machine)
    }

    /// Runs until the title ends, or pauses and returns `None`. Pausing never changes the run.
    pub fn run(&mut self, until: Until) -> Result<Option<Outcome>, Error> {
        if !std::mem::replace(&mut self.has_run, true) {
            self.system.emit(Event::Phase(Phase::Run));
        }
        self.system.run(until)
    }

    pub fn run_to_end(&mut self) -> Result<Outcome, Error> {
        Ok(self.run(Until::End)?.expect("only a limit pauses a run"))
    }

    /// Finishes the compiling that the next boot should find in the cache.
    pub fn finish(mut self) -> Result<Statistics, Error> {
        let ppu = self.system.ppu.finish()?;
        self.report_cache_notices();
        let (counts, cycles, damaged_entries) = (self.system.counts, self.system.now(), self.damaged_entries);
        let (instructions, calls, flips) = (self.system.instructions(), counts.calls, counts.flips);
        let (spu, rsx) = (self.system.spus.cluster.statistics(), self.system.rsx_statistics());
        Ok(Statistics { instructions, cycles, calls, flips, ppu, spu, rsx, damaged_entries })
    }

    /// The guest's memory, processors and counts, for tools that compare runs.
    pub fn system(&mut self) -> &mut System {
        &mut self.system
    }

    fn load(title: &Title, options: Options, mut observer: Observer) -> Result<Self, Error> {
        observer(Event::Phase(Phase::Analysis));
        let cache = Arc::new(Cache::new(options.cache.as_deref(), &cache_version()));
        Ok(Self { system: System::new(title, options, cache, observer)?, has_run: false, damaged_entries: Vec::new() })
    }

    fn report_cache_notices(&mut self) {
        for notice in self.system.cache.take_notices() {
            self.system.emit(Event::Warning(&notice.to_string()));
            if let Notice::Damaged { name, .. } = notice {
                self.damaged_entries.push(name);
            }
        }
    }
}

/// Compiles all of a title's code, its PRX modules' and their SPU programs' too, at the baseline tier without
/// running any.
/// `progress` hears of the units done and their total.
pub fn compile(
    title: &Title,
    options: Options,
    observer: Observer,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Compilation, Error> {
    let jobs = options.jobs;
    let mut machine = Machine::load(title, options, observer)?;
    machine.system.load_all_modules()?;
    machine.system.emit(Event::Phase(Phase::Compile));
    let ppu = machine.system.ppu.compile_all(progress)?;
    let (images, mut digest) = (machine.system.spu_images(), blake3::Hasher::new());
    digest.update(ppu.digest.as_bytes());
    let cluster = &mut machine.system.spus.cluster;
    cluster.precompile(&images, jobs, &mut digest).map_err(|error| Error::Device(error.into()))?;
    let (spu, digest) = (cluster.statistics(), digest.finalize().to_hex()[..32].into());
    machine.report_cache_notices();
    Ok(Compilation { ppu, spu_programs: images.len(), spu, digest })
}
