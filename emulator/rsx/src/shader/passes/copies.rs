//! Makes every operand name an original value, and turns phis that merge one value into copies.

use super::{Context, rewrite};
use crate::shader::ir::{Node, Shader};

pub fn propagate(shader: &mut Shader, _: &mut Context) {
    shorten(shader);
    // In a cycle of phis, an inner loop's phi is all that keeps the outer one from being trivial. Going
    // backwards meets the inner one first, so one sweep unravels a cycle of any depth.
    for value in shader.values().rev() {
        if let Node::Phi { first, again } | Node::Join { skipped: first, inside: again } = shader.get(value) {
            let (first, again) = (shader.original(first), shader.original(again));
            if again == first || again == value {
                shader.set(value, Node::Copy(first));
            }
        }
    }
    shorten(shader);
}

fn shorten(shader: &mut Shader) {
    rewrite(shader, |shader, _, node| Some(node.map(|operand| shader.original(operand))));
}
