//! Instructions as the interpreter runs them: lists of operations on one array of values.
//!
//! Most of an instruction's semantics decide what to compute, and would decide alike for every block of
//! pixels. So they run once, on places in the array instead of values, and what they compute is recorded.
//! Nothing is optimized or shared with the recompiler's SSA, for which the interpreter is the reference.

use rustc_hash::FxHashMap;
use std::{array::from_fn, cell::RefCell};

use super::{
    program::{Detail, Program, Register},
    semantics::{Environment, Machine, SAMPLE_OPERANDS, Variables},
};
use crate::{
    bits::ones,
    lanes::{Int, Kernel, Lanes, Native, Op},
};

/// An index into the array of values.
type Index = u32;

const INPUT_SLOTS: usize = u64::BITS as usize;

enum Step {
    Apply(Kernel, [Index; 4]),
    IndexedUniform { result: Index, index: Index, component: u8 },
    Sample(Box<Lookup>),
}

struct Lookup {
    results: [Index; 4],
    unit: usize,
    detail: Detail,
    operands: [Index; SAMPLE_OPERANDS],
}

/// One instruction. Its steps compute every lane, and change only temporaries.
pub struct Recording {
    steps: Vec<Step>,
    /// Each variable that it changes, and where the new value is, which is never a variable.
    writes: Vec<(usize, Index)>,
    /// For a branch, the mask of the lanes that would take it.
    taken: Option<Index>,
}

/// The program's variables, its inputs, and then constants and temporaries as they are first needed.
pub struct Values {
    pub all: Vec<Native>,
    variables: usize,
    constants: FxHashMap<u32, Index>,
    /// Every instruction uses the same ones.
    temporaries: Vec<Index>,
}

impl Values {
    pub fn new(program: &Program) -> Self {
        let variables = usize::from(program.registers) * 4;
        let mut all: Vec<_> = (0..variables).map(|variable| Native::splat(Register::initial(variable))).collect();
        all.resize(variables + INPUT_SLOTS, Native::ZERO);
        Self { all, variables, constants: FxHashMap::default(), temporaries: Vec::new() }
    }

    pub fn load_inputs(&mut self, program: &Program, environment: &dyn Environment<Native>) {
        ones(program.input_slots).for_each(|slot| self.all[self.variables + slot] = environment.input(slot));
    }
}

impl Recording {
    /// The environment's uniforms become part of it.
    pub fn new(
        program: &Program,
        index: u32,
        branch_bits: u32,
        environment: &dyn Environment<Native>,
        values: &mut Values,
    ) -> Self {
        let recorder = &Recorder { environment, draft: RefCell::new(Draft { values, steps: Vec::new(), used: 0 }) };
        let variables = Writes { recorder, list: Vec::new() };
        let mut machine = Machine { variables, environment: &recorder, branch_bits, active: None };
        let taken = machine.step(index, &program.instructions[index as usize]).map(|mask| mask.0.index);
        Self { steps: std::mem::take(&mut recorder.draft.borrow_mut().steps), writes: machine.variables.list, taken }
    }

    /// Runs the instruction for the `active` lanes, or for all. For a branch, gives those that take it.
    #[inline]
    pub fn play(
        &self,
        values: &mut [Native],
        environment: &dyn Environment<Native>,
        active: Option<&Int<Native>>,
    ) -> Option<Int<Native>> {
        for step in &self.steps {
            match step {
                Step::Apply(kernel, places) => kernel(values, places),
                Step::IndexedUniform { result, index, component } => {
                    values[*result as usize] = environment.indexed_uniform(values[*index as usize], (*component).into())
                }
                Step::Sample(lookup) => lookup.run(values, environment),
            }
        }
        for &(variable, value) in &self.writes {
            match active {
                None => values[variable] = values[value as usize],
                Some(&lanes) => values[variable] = Int(values[value as usize]).merge(lanes, Int(values[variable])).0,
            }
        }
        let taken = Int(values[self.taken? as usize]);
        Some(active.map_or(taken, |&lanes| lanes & taken))
    }
}

impl Lookup {
    #[inline(never)]
    fn run(&self, values: &mut [Native], environment: &dyn Environment<Native>) {
        let texel = environment.sample(self.unit, self.detail, self.operands.map(|index| values[index as usize]));
        self.results.iter().zip(texel).for_each(|(&result, channel)| values[result as usize] = channel);
    }
}

struct Recorder<'a> {
    environment: &'a dyn Environment<Native>,
    draft: RefCell<Draft<'a>>,
}

struct Draft<'a> {
    values: &'a mut Values,
    steps: Vec<Step>,
    /// How many temporaries this instruction has taken.
    used: usize,
}

/// Lanes that are only a place in the array.
#[derive(Clone, Copy)]
struct Symbol<'r, 'a> {
    recorder: &'r Recorder<'a>,
    index: Index,
}

impl<'a> Recorder<'a> {
    fn at(&self, index: Index) -> Symbol<'_, 'a> {
        Symbol { recorder: self, index }
    }

    fn constant(&self, bits: u32) -> Symbol<'_, 'a> {
        let Values { all, constants, .. } = &mut *self.draft.borrow_mut().values;
        self.at(*constants.entry(bits).or_insert_with(|| append(all, Native::splat(bits))))
    }

    /// Adds the step that `make` gives for `N` fresh results.
    fn record<const N: usize>(&self, make: impl FnOnce([Index; N]) -> Step) -> [Symbol<'_, 'a>; N] {
        let Draft { values, steps, used } = &mut *self.draft.borrow_mut();
        while values.temporaries.len() < *used + N {
            values.temporaries.push(append(&mut values.all, Native::ZERO));
        }
        let results = from_fn(|number| values.temporaries[*used + number]);
        *used += N;
        steps.push(make(results));
        results.map(|index| self.at(index))
    }

    fn variables(&self) -> usize {
        self.draft.borrow().values.variables
    }
}

fn append(values: &mut Vec<Native>, value: Native) -> Index {
    values.push(value);
    values.len() as Index - 1
}

impl Lanes for Symbol<'_, '_> {
    fn constant(self, bits: u32) -> Self {
        self.recorder.constant(bits)
    }

    #[inline(never)]
    fn apply(op: Op, a: Self, b: Self, c: Self) -> Self {
        a.recorder.record(|[result]| Step::Apply(op.kernel(), [result, a.index, b.index, c.index]))[0]
    }
}

impl<'r, 'a> Environment<Symbol<'r, 'a>> for &'r Recorder<'a> {
    fn input(&self, slot: usize) -> Symbol<'r, 'a> {
        self.at((self.variables() + slot) as Index)
    }

    fn uniform(&self, slot: usize) -> Symbol<'r, 'a> {
        self.constant(self.environment.uniform(slot).0[0])
    }

    fn indexed_uniform(&self, index: Symbol<'r, 'a>, component: usize) -> Symbol<'r, 'a> {
        self.record(|[result]| Step::IndexedUniform { result, index: index.index, component: component as u8 })[0]
    }

    fn sample(&self, unit: usize, detail: Detail, operands: [Symbol<'r, 'a>; SAMPLE_OPERANDS]) -> [Symbol<'r, 'a>; 4] {
        let operands = operands.map(|operand| operand.index);
        self.record(|results| Step::Sample(Box::new(Lookup { results, unit, detail, operands })))
    }
}

/// The variables as the instruction sees them: its own writes, over the array's.
struct Writes<'r, 'a> {
    recorder: &'r Recorder<'a>,
    list: Vec<(usize, Index)>,
}

impl<'r, 'a> Variables<Symbol<'r, 'a>> for Writes<'r, 'a> {
    fn get(&self, variable: usize) -> Symbol<'r, 'a> {
        let latest = self.list.iter().rfind(|&&(written, _)| written == variable);
        self.recorder.at(latest.map_or(variable as Index, |&(_, value)| value))
    }

    fn set(&mut self, variable: usize, value: Symbol<'r, 'a>) {
        // A variable that is moved may be overwritten before its turn, as in a swap, so it is copied first.
        let is_variable = (value.index as usize) < self.recorder.variables();
        self.list.push((variable, if is_variable { value.binary(Op::Or, value) } else { value }.index));
    }
}
