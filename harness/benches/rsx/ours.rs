//! Draws the scenes through the RSX's command stream.

use anyhow::Result;
use cellrig_jit::Cache;
use cellrig_rsx::{
    Options,
    method::*,
    testing::{
        Channel,
        encode::{fragment, vertex},
    },
};
use std::sync::Arc;

use crate::scenes::*;

/// Offsets into local memory.
const DEPTH: u32 = 0x40_0000;
const PROGRAM: u32 = 0x80_0000;
const IMAGES: [u32; 2] = [0x100_0000, 0x180_0000];
const VERTICES: u32 = 0x200_0000;
const INDICES: u32 = 0x400_0000;

pub struct Rsx {
    channel: Channel,
    indices: u32,
}

impl Rsx {
    pub fn new(scene: &Scene, jobs: usize) -> Result<Self> {
        let mut channel =
            Channel::new(Options { cache: Some(Arc::new(Cache::new(None, "benchmark"))), jobs, planted: None })?;
        channel.surfaces(0x148, [WIDTH, HEIGHT], 4 * WIDTH, 0, DEPTH);
        channel.store(VERTICES, &scene.vertices.as_flattened().iter().map(|float| float.to_bits()).collect::<Vec<_>>());
        channel.store(INDICES, &scene.indices);
        channel.float_arrays(VERTICES, &[(0, 3), (1, 4)]);
        channel.set(INDEX_OFFSET, &[INDICES, 0]);
        channel.set(DEPTH_FUNCTION, &[value::LESS, 1, 1]);
        channel.set(CULL, &[1]);
        channel.set(BLEND, &[(scene.shading == Shading::Blended).into(), 0x302_0302, 0x303_0303]);
        channel.set(CONSTANT_LOAD, &[0]);
        channel.set_floats(CONSTANT_WORDS, [&PROJECTION[..], &[LIGHT, MATERIAL]].concat().as_flattened());
        channel.vertex_program(&vertex_program(scene.shading));
        channel.fragment_program(PROGRAM, &fragment_program(scene.shading));
        for (unit, offset) in (0..).zip(IMAGES) {
            let mut next = offset;
            for (level, texels) in (0..).zip(texture(unit)) {
                for row in texels.chunks((TEXTURE_SIDE >> level) as usize) {
                    channel.store(next, row);
                    next += 4 * TEXTURE_SIDE;
                }
            }
            let (layout, sides) = ((TEXTURE_SIDE.ilog2() + 1) << 16 | 0xa529, TEXTURE_SIDE << 16 | TEXTURE_SIDE);
            channel.set(TEXTURES + 32 * unit, &[offset, layout, 0x1_0101, 0x8006_0000, 0xaae4, 0x206_2000, sides]);
            channel.set(TEXTURE_PITCHES + 4 * unit, &[1 << 20 | (4 * TEXTURE_SIDE)]);
        }
        Ok(Self { channel, indices: scene.indices.len() as u32 })
    }

    pub fn draw(&mut self) -> Result<()> {
        self.channel.set(CLEAR_DEPTH, &[0xffff_ff00, BACKGROUND, 0xf3]);
        self.channel.draw(value::TRIANGLES, DRAW_INDICES, self.indices);
        self.channel.run()?;
        Ok(())
    }

    pub fn frame(&self) -> Vec<u32> {
        self.channel.load(0, (WIDTH * HEIGHT) as usize)
    }
}

fn vertex_program(shading: Shading) -> Vec<[u32; 4]> {
    use vertex::{Target::*, *};
    let mut code: Vec<_> =
        (0..4).map(|row| operation(DP4, Result(0), 8 >> row, 0, row, [INPUT, CONSTANT, INPUT])).collect();
    code.extend(match shading {
        Shading::Blended => vec![copy(1, 1)],
        Shading::Textured => vec![copy(1, 7)],
        Shading::Lit => vec![
            operation(DP4, Temporary(0), 0xf, 1, 4, [INPUT, CONSTANT, INPUT]),
            operation(MUL, Result(1), 0xf, 0, 5, [temporary(0), CONSTANT, INPUT]),
        ],
    });
    code
}

fn fragment_program(shading: Shading) -> Vec<[u32; 4]> {
    use fragment::*;
    const ZW: u32 = INPUT ^ 0xa << 9;
    let mut code = match shading {
        Shading::Textured => vec![
            operation(TEX, 0, 4, 0, [INPUT; 3]),
            operation(TEX, 1, 4, 1, [ZW; 3]),
            operation(MUL, 0, 0, 0, [0, 1, 1].map(temporary)),
        ],
        _ => vec![operation(MOV, 0, 1, 0, [INPUT; 3])],
    };
    code.last_mut().expect("it is not empty")[0] |= END;
    code
}
