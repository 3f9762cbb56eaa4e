//! Draws and clears. Vertices are shaded at once and primitives are sorted into tiles; the tiles are
//! drawn, in parallel, only when something needs their pixels. Each tile takes its primitives in order,
//! so the number of threads changes nothing.

mod assembly;
pub mod attribute;
mod batch;
mod clear;
mod clip;
mod fetch;
mod pending;
mod raster;
mod rasteriser;
mod rect;
mod setup;
mod state;
mod stream;
mod surface;
mod tile;
mod workers;

pub use pending::Pending;

use std::{hash::BuildHasher, ops::Range, sync::Arc};
use zerocopy::FromZeros;

use crate::{
    Error, Fault, Location, Options, ShaderUnit,
    bits::{Bits, ones},
    codegen::Routines,
    guest::Guest,
    method::*,
    registers::Registers,
    shader::{TEXTURE_UNITS, fragment_code, program::Program, vertex_code::VertexCode},
    stage::{
        keys::{FragmentKey, Samplers, VertexKey},
        layout::{Details, VertexUniforms, result, slot, words_of},
    },
    texture::{Image, Textures, Unit},
};
use batch::{Batch, Bound, Draw};
use clear::Clear;
use fetch::Fetcher;
use raster::Raster;
use rasteriser::{Rasteriser, Vertices};
use surface::Target;

/// The texture units' state, for one stage.
struct Units {
    samplers: Samplers,
    details: Details,
    images: [Option<Image>; TEXTURE_UNITS],
}

pub struct Renderer {
    pub routines: Routines,
    textures: Textures,
    batch: Batch,
    workers: workers::Workers,
    pixels_passed: u32,
    /// The surfaces of the latest batch, and their hash once it has been asked for.
    latest: (Vec<Range<u32>>, Option<u64>),
}

impl Renderer {
    pub fn new(options: Options) -> Self {
        let (routines, workers) = (Routines::new(options.cache, options.planted), workers::Workers::new(options.jobs));
        Self {
            routines,
            textures: Textures::default(),
            batch: Batch::default(),
            workers,
            pixels_passed: 0,
            latest: Default::default(),
        }
    }

    /// Finishes all drawing.
    pub fn flush(&mut self, guest: &mut Guest) -> Result<(), Fault> {
        let passed = self.batch.render(guest, &self.workers);
        if self.batch.ranges().next().is_some() {
            self.latest = (self.batch.ranges().cloned().collect(), None);
        }
        self.batch.reset();
        self.pixels_passed = self.pixels_passed.wrapping_add(passed?);
        Ok(())
    }

    /// Finishes any drawing that involves `range`.
    pub fn settle(&mut self, guest: &mut Guest, range: &Range<u32>) -> Result<(), Fault> {
        if self.batch.touches(range) { self.flush(guest) } else { Ok(()) }
    }

    pub fn pixels_passed(&mut self, guest: &mut Guest) -> Result<&mut u32, Fault> {
        self.flush(guest)?;
        Ok(&mut self.pixels_passed)
    }

    pub fn latest_output(&mut self, guest: &Guest) -> u64 {
        let (ranges, hash) = &mut self.latest;
        *hash.get_or_insert_with(|| {
            let surfaces: Vec<_> = ranges.iter().map(|range| guest.mirrored(range).ok()).collect();
            rustc_hash::FxBuildHasher.hash_one((surfaces, self.pixels_passed))
        })
    }

    /// Makes the batch one for `target`, with room in it.
    fn aim(&mut self, guest: &mut Guest, target: &Target, surfaces: u8) -> Result<(), Fault> {
        if !self.batch.accepts(target) {
            self.flush(guest)?;
        }
        self.batch.aim(guest, target, surfaces)
    }

    pub fn clear(&mut self, guest: &mut Guest, registers: &Registers) -> Result<(), Fault> {
        let target = Target::read(registers)?;
        let clear = Clear::read(registers, &target);
        if !clear.area.is_empty() {
            self.aim(guest, &target, clear.surfaces())?;
            self.batch.add_clear(clear);
        }
        Ok(())
    }

    pub fn draw(&mut self, guest: &mut Guest, registers: &Registers, pending: &Pending) -> Result<(), Error> {
        let Some(topology) = pending.topology().filter(|_| !pending.is_empty()) else { return Ok(()) };
        self.routines.statistics.draws += 1;
        let target = Target::read(registers)?;
        let raster = Raster::read(registers, &target, topology)?;
        if raster.area.is_empty() {
            return Ok(());
        }

        let (fragment, key) = self.fragment_stage(guest, registers, &target, &raster)?;
        let (vertex, program) = self.vertex_stage(guest, registers, &raster, key.results)?;

        let fetcher = Fetcher::new(guest, registers, pending, &program)?;
        fetcher.ranges().try_for_each(|range| self.settle(guest, range))?;
        let (used, changed) = state::surfaces(&key);
        self.aim(guest, &target, used)?;
        let slots = slot::count(key.results);
        let (first, shaded) = self.batch.allocate_vertices(fetcher.count(), slots);
        fetcher.shade(guest, &vertex, shaded, slots, &self.workers)?;

        self.batch.start_draw(Draw { stage: fragment, area: raster.area, used, changed });
        let vertices = Vertices { first, slots, point_size: slot::of_result(key.results, result::POINT_SIZE) };
        let mut overflow = |batch: &mut Batch| {
            batch
                .render(guest, &self.workers)
                .map(|passed| self.pixels_passed = self.pixels_passed.wrapping_add(passed))
        };
        let mut rasteriser = Rasteriser::new(&raster, vertices, &mut self.batch, &mut overflow);
        Ok(assembly::assemble(topology, &fetcher.elements(), &mut rasteriser)?)
    }

    fn fragment_stage(
        &mut self,
        guest: &mut Guest,
        registers: &Registers,
        target: &Target,
        raster: &Raster,
    ) -> Result<(Bound, FragmentKey), Error> {
        let (code, constants) = self.fragment_code(guest, registers)?;
        let program = self.routines.fragment_program(&code)?;
        let units = self.units(guest, program.units, |unit| Unit::fragment(registers, unit))?;
        let key = state::fragment_key(registers, target, raster, &program, units.samplers)?;
        let uniforms =
            [words_of(&state::fragment_uniforms(registers, target, &key, units.details)), &constants].concat();
        let routine = self.routines.obtain(ShaderUnit::Fragment(code, key))?;
        Ok((Bound { routine, uniforms, images: units.images }, key))
    }

    /// `results` is the bit set of those that the fragment stage reads.
    fn vertex_stage(
        &mut self,
        guest: &mut Guest,
        registers: &Registers,
        raster: &Raster,
        results: u16,
    ) -> Result<(Bound, Arc<Program>), Error> {
        let code = VertexCode::extract(&registers.vertex_program, registers[VERTEX_PROGRAM_START] as usize)?;
        let program = self.routines.vertex_program(&code)?;
        let units = self.units(guest, program.units, |unit| Unit::vertex(registers, unit))?;
        let key =
            VertexKey { branch_bits: registers[BRANCH_BITS] & program.branch_bits, results, samplers: units.samplers };
        let uniforms = VertexUniforms { scale: raster.scale, offset: raster.offset, details: units.details };
        let uniforms = [words_of(&uniforms), registers.constants[..program.constants.into()].as_flattened()].concat();
        let routine = self.routines.obtain(ShaderUnit::Vertex(code, key))?;
        Ok((Bound { routine, uniforms, images: units.images }, program))
    }

    /// The program's instructions, and its constants.
    fn fragment_code(&mut self, guest: &mut Guest, registers: &Registers) -> Result<(Vec<[u32; 4]>, Vec<u32>), Fault> {
        let (location, offset) =
            (Location::from_bit(registers[FRAGMENT_PROGRAM].bit(1)), registers[FRAGMENT_PROGRAM] & !3);
        let (mut code, mut constants) = (Vec::new(), Vec::new());
        let slot = |slot: usize| {
            let range = guest.resolve("the fragment program", location, offset.saturating_add(16 * slot as u32), 16)?;
            self.settle(guest, &range)?;
            let words = guest.mirrored(&range)?.as_chunks::<4>().0;
            // Each word is stored with its halves swapped.
            Ok::<_, Fault>(std::array::from_fn(|index| u32::from_le_bytes(words[3 - index]).rotate_left(16)))
        };
        fragment_code::extract(slot, &mut code, &mut constants)?;
        Ok((code, constants))
    }

    fn units(
        &mut self,
        guest: &mut Guest,
        used: u16,
        read: impl Fn(u32) -> Result<Option<Unit>, Fault>,
    ) -> Result<Units, Fault> {
        let mut units =
            Units { samplers: [None; TEXTURE_UNITS], details: Details::new_zeroed(), images: Default::default() };
        for index in ones(used) {
            let Some(unit) = read(index as u32)? else { continue };
            let range = guest.resolve("a texture", unit.location, unit.offset, unit.texture.length())?;
            self.settle(guest, &range)?;
            let (image, is_new) = self.textures.image(guest, &unit.texture, &range)?;
            self.batch.held_words += if is_new { image.len() } else { 0 };
            (units.samplers[index], units.details[index], units.images[index]) =
                (Some(unit.sampler), unit.detail, Some(image));
        }
        Ok(units)
    }
}
