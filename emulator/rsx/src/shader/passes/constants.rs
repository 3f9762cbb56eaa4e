//! Computes what depends only on constants, with the interpreter's own arithmetic.

use super::{Context, rewrite};
use crate::{
    lanes::Native,
    shader::ir::{Node, Shader},
};

pub fn propagate(shader: &mut Shader, _: &mut Context) {
    rewrite(shader, |shader, _, node| match node {
        Node::Apply(op, [a, b, c]) => {
            Some(Node::Constant(Native::evaluate(op, [shader.constant(a)?, shader.constant(b)?, shader.constant(c)?])))
        }
        Node::Join { inside: a, skipped: b } => {
            shader.constant(a).filter(|&a| shader.constant(b) == Some(a)).map(Node::Constant)
        }
        _ => None,
    });
}
