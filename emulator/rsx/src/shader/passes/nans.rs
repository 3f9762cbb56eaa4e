//! Drops the canonicalisation of NaNs whose bits nothing looks at, which is nearly all of them.

use super::{Context, rewrite};
use crate::{
    lanes::Op::{self, *},
    shader::ir::{Node, Shader},
};

pub fn elide(shader: &mut Shader, context: &mut Context) {
    let exact_exports = context.interface.exact_exports;
    // A marked value is one whose bits can be seen.
    context.marks.sweep(shader, |marks, value, node| {
        let seen = marks.has(value);
        match node {
            Node::Export { value, .. } if exact_exports => marks.mark(value),
            Node::Export { .. } | Node::Triple(_) | Node::Texel { .. } | Node::IndexedUniform { .. } => {}
            Node::Apply(Select, [mask, ..]) if !seen => marks.mark(mask),
            Node::Apply(WriteLow | WriteHigh, [word, ..]) if seen => marks.mark(word),
            Node::Apply(WriteLow | WriteHigh, _) => {}
            Node::Apply(op, _) if takes_numbers(op) || (moves_bits(op) && !seen) => {}
            Node::Copy(_) | Node::Join { .. } | Node::Phi { .. } if !seen => {}
            _ => node.for_each_operand(|operand| marks.mark(operand)),
        }
    });
    rewrite(shader, |_, value, node| match node {
        Node::Apply(Quiet, [operand, ..]) if !context.marks.has(value) => Some(Node::Copy(operand)),
        _ => None,
    });
}

/// Whether one NaN is as good an operand as another, given that a `Quiet` follows any NaN result.
fn takes_numbers(op: Op) -> bool {
    matches!(op, FloatAdd | FloatSub | FloatMul | FloatDiv | Sqrt | Floor | FloatLess | FloatLessEqual | FloatEqual)
        || matches!(
            op,
            Quiet | Saturate | FloatMin | FloatMax | CutToHalf | ClampToOne | ClampToTwo | Exp2 | Log2 | Sin | Cos
        )
}

fn moves_bits(op: Op) -> bool {
    matches!(op, Abs | Negate | NegateAbs | Lesser | Greater | Left | Right | Top | Bottom)
}
