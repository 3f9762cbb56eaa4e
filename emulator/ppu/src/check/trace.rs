//! What the interpreter ran, with all that each instruction could have read.

use super::difference::{Value, hex};
use crate::{CACHE_LINE, Effects, Instruction, Op, Operand, Ppu, Reg, RegSet, Registers, decode};
use cellrig_memory::{Access, Memory};
use std::{cell::RefCell, ops::Range, rc::Rc};

/// One instruction, and the state before it.
#[derive(Clone)]
pub struct Step {
    pub registers: Registers,
    pub word: u32,
    /// Of the page that holds the word.
    pub access: Access,
    /// The mapped cache lines that it may touch.
    pub lines: Vec<Line>,
}

#[derive(Clone)]
pub struct Line {
    pub address: u32,
    pub access: Access,
    pub bytes: Vec<u8>,
}

impl Step {
    pub(super) fn new(registers: &Registers, memory: &Memory, word: u32) -> Self {
        let mut step =
            Self { registers: registers.clone(), word, access: memory.access(registers.pc), lines: Vec::new() };
        // No access is longer than a line, so it lies within two.
        let first = step.address().map(|address| address as u32 & !(CACHE_LINE - 1));
        let line = |address| {
            let bytes = memory.read_vec(address, CACHE_LINE as usize).ok()?;
            Some(Line { address, access: memory.access(address), bytes })
        };
        step.lines =
            first.into_iter().flat_map(|first| [first, first.wrapping_add(CACHE_LINE)]).filter_map(line).collect();
        step
    }

    pub fn pc(&self) -> u32 {
        self.registers.pc
    }

    pub fn touched(&self) -> impl Iterator<Item = Range<u32>> {
        self.lines.iter().map(|line| line.address..line.address + CACHE_LINE)
    }

    /// The effective address, if it loads or stores.
    pub(super) fn address(&self) -> Option<u64> {
        let (i, row) = (Instruction(self.word), decode(self.word).filter(|&op| touches_memory(op))?.row());
        let gpr = |first| self.registers.gpr[i.bits(first, 5) as usize];
        let base = if i.bits(11, 5) == 0 && !updates(row.op) { 0 } else { gpr(11) };
        Some(base.wrapping_add(match *row.operands.last()? {
            Operand::Offset(width) => (i.signed(16, width) << (16 - width)) as u64,
            Operand::Gpr(index) => gpr(index),
            _ => 0,
        }))
    }

    /// What it reads, as lines of a report.
    pub(super) fn inputs(&self) -> Vec<String> {
        let effects = Effects::of(self.word, self.pc());
        let status = if effects.floats.scalar { RegSet::FLOAT_RECORD } else { RegSet::NONE };
        let registers = Value::all(&self.registers, inputs(self.word) | status).map(|value| value.to_string());
        let memory = self.address().map(|address| {
            let bytes = self.lines.iter().flat_map(|line| &line.bytes).skip(address as usize % CACHE_LINE as usize);
            let size = effects.access.map_or(16, |access| access.size as usize);
            format!("memory at {:#010x} = {}", address as u32, hex(&bytes.take(size).copied().collect::<Vec<_>>()))
        });
        registers.chain(memory).collect()
    }
}

/// The registers that an instruction reads. Of one that runs natively, all that it names.
pub fn inputs(word: u32) -> RegSet {
    let effects = Effects::of(word, 0);
    if effects.native { named_registers(word) } else { effects.reads }
}

pub fn named_registers(word: u32) -> RegSet {
    let (i, mut named) = (Instruction(word), RegSet::NONE);
    for operand in decode(word).map_or(&[][..], |op| op.row().operands) {
        match *operand {
            Operand::Gpr(first) => named.insert(Reg::gpr(i.bits(first, 5))),
            Operand::Fpr(first) => named.insert(Reg::fpr(i.bits(first, 5))),
            Operand::Vr(first) => named.insert(Reg::vr(i.bits(first, 5))),
            Operand::Base | Operand::Offset(_) => named.insert(i.ra()),
            _ => {}
        }
    }
    named
}

pub fn is_string(op: Op) -> bool {
    matches!(op, Op::Lswi | Op::Lswx | Op::Stswi | Op::Stswx)
}

pub fn touches_memory(op: Op) -> bool {
    is_string(op) || Effects::of(op.row().opcode, 0).access.is_some()
}

/// Whether a load or store writes its address back.
pub fn updates(op: Op) -> bool {
    op.row().mnemonic.trim_end_matches('x').ends_with('u')
}

/// Collects the steps of a processor's interpreter.
pub struct Trace(Rc<RefCell<Vec<Step>>>);

impl Trace {
    pub fn start(ppu: &mut Ppu) -> Self {
        let steps = Rc::new(RefCell::new(Vec::new()));
        let collected = Rc::clone(&steps);
        ppu.watch(Box::new(move |registers, memory, word| steps.borrow_mut().push(Step::new(registers, memory, word))));
        Self(collected)
    }

    /// The steps since this was last called.
    pub fn take(&self) -> Vec<Step> {
        self.0.take()
    }
}
