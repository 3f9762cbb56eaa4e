//! The vertex stage: runs the program on sixteen vertices and projects them.

use std::array::from_fn;

use super::{
    Bindings, Host, Region,
    keys::VertexKey,
    layout::{GUARD_BAND, SUBPIXEL_BITS, VertexUniforms, slot, word, words_in},
};
use crate::{
    bits::ones,
    lanes::{Float, Int},
    shader::semantics::BRANCH_LIMIT,
};

/// The planes hold the inputs before, and the shaded vertices after.
pub fn shade<H: Host>(host: &H, key: &VertexKey) {
    let needed = host.program_inputs();
    let exports = host.run_program(&Bindings {
        host,
        inputs: from_fn(|slot| if needed >> slot & 1 != 0 { host.load(slot) } else { host.constant(0) }.0),
        samplers: &key.samplers,
        constants_at: words_in::<VertexUniforms>(),
        details_at: word!(VertexUniforms, details),
    });
    host.report_runaway(Int(exports[1]).equal(BRANCH_LIMIT));

    let registers = exports[2..].as_chunks::<4>().0;
    for (result, values) in ones(key.results | 1).zip(registers) {
        let first = slot::of_result(key.results, result).unwrap_or(slot::POSITION);
        for (slot, value) in (first..).zip(values.map(Float)) {
            host.store(slot, if VertexKey::is_colour(result) { value.saturate() } else { value }.bits());
        }
    }

    let position = registers[0].map(Float);
    let inverse_w = position[3].reciprocal();
    let [x, y, z] = from_fn(|axis| {
        let scale = host.float(Region::Uniforms, word!(VertexUniforms, scale) + axis);
        position[axis] * inverse_w * scale + host.float(Region::Uniforms, word!(VertexUniforms, offset) + axis)
    });
    let projected = inverse_w.greater(0.0) & x.abs().less(GUARD_BAND) & y.abs().less(GUARD_BAND);
    let fixed = |pixels: Float<H::Lanes>| (projected.choose(pixels, 0.0) * (1 << SUBPIXEL_BITS) as f32).round();
    for (slot, value) in
        (slot::SCREEN..).zip([projected.select(fixed(x), slot::UNPROJECTED), fixed(y), z.bits(), inverse_w.bits()])
    {
        host.store(slot, value);
    }
}
