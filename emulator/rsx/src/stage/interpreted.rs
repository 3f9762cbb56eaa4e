//! Runs a stage at once, with the microcode interpreter as its program.

use std::cell::{Cell, RefCell};

use super::{
    Host, Region,
    fragment::{self, LANE_OFFSETS},
    keys::{FragmentKey, VertexKey},
    layout::{PLANE_BLOCKS, Primitive, TILE_BLOCKS, words_of},
    vertex,
};
use crate::{
    lanes::{Int, LANES, Native},
    shader::{Interface, Interpreter, TEXTURE_UNITS, program::Program, semantics::Environment},
};

/// What a stage reads during one draw.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub uniforms: &'a [u32],
    pub textures: [&'a [u32]; TEXTURE_UNITS],
    pub vertices: &'a [u32],
}

/// Set in what a stage returns if a program ran away. The other bits count the pixels that passed.
pub const RUNAWAY: u32 = 1 << 31;

/// A stage for one draw, on one thread.
pub struct Interpreted<'a> {
    input_slots: u64,
    inputs: Inputs<'a>,
    interpreter: RefCell<Interpreter<'a>>,
}

/// One group of vertices or block of pixels.
struct Run<'a, 'stage> {
    stage: &'a Interpreted<'stage>,
    primitive: Option<&'a Primitive>,
    planes: &'a [Cell<Native>],
    plane_stride: usize,
    outcome: &'a Cell<u32>,
}

impl<'a> Interpreted<'a> {
    pub fn new(program: &'a Program, interface: &'a Interface, inputs: Inputs<'a>) -> Self {
        Self {
            input_slots: program.input_slots,
            inputs,
            interpreter: RefCell::new(Interpreter::new(program, interface)),
        }
    }

    pub fn shade_vertices(&self, key: &VertexKey, planes: &mut [Native]) -> u32 {
        let (planes, outcome) = (Cell::from_mut(planes).as_slice_of_cells(), &Cell::new(0));
        vertex::shade(&Run { stage: self, primitive: None, planes, plane_stride: 1, outcome }, key);
        outcome.get()
    }

    pub fn shade_primitive(&self, key: &FragmentKey, primitive: &Primitive, tile: &mut [Native]) -> u32 {
        let (tile, outcome) = (Cell::from_mut(tile).as_slice_of_cells(), &Cell::new(0));
        let [left, top, right, bottom] = primitive.bounds;
        for (x, y) in (top / 4..bottom.div_ceil(4)).flat_map(|y| (left / 4..right.div_ceil(4)).map(move |x| (x, y))) {
            let planes = &tile[y as usize * TILE_BLOCKS + x as usize..];
            let run = Run { stage: self, primitive: Some(primitive), planes, plane_stride: PLANE_BLOCKS, outcome };
            fragment::shade(&run, key, [Int(Native(LANE_OFFSETS[0])) + 4 * x, Int(Native(LANE_OFFSETS[1])) + 4 * y]);
            if outcome.get() & RUNAWAY != 0 {
                break;
            }
        }
        outcome.get()
    }
}

impl Run<'_, '_> {
    fn words(&self, region: Region) -> &[u32] {
        let primitive = || self.primitive.expect("only the fragment stage reads a primitive");
        match region {
            Region::Uniforms => self.stage.inputs.uniforms,
            Region::Primitive => words_of(primitive()),
            Region::Corner(corner) => &self.stage.inputs.vertices[primitive().corners[corner] as usize..],
            Region::Texture(unit) => self.stage.inputs.textures[unit],
        }
    }
}

impl Host for Run<'_, '_> {
    type Lanes = Native;

    fn constant(&self, bits: u32) -> Int<Native> {
        Int(Native::splat(bits))
    }

    fn word(&self, region: Region, index: usize) -> Int<Native> {
        self.constant(self.words(region)[if matches!(region, Region::Corner(_)) { index * LANES } else { index }])
    }

    fn lookup(&self, region: Region, start: usize, indices: Int<Native>) -> Int<Native> {
        self.gather(region, indices + start as u32)
    }

    fn gather_pairs(&self, region: Region, indices: Int<Native>) -> [Int<Native>; 2] {
        [self.gather(region, indices), self.gather(region, indices + 1)]
    }

    fn gather(&self, region: Region, indices: Int<Native>) -> Int<Native> {
        let words = self.words(region);
        Int(Native(indices.0.0.map(|index| words[index as usize])))
    }

    fn load(&self, plane: usize) -> Int<Native> {
        Int(self.planes[plane * self.plane_stride].get())
    }

    fn store(&self, plane: usize, value: Int<Native>) {
        self.planes[plane * self.plane_stride].set(value.0);
    }

    fn need(&self, mask: Int<Native>) -> Option<()> {
        mask.0.any().then_some(())
    }

    fn repeat<const N: usize>(
        &self,
        mut state: [Native; N],
        wanted: impl Fn([Native; N]) -> Int<Native>,
        body: impl Fn([Native; N]) -> [Native; N],
    ) -> [Native; N] {
        while wanted(state).0.any() {
            state = body(state);
        }
        state
    }

    fn count(&self, mask: Int<Native>) {
        self.outcome.update(|outcome| outcome + mask.0.0.iter().map(|lane| lane >> 31).sum::<u32>());
    }

    fn report_runaway(&self, mask: Int<Native>) {
        self.outcome.update(|outcome| outcome | if mask.0.any() { RUNAWAY } else { 0 });
    }

    fn program_inputs(&self) -> u64 {
        self.stage.input_slots
    }

    fn run_program(&self, environment: &dyn Environment<Native>) -> Vec<Native> {
        self.stage.interpreter.borrow_mut().run(environment)
    }
}
