//! Generated programs, run on the interpreter and on both tiers side by side.

mod program;

use cellrig_jit::Cache;
use cellrig_memory::{Access, Memory};
use proptest::{
    strategy::{BoxedStrategy, Strategy, ValueTree},
    test_runner::{Config, RngSeed, TestRunner},
};
use std::{ops::Range, sync::Arc};

use crate::{
    Cluster, Error, Event, Image, LocalStore, Place, Planted, Policy, ROWS, Spu, SpuId, THREAD_BASE, Tier, assemble,
    local_store::ADDRESS_MASK, spu::Activity,
};
use program::{FINISHED, MEMORY, Program, programs};

/// The part of `MEMORY` that generated transfers reach, in bytes.
const COMPARED: usize = 1024;
/// A program that has broken itself is given up after this many instructions or returns from the cluster.
const LONGEST_RUN: u64 = 400_000;
const MOST_ROUNDS: u32 = 20_000;
const SHRINK_STEPS: u32 = 400;

/// What ran without a divergence. Scaffolding around the generated instructions is not counted.
#[derive(Clone, Debug)]
pub struct Coverage {
    pub programs: u64,
    /// For each tier, how often each of [`ROWS`] ran in compiled code.
    compiled: Vec<Vec<u64>>,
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
    /// The shrunken program, which [`Fuzzer::replay`] runs, and the generated part of it.
    pub program: String,
    pub body: String,
}

/// Runs the programs of one seed.
pub struct Fuzzer {
    pub coverage: Coverage,
    tiers: Vec<Tier>,
    planted: Option<Planted>,
    runner: TestRunner,
    programs: BoxedStrategy<Program>,
}

/// For each tier, how often each of [`ROWS`] ran in compiled code.
type Checked = Result<Vec<Vec<u64>>, Divergence>;

impl Fuzzer {
    pub fn new(seed: u64, tiers: Vec<Tier>, planted: Option<Planted>) -> Self {
        let runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
        let coverage = Coverage { programs: 0, compiled: vec![vec![0; ROWS.len()]; tiers.len()] };
        Self { coverage, tiers, planted, runner, programs: programs().boxed() }
    }

    /// Checks the next program, and shrinks it if it diverges.
    pub fn step(&mut self) -> Result<Option<Divergence>, Error> {
        let mut tree = self.programs.new_tree(&mut self.runner).expect("no program is rejected");
        let mut smallest = match self.check(&tree.current(), &self.tiers)? {
            Err(divergence) => divergence,
            Ok(compiled) => {
                let totals = self.coverage.compiled.iter_mut().flatten();
                totals.zip(compiled.iter().flatten()).for_each(|(total, count)| *total += count);
                self.coverage.programs += 1;
                return Ok(None);
            }
        };
        let (tier, mut failed) = ([smallest.tier], true);
        for _ in 0..SHRINK_STEPS {
            if !(if failed { tree.simplify() } else { tree.complicate() }) {
                break;
            }
            failed = self.check(&tree.current(), &tier)?.map_err(|smaller| smallest = smaller).is_err();
        }
        Ok(Some(smallest))
    }

    /// Runs a program that a [`Divergence`] gave.
    pub fn replay(&self, image: &Image) -> Result<Option<Divergence>, Error> {
        Ok(self.compare(image, 0..0, &self.tiers)?.err())
    }

    fn check(&self, program: &Program, tiers: &[Tier]) -> Result<Checked, Error> {
        let source = program.source();
        let image = assemble(&source).unwrap_or_else(|error| panic!("{error} in the generated program\n{source}"));
        let checked = self.compare(&image, Program::body(&image.segments[0].bytes), tiers)?;
        Ok(checked.map_err(|found| Divergence { program: source, body: program.items().join("\n"), ..found }))
    }

    fn compare(&self, image: &Image, body: Range<u32>, tiers: &[Tier]) -> Result<Checked, Error> {
        let bench = |policy| Bench::new(image, policy, self.planted);
        let mut reference = bench(Policy::Interpret)?;
        let mut subjects = tiers.iter().map(|&tier| bench(Policy::Always(tier))).collect::<Result<Vec<_>, _>>()?;
        for round in 0..MOST_ROUNDS {
            let expected = reference.advance(round)?;
            for (&tier, subject) in tiers.iter().zip(&mut subjects) {
                let event = subject.advance(round)?;
                let difference = (event != expected).then(|| format!("the event is {expected:x?} and {event:x?}"));
                if let Some(difference) = difference.or_else(|| reference.difference(subject)) {
                    let (instructions, (program, body)) = (reference.cluster.instructions(), Default::default());
                    return Ok(Err(Divergence { tier, instructions, difference, program, body }));
                }
            }
            if expected == Some(Event::Stopped(FINISHED)) || reference.cluster.instructions() > LONGEST_RUN {
                break;
            }
        }
        // Retries of an instruction that blocks or faults are counted alike on both sides.
        let compiled = |subject: &Bench| {
            let rows = reference.rows(&body).into_iter().zip(subject.rows(&body));
            rows.map(|(all, interpreted)| all.saturating_sub(interpreted)).collect()
        };
        Ok(Ok(subjects.iter().map(compiled).collect()))
    }
}

/// One SPU, and a stand-in for the system that keeps it going whatever it does.
struct Bench {
    memory: Arc<Memory>,
    cluster: Cluster,
    id: SpuId,
    now: u64,
}

impl Bench {
    fn new(image: &Image, policy: Policy, planted: Option<Planted>) -> Result<Self, Error> {
        let refused = |error| Error::host("guest memory")(std::io::Error::other(error));
        let memory = Arc::new(Memory::new().map_err(refused)?);
        memory.map(MEMORY.start, MEMORY.len() as u32, Access::ReadWrite).map_err(refused)?;
        let mut cluster = Cluster::new(memory.clone(), Arc::new(Cache::new(None, "")), policy);
        cluster.plant(planted);
        cluster.recompiler.path = Some(Vec::new());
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
        let [ours, theirs] = [self, other].map(|bench| bench.memory.read_vec(MEMORY.start, COMPARED));
        self.cluster[self.id]
            .difference(&other.cluster[other.id])
            .or_else(|| (counts[0] != counts[1]).then(|| format!("the instruction counts are {counts:?}")))
            .or_else(|| (ours != theirs).then(|| "guest memory differs".into()))
    }

    /// How often each row of the table has been interpreted, within a range of addresses.
    fn rows(&self, addresses: &Range<u32>) -> Vec<u64> {
        let (mut rows, path) = (vec![0; ROWS.len()], self.cluster.recompiler.path.iter().flatten());
        path.filter(|(pc, _)| addresses.contains(pc))
            .filter_map(|(_, word)| word.op())
            .for_each(|op| rows[op as usize] += 1);
        rows
    }
}
