//! Checks the rules that every pass relies on and must keep.

use std::ops::Range;

use crate::shader::ir::{Node, Shader, Value};

/// Names the first node that breaks a rule.
pub fn verify(shader: &Shader) -> Result<(), String> {
    let mut verifier =
        Verifier { shader, guard: None, closed_guards: Vec::new(), loops: Vec::new(), heading: Node::Removed };
    for (value, node) in shader.nodes() {
        verifier.check(value, node).map_err(|problem| format!("%{value} = {node:?} {problem}"))?;
    }
    if verifier.guard.is_some() || !verifier.loops.is_empty() {
        return Err("a guard or loop never ends".into());
    }
    Ok(())
}

struct Verifier<'a> {
    shader: &'a Shader,
    guard: Option<Value>,
    closed_guards: Vec<Range<Value>>,
    /// For each open loop, the values that its phis take when it repeats.
    loops: Vec<Vec<Value>>,
    /// The latest node that is neither a phi nor what a phi may have become.
    heading: Node,
}

impl Verifier<'_> {
    fn check(&mut self, value: Value, node: Node) -> Result<(), &'static str> {
        match node {
            Node::Guard(_) | Node::Loop | Node::EndLoop(_) | Node::Export { .. } if self.guard.is_some() => {
                return Err("is inside a guard");
            }
            Node::Guard(_) => self.guard = Some(value),
            Node::EndGuard => self.closed_guards.push(self.guard.take().ok_or("ends no guard")?..value),
            Node::Loop => self.loops.push(Vec::new()),
            Node::EndLoop(_) => {
                self.loops.pop().ok_or("ends no loop")?.into_iter().try_for_each(|again| self.usable(again, value))?
            }
            Node::Phi { first, again } => {
                self.loops
                    .last_mut()
                    .filter(|_| self.heading == Node::Loop)
                    .ok_or("does not follow a loop's start")?
                    .push(again);
                return self.usable(first, value);
            }
            Node::Join { inside, skipped } => {
                let guard = self
                    .closed_guards
                    .pop()
                    .filter(|_| self.heading == Node::EndGuard)
                    .ok_or("does not follow a guard")?;
                let result = self.usable(inside, guard.end).and(self.usable(skipped, guard.start));
                self.closed_guards.push(guard);
                return result;
            }
            Node::Sample { .. }
                if value < 3 || (value - 3..value).any(|at| !matches!(self.shader.get(at), Node::Triple(_))) =>
            {
                return Err("lacks its operands");
            }
            Node::Texel { sample, .. } if sample < value && matches!(self.shader.get(sample), Node::Sample { .. }) => {
                return Ok(());
            }
            _ => {}
        }
        if !matches!(node, Node::Removed | Node::Copy(_) | Node::Constant(_)) {
            self.heading = node;
        }
        let mut result = Ok(());
        node.for_each_operand(|operand| result = result.and(self.usable(operand, value)));
        result
    }

    fn usable(&self, operand: Value, at: Value) -> Result<(), &'static str> {
        if !self.shader.values().contains(&operand) {
            return Err("uses a value that does not exist");
        }
        let guard = self.closed_guards.get(self.closed_guards.partition_point(|guard| guard.end <= operand));
        match self.shader.get(operand) {
            Node::Constant(_) => Ok(()),
            _ if operand >= at => Err("uses a later value"),
            _ if guard.is_some_and(|guard| guard.contains(&operand)) => {
                Err("uses a value that a guard may have skipped")
            }
            Node::Input(_) | Node::Uniform(_) | Node::IndexedUniform { .. } | Node::Texel { .. } => Ok(()),
            Node::Copy(_) | Node::Apply(..) | Node::Join { .. } | Node::Phi { .. } => Ok(()),
            _ => Err("uses a node that gives no value"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(nodes: &[Node]) -> String {
        let mut shader = Shader::default();
        nodes.iter().for_each(|&node| _ = shader.push(node));
        verify(&shader).err().unwrap_or_default()
    }

    #[test]
    fn each_broken_rule_is_named() {
        let guarded = [Node::Input(0), Node::Guard(0), Node::Input(1), Node::EndGuard];
        assert_eq!(verdict(&[&guarded[..], &[Node::Join { inside: 2, skipped: 0 }]].concat()), "");
        assert!(verdict(&[&guarded[..], &[Node::Copy(2)]].concat()).contains("may have skipped"));
        assert!(verdict(&[Node::Copy(1), Node::Input(0)]).contains("later value"));
        assert!(verdict(&[Node::Removed, Node::Copy(0)]).contains("gives no value"));
        assert!(verdict(&[Node::Input(0), Node::Phi { first: 0, again: 0 }]).contains("loop's start"));
        assert!(verdict(&[Node::Loop]).contains("never ends"));
    }
}
