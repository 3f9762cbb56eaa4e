//! Compiles a stage with its program into one function of SIMD code, and runs either kind of stage.

mod host;
mod planted;
mod program;
mod routine;
mod vector;

pub use planted::Planted;
pub use routine::{Routine, Routines, Runner};

use cellrig_jit::{Ir, Level, Recipe};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

use crate::{
    shader::{
        Declined, Interface, Observer, Recompiler, fragment_code,
        ir::{Node, Shader},
        program::{Malformed, Program},
        vertex_code::VertexCode,
    },
    stage::keys::{FragmentKey, VertexKey},
};

const ENTRY: &str = "stage";
/// Each lookup is hundreds of instructions, so this bounds LLVM's time and memory.
const MAX_LOOKUPS: usize = 128;

thread_local! {
    static RECOMPILER: RefCell<Recompiler> = RefCell::default();
}

/// Microcode and the state that it is specialised on: a unit of the cache.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ShaderUnit {
    Vertex(VertexCode, VertexKey),
    Fragment(Vec<[u32; 4]>, FragmentKey),
}

impl ShaderUnit {
    fn decode(&self) -> Result<(Program, Interface), Malformed> {
        Ok(match self {
            Self::Vertex(code, key) => (code.decode()?, key.interface()),
            Self::Fragment(code, key) => (fragment_code::decode(code)?, key.interface()),
        })
    }

    /// The shader after each stage of the recompiler, as text.
    pub fn explain(&self) -> String {
        self.describe(|_| true)
    }

    /// The decoded program. Making it also runs the verifier after every pass.
    pub fn verified_listing(&self) -> String {
        self.describe(|stage| stage == "decode")
    }

    fn describe(&self, wanted: fn(&str) -> bool) -> String {
        let mut text = format!("{} program\n", self.label());
        let mut show = |name: &str, stage: &dyn std::fmt::Display| {
            text.extend(wanted(name).then(|| format!("after {name}:\n{stage}")))
        };
        let problem = match self.decode() {
            Ok((program, interface)) => optimised(&program, &interface, Some(&mut show), |_| ())
                .err()
                .map(|why| format!("interpreted: {why}\n")),
            Err(malformed) => Some(format!("{malformed}\n")),
        };
        text + &problem.unwrap_or_default()
    }

    /// Runs the recompiler as far as LLVM in pools of its own, and gives the number of nodes that it made.
    /// `None` if the program is malformed or left to the interpreter.
    pub fn count_nodes(&self) -> Option<usize> {
        let (program, interface) = self.decode().ok()?;
        Recompiler::default().optimise(&program, &interface, None).ok().map(|shader| shader.values().len())
    }
}

fn optimised<T>(
    program: &Program,
    interface: &Interface,
    observer: Option<Observer>,
    using: impl FnOnce(&Shader) -> T,
) -> Result<T, Declined> {
    RECOMPILER.with_borrow_mut(|recompiler| {
        let shader = recompiler.optimise(program, interface, observer)?;
        let lookups = shader.nodes().filter(|(_, node)| matches!(node, Node::Sample { .. })).count();
        if lookups > MAX_LOOKUPS { Err(Declined::TooLong) } else { Ok(using(shader)) }
    })
}

impl Recipe for ShaderUnit {
    const KIND: &'static str = "shader";

    fn label(&self) -> String {
        if matches!(self, Self::Vertex(..)) { "vertex" } else { "fragment" }.into()
    }

    fn level(&self) -> Level {
        Level::Optimized("function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),adce)")
    }

    /// A unit that cannot be compiled is never asked for, and would be left empty.
    fn build(&self, ir: Ir<'_>) {
        let Ok((program, interface)) = self.decode() else { return };
        _ = optimised(&program, &interface, None, |shader| match self {
            Self::Vertex(_, key) => host::vertex_function(ir, key, shader),
            Self::Fragment(_, key) => host::fragment_function(ir, key, shader),
        });
    }
}
