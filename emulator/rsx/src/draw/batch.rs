//! Work that waits to be drawn to one target, sorted into tiles.

use std::{ops::Range, sync::Arc};
use zerocopy::{FromBytes, IntoBytes};

use super::{
    clear::Clear,
    rect::Rect,
    setup::Shape,
    surface::{SURFACES, Surface, Target},
    tile::Painter,
    workers::Workers,
};
use crate::{
    Fault,
    bits::ones,
    codegen::{Routine, Runner},
    guest::{Guest, overlap},
    lanes::{LANES, Native},
    shader::TEXTURE_UNITS,
    stage::{interpreted::Inputs, layout::TILE},
    texture::Image,
};

/// Limits on the words and items that a batch keeps alive.
const MAX_WORDS: usize = 8 << 20;
const MAX_ITEMS: usize = 1 << 20;
const MAX_SHAPES: usize = 1 << 16;

/// A routine with the state of one draw.
pub struct Bound {
    pub routine: Arc<Routine>,
    pub uniforms: Vec<u32>,
    pub images: [Option<Image>; TEXTURE_UNITS],
}

impl Bound {
    pub fn runner<'a>(&'a self, vertices: &'a [u32]) -> Runner<'a> {
        let textures = self.images.each_ref().map(|image| image.as_ref().map_or(&[][..], |words| words));
        self.routine.runner(Inputs { uniforms: &self.uniforms, textures, vertices })
    }
}

pub struct Draw {
    pub stage: Bound,
    pub area: Rect,
    /// Bit sets of surfaces.
    pub used: u8,
    pub changed: u8,
}

/// Numbers are indices into the batch's lists.
#[derive(Clone, Copy)]
pub enum Item {
    /// The primitives that follow belong to this draw.
    Draw(u32),
    /// One that needs no clipping. It is set up by the worker that draws it.
    Triangle {
        vertices: [u32; 4],
        back_facing: bool,
    },
    Shape(u32),
    Clear(u32),
}

#[derive(Clone)]
pub struct Bin {
    pub items: Vec<Item>,
    /// Holds all that the items may touch, and perhaps some of other tiles.
    pub touched: Rect,
    draws: usize,
}

#[derive(Default)]
pub struct Batch {
    target: Option<Target>,
    surfaces: [Option<Surface>; SURFACES],
    bins: Vec<Bin>,
    columns: usize,
    /// The bins that have items.
    busy: Vec<usize>,
    items: usize,
    pub draws: Vec<Draw>,
    pub shapes: Vec<Shape>,
    pub clears: Vec<Clear>,
    /// Only the first `vertex_planes` are in use.
    vertices: Vec<Native>,
    vertex_planes: usize,
    /// Uniforms, and images that only this batch may still need.
    pub held_words: usize,
}

impl Batch {
    pub fn accepts(&self, target: &Target) -> bool {
        self.target.is_none_or(|own| own == *target)
            && self.vertex_planes * LANES + self.held_words < MAX_WORDS
            && !self.is_overfull()
    }

    #[inline]
    pub fn is_overfull(&self) -> bool {
        self.items > MAX_ITEMS || self.shapes.len() > MAX_SHAPES
    }

    pub fn touches(&self, range: &Range<u32>) -> bool {
        self.ranges().any(|surface| overlap(surface, range))
    }

    pub fn ranges(&self) -> impl Iterator<Item = &Range<u32>> {
        self.surfaces.iter().flatten().map(|surface| &surface.range)
    }

    /// The batch must accept `target`.
    pub fn aim(&mut self, guest: &Guest, target: &Target, surfaces: u8) -> Result<(), Fault> {
        if self.target.replace(*target).is_none() {
            let [columns, rows] = target.area.end.map(|side| (side as usize).div_ceil(TILE));
            self.columns = columns;
            self.bins
                .resize(self.bins.len().max(columns * rows), Bin { items: Vec::new(), touched: Rect::NONE, draws: 0 });
        }
        for index in ones(surfaces) {
            if self.surfaces[index].is_none() {
                self.surfaces[index] = Some(target.surface(guest, index)?);
            }
        }
        Ok(())
    }

    /// Room for `count` vertices, and its first word.
    pub fn allocate_vertices(&mut self, count: usize, slots: usize) -> (u32, &mut [Native]) {
        let first = self.vertex_planes;
        self.vertex_planes += count.div_ceil(LANES) * slots;
        self.vertices.resize(self.vertices.len().max(self.vertex_planes), Native::ZERO);
        ((first * LANES) as u32, &mut self.vertices[first..self.vertex_planes])
    }

    #[inline]
    pub fn vertex_words(&self) -> &[u32] {
        FromBytes::ref_from_bytes(self.vertices.as_bytes()).expect("planes are made of words")
    }

    pub fn start_draw(&mut self, draw: Draw) {
        self.held_words += draw.stage.uniforms.len();
        self.draws.push(draw);
    }

    pub fn add_clear(&mut self, clear: Clear) {
        self.add(Item::Clear(self.clears.len() as u32), clear.area, |_| true);
        self.clears.push(clear);
    }

    #[inline]
    pub fn add_triangle(&mut self, vertices: [u32; 4], back_facing: bool, bounds: Rect) {
        self.add(Item::Triangle { vertices, back_facing }, self.in_draw(bounds), |_| true);
    }

    pub fn add_shape(&mut self, shape: Shape) {
        let before = self.items;
        self.add(Item::Shape(self.shapes.len() as u32), self.in_draw(shape.bounds), |tile| shape.reaches(tile));
        if self.items > before {
            self.shapes.push(shape);
        }
    }

    #[inline]
    fn in_draw(&self, bounds: Rect) -> Rect {
        bounds.intersection(self.draws.last().expect("a draw was started").area)
    }

    #[inline]
    fn add(&mut self, item: Item, bounds: Rect, reaches: impl Fn(Rect) -> bool) {
        if bounds.is_empty() {
            return;
        }
        let tiles = |axis: usize| bounds.start[axis] as usize / TILE..(bounds.end[axis] as usize - 1) / TILE + 1;
        for row in tiles(1) {
            for column in tiles(0).filter(|&column| reaches(tile_rect(column, row))) {
                let index = row * self.columns + column;
                let bin = &mut self.bins[index];
                if bin.items.is_empty() {
                    self.busy.push(index);
                }
                if bin.draws != self.draws.len() && !matches!(item, Item::Clear(_)) {
                    bin.draws = self.draws.len();
                    bin.items.push(Item::Draw(bin.draws as u32 - 1));
                }
                bin.items.push(item);
                bin.touched = bin.touched.union(bounds);
                self.items += 1;
            }
        }
    }

    /// Draws and empties the bins, and gives the number of pixels that were counted. The latest draw can go on.
    pub fn render(&mut self, guest: &mut Guest, workers: &Workers) -> Result<u32, Fault> {
        let passed = self.paint(guest, workers);
        for index in self.busy.drain(..) {
            let bin = &mut self.bins[index];
            bin.items.clear();
            (bin.touched, bin.draws) = (Rect::NONE, 0);
        }
        self.shapes.clear();
        self.items = 0;
        passed
    }

    fn paint(&mut self, guest: &mut Guest, workers: &Workers) -> Result<u32, Fault> {
        const FEWEST_SHARED_TILES: usize = 4;
        let Some(target) = self.target.filter(|_| !self.busy.is_empty()) else { return Ok(0) };
        self.busy.sort_unstable();
        let surfaces: Vec<_> = self.surfaces.iter().flatten().collect();
        let writer = guest.writer(self.ranges())?;
        // Tiles that share memory are drawn one after another, so that the result does not depend on timing.
        let apart = |(index, surface): (usize, &&Surface)| {
            !surface.folds && surfaces[..index].iter().all(|other| !overlap(&other.range, &surface.range))
        };
        let shared = self.busy.len() >= FEWEST_SHARED_TILES && surfaces.iter().enumerate().all(apart);
        let counts = workers.run(shared, self.busy.iter(), |tiles| {
            let mut painter = Painter::new(self, &target, &self.surfaces, &writer);
            tiles
                .map(|&index| painter.paint(tile_rect(index % self.columns, index / self.columns), &self.bins[index]))
                .try_fold(0, sum)
        });
        counts.into_iter().try_fold(0, sum)
    }

    /// Forgets the target and all draws. The bins must be empty.
    pub fn reset(&mut self) {
        (self.target, self.surfaces, self.vertex_planes, self.held_words) = Default::default();
        self.draws.clear();
        self.clears.clear();
    }
}

fn sum(total: u32, count: Result<u32, Fault>) -> Result<u32, Fault> {
    Ok(total.wrapping_add(count?))
}

#[inline]
fn tile_rect(column: usize, row: usize) -> Rect {
    let start = [column, row].map(|index| (index * TILE) as i32);
    Rect { start, end: start.map(|side| side + TILE as i32) }
}
