//! What is compared at a pause.

use cellrig_memory::DIGEST_BLOCK;
use cellrig_ppu::{Registers, check::Difference};
use cellrig_system::DeviceValue;
use std::{collections::BTreeSet, ops::Range};

use crate::Outcome;

/// A light one has the counts, the output and the thread that ran last. A whole one has everything.
#[derive(Clone)]
pub struct Checkpoint {
    pub instructions: u64,
    pub cycles: u64,
    pub outcome: Option<Outcome>,
    /// A hash each of the TTY, the frames and the sound so far.
    pub output: [blake3::Hash; 3],
    pub threads: Vec<(String, Registers)>,
    pub devices: Vec<DeviceValue>,
    pub memory: Option<Vec<(u32, u64)>>,
    /// In the last one: the instructions that did not run as compiled code.
    pub interpreted: Option<u64>,
}

impl Checkpoint {
    pub fn is_whole(&self) -> bool {
        self.memory.is_some()
    }

    pub fn is_last(&self) -> bool {
        self.interpreted.is_some()
    }

    /// The instructions that ran as compiled code, which only the last one knows.
    pub fn compiled(&self) -> u64 {
        self.interpreted.map_or(0, |interpreted| self.instructions.saturating_sub(interpreted))
    }

    pub fn hashed_bytes(&self) -> u64 {
        self.memory.iter().flatten().count() as u64 * u64::from(DIGEST_BLOCK)
    }

    pub fn agrees(&self, other: &Self) -> bool {
        self.memory == other.memory && self.differences(other).is_empty()
    }

    /// Whether nothing differs that an earlier light checkpoint would have shown.
    pub fn agrees_lightly(&self, other: &Self) -> bool {
        self.is_whole() && self.processor_differences(other).is_empty()
    }

    /// All but those in memory.
    pub fn differences(&self, other: &Self) -> Vec<Difference> {
        let values = self.devices.iter().zip(&other.devices).filter(|(ours, theirs)| ours != theirs);
        let values = values.filter_map(|(ours, theirs)| {
            Difference::of(&ours.name, [ours, theirs], |DeviceValue { name, value }| format!("{name} = {value:#x}"))
        });
        let both_whole = self.is_whole() && other.is_whole();
        let lengths = [self, other].map(|point| if both_whole { point.devices.len() } else { 0 });
        let mut differences = self.processor_differences(other);
        differences.extend(values.chain(Difference::of("number of device values", lengths, |count| count.to_string())));
        differences
    }

    fn processor_differences(&self, other: &Self) -> Vec<Difference> {
        let (both, number) = ([self, other], |count: u64| count.to_string());
        let mut differences = Vec::new();
        for ((name, ours), (_, theirs)) in self.threads.iter().zip(&other.threads) {
            let named = |found: Difference| Difference { what: format!("{} of {name}", found.what), ..found };
            differences.extend(Difference::of_registers([ours, theirs]).into_iter().map(named));
        }
        let ending = |outcome: &Option<Outcome>| outcome.as_ref().map_or("still running".into(), Outcome::to_string);
        differences.extend(Difference::of("ending", both.map(|point| &point.outcome), ending));
        differences.extend(Difference::of("instructions", both.map(|point| point.instructions), number));
        differences.extend(Difference::of("cycles", both.map(|point| point.cycles), number));
        for (index, what) in ["hash of the TTY", "hash of the frames", "hash of the sound"].into_iter().enumerate() {
            differences
                .extend(Difference::of(what, both.map(|point| point.output[index]), |hash| hash.to_hex()[..16].into()));
        }
        differences
    }

    /// The blocks of memory whose hashes differ.
    pub fn differing_blocks(&self, other: &Self) -> Vec<Range<u32>> {
        let Some((ours, theirs)) = self.memory.as_ref().zip(other.memory.as_ref()) else { return Vec::new() };
        let [ours, theirs] = [ours, theirs].map(|blocks| blocks.iter().collect::<BTreeSet<_>>());
        let starts: BTreeSet<_> = ours.symmetric_difference(&theirs).map(|(start, _)| *start).collect();
        starts.into_iter().map(|start| start..start + DIGEST_BLOCK).collect()
    }
}
