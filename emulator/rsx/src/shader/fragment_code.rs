//! Fragment microcode: finding its end, and decoding it.
//!
//! An instruction is four words. One that reads a constant is followed by that constant, which titles
//! patch between draws, so constants are kept out of the code.

use super::program::{
    Action, Condition, Instruction, Malformed, Opcode, Operation, Place, Precision, Program, Register, Source, Swizzle,
};
use crate::bits::Bits;

const MAX_SLOTS: usize = 16384;
// Kinds of source.
const TEMPORARY: u32 = 0;
const INPUT: u32 = 1;
const IMMEDIATE: u32 = 2;

// Branch opcodes. A `LOOP` has an index for its inputs, and a `REPEAT` has none.
const BREAK: u32 = 0;
const CALL: u32 = 1;
const IF: u32 = 2;
const LOOP: u32 = 3;
const REPEAT: u32 = 4;
const RETURN: u32 = 5;

const KILL: u32 = 0x12;
const FIRST_TEXTURE_COORDINATE: u8 = 4;

/// Reads a program from `slot`, which gives words with their halves in the right order. Appends its
/// instructions to `code` and its constants to `constants`.
pub fn extract<E: From<Malformed>>(
    mut slot: impl FnMut(usize) -> Result<[u32; 4], E>,
    code: &mut Vec<[u32; 4]>,
    constants: &mut Vec<u32>,
) -> Result<(), E> {
    let (mut next, mut last_subroutine) = (0, 0);
    while next < MAX_SLOTS {
        let words = slot(next)?;
        code.push(words);
        if has_constant(words) {
            next += 1;
            constants.extend(slot(next)?);
        } else if is_branch(words) && words[0].field(24, 6) == CALL {
            last_subroutine = last_subroutine.max(target_slot(words[2]));
        }
        next += 1;
        if words[0].bit(0) && next > last_subroutine {
            return Ok(());
        }
    }
    Err(Malformed { slot: MAX_SLOTS, problem: "is reached without an end".into() }.into())
}

pub fn is_branch(words: [u32; 4]) -> bool {
    words[2].bit(31)
}

fn has_constant(words: [u32; 4]) -> bool {
    !is_branch(words) && words[1..].iter().any(|source| source & 3 == IMMEDIATE)
}

fn target_slot(word: u32) -> usize {
    word.field(2, 29) as usize
}

/// An open `if` arm or loop.
struct Scope {
    end: usize,
    /// The branches that go to its end.
    exits: Vec<usize>,
    kind: ScopeKind,
}

enum ScopeKind {
    Then { else_end: usize },
    Else,
    Loop { repeat: Action, indexed_by: Option<Register> },
}

#[derive(Default)]
struct Decoder {
    instructions: Vec<Instruction>,
    scopes: Vec<Scope>,
    /// The indices of the loops among `scopes`.
    open_loops: Vec<usize>,
    slot: usize,
    loops: u16,
    constants: u16,
}

pub fn decode(code: &[[u32; 4]]) -> Result<Program, Malformed> {
    let mut decoder = Decoder::default();
    let mut starts = Vec::with_capacity(code.len());
    for &words in code {
        starts.push((decoder.slot, decoder.instructions.len() as u32));
        decoder.instruction(words).map_err(|problem| Malformed { slot: decoder.slot, problem })?;
        decoder.slot += 1 + usize::from(has_constant(words));
        decoder.close_scopes();
        if words[0].bit(0) {
            decoder.instructions.push(Instruction::always(Action::End));
        }
    }
    if let Some(scope) = decoder.scopes.last() {
        return Err(Malformed { slot: scope.end, problem: "ends a block but starts no instruction".into() });
    }
    for instruction in &mut decoder.instructions {
        if let Action::Call(target) = &mut instruction.action {
            let slot = *target as usize;
            let found = starts.binary_search_by_key(&slot, |start| start.0);
            *target =
                starts[found.map_err(|_| Malformed { slot, problem: "is called but starts no instruction".into() })?].1;
        }
    }
    decoder.instructions.pop_if(|last| matches!(last.action, Action::End));
    Ok(Program::new(decoder.instructions, decoder.loops))
}

impl Decoder {
    fn instruction(&mut self, words: [u32; 4]) -> Result<(), String> {
        let condition =
            Condition::flags(words[1].field(31, 1), words[1].field(18, 3), Swizzle(words[1].field(21, 8) as u8));
        let number = words[0].field(24, 6);
        if is_branch(words) {
            return self.branch(number, condition, words);
        }
        match number {
            0x00 | 0x3d | 0x3e => {} // A no-op, and two fences that only order the hardware's pipeline.
            KILL => self.instructions.push(Instruction { condition, action: Action::Kill }),
            _ => {
                let opcode = opcode(number).ok_or_else(|| format!("has the unknown opcode {number:#04x}"))?;
                self.instructions
                    .push(Instruction { condition, action: Action::Compute(self.operation(opcode, words)?) });
            }
        }
        self.constants += u16::from(has_constant(words));
        Ok(())
    }

    fn operation(&self, opcode: Opcode, words: [u32; 4]) -> Result<Operation, String> {
        let head = words[0];
        let mut sources = [Source::plain(Place::Half(0)); 3];
        for (index, source) in sources.iter_mut().enumerate().take(opcode.sources()) {
            let word = words[1 + index];
            let place = match word & 3 {
                TEMPORARY => temporary(word.field(2, 6), word.bit(8)),
                INPUT => self.input(words),
                IMMEDIATE => Place::Constant(self.constants),
                _ => return Err(format!("reads source {index} from an unknown kind of register")),
            };
            *source = Source {
                place,
                swizzle: Swizzle(word.field(9, 8) as u8),
                absolute: word.bit(if index == 0 { 29 } else { 18 }),
                negate: word.bit(17),
                precision: precision(words[2].field(19 + 3 * index as u32, 3)),
            };
        }
        Ok(Operation {
            opcode,
            sources,
            target: (!head.bit(30)).then(|| temporary(head.field(1, 6), head.bit(7))),
            mask: head.field(9, 4) as u8,
            flags: head.bit(8).then(|| Register(Register::CONDITIONS + words[1].field(30, 1) as u16)),
            scale: [0, 1, 2, 3, 0, -1, -2, -3][words[2].field(28, 3) as usize],
            saturate: head.bit(31),
            precision: precision(head.field(22, 2)),
            unit: head.field(17, 4) as u8,
            expand: head.bit(21) && opcode.samples(),
        })
    }

    fn input(&self, words: [u32; 4]) -> Place {
        let input = words[0].field(13, 4) as u8;
        if words[3].bit(30) {
            let base = FIRST_TEXTURE_COORDINATE + words[3].field(19, 4) as u8;
            let index = self.open_loops.iter().rev().find_map(|&scope| match self.scopes[scope].kind {
                ScopeKind::Loop { indexed_by, .. } => indexed_by,
                _ => None,
            });
            index.map_or(Place::Input(base.min(15)), |register| Place::IndexedInput { base, register, component: 1 })
        } else if words[3].bit(31) && input >= FIRST_TEXTURE_COORDINATE {
            Place::UndividedInput(input)
        } else {
            Place::Input(input)
        }
    }

    fn branch(&mut self, number: u32, condition: Condition, words: [u32; 4]) -> Result<(), String> {
        let here = self.instructions.len();
        let mut push = |condition, action| self.instructions.push(Instruction { condition, action });
        match number {
            BREAK => {
                let &scope = self.open_loops.last().ok_or("breaks out of no loop")?;
                self.scopes[scope].exits.push(here);
                push(condition, Action::Jump(0));
            }
            CALL => push(condition, Action::Call(target_slot(words[2]) as u32)),
            IF => {
                push(condition, Action::Skip(0));
                let (end, else_end) = (target_slot(words[2]), target_slot(words[3]));
                self.open(Scope { end, exits: vec![here], kind: ScopeKind::Then { else_end } }, else_end)?;
            }
            LOOP | REPEAT => {
                let register = Register(Register::LOOPS + self.loops);
                let [count, index, step] = [2, 10, 19].map(|shift| words[2].field(shift, 8) as u8);
                push(if count == 0 { Condition::Never } else { condition }, Action::Skip(0));
                push(Condition::Always, Action::StartLoop { register, count, index });
                let repeat = Action::Repeat { register, step, target: here as u32 + 2 };
                let (end, indexed_by) = (target_slot(words[3]), (number == LOOP).then_some(register));
                self.loops += 1;
                self.open_loops.push(self.scopes.len());
                self.open(Scope { end, exits: vec![here], kind: ScopeKind::Loop { repeat, indexed_by } }, end)?;
            }
            RETURN => push(condition, Action::Return),
            _ => return Err(format!("has the unknown branch opcode {number:#04x}")),
        }
        Ok(())
    }

    fn open(&mut self, scope: Scope, last_end: usize) -> Result<(), String> {
        if scope.end <= self.slot
            || last_end < scope.end
            || self.scopes.last().is_some_and(|outer| last_end > outer.end)
        {
            return Err("opens a block that ends before it starts, or after the block around it".into());
        }
        self.scopes.push(scope);
        Ok(())
    }

    fn close_scopes(&mut self) {
        while let Some(scope) = self.scopes.pop_if(|scope| scope.end == self.slot) {
            match scope.kind {
                ScopeKind::Then { else_end } if else_end > scope.end => {
                    self.scopes.push(Scope {
                        end: else_end,
                        exits: vec![self.instructions.len()],
                        kind: ScopeKind::Else,
                    });
                    self.instructions.push(Instruction::always(Action::Jump(0)));
                }
                ScopeKind::Loop { repeat, .. } => {
                    self.open_loops.pop();
                    self.instructions.push(Instruction::always(repeat));
                }
                ScopeKind::Then { .. } | ScopeKind::Else => {}
            }
            let end = self.instructions.len() as u32;
            for exit in scope.exits {
                *self.instructions[exit].target().expect("an exit is a branch") = end;
            }
        }
    }
}

fn temporary(index: u32, half: bool) -> Place {
    if half { Place::Half(index as u8) } else { Place::Register(Register(index as u16)) }
}

fn precision(number: u32) -> Precision {
    match number {
        1 => Precision::Half,
        2 => Precision::Fixed12,
        3 => Precision::Fixed9,
        4 => Precision::Saturated,
        _ => Precision::Full,
    }
}

#[rustfmt::skip]
pub fn opcode(number: u32) -> Option<Opcode> {
    use Opcode::*;
    Some(match number {
        0x01 => Mov, 0x02 => Mul, 0x03 => Add, 0x04 => Mad, 0x05 => Dp3, 0x06 => Dp4, 0x07 => Dst,
        0x08 => Min, 0x09 => Max, 0x0a => Slt, 0x0b => Sge, 0x0c => Sle, 0x0d => Sgt, 0x0e => Sne, 0x0f => Seq,
        0x10 => Frc, 0x11 => Flr, 0x13 => Pk4b, 0x14 => Up4b, 0x15 => Ddx, 0x16 => Ddy, 0x17 => Tex,
        0x18 => Txp, 0x19 => Txd, 0x1a => Rcp, 0x1b => Rsq, 0x1c => Ex2, 0x1d => Lg2, 0x1e => Lit, 0x1f => Lrp,
        0x20 => Str, 0x21 => Sfl, 0x22 => Cos, 0x23 => Sin, 0x24 => Pk2h, 0x25 => Up2h, 0x26 => Pow, 0x27 => Pk4ub,
        0x28 => Up4ub, 0x29 => Pk2us, 0x2a => Up2us, 0x2b => Bem, 0x2c => Pkg, 0x2d => Upg, 0x2e => Dp2a, 0x2f => Txl,
        0x31 => Txb, 0x33 => Texbem, 0x34 => Txpbem, 0x36 => Rfl,
        0x38 => Dp2, 0x39 => Nrm, 0x3a => Div, 0x3b => Divsq, 0x3c => Lif,
        _ => return None,
    })
}
