//! Vertex and fragment programs: decoding, the interpreter, and the recompiler as far as optimised SSA.
//! Knows nothing of LLVM, guest memory or the fixed stages around a program.

mod arithmetic;
mod flow;
pub mod fragment_code;
mod interpreter;
pub mod ir;
mod listing;
mod passes;
pub mod program;
mod recording;
pub mod semantics;
mod ssa;
mod structure;
pub mod vertex_code;

pub use interpreter::Interpreter;

use std::fmt::Display;

use ir::Shader;
use passes::{Context, Marks, PASSES};
use program::{Place, Program};

pub const TEXTURE_UNITS: usize = 16;

/// What a draw's state tells a program, and asks of it.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub branch_bits: u32,
    /// How many coordinates each unit's texture takes; zero where there is no texture.
    pub coordinates: [u8; TEXTURE_UNITS],
    /// The components that are wanted once the program ends.
    pub exports: Vec<(Place, u8)>,
    /// Whether the exports' bits are kept, and not only their values.
    pub exact_exports: bool,
}

/// Why a program is left to the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Declined {
    #[error("it is too long once its subroutines are inlined")]
    TooLong,
    #[error("its loops nest too deeply")]
    TooDeep,
}

/// Sees a shader after each stage, with that stage's name.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &dyn Display);

/// The pools that one shader after another is built in.
#[derive(Default)]
pub struct Recompiler {
    graph: flow::Graph,
    structure: structure::Structure,
    shader: Shader,
    marks: Marks,
}

impl Recompiler {
    /// # Panics
    /// If there is an observer and a pass breaks the verifier's rules.
    pub fn optimise(
        &mut self,
        program: &Program,
        interface: &Interface,
        mut observer: Option<Observer>,
    ) -> Result<&Shader, Declined> {
        let verifying = observer.is_some();
        let mut show = |name, stage: &dyn Display| observer.iter_mut().for_each(|observer| observer(name, stage));
        let verify = |name, shader: &Shader| {
            assert_eq!(if verifying { passes::verify(shader) } else { Ok(()) }, Ok(()), "after {name}")
        };
        show("decode", program);

        self.graph.build(program, interface.branch_bits)?;
        show("control-flow-graph", &self.graph);

        self.structure.build(&self.graph)?;
        show("structured-control-flow", &self.structure);

        ssa::build(&mut self.shader, program, interface, &self.graph, &self.structure);
        self.shader.check_size()?;
        show("ssa", &self.shader);
        verify("ssa", &self.shader);

        for pass in PASSES {
            (pass.run)(&mut self.shader, &mut Context { interface, marks: &mut self.marks });
            show(pass.name, &self.shader);
            verify(pass.name, &self.shader);
        }
        Ok(&self.shader)
    }
}
