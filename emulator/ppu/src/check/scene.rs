//! A thread and the little memory that it needs, apart from any title.

use super::Step;
use crate::{Op, Registers};
use cellrig_memory::{Access, PAGE_SIZE};
use std::{collections::BTreeMap, ops::Range};

/// Where an executable's segments must end.
pub const PROGRAM_SPACE: u32 = 0x4000_0000;

#[derive(Clone, Default)]
pub struct Scene {
    pub registers: Registers,
    pub pages: BTreeMap<u32, Page>,
    /// Where analysis is told that code lies, and that functions start.
    pub code: Range<u32>,
    pub functions: Vec<u32>,
    /// The system calls at which it is over.
    pub ends: Vec<u32>,
    /// Failing that, it is over once it has retired this many instructions.
    pub limit: u64,
}

#[derive(Clone)]
pub struct Page {
    pub access: Access,
    pub bytes: Vec<u8>,
}

impl Scene {
    /// Some steps of a stretch, from the state before the first. It ends when it reaches one of `exits`.
    pub fn of(steps: &[Step], exits: &[u32]) -> Self {
        let mut scene = Self { registers: steps[0].registers.clone(), limit: steps.len() as u64, ..Self::default() };
        // Backwards, so that each line is left as the first step that touched it found it.
        steps
            .iter()
            .rev()
            .flat_map(|step| &step.lines)
            .for_each(|line| scene.put(line.address, &line.bytes, line.access));
        steps.iter().for_each(|step| scene.put(step.pc(), &step.word.to_be_bytes(), step.access));
        let is_free =
            |exit: &u32| steps.iter().all(|step| step.pc() != *exit) && (0x1_0000..0xffff_0000).contains(exit);
        scene.ends = exits.iter().copied().filter(is_free).collect();
        for end in scene.ends.clone() {
            scene.put(end, &Op::Sc.encode(&[]).to_be_bytes(), Access::Read);
        }
        scene
    }

    /// Writes bytes, on new pages where there are none.
    pub fn put(&mut self, mut address: u32, mut bytes: &[u8], access: Access) {
        while !bytes.is_empty() {
            let offset = (address % PAGE_SIZE) as usize;
            let new = || Page { access, bytes: vec![0; PAGE_SIZE as usize] };
            let page = self.pages.entry(address - offset as u32).or_insert_with(new);
            let (here, rest) = bytes.split_at(bytes.len().min(PAGE_SIZE as usize - offset));
            page.bytes[offset..][..here.len()].copy_from_slice(here);
            (address, bytes) = (address + here.len() as u32, rest);
        }
    }

    pub fn put_words(&mut self, address: u32, words: &[u32], access: Access) {
        self.put(address, &words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>(), access);
    }

    /// With pages that no executable could hold, such as a stack's, moved down, and the registers that point near them.
    pub fn lowered(&self) -> Self {
        let mut scene = self.clone();
        let high = scene.pages.split_off(&PROGRAM_SPACE);
        for register in &mut scene.registers.gpr {
            if high.keys().any(|page| page.abs_diff(*register as u32) < 0x1_0000) {
                *register &= !u64::from(!(PROGRAM_SPACE - 1));
            }
        }
        scene.pages.extend(high.into_iter().map(|(address, page)| ((address % PROGRAM_SPACE).max(0x1_0000), page)));
        scene
    }
}
