//! The work around a program, written once for the interpreter and for generated code: the vertex
//! stage, the fragment stage with its tests and blending, and texture sampling.
//!
//! A stage is a function of a *key*, the state that shapes its code. All other state reaches it as
//! words through a [`Host`].

mod blend;
pub mod depth;
pub mod fragment;
pub mod interpreted;
pub mod keys;
pub mod layout;
mod output;
mod sampler;
pub mod vertex;

use crate::{
    lanes::{Float, Int, Lanes},
    shader::{
        program::{Detail, VERTEX_CONSTANTS},
        semantics::{Environment, SAMPLE_OPERANDS},
    },
};
use keys::Samplers;

/// An array of words that a stage can read.
#[derive(Clone, Copy)]
pub enum Region {
    Uniforms,
    Primitive,
    /// The outputs of one of the primitive's vertices, by slot.
    Corner(usize),
    Texture(usize),
}

/// Runs a stage, or turns it into code.
pub trait Host {
    type Lanes: Lanes;

    fn constant(&self, bits: u32) -> Int<Self::Lanes>;
    /// One word in every lane.
    fn word(&self, region: Region, index: usize) -> Int<Self::Lanes>;
    /// The word at `start` plus each lane's index, which is below 16.
    fn lookup(&self, region: Region, start: usize, indices: Int<Self::Lanes>) -> Int<Self::Lanes>;
    /// For each lane the word at its index and the next. The caller keeps both in range.
    fn gather_pairs(&self, region: Region, indices: Int<Self::Lanes>) -> [Int<Self::Lanes>; 2];
    fn gather(&self, region: Region, indices: Int<Self::Lanes>) -> Int<Self::Lanes>;

    /// A plane is one word of a surface's pixels, or one slot of the vertices.
    fn load(&self, plane: usize) -> Int<Self::Lanes>;
    fn store(&self, plane: usize, value: Int<Self::Lanes>);

    /// Leaves the stage, by giving `None`, if the mask is empty.
    fn need(&self, mask: Int<Self::Lanes>) -> Option<()>;
    /// Applies `body` to `state` for as long as the mask that `wanted` finds in it has a lane.
    fn repeat<const N: usize>(
        &self,
        state: [Self::Lanes; N],
        wanted: impl Fn([Self::Lanes; N]) -> Int<Self::Lanes>,
        body: impl Fn([Self::Lanes; N]) -> [Self::Lanes; N],
    ) -> [Self::Lanes; N];

    /// Adds the mask's lanes to the number of pixels that passed.
    fn count(&self, mask: Int<Self::Lanes>);
    /// Faults the draw if the mask has a lane.
    fn report_runaway(&self, mask: Int<Self::Lanes>);

    /// The input slots that the program needs, as a bit set.
    fn program_inputs(&self) -> u64;
    /// Gives the program's exports.
    fn run_program(&self, environment: &dyn Environment<Self::Lanes>) -> Vec<Self::Lanes>;

    fn float(&self, region: Region, index: usize) -> Float<Self::Lanes> {
        Float(self.word(region, index).0)
    }
}

/// What a stage hands to its program.
struct Bindings<'a, H: Host> {
    host: &'a H,
    inputs: [H::Lanes; 64],
    samplers: &'a Samplers,
    /// Where these start among the uniforms.
    constants_at: usize,
    details_at: usize,
}

impl<H: Host> Environment<H::Lanes> for Bindings<'_, H> {
    fn input(&self, slot: usize) -> H::Lanes {
        self.inputs[slot]
    }

    fn uniform(&self, slot: usize) -> H::Lanes {
        self.host.word(Region::Uniforms, self.constants_at + slot).0
    }

    fn indexed_uniform(&self, index: H::Lanes, component: usize) -> H::Lanes {
        let wanted = Float(index);
        let index = wanted.clamp(0.0, (VERTEX_CONSTANTS - 1) as f32);
        let word = self.host.gather(Region::Uniforms, (index.round() << 2) + (self.constants_at + component) as u32);
        index.equal(wanted).select(word, 0).0
    }

    fn sample(&self, unit: usize, detail: Detail, operands: [H::Lanes; SAMPLE_OPERANDS]) -> [H::Lanes; 4] {
        let Some(key) = &self.samplers[unit] else { return [self.host.constant(0).0; 4] };
        let sampler = sampler::Sampler { host: self.host, key, unit, details_at: self.details_at + 3 * unit };
        sampler.sample(detail, operands.map(Float)).map(|channel| channel.0)
    }
}
