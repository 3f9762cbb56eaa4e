//! Vertex microcode: finding the slots that a program can reach, and decoding them.
//!
//! A slot holds a vector and a scalar operation, which both read before either writes.

use super::program::{
    Action, Condition, Instruction, Malformed, Opcode, Operation, Place, Precision, Program, Register, Source, Swizzle,
    VERTEX_CONSTANTS,
};
use crate::bits::Bits;

pub const VERTEX_SLOTS: usize = 544;

const JUMPS: [u32; 2] = [0x09, 0x11];
const CALLS: [u32; 3] = [0x0a, 0x0b, 0x12];
const RETURN: u32 = 0x0c;
const ON_BRANCH_BIT: [u32; 2] = [0x11, 0x12];
const PUSH: u32 = 0x13;
const POP: u32 = 0x14;
const NO_TEMPORARY: u32 = 0x3f;

/// The part of the instruction store that a program uses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct VertexCode {
    pub entry: usize,
    /// Reachable slots and their numbers, in order.
    pub slots: Vec<(usize, [u32; 4])>,
}

#[derive(Clone, Copy)]
struct Slot([u32; 4]);

impl VertexCode {
    pub fn extract(store: &[[u32; 4]], entry: usize) -> Result<Self, Malformed> {
        let (mut slots, mut seen, mut queue) = (Vec::new(), [false; VERTEX_SLOTS], vec![entry]);
        while let Some(number) = queue.pop() {
            let beyond = || Malformed { slot: number, problem: "is beyond the instruction store".into() };
            let slot = Slot(*store.get(number).ok_or_else(beyond)?);
            if std::mem::replace(&mut seen[number], true) {
                continue;
            }
            slots.push((number, slot.0));
            let scalar = slot.scalar_opcode();
            if JUMPS.contains(&scalar) || CALLS.contains(&scalar) {
                queue.push(slot.target());
            }
            let leaves = (JUMPS.contains(&scalar) || scalar == RETURN) && slot.branch_condition() == Condition::Always;
            if !leaves && !slot.is_last() {
                queue.push(number + 1);
            }
        }
        slots.sort_unstable();
        Ok(Self { entry, slots })
    }

    pub fn decode(&self) -> Result<Program, Malformed> {
        let mut instructions = Vec::new();
        if self.slots[0].0 != self.entry {
            instructions.push(Instruction::always(Action::Jump(self.entry as u32)));
        }
        let mut starts = [0; VERTEX_SLOTS];
        for &(number, words) in &self.slots {
            starts[number] = instructions.len() as u32;
            Slot(words).decode(&mut instructions).map_err(|problem| Malformed { slot: number, problem })?;
        }
        instructions.iter_mut().filter_map(Instruction::target).for_each(|target| *target = starts[*target as usize]);
        instructions.pop_if(|last| matches!(last.action, Action::End));
        Ok(Program::new(instructions, 0))
    }
}

impl Slot {
    fn scalar_opcode(self) -> u32 {
        self.0[1].field(27, 5)
    }

    fn is_last(self) -> bool {
        self.0[3].bit(0)
    }

    fn target(self) -> usize {
        (self.0[0].field(23, 1) << 9 | self.0[2].field(0, 6) << 3 | self.0[3].field(29, 3)) as usize
    }

    fn flags_condition(self) -> Condition {
        Condition::flags(self.0[0].field(25, 1), self.0[0].field(10, 3), swizzle(self.0[0].field(2, 8)))
    }

    fn branch_condition(self) -> Condition {
        if ON_BRANCH_BIT.contains(&self.scalar_opcode()) {
            return Condition::Bit { index: self.0[3].field(23, 5) as u8, set: self.0[3].bit(28) };
        }
        self.flags_condition()
    }

    fn address_register(self) -> Register {
        Register(Register::ADDRESSES + self.0[0].field(24, 1) as u16)
    }

    fn decode(self, instructions: &mut Vec<Instruction>) -> Result<(), String> {
        let (vector, scalar) = (self.vector()?, self.scalar()?);
        let mut branch = self.branch();
        let flags = self.0[0].bit(14).then(|| Register(Register::CONDITIONS + self.0[0].field(25, 1) as u16));
        if let Some(Instruction { condition: Condition::Flags { register, .. }, .. }) = &mut branch
            && flags.is_some()
        {
            let old_flags = Register(Register::LATCHES + 2);
            instructions.push(Instruction::always(Action::Compute(Operation::copy(*register, old_flags))));
            *register = old_flags;
        }

        // The operation that sets the flags writes last, so that the other still sees the old ones.
        let vector_sets_flags = vector.is_some() && (self.0[0].bit(29) || scalar.is_none());
        let ordered = if vector_sets_flags { [scalar, vector] } else { [vector, scalar] };
        let direct = ordered.iter().flatten().map(|(_, targets)| targets.len().max(1)).sum::<usize>() == 1;
        let mut writes = Vec::new();
        for (latch, (operation, targets)) in (Register::LATCHES..).map(Register).zip(ordered.into_iter().flatten()) {
            let mut write = operation;
            if !direct {
                let target = Some(Place::Register(latch));
                instructions.push(Instruction::always(Action::Compute(Operation { target, ..operation })));
                write = Operation { mask: operation.mask, ..Operation::copy(latch, latch) };
            }
            let places = (0..targets.len().max(1)).map(|index| targets.get(index).copied().map(Place::Register));
            writes.extend(places.map(|target| Operation { target, ..write }));
        }
        if let Some(last) = writes.last_mut() {
            last.flags = flags;
        }
        let condition = if self.0[0].bit(13) { self.flags_condition() } else { Condition::Always };
        writes.extend(self.stack_moves());
        instructions.extend(writes.into_iter().map(|write| Instruction { condition, action: Action::Compute(write) }));
        instructions.extend(branch);
        instructions.extend(self.is_last().then(|| Instruction::always(Action::End)));
        Ok(())
    }

    fn vector(self) -> Result<Option<(Operation, Vec<Register>)>, String> {
        let number = self.0[1].field(22, 5);
        if number == 0 {
            return Ok(None);
        }
        let opcode = vector_opcode(number).ok_or_else(|| format!("has the unknown vector opcode {number:#04x}"))?;
        let sources = match opcode {
            Opcode::Add => [0, 2, 2],
            Opcode::Txl => [0; 3],
            _ => [0, 1, 2],
        };
        let mut operation = self.operation(opcode, sources, self.0[3].field(13, 4))?;
        match opcode {
            Opcode::Ara => operation.sources[0] = Source::plain(Place::Register(self.address_register())),
            Opcode::Txl => operation.sources[1].swizzle = Swizzle(operation.sources[0].swizzle.pick(3) as u8),
            _ => {}
        }
        let temporary = self.0[0].field(15, 6);
        let writes_address = matches!(number, 0x0d | 0x17 | 0x18);
        let targets = match writes_address {
            true => vec![Register(Register::ADDRESSES + (temporary & 1) as u16)],
            false => self.targets(temporary, self.0[0].bit(30)),
        };
        Ok(Some((operation, targets)))
    }

    fn scalar(self) -> Result<Option<(Operation, Vec<Register>)>, String> {
        let number = self.scalar_opcode();
        if matches!(number, 0 | PUSH | POP) || self.branch().is_some() {
            return Ok(None);
        }
        let opcode = scalar_opcode(number).ok_or_else(|| format!("has the unsupported scalar opcode {number:#04x}"))?;
        let operation = self.operation(opcode, [2; 3], self.0[3].field(17, 4))?;
        Ok(Some((operation, self.targets(self.0[3].field(7, 6), !self.0[0].bit(30)))))
    }

    fn branch(self) -> Option<Instruction> {
        let action = match self.scalar_opcode() {
            RETURN => Action::Return,
            number if JUMPS.contains(&number) => Action::Jump(self.target() as u32),
            number if CALLS.contains(&number) => Action::Call(self.target() as u32),
            _ => return None,
        };
        Some(Instruction { condition: self.branch_condition(), action })
    }

    /// Pushing and popping an address register shift the stack's registers along.
    fn stack_moves(self) -> Vec<Operation> {
        let stack = (Register::ADDRESS_STACK..).take(Register::ADDRESS_STACK_DEPTH.into()).map(Register);
        let chain: Vec<_> = [self.address_register()].into_iter().chain(stack).collect();
        match self.scalar_opcode() {
            PUSH => chain.windows(2).rev().map(|pair| Operation::copy(pair[0], pair[1])).collect(),
            POP => chain.windows(2).map(|pair| Operation::copy(pair[1], pair[0])).collect(),
            _ => Vec::new(),
        }
    }

    fn targets(self, temporary: u32, owns_result: bool) -> Vec<Register> {
        let result = self.0[3].field(2, 5) as u16;
        let temporary = (temporary != NO_TEMPORARY).then_some(Register(temporary as u16));
        temporary
            .into_iter()
            .chain((owns_result && result < 16).then_some(Register(Register::RESULTS + result)))
            .collect()
    }

    fn operation(self, opcode: Opcode, sources: [u32; 3], mask: u32) -> Result<Operation, String> {
        let mut operation = Operation {
            opcode,
            target: None,
            mask: (mask as u8).reverse_bits() >> 4,
            saturate: self.0[0].bit(26),
            unit: self.0[2].field(8, 2) as u8,
            ..Operation::copy(Register(0), Register(0))
        };
        for (source, index) in operation.sources.iter_mut().zip(sources).take(opcode.sources()) {
            *source = self.source(index)?;
        }
        Ok(operation)
    }

    fn source(self, index: u32) -> Result<Source, String> {
        let [head, selectors, middle, tail] = self.0;
        let word = match index {
            0 => selectors.field(0, 8) << 9 | middle.field(23, 9),
            1 => middle.field(6, 17),
            _ => middle.field(0, 6) << 11 | tail.field(21, 11),
        };
        let (register, component) = (self.address_register(), head.field(0, 2) as u8);
        let (input, constant) = (selectors.field(8, 4) as u8, selectors.field(12, 10) as u16);
        let place = match word & 3 {
            2 if head.bit(27) => Place::IndexedInput { base: input, register, component },
            2 => Place::Input(input),
            3 if tail.bit(1) => Place::IndexedConstant { base: constant, register, component },
            3 if usize::from(constant) < VERTEX_CONSTANTS => Place::Constant(constant),
            3 => return Err(format!("reads constant {constant}, which does not exist")),
            _ => Place::Register(Register(word.field(2, 6) as u16)),
        };
        let (absolute, negate) = (head.bit(21 + index), word.bit(16));
        Ok(Source { place, swizzle: swizzle(word.field(8, 8)), absolute, negate, precision: Precision::Full })
    }
}

/// Vertex microcode has x in the highest bits.
fn swizzle(bits: u32) -> Swizzle {
    Swizzle((0..4).map(|component| (bits.field(6 - 2 * component, 2) << (2 * component)) as u8).sum())
}

#[rustfmt::skip]
pub fn vector_opcode(number: u32) -> Option<Opcode> {
    use Opcode::*;
    Some(match number {
        0x01 => Mov, 0x02 => Mul, 0x03 => Add, 0x04 => Mad, 0x05 => Dp3, 0x06 => Dph, 0x07 => Dp4, 0x08 => Dst,
        0x09 => Min, 0x0a => Max, 0x0b => Slt, 0x0c => Sge, 0x0d | 0x0f => Flr, 0x0e => Frc, 0x10 => Seq,
        0x11 => Sfl, 0x12 => Sgt, 0x13 => Sle, 0x14 => Sne, 0x15 => Str, 0x16 => Ssg, 0x17 => Arr, 0x18 => Ara,
        0x19 => Txl,
        _ => return None,
    })
}

#[rustfmt::skip]
pub fn scalar_opcode(number: u32) -> Option<Opcode> {
    use Opcode::*;
    Some(match number {
        0x01 => Mov, 0x02 => Rcp, 0x03 => Rcc, 0x04 => Rsq, 0x05 => Exp, 0x06 => Log, 0x07 => Lit,
        0x0d => Lg2, 0x0e => Ex2, 0x0f => Sin, 0x10 => Cos,
        _ => return None,
    })
}
