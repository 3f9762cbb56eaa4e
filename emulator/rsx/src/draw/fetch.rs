//! Fetches a draw's vertices, sixteen at a time, and shades each once.

use std::{borrow::Cow, ops::Range};
use zerocopy::IntoBytes;

use super::{
    assembly::RESTART_MARK,
    batch::Bound,
    pending::{MAX_VERTICES, Pending, TOO_MANY_VERTICES},
    stream::{ArrayFormat, Source, Stream},
    workers::Workers,
};
use crate::{
    Fault,
    codegen::Runner,
    guest::Guest,
    lanes::{LANES, Native},
    registers::{ATTRIBUTES, Registers},
    shader::program::Program,
    stage::interpreted::RUNAWAY,
};

/// Groups of sixteen vertices that a worker takes at a time.
const GROUPS_PER_JOB: usize = 32;
const FEWEST_SHARED_JOBS: usize = 5;

/// Which vertices are shaded.
enum Selection<'a> {
    /// All in a range. The draw's elements are these, less the range's start, or else the range in order.
    Range(Range<u32>, Option<&'a [u32]>),
    /// One for each of the draw's elements, which are too scattered for a range.
    Each(&'a [u32]),
}

/// Vertices in the command stream. Each has every array's attribute in turn, in whole words.
struct Inline {
    /// In bytes, as is the stride.
    offsets: [usize; ATTRIBUTES],
    stride: usize,
    count: u32,
}

impl Inline {
    /// `None` if `words` hold no whole vertex.
    fn read(registers: &Registers, words: &[u32]) -> Result<Option<Self>, Fault> {
        let (mut offsets, mut stride) = ([0; ATTRIBUTES], 0);
        for (attribute, offset) in offsets.iter_mut().enumerate() {
            if !words.is_empty() && ArrayFormat::is_enabled(registers, attribute) {
                *offset = stride;
                stride += ArrayFormat::read(registers, attribute)?.bytes().next_multiple_of(4);
            }
        }
        match size_of_val(words).checked_div(stride).unwrap_or(0) {
            0 => Ok(None),
            count @ ..=MAX_VERTICES => Ok(Some(Self { offsets, stride, count: count as u32 })),
            _ => Err(TOO_MANY_VERTICES),
        }
    }
}

/// From the lowest index to the highest, without restart marks.
fn used_range(indices: &[u32]) -> Range<u32> {
    // One more than a restart mark is zero.
    let end = indices.iter().map(|index| index.wrapping_add(1)).max().unwrap_or(0);
    indices.iter().copied().min().unwrap_or(0).min(end)..end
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
        let attributes = (0..ATTRIBUTES).filter(|&attribute| program.reads_input(attribute));
        let has_array = |attribute: usize| ArrayFormat::is_enabled(registers, attribute);
        let current = |attribute| Stream::floats(attribute, registers.attributes.as_bytes(), 0);
        let (selection, streams): (_, Result<_, Fault>) = if !pending.indices.is_empty() {
            let used = used_range(&pending.indices);
            let stream = |attribute| match has_array(attribute) && !used.is_empty() {
                true => Stream::array(guest, registers, attribute, used.end),
                false => Ok(current(attribute)),
            };
            let streams = attributes.map(stream).collect();
            match used.len() <= pending.indices.len() {
                true => (Selection::Range(used, Some(&pending.indices)), streams),
                false => (Selection::Each(&pending.indices), streams),
            }
        } else if let Some(Inline { offsets, stride, count }) = Inline::read(registers, &pending.inline)? {
            let stream = |attribute: usize| match has_array(attribute) {
                true => Stream::inline(registers, attribute, &pending.inline.as_bytes()[offsets[attribute]..], stride),
                false => Ok(current(attribute)),
            };
            (Selection::Range(0..count, None), attributes.map(stream).collect())
        } else {
            let (bytes, stride) = (pending.immediate.as_bytes(), size_of_val(&registers.attributes));
            let stream = |attribute| {
                Ok(if bytes.is_empty() { current(attribute) } else { Stream::floats(attribute, bytes, stride) })
            };
            (Selection::Range(0..pending.immediate.len() as u32, None), attributes.map(stream).collect())
        };
        Ok(Self { streams: streams?, selection, input_slots: program.input_slots })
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
        let outcomes = workers.run(jobs.len() >= FEWEST_SHARED_JOBS, jobs, |jobs| {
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
