//! Draws one tile's items in a buffer that stays in the processor's cache.

use super::{
    batch::{Batch, Bin, Item},
    clear::Clear,
    rect::Rect,
    setup::{Corner, Shape},
    surface::{SURFACES, Surface, Target},
};
use crate::{
    Fault,
    bits::ones,
    codegen::Runner,
    guest::Writer,
    lanes::{LANES, Native},
    stage::{
        interpreted::RUNAWAY,
        layout::{PLANE_BLOCKS, TILE_BLOCKS},
    },
};

pub struct Painter<'a> {
    batch: &'a Batch,
    target: &'a Target,
    surfaces: &'a [Option<Surface>; SURFACES],
    writer: &'a Writer<'a>,
    planes: Vec<Native>,
    /// The latest draw, which the next tile often starts with.
    draw: Option<(u32, Runner<'a>)>,
    /// The part of the tile that is moved to and from memory.
    window: Rect,
    /// Bit sets of surfaces.
    loaded: u8,
    changed: u8,
}

impl<'a> Painter<'a> {
    pub fn new(
        batch: &'a Batch,
        target: &'a Target,
        surfaces: &'a [Option<Surface>; SURFACES],
        writer: &'a Writer,
    ) -> Self {
        let planes = vec![Native::ZERO; target.colour_format.plane(target.colours) * PLANE_BLOCKS];
        Self { batch, target, surfaces, writer, planes, draw: None, window: Rect::NONE, loaded: 0, changed: 0 }
    }

    /// Gives the number of pixels that were counted.
    pub fn paint(&mut self, tile: Rect, bin: &Bin) -> Result<u32, Fault> {
        let whole_blocks =
            Rect { start: bin.touched.start.map(|side| side & !3), end: bin.touched.end.map(|side| (side + 3) & !3) };
        (self.window, self.loaded, self.changed) =
            (whole_blocks.intersection(tile).intersection(self.target.area), 0, 0);
        let (batch, mut area, mut passed) = (self.batch, tile, 0u32);
        let vertex_words = batch.vertex_words();
        for item in &bin.items {
            let shape = match *item {
                Item::Clear(index) => {
                    self.clear(tile, &batch.clears[index as usize]);
                    continue;
                }
                Item::Draw(index) => {
                    let draw = &batch.draws[index as usize];
                    self.load(draw.used);
                    (area, self.changed) = (draw.area.intersection(tile), self.changed | draw.changed);
                    if self.draw.as_ref().is_none_or(|latest| latest.0 != index) {
                        self.draw = Some((index, draw.stage.runner(vertex_words)));
                    }
                    continue;
                }
                Item::Shape(index) => &batch.shapes[index as usize],
                Item::Triangle { vertices, back_facing } => {
                    let corner = |index: usize| Corner::on_screen(vertex_words, vertices[index], index);
                    &Shape::triangle([corner(0), corner(1), corner(2)], vertices, back_facing)
                }
            };
            if shape.bounds.span(0).len() > 16 && !shape.reaches(area) {
                continue;
            }
            let (_, runner) = self.draw.as_ref().expect("a draw comes before its primitives");
            let outcome = runner.shade_primitive(&shape.in_tile(tile.start, area), &mut self.planes);
            if outcome & RUNAWAY != 0 {
                return Err(Fault::Runaway("fragment"));
            }
            passed = passed.wrapping_add(outcome);
        }
        for index in ones(self.changed) {
            self.surface(index).exchange::<true>(self.writer, self.window, &mut self.planes);
        }
        Ok(passed)
    }

    fn surface(&self, index: usize) -> &'a Surface {
        self.surfaces[index].as_ref().expect("the batch was aimed at each surface that it uses")
    }

    fn load(&mut self, surfaces: u8) {
        for index in ones(surfaces & !self.loaded) {
            self.surface(index).exchange::<false>(self.writer, self.window, &mut self.planes);
        }
        self.loaded |= surfaces;
    }

    fn clear(&mut self, tile: Rect, clear: &Clear) {
        let area = clear.area.intersection(self.window);
        self.changed |= clear.surfaces();
        for index in ones(clear.surfaces()) {
            let (word, bits) = clear.fills[index];
            if area == self.window && bits == !0 {
                self.loaded |= 1 << index;
                self.surface(index).planes(&mut self.planes).fill(Native::splat(word));
                continue;
            }
            self.load(1 << index);
            let within = area.map(|axis, side| side - tile.start[axis]);
            for (number, block) in self.surface(index).planes(&mut self.planes).iter_mut().enumerate() {
                let corner = [number % TILE_BLOCKS * 4, number % PLANE_BLOCKS / TILE_BLOCKS * 4];
                for lane in 0..LANES {
                    let inside = within.span(0).contains(&((corner[0] + lane % 4) as i32))
                        & within.span(1).contains(&((corner[1] + lane / 4) as i32));
                    block.0[lane] ^= (block.0[lane] ^ word) & if inside { bits } else { 0 };
                }
            }
        }
    }
}
