//! Lays a program out: its control flow, its functions and its data.
//!
//! r1 points to scratch memory and r2 to the present frame of operands. No generated instruction writes
//! them. Scaffolding borrows any other register, which only gives the next instruction another input.

use super::{
    instruction::rows,
    operands::{Dice, FRAME, INTEGERS, Operands},
    program::{Item, Kind, Program, Style},
};
use crate::{
    Op,
    check::{
        Scene,
        assembly::{ALWAYS, at, load_constant},
    },
    disassemble,
    isa::spr::{CTR, LR},
};
use cellrig_memory::Access;
use std::ops::Range;

/// Close to the end of a baseline unit, so that programs span two.
const CODE: u32 = 0x1_1d00;
/// Generated accesses stay within this, and loop counts and return addresses lie above it.
pub const SCRATCH: Range<u32> = 0x10_0000..0x10_0200;
const SAVED: Range<u32> = 0x10_0800..0x10_1000;
const FRAMES: Range<u32> = 0x20_0000..0x24_0000;
const DEEPEST_LOOP: u32 = 2;

/// The BO of `bdnz`, and of a branch that is taken if its bit is set.
const WHILE_COUNTING: u32 = 16;
const IF_SET: u32 = 12;
const NOP: u32 = 0x6000_0000;

pub struct Assembled {
    pub scene: Scene,
    /// Each word, and whether it is a generated instruction or scaffolding.
    words: Vec<(u32, bool)>,
}

impl Assembled {
    pub fn new(program: &Program) -> Self {
        let (style, mut scene) = (program.style, Scene { limit: 4_000_000, ..Scene::default() });
        let mut operands = Operands { dice: Dice::new(style.seed), edges: style.edges };
        let mut registers: Vec<_> = (0..32).filter(|register| !matches!(register, 1 | 2)).collect();
        while registers.len() > style.registers as usize {
            registers.remove(operands.dice.below(registers.len() as u32) as usize);
        }
        let (words, calls, dice) = (Vec::new(), Vec::new(), Dice::new(0));
        let mut assembler =
            Assembler { style, rows: rows(style.theme), registers, dice, words, calls, slots: 0, loops: 0 };
        assembler.repeat(program.rounds, |this| this.items(&program.items));
        scene.ends.push(assembler.pc());
        assembler.emit(Op::Sc, &[]);
        scene.functions = assembler.functions();

        let words: Vec<_> = assembler.words.iter().map(|&(word, _)| word).collect();
        scene.code = CODE..assembler.pc();
        scene.put_words(CODE, &words, if program.writable { Access::ReadWrite } else { Access::Read });
        scene.registers = operands.registers();
        (scene.registers.pc, scene.registers.gpr[1], scene.registers.gpr[2]) =
            (CODE, SCRATCH.start.into(), FRAMES.start.into());
        scene.put(SCRATCH.start, &operands.frame()[128..], Access::ReadWrite);
        FRAMES.step_by(FRAME as usize).for_each(|frame| scene.put(frame, &operands.frame(), Access::ReadWrite));
        Self { scene, words: assembler.words }
    }

    pub fn is_generated(&self, pc: u32) -> bool {
        self.words.get(pc.wrapping_sub(CODE) as usize / 4).is_some_and(|&(_, generated)| generated)
    }

    /// Generated instructions have a star.
    pub fn listing(&self) -> String {
        let line = |(pc, &(word, generated)): (u32, _)| {
            format!("{} {pc:08x}  {word:08x}  {}\n", if generated { '*' } else { ' ' }, disassemble(word, pc))
        };
        (CODE..).step_by(4).zip(&self.words).map(line).collect()
    }
}

/// A function that is still to be laid out.
struct Call<'a> {
    /// The word that is to lead to it.
    site: usize,
    body: &'a [Item],
    seed: u64,
    loops: u32,
}

pub struct Assembler<'a> {
    pub style: Style,
    pub rows: Vec<Op>,
    /// The numbers of the registers in use, in every file.
    registers: Vec<u32>,
    /// Seeded by each item, so that dropping one leaves the others as they were.
    pub dice: Dice,
    words: Vec<(u32, bool)>,
    calls: Vec<Call<'a>>,
    slots: u32,
    loops: u32,
}

impl<'a> Assembler<'a> {
    pub fn emit(&mut self, op: Op, operands: &[u32]) {
        self.words.push((op.encode(operands), false));
    }

    pub fn emit_generated(&mut self, word: u32) {
        self.words.push((word, true));
    }

    pub fn register(&mut self) -> u32 {
        self.dice.pick(&self.registers)
    }

    /// A register that is not r0, and so can be a base.
    pub fn base(&mut self) -> u32 {
        Some(self.register()).filter(|&register| register != 0).unwrap_or(12)
    }

    pub fn load_integer(&mut self, register: u32) {
        let place = self.dice.place(INTEGERS, 8);
        self.emit(Op::Ld, &[register, at(2, place)]);
    }

    fn pc(&self) -> u32 {
        CODE + 4 * self.words.len() as u32
    }

    /// A doubleword that nothing else uses. No function is recursive, so it needs no stack.
    fn slot(&mut self) -> u32 {
        self.slots += 1;
        at(1, SAVED.start - SCRATCH.start + 8 * self.slots)
    }

    /// Makes the branch, the `lis` and `ori`, or the table entry at `site` lead here.
    fn land(&mut self, site: usize) {
        let (word, pc) = (self.words[site].0, self.pc());
        let displacement = if word & 2 != 0 { pc } else { 4 * (self.words.len() - site) as u32 };
        match crate::decode(word) {
            Some(Op::Addis) => {
                (self.words[site].0, self.words[site + 1].0) = (word | pc >> 16, self.words[site + 1].0 | pc & 0xffff)
            }
            Some(_) => self.words[site].0 |= displacement,
            None => self.words[site].0 = pc,
        }
    }

    fn items(&mut self, mut items: &'a [Item]) {
        while let [item, rest @ ..] = items {
            let encloses = !matches!(item.kind, Kind::Instruction | Kind::Hazard);
            let (body, rest) = rest.split_at(if encloses { item.span.min(rest.len()) } else { 0 });
            (self.dice, items) = (Dice::new(item.seed), rest);
            match item.kind {
                Kind::Instruction => self.instruction(item.place),
                Kind::Hazard => self.hazard(),
                Kind::Skip => {
                    let link = self.dice.percent(8);
                    let site = self.branch(link);
                    self.items(body);
                    self.land(site);
                }
                Kind::Loop if self.loops > DEEPEST_LOOP => self.items(body),
                Kind::Loop => {
                    let count = 1 + self.dice.below(6);
                    self.repeat(count, |this| this.items(body));
                }
                Kind::Call => {
                    let site = self.branch(true);
                    self.calls.push(Call { site, body, seed: item.seed, loops: self.loops });
                }
                Kind::Switch => self.switch(body),
            }
        }
    }

    /// BO and BI of any kind, and perhaps a compare for them to test.
    fn condition(&mut self) -> [u32; 2] {
        let (bi, a, b) = (self.dice.below(32), self.register(), self.register());
        match self.dice.below(6) {
            0 => self.emit(Op::Fcmpu, &[bi / 4, a, b]),
            1 | 2 => {
                self.load_integer(a);
                let (op, long) = (self.dice.pick(&[Op::Cmp, Op::Cmpl, Op::Cmpi, Op::Cmpli]), self.dice.below(2));
                self.emit(op, &[bi / 4, long, a, b]);
            }
            _ => {}
        }
        [self.dice.pick(&[0, 2, 4, 4, 6, 7, 8, 10, 12, 12, 14, 15, 16, 18, 24, 27, ALWAYS, ALWAYS]), bi]
    }

    /// A branch of any form. Returns the word to [`land`](Self::land).
    fn branch(&mut self, link: bool) -> usize {
        let op = self.dice.pick(if link {
            &[Op::B, Op::B, Op::Bc, Op::Bclr, Op::Bcctr][..]
        } else {
            &[Op::B, Op::Bc, Op::Bc, Op::Bc, Op::Bc, Op::Bclr, Op::Bcctr]
        });
        let ([bo, bi], register) = (self.condition(), self.register());
        let site = self.words.len();
        let word = match op {
            Op::B => op.encode(&[0, link.into(), self.dice.percent(20).into()]),
            Op::Bc => op.encode(&[bo, bi, 0, link.into()]),
            _ => {
                self.words.extend(load_constant(register, 0).map(|word| (word, false)));
                // A branch ignores the two lowest bits.
                self.words[site + 1].0 |= self.dice.pick(&[0, 0, 0, 3]);
                self.emit(Op::Mtspr, &[if op == Op::Bclr { LR } else { CTR }, register]);
                op.encode(&[if op == Op::Bclr { bo } else { bo & 0xc | bo & 0x10 | 4 }, bi, 0, link.into()])
            }
        };
        self.emit_generated(word);
        site
    }

    /// Runs the body `count` times, on a new frame of operands each time.
    fn repeat(&mut self, count: u32, body: impl FnOnce(&mut Self)) {
        let (slot, counter, field, by_ctr) = (self.slot(), self.base(), self.dice.below(8), self.dice.percent(50));
        self.emit(Op::Addi, &[counter, 0, count]);
        self.emit(Op::Std, &[counter, slot]);
        let head = self.pc();
        self.loops += 1;
        body(self);
        self.loops -= 1;
        self.emit(Op::Addi, &[2, 2, FRAME]);
        self.emit(Op::Rldicl, &[2, 2, 0, 64 - FRAMES.len().ilog2()]);
        self.emit(Op::Oris, &[2, 2, FRAMES.start >> 16]);
        self.emit(Op::Ld, &[counter, slot]);
        if by_ctr {
            self.emit(Op::Mtspr, &[CTR, counter]);
        } else {
            self.emit(Op::Cmpi, &[field, 0, counter, 1]);
        }
        self.emit(Op::Addi, &[counter, counter, !0]);
        self.emit(Op::Std, &[counter, slot]);
        self.emit(Op::Bc, &[if by_ctr { WHILE_COUNTING } else { IF_SET }, 4 * field + 1, head.wrapping_sub(self.pc())]);
    }

    /// A jump through a table that follows it, as compilers write it.
    fn switch(&mut self, cases: &'a [Item]) {
        let (index, table) = (self.register(), self.base());
        let index = if index == table { 0 } else { index };
        self.load_integer(index);
        self.emit(Op::Rlwinm, &[index, index, 2, 28, 29]);
        self.words.extend(load_constant(table, self.pc() + 20).map(|word| (word, false)));
        self.emit(Op::Lwzx, &[index, table, index]);
        self.emit(Op::Mtspr, &[CTR, index]);
        self.emit_generated(Op::Bcctr.encode(&[ALWAYS]));
        let (entries, mut breaks) = (self.words.len(), Vec::new());
        self.words.extend([(0, false); 4]);
        for case in 0..4 {
            self.land(entries + case);
            self.items(cases.chunks(2).nth(case).unwrap_or_default());
            breaks.push(self.words.len());
            self.emit(Op::B, &[]);
        }
        breaks.into_iter().for_each(|site| self.land(site));
    }

    /// Lays out every function that is called, and returns the addresses of most. Analysis must find or do without the rest.
    fn functions(&mut self) -> Vec<u32> {
        let mut starts = vec![CODE];
        while let Some(Call { site, body, seed, loops }) = self.calls.pop() {
            (self.dice, self.loops) = (Dice::new(!seed), loops);
            starts.extend(self.dice.percent(80).then_some(self.pc()));
            self.land(site);
            let (start, slot, register, [bo, bi]) = (self.words.len(), self.slot(), self.register(), self.condition());
            if self.dice.percent(20) {
                self.emit_generated(Op::Bclr.encode(&[bo, bi]));
            }
            let saves = self.words.len();
            self.emit(Op::Mfspr, &[register, LR]);
            self.emit(Op::Std, &[register, slot]);
            self.items(body);
            let writes_lr = |&(word, _): &(u32, bool)| crate::Effects::of(word, 0).writes.contains(crate::Reg::LR);
            if self.words[start..].iter().any(writes_lr) {
                self.emit(Op::Ld, &[register, slot]);
                self.emit(Op::Mtspr, &[LR, register]);
            } else {
                self.words[saves..saves + 2].fill((NOP, false));
            }
            self.emit(Op::Bclr, &[ALWAYS]);
        }
        starts
    }
}
