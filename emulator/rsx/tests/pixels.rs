//! Properties of rasterisation that follow from geometry alone.

use cellrig_rsx::{method::*, testing::Random};

use crate::{SIDE, scene, store_positions};

const PIXELS: usize = (SIDE * SIDE) as usize;

#[test]
fn a_fan_covers_each_pixel_once_even_when_it_is_clipped() {
    let random = &mut Random::new(1);
    let mut channel = scene(true);
    channel.set_floats(ATTRIBUTES_4F + 3 * 16, &[1.0 / 255.0; 4]);
    channel.set(BLEND, &[1, 0x1_0001, 0x1_0001]);
    for round in 0..40 {
        // Half of the centres are exactly on a pixel's, and some spokes end far beyond the guard band.
        let centre =
            [0; 2].map(|_| if round % 2 == 0 { random.unit() } else { (random.below(SIDE) as f32 + 0.5) / 64.0 - 1.0 });
        let mut positions = vec![[centre[0], centre[1], 0.0, 1.0]];
        positions.extend((0..16).map(|spoke| {
            let (angle, length, w) =
                (spoke as f32 * std::f32::consts::TAU / 16.0, random.pick(&[4.0, 9.0, 1e4]), 1.5 + random.unit());
            [(centre[0] + length * angle.cos()) * w, (centre[1] + length * angle.sin()) * w, 0.0, w]
        }));
        positions.push(positions[1]);
        store_positions(&channel, &positions);
        channel.set(CLEAR, &[0xf0]);
        channel.draw(value::TRIANGLE_FAN, DRAW_ARRAYS, positions.len() as u32);
        channel.run().unwrap();
        assert!(channel.load(0, PIXELS).iter().all(|&pixel| pixel == 0x0101_0101), "round {round}");
    }
}

#[test]
fn a_floor_that_passes_behind_the_eye_ends_at_the_horizon() {
    let mut channel = scene(false);
    store_positions(&channel, &[[-1e6, -1.0, 0.0, 1e5], [1e6, -1.0, 0.0, 1e5], [0.0, -1.0, 0.0, -5.0]]);
    channel.draw(value::TRIANGLES, DRAW_ARRAYS, 3);
    channel.run().unwrap();
    let pixels = channel.load(0, PIXELS);
    assert!(pixels[..PIXELS / 2].iter().all(|&pixel| pixel == 0));
    assert!(pixels[PIXELS / 2..].iter().all(|&pixel| pixel == !0));
}
