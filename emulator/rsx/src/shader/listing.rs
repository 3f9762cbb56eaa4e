//! Decoded programs as text.

use std::fmt::{self, Display, Formatter};

use super::program::{Action, Condition, Instruction, Operation, Place, Precision, Program, Register, Source, Swizzle};

const COMPONENTS: [char; 4] = ['x', 'y', 'z', 'w'];

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.instructions
            .iter()
            .enumerate()
            .try_for_each(|(index, instruction)| writeln!(f, "{index:5}  {instruction}"))
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.action {
            Action::Compute(operation) => write!(f, "{operation}"),
            Action::Kill => write!(f, "kill"),
            Action::Jump(target) => write!(f, "jump {target}"),
            Action::Skip(target) => write!(f, "go on, or skip to {target},"),
            Action::Call(target) => write!(f, "call {target}"),
            Action::Return => write!(f, "return"),
            Action::End => write!(f, "end"),
            Action::StartLoop { register, count, index } => write!(f, "loop {register}, {count} times from {index}"),
            Action::Repeat { register, step, target } => write!(f, "repeat {register} at {target}, step {step}"),
        }?;
        match self.condition {
            Condition::Always => Ok(()),
            Condition::Never => write!(f, " never"),
            Condition::Flags { register, signs, swizzle } => {
                write!(f, " if {register}{swizzle} {} 0", ["", "<", "==", "<=", ">", "!=", ">="][usize::from(signs)])
            }
            Condition::Bit { index, set } => write!(f, " if b{index} == {}", u8::from(set)),
        }
    }
}

impl Display for Operation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{}", format!("{:?}", self.opcode).to_lowercase(), self.precision)?;
        if self.scale != 0 {
            write!(f, "_{}{}", if self.scale > 0 { 'm' } else { 'd' }, 1 << self.scale.abs())?;
        }
        write!(f, "{}{} ", if self.expand { "_bx2" } else { "" }, if self.saturate { "_sat" } else { "" })?;
        let targets = self.target.into_iter().chain(self.flags.map(Place::Register));
        let mask: String = (0..4).filter(|bit| self.mask >> bit & 1 != 0).map(|bit| COMPONENTS[bit]).collect();
        write!(f, "{}.{mask}", targets.map(|place| place.to_string()).collect::<Vec<_>>().join("+"))?;
        self.used_sources().iter().try_for_each(|source| write!(f, ", {source}"))?;
        if self.opcode.samples() { write!(f, ", texture{}", self.unit) } else { Ok(()) }
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (sign, bar) = (if self.negate { "-" } else { "" }, if self.absolute { "|" } else { "" });
        write!(f, "{sign}{bar}{}{}{bar}{}", self.place, self.swizzle, self.precision)
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let index = |register: Register, component: u8| format!("{register}.{}", COMPONENTS[usize::from(component)]);
        match *self {
            Self::Register(register) => write!(f, "{register}"),
            Self::Half(half) => write!(f, "h{half}"),
            Self::Input(input) => write!(f, "in{input}"),
            Self::UndividedInput(input) => write!(f, "in{input}/w"),
            Self::Constant(constant) => write!(f, "c{constant}"),
            Self::IndexedInput { base, register, component } => write!(f, "in[{base}+{}]", index(register, component)),
            Self::IndexedConstant { base, register, component } => {
                write!(f, "c[{base}+{}]", index(register, component))
            }
        }
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let files = [
            (Self::LOOPS, "loop"),
            (Self::STATUS.0, "status"),
            (Self::LATCHES, "latch"),
            (Self::ADDRESS_STACK, "stack"),
            (Self::ADDRESSES, "a"),
            (Self::CONDITIONS, "cc"),
            (Self::RESULTS, "out"),
        ];
        let (first, name) = files.into_iter().find(|&(first, _)| self.0 >= first).unwrap_or((0, "r"));
        write!(f, "{name}{}", self.0 - first)
    }
}

impl Display for Swizzle {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if *self == Self::IDENTITY {
            return Ok(());
        }
        write!(f, ".{}", (0..4).map(|component| COMPONENTS[self.pick(component)]).collect::<String>())
    }
}

impl Display for Precision {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Full => "",
            Self::Half => "_half",
            Self::Fixed12 => "_fx12",
            Self::Fixed9 => "_fx9",
            Self::Saturated => "_sat",
        })
    }
}
