//! Turns a triangle, line or point on the screen into edges and planes, and cuts those down to a tile.

use std::array::from_fn;

use super::rect::Rect;
use crate::{
    lanes::{LANES, TRUE},
    stage::layout::{Primitive, SUBPIXEL_BITS, TILE, slot},
};

/// A pixel in fixed point.
pub const PIXEL: i32 = 1 << SUBPIXEL_BITS;

/// In fixed point.
pub type Point = [i32; 2];

/// A vertex on the screen, with what varies linearly there: depth, 1/w, and two weights over w.
#[derive(Clone, Copy)]
pub struct Corner {
    pub at: Point,
    pub values: [f64; 4],
}

/// The words of a shaded vertex, which start at `vertex`.
#[inline(always)]
pub fn vertex_words<const N: usize>(vertices: &[u32], vertex: u32, first_slot: usize) -> [u32; N] {
    let words = &vertices[vertex as usize + first_slot * LANES..][..(N - 1) * LANES + 1];
    from_fn(|slot| words[slot * LANES])
}

impl Corner {
    /// `index` says which of its primitive's three vertices this is. `None` if it needs clipping.
    pub fn projected(vertices: &[u32], vertex: u32, index: usize) -> Option<Self> {
        Some(Self::on_screen(vertices, vertex, index)).filter(|corner| corner.at[0] != slot::UNPROJECTED as i32)
    }

    /// For a vertex that needs no clipping.
    #[inline(always)]
    pub fn on_screen(vertices: &[u32], vertex: u32, index: usize) -> Self {
        let [x, y, depth, inverse_w] = vertex_words(vertices, vertex, slot::SCREEN);
        let (depth, inverse_w) = (f64::from(f32::from_bits(depth)), f64::from(f32::from_bits(inverse_w)));
        let weight = |owner| if index == owner { inverse_w } else { 0.0 };
        Self { at: [x as i32, y as i32], values: [depth, inverse_w, weight(1), weight(2)] }
    }
}

/// Twice the area, positive if the points go clockwise on the screen.
#[inline]
pub fn area([a, b, c]: [Point; 3]) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(c[1] - a[1]) - i64::from(b[1] - a[1]) * i64::from(c[0] - a[0])
}

/// The first pixel whose centre is at or after a coordinate.
#[inline]
pub fn first_pixel(coordinate: i32) -> i32 {
    (coordinate + PIXEL / 2 - 1) >> SUBPIXEL_BITS
}

/// The pixels whose centres a triangle can cover.
#[inline]
pub fn bounds([a, b, c]: [Point; 3]) -> Rect {
    Rect {
        start: from_fn(|axis| first_pixel(a[axis].min(b[axis]).min(c[axis]))),
        end: from_fn(|axis| first_pixel(a[axis].max(b[axis]).max(c[axis]))),
    }
}

/// Its value at a pixel is not negative if that pixel's centre is on its right, or on the edge itself
/// where that is a top or a left one.
#[derive(Clone, Copy, Default)]
pub struct Edge {
    at_origin: i64,
    steps: [i32; 2],
    /// Zero if it covers whole pixels.
    smoothing: f32,
}

impl Edge {
    #[inline]
    pub fn new(from: Point, to: Point) -> Self {
        let steps = [from[1] - to[1], to[0] - from[0]];
        let top_or_left = steps[0] > 0 || (steps[0] == 0 && steps[1] > 0);
        let value = area([from, to, [PIXEL / 2; 2]]) - i64::from(!top_or_left);
        Self { at_origin: value >> SUBPIXEL_BITS, steps, smoothing: 0.0 }
    }

    /// Moves it out by half a pixel, to take in the pixels that it only partly covers.
    pub fn smoothed(self) -> Self {
        let length = self.steps.map(f64::from).iter().map(|step| step * step).sum::<f64>().sqrt();
        Self { at_origin: self.at_origin + (length / 2.0) as i64 - 1, smoothing: (1.0 / length) as f32, ..self }
    }

    #[inline]
    fn at(&self, pixel: [i32; 2]) -> i64 {
        self.at_origin + i64::from(self.steps[0]) * i64::from(pixel[0]) + i64::from(self.steps[1]) * i64::from(pixel[1])
    }

    fn excludes(&self, rect: Rect) -> bool {
        self.at(from_fn(|axis| if self.steps[axis] > 0 { rect.end[axis] - 1 } else { rect.start[axis] })) < 0
    }
}

/// An edge that every pixel is inside.
pub const NO_EDGE: Edge = Edge { at_origin: 0, steps: [0; 2], smoothing: 0.0 };

/// The pixels inside three edges and a rectangle, and the values across them.
#[derive(Clone, Copy)]
pub struct Shape {
    pub edges: [Edge; 3],
    pub bounds: Rect,
    /// The values are these at this corner, and change by the slopes for each pixel in x and y.
    pub base: Corner,
    pub slopes: [[f64; 4]; 2],
    /// The three vertices that the weights mix, and the one that gives flat colours.
    pub vertices: [u32; 4],
    pub back_facing: bool,
}

impl Shape {
    /// The corners must span an area.
    #[inline]
    pub fn triangle(corners: [Corner; 3], vertices: [u32; 4], back_facing: bool) -> Self {
        let [a, b, c] = corners.map(|corner| corner.at);
        let area = area([a, b, c]);
        let scale = f64::from(PIXEL) / area as f64;
        let [to_b, to_c] = [b, c].map(|point| [f64::from(point[0] - a[0]) * scale, f64::from(point[1] - a[1]) * scale]);
        let [rise_b, rise_c]: [[f64; 4]; 2] =
            [1, 2].map(|other| from_fn(|value| corners[other].values[value] - corners[0].values[value]));
        let slopes = [
            from_fn(|value| rise_b[value] * to_c[1] - rise_c[value] * to_b[1]),
            from_fn(|value| rise_c[value] * to_b[0] - rise_b[value] * to_c[0]),
        ];
        let (b, c) = if area > 0 { (b, c) } else { (c, b) };
        let edges = [Edge::new(a, b), Edge::new(b, c), Edge::new(c, a)];
        Self { edges, bounds: bounds([a, b, c]), base: corners[0], slopes, vertices, back_facing }
    }

    /// Whether any of `rect` may be inside all edges.
    pub fn reaches(&self, rect: Rect) -> bool {
        !self.edges.iter().any(|edge| edge.excludes(rect))
    }

    /// `area` is the part of the tile that may be drawn to. The values do not depend on it, so that a
    /// second pass under another scissor gets the same depths.
    #[inline]
    pub fn in_tile(&self, origin: [i32; 2], area: Rect) -> Primitive {
        /// Further than an edge's value can change within a tile.
        const FAR: i64 = 1 << 30;
        /// The hardware cuts its slopes short, so an attribute errs towards its value at the top left.
        const SLOPE_LOSS: f64 = 1.0 / (1 << 21) as f64;
        let anchor: [i32; 2] =
            from_fn(|axis| ((self.base.at[axis] >> SUBPIXEL_BITS) - origin[axis]).clamp(0, TILE as i32 - 1));
        let offset: [_; 2] = from_fn(|axis| {
            f64::from((origin[axis] + anchor[axis]) * PIXEL + PIXEL / 2 - self.base.at[axis]) / f64::from(PIXEL)
        });
        let short = from_fn(|axis| {
            offset[axis] - SLOPE_LOSS * f64::from(origin[axis] + anchor[axis] - self.bounds.start[axis])
        });
        let Rect { start, end } = self.bounds.intersection(area).map(|axis, side| side - origin[axis]);
        let [across, down] = self.slopes;
        Primitive {
            edges: self.edges.map(|edge| [edge.at(origin).clamp(-FAR, FAR) as i32, edge.steps[0], edge.steps[1]]),
            bounds: [start[0], start[1], end[0], end[1]].map(|side| side as u32),
            planes: from_fn(|value| {
                let ([x, y], kept) = if value == 0 { (offset, 1.0) } else { (short, 1.0 - SLOPE_LOSS) };
                [
                    self.base.values[value] + across[value] * x + down[value] * y,
                    across[value] * kept,
                    down[value] * kept,
                ]
                .map(|part| part as f32)
            }),
            anchor: anchor.map(|side| side as u32),
            origin: origin.map(|side| side as u32),
            corners: self.vertices,
            back_facing: if self.back_facing { TRUE } else { 0 },
            smoothing: self.edges.map(|edge| edge.smoothing),
        }
    }
}
