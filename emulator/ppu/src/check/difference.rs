//! Where two states differ.

use crate::{Reg, RegSet, Registers, fpu::status};
use cellrig_memory::{Access, Memory};
use std::{fmt, ops::Range};

/// A register, or FPSCR or VSCR for their parts, with what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(pub Reg, pub u128);

impl Value {
    pub fn of(registers: &Registers, register: Reg) -> Self {
        if RegSet::FLOAT_RECORD.contains(register) {
            return Self(Reg::LAST_OPERATION, registers.fpscr().into());
        }
        let place = (&raw const *registers).cast::<u8>().wrapping_add(register.offset());
        let value = match register {
            Reg::SATURATION => (registers.vscr() & 1).into(),
            // SAFETY: every `Reg` lies in `Registers`, with this width.
            _ if register.is_vector() => unsafe { place.cast::<u128>().read() },
            // SAFETY: as above.
            _ => unsafe { place.cast::<u64>().read() }.into(),
        };
        Self(register, value)
    }

    /// The registers of a set, with FPSCR once for all its parts.
    pub fn all(registers: &Registers, set: RegSet) -> impl Iterator<Item = Self> {
        let mut shown = set - RegSet::FLOAT_RECORD;
        if shown != set {
            shown.insert(Reg::LAST_OPERATION);
        }
        shown.iter().map(|register| Self::of(registers, register))
    }

    pub fn name(self) -> String {
        let files = [("r", Reg::gpr as fn(u32) -> Reg), ("f", Reg::fpr), ("cr", Reg::cr), ("v", Reg::vr)];
        let numbered = |(prefix, file)| self.0.number_in(file).map(|index| format!("{prefix}{index}"));
        let other = match self.0 {
            Reg::LR => "lr",
            Reg::CTR => "ctr",
            Reg::CARRY => "xer.ca",
            Reg::OVERFLOW => "xer.ov",
            Reg::SUMMARY => "xer.so",
            Reg::BYTE_COUNT => "xer.count",
            Reg::VRSAVE => "vrsave",
            Reg::NON_JAVA => "vscr.nj",
            Reg::SATURATION => "vscr.sat",
            Reg::RESERVATION => "reservation",
            Reg::CONDITIONAL_STORES => "lines stored to conditionally",
            _ => "fpscr",
        };
        files.into_iter().find_map(numbered).unwrap_or_else(|| other.into())
    }

    pub fn text(self) -> String {
        match self {
            Self(register, bits) if register.is_float() => format!("{bits:#018x} ({:?})", f64::from_bits(bits as u64)),
            Self(register, bits) if register.is_vector() && register != Reg::SATURATION => {
                [96, 64, 32, 0].map(|shift| format!("{:08x}", (bits >> shift) as u32)).join("_")
            }
            Self(_, bits) => format!("{bits:#x}"),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} = {}", self.name(), self.text())
    }
}

/// One thing that is not as the interpreter has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub what: String,
    pub expected: String,
    pub actual: String,
}

impl Difference {
    pub fn of<T: PartialEq>(what: &str, [expected, actual]: [T; 2], text: impl Fn(T) -> String) -> Option<Self> {
        (expected != actual).then(|| Self { what: what.into(), expected: text(expected), actual: text(actual) })
    }

    /// Stale registers are left out: nothing will read them.
    pub fn of_registers(both: [&Registers; 2]) -> Vec<Self> {
        let stale = both[0].stale | both[1].stale;
        let results =
            if (stale & RegSet::FLOAT_RECORD).is_empty() { 0 } else { status::FR | status::FI | status::FPRF };
        let fpscr = both.map(|registers| Value(Reg::LAST_OPERATION, (registers.fpscr() & !results).into()));
        let live = (RegSet::ALL - RegSet::FLOAT_RECORD - stale).iter();
        let pairs = live.map(|register| both.map(|registers| Value::of(registers, register))).chain([fpscr]);
        let differing = pairs.filter(|[a, b]| a != b).filter_map(|pair| Self::of(&pair[0].name(), pair, Value::text));
        Self::of("pc", both.map(|registers| registers.pc), |pc| format!("{pc:#010x}"))
            .into_iter()
            .chain(differing)
            .collect()
    }

    /// The first 16-byte line that differs in a range of whole lines. Its protection counts too.
    pub fn of_memory(both: [&Memory; 2], range: Range<u32>) -> Option<Self> {
        // SAFETY: no guest runs while states are compared.
        let view =
            |memory: &Memory| memory.mirrored(range.start, range.len(), Access::Read).map(|bytes| unsafe { &*bytes });
        if view(both[0]) == view(both[1]) {
            return None;
        }
        range.step_by(16).find_map(|address| {
            let lines = both.map(|memory| memory.read_vec(address, 16).ok());
            Self::of(&format!("memory at {address:#010x}"), lines, |line| {
                line.map_or("unmapped".into(), |line| hex(&line))
            })
        })
    }
}

pub fn hex(bytes: &[u8]) -> String {
    let words = bytes.chunks(4).map(|word| word.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
    words.collect::<Vec<_>>().join(" ")
}
