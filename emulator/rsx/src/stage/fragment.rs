//! The fragment stage: everything that happens to one 4x4 block of one primitive.

use std::array::from_fn;

use super::{
    Bindings, Host, Region, depth,
    keys::{Comparison, FogCurve, FragmentKey, VertexKey},
    layout::{FragmentUniforms, Primitive, input, result, slot, word, words_in},
    output,
};
use crate::{
    lanes::{Float, Int, LANES, Op, math},
    shader::semantics::BRANCH_LIMIT,
};

/// Each lane's x and y in its block.
pub const LANE_OFFSETS: [[u32; LANES]; 2] =
    [[0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3], [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3]];

/// `position` is each lane's pixel in the tile.
pub fn shade<H: Host>(host: &H, key: &FragmentKey, position: [Int<H::Lanes>; 2]) -> Option<()> {
    let primitive = |index| host.word(Region::Primitive, index);
    let edges: [_; 3] = from_fn(|edge| {
        let [start, step_x, step_y] = from_fn(|part| primitive(word!(Primitive, edges) + 3 * edge + part));
        start + step_x * position[0] + step_y * position[1]
    });
    let [across, down] = from_fn(|axis| {
        let [low, high] = [0, 2].map(|side| primitive(word!(Primitive, bounds) + side + axis));
        (position[axis] - low).less_unsigned(high - low)
    });
    let mut alive = !(edges[0] | edges[1] | edges[2]).less(0) & across & down;
    host.need(alive)?;

    let block = Block::new(host, key, position);
    alive = block.discard_early(alive);
    let back_facing = primitive(word!(Primitive, back_facing));
    let test = |depth| key.depth.as_ref().map(|key| depth::Test::new(host, key, depth, back_facing));
    let early = if key.exports_depth { None } else { test(block.clamped_depth()) };
    // Depth and stencil are written last, since the program can still kill a pixel.
    host.need(early.as_ref().map_or(alive, |test| test.matters(alive)))?;

    let needed = host.program_inputs();
    let exports = host.run_program(&Bindings {
        host,
        inputs: from_fn(|slot| if needed >> slot & 1 != 0 { block.input(slot / 4, slot % 4).0 } else { alive.0 }),
        samplers: &key.samplers,
        constants_at: words_in::<FragmentUniforms>(),
        details_at: word!(FragmentUniforms, details),
    });
    host.report_runaway(alive & Int(exports[1]).equal(BRANCH_LIMIT));
    if key.kills {
        alive = alive & !Int(exports[0]);
    }
    let (colours, exported_depth) = exports[2..].as_chunks::<4>();
    let colour = |target: usize| {
        let mut colour = colours[target].map(Float);
        if key.smooth {
            let inside = |edge: usize| {
                let scale = host.float(Region::Primitive, word!(Primitive, smoothing) + edge);
                scale.equal(0.0).choose(1.0, (edges[edge].to_float() * scale).saturate())
            };
            colour[3] = (colour[3] * inside(0) * inside(1) * inside(2)).map(Op::Quiet);
        }
        colour
    };
    alive = block.test_alpha(alive, colour(0)[3]);
    if let Some(test) = exported_depth.first().map_or(early, |&depth| test(Float(depth).saturate())) {
        alive = test.commit(alive);
    }
    if key.count_pixels {
        host.count(alive);
    }
    for (target, target_key) in key.targets.iter().enumerate() {
        if let Some(target_key) = target_key {
            output::write(host, key, target, target_key, colour(target), alive);
        }
    }
    Some(())
}

/// What is interpolated over a block.
struct Block<'a, H: Host> {
    host: &'a H,
    key: &'a FragmentKey,
    /// On the surface.
    pixel: [Int<H::Lanes>; 2],
    depth: Float<H::Lanes>,
    inverse_w: Float<H::Lanes>,
    w: Float<H::Lanes>,
    weights: [Float<H::Lanes>; 2],
}

impl<'a, H: Host> Block<'a, H> {
    fn new(host: &'a H, key: &'a FragmentKey, position: [Int<H::Lanes>; 2]) -> Self {
        let [x, y] =
            from_fn(|axis| (position[axis] - host.word(Region::Primitive, word!(Primitive, anchor) + axis)).to_float());
        let [depth, inverse_w, first, second] = from_fn(|plane| {
            let [start, step_x, step_y] =
                from_fn(|part| host.float(Region::Primitive, word!(Primitive, planes) + 3 * plane + part));
            start + step_y * y + step_x * x
        });
        let w = inverse_w.reciprocal();
        let pixel = from_fn(|axis| position[axis] + host.word(Region::Primitive, word!(Primitive, origin) + axis));
        Self { host, key, pixel, depth, inverse_w, w, weights: [first * w, second * w] }
    }

    fn uniform(&self, index: usize) -> Float<H::Lanes> {
        self.host.float(Region::Uniforms, index)
    }

    fn clamped_depth(&self) -> Float<H::Lanes> {
        let [near, far] = from_fn(|end| self.uniform(word!(FragmentUniforms, depth_range) + end));
        self.depth.clamp(near, far)
    }

    /// Applies the depth range, the user clip planes and polygon stipple.
    fn discard_early(&self, mut alive: Int<H::Lanes>) -> Int<H::Lanes> {
        if !self.key.clamp_depth {
            alive = alive & self.clamped_depth().equal(self.depth);
        }
        for (plane, keeps_negative) in self.key.clip_planes.into_iter().enumerate() {
            if let Some(keeps_negative) = keeps_negative {
                let negative = self.varying(result::FOG + plane / 3, 1 + plane % 3).less(0.0);
                alive = alive & if keeps_negative { negative } else { !negative };
            }
        }
        if self.key.stipple {
            let [x, y] = from_fn(|axis| self.window(axis).clamp(-GUARD, GUARD).floor().round() & 31);
            let row = self.host.gather(Region::Uniforms, y + word!(FragmentUniforms, stipple) as u32);
            alive = alive & (row << x).less(0);
        }
        alive
    }

    fn test_alpha(&self, mut alive: Int<H::Lanes>, alpha: Float<H::Lanes>) -> Int<H::Lanes> {
        if self.key.alpha_test != Comparison::ALWAYS {
            let reference = self.host.word(Region::Uniforms, word!(FragmentUniforms, alpha_reference));
            alive = alive
                & match self.key.format.is_float() {
                    true => self.key.alpha_test.floats(alpha, Float(reference.0)),
                    false => self.key.alpha_test.integers(alpha.to_level(), reference),
                };
        }
        if self.key.alpha_to_coverage {
            let [x, y] = self.pixel.map(|coordinate| coordinate & 1);
            alive = alive & (alpha * 4.0 - 0.5).greater((((x ^ y) << 1) | y).to_float());
        }
        alive
    }

    fn window(&self, axis: usize) -> Float<H::Lanes> {
        let [scale, offset] = from_fn(|part| self.uniform(word!(FragmentUniforms, window) + 2 * axis + part));
        self.pixel[axis].to_float() * scale + offset
    }

    /// A result that the vertex stage did not keep reads (0, 0, 0, 1).
    fn corner(&self, corner: usize, result: usize, component: usize) -> Float<H::Lanes> {
        match slot::of_result(self.key.results, result) {
            Some(slot) => self.host.float(Region::Corner(corner), slot + component),
            None => self.depth.constant(if component == 3 { 1.0 } else { 0.0 }),
        }
    }

    fn varying(&self, result: usize, component: usize) -> Float<H::Lanes> {
        let first = self.corner(0, result, component);
        if slot::of_result(self.key.results, result).is_none() {
            return first;
        }
        let [second, third] =
            from_fn(|other| (self.corner(other + 1, result, component) - first) * self.weights[other]);
        if VertexKey::is_colour(result) {
            first + second + third
        } else {
            math::sum_towards_zero(first, second + third)
        }
    }

    fn input(&self, register: usize, component: usize) -> Float<H::Lanes> {
        let constant = |value| self.depth.constant(value);
        let back_facing = || self.host.word(Region::Primitive, word!(Primitive, back_facing));
        match (register, component) {
            (input::POSITION, 0 | 1) => self.window(component),
            (input::POSITION, 2) => self.clamped_depth(),
            (input::POSITION, _) => self.inverse_w,
            (input::COLOURS..input::FOG, _) => {
                let side = |first: usize| match self.key.flat {
                    true => self.corner(3, first + register - input::COLOURS, component),
                    false => self.varying(first + register - input::COLOURS, component),
                };
                let front = side(result::COLOURS);
                if self.key.two_sided { back_facing().choose(side(result::BACK_COLOURS), front) } else { front }
            }
            (input::FOG, 0) => self.varying(result::FOG, 0),
            (input::FOG, 1) => self.fog(),
            (input::TEXTURE_COORDINATES..input::FACING, _) => {
                let index = register - input::TEXTURE_COORDINATES;
                match (
                    self.key.sprite_coordinates >> index & 1 != 0,
                    self.key.planar_coordinates >> index & 1 != 0,
                    component,
                ) {
                    // A point's corners are all one vertex, so its weights are free to run across it.
                    (true, _, 0 | 1) => self.weights[component],
                    (true, _, 3) => constant(1.0),
                    (true, ..) | (_, true, 2) => constant(0.0),
                    (_, true, 3) => self.w,
                    _ => self.varying(result::of_texture_coordinate(index), component),
                }
            }
            (input::FACING, _) => back_facing().choose(-1.0, 1.0),
            _ => constant(0.0),
        }
    }

    /// The hardware's curves are tables whose ends are where an 8-bit factor reaches zero.
    fn fog(&self) -> Float<H::Lanes> {
        let (curve, magnitude) = self.key.fog;
        let distance = self.varying(result::FOG, 0);
        let [bias, scale] = from_fn(|part| self.uniform(word!(FragmentUniforms, fog) + part));
        let place = if magnitude { distance.abs() } else { distance } * scale + bias;
        match curve {
            FogCurve::Linear => place - 1.0,
            FogCurve::Exponential => ((place - 1.5) * 16.0).map(Op::Exp2),
            FogCurve::Squared => ((place - 1.5) * (place - 1.5) * -32.0).map(Op::Exp2),
        }
        .saturate()
    }
}

const GUARD: f32 = 2.0 * super::layout::GUARD_BAND;
