//! Collects the inputs that are still read and the value of each output.

use super::Context;
use crate::shader::ir::{Node, Shader};

pub fn collect(shader: &mut Shader, _: &mut Context) {
    for value in shader.values() {
        match shader.get(value) {
            Node::Input(slot) => shader.inputs |= 1 << slot,
            Node::Export { value, .. } => shader.outputs.push(value),
            _ => {}
        }
    }
}
