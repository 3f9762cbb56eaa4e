//! Ties lookups to the draw's textures: a unit without one reads zero, and coordinates that a texture
//! does not have are let go, so that nothing computes them.

use std::array::from_fn;

use super::Context;
use crate::shader::ir::{Node, Shader};

pub fn track(shader: &mut Shader, context: &mut Context) {
    let coordinates = |unit: u32| usize::from(context.interface.coordinates[unit as usize]);
    for value in shader.values() {
        match shader.get(value) {
            Node::Sample { unit, .. } if coordinates(unit) > 0 => {
                shader.units |= 1 << unit;
                if let Node::Triple(all) = shader.get(value - 3) {
                    shader.set(value - 3, Node::Triple(from_fn(|axis| all[axis.min(coordinates(unit) - 1)])));
                }
            }
            Node::Texel { sample, .. } if matches!(shader.get(sample), Node::Sample { unit, .. } if coordinates(unit) == 0) =>
            {
                shader.set(value, Node::Constant(0));
            }
            _ => {}
        }
    }
}
