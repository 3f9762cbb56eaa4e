//! Emits a shader's optimised SSA.

use cellrig_jit::Ir;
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

/// Gives the outputs.
pub fn emit<'c>(ir: Ir<'c>, shader: &Shader, environment: &dyn Environment<Vector<'c>>) -> Vec<Vector<'c>> {
    let mut values = vec![Vector::splat(ir, 0); shader.values().len()];
    let mut texels = FxHashMap::default();
    let mut loops = Vec::new();
    // The blocks on either side of the latest guard's test, and the last one inside it.
    let [mut before, mut after, mut inside_end] = [ir.current_block(); 3];
    for (value, node) in shader.nodes() {
        let get = |value: Value| values[value as usize];
        let result = match node {
            Node::Constant(bits) => Vector::splat(ir, bits),
            Node::Input(slot) => environment.input(slot as usize),
            Node::Uniform(slot) => environment.uniform(slot as usize),
            Node::IndexedUniform { index, component } => environment.indexed_uniform(get(index), component as usize),
            Node::Copy(source) => get(source),
            Node::Apply(op, [a, b, c]) => Vector::apply(op, get(a), get(b), get(c)),
            Node::Texel { sample, component } => texels[&(sample, component)],
            Node::Join { inside, skipped } => {
                Vector::from_phi(ir, ir.phi(&[(get(skipped).0.raw, before), (get(inside).0.raw, inside_end)]))
            }
            Node::Phi { first, again } => {
                let (entry, _, phis): &mut (_, _, Vec<_>) = loops.last_mut().expect("a phi follows a loop's start");
                let phi = ir.phi(&[(get(first).0.raw, *entry)]);
                phis.push((phi, again));
                Vector::from_phi(ir, phi)
            }
            _ => {
                match node {
                    Node::Sample { unit, detail } => {
                        let operands = from_fn(|index| match shader.get(value - 3 + index as u32 / 3) {
                            Node::Triple(operands) => get(operands[index % 3]),
                            _ => unreachable!("a lookup follows its operands"),
                        });
                        texels.extend((0..).map(|component| (value, component)).zip(environment.sample(
                            unit as usize,
                            detail,
                            operands,
                        )));
                    }
                    Node::Guard(mask) => {
                        let (any, inside) = (get(mask).truths().any(), ir.block());
                        (before, after) = (ir.current_block(), ir.block());
                        ir.branch(any, inside, after);
                        ir.enter(inside);
                    }
                    Node::EndGuard => {
                        inside_end = ir.current_block();
                        ir.jump(after);
                        ir.enter(after);
                    }
                    Node::Loop => {
                        let head = ir.block();
                        loops.push((ir.current_block(), head, Vec::new()));
                        ir.jump(head);
                        ir.enter(head);
                    }
                    Node::EndLoop(mask) => {
                        let ((_, head, phis), exit) = (loops.pop().expect("loops nest"), ir.block());
                        phis.iter()
                            .for_each(|(phi, again)| phi.add_incoming(&[(&get(*again).0.raw, ir.current_block())]));
                        ir.branch(get(mask).truths().any(), head, exit);
                        ir.enter(exit);
                    }
                    _ => {}
                }
                continue;
            }
        };
        values[value as usize] = result;
    }
    shader.outputs.iter().map(|&value| values[value as usize]).collect()
}
