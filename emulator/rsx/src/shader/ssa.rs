//! Builds SSA by running the instructions' semantics on symbolic lanes.
//!
//! There is one table of what each variable holds. A scope notes only the variables that it changes,
//! and its notes go when it ends.

use rustc_hash::FxHashMap;
use std::{array::from_fn, cell::RefCell};

use super::{
    Interface,
    flow::{Block, Graph},
    ir::{Node, Shader, Value},
    program::{Detail, Instruction, Program, Register},
    semantics::{Environment, Machine, SAMPLE_OPERANDS, Variables},
    structure::{Step, Structure},
};
use crate::lanes::{Int, Lanes, Op, TRUE};

/// A shorter block costs less to run for no lane than to branch around.
const SHORTEST_GUARDED: usize = 4;

struct Builder<'s> {
    shader: RefCell<&'s mut Shader>,
    constants: RefCell<FxHashMap<u32, Value>>,
}

#[derive(Clone, Copy)]
struct Symbol<'b, 's> {
    builder: &'b Builder<'s>,
    value: Value,
}

impl<'s> Builder<'s> {
    fn push(&self, node: Node) -> Symbol<'_, 's> {
        Symbol { builder: self, value: self.shader.borrow_mut().push(node) }
    }

    fn constant(&self, bits: u32) -> Symbol<'_, 's> {
        let mut constants = self.constants.borrow_mut();
        Symbol { builder: self, value: *constants.entry(bits).or_insert_with(|| self.push(Node::Constant(bits)).value) }
    }
}

impl Lanes for Symbol<'_, '_> {
    fn constant(self, bits: u32) -> Self {
        self.builder.constant(bits)
    }

    fn apply(op: Op, a: Self, b: Self, c: Self) -> Self {
        a.builder.push(Node::Apply(op, [a.value, b.value, c.value]))
    }
}

impl<'b, 's> Environment<Symbol<'b, 's>> for &'b Builder<'s> {
    fn input(&self, slot: usize) -> Symbol<'b, 's> {
        self.push(Node::Input(slot as u32))
    }

    fn uniform(&self, slot: usize) -> Symbol<'b, 's> {
        self.push(Node::Uniform(slot as u32))
    }

    fn indexed_uniform(&self, index: Symbol<'b, 's>, component: usize) -> Symbol<'b, 's> {
        self.push(Node::IndexedUniform { index: index.value, component: component as u32 })
    }

    fn sample(&self, unit: usize, detail: Detail, operands: [Symbol<'b, 's>; SAMPLE_OPERANDS]) -> [Symbol<'b, 's>; 4] {
        for triple in operands.as_chunks::<3>().0 {
            self.push(Node::Triple(triple.map(|operand| operand.value)));
        }
        let sample = self.push(Node::Sample { unit: unit as u32, detail }).value;
        from_fn(|component| self.push(Node::Texel { sample, component: component as u32 }))
    }
}

/// The registers' variables, then for each block the mask of the lanes that wait for it.
struct Table<'b, 's> {
    builder: &'b Builder<'s>,
    values: Vec<Value>,
}

impl<'b, 's> Variables<Symbol<'b, 's>> for Table<'b, 's> {
    fn get(&self, variable: usize) -> Symbol<'b, 's> {
        Symbol { builder: self.builder, value: self.values[variable] }
    }

    fn set(&mut self, variable: usize, symbol: Symbol<'b, 's>) {
        self.values[variable] = symbol.value;
    }
}

struct Translator<'a, 'b, 's> {
    program: &'a Program,
    graph: &'a Graph,
    builder: &'b Builder<'s>,
    machine: Machine<'a, Symbol<'b, 's>, Table<'b, 's>>,
}

pub fn build(shader: &mut Shader, program: &Program, interface: &Interface, graph: &Graph, structure: &Structure) {
    shader.clear();
    let builder = &Builder { shader: RefCell::new(shader), constants: RefCell::default() };
    let registers = (0..usize::from(program.registers) * 4).map(Register::initial);
    let waiting = (0..graph.blocks.len()).map(|block| if block == 0 { TRUE } else { 0 });
    let variables =
        Table { builder, values: registers.chain(waiting).map(|bits| builder.constant(bits).value).collect() };
    let machine = Machine { variables, environment: &builder, branch_bits: interface.branch_bits, active: None };
    let mut translator = Translator { program, graph, builder, machine };
    let mut loops = Vec::new();
    for &step in &structure.steps {
        match step {
            Step::Block { index, converged } => translator.block(index as usize, converged),
            Step::Loop { first, last } => {
                loops.push((first as usize, translator.start_loop(first as usize, last as usize)))
            }
            Step::EndLoop => {
                let (first, phis) = loops.pop().expect("loops nest");
                translator.end_loop(first, phis);
            }
        }
    }
    for (index, &(place, component)) in (0..).zip(&interface.exports) {
        builder.push(Node::Export { index, value: translator.machine.read(place, component.into()).value });
    }
}

impl<'a> Translator<'a, '_, '_> {
    fn waiting(&self, block: usize) -> usize {
        usize::from(self.program.registers) * 4 + block
    }

    fn instructions(&self, block: &Block) -> &'a [Instruction] {
        &self.program.instructions[block.instructions.start as usize..block.instructions.end as usize]
    }

    /// The variables that a run of blocks may change, with their present values.
    fn changed_by(&self, first: usize, last: usize) -> Vec<(usize, Value)> {
        let mut variables = std::collections::BTreeSet::new();
        for (index, block) in (first..).zip(&self.graph.blocks[first..=last]) {
            let registers = self.instructions(block).iter().flat_map(Instruction::written).flatten();
            variables.extend(registers.flat_map(|register| register.variable(0)..register.variable(4)));
            variables.extend(block.successors().chain([index]).map(|block| self.waiting(block)));
        }
        variables.into_iter().map(|variable| (variable, self.machine.variables.values[variable])).collect()
    }

    fn block(&mut self, index: usize, converged: bool) {
        let block = &self.graph.blocks[index];
        let (waiting, none) = (self.waiting(index), self.builder.constant(0));
        let lanes = Int(if converged { self.builder.constant(TRUE) } else { self.machine.variables.get(waiting) });
        self.machine.variables.set(waiting, none);
        self.machine.active = (!converged).then_some(lanes);

        let before =
            (!converged && block.instructions.len() >= SHORTEST_GUARDED).then(|| self.changed_by(index, index));
        if before.is_some() {
            self.builder.push(Node::Guard(lanes.0.value));
        }
        let mut taken = None;
        for (index, instruction) in block.instructions.clone().zip(self.instructions(block)) {
            taken = self.machine.step(index, instruction);
        }
        for (edge, lanes) in [(block.taken, taken), (block.next, Some(taken.map_or(lanes, |taken| lanes & !taken)))] {
            if let (Some(target), Some(lanes)) = (edge, lanes) {
                let waiting = self.waiting(target as usize);
                self.machine.variables.set(waiting, (Int(self.machine.variables.get(waiting)) | lanes).0);
            }
        }
        let Some(before) = before else { return };
        self.builder.push(Node::EndGuard);
        for (variable, skipped) in before {
            let inside = self.machine.variables.values[variable];
            if inside != skipped {
                self.machine.variables.set(variable, self.builder.push(Node::Join { inside, skipped }));
            }
        }
    }

    /// Gives each variable that the loop may change, and its phi. A phi starts as a loop that leaves its
    /// variable alone would have it, so it is never incomplete.
    fn start_loop(&mut self, first: usize, last: usize) -> Vec<(usize, Value)> {
        self.builder.push(Node::Loop);
        let mut variables = self.changed_by(first, last);
        for (variable, value) in &mut variables {
            *value = self.builder.push(Node::Phi { first: *value, again: *value }).value;
            self.machine.variables.values[*variable] = *value;
        }
        variables
    }

    fn end_loop(&mut self, first: usize, phis: Vec<(usize, Value)>) {
        let waiting = self.waiting(first);
        self.builder.push(Node::EndLoop(self.machine.variables.values[waiting]));
        for (variable, phi) in phis {
            let mut shader = self.builder.shader.borrow_mut();
            if let Node::Phi { first, .. } = shader.get(phi) {
                shader.set(phi, Node::Phi { first, again: self.machine.variables.values[variable] });
            }
        }
        self.machine.variables.set(waiting, self.builder.constant(0));
    }
}
