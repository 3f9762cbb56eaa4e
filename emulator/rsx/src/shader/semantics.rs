//! What each instruction does, for the interpreter and the recompiler alike.

use std::array::from_fn;

use super::{
    arithmetic,
    program::{Action, Condition, Detail, Instruction, Operation, Place, Precision, Register, Source},
};
use crate::lanes::{Float, Int, Lanes, Op, TRUE};

/// A lane that has taken this many calls and backward branches takes no more, and its draw faults.
pub const BRANCH_LIMIT: u32 = 65536;

/// A texture lookup's operands: s, t and r, then a bias or level, or s, t and r's slopes in x and in y.
pub const SAMPLE_OPERANDS: usize = 9;

/// What a program reads from outside. A slot is four times a register plus a component.
pub trait Environment<L> {
    fn input(&self, slot: usize) -> L;
    fn uniform(&self, slot: usize) -> L;
    /// A component of the constant that each lane names; zero if there is no such constant.
    fn indexed_uniform(&self, index: L, component: usize) -> L;
    fn sample(&self, unit: usize, detail: Detail, operands: [L; SAMPLE_OPERANDS]) -> [L; 4];
}

pub trait Variables<L> {
    fn get(&self, variable: usize) -> L;
    fn set(&mut self, variable: usize, value: L);
}

pub struct Machine<'a, L, V> {
    pub variables: V,
    pub environment: &'a dyn Environment<L>,
    pub branch_bits: u32,
    /// The lanes that instructions act on; `None` is all of them.
    pub active: Option<Int<L>>,
}

impl<L: Lanes, V: Variables<L>> Machine<'_, L, V> {
    /// Runs the instruction at `index`. For a branch, gives the lanes that take it.
    pub fn step(&mut self, index: u32, instruction: &Instruction) -> Option<Int<L>> {
        let condition = instruction.condition;
        let (taken, counted) = match instruction.action {
            Action::Compute(ref operation) => {
                self.compute(operation, condition);
                return None;
            }
            Action::Kill => {
                let killed = Register::STATUS.variable(0);
                self.variables.set(killed, (self.int(killed) | self.among_active(self.any(condition))).0);
                return None;
            }
            Action::StartLoop { register, count, index } => {
                for (component, value) in [count, index].into_iter().enumerate() {
                    let value = self.constant(f32::from(value).to_bits());
                    self.assign(register.variable(component), value.0, self.active);
                }
                return None;
            }
            Action::Repeat { register, step, .. } => {
                let [count, index] = [0, 1].map(|component| register.variable(component));
                let left = Float(self.variables.get(count)) - 1.0;
                self.assign(count, left.0, self.active);
                self.assign(index, (Float(self.variables.get(index)) + f32::from(step)).0, self.active);
                (left.greater(0.0), true)
            }
            Action::Jump(target) => (self.any(condition), target <= index),
            Action::Skip(_) => (!self.any(condition), false),
            Action::Call(_) => (self.any(condition), true),
            Action::Return | Action::End => (self.any(condition), false),
        };
        let taken = self.among_active(taken);
        if !counted {
            return Some(taken);
        }
        let counter = Register::STATUS.variable(1);
        let count = self.int(counter);
        let allowed = taken & count.less(BRANCH_LIMIT);
        self.variables.set(counter, allowed.select(count + 1, count).0);
        Some(allowed)
    }

    pub fn read(&self, place: Place, component: usize) -> L {
        let environment = self.environment;
        let indexed = |base: u16, register: Register, component: u8| {
            Float(self.variables.get(register.variable(component.into()))) + f32::from(base)
        };
        match place {
            Place::Register(register) => self.variables.get(register.variable(component)),
            Place::Half(half) => {
                let word = self.variables.get(half_variable(half, component));
                word.unary([Op::ReadLow, Op::ReadHigh][component % 2]).unary(Op::Quiet)
            }
            Place::Input(input) => environment.input(usize::from(input) * 4 + component).unary(Op::Quiet),
            Place::UndividedInput(input) => {
                let undivided = Float(self.read(Place::Input(input), component)) * Float(environment.input(3));
                undivided.map(Op::Quiet).0
            }
            Place::Constant(index) => environment.uniform(usize::from(index) * 4 + component),
            Place::IndexedInput { base, register, component: part } => {
                let index = indexed(base.into(), register, part);
                let pick = |rest, input: u8| {
                    index.equal(f32::from(input)).choose(Float(self.read(Place::Input(input), component)), rest)
                };
                (0..16).fold(index.constant(0.0), pick).0
            }
            Place::IndexedConstant { base, register, component: part } => {
                environment.indexed_uniform(indexed(base, register, part).0, component)
            }
        }
    }

    pub fn constant(&self, bits: u32) -> Int<L> {
        self.int(0).constant(bits)
    }

    fn int(&self, variable: usize) -> Int<L> {
        Int(self.variables.get(variable))
    }

    fn among_active(&self, mask: Int<L>) -> Int<L> {
        self.active.map_or(mask, |active| active & mask)
    }

    fn assign(&mut self, variable: usize, value: L, mask: Option<Int<L>>) {
        let merged = mask.map_or(value, |mask| mask.select(Int(value), self.int(variable)).0);
        self.variables.set(variable, merged);
    }

    fn test(&self, condition: Condition, component: usize) -> Int<L> {
        let Condition::Flags { register, signs, swizzle } = condition else {
            return self.constant(if condition.settled(self.branch_bits) == Some(true) { TRUE } else { 0 });
        };
        let value = Float(self.variables.get(register.variable(swizzle.pick(component))));
        match signs {
            1 => value.less(0.0),
            2 => value.equal(0.0),
            3 => value.less_equal(0.0),
            4 => value.greater(0.0),
            5 => !value.equal(0.0),
            _ => value.greater_equal(0.0),
        }
    }

    fn any(&self, condition: Condition) -> Int<L> {
        let Condition::Flags { swizzle, .. } = condition else { return self.test(condition, 0) };
        let distinct = (1..4).filter(|&later| (0..later).all(|earlier| swizzle.pick(earlier) != swizzle.pick(later)));
        distinct.fold(self.test(condition, 0), |any, component| any | self.test(condition, component))
    }

    fn source(&self, source: &Source, component: usize) -> Float<L> {
        let value = Float(self.read(source.place, source.swizzle.pick(component)));
        let value = if source.absolute { value.abs() } else { value };
        let exact = matches!((source.place, source.precision), (Place::Half(_), Precision::Half));
        let value = if exact { value } else { limit(value, source.precision) };
        if source.negate { -value } else { value }
    }

    fn compute(&mut self, operation: &Operation, condition: Condition) {
        let source = |index: usize, component: usize| self.source(&operation.sources[index], component);
        let results = arithmetic::evaluate(operation, &source, Float(self.constant(0).0), self.environment);
        let writes: [_; 4] = from_fn(|component| {
            let mut value = results[component].filter(|_| operation.mask >> component & 1 != 0)?;
            if operation.scale != 0 {
                value = (value * f32::from_bits(((127 + i32::from(operation.scale)) as u32) << 23)).map(Op::Quiet);
            }
            // Half precision only lets the hardware go faster: it is a half register that drops bits.
            if operation.precision != Precision::Half {
                value = limit(value, operation.precision);
            }
            let mask = match condition {
                Condition::Always => self.active,
                _ => Some(self.among_active(self.test(condition, component))),
            };
            Some((if operation.saturate { value.saturate() } else { value }.0, mask))
        });
        for (component, write) in writes.into_iter().enumerate() {
            let Some((value, mask)) = write else { continue };
            match operation.target {
                Some(Place::Register(register)) => self.assign(register.variable(component), value, mask),
                Some(Place::Half(half)) => {
                    let variable = half_variable(half, component);
                    let word = self.variables.get(variable).binary([Op::WriteLow, Op::WriteHigh][component % 2], value);
                    self.assign(variable, word, mask);
                }
                _ => {}
            }
            if let Some(flags) = operation.flags {
                self.assign(flags.variable(component), value, mask);
            }
        }
    }
}

fn half_variable(half: u8, component: usize) -> usize {
    usize::from(half) * 2 + component / 2
}

fn limit<L: Lanes>(value: Float<L>, precision: Precision) -> Float<L> {
    match precision {
        Precision::Full => value,
        Precision::Half => value.map(Op::CutToHalf).map(Op::Quiet),
        Precision::Fixed12 => value.map(Op::ClampToTwo),
        Precision::Fixed9 => value.map(Op::ClampToOne),
        Precision::Saturated => value.saturate(),
    }
}
