//! One instruction of any row of the table, with the code that loads its inputs and stores its results.

use super::{
    assembler::{Assembler, SCRATCH},
    operands::{DOUBLES, RESULTS, SINGLES, STATUSES, VECTORS},
    program::Theme,
};
use crate::{
    Control, Effects, Instruction, Op, Operand, Reg, RegSet,
    check::{
        assembly::at,
        bench::HARMLESS_CALL,
        trace::{inputs, is_string, named_registers, touches_memory, updates},
    },
    isa::spr::*,
};

/// The bit of TO that traps on equal operands.
const EQUAL: u32 = 4;
/// A prime above the number of rows, so that a sweep mixes families and misses none.
const SWEEP_STRIDE: usize = 1009;

/// The rows of a theme. Branches are left to the assembler.
pub fn rows(theme: Theme) -> Vec<Op> {
    let belongs = |op: &Op| {
        let (row, effects) = (op.row(), Effects::of(op.row().opcode, 0));
        let has = |kind: fn(&Operand) -> bool| row.operands.iter().any(kind);
        let (vector, primary) = (has(|operand| matches!(operand, Operand::Vr(_))), row.opcode >> 26);
        let float = primary == 63 || has(|operand| matches!(operand, Operand::Fpr(_)));
        let moves = matches!(op, Op::Fmr | Op::Fneg | Op::Fabs | Op::Fnabs | Op::Fsel | Op::Fcmpu | Op::Frsp);
        let vector_moves =
            matches!(op, Op::Vsel | Op::Vperm | Op::Vspltw | Op::Vsldoi | Op::Vxor | Op::Vor | Op::Vmrghw | Op::Mtvscr);
        let vector_float = effects.floats.vector || vector_moves;
        match theme {
            _ if matches!(effects.control, Control::Branch { .. }) => false,
            Theme::Sweep | Theme::Everything => true,
            Theme::Integers => !float && !vector && !touches_memory(*op),
            Theme::Memory => touches_memory(*op),
            Theme::Singles => primary == 59 || moves || matches!(op, Op::Lfs | Op::Stfs | Op::Mffs),
            Theme::Doubles => primary == 63 && !effects.native || matches!(op, Op::Lfd | Op::Stfd | Op::Mffs),
            Theme::Floats => float,
            Theme::Vectors => vector,
            Theme::VectorFloats => vector_float,
            Theme::AllFloats => vector_float || primary == 59 || primary == 63,
        }
    };
    Op::ROWS.iter().map(|row| row.op).filter(belongs).collect()
}

fn with(word: u32, operand: Operand, value: u32) -> u32 {
    word & !operand.mask() | operand.encode(value)
}

impl Assembler<'_> {
    pub fn instruction(&mut self, place: usize) {
        let op = match self.style.theme {
            Theme::Sweep => self.rows[(self.style.first_row + place) * SWEEP_STRIDE % self.rows.len()],
            _ => self.dice.pick(&self.rows),
        };
        let word = self.word(op);
        self.load_inputs(op, word);
        if touches_memory(op) {
            self.aim(op, word);
        }
        self.emit_generated(word);
        self.store_results(word);
    }

    /// A trap of any kind, an access that strays for some operands, or a word that may be no instruction.
    pub fn hazard(&mut self) {
        let accesses: Vec<_> = rows(Theme::Memory);
        let op = if self.dice.percent(25) {
            self.dice.pick(&[Op::Tw, Op::Td, Op::Twi, Op::Tdi])
        } else {
            self.dice.pick(&accesses)
        };
        let mut word = self.word(op);
        self.load_inputs(op, word);
        if touches_memory(op) {
            self.aim(op, word);
            // Some operands move it a little, and others to where nothing is mapped.
            let i = Instruction(word);
            let moved = if i.bits(11, 5) == 0 { i.bits(16, 5) } else { i.bits(11, 5) };
            let stray = Some(self.base()).filter(|&stray| stray != moved).unwrap_or(moved ^ 16 | 8);
            self.load_integer(stray);
            self.emit(Op::Rlwinm, &[stray, stray, 0, 0, 0]);
            self.emit(Op::Rlwimi, &[stray, stray, 2, 30, 30]);
            self.emit(Op::Xor, &[moved, moved, stray]);
        } else if self.dice.percent(80) {
            word = with(word, Operand::Unsigned(6, 5), self.dice.below(32));
        } else {
            word = self.dice.pick(&[
                1 << 26,
                Op::Mfspr.encode(&[3, 1000]),
                Op::Mulhw.encode(&[3, 4, 5, 1]) | Operand::Oe.mask(),
            ]);
        }
        self.emit_generated(word);
    }

    fn word(&mut self, op: Op) -> u32 {
        let values: Vec<_> = op.row().operands.iter().map(|&operand| self.operand(op, operand)).collect();
        let (word, target) = (op.encode(&values), Operand::Gpr(6));
        let word = if touches_memory(op) && (updates(op) || op == Op::Lswi || op == Op::Stswi) {
            with(word, Operand::Base, self.base())
        } else {
            word
        };
        match op {
            // These must stop short of r1 and r2.
            Op::Lmw => with(word, target, 3 + self.dice.below(29).max(self.dice.below(29))),
            Op::Lswi | Op::Lswx => with(word, target, 3 + self.dice.below(23)),
            // A trap that seldom fires.
            Op::Tw | Op::Td | Op::Twi | Op::Tdi => with(word, target, self.dice.pick(&[0, EQUAL])),
            Op::Mfcr | Op::Mtcrf if Instruction(word).bit(11) => {
                with(word, Operand::Unsigned(12, 8), 1 << self.dice.below(8))
            }
            Op::Mfcr => with(word, Operand::Unsigned(12, 8), 0),
            // Most changes of mode leave the exceptions disabled.
            Op::Mtfsfi if self.dice.percent(60) => op.encode(&[7, self.dice.below(4)]),
            Op::Mtfsb1 if self.dice.percent(80) && (24..28).contains(&values[0]) => op.encode(&[30 + values[0] % 2]),
            _ => word,
        }
    }

    fn operand(&mut self, op: Op, operand: Operand) -> u32 {
        match operand {
            Operand::Gpr(_) | Operand::Fpr(_) | Operand::Vr(_) => self.register(),
            Operand::Base => self.dice.pick(&[0, 1, 1, 1]) * self.register(),
            Operand::Offset(_) => at(self.base(), self.dice.integer(16) as u32),
            Operand::Spr if op == Op::Mftb => self.dice.pick(&[TIME_BASE, TIME_BASE_UPPER]),
            Operand::Spr if op == Op::Mfspr => self.dice.pick(&[XER, XER, LR, CTR, VRSAVE, TIME_BASE]),
            Operand::Spr => self.dice.pick(&[XER, XER, LR, CTR, VRSAVE]),
            // With a record bit, a float instruction runs natively.
            Operand::Rc if op.row().mnemonic.starts_with('f') => self.dice.percent(6).into(),
            Operand::Unsigned(_, 16) | Operand::Signed(_, 16) => self.dice.integer(16) as u32,
            _ => {
                let any = self.dice.bits() as u32;
                self.dice.pick(&[0, !0, any, any, any, any])
            }
        }
    }

    fn load_inputs(&mut self, op: Op, word: u32) {
        let (effects, helper) = (Effects::of(word & !1, 0), self.register());
        let mut fresh: Vec<_> = inputs(word).iter().filter(|_| self.dice.percent(self.style.loads)).collect();
        // Special registers first, since they are set through a general one.
        fresh.sort_by_key(|&register| register.number_in(Reg::gpr).is_some());
        for register in fresh {
            if let Some(index) = register.number_in(Reg::gpr) {
                self.load_integer(index);
            } else if let Some(index) = register.number_in(Reg::fpr) {
                let single = effects.floats.singles.contains(register) || self.style.theme == Theme::Singles;
                let (load, area, size) = if self.dice.percent(if single { 97 } else { 10 }) {
                    (Op::Lfs, SINGLES, 4)
                } else {
                    (Op::Lfd, DOUBLES, 8)
                };
                let place = self.dice.place(area, size);
                self.emit(load, &[index, at(2, place)]);
            } else if let Some(index) = register.number_in(Reg::vr) {
                let place = self.dice.place(if effects.floats.vector { SINGLES } else { VECTORS }, 16);
                self.emit(Op::Addi, &[helper, 0, place]);
                self.emit(Op::Lvx, &[index, 2, helper]);
            } else if let Some(field) = register.number_in(Reg::cr) {
                self.load_integer(helper);
                self.emit(Op::Mtcrf, &[0x80 >> field, helper]);
            } else if register == Reg::CARRY {
                self.load_integer(helper);
                self.emit(Op::Addic, &[helper, helper, 0xff80]);
            }
        }
        let i = Instruction(word);
        match op {
            Op::Mtfsf => {
                let place = self.dice.place(STATUSES, 8);
                self.emit(Op::Lfd, &[i.bits(16, 5), at(2, place)]);
            }
            Op::Lswx | Op::Stswx => {
                self.load_integer(helper);
                self.emit(Op::Andi, &[helper, helper, if op == Op::Lswx { 31 } else { 127 }]);
                self.emit(Op::Mtspr, &[XER, helper]);
            }
            Op::Stwcx | Op::Stdcx if self.dice.percent(60) => self.emit(Op::Lwarx, &[helper, 0, 1]),
            Op::Sc => self.emit(Op::Addi, &[11, 0, HARMLESS_CALL]),
            _ => {}
        }
    }

    /// Sets the address registers so that the access falls somewhere in scratch memory, by a value known only at run time.
    fn aim(&mut self, op: Op, word: u32) {
        let (i, last) = (Instruction(word), *op.row().operands.last().expect("an access has operands"));
        let (ra, rb, indexed) = (i.bits(11, 5), i.bits(16, 5), matches!(last, Operand::Gpr(_)));
        let pointer = if ra == 0 { rb } else { ra };
        let reserves = matches!(op, Op::Lwarx | Op::Ldarx | Op::Stwcx | Op::Stdcx);
        // A small area makes accesses overlap.
        let (first, end) =
            (self.dice.pick(&[24, 27]), if reserves || !is_string(op) && self.dice.percent(40) { 28 } else { 31 });
        self.emit(Op::Rlwinm, &[pointer, pointer, 0, first, end]);
        self.emit(Op::Oris, &[pointer, pointer, SCRATCH.start >> 16]);
        match last {
            Operand::Offset(width) => {
                let back = (-(i.signed(16, width) << (16 - width))) as u32;
                self.emit(Op::Addi, &[ra, ra, back]);
                if back == 0x8000 {
                    self.emit(Op::Addis, &[ra, ra, 1]);
                }
            }
            _ if !indexed || ra == 0 => {}
            _ if ra == rb => self.emit(Op::Srawi, &[ra, ra, 1]),
            _ => self.emit(Op::Subf, &[ra, rb, ra]),
        }
        if self.dice.percent(5) {
            // An address is its low 32 bits.
            let garbage = self.register();
            self.emit(Op::Rldimi, &[pointer, garbage, 32, 0]);
        }
    }

    /// A register that is overwritten before the next slice point would otherwise never be compared.
    fn store_results(&mut self, word: u32) {
        let (effects, helper) = (Effects::of(word, 0), self.register());
        let written = if effects.native { named_registers(word) | RegSet::of(&[Reg::cr(1)]) } else { effects.writes };
        for register in
            written.iter().filter(|&register| written.iter().count() < 9 || register == Instruction(word).rt())
        {
            let place = self.dice.place(RESULTS, 16);
            let read = match register {
                _ if !self.dice.percent(self.style.stores) => continue,
                Reg::CARRY | Reg::OVERFLOW => Op::Mfspr,
                _ if register.number_in(Reg::cr).is_some() => Op::Mfcr,
                _ => Op::Std,
            };
            if let Some(index) = register.number_in(Reg::gpr) {
                self.emit(Op::Std, &[index, at(2, place)]);
            } else if let Some(index) = register.number_in(Reg::fpr) {
                let single = effects.floats.singles.contains(register) && self.dice.percent(70);
                self.emit(if single { Op::Stfs } else { Op::Stfd }, &[index, at(2, place)]);
            } else if let Some(index) = register.number_in(Reg::vr) {
                self.emit(Op::Addi, &[helper, 0, place]);
                self.emit(Op::Stvx, &[index, 2, helper]);
            } else if read != Op::Std && self.dice.percent(50) {
                self.emit(read, &[helper, if read == Op::Mfspr { XER } else { 0 }]);
                self.emit(Op::Std, &[helper, at(2, place)]);
            } else if register == Reg::LAST_OPERATION && self.dice.percent(8) {
                self.emit(Op::Mffs, &[helper]);
                self.emit(Op::Stfd, &[helper, at(2, place)]);
            }
        }
    }
}
