//! Clips what reaches behind the eye or beyond the guard band. All other limits apply to pixels.
//!
//! A new vertex holds no attributes, only its weights of the vertices that it came from.

use std::array::from_fn;

use super::{
    raster::Raster,
    setup::{Corner, PIXEL, vertex_words},
};
use crate::stage::layout::{GUARD_BAND, slot};

#[derive(Clone, Copy)]
struct Vertex {
    /// Screen x, y and depth, each times w; w; and the weights of the second and third vertex.
    values: [f64; 6],
    /// An original vertex keeps the place that it has in unclipped primitives, so that no crack opens.
    projected: Option<Corner>,
}

impl Vertex {
    fn new(raster: &Raster, vertices: &[u32], vertex: u32, index: usize) -> Option<Self> {
        let position = vertex_words::<4>(vertices, vertex, slot::POSITION).map(|bits| f64::from(f32::from_bits(bits)));
        let [x, y, z] = from_fn(|axis| {
            position[axis] * f64::from(raster.scale[axis]) + position[3] * f64::from(raster.offset[axis])
        });
        let values = [x, y, z, position[3], f64::from(index == 1), f64::from(index == 2)];
        values
            .iter()
            .all(|value| value.is_finite())
            .then(|| Self { values, projected: Corner::projected(vertices, vertex, index) })
    }

    /// Negative outside.
    fn distance(&self, plane: usize) -> f64 {
        const NEAREST_W: f64 = 1e-12;
        let [x, y, _, w, ..] = self.values;
        let guard = f64::from(GUARD_BAND) * w;
        [w - NEAREST_W, guard - x, guard + x, guard - y, guard + y][plane]
    }

    /// Always from the inside to the outside, so that both primitives on an edge get the same vertex.
    fn towards(&self, outside: &Self, plane: usize) -> Self {
        let part = self.distance(plane) / (self.distance(plane) - outside.distance(plane));
        Self {
            values: from_fn(|value| self.values[value] + (outside.values[value] - self.values[value]) * part),
            projected: None,
        }
    }

    fn corner(&self) -> Corner {
        let [x, y, z, _, first, second] = self.values.map(|value| value / self.values[3]);
        let guard = f64::from(GUARD_BAND);
        let at = [x, y].map(|pixels| (pixels.clamp(-guard, guard) * f64::from(PIXEL)).round() as i32);
        self.projected.unwrap_or(Corner { at, values: [z, 1.0 / self.values[3], first, second] })
    }
}

const PLANES: usize = 5;

/// What is left of a triangle: a convex polygon, or nothing.
pub fn triangle(raster: &Raster, vertices: &[u32], corners: [u32; 3]) -> Vec<Corner> {
    let polygon: Option<Vec<_>> = (0..3).map(|index| Vertex::new(raster, vertices, corners[index], index)).collect();
    let mut polygon = polygon.unwrap_or_default();
    let mut kept = Vec::new();
    for plane in 0..PLANES {
        for (this, next) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            match (this.distance(plane) >= 0.0, next.distance(plane) >= 0.0) {
                (true, true) => kept.push(*this),
                (true, false) => kept.extend([*this, this.towards(next, plane)]),
                (false, true) => kept.push(next.towards(this, plane)),
                (false, false) => {}
            }
        }
        std::mem::swap(&mut polygon, &mut kept);
        kept.clear();
    }
    polygon.iter().map(Vertex::corner).collect()
}

pub fn line(raster: &Raster, vertices: &[u32], ends: [u32; 2]) -> Option<[Corner; 2]> {
    let (mut from, mut to) = (Vertex::new(raster, vertices, ends[0], 0)?, Vertex::new(raster, vertices, ends[1], 1)?);
    for plane in 0..PLANES {
        match (from.distance(plane) >= 0.0, to.distance(plane) >= 0.0) {
            (true, true) => {}
            (true, false) => to = from.towards(&to, plane),
            (false, true) => from = to.towards(&from, plane),
            (false, false) => return None,
        }
    }
    Some([from.corner(), to.corner()])
}
