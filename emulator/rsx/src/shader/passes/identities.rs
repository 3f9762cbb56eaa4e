//! Turns operations that change nothing into copies, and sees through the packing of half registers.

use super::{Context, rewrite};
use crate::{
    lanes::{Op, TRUE},
    shader::ir::{Node, Shader, Value},
};

pub fn remove(shader: &mut Shader, _: &mut Context) {
    rewrite(shader, |shader, _, node| match node {
        Node::Apply(op, operands) => simplify(shader, op, operands.map(|operand| shader.original(operand))),
        _ => None,
    });
}

fn simplify(shader: &Shader, op: Op, [a, b, c]: [Value; 3]) -> Option<Node> {
    const ONE: u32 = 1f32.to_bits();
    let copy = |value| Some(Node::Copy(value));
    match (op, shader.constant(a), shader.constant(b)) {
        (Op::Select, Some(mask), _) => copy(if mask >> 31 != 0 { b } else { c }),
        (Op::Select, ..) if b == c => copy(b),
        (Op::And, Some(TRUE), _) | (Op::And, _, Some(0)) | (Op::Or, Some(0), _) | (Op::Or, _, Some(TRUE)) => copy(b),
        (Op::And, _, Some(TRUE)) | (Op::And, Some(0), _) | (Op::Or, _, Some(0)) | (Op::Or, Some(TRUE), _) => copy(a),
        (Op::FloatMul, Some(ONE), _) => copy(b),
        (Op::FloatMul, _, Some(ONE)) => copy(a),
        (Op::ReadLow, ..) => read_half(shader, a, Op::WriteLow, Op::WriteHigh),
        (Op::ReadHigh, ..) => read_half(shader, a, Op::WriteHigh, Op::WriteLow),
        _ => match (op, shader.get(a)) {
            (Op::Saturate, Node::Apply(Op::Saturate, _)) | (Op::Quiet, Node::Apply(Op::Quiet, _)) => copy(a),
            (Op::CutToHalf, Node::Apply(Op::CutToHalf, _)) => copy(a),
            (Op::Negate, Node::Apply(Op::Abs, operands)) => Some(Node::Apply(Op::NegateAbs, operands)),
            _ => None,
        },
    }
}

/// A half that was just written is what is left of the float that was written.
fn read_half(shader: &Shader, mut word: Value, same_end: Op, other_end: Op) -> Option<Node> {
    const LOOK_BACK: usize = 8;
    for _ in 0..LOOK_BACK {
        match shader.definition(word) {
            Node::Apply(op, [_, float, _]) if op == same_end => return Some(Node::Apply(Op::CutToHalf, [float; 3])),
            Node::Apply(op, [earlier, ..]) if op == other_end => word = earlier,
            _ => break,
        }
    }
    None
}
