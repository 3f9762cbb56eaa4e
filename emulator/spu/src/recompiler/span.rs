//! Loads and stores at constant displacements from one register, checked together.
//!
//! If none of them wraps around local store and no store lands on compiled code, each is one host access
//! at a constant offset from the same pointer.

use cellrig_jit::{
    Ir, Level,
    inkwell::values::PointerValue,
    lanes::{Backend, Value},
};
use std::collections::BTreeMap;

use super::{
    entry::Exit,
    translator::{Parameter, Translator, host_offset},
};
use crate::{Word, local_store::QUADWORD_MASK, semantics::Machine};

/// The accesses that have been checked for one value of a register.
#[derive(Clone, Copy)]
pub struct Span<'c> {
    /// Of the access with the largest displacement, which is the lowest in the mirrored store.
    offset: Value<Ir<'c>, u64>,
    largest: i32,
    /// They end before this address.
    until: u32,
}

impl<'c> Translator<'_, 'c> {
    /// Where the current instruction loads or stores, if it shares its checks with others.
    pub fn spanned(&mut self) -> Option<PointerValue<'c>> {
        let word = self.layout.words[&self.pc];
        let displacement = word.displacement().filter(|_| self.ir.level() != Level::Baseline)?;
        self.read(word.ra());
        let checked = self.registers[word.ra().index()]?.span.filter(|span| self.pc < span.until);
        let span = checked.or_else(|| self.check_span(word))?;
        self.registers[word.ra().index()].as_mut()?.span = Some(span);
        let base = self.ir.offset(self.parameter(Parameter::Store), span.offset);
        Some(self.ir.field(base, (span.largest - displacement) as usize))
    }

    fn check_span(&mut self, first: Word) -> Option<Span<'c>> {
        let (ir, base, mut until, mut accesses) = (self.ir, first.ra(), self.pc, Vec::new());
        for word in self.layout.straight_from(self.pc) {
            until += 4;
            accesses.extend(word.displacement().filter(|_| word.ra() == base).map(|at| (at, word.writes().is_none())));
            if word.writes() == Some(base) {
                break;
            }
        }
        let displacements = || accesses.iter().map(|&(displacement, _)| displacement);
        let (smallest, largest) = (displacements().min()?, displacements().max().filter(|_| accesses.len() > 1)?);
        let offset = host_offset(self.preferred(base) + largest as u32);
        self.leave_if(offset.gt(u64::from(QUADWORD_MASK) - (largest - smallest) as u64), Exit::Midway);

        // The marks of eight quadwords are read at once, and masked to those that are stored to.
        let mut masks = BTreeMap::<usize, u64>::new();
        for &(displacement, _) in accesses.iter().filter(|&&(_, stores)| stores) {
            let quadword = (largest - displacement) as usize / 16;
            *masks.entry(quadword & !7).or_default() |= 0xff << (8 * (quadword & 7));
        }
        let marks = ir.offset(self.parameter(Parameter::Marks), offset >> 4);
        let hits = masks.into_iter().map(|(at, mask)| ir.load::<u64, 1>(ir.field(marks, at)) & ir.value(mask));
        if let Some(hits) = hits.reduce(|a, b| a | b) {
            self.leave_if(hits.ne(0), Exit::Midway);
        }
        Some(Span { offset, largest, until })
    }
}
