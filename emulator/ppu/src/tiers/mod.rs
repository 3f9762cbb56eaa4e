//! Decides what is compiled, when, and at which tier. None of it changes a result.
//!
//! On a cold cache the default engine interprets while workers compile, and abandons what is left at
//! exit. A profile then says what was hot. On a warm cache, code that is missing is compiled before it
//! runs, and the queue is finished at exit, so by the third boot nothing compiles. Samples are taken by
//! instruction count, never by time.

mod installed;
mod jobs;
mod profile;
mod report;
mod whole;

pub use report::{Compiled, Statistics};

use crate::{
    Code, Control, Effects, Engine, Error, Options,
    analysis::Module,
    context::Cpu,
    plan::{Checks, Piece, Region, Unit},
    runtime::{Shared, Way, chunk_start, word_index},
};
use cellrig_jit::Cache;
use installed::{Installed, overlap};
use jobs::{Job, Jobs, Purpose, Urgency};
use profile::Profile;
use rustc_hash::FxHashMap;
use std::{ops::Range, rc::Rc, sync::Arc};

/// The samples that make code hot: this many, or one for each `WORDS_PER_SAMPLE` of a function, up to a limit.
const HOT: Range<u32> = 4..64;
const WORDS_PER_SAMPLE: u32 = 64;
/// In the forced optimized engine, the size of a region that starts within a function. Each such
/// start would otherwise compile the rest of the function again.
const FRAGMENT: usize = 96;
/// How often a chunk may be rewritten before it has to earn each compile by running long enough.
const FREE_REWRITES: u32 = 3;

struct Known {
    module: Module,
    profile: Profile,
}

/// What has happened in a chunk.
#[derive(Default)]
struct History {
    /// It has been entered where analysis saw no entry, so its unit must be enterable everywhere.
    open: bool,
    rewrites: u32,
    /// Since it was last rewritten.
    samples: u64,
}

impl History {
    /// The wait doubles with each rewrite, so compiling takes a bounded share of the time.
    fn is_settled(&self) -> bool {
        self.rewrites.checked_sub(FREE_REWRITES + 1).is_none_or(|doublings| self.samples >> doublings.min(60) >= 16)
    }
}

pub struct Tiers {
    shared: Rc<Shared>,
    cache: Arc<Cache>,
    options: Options,
    known: Vec<Known>,
    jobs: Jobs,
    installed: Installed,
    histories: FxHashMap<u32, History>,
    /// Samples, by the entry of the region that would have run instead.
    heat: FxHashMap<u32, u32>,
    /// The function around each sampled address.
    functions: FxHashMap<u32, Range<u32>>,
    prefetched: bool,
}

impl Tiers {
    pub fn new(cpu: Cpu, shared: Rc<Shared>, cache: Arc<Cache>, mut options: Options) -> Result<Self, Error> {
        options.greedy |= !options.breakpoints.is_empty();
        if options.greedy && options.engine != Engine::Interpreter {
            options.engine = Engine::Baseline;
        }
        let installed = Installed::new(cpu, shared.clone(), options.code_limit, options.perf_map)?;
        let (jobs, (known, histories, heat, functions)) = (Jobs::new(cache.clone(), options.jobs), Default::default());
        Ok(Self { shared, cache, options, known, jobs, installed, histories, heat, functions, prefetched: false })
    }

    pub fn add_code(&mut self, code: Code) -> Vec<u16> {
        let module = Module::analyse(&self.shared.memory, &code);
        // A chunk that it shares with earlier code may have been compiled without it.
        module.ranges.iter().for_each(|range| self.forget_compiled(range.clone()));
        let profile =
            if self.options.engine == Engine::Llvm { Profile::load(&self.cache, &module) } else { Profile::default() };
        let system_calls = module.system_calls.iter().copied().collect();
        self.known.push(Known { module, profile });
        system_calls
    }

    pub fn forget(&mut self, range: Range<u32>) {
        let gone = |known: &mut Known| known.module.ranges.iter().any(|code| overlap(code, &range));
        for known in self.known.extract_if(.., gone).filter(|_| self.options.engine == Engine::Llvm) {
            known.profile.store(&self.cache, &known.module);
        }
        self.histories.retain(|&chunk, _| !(chunk_start(range.start)..range.end).contains(&chunk));
        self.forget_compiled(range);
    }

    pub fn forget_compiled(&mut self, range: Range<u32>) {
        self.installed.forget(&range);
        self.jobs.cancel(|piece| match piece {
            Piece::Glue => false,
            Piece::Baseline(unit) => (chunk_start(range.start)..range.end).contains(&unit.start),
            Piece::Optimized(region) => overlap(&region.span(), &range),
        });
        self.heat.retain(|entry, _| !range.contains(entry));
        self.functions.retain(|pc, _| !range.contains(pc));
    }

    pub fn rewritten(&mut self, pc: u32) {
        let history = self.histories.entry(chunk_start(pc)).or_default();
        (history.rewrites, history.samples) = (history.rewrites + 1, 0);
        self.forget_compiled(pc..pc + 4);
    }

    pub fn compile_all(&mut self, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Compiled, Error> {
        let modules: Vec<_> = self.known.iter().map(|known| &known.module).collect();
        let whole =
            whole::Whole { memory: &self.shared.memory, modules: &modules, cache: &self.cache, checks: self.checks() };
        whole.compile(self.options.jobs, progress)
    }

    pub fn prepare(&mut self) -> Result<(), Error> {
        let optimizes =
            self.options.engine == Engine::Optimized || self.known.iter().any(|known| !known.profile.hot.is_empty());
        if optimizes { self.need_glue() } else { Ok(()) }
    }

    pub fn site(&self, host_pc: usize) -> Option<(u32, u32)> {
        self.installed.site(host_pc)
    }

    /// Provides code for an address that has none, or says to interpret it.
    pub fn resolve(&mut self, pc: u32) -> Result<(), Error> {
        let (start, shared) = (chunk_start(pc), self.shared.clone());
        let is_instruction =
            shared.memory.read_u32(pc).is_ok_and(|word| Effects::of(word, pc).control != Control::Illegal);
        let mut way = Way::Interpret;
        if is_instruction
            && self.options.engine != Engine::Interpreter
            && self.histories.entry(start).or_default().is_settled()
        {
            let listed = self.owner(pc).is_some_and(|known| known.profile.is_warm() && known.profile.hot.contains(&pc));
            if (listed && !self.heat.contains_key(&pc) || self.options.engine == Engine::Optimized)
                && !self.installed.has_region(pc)
            {
                let job = self.region_job(pc);
                self.prefetch_unless_cached(&job)?;
                return self.complete(&job);
            }
            way = self.baseline_way(pc)?;
        }
        shared.chunks.at(pc).ways[word_index(pc)].set(way);
        Ok(())
    }

    fn baseline_way(&mut self, pc: u32) -> Result<Way, Error> {
        let start = chunk_start(pc);
        let entry = |this: &Self| this.installed.units.get(&start).map(|unit| unit.entries.binary_search(&pc));
        let missed = matches!(entry(self), Some(Err(_))) || self.owner(pc).is_none();
        let forced = self.options.engine != Engine::Llvm;
        // The default engine leaves a missed entry to the interpreter, and optimizes from there if it is hot.
        let opens = missed && forced && !std::mem::replace(&mut self.histories.entry(start).or_default().open, true);
        if opens || entry(self).is_none() && (forced || !missed) {
            let job = self.unit_job(start);
            match forced || self.is_warm() || self.jobs.is_cached(&job) {
                true => self.complete(&job)?,
                false => self.jobs.submit(job, Urgency::Ran)?,
            }
            if forced && !self.histories[&start].open && matches!(entry(self), Some(Err(_))) {
                return self.baseline_way(pc);
            }
        }
        Ok(entry(self).and_then(Result::ok).map_or(Way::Interpret, |entry| Way::Baseline(entry as u16)))
    }

    /// Notes that unoptimized code was running from `pc`, and installs what the workers have finished.
    pub fn sample(&mut self, pc: u32) -> Result<(), Error> {
        while let Some(job) = self.jobs.finished() {
            self.complete(&job)?;
        }
        let start = chunk_start(pc);
        let Some(history) = self.histories.get_mut(&start) else { return Ok(()) };
        let was_settled = history.is_settled();
        history.samples += 1;
        let first = history.samples == 1;
        if !was_settled {
            if history.is_settled() {
                self.shared.chunks.at(pc).forget_ways();
            }
            return Ok(());
        }
        if self.options.engine != Engine::Llvm {
            return Ok(());
        }
        if first && !self.installed.units.contains_key(&start) && self.owner(pc).is_some() {
            let job = self.unit_job(start);
            self.jobs.submit(job, Urgency::Sampled)?;
        }
        self.warm_up(pc)
    }

    /// Optimizes a function that has had enough samples. If they go on although it is optimized, a
    /// thread is stuck in one of its loops or came in by another way, so a region starts there too.
    fn warm_up(&mut self, pc: u32) -> Result<(), Error> {
        let owner = self.known.iter_mut().find(|known| known.module.contains(pc));
        let around = || owner.as_ref().map_or(pc..pc, |known| known.module.function_around(pc));
        let function = self.functions.entry(pc).or_insert_with(around).clone();
        let (entry, words) = if self.installed.has_region(function.start) {
            (pc, 0)
        } else {
            (function.start, function.len() as u32 / 4)
        };
        let needed = (words / WORDS_PER_SAMPLE).clamp(HOT.start, HOT.end)
            * owner.as_ref().map_or(1, |known| known.profile.caution());
        let heat = self.heat.entry(entry).or_default();
        *heat += 1;
        let is_instruction = |word| Effects::of(word, entry).control != Control::Illegal;
        if *heat != needed || self.installed.has_region(entry) {
            return Ok(());
        }
        if !self.shared.memory.read_u32(entry).is_ok_and(is_instruction) {
            self.functions.insert(pc, pc..pc);
            return Ok(());
        }
        if let Some(known) = owner {
            known.profile.hot.insert(entry);
        }
        let job = self.region_job(entry);
        self.jobs.submit(job, Urgency::Region)
    }

    /// If one region that the profile lists is missing, the others probably are, so workers start on them.
    fn prefetch_unless_cached(&mut self, job: &Job) -> Result<(), Error> {
        if self.options.engine != Engine::Llvm || self.prefetched || self.jobs.is_cached(job) {
            return Ok(());
        }
        self.prefetched = true;
        let listed = self
            .known
            .iter()
            .flat_map(|known| known.profile.hot.iter().filter(|&&entry| known.module.is_function(entry)));
        for entry in listed.copied().filter(|&entry| !self.installed.has_region(entry)).collect::<Vec<_>>() {
            if self.shared.memory.access(entry) == cellrig_memory::Access::Read {
                let job = self.region_job(entry);
                self.jobs.submit(job, Urgency::Region)?;
            }
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<Statistics, Error> {
        while let Some(job) = if self.is_warm() { self.jobs.latest() } else { self.jobs.finished() } {
            self.jobs.complete(&job)?;
        }
        for known in self.known.iter().filter(|_| self.options.engine == Engine::Llvm) {
            known.profile.store(&self.cache, &known.module);
        }
        Ok(Statistics { interpreted_instructions: self.shared.interpreted.get(), ..self.jobs.statistics.clone() })
    }

    fn is_warm(&self) -> bool {
        self.known.iter().all(|known| known.profile.is_warm()) && !self.known.is_empty()
    }

    fn owner(&self, pc: u32) -> Option<&Known> {
        self.known.iter().find(|known| known.module.contains(pc))
    }

    fn checks(&self) -> Checks {
        Checks {
            rewrites: false,
            devices: self.shared.devices.get(),
            breakpoints: self.options.greedy,
            planted: self.options.planted,
        }
    }

    fn unit_job(&mut self, start: u32) -> Arc<Job> {
        let (checks, open) = (self.checks(), self.histories.get(&start).is_some_and(|history| history.open));
        self.jobs.job(Purpose::Unit(start), || {
            let modules: Vec<_> = self.known.iter().map(|known| &known.module).collect();
            Piece::Baseline(Unit::new(&self.shared.memory, start, (!open).then_some(&modules), checks))
        })
    }

    fn region_job(&mut self, entry: u32) -> Arc<Job> {
        let (checks, module) =
            (self.checks(), self.known.iter().map(|known| &known.module).find(|module| module.contains(entry)));
        let whole = self.options.engine == Engine::Llvm || module.is_some_and(|module| module.is_function(entry));
        let limit = if whole { Region::LIMIT } else { FRAGMENT };
        self.jobs.job(Purpose::Region(entry), || {
            Piece::Optimized(Region::new(&self.shared.memory, module, entry, limit, checks))
        })
    }

    fn need_glue(&mut self) -> Result<(), Error> {
        if self.installed.has_glue() {
            return Ok(());
        }
        let job = self.jobs.job(Purpose::Glue, || Piece::Glue);
        self.complete(&job)
    }

    fn complete(&mut self, job: &Arc<Job>) -> Result<(), Error> {
        if matches!(job.plan.0, Piece::Optimized(_)) {
            self.need_glue()?;
        }
        let blob = self.jobs.complete(job)?;
        self.installed.install(&job.plan, blob)
    }
}
