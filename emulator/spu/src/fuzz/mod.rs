//! Generated programs, run on the interpreter and on both tiers side by side.

mod program;

use cellrig_jit::Cache;
use cellrig_memory::{Access, Memory};
use proptest::{
    strategy::{Strategy, ValueTree},
    test_runner::{Config, RngSeed, TestRunner},
};
use std::{ops::Range, sync::Arc};

use crate::{
    Cluster, Error, Event, Image, LocalStore, Place, Policy, ROWS, Spu, SpuId, THREAD_BASE, Tier, Word, assemble,
    local_store::ADDRESS_MASK, spu::Activity,
};
use program::{MEMORY, Program, programs};

pub const TIERS: [Tier; 2] = [Tier::Baseline, Tier::Optimized];
/// The code that a program stops with at its end.
const FINISHED: u16 = 0x2000;
/// A program that has broken itself is given up after this many instructions or returns from the cluster.
const LONGEST_RUN: u64 = 400_000;
const MOST_ROUNDS: u32 = 20_000;
const SHRINK_STEPS: u32 = 400;

/// How often the interpreter has run each row of the table, within a range of addresses.
pub(crate) struct Census {
    addresses: Range<u32>,
    rows: Vec<u64>,
}

impl Census {
    pub fn count(&mut self, pc: u32, word: Word) {
        if let Some(op) = word.op().filter(|_| self.addresses.contains(&pc)) {
            self.rows[op as usize] += 1;
        }
    }
}

/// What ran without a divergence. Scaffolding around the generated instructions is not counted.
#[derive(Clone, Debug)]
pub struct Coverage {
    pub programs: u64,
    /// For each of [`TIERS`], how often each of [`ROWS`] ran in compiled code.
    pub compiled: [Vec<u64>; 2],
}

impl Coverage {
    /// Instructions that ran in compiled code, in the tier that ran fewer.
    pub fn instructions(&self) -> u64 {
        self.compiled.iter().map(|rows| rows.iter().sum()).min().unwrap_or(0)
    }

    /// The row that ran least in either tier, and how often.
    pub fn rarest_row(&self) -> (&'static str, u64) {
        let counts =
            self.compiled.iter().flat_map(|rows| ROWS.iter().zip(rows).map(|(row, &count)| (row.mnemonic, count)));
        counts.min_by_key(|&(_, count)| count).expect("the table has rows")
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("the interpreter and the {tier:?} tier diverge after {instructions} SPU instructions: {difference}")]
pub struct Divergence {
    pub tier: Tier,
    pub instructions: u64,
    pub difference: String,
    /// The shrunken program, which [`replay`] runs.
    pub program: String,
}

/// Runs programs until both tiers have run `instructions` generated ones. A seed gives the same programs again.
pub fn run(seed: u64, instructions: u64) -> Result<Result<Coverage, Divergence>, Error> {
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    let (strategy, mut coverage) = (programs(), Coverage { programs: 0, compiled: TIERS.map(|_| vec![0; ROWS.len()]) });
    while coverage.instructions() < instructions {
        let mut tree = strategy.new_tree(&mut runner).expect("no program is rejected");
        match check(&tree.current())? {
            Ok(compiled) => {
                let totals = coverage.compiled.iter_mut().flatten();
                totals.zip(compiled.iter().flatten()).for_each(|(total, count)| *total += count);
                coverage.programs += 1;
            }
            Err(divergence) => return shrink(&mut tree, divergence).map(Err),
        }
    }
    Ok(Ok(coverage))
}

fn shrink(tree: &mut impl ValueTree<Value = Program>, mut smallest: Divergence) -> Result<Divergence, Error> {
    let mut failed = true;
    for _ in 0..SHRINK_STEPS {
        if !(if failed { tree.simplify() } else { tree.complicate() }) {
            break;
        }
        failed = check(&tree.current())?.map_err(|smaller| smallest = smaller).is_err();
    }
    Ok(smallest)
}

/// Runs a program that a [`Divergence`] gave.
pub fn replay(image: &Image) -> Result<Option<Divergence>, Error> {
    Ok(compare(image, 0..0)?.err())
}

type Checked = Result<[Vec<u64>; 2], Divergence>;

fn check(program: &Program) -> Result<Checked, Error> {
    let source = program.source();
    let image = assemble(&source).unwrap_or_else(|error| panic!("{error} in the generated program\n{source}"));
    Ok(compare(&image, Program::body(&image.segments[0].bytes))?
        .map_err(|found| Divergence { program: source, ..found }))
}

fn compare(image: &Image, body: Range<u32>) -> Result<Checked, Error> {
    let mut reference = Bench::new(image, Policy::Interpret, body.clone())?;
    let [baseline, optimized] = TIERS.map(|tier| Bench::new(image, Policy::Always(tier), body.clone()));
    let mut subjects = [baseline?, optimized?];
    for round in 0..MOST_ROUNDS {
        let expected = reference.advance(round)?;
        for (tier, subject) in TIERS.into_iter().zip(&mut subjects) {
            let event = subject.advance(round)?;
            let difference = (event != expected).then(|| format!("the event is {expected:x?} and {event:x?}"));
            if let Some(difference) = difference.or_else(|| reference.difference(subject)) {
                let instructions = reference.cluster.instructions();
                return Ok(Err(Divergence { tier, instructions, difference, program: String::new() }));
            }
        }
        if expected == Some(Event::Stopped(FINISHED)) || reference.cluster.instructions() > LONGEST_RUN {
            break;
        }
    }
    // Retries of an instruction that blocks or faults are counted alike on both sides.
    Ok(Ok(subjects
        .map(|subject| reference.rows().zip(subject.rows()).map(|(all, some)| all.saturating_sub(some)).collect())))
}

/// One SPU, and a stand-in for the system that keeps it going whatever it does.
struct Bench {
    memory: Arc<Memory>,
    cluster: Cluster,
    id: SpuId,
    now: u64,
}

impl Bench {
    fn new(image: &Image, policy: Policy, addresses: Range<u32>) -> Result<Self, Error> {
        let refused = |error| Error::host("guest memory")(std::io::Error::other(error));
        let memory = Arc::new(Memory::new().map_err(refused)?);
        memory.map(MEMORY.start, MEMORY.len() as u32, Access::ReadWrite).map_err(refused)?;
        let mut cluster = Cluster::new(memory.clone(), Arc::new(Cache::new(None, "")), policy);
        cluster.recompiler.census = Some(Census { addresses, rows: vec![0; ROWS.len()] });
        let store = LocalStore::private().map_err(Error::host("a local store"))?;
        let mut spu = Spu::new(store, Place { window: THREAD_BASE, group: Some(0) });
        spu.load(image);
        Ok(Self { memory, id: cluster.insert(spu), cluster, now: 0 })
    }

    fn advance(&mut self, round: u32) -> Result<Option<Event>, Error> {
        let spu = &mut self.cluster[self.id];
        spu.start();
        spu.send_mail(round);
        spu.signal(round.is_multiple_of(2), round);
        spu.take_mail();
        spu.take_interrupt_mail();
        let event = self.cluster.run(self.now)?.map(|(_, event)| event);
        let next_turn = self.cluster.next_turn().filter(|_| self.cluster[self.id].activity == Activity::Ahead);
        self.now = next_turn.unwrap_or(self.now);
        if matches!(event, Some(Event::Fault(_))) || event.is_none() && next_turn.is_none() {
            let context = &mut self.cluster[self.id].context;
            context.pc = (context.pc + 4) & ADDRESS_MASK;
        }
        Ok(event)
    }

    fn difference(&self, other: &Self) -> Option<String> {
        let counts = [self, other].map(|bench| bench.cluster.instructions());
        let [ours, theirs] = [self, other].map(|bench| bench.memory.read_vec(MEMORY.start, 1024));
        self.cluster[self.id]
            .difference(&other.cluster[other.id])
            .or_else(|| (counts[0] != counts[1]).then(|| format!("the instruction counts are {counts:?}")))
            .or_else(|| (ours != theirs).then(|| "guest memory differs".into()))
    }

    fn rows(&self) -> impl Iterator<Item = u64> {
        self.cluster.recompiler.census.iter().flat_map(|census| census.rows.iter().copied())
    }
}
