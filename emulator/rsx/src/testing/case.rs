//! A draw with generated programs, state and data.

use std::array::from_fn;

use super::{
    Channel, Random,
    programs::{fragment_program, vertex_program},
};
use crate::method::*;

const SIDE: u32 = 16;
pub const PITCH: u32 = 16 * SIDE;
/// Offsets into local memory.
pub const SURFACE_SIZE: u32 = PITCH * SIDE;
pub const DEPTH: u32 = 4 * SURFACE_SIZE;
const PROGRAM: u32 = 0x1_0000;
const VERTICES: u32 = 0x2_0000;
const TEXELS: u32 = 0x3_0000;
const VERTEX_COUNT: u32 = 18;

/// Two programs. The seed also gives the state and the data that they run on.
#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    pub vertex: Vec<[u32; 4]>,
    pub fragment: Vec<[u32; 4]>,
}

impl Case {
    pub fn generate(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        Self { seed, vertex: vertex_program(random), fragment: fragment_program(random) }
    }

    /// Each instruction once for each vertex or pixel of the surface.
    pub fn work(&self) -> u64 {
        (self.vertex.len() as u32 * VERTEX_COUNT + self.fragment.len() as u32 * SIDE * SIDE).into()
    }

    /// Sets up everything and draws.
    pub fn submit(&self, channel: &mut Channel) {
        let random = &mut Random::new(!self.seed);
        let mut words = |count: u32, make: fn(&mut Random) -> u32| (0..count).map(|_| make(random)).collect::<Vec<_>>();
        channel.store(0, &words((DEPTH + SURFACE_SIZE) / 4, Random::word));
        channel.store(TEXELS, &words(0x8000, Random::number));
        channel.set(CONSTANT_LOAD, &[vec![0], words(32, Random::number)].concat());
        channel.set_floats(CONSTANT_LOAD, &[f32::from_bits(8), 1.0, 1.0, 1.0, 1.0, -6.0, -6.0, -6.0, -6.0]);
        let vertex = |word: u32| match word % 16 {
            0..2 => (3.0 * random.unit()).to_bits(),
            2 => random.unit().to_bits(),
            3 => (1.2 + 1.3 * random.unit()).to_bits(),
            _ => (2.0 * random.unit()).to_bits(),
        };
        channel.store(VERTICES, &(0..16 * VERTEX_COUNT).map(vertex).collect::<Vec<_>>());
        channel.float_arrays(VERTICES, &[(0, 4), (1, 4), (2, 4), (3, 4)]);
        channel.vertex_program(&self.vertex);
        channel.fragment_program(PROGRAM, &self.fragment);
        let format =
            if random.below(2) == 0 { 12 } else { random.pick(&[1, 2, 3, 4, 5, 8, 9, 10, 11, 13, 14, 15, 16]) };
        channel.surfaces(format | random.pick(&[0x120, 0x140, 0x140]), [SIDE; 2], PITCH, 0, DEPTH);
        for (index, [_, offset, pitch]) in (0..).zip(COLOUR_SURFACES) {
            channel.set(offset, &[index * SURFACE_SIZE]);
            channel.set(pitch, &[PITCH]);
        }
        textures(random, channel);
        fixed_state(random, channel);
        channel.draw(random.pick(&[5, 5, 5, 6, 8, 4, 1]), DRAW_ARRAYS, VERTEX_COUNT);
        channel.set(GET_REPORT, &[1 << 24]);
    }
}

fn textures(random: &mut Random, channel: &mut Channel) {
    for unit in 0..2 {
        let format =
            random.pick(&[1, 3, 4, 5, 5, 5, 6, 8, 11, 13, 16, 18, 21, 25, 26, 27, 31]) | random.sometimes(2, 0x60);
        let layout = (1 + random.below(4)) << 16 | format << 8 | random.pick(&[0x10, 0x20, 0x20, 0x24, 0x30]) | 9;
        let wrap = from_fn::<_, 3, _>(|axis| (1 + random.below(8)) << (8 * axis)).iter().sum::<u32>()
            | random.sometimes(4, 0x70f0_1000);
        let control = u32::from(random.below(8) > 0) << 31 | 0x6_0000 | random.sometimes(4, 0xff8_0070);
        let filter = (1 + random.below(2)) << 24 | (1 + random.below(6)) << 16 | random.sometimes(4, 0xf000_1fff);
        let size = (1 + random.below(8)) << 16 | (1 + random.below(8));
        channel.set(
            TEXTURES + 32 * unit,
            &[TEXELS, layout, wrap, control, 0xaae4 ^ random.sometimes(4, 0x1_ffff), filter, size, random.word()],
        );
        channel.set(TEXTURE_PITCHES + 4 * unit, &[4 << 20 | 128]);
        channel.set(VERTEX_TEXTURES + 32 * unit, &[TEXELS, 0x2_3b21, wrap, control, 128, 0, size, random.word()]);
    }
}

fn fixed_state(random: &mut Random, channel: &mut Channel) {
    const FACTORS: [u32; 15] =
        [0, 1, 0x300, 0x301, 0x302, 0x303, 0x304, 0x305, 0x306, 0x307, 0x308, 0x8001, 0x8002, 0x8003, 0x8004];
    const EQUATIONS: [u32; 7] = [0x8006, 0x8007, 0x8008, 0x800a, 0x800b, 0xf005, 0xf006];
    const ACTIONS: [u32; 8] = [0, 0x1e00, 0x1e01, 0x1e02, 0x1e03, 0x150a, 0x8507, 0x8508];
    let switches = [
        ALPHA_TEST,
        DEPTH_TEST,
        DEPTH_BOUNDS_TEST,
        LOGIC,
        TWO_SIDED,
        POLYGON_STIPPLE,
        LINE_SMOOTH,
        POLYGON_SMOOTH,
        SRGB,
    ];
    switches.into_iter().for_each(|method| channel.set(method, &[random.sometimes(3, 1)]));
    [ALPHA_FUNCTION, DEPTH_FUNCTION].into_iter().for_each(|method| channel.set(method, &[0x201 + random.below(7)]));
    [ALPHA_REFERENCE, BLEND_COLOUR_2, BRANCH_BITS, BLEND_TARGETS]
        .into_iter()
        .for_each(|method| channel.set(method, &[random.word()]));
    let [source, target, equation] =
        [&FACTORS[..], &FACTORS, &EQUATIONS].map(|choices| random.pick(choices) << 16 | random.pick(choices));
    channel.set(
        BLEND,
        &[random.below(2), source, target, random.word(), equation, 0x0101_0101 ^ random.sometimes(4, 0x0101_0101)],
    );
    for face in [STENCIL, BACK_STENCIL] {
        let [failed, hidden, passed] = from_fn(|_| random.pick(&ACTIONS));
        channel.set(
            face,
            &[
                random.sometimes(2, 1),
                random.word(),
                0x201 + random.below(7),
                random.word(),
                random.word(),
                failed,
                hidden,
                passed,
            ],
        );
    }
    channel.set(POLYGON_PATTERN, &from_fn::<_, 32, _>(|_| random.word()));
    channel.set_floats(FOG_PARAMETERS, &[1.5, random.unit()]);
    channel.set_floats(DEPTH_BOUNDS, &[0.1, 0.9]);
    channel.set_floats(POINT_SIZE, &[5.0]);
    for (method, word) in [
        (COLOUR_TARGETS, random.pick(&[1, 2, 0x13, 0x1f, 0x1f])),
        (COLOUR_MASK_TARGETS, 0xfff0 ^ random.sometimes(4, 0xfff0)),
        (LOGIC_OPERATION, 0x1500 + random.below(16)),
        (SHADE_MODE, 0x1d01 ^ random.sometimes(2, 1)),
        (FOG_MODE, 0x800 + random.below(5)),
        (CLIP_PLANES, random.sometimes(8, 0x10_0002)),
        (POINT_SPRITE, random.word() & 0xf01),
        (DEPTH_CONTROL, random.sometimes(2, 0x1000)),
        (DEPTH_CLIP_CONTROL, random.word() & 0x11),
        (FRAGMENT_CONTROL, 0x40 ^ random.sometimes(3, 0x42)),
        (COUNT_PIXELS, random.below(2)),
        (CLEAR_REPORT, 1),
    ] {
        channel.set(method, &[word]);
    }
}
