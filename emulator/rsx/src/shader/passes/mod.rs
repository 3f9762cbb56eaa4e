//! The passes over SSA, in the order in which they run. Each is linear in the size of the shader.

mod constants;
mod copies;
mod dead_code;
mod identities;
mod interface;
mod nans;
mod resources;
mod verify;

pub use verify::verify;

use super::{
    Interface,
    ir::{Node, Shader, Value},
};

pub struct Pass {
    pub name: &'static str,
    pub run: fn(&mut Shader, &mut Context),
}

pub const PASSES: &[Pass] = &[
    Pass { name: "identity-removal", run: identities::remove },
    Pass { name: "copy-propagation", run: copies::propagate },
    Pass { name: "constant-propagation", run: constants::propagate },
    Pass { name: "resource-tracking", run: resources::track },
    Pass { name: "identity-removal", run: identities::remove },
    Pass { name: "nan-elision", run: nans::elide },
    Pass { name: "copy-propagation", run: copies::propagate },
    Pass { name: "dead-code", run: dead_code::remove },
    Pass { name: "interface-collection", run: interface::collect },
];

pub struct Context<'a> {
    pub interface: &'a Interface,
    pub marks: &'a mut Marks,
}

/// One bit for each value, for passes that work from uses back to definitions.
#[derive(Default)]
pub struct Marks {
    words: Vec<u64>,
    /// Values that a phi marked after the sweep had passed them.
    revisit: Vec<Value>,
    cursor: Value,
}

impl Marks {
    fn has(&self, value: Value) -> bool {
        self.words[value as usize / 64] >> (value % 64) & 1 != 0
    }

    fn mark(&mut self, value: Value) {
        if !self.has(value) {
            self.words[value as usize / 64] |= 1 << (value % 64);
            self.revisit.extend((value >= self.cursor).then_some(value));
        }
    }

    /// Visits every node from last to first, and again any that is marked after its turn.
    fn sweep(&mut self, shader: &Shader, visit: impl Fn(&mut Self, Value, Node)) {
        self.words.clear();
        self.words.resize(shader.values().len().div_ceil(64), 0);
        for value in shader.values().rev() {
            self.cursor = value;
            self.revisit.push(value);
            while let Some(value) = self.revisit.pop() {
                visit(self, value, shader.get(value));
            }
        }
    }
}

/// Replaces each node for which `rule` gives another, first to last.
fn rewrite(shader: &mut Shader, mut rule: impl FnMut(&Shader, Value, Node) -> Option<Node>) {
    for value in shader.values() {
        if let Some(node) = rule(shader, value, shader.get(value)) {
            shader.set(value, node);
        }
    }
}
