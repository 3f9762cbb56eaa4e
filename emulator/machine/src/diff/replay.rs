//! Narrows a divergence down by running the title again, on both engines in turn.
//!
//! A wrong register takes one replay, which ends a stretch at a time. Wrong memory shows only at whole
//! checkpoints, which are further apart, so one more replay first divides the interval between them.

use cellrig_memory::PAGE_SIZE;
use cellrig_ppu::check::{Step, Trace};
use cellrig_spu::Mistake;
use std::ops::Range;

use super::{Blame, Checkpoint, Diff, Difference, Divergence, Runner, Subject};
use crate::{Engine, Error};

/// The most instructions between two checkpoints.
pub const STRIDE: u64 = 1 << 18;
/// The parts that a replay divides a longer interval into.
const PARTS: u64 = 256;
/// The most blocks of memory that are compared after every stretch.
const WATCHED: usize = 4;

/// Where an engine was first seen to differ from the interpreter.
pub struct Parting {
    pub engine: Engine,
    /// The last count of instructions at which everything agreed.
    pub wholly: u64,
    /// The last at which what now differs agreed.
    pub agreed: u64,
    /// The interpreter's checkpoint, and the engine's.
    pub seen: [Checkpoint; 2],
}

pub fn narrow(diff: &Diff, parting: Parting) -> Result<Divergence, Error> {
    let Parting { engine, wholly, mut agreed, mut seen } = parting;
    loop {
        let mut pair = Pair([Runner::boot(diff, Engine::Interpreter, None)?, Runner::boot(diff, engine, None)?]);
        let (start, end) = (pair.run_to(agreed, true)?, seen[0].instructions);
        if !start[0].agrees(&start[1]) && agreed > wholly {
            (agreed, seen) = (wholly, start);
        } else if end - agreed <= 2 * STRIDE {
            return pair.step(diff, engine, agreed, &seen);
        } else if let Some(part) =
            pair.divide(agreed..end)?.filter(|(last, next)| next[0].instructions - last < end - agreed)
        {
            (agreed, seen) = part;
        } else {
            return unrepeated(engine, agreed, &seen);
        }
    }
}

fn unrepeated(engine: Engine, agreed: u64, [reference, other]: &[Checkpoint; 2]) -> Result<Divergence, Error> {
    let blocks = reference.differing_blocks(other).into_iter().map(|block| Difference {
        what: format!("memory from {:#010x} to {:#010x}", block.start, block.end),
        expected: "one hash".into(),
        actual: "another".into(),
    });
    let blame = Blame::new(
        &Subject::new(engine),
        Vec::new(),
        0,
        reference.differences(other).into_iter().chain(blocks).collect(),
    )?;
    Ok(Divergence { engine, between: [agreed, reference.instructions], thread: None, blame, repeated: false })
}

/// The interpreter, and the engine under test.
struct Pair([Runner; 2]);

impl Pair {
    fn run_to(&mut self, count: u64, whole: bool) -> Result<[Checkpoint; 2], Error> {
        self.0.iter_mut().try_for_each(|runner| runner.run_to(count))?;
        Ok(self.0.each_mut().map(|runner| runner.checkpoint(whole)))
    }

    /// The last count within an interval at which all agrees, and the checkpoints after it.
    fn divide(&mut self, interval: Range<u64>) -> Result<Option<(u64, [Checkpoint; 2])>, Error> {
        let (mut agreed, stride) = (interval.start, ((interval.end - interval.start) / PARTS).max(STRIDE));
        while agreed < interval.end && !self.0[0].has_ended() {
            let points = self.run_to((agreed + stride).min(interval.end), true)?;
            if !points[0].agrees(&points[1]) {
                return Ok(Some((agreed, points)));
            }
            agreed = points[0].instructions;
        }
        Ok(None)
    }

    /// Goes on a stretch at a time, watching what differed in the end and what the interpreter touches.
    fn step(mut self, diff: &Diff, engine: Engine, start: u64, seen: &[Checkpoint; 2]) -> Result<Divergence, Error> {
        let blocks = seen[0].differing_blocks(&seen[1]).into_iter().take(WATCHED);
        let watched: Vec<_> =
            blocks.flat_map(|block| block.step_by(PAGE_SIZE as usize)).map(|page| page..page + PAGE_SIZE).collect();
        let (trace, devices) = (Trace::start(&mut self.0[0].machine.system().ppu), seen[0].devices != seen[1].devices);
        let mut agreed = start;
        while agreed <= seen[0].instructions && !self.0[0].has_ended() {
            for runner in self.0.iter_mut().filter(|_| devices) {
                runner.machine.system().spus.cluster.trace = Some(Vec::new());
            }
            let mut points = self.run_to(agreed + 1, false)?;
            if let Some((thread, difference)) = self.spu_mistake() {
                let (blame, between) = (blame(diff, engine, &[], 0, &[difference])?, [agreed, points[0].instructions]);
                return Ok(Divergence { engine, between, thread: Some(thread), blame, repeated: true });
            }
            for (point, runner) in points.iter_mut().zip(&mut self.0).filter(|_| devices) {
                point.devices = runner.machine.system().device_values();
            }
            let (steps, memories) =
                (trace.take(), self.0.each_mut().map(|runner| runner.machine.system().memory.clone()));
            let mut ranges = steps.iter().flat_map(Step::touched).chain(watched.iter().cloned());
            let mut differences = points[0].differences(&points[1]);
            differences.extend(ranges.find_map(|range| Difference::of_memory([&memories[0], &memories[1]], range)));
            if !differences.is_empty() {
                let last = points[0].threads.first();
                let next = last.map_or(0, |(_, registers)| registers.pc);
                let (thread, between) = (last.map(|(name, _)| name.clone()), [agreed, points[0].instructions]);
                return Ok(Divergence {
                    engine,
                    between,
                    thread,
                    blame: blame(diff, engine, &steps, next, &differences)?,
                    repeated: true,
                });
            }
            agreed = points[0].instructions;
        }
        unrepeated(engine, start, seen)
    }

    /// The SPU whose trace parts from the interpreter's, and how.
    fn spu_mistake(&mut self) -> Option<(String, Difference)> {
        let [ours, theirs] = self.0.each_mut().map(|runner| runner.machine.system().spus.cluster.trace.take());
        let Mistake { spu, what, culprit, values } = Mistake::between(&ours?, &theirs?)?;
        let difference = Difference::of(&format!("{what} after {culprit}"), values, |value| format!("{value:032x}"))?;
        Some((self.0[0].machine.system().spu_label(spu), difference))
    }
}

/// The tiered engine would only interpret so short a scene, so each of its tiers is tried.
fn blame(diff: &Diff, engine: Engine, steps: &[Step], next: u32, differences: &[Difference]) -> Result<Blame, Error> {
    let tiers = if engine == Engine::Llvm { &[Engine::Optimized, Engine::Baseline][..] } else { &[] };
    let attempt = |engine| {
        let subject = Subject { greedy: diff.options.greedy, planted: diff.options.planted, ..Subject::new(engine) };
        Blame::new(&subject, steps.to_vec(), next, differences.to_vec())
    };
    let named = tiers
        .iter()
        .map(|&tier| attempt(tier))
        .find(|blame| blame.as_ref().is_ok_and(|blame| blame.culprit().is_some()));
    Ok(named.unwrap_or_else(|| attempt(engine))?)
}
