//! Removes what no export depends on, dead cycles of phis included.

use super::{Context, rewrite};
use crate::shader::ir::{Node, Shader};

pub fn remove(shader: &mut Shader, context: &mut Context) {
    context.marks.sweep(shader, |marks, value, node| {
        if marks.has(value) || is_root(node) {
            node.for_each_operand(|operand| marks.mark(operand));
            if let Node::Sample { .. } = node {
                (value - 3..value).for_each(|triple| marks.mark(triple));
            }
        }
    });
    rewrite(shader, |_, value, node| (!context.marks.has(value) && !is_root(node)).then_some(Node::Removed));
}

fn is_root(node: Node) -> bool {
    matches!(node, Node::Export { .. } | Node::Guard(_) | Node::EndGuard | Node::Loop | Node::EndLoop(_))
}
