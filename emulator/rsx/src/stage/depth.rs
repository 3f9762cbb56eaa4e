//! The depth bounds, stencil and depth tests.

use std::array::from_fn;

use super::{
    Host, Region,
    keys::{DepthFormat, DepthKey, StencilAction, StencilFace},
    layout::{FragmentUniforms, word},
};
use crate::lanes::{Float, Int, Lanes, TRUE};

const PLANE: usize = 0;
/// The 16-bit float has a 4-bit exponent whose highest value is that of 1.0.
const SMALL_FLOAT_BIAS: u32 = 112 << 12;

impl DepthFormat {
    pub fn bits(self) -> u32 {
        if self.stencil { 24 } else { 16 }
    }

    /// Both float formats are unsigned, so every format orders as integers do.
    pub fn encode<L: Lanes>(self, depth: Float<L>) -> Int<L> {
        match (self.float, self.stencil) {
            (false, _) => depth.to_unsigned(self.bits()),
            (true, true) => depth.saturate().bits() >> 7,
            (true, false) => ((depth.saturate().bits() >> 11) - SMALL_FLOAT_BIAS).max(0),
        }
    }

    pub fn decode(self, stored: u32) -> f32 {
        match (self.float, self.stencil) {
            (false, _) => stored as f32 / ((1 << self.bits()) - 1) as f32,
            (true, true) => f32::from_bits(stored << 7),
            (true, false) if stored == 0 => 0.0,
            (true, false) => f32::from_bits((stored + SMALL_FLOAT_BIAS) << 11),
        }
    }
}

/// The tests' verdicts on a block, before anything is written.
pub struct Test<'a, H: Host> {
    host: &'a H,
    key: &'a DepthKey,
    back_facing: Int<H::Lanes>,
    old: Int<H::Lanes>,
    depth: Int<H::Lanes>,
    in_bounds: Int<H::Lanes>,
    stencil_passes: Int<H::Lanes>,
    depth_passes: Int<H::Lanes>,
}

impl<'a, H: Host> Test<'a, H> {
    pub fn new(host: &'a H, key: &'a DepthKey, depth: Float<H::Lanes>, back_facing: Int<H::Lanes>) -> Self {
        let (old, all) = (host.load(PLANE), host.constant(TRUE));
        let (old_depth, depth) = (if key.format.stencil { old >> 8 } else { old }, key.format.encode(depth));
        let depth_passes = key.test.integers(depth, old_depth);
        let mut test = Self { host, key, back_facing, old, depth, in_bounds: all, stencil_passes: all, depth_passes };
        if key.bounds {
            let [low, high] = from_fn(|end| host.word(Region::Uniforms, word!(FragmentUniforms, depth_bounds) + end));
            test.in_bounds = !(old_depth.less(low) | high.less(old_depth));
        }
        let passes = |face: &StencilFace, [reference, mask, _]: [Int<H::Lanes>; 3]| {
            face.test.integers(reference & mask, old & mask)
        };
        test.stencil_passes = test.by_face(passes).unwrap_or(all);
        test
    }

    fn by_face(&self, result: impl Fn(&StencilFace, [Int<H::Lanes>; 3]) -> Int<H::Lanes>) -> Option<Int<H::Lanes>> {
        let faces = self.key.stencil.as_ref()?;
        let values = |face: usize| {
            from_fn(|part| self.host.word(Region::Uniforms, word!(FragmentUniforms, stencil) + 3 * face + part))
        };
        Some(self.back_facing.select(result(&faces[1], values(1)), result(&faces[0], values(0))))
    }

    /// Those of `alive` that can change a surface.
    pub fn matters(&self, alive: Int<H::Lanes>) -> Int<H::Lanes> {
        let failing_writes =
            self.key.stencil.iter().flatten().any(|face| face.actions[..2] != [StencilAction::Keep; 2]);
        if failing_writes { alive & self.in_bounds } else { self.passing(alive) }
    }

    fn passing(&self, alive: Int<H::Lanes>) -> Int<H::Lanes> {
        alive & self.in_bounds & self.stencil_passes & self.depth_passes
    }

    /// Writes depth and stencil, and gives the pixels that passed.
    pub fn commit(&self, alive: Int<H::Lanes>) -> Int<H::Lanes> {
        let (passing, mut new) = (self.passing(alive), self.old);
        let updated = self.by_face(|face, [reference, _, writable]| {
            let [failed, hidden, passed] = face.actions.map(|action| act(action, self.old & 0xff, reference));
            self.stencil_passes.select(self.depth_passes.select(passed, hidden), failed).merge(writable, self.old)
        });
        if let Some(updated) = updated {
            new = (alive & self.in_bounds).select(updated, new);
        }
        if self.key.write {
            new = passing
                .select(if self.key.format.stencil { (self.depth << 8) | (new & 0xff) } else { self.depth }, new);
        }
        if self.key.writes() {
            self.host.store(PLANE, new);
        }
        passing
    }
}

impl DepthKey {
    pub fn writes(&self) -> bool {
        self.write || self.stencil.is_some()
    }
}

/// Only the low byte of the result counts.
fn act<L: Lanes>(action: StencilAction, stencil: Int<L>, reference: Int<L>) -> Int<L> {
    match action {
        StencilAction::Keep => stencil,
        StencilAction::Zero => stencil.constant(0),
        StencilAction::Replace => reference,
        StencilAction::Increment => (stencil + 1).min(0xff),
        StencilAction::Decrement => (stencil - 1).max(0),
        StencilAction::Invert => !stencil,
        StencilAction::IncrementWrap => stencil + 1,
        StencilAction::DecrementWrap => stencil - 1,
    }
}
