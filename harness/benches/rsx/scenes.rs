//! The scenes, as data that both renderers are given.

use cellrig_rsx::testing::Random;
use std::array::from_fn;

pub const WIDTH: u32 = 1280;
pub const HEIGHT: u32 = 720;
pub const TEXTURE_SIDE: u32 = 512;
pub const BACKGROUND: u32 = 0xff20_3040;
/// Rows. A point on the plane z = 0 keeps its x and y.
pub const PROJECTION: [[f32; 4]; 4] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 0.9, 0.0], [0.0, 0.0, 1.0, 1.0]];
pub const LIGHT: [f32; 4] = [0.48, 0.6, -0.64, 0.0];
pub const MATERIAL: [f32; 4] = [0.9, 0.7, 0.4, 1.0];

/// What is done with a vertex's second attribute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shading {
    /// It is a colour, which is blended by its alpha.
    Blended,
    /// It is two pairs of coordinates, for two trilinear lookups whose product is the colour.
    Textured,
    /// It is a normal, which is lit at each vertex.
    Lit,
}

/// Indexed triangles, drawn with a depth test and with back faces culled.
pub struct Scene {
    pub name: &'static str,
    pub shading: Shading,
    /// A position, then the second attribute.
    pub vertices: Vec<[f32; 7]>,
    pub indices: Vec<u32>,
}

pub fn all() -> [Scene; 3] {
    let random = &mut Random::new(8);
    // Each layer is nearer than the one before, so none is hidden before it is shaded.
    let fill = sheets("fill", Shading::Blended, 32, 1, |layer, _, _| {
        (2.0 - layer / 16.0, from_fn(|_| 0.5 + 0.5 * random.unit()))
    });
    let texture = sheets("texture", Shading::Textured, 8, 1, |layer, x, y| {
        let depth = 3.0 + 1.8 * y - layer / 8.0;
        (depth, [x * (1.0 + depth) / 2.0, depth, depth + x * (1.0 + depth), layer - 1.5 * depth])
    });
    let geometry = sheets("geometry", Shading::Lit, 4, 256, |layer, x, y| {
        let (across, down) = (9.0 * x + 2.0 * layer, 7.0 * y - layer);
        (1.0 + 0.3 * (across.sin() + down.sin()), [0.5 * across.cos(), 0.5 * down.cos(), -0.7, 0.0])
    });
    [fill, texture, geometry]
}

/// Grids that each cover the screen. `point` gives the depth and the attribute at a layer and a place.
fn sheets(
    name: &'static str,
    shading: Shading,
    layers: u32,
    cells: u32,
    mut point: impl FnMut(f32, f32, f32) -> (f32, [f32; 4]),
) -> Scene {
    let mut scene = Scene { name, shading, vertices: Vec::new(), indices: Vec::new() };
    for layer in 0..layers {
        for (row, column) in (0..=cells).flat_map(|row| (0..=cells).map(move |column| (row, column))) {
            let [x, y] = [column, row].map(|step| 2.0 * step as f32 / cells as f32 - 1.0);
            let (depth, [a, b, c, d]) = point(layer as f32, x, y);
            let (here, above) = (scene.vertices.len() as u32, scene.vertices.len() as u32 + cells + 1);
            if row < cells && column < cells {
                scene.indices.extend([here, here + 1, above, above, here + 1, above + 1]);
            }
            scene.vertices.push([x * (1.0 + depth), y * (1.0 + depth), depth, a, b, c, d]);
        }
    }
    scene
}

/// The levels of a texture, as rows of A8R8G8B8.
pub fn texture(unit: u32) -> Vec<Vec<u32>> {
    let level = |level: u32| {
        let side = TEXTURE_SIDE >> level;
        let texel = |index: u32| {
            let [x, y] = [index % side, index / side].map(|step| (step as f32 + 0.5) / side as f32);
            let wave = |turns: f32| (175.0 + 80.0 * (turns * std::f32::consts::TAU).sin()) as u8;
            u32::from_be_bytes([255, wave(x * (2 + unit) as f32), wave(3.0 * y), wave(x + y * (1 + unit) as f32)])
        };
        (0..side * side).map(texel).collect()
    };
    (0..=TEXTURE_SIDE.ilog2()).map(level).collect()
}
