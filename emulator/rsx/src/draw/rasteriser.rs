//! Decides what each primitive covers: culling, polygon modes and offset, wide, smooth and stippled lines,
//! and points.

use std::array::from_fn;

use super::{
    assembly::Sink,
    batch::Batch,
    clip,
    raster::{Mode, Raster},
    rect::Rect,
    setup::{self, Corner, Edge, NO_EDGE, PIXEL, Point, Shape, first_pixel, vertex_words},
};
use crate::{Fault, bits::Bits, lanes::LANES, stage::layout::slot};

const MAX_POINT_SIZE: f32 = 2048.0;

/// Where a draw's shaded vertices are among the batch's words.
#[derive(Clone, Copy)]
pub struct Vertices {
    pub first: u32,
    pub slots: usize,
    pub point_size: Option<usize>,
}

/// What a polygon passes on to the shapes that draw it.
#[derive(Clone, Copy)]
struct Face {
    flat: u32,
    back_facing: bool,
    depth_offset: f64,
}

pub struct Rasteriser<'a> {
    raster: &'a Raster,
    vertices: Vertices,
    batch: &'a mut Batch,
    /// Draws what a full batch holds.
    overflow: &'a mut dyn FnMut(&mut Batch) -> Result<(), Fault>,
    failure: Option<Fault>,
    /// Whether every face that is drawn is filled.
    filled: bool,
    /// Whether filled triangles need nothing but edges and planes.
    plain: bool,
    stipple_position: u32,
}

impl Sink for Rasteriser<'_> {
    fn point(&mut self, vertex: u32) {
        let vertex = self.locate(vertex);
        self.square(vertex, Face { flat: vertex, back_facing: false, depth_offset: 0.0 });
    }

    fn line(&mut self, ends: [u32; 2], joined: bool) {
        let ends = ends.map(|vertex| self.locate(vertex));
        if !joined {
            self.stipple_position = 0;
        }
        self.segment(ends, Face { flat: ends[self.raster.flat_end], back_facing: false, depth_offset: 0.0 });
    }

    #[inline]
    fn polygon(&mut self, vertices: &[u32], ends: [u32; 2]) {
        let flat = self.locate(ends[self.raster.flat_end]);
        for last in 2..vertices.len() {
            let mut corners = [vertices[0], vertices[last - 1], vertices[last]].map(|vertex| self.locate(vertex));
            let point = |corner: usize| {
                vertex_words(self.batch.vertex_words(), corners[corner], slot::SCREEN).map(|word| word as i32)
            };
            // `map` would not be inlined here, and this is the path of most triangles.
            let mut points = [point(0), point(1), point(2)];
            if self.filled {
                // The hardware interpolates from the top.
                let [a, b, c] = [points[0][1], points[1][1], points[2][1]];
                let order = if a <= b.min(c) {
                    [0, 1, 2]
                } else if b <= c {
                    [1, 2, 0]
                } else {
                    [2, 0, 1]
                };
                (corners, points) = (from_fn(|place| corners[order[place]]), from_fn(|place| points[order[place]]));
            }
            if self.plain && points.iter().all(|point| point[0] != slot::UNPROJECTED as i32) {
                self.plain_triangle(corners, points, flat);
            } else {
                // Only the polygon's own edges are outlined, not the cuts between its triangles.
                self.any_triangle(corners, flat, [last == 2, true, last + 1 == vertices.len()]);
            }
            // One polygon may have millions of vertices.
            if vertices.len() > 4 {
                self.failure = self.relieve().err();
            }
        }
    }

    #[inline]
    fn relieve(&mut self) -> Result<(), Fault> {
        match self.failure.take() {
            Some(fault) => Err(fault),
            None if self.batch.is_overfull() => (self.overflow)(self.batch),
            None => Ok(()),
        }
    }
}

impl<'a> Rasteriser<'a> {
    pub fn new(
        raster: &'a Raster,
        vertices: Vertices,
        batch: &'a mut Batch,
        overflow: &'a mut dyn FnMut(&mut Batch) -> Result<(), Fault>,
    ) -> Self {
        let filled = raster.modes.iter().flatten().all(|&mode| mode == Mode::Fill);
        let plain = filled && !raster.smooth_polygons && raster.depth_offsets[Mode::Fill as usize].is_none();
        Self { raster, vertices, batch, overflow, failure: None, filled, plain, stipple_position: 0 }
    }

    /// The first word of a shaded vertex.
    #[inline]
    fn locate(&self, number: u32) -> u32 {
        let lane = number % LANES as u32;
        self.vertices.first + (number - lane) * self.vertices.slots as u32 + lane
    }

    /// Whether it faces away, and how it is drawn.
    #[inline]
    fn facing(&self, area: i64) -> Option<(bool, Mode)> {
        let back_facing = (area > 0) != self.raster.clockwise_front;
        Some((
            back_facing,
            self.raster.modes[usize::from(back_facing)].filter(|&mode| area != 0 || mode != Mode::Fill)?,
        ))
    }

    #[inline]
    fn plain_triangle(&mut self, [a, b, c]: [u32; 3], points: [Point; 3], flat: u32) {
        if let Some((back_facing, _)) = self.facing(setup::area(points)) {
            self.batch.add_triangle([a, b, c, flat], back_facing, setup::bounds(points));
        }
    }

    #[inline(never)]
    fn any_triangle(&mut self, corners: [u32; 3], flat: u32, outlined: [bool; 3]) {
        let polygon = clip::triangle(self.raster, self.batch.vertex_words(), corners);
        let fan = || (2..polygon.len()).map(|last| [polygon[0], polygon[last - 1], polygon[last]]);
        let area_of = |corners: &[Corner; 3]| setup::area(corners.map(|corner| corner.at));
        let area = fan().map(|corners| area_of(&corners)).sum();
        let Some((back_facing, mode)) = self.facing(area).filter(|_| !polygon.is_empty()) else { return };
        let vertices = [corners[0], corners[1], corners[2], flat];
        let mut shapes = fan()
            .filter(|corners| area != 0 && area_of(corners).signum() == area.signum())
            .map(|corners| Shape::triangle(corners, vertices, back_facing))
            .peekable();
        let slope = shapes.peek().map_or(0.0, |shape| shape.slopes[0][0].abs().max(shape.slopes[1][0].abs()));
        let depth_offset =
            self.raster.depth_offsets[mode as usize].map_or(0.0, |[factor, constant]| factor * slope + constant);
        let face = Face { flat, back_facing, depth_offset };
        if outlined[0] {
            self.stipple_position = 0;
        }
        let edges = (0..3).filter(|&edge| outlined[edge]);
        match mode {
            Mode::Points => edges.for_each(|edge| self.square(corners[edge], face)),
            Mode::Lines => edges.for_each(|edge| self.segment([corners[edge], corners[(edge + 1) % 3]], face)),
            Mode::Fill => shapes.for_each(|mut shape| {
                shape.base.values[0] += depth_offset;
                if self.raster.smooth_polygons {
                    shape.edges = shape.edges.map(Edge::smoothed);
                    shape.bounds = Rect {
                        start: shape.bounds.start.map(|side| side - 1),
                        end: shape.bounds.end.map(|side| side + 1),
                    };
                }
                self.batch.add_shape(shape);
            }),
        }
    }

    fn square(&mut self, vertex: u32, face: Face) {
        let words = self.batch.vertex_words();
        let Some(mut base) = Corner::projected(words, vertex, 0) else { return };
        let own_size = self
            .vertices
            .point_size
            .filter(|_| self.raster.sized_points)
            .map(|slot| f32::from_bits(vertex_words::<1>(words, vertex, slot)[0]));
        let size = own_size.unwrap_or(self.raster.point_size);
        let size = if size >= 1.0 { size.min(MAX_POINT_SIZE) } else { 1.0 };
        let sides = self.raster.samples.map(|samples| (size * PIXEL as f32) as i32 * samples);
        // A point that lies between two columns goes to the right one.
        base.at = from_fn(|axis| base.at[axis] - sides[axis] / 2 + i32::from(axis == 0));
        base.values[0] += face.depth_offset;
        let bounds =
            Rect { start: base.at.map(first_pixel), end: from_fn(|axis| first_pixel(base.at[axis] + sides[axis])) };
        // The weights run from 0 to 1 across the square, as a sprite's coordinates.
        let [across, down] = sides.map(|side| base.values[1] * f64::from(PIXEL) / f64::from(side));
        let (slopes, vertices) =
            ([[0.0, 0.0, across, 0.0], [0.0, 0.0, 0.0, down]], [vertex, vertex, vertex, face.flat]);
        self.batch.add_shape(Shape {
            edges: [NO_EDGE; 3],
            bounds,
            base,
            slopes,
            vertices,
            back_facing: face.back_facing,
        });
    }

    /// A line is a parallelogram that is cut square to its longer axis.
    fn segment(&mut self, ends: [u32; 2], face: Face) {
        let Some([mut from, mut to]) = clip::line(self.raster, self.batch.vertex_words(), ends) else { return };
        [&mut from, &mut to].into_iter().for_each(|end| end.values[0] += face.depth_offset);
        let run: Point = from_fn(|axis| to.at[axis] - from.at[axis]);
        let major = usize::from(run[1].abs() > run[0].abs());
        let minor = 1 - major;
        if run[major] == 0 {
            return;
        }
        let smooth = self.raster.smooth_lines;
        let slant = f64::from(run[minor]) / f64::from(run[major]);
        let width = match smooth {
            true => (f64::from(self.raster.line_width) * (1.0 + slant * slant).sqrt()) as i32,
            false => ((self.raster.line_width + PIXEL / 2) & -PIXEL).max(PIXEL),
        } * self.raster.samples[minor];
        let [[a, b], [d, c]] = [-width / 2, width / 2]
            .map(|shift| [from, to].map(|end| from_fn(|axis| end.at[axis] + if axis == minor { shift } else { 0 })));
        let sides = if setup::area([a, b, c]) > 0 {
            [Edge::new(a, b), Edge::new(c, d)]
        } else {
            [Edge::new(b, a), Edge::new(d, c)]
        };
        let [first, second] = if smooth { sides.map(Edge::smoothed) } else { sides };
        let mut bounds = setup::bounds([a, b, c]).union(setup::bounds([a, c, d]));
        (bounds.start[minor], bounds.end[minor]) = (bounds.start[minor] - 1, bounds.end[minor] + 1);
        let mut slopes = [[0.0; 4]; 2];
        slopes[major] =
            from_fn(|value| (to.values[value] - from.values[value]) * f64::from(PIXEL) / f64::from(run[major]));
        let vertices = [ends[0], ends[1], ends[0], face.flat];
        let shape = Shape {
            edges: [first, second, NO_EDGE],
            bounds,
            base: from,
            slopes,
            vertices,
            back_facing: face.back_facing,
        };
        match self.raster.line_stipple {
            Some(stipple) => self.dashes(shape, major, run[major] > 0, stipple),
            None => self.batch.add_shape(shape),
        }
    }

    fn dashes(&mut self, line: Shape, major: usize, forwards: bool, (pattern, repeat): (u32, u32)) {
        let (pixels, repeat) = (line.bounds.span(major), repeat * self.raster.samples[major] as u32);
        let (length, mut done) = (pixels.len() as i32, 0);
        while done < length {
            let next = (done + (repeat - self.stipple_position % repeat) as i32).min(length);
            if pattern.bit(self.stipple_position / repeat % 16) {
                let mut dash = line;
                (dash.bounds.start[major], dash.bounds.end[major]) = if forwards {
                    (pixels.start + done, pixels.start + next)
                } else {
                    (pixels.end - next, pixels.end - done)
                };
                self.batch.add_shape(dash);
            }
            self.stipple_position = (self.stipple_position + (next - done) as u32) % (16 * repeat);
            done = next;
        }
    }
}
