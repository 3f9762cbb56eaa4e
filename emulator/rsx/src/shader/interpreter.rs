//! Runs decoded microcode directly. It is the reference for the recompiler.
//!
//! Lanes that branch apart become separate groups. The group that is earliest in the program always
//! runs first, so groups meet again as soon as they can.

use super::{
    Interface,
    program::{Action, Program, Register},
    recording::{Recording, Values},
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

    /// The instruction at which a group that runs straight on from here would meet `other`.
    fn meets(self, other: Self) -> Option<u32> {
        Some(other.path[self.depth]).filter(|&index| self.at(index) == other)
    }
}

/// Runs one program again and again, on one thread. Its inputs may change between runs, but not its uniforms.
pub struct Interpreter<'a> {
    program: &'a Program,
    interface: &'a Interface,
    values: Values,
    /// Each instruction that has run so far.
    recordings: Vec<Option<Recording>>,
    /// The variables that the program can change.
    dirty: Vec<usize>,
    /// Latest first.
    groups: Vec<(Position, Int<Native>)>,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program, interface: &'a Interface) -> Self {
        let registers = program.instructions.iter().flat_map(|instruction| instruction.written()).flatten();
        let mut dirty: Vec<_> = registers.flat_map(|register| register.variable(0)..register.variable(4)).collect();
        dirty.sort_unstable();
        dirty.dedup();
        let recordings = program.instructions.iter().map(|_| None).collect();
        Self { program, interface, values: Values::new(program), recordings, dirty, groups: Vec::new() }
    }

    /// Gives the interface's exports.
    pub fn run(&mut self, environment: &dyn Environment<Native>) -> Vec<Native> {
        for &variable in &self.dirty {
            self.values.all[variable] = Native::splat(Register::initial(variable));
        }
        self.values.load_inputs(self.program, environment);
        self.groups.push((Position { path: [0; MAX_CALL_DEPTH + 1], depth: 0 }, Int(Native::splat(TRUE))));
        while let Some((position, lanes)) = self.groups.pop() {
            let (last, taken) = self.run_straight(position, lanes, environment);
            self.enqueue(position.at(last + 1), lanes & !taken);
            self.follow_branch(position.at(last), taken);
        }
        let Interface { branch_bits, ref exports, .. } = *self.interface;
        let machine = Machine { variables: &mut self.values.all[..], environment, branch_bits, active: None };
        exports.iter().map(|&(place, component)| machine.read(place, component.into())).collect()
    }

    /// Runs a group through a branch, or until it meets the next group. Gives the last instruction that
    /// it ran, and the lanes that branch there.
    fn run_straight(
        &mut self,
        start: Position,
        lanes: Int<Native>,
        environment: &dyn Environment<Native>,
    ) -> (u32, Int<Native>) {
        let meeting = self.groups.last().and_then(|&(waiting, _)| start.meets(waiting));
        let active = (lanes.0 != Native::splat(TRUE)).then_some(&lanes);
        let mut index = start.path[start.depth];
        loop {
            let recording = self.recordings[index as usize].get_or_insert_with(|| {
                Recording::new(self.program, index, self.interface.branch_bits, environment, &mut self.values)
            });
            match recording.play(&mut self.values.all, environment, active) {
                Some(taken) => return (index, taken),
                None if meeting == Some(index + 1) => return (index, Int(Native::ZERO)),
                None => index += 1,
            }
        }
    }

    fn follow_branch(&mut self, branch: Position, taken: Int<Native>) {
        match self.program.instructions[branch.path[branch.depth] as usize].action {
            Action::Jump(target) | Action::Skip(target) | Action::Repeat { target, .. } => {
                self.enqueue(branch.at(target), taken)
            }
            Action::Call(target) if branch.depth < MAX_CALL_DEPTH => {
                self.enqueue(Position { depth: branch.depth + 1, ..branch }.at(target), taken);
            }
            // A call that nests too deeply counts as running away.
            Action::Call(_) => {
                let counter = &mut self.values.all[Register::STATUS.variable(1)];
                *counter = taken.select(BRANCH_LIMIT, Int(*counter)).0;
            }
            Action::Return if branch.depth > 0 => {
                let caller = Position { depth: branch.depth - 1, ..branch.at(0) };
                self.enqueue(caller.at(caller.path[caller.depth] + 1), taken);
            }
            _ => {}
        }
    }

    fn enqueue(&mut self, position: Position, lanes: Int<Native>) {
        if lanes.0.any() {
            match self.groups.binary_search_by(|group| position.cmp(&group.0)) {
                Ok(found) => self.groups[found].1 = self.groups[found].1 | lanes,
                Err(place) => self.groups.insert(place, (position, lanes)),
            }
        }
    }
}
