//! The recompiler's intermediate form: scalar SSA in one flat list, with markers for control flow.
//! A value is the index of the node that gives it. Passes rewrite nodes in place, so nothing moves.

use std::fmt;

use super::{Declined, program::Detail};
use crate::lanes::Op;

pub type Value = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Removed,
    /// Usable anywhere, even outside the guard that holds it.
    Constant(u32),
    Input(u32),
    Uniform(u32),
    IndexedUniform {
        index: Value,
        component: u32,
    },
    Copy(Value),
    /// Operands beyond the arity repeat the last.
    Apply(Op, [Value; 3]),
    /// Three operands of a `Sample`.
    Triple([Value; 3]),
    /// Its operands are the three `Triple`s before it.
    Sample {
        unit: u32,
        detail: Detail,
    },
    Texel {
        sample: Value,
        component: u32,
    },
    /// What lies between this and `EndGuard` is skipped if the mask is empty. Guards do not nest.
    Guard(Value),
    EndGuard,
    /// Follows `EndGuard`: a variable's value if the guarded code ran, and if not.
    Join {
        inside: Value,
        skipped: Value,
    },
    Loop,
    /// Follows `Loop`: a variable's value the first time round, and later.
    Phi {
        first: Value,
        again: Value,
    },
    /// Repeats unless the mask is empty.
    EndLoop(Value),
    Export {
        index: u32,
        value: Value,
    },
}

impl Node {
    /// The same node, with `change` applied to each operand.
    pub fn map(self, mut change: impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::IndexedUniform { index, component } => Self::IndexedUniform { index: change(index), component },
            Self::Copy(value) => Self::Copy(change(value)),
            Self::Apply(op, operands) => Self::Apply(op, operands.map(change)),
            Self::Triple(operands) => Self::Triple(operands.map(change)),
            Self::Texel { sample, component } => Self::Texel { sample: change(sample), component },
            Self::Guard(mask) => Self::Guard(change(mask)),
            Self::Join { inside, skipped } => Self::Join { inside: change(inside), skipped: change(skipped) },
            Self::Phi { first, again } => Self::Phi { first: change(first), again: change(again) },
            Self::EndLoop(mask) => Self::EndLoop(change(mask)),
            Self::Export { index, value } => Self::Export { index, value: change(value) },
            _ => self,
        }
    }

    pub fn for_each_operand(self, mut visit: impl FnMut(Value)) {
        self.map(|value| {
            visit(value);
            value
        });
    }
}

const VALUE_BITS: u32 = 19;
const VALUE_MASK: u32 = (1 << VALUE_BITS) - 1;
const FIRST_OP: u32 = 16;
const DETAILS: [Detail; 4] = [Detail::Implicit, Detail::Biased, Detail::Explicit, Detail::Gradients];

/// A node in eight bytes: a seven-bit tag and three fields.
fn pack(node: Node) -> u64 {
    let (tag, [a, b, c]) = match node {
        Node::Removed => (0, [0; 3]),
        Node::Constant(bits) => (1, [bits & 0xffff, bits >> 16, 0]),
        Node::Input(slot) => (2, [slot, 0, 0]),
        Node::Uniform(slot) => (3, [slot, 0, 0]),
        Node::IndexedUniform { index, component } => (4, [index, component, 0]),
        Node::Copy(value) => (5, [value, 0, 0]),
        Node::Triple(operands) => (6, operands),
        Node::Sample { unit, detail } => (7, [unit, detail as u32, 0]),
        Node::Texel { sample, component } => (8, [sample, component, 0]),
        Node::Guard(mask) => (9, [mask, 0, 0]),
        Node::EndGuard => (10, [0; 3]),
        Node::Join { inside, skipped } => (11, [inside, skipped, 0]),
        Node::Loop => (12, [0; 3]),
        Node::Phi { first, again } => (13, [first, again, 0]),
        Node::EndLoop(mask) => (14, [mask, 0, 0]),
        Node::Export { index, value } => (15, [index, value, 0]),
        Node::Apply(op, operands) => (FIRST_OP + op as u32, operands),
    };
    [c, b, a].into_iter().fold(tag.into(), |word, field| word << VALUE_BITS | u64::from(field & VALUE_MASK))
}

fn unpack(word: u64) -> Node {
    let [a, b, c] = [0, 1, 2].map(|field| (word >> (field * VALUE_BITS)) as u32 & VALUE_MASK);
    match (word >> (3 * VALUE_BITS)) as u32 {
        0 => Node::Removed,
        1 => Node::Constant(b << 16 | a),
        2 => Node::Input(a),
        3 => Node::Uniform(a),
        4 => Node::IndexedUniform { index: a, component: b },
        5 => Node::Copy(a),
        6 => Node::Triple([a, b, c]),
        7 => Node::Sample { unit: a, detail: DETAILS[b as usize] },
        8 => Node::Texel { sample: a, component: b },
        9 => Node::Guard(a),
        10 => Node::EndGuard,
        11 => Node::Join { inside: a, skipped: b },
        12 => Node::Loop,
        13 => Node::Phi { first: a, again: b },
        14 => Node::EndLoop(a),
        15 => Node::Export { index: a, value: b },
        tag => Node::Apply(Op::ALL[(tag - FIRST_OP) as usize], [a, b, c]),
    }
}

const CHUNK: usize = 2048;
/// With the passes' marks, this many nodes stay under 3.5 MiB.
const MAX_NODES: u32 = 208 * CHUNK as u32;

/// A shader's nodes. They come from a pool of chunks that the next shader reuses.
#[derive(Default)]
pub struct Shader {
    chunks: Vec<Box<[u64]>>,
    length: u32,
    /// Bit sets, filled in by passes: the texture units that are sampled and the input slots that are read.
    pub units: u16,
    pub inputs: u64,
    /// The value of each export.
    pub outputs: Vec<Value>,
}

impl Shader {
    pub fn clear(&mut self) {
        (self.length, self.units, self.inputs) = (0, 0, 0);
        self.outputs.clear();
    }

    pub fn values(&self) -> std::ops::Range<Value> {
        0..self.length
    }

    pub fn nodes(&self) -> impl Iterator<Item = (Value, Node)> {
        self.values().map(|value| (value, self.get(value)))
    }

    /// A full shader takes no more nodes, and fails [`Self::check_size`].
    pub fn push(&mut self, node: Node) -> Value {
        if self.length < MAX_NODES {
            if self.length as usize == self.chunks.len() * CHUNK {
                self.chunks.push(vec![0; CHUNK].into());
            }
            self.length += 1;
        }
        self.set(self.length - 1, node);
        self.length - 1
    }

    pub fn check_size(&self) -> Result<(), Declined> {
        if self.length < MAX_NODES { Ok(()) } else { Err(Declined::TooLong) }
    }

    pub fn get(&self, value: Value) -> Node {
        unpack(self.chunks[value as usize / CHUNK][value as usize % CHUNK])
    }

    pub fn set(&mut self, value: Value, node: Node) {
        self.chunks[value as usize / CHUNK][value as usize % CHUNK] = pack(node);
    }

    /// The value behind any copies.
    pub fn original(&self, mut value: Value) -> Value {
        while let Node::Copy(source) = self.get(value) {
            value = source;
        }
        value
    }

    pub fn definition(&self, value: Value) -> Node {
        self.get(self.original(value))
    }

    pub fn constant(&self, value: Value) -> Option<u32> {
        if let Node::Constant(bits) = self.definition(value) { Some(bits) } else { None }
    }
}

impl fmt::Display for Shader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut indent = 2;
        for (value, node) in self.nodes().filter(|(_, node)| *node != Node::Removed) {
            indent -= if matches!(node, Node::EndGuard | Node::EndLoop(_)) { 2 } else { 0 };
            write!(f, "{:indent$}", "")?;
            indent += if matches!(node, Node::Guard(_) | Node::Loop) { 2 } else { 0 };
            match node {
                Node::Guard(mask) => writeln!(f, "if any %{mask} {{"),
                Node::EndGuard => writeln!(f, "}}"),
                Node::Loop => writeln!(f, "loop {{"),
                Node::EndLoop(mask) => writeln!(f, "}} while any %{mask}"),
                Node::Export { index, value } => writeln!(f, "export {index}, %{value}"),
                Node::Constant(bits) => writeln!(f, "%{value} = {bits:#x} ({:?})", f32::from_bits(bits)),
                Node::Apply(op, operands) => {
                    let operands: Vec<_> = operands[..op.arity()].iter().map(|operand| format!("%{operand}")).collect();
                    writeln!(f, "%{value} = {op:?} {}", operands.join(", "))
                }
                _ => writeln!(f, "%{value} = {node:?}"),
            }?;
        }
        writeln!(f, "  textures {:#x}, inputs {:#x}, outputs {:?}", self.units, self.inputs, self.outputs)
    }
}
