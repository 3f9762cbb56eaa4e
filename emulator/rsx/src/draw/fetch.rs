//! Fetches a draw's vertices, sixteen at a time, and shades each once.

use std::{borrow::Cow, ops::Range};
use zerocopy::IntoBytes;

use super::{
    assembly::RESTART_MARK,
    attribute::{DEFAULT, Kind},
    batch::Bound,
    pending::Pending,
    workers::Workers,
};
use crate::{
    Fault, Location,
    bits::Bits,
    codegen::Runner,
    guest::Guest,
    lanes::{LANES, Native},
    method::*,
    registers::{ATTRIBUTES, Registers},
    shader::program::Program,
    stage::interpreted::RUNAWAY,
};

/// Groups of sixteen vertices that a worker takes at a time.
const GROUPS_PER_JOB: usize = 32;

/// Where an attribute comes from.
struct Stream<'a> {
    attribute: usize,
    source: Source<'a>,
    kind: Kind,
    components: usize,
    stride: usize,
    /// Turns a vertex's index into its element's.
    frequency: Frequency,
}

enum Source<'a> {
    /// Guest addresses, from element 0.
    Array(Range<u32>),
    /// Little-endian, from element 0.
    Words(&'a [u8]),
}

#[derive(Clone, Copy)]
enum Frequency {
    Every,
    Divide(u32),
    Modulo(u32),
}

/// Which vertices are shaded.
enum Selection<'a> {
    /// All in a range. The draw's elements are these, less the range's start, or else the range in order.
    Range(Range<u32>, Option<&'a [u32]>),
    /// One for each of the draw's elements, which are too scattered for a range.
    Each(&'a [u32]),
}

pub struct Fetcher<'a> {
    streams: Vec<Stream<'a>>,
    selection: Selection<'a>,
    input_slots: u64,
}

impl<'a> Fetcher<'a> {
    pub fn new(
        guest: &Guest,
        registers: &'a Registers,
        pending: &'a Pending,
        program: &Program,
    ) -> Result<Self, Fault> {
        let formats: [u32; ATTRIBUTES] = registers.run(ARRAY_FORMATS);
        let layout = |attribute: usize| {
            let kind = Kind::from_number(formats[attribute].field(0, 4))?;
            let components = if kind == Kind::Packed { 3 } else { formats[attribute].field(4, 4).min(4) as usize };
            Ok::<_, Fault>((kind, components, if kind == Kind::Packed { 4 } else { components * kind.bytes() }))
        };
        let has_array = |attribute: usize| formats[attribute].field(4, 4) != 0;

        // An inline vertex has each array's attribute in turn, in whole words.
        let mut inline_offsets = [0; ATTRIBUTES + 1];
        for attribute in (0..ATTRIBUTES).filter(|_| !pending.inline.is_empty()) {
            let bytes = if has_array(attribute) { layout(attribute)?.2.next_multiple_of(4) } else { 0 };
            inline_offsets[attribute + 1] = inline_offsets[attribute] + bytes;
        }
        let inline_stride = inline_offsets[ATTRIBUTES];
        let indices = || pending.indices.iter().copied();
        // One more than each index, so that a restart mark comes out as zero.
        let end = indices().map(|index| index.wrapping_add(1)).max().unwrap_or(0);
        let used = indices().min().unwrap_or(0).min(end)..end;
        let selection = if pending.indices.is_empty() {
            let inline_count = (4 * pending.inline.len()).checked_div(inline_stride).unwrap_or(0);
            Selection::Range(0..if inline_count > 0 { inline_count } else { pending.immediate.len() } as u32, None)
        } else if used.len() <= pending.indices.len() {
            Selection::Range(used, Some(&pending.indices))
        } else {
            Selection::Each(&pending.indices)
        };

        let mut streams = Vec::new();
        for attribute in (0..ATTRIBUTES).filter(|&attribute| program.reads_input(attribute)) {
            let floats = |bytes: &'a [u8], stride| Stream {
                attribute,
                source: Source::Words(&bytes[16 * attribute..]),
                kind: Kind::Float,
                components: 4,
                stride,
                frequency: Frequency::Every,
            };
            let current = floats(registers.attributes.as_bytes(), 0);
            streams.push(if has_array(attribute) && end > 0 {
                let (kind, components, bytes) = layout(attribute)?;
                let (frequency, last) =
                    match (formats[attribute] >> 16, registers[FREQUENCY_MODULO].bit(attribute as u32)) {
                        (0, _) | (1, false) => (Frequency::Every, end - 1),
                        (period, false) => (Frequency::Divide(period), (end - 1) / period),
                        (period, true) => (Frequency::Modulo(period), end.min(period) - 1),
                    };
                let (place, stride) = (registers[ARRAY_OFFSETS + 4 * attribute as u32], formats[attribute].field(8, 8));
                let offset = place.wrapping_add(registers[ARRAY_BASE_OFFSET]) & 0x1fff_ffff;
                let range = guest.resolve(
                    "a vertex array",
                    Location::from_bit(place.bit(31)),
                    offset,
                    u64::from(last * stride) + bytes as u64,
                )?;
                Stream { attribute, source: Source::Array(range), kind, components, stride: stride as usize, frequency }
            } else if !pending.indices.is_empty() {
                current
            } else if (1..=4 * pending.inline.len()).contains(&inline_stride) {
                if has_array(attribute) {
                    let ((kind, components, _), source) =
                        (layout(attribute)?, Source::Words(&pending.inline.as_bytes()[inline_offsets[attribute]..]));
                    Stream { source, kind, components, stride: inline_stride, ..current }
                } else {
                    current
                }
            } else if pending.immediate.is_empty() {
                current
            } else {
                floats(pending.immediate.as_bytes(), 16 * ATTRIBUTES)
            });
        }
        Ok(Self { streams, selection, input_slots: program.input_slots })
    }

    /// The guest memory that is read.
    pub fn ranges(&self) -> impl Iterator<Item = &Range<u32>> {
        self.streams
            .iter()
            .filter_map(|stream| if let Source::Array(range) = &stream.source { Some(range) } else { None })
    }

    pub fn count(&self) -> usize {
        match &self.selection {
            Selection::Range(range, _) => range.len(),
            Selection::Each(indices) => indices.len(),
        }
    }

    /// The draw's elements, as numbers of shaded vertices and restart marks.
    pub fn elements(&self) -> Cow<'a, [u32]> {
        let unless_restart = |index: u32, number: u32| if index == RESTART_MARK { index } else { number };
        match &self.selection {
            Selection::Range(range, None) => range.clone().collect(),
            Selection::Range(range, Some(indices)) if range.start == 0 => Cow::Borrowed(*indices),
            Selection::Range(range, Some(indices)) => {
                indices.iter().map(|&index| unless_restart(index, index - range.start)).collect()
            }
            Selection::Each(indices) => {
                indices.iter().zip(0..).map(|(&index, number)| unless_restart(index, number)).collect()
            }
        }
    }

    /// The index of each vertex of a group. Spare lanes repeat a vertex of the draw.
    fn indices(&self, group: usize) -> [u32; LANES] {
        let (last, mut indices) = (self.count() - 1, [0; LANES]);
        for (number, index) in (group * LANES..).map(|number| number.min(last)).zip(&mut indices) {
            *index = match &self.selection {
                Selection::Range(range, _) => range.start + number as u32,
                Selection::Each(indices) if indices[number] == RESTART_MARK => 0,
                Selection::Each(indices) => indices[number],
            };
        }
        indices
    }

    /// Fills `shaded` with `slots` planes for each group of vertices.
    pub fn shade(
        &self,
        guest: &Guest,
        stage: &Bound,
        shaded: &mut [Native],
        slots: usize,
        workers: &Workers,
    ) -> Result<(), Fault> {
        let bytes = self.streams.iter().map(|stream| match &stream.source {
            Source::Array(range) => guest.mirrored(range),
            Source::Words(bytes) => Ok(*bytes),
        });
        let bytes = bytes.collect::<Result<Vec<_>, _>>()?;
        let jobs = shaded.chunks_mut(slots * GROUPS_PER_JOB).enumerate();
        let outcomes = workers.run(jobs.len() > 4, jobs, |jobs| {
            let (runner, mut planes) = (stage.runner(&[]), [Native::ZERO; Runner::VERTEX_PLANES]);
            let groups = jobs.flat_map(|(job, groups)| (job * GROUPS_PER_JOB..).zip(groups.chunks_exact_mut(slots)));
            for (group, shaded) in groups {
                let indices = self.indices(group);
                for (stream, bytes) in self.streams.iter().zip(&bytes) {
                    stream.fetch(
                        bytes,
                        indices,
                        self.input_slots >> (4 * stream.attribute),
                        &mut planes[4 * stream.attribute..][..4],
                    );
                }
                if runner.shade_vertices(&mut planes) & RUNAWAY != 0 {
                    return Err(Fault::Runaway("vertex"));
                }
                shaded.copy_from_slice(&planes[..slots]);
            }
            Ok(())
        });
        outcomes.into_iter().collect()
    }
}

impl Stream<'_> {
    /// `wanted` is a bit set of components.
    fn fetch(&self, bytes: &[u8], indices: [u32; LANES], wanted: u64, planes: &mut [Native]) {
        let mut starts = indices;
        match self.frequency {
            Frequency::Every => {}
            Frequency::Divide(period) => starts.iter_mut().for_each(|index| *index /= period),
            Frequency::Modulo(period) => starts.iter_mut().for_each(|index| *index %= period),
        }
        // Guest memory is mirrored, so its arrays run backwards.
        let backwards = matches!(self.source, Source::Array(_));
        let stride = if backwards { (self.stride as u32).wrapping_neg() } else { self.stride as u32 };
        starts.iter_mut().for_each(|element| *element = element.wrapping_mul(stride));
        for (component, plane) in planes.iter_mut().enumerate().filter(|(component, _)| wanted >> component & 1 != 0) {
            if component >= self.components {
                *plane = Native::splat(DEFAULT[component].to_bits());
                continue;
            }
            let offset = if self.kind == Kind::Packed { 0 } else { component * self.kind.bytes() };
            let first = if backwards { bytes.len() - offset - self.kind.bytes() } else { offset } as u32;
            match self.kind.bytes() {
                1 => read::<1>(bytes, first, &starts, plane),
                2 => read::<2>(bytes, first, &starts, plane),
                _ => read::<4>(bytes, first, &starts, plane),
            }
            if self.kind != Kind::Float {
                plane.0.iter_mut().for_each(|number| *number = self.kind.value(*number, component).to_bits());
            }
        }
    }
}

#[inline]
fn read<const BYTES: usize>(bytes: &[u8], first: u32, starts: &[u32; LANES], numbers: &mut Native) {
    for (number, start) in numbers.0.iter_mut().zip(starts) {
        let (place, mut word) = (first.wrapping_add(*start) as usize, [0; 4]);
        word[..BYTES].copy_from_slice(&bytes[place..place + BYTES]);
        *number = u32::from_le_bytes(word);
    }
}
