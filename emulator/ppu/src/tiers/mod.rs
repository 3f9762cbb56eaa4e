//! Decides what is compiled, when, and at which tier. None of it changes a result.
//!
//! On a cold cache the default engine interprets while workers compile, and abandons what is left at
//! exit. A profile then says what was hot. On a warm cache, code that is missing is compiled before it
//! runs, and the queue is finished at exit, so by the third boot nothing compiles. Samples are taken by
//! instruction count, never by time.

mod heat;
mod installed;
mod jobs;
mod profile;
mod report;
mod whole;

pub use report::{Compiled, Statistics};

use crate::{
    Code, Engine, Error, Options,
    analysis::Module,
    context::Cpu,
    plan::{Checks, Piece, Region, Unit},
    runtime::{Shared, Way, chunk_start, chunk_starts},
};
use cellrig_jit::Cache;
use heat::Heat;
use installed::Installed;
use jobs::{Job, Jobs, Purpose, Urgency};
use profile::Profile;
use std::{collections::BTreeSet, ops::Range, rc::Rc, sync::Arc};

/// In the forced optimized engine, the size of a region that starts within a function. Each such
/// start would otherwise compile the rest of the function again.
const FRAGMENT: usize = 96;

struct Known {
    module: Module,
    profile: Profile,
}

pub struct Tiers {
    shared: Rc<Shared>,
    cache: Arc<Cache>,
    options: Options,
    known: Vec<Known>,
    jobs: Jobs,
    installed: Installed,
    heat: Heat,
    prefetched: bool,
    /// Whether the first unit that ran was in the cache, as it is after `compile`.
    precompiled: Option<bool>,
}

impl Tiers {
    pub fn new(cpu: Cpu, shared: Rc<Shared>, cache: Arc<Cache>, mut options: Options) -> Result<Self, Error> {
        options.greedy |= !options.breakpoints.is_empty();
        if options.greedy && options.engine != Engine::Interpreter {
            options.engine = Engine::Baseline;
        }
        let installed = Installed::new(cpu, shared.clone(), options.code_limit, options.perf_map)?;
        let (jobs, known, heat) = (Jobs::new(cache.clone(), options.jobs), Vec::new(), Heat::default());
        Ok(Self { shared, cache, options, known, jobs, installed, heat, prefetched: false, precompiled: None })
    }

    pub fn add_code(&mut self, code: Code) -> Vec<u16> {
        let module = Module::analyse(&self.shared.memory, &code);
        self.forget_modules(|earlier| module.ranges.iter().any(|range| earlier.overlaps(range)));
        // A chunk that it shares with earlier code may have been compiled without it.
        for range in &module.ranges {
            self.forget_compiled(range.clone());
        }
        let profile = if self.is_tiered() { Profile::load(&self.cache, &module) } else { Profile::default() };
        let system_calls = module.system_calls.iter().copied().collect();
        self.known.push(Known { module, profile });
        system_calls
    }

    /// A module that loses only a part, as when an import is bound in its code, keeps its analysis.
    pub fn forget(&mut self, range: Range<u32>) {
        self.forget_modules(|module| module.lies_within(&range));
        self.heat.forget(chunk_starts(&range));
        self.forget_compiled(range);
    }

    /// Returns the entries of the regions that were dropped. They must get hot again.
    pub fn forget_compiled(&mut self, range: Range<u32>) -> Vec<u32> {
        let entries = [self.installed.forget(&range), self.jobs.cancel(&range)].concat();
        for entry in &entries {
            self.heat.entries.remove(entry);
        }
        entries
    }

    /// A rewrite also counts against the chunks whose regions reach to it, or they would be built again at once.
    pub fn rewritten(&mut self, pc: u32) {
        let entries = self.forget_compiled(pc..pc + 4);
        for start in entries.into_iter().chain([pc]).map(chunk_start).collect::<BTreeSet<_>>() {
            self.heat.history(start).note_rewrite();
        }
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
        let mut way = Way::Interpret;
        if self.options.engine != Engine::Interpreter && self.may_compile(pc) {
            if self.wants_region_now(pc) {
                let job = self.region_job(pc);
                self.prefetch_unless_cached(&job)?;
                return self.complete(&job);
            }
            if self.is_tiered() {
                self.ask_for_unit(pc)?
            } else {
                self.force_unit(pc)?
            }
            way = self.installed.way_in(chunk_start(pc), pc).unwrap_or(Way::Interpret);
        }
        self.shared.chunks.at(pc).set_way(pc, way);
        Ok(())
    }

    fn may_compile(&mut self, pc: u32) -> bool {
        self.checks().instruction(&self.shared.memory, pc).is_some() && self.heat.history(pc).is_settled()
    }

    /// Whether the guest should wait for a region from `pc`. It never waits for one that this boot found hot.
    fn wants_region_now(&self, pc: u32) -> bool {
        let listed = self.owner(pc).is_some_and(|known| known.profile.is_warm() && known.profile.hot.contains(&pc));
        let wanted = self.options.engine == Engine::Optimized || listed && !self.heat.entries.contains_key(&pc);
        wanted && !self.installed.has_region(pc)
    }

    /// The default engine leaves a missed entry to the interpreter, and optimizes from there if it is hot.
    fn ask_for_unit(&mut self, pc: u32) -> Result<(), Error> {
        let start = chunk_start(pc);
        if self.installed.has_unit(start) || self.owner(pc).is_none() || self.jobs.is_pending(Purpose::Unit(start)) {
            return Ok(());
        }
        let job = self.unit_job(start);
        // After `compile`, the few units that it could not foresee are not left to a worker, which may not get to them.
        let is_precompiled = *self.precompiled.get_or_insert_with(|| self.jobs.is_cached(&job));
        if is_precompiled || self.is_warm() || self.jobs.is_cached(&job) {
            self.complete(&job)
        } else {
            self.jobs.submit(job, Urgency::Ran)
        }
    }

    /// Compiles the unit around `pc`, and if that has no entry there, again with one at every instruction.
    fn force_unit(&mut self, pc: u32) -> Result<(), Error> {
        let start = chunk_start(pc);
        if !self.installed.has_unit(start) && (self.owner(pc).is_some() || self.heat.history(pc).open) {
            let job = self.unit_job(start);
            self.complete(&job)?;
        }
        if self.installed.way_in(start, pc).is_none() && !self.heat.history(pc).open {
            self.heat.history(pc).open = true;
            let job = self.unit_job(start);
            self.complete(&job)?;
        }
        Ok(())
    }

    /// Notes that unoptimized code was running from `pc`, and installs what the workers have finished.
    pub fn sample(&mut self, pc: u32) -> Result<(), Error> {
        while let Some(job) = self.jobs.finished() {
            self.complete(&job)?;
        }
        let (start, history) = (chunk_start(pc), self.heat.history(pc));
        let (was_settled, is_first) = (history.is_settled(), history.samples == 0);
        history.samples += 1;
        if !was_settled && history.is_settled() {
            self.shared.chunks.at(pc).forget_ways();
        }
        if !was_settled || !self.is_tiered() {
            return Ok(());
        }
        if is_first && !self.installed.has_unit(start) && self.owner(pc).is_some() {
            let job = self.unit_job(start);
            self.jobs.submit(job, Urgency::Sampled)?;
        }
        self.warm_up(pc)
    }

    /// Optimizes a function that has had enough samples. If they go on although it is optimized, a
    /// thread is stuck in one of its loops or came in by another way, so a region starts there too.
    fn warm_up(&mut self, pc: u32) -> Result<(), Error> {
        let function = self.function_around(pc);
        let account = self.heat.account(pc, function.as_ref());
        account.samples += 1;
        let can_pay = account.can_pay(function.as_ref().map_or(0, Range::len));
        let (entry, size) = match function {
            Some(whole) if !self.installed.has_region(whole.start) && self.may_compile(whole.start) => {
                (whole.start, whole.len())
            }
            _ if can_pay && !self.installed.has_region(pc) && self.may_compile(pc) => (pc, 0),
            _ => return Ok(()),
        };
        let needed = heat::samples_needed(size) * self.owner(pc).map_or(1, |known| known.profile.caution());
        let samples = self.heat.entries.entry(entry).or_default();
        *samples += 1;
        if *samples != needed {
            return Ok(());
        }
        if let Some(known) = self.known.iter_mut().find(|known| known.module.contains(pc)) {
            known.profile.hot.insert(entry);
        }
        let job = self.region_job(entry);
        self.jobs.submit(job, Urgency::Region)
    }

    /// If one region that the profile lists is missing, the others probably are, so workers start on them.
    fn prefetch_unless_cached(&mut self, job: &Job) -> Result<(), Error> {
        if !self.is_tiered() || self.prefetched || self.jobs.is_cached(job) {
            return Ok(());
        }
        self.prefetched = true;
        let listed = self
            .known
            .iter()
            .flat_map(|known| known.profile.hot.iter().filter(|&&entry| known.module.is_function(entry)));
        for entry in listed.copied().filter(|&entry| !self.installed.has_region(entry)).collect::<Vec<_>>() {
            if !self.shared.memory.may_change(entry) && self.may_compile(entry) {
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
        for known in self.known.iter().filter(|_| self.is_tiered()) {
            known.profile.store(&self.cache, &known.module);
        }
        Ok(Statistics { interpreted_instructions: self.shared.interpreted.get(), ..self.jobs.statistics.clone() })
    }

    fn forget_modules(&mut self, is_gone: impl Fn(&Module) -> bool) {
        let keeps_profiles = self.is_tiered();
        for known in self.known.extract_if(.., |known| is_gone(&known.module)).filter(|_| keeps_profiles) {
            known.profile.store(&self.cache, &known.module);
        }
    }

    fn is_tiered(&self) -> bool {
        self.options.engine == Engine::Llvm
    }

    fn is_warm(&self) -> bool {
        self.known.iter().all(|known| known.profile.is_warm()) && !self.known.is_empty()
    }

    fn owner(&self, pc: u32) -> Option<&Known> {
        self.known.iter().find(|known| known.module.contains(pc))
    }

    fn function_around(&self, pc: u32) -> Option<Range<u32>> {
        let module = &self.owner(pc)?.module;
        Some(module.function_around(pc)).filter(|function| module.is_function(function.start))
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
        let (checks, open) = (self.checks(), self.heat.history(start).open);
        self.jobs.job(Purpose::Unit(start), || {
            let modules: Vec<_> = self.known.iter().map(|known| &known.module).collect();
            Piece::Baseline(Unit::new(&self.shared.memory, start, (!open).then_some(&modules), checks))
        })
    }

    fn region_job(&mut self, entry: u32) -> Arc<Job> {
        let (checks, function) = (self.checks(), self.function_around(entry));
        let is_whole = function.as_ref().is_some_and(|function| function.start == entry);
        let limit = if is_whole || self.is_tiered() { Region::LIMIT } else { FRAGMENT };
        let job = self.jobs.job(Purpose::Region(entry), || {
            let module = self.known.iter().map(|known| &known.module).find(|module| module.contains(entry));
            Piece::Optimized(Region::new(&self.shared.memory, module, entry, limit, checks))
        });
        if !is_whole {
            self.heat.account(entry, function.as_ref()).spent += job.plan.guest_bytes() / 4;
        }
        job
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
