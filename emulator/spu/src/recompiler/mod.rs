//! Decides what runs the next instructions: installed code, code that is already loaded, code that is
//! worth compiling, or the interpreter. Counts decide, never time, so a run compiles the same units again.

mod entry;
mod guard;
mod installed;
mod layout;
mod loops;
mod planted;
mod span;
mod statistics;
mod translator;
mod unit;
mod whole;

pub use installed::Installed;
pub use planted::Planted;
pub use statistics::Statistics;
pub use unit::{Tier, Unit};

use cellrig_jit::{Arena, Cache};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{rc::Rc, sync::Arc};

use crate::{Error, Spu, Word, interpreter::Core, semantics::Single};
use {entry::Exit, installed::Compiled, layout::Layout, unit::Guards};

/// Instructions interpreted from one address before it is compiled. Each time that is done raises the bar
/// by as much again, so a program that keeps rewriting itself does not keep LLVM busy.
const HOT: u64 = 100_000;
/// Under [`Policy::Always`], how many versions of the code at one address are compiled at first sight.
const EAGER_VERSIONS: u64 = 16;
/// A guard is given up once it has failed this often with fewer than `GUARD_SPACING` cycles between.
const GUARD_FAILURES: u32 = 32;
const GUARD_SPACING: u64 = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    Interpret,
    /// Interprets, and compiles what is hot at the optimized tier.
    Tiered,
    /// Compiles code when it first runs.
    Always(Tier),
}

/// What has happened at one address, on any SPU.
#[derive(Default)]
struct Site {
    heat: u64,
    versions: u64,
    guards: Guards,
    guard_failures: u32,
    last_guard_failure: u64,
}

pub struct Recompiler {
    cache: Arc<Cache>,
    policy: Policy,
    arena: Arena,
    /// By each entry and the word there.
    loaded: FxHashMap<(u32, u32), Vec<Rc<Compiled>>>,
    sites: FxHashMap<u32, Site>,
    /// The loops whose shuffle controls have turned out not to be constants.
    varying_controls: FxHashSet<u32>,
    statistics: Statistics,
    pub planted: Option<Planted>,
    /// If it is there, every instruction that is interpreted is added, with its address.
    pub path: Option<Vec<(u32, Word)>>,
}

impl Recompiler {
    pub fn new(cache: Arc<Cache>, policy: Policy) -> Self {
        let (arena, loaded, sites, varying_controls, statistics, planted, path) = Default::default();
        Self { cache, policy, arena, loaded, sites, varying_controls, statistics, planted, path }
    }

    /// Runs to a slice point or a pause: the next one, or a later one that the budget allows.
    pub fn run(&mut self, core: &mut Core) -> Result<(), Error> {
        while !std::mem::take(&mut core.spu.midway) && self.policy != Policy::Interpret {
            if core.spu.store.suspect {
                core.spu.installed.review(&mut core.spu.store);
            }
            match entry::enter(core) {
                Some(Exit::SlicePoint) => return Ok(()),
                Some(Exit::Onward) => {}
                Some(Exit::Midway) => break,
                Some(Exit::Guard) => {
                    self.note_failed_guard(core.now(), core.spu);
                    break;
                }
                None if self.provide(core.spu)? => {}
                None => {
                    let (pc, count) = (core.spu.context.pc, self.interpret(core));
                    self.sites.entry(pc).or_default().heat += count;
                    return Ok(());
                }
            }
        }
        self.interpret(core);
        Ok(())
    }

    pub fn statistics(&self) -> Statistics {
        self.statistics.clone()
    }

    /// Gives the number of instructions that ran.
    fn interpret(&mut self, core: &mut Core) -> u64 {
        let (budget, stalled) = (core.spu.context.budget, core.stalled);
        match &mut self.path {
            None if self.policy == Policy::Interpret => core.interpret_turn(),
            None => core.interpret(),
            Some(path) => loop {
                path.push((core.spu.context.pc, core.word()));
                if !core.step() {
                    break;
                }
            },
        }
        let count = (budget - core.spu.context.budget) as u64 - (core.stalled - stalled);
        self.statistics.interpreted_instructions += count;
        count
    }

    /// Installs code for the SPU's pc, if there is some or it is time to make some.
    fn provide(&mut self, spu: &mut Spu) -> Result<bool, Error> {
        let pc = spu.context.pc;
        let candidates = self.loaded.get(&(pc, spu.store.word(pc))).into_iter().flatten();
        let compiled = match candidates.rev().find(|compiled| compiled.is_valid_in(&spu.store)) {
            Some(compiled) => Some(compiled.clone()),
            None => self.compile(spu)?,
        };
        Ok(compiled.map(|compiled| spu.installed.install(&compiled, &mut spu.store)).is_some())
    }

    fn compile(&mut self, spu: &Spu) -> Result<Option<Rc<Compiled>>, Error> {
        let (store, pc) = (&spu.store, spu.context.pc);
        let (heat, versions) = self.sites.get(&pc).map_or((0, 0), |site| (site.heat, site.versions));
        let eager = self.policy != Policy::Tiered;
        if heat < HOT * (versions + 1) && !(eager && versions < EAGER_VERSIONS) {
            return Ok(None);
        }
        let unit = match self.policy {
            Policy::Always(Tier::Baseline) => Unit::around(store, pc),
            _ => Unit::reached_from(store, pc, |returned| eager || self.sites.contains_key(&returned))
                .map(|unit| unit.specialize(spu, |at| !self.varying_controls.contains(&at))),
        };
        let site = self.sites.entry(pc).or_default();
        (site.heat, site.versions) = (0, versions + 1);
        let Some(mut unit) = unit else { return Ok(None) };
        unit.planted = self.planted;
        let layout = Layout::of(&unit);
        if !layout.entries.contains(&pc) {
            // The middle of a baseline block: the interpreter takes it from here to the next entry.
            site.versions = EAGER_VERSIONS;
            return Ok(None);
        }
        if unit.tier == Tier::Optimized {
            let arithmetic = unit.instructions().filter(|&(_, word)| Single::of(word).is_some());
            let lessons = arithmetic.filter_map(|(at, _)| Some(self.sites.get(&at)?.guards));
            unit.guards = lessons.max().unwrap_or_default();
        }
        let (blob, cost) = statistics::obtain(&self.cache, &unit)?;
        self.statistics.add(&cost);
        let compiled = Rc::new(Compiled::new(unit, &layout, self.arena.load(blob, entry::import)?));
        for &entry in &compiled.entries {
            self.loaded.entry((entry, store.word(entry))).or_default().push(compiled.clone());
        }
        Ok(Some(compiled))
    }

    /// Scalar code leaves rubbish in its unused lanes, and is better off without guards.
    fn note_failed_guard(&mut self, now: u64, spu: &mut Spu) {
        let pc = spu.context.pc;
        let site = self.sites.entry(pc).or_default();
        let soon = now.abs_diff(std::mem::replace(&mut site.last_guard_failure, now)) < GUARD_SPACING;
        site.guard_failures = if soon { site.guard_failures + 1 } else { site.guard_failures.saturating_sub(1) };
        if site.guard_failures < GUARD_FAILURES {
            return;
        }
        site.guard_failures = 0;
        for compiled in spu.installed.units().iter().filter(|compiled| compiled.covers(pc)) {
            let (guards, layout) = (compiled.unit.guards, Layout::of(&compiled.unit));
            if layout.leaders.contains(&pc) && !compiled.unit.controls_at(&layout, pc).is_empty() {
                self.varying_controls.insert(compiled.unit.start);
            } else if guards.apply(&layout, pc) {
                site.guards = site.guards.max(guards.weakened(&layout, pc));
            } else {
                continue;
            }
            compiled.retired.set(true);
            spu.store.suspect = true;
        }
    }
}
