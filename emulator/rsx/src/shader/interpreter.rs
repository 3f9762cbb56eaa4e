//! Runs decoded microcode directly. It is the reference for the recompiler.
//!
//! Lanes that branch apart become separate groups. The group that is earliest in the program always
//! runs first, so groups meet again as soon as they can.

use super::{
    Interface,
    program::{Action, Program, Register},
    semantics::{BRANCH_LIMIT, Environment, Machine, Variables},
};
use crate::lanes::{Int, Native, TRUE};

pub const MAX_CALL_DEPTH: usize = 8;

impl Variables<Native> for &mut [Native] {
    fn get(&self, variable: usize) -> Native {
        self[variable]
    }

    fn set(&mut self, variable: usize, value: Native) {
        self[variable] = value;
    }
}

/// The calls that led here, then the next instruction. The derived order is the order of running.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    path: [u32; MAX_CALL_DEPTH + 1],
    depth: usize,
}

impl Position {
    fn at(mut self, index: u32) -> Self {
        self.path[self.depth] = index;
        self
    }
}

/// Storage that one thread reuses from run to run.
#[derive(Default)]
pub struct Interpreter {
    variables: Vec<Native>,
    /// The variables that the program can change.
    dirty: Vec<usize>,
    /// Latest first.
    groups: Vec<(Position, Int<Native>)>,
}

impl Interpreter {
    pub fn new(program: &Program) -> Self {
        let variables =
            (0..usize::from(program.registers) * 4).map(|variable| Native::splat(Register::initial(variable)));
        let registers = program.instructions.iter().flat_map(|instruction| instruction.written()).flatten();
        let mut dirty: Vec<_> = registers.flat_map(|register| register.variable(0)..register.variable(4)).collect();
        dirty.sort_unstable();
        dirty.dedup();
        Self { variables: variables.collect(), dirty, groups: Vec::new() }
    }

    /// Gives the interface's exports.
    pub fn run(
        &mut self,
        program: &Program,
        interface: &Interface,
        environment: &dyn Environment<Native>,
    ) -> Vec<Native> {
        let Self { variables, dirty, groups } = self;
        dirty.iter().for_each(|&variable| variables[variable] = Native::splat(Register::initial(variable)));
        let mut machine =
            Machine { variables: &mut variables[..], environment, branch_bits: interface.branch_bits, active: None };
        groups.push((Position { path: [0; MAX_CALL_DEPTH + 1], depth: 0 }, Int(Native::splat(TRUE))));
        while let Some((position, lanes)) = groups.pop() {
            machine.active = (lanes.0 != Native::splat(TRUE)).then_some(lanes);
            let mut index = position.path[position.depth];
            let taken = loop {
                let taken = machine.step(index, &program.instructions[index as usize]);
                if taken.is_some() || groups.last().is_some_and(|waiting| waiting.0 == position.at(index + 1)) {
                    break taken.unwrap_or(Int(Native::ZERO));
                }
                index += 1;
            };
            enqueue(groups, position.at(index + 1), lanes & !taken);
            match program.instructions[index as usize].action {
                Action::Jump(target) | Action::Skip(target) | Action::Repeat { target, .. } => {
                    enqueue(groups, position.at(target), taken)
                }
                Action::Call(target) if position.depth < MAX_CALL_DEPTH => {
                    enqueue(groups, Position { depth: position.depth + 1, ..position.at(index) }.at(target), taken);
                }
                Action::Call(_) => {
                    let counter = &mut machine.variables[Register::STATUS.variable(1)];
                    *counter = taken.select(BRANCH_LIMIT, Int(*counter)).0;
                }
                Action::Return if position.depth > 0 => {
                    let caller = Position { depth: position.depth - 1, ..position.at(0) };
                    enqueue(groups, caller.at(caller.path[caller.depth] + 1), taken);
                }
                _ => {}
            }
        }
        interface.exports.iter().map(|&(place, component)| machine.read(place, component.into())).collect()
    }
}

fn enqueue(groups: &mut Vec<(Position, Int<Native>)>, position: Position, lanes: Int<Native>) {
    if lanes.0.any() {
        match groups.binary_search_by(|group| position.cmp(&group.0)) {
            Ok(found) => groups[found].1 = groups[found].1 | lanes,
            Err(place) => groups.insert(place, (position, lanes)),
        }
    }
}
