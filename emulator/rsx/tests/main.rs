mod engines;
mod faults;
mod fifo;
mod passes;
mod pixels;
mod transfers;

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

const SIDE: u32 = 128;
const DEPTH: u32 = 0x10_0000;
const PROGRAM: u32 = 0x20_0000;
const VERTICES: u32 = 0x30_0000;

/// Ready to draw vertices with a position and a colour to a square A8R8G8B8 surface at offset zero.
fn scene(compiled: bool) -> Channel {
    let mut channel =
        Channel::new(Options { cache: compiled.then(|| Arc::new(Cache::new(None, "v"))), jobs: 2, planted: None })
            .unwrap();
    channel.surfaces(0x148, [SIDE; 2], 4 * SIDE, 0, DEPTH);
    channel.vertex_program(&[vertex::copy(0, 0), vertex::copy(3, 1)]);
    channel.fragment_program(PROGRAM, &[ended(fragment::operation(fragment::MOV, 0, 1, 0, [fragment::INPUT; 3]))]);
    channel.float_arrays(VERTICES, &[(0, 4)]);
    channel.set_floats(ATTRIBUTES_4F + 3 * 16, &[1.0; 4]);
    store_positions(&channel, &[[-1.0, -1.0, 0.0, 1.0], [3.0, -1.0, 0.0, 1.0], [-1.0, 3.0, 0.0, 1.0]]);
    channel
}

fn store_positions(channel: &Channel, positions: &[[f32; 4]]) {
    channel.store(VERTICES, &positions.as_flattened().iter().map(|float| float.to_bits()).collect::<Vec<_>>());
}

fn ended(mut instruction: [u32; 4]) -> [u32; 4] {
    instruction[0] |= fragment::END;
    instruction
}
