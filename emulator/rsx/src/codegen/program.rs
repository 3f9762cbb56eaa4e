//! Emits a shader's optimised SSA.

use cellrig_jit::{
    Ir,
    inkwell::{basic_block::BasicBlock, values::PhiValue},
};
use rustc_hash::FxHashMap;
use std::array::from_fn;

use super::vector::Vector;
use crate::{
    lanes::Lanes,
    shader::{
        ir::{Node, Shader, Value},
        semantics::Environment,
    },
};

struct Emitter<'a, 'c> {
    ir: Ir<'c>,
    shader: &'a Shader,
    environment: &'a dyn Environment<Vector<'c>>,
    values: Vec<Vector<'c>>,
    /// The channels of each `Sample`.
    texels: FxHashMap<Value, [Vector<'c>; 4]>,
    loops: Vec<Loop<'c>>,
    /// The latest one.
    guard: Guard<'c>,
}

struct Loop<'c> {
    before: BasicBlock<'c>,
    head: BasicBlock<'c>,
    /// Each with the value that it takes when the loop repeats.
    phis: Vec<(PhiValue<'c>, Value)>,
}

struct Guard<'c> {
    before: BasicBlock<'c>,
    last_inside: BasicBlock<'c>,
    after: BasicBlock<'c>,
}

/// Gives the outputs.
pub fn emit<'c>(ir: Ir<'c>, shader: &Shader, environment: &dyn Environment<Vector<'c>>) -> Vec<Vector<'c>> {
    let (values, here) = (vec![Vector::splat(ir, 0); shader.values().len()], ir.current_block());
    let guard = Guard { before: here, last_inside: here, after: here };
    let mut emitter =
        Emitter { ir, shader, environment, values, texels: FxHashMap::default(), loops: Vec::new(), guard };
    for (value, node) in shader.nodes() {
        match emitter.result(node) {
            Some(result) => emitter.values[value as usize] = result,
            None => emitter.effect(value, node),
        }
    }
    shader.outputs.iter().map(|&value| emitter.get(value)).collect()
}

impl<'c> Emitter<'_, 'c> {
    fn get(&self, value: Value) -> Vector<'c> {
        self.values[value as usize]
    }

    /// Emits a node if it gives a value.
    fn result(&mut self, node: Node) -> Option<Vector<'c>> {
        let (ir, environment) = (self.ir, self.environment);
        Some(match node {
            Node::Constant(bits) => Vector::splat(ir, bits),
            Node::Input(slot) => environment.input(slot as usize),
            Node::Uniform(slot) => environment.uniform(slot as usize),
            Node::IndexedUniform { index, component } => {
                environment.indexed_uniform(self.get(index), component as usize)
            }
            Node::Copy(source) => self.get(source),
            Node::Apply(op, [a, b, c]) => Vector::apply(op, self.get(a), self.get(b), self.get(c)),
            Node::Texel { sample, component } => self.texels[&sample][component as usize],
            Node::Join { inside, skipped } => {
                let Guard { before, last_inside, .. } = self.guard;
                Vector::from_phi(
                    ir,
                    ir.phi(&[(self.get(skipped).0.raw, before), (self.get(inside).0.raw, last_inside)]),
                )
            }
            Node::Phi { first, again } => {
                let first = self.get(first);
                let inner = self.loops.last_mut().expect("a phi follows a loop's start");
                let phi = ir.phi(&[(first.0.raw, inner.before)]);
                inner.phis.push((phi, again));
                Vector::from_phi(ir, phi)
            }
            _ => return None,
        })
    }

    /// Emits a lookup or a piece of control flow.
    fn effect(&mut self, value: Value, node: Node) {
        let ir = self.ir;
        match node {
            Node::Sample { unit, detail } => {
                let operands = from_fn(|index| match self.shader.get(value - 3 + index as u32 / 3) {
                    Node::Triple(operands) => self.get(operands[index % 3]),
                    _ => unreachable!("a lookup follows its operands"),
                });
                self.texels.insert(value, self.environment.sample(unit as usize, detail, operands));
            }
            Node::Guard(mask) => {
                let (any, inside) = (self.get(mask).truths().any(), ir.block());
                self.guard = Guard { before: ir.current_block(), last_inside: inside, after: ir.block() };
                ir.branch(any, inside, self.guard.after);
                ir.enter(inside);
            }
            Node::EndGuard => {
                self.guard.last_inside = ir.current_block();
                ir.jump(self.guard.after);
                ir.enter(self.guard.after);
            }
            Node::Loop => {
                let head = ir.block();
                self.loops.push(Loop { before: ir.current_block(), head, phis: Vec::new() });
                ir.jump(head);
                ir.enter(head);
            }
            Node::EndLoop(mask) => {
                let (Loop { head, phis, .. }, exit) = (self.loops.pop().expect("loops nest"), ir.block());
                for (phi, again) in phis {
                    phi.add_incoming(&[(&self.get(again).0.raw, ir.current_block())]);
                }
                ir.branch(self.get(mask).truths().any(), head, exit);
                ir.enter(exit);
            }
            _ => {}
        }
    }
}
