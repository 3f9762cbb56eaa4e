//! Generated programs, run on the interpreter and on compiled tiers side by side.

mod assembler;
mod instruction;
mod operands;
mod program;

use super::{
    Blame, Difference, Scene, Step, Subject, Trace,
    bench::{Bench, side_by_side},
};
use crate::{Engine, Error, Op, decode};
use assembler::Assembled;
pub(super) use assembler::SCRATCH;
use program::{Program, Theme, programs};
use proptest::{
    strategy::{Strategy, ValueTree},
    test_runner::{Config, RngSeed, TestRunner},
};
use rustc_hash::FxHashMap;
use std::{cell::RefCell, rc::Rc};

/// The most candidates that shrinking tries.
const SHRINK_STEPS: u32 = 600;
const SAMPLED_ROUNDS: u32 = 2;

/// What ran without a divergence. The scaffolding around generated instructions is not counted.
#[derive(Clone, Debug)]
pub struct Coverage {
    pub programs: u64,
    /// For each subject, how often each of [`Op::ROWS`] ran in compiled code.
    pub compiled: Vec<Vec<u64>>,
}

impl Coverage {
    /// Instructions that ran in compiled code, in the subject that ran fewest.
    pub fn instructions(&self) -> u64 {
        self.compiled.iter().map(|rows| rows.iter().sum()).min().unwrap_or(0)
    }

    /// The row that ran least in any subject, and how often.
    pub fn rarest_row(&self) -> (&'static str, u64) {
        let counts = self.compiled.iter().flat_map(|rows| Op::ROWS.iter().zip(rows));
        counts.map(|(row, &count)| (row.mnemonic, count)).min_by_key(|&(_, count)| count).unwrap_or(("", 0))
    }
}

pub struct Failure {
    pub blame: Blame,
    /// The shrunken program, and its disassembly.
    pub program: Scene,
    pub listing: String,
}

/// An endless series of programs that depends only on a seed.
pub struct Fuzzer {
    runner: TestRunner,
    subjects: Vec<Subject>,
    swept: usize,
    pub coverage: Coverage,
}

impl Fuzzer {
    pub fn new(seed: u64, subjects: Vec<Subject>) -> Self {
        let coverage = Coverage { programs: 0, compiled: vec![vec![0; Op::ROWS.len()]; subjects.len()] };
        Self {
            runner: TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() }),
            subjects,
            swept: 0,
            coverage,
        }
    }

    /// Checks one more program on every subject.
    pub fn step(&mut self) -> Result<Option<Failure>, Error> {
        let mut tree = self.next_tree();
        // The reference is watched, so it runs only general handlers. The quick ones are a subject too.
        let quick = Subject::new(Engine::Interpreter);
        if let Err(differences) = check(&tree.current(), &quick)? {
            return shrink(&mut tree, &quick, differences).map(Some);
        }
        for (subject, totals) in self.subjects.iter().zip(&mut self.coverage.compiled) {
            match check(&tree.current(), subject)? {
                Ok(rows) => totals.iter_mut().zip(rows).for_each(|(total, count)| *total += count),
                Err(differences) => return shrink(&mut tree, subject, differences).map(Some),
            }
        }
        self.coverage.programs += 1;
        Ok(None)
    }

    /// The generated instructions of a few rounds of one more program, as the interpreter runs them.
    pub(super) fn samples(&mut self) -> Result<Vec<Step>, Error> {
        let assembled = Assembled::new(&Program { rounds: SAMPLED_ROUNDS, ..self.next_tree().current() });
        let mut bench = Bench::reference(&assembled.scene)?;
        let trace = Trace::start(&mut bench.ppu);
        while !bench.is_over() {
            bench.advance(assembled.scene.limit)?;
        }
        // Inner loops would crowd the rest out.
        let mut visits = FxHashMap::default();
        let mut is_fresh = |pc| *visits.entry(pc).and_modify(|count| *count += 1).or_insert(0) < SAMPLED_ROUNDS;
        Ok(trace.take().into_iter().filter(|step| assembled.is_generated(step.pc()) && is_fresh(step.pc())).collect())
    }

    fn next_tree(&mut self) -> impl ValueTree<Value = Program> + use<> {
        let tree = programs(self.swept).new_tree(&mut self.runner).expect("no program is rejected");
        let Program { style, items, .. } = tree.current();
        self.swept += if style.theme == Theme::Sweep { items.len() } else { 0 };
        tree
    }
}

/// How often each row ran compiled, or what differed.
fn check(program: &Program, subject: &Subject) -> Result<Result<Vec<u64>, Vec<Difference>>, Error> {
    let assembled = Rc::new(Assembled::new(program));
    let mut reference = Bench::reference(&assembled.scene)?;
    let mut tested = Bench::new(&assembled.scene, &program.varied(subject))?;
    let [all, interpreted] =
        [(&mut reference, true), (&mut tested, subject.engine != Engine::Interpreter)].map(|(bench, is_watched)| {
            let (rows, assembled) = (Rc::new(RefCell::new(vec![0u64; Op::ROWS.len()])), Rc::clone(&assembled));
            if !is_watched {
                return rows;
            }
            let counted = Rc::clone(&rows);
            bench.ppu.watch(Box::new(move |registers, _, word| {
                if let Some(op) = decode(word).filter(|_| assembled.is_generated(registers.pc)) {
                    counted.borrow_mut()[op as usize] += 1;
                }
            }));
            rows
        });
    let differences = side_by_side([&mut reference, &mut tested], &program.slices, || ())?;
    let compiled = all.take().into_iter().zip(interpreted.take()).map(|(all, some)| all.saturating_sub(some));
    Ok(if differences.is_empty() { Ok(compiled.collect()) } else { Err(differences) })
}

fn shrink(
    tree: &mut impl ValueTree<Value = Program>,
    subject: &Subject,
    found: Vec<Difference>,
) -> Result<Failure, Error> {
    // If every slice ends at once, dropping an instruction does not move the places at which states are compared.
    let dense = |program| Program { slices: vec![1], ..program };
    let is_dense = check(&dense(tree.current()), subject)?.is_err();
    let adjusted = |program| if is_dense { dense(program) } else { program };
    let (mut smallest, mut failed) = ((adjusted(tree.current()), found), true);
    for _ in 0..SHRINK_STEPS {
        if !(if failed { tree.simplify() } else { tree.complicate() }) {
            break;
        }
        let program = adjusted(tree.current());
        failed =
            program == smallest.0 || check(&program, subject)?.map_err(|found| smallest = (program, found)).is_err();
    }
    let (program, differences) = smallest;
    let assembled = Assembled::new(&program);
    let blame = Blame::of_scene(&assembled.scene, &program.varied(subject), differences)?;
    Ok(Failure { blame, listing: assembled.listing(), program: assembled.scene })
}
