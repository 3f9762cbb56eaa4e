//! A deliberate fault in the recompiler, to test the checks that should find one.

use std::str::FromStr;

use super::ShaderUnit;
use crate::{bits::Bits, shader::fragment_code};

/// One fragment instruction is compiled as another. The unit itself is changed, so a cache never gives
/// such code to another run.
#[derive(Clone, Copy, Debug)]
pub struct Planted {
    from: u32,
    to: u32,
}

impl Planted {
    pub(super) fn misread(self, mut unit: ShaderUnit) -> ShaderUnit {
        if let ShaderUnit::Fragment(code, _) = &mut unit {
            let is_taken =
                |words: &&mut [u32; 4]| !fragment_code::is_branch(**words) && words[0].field(24, 6) == self.from;
            code.iter_mut().filter(is_taken).for_each(|words| words[0] ^= (self.from ^ self.to) << 24);
        }
        unit
    }
}

impl FromStr for Planted {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let find = |name: &str| {
            let mut opcodes = (0..64).filter_map(|number| Some((number, fragment_code::opcode(number)?)));
            let found =
                opcodes.find(|(_, opcode)| format!("{opcode:?}").eq_ignore_ascii_case(name) && !opcode.samples());
            found.ok_or_else(|| format!("`{name}` is not a fragment program's arithmetic instruction"))
        };
        let (from, to) = text.split_once('=').ok_or("write two mnemonics, like mul=add")?;
        let ((from, first), (to, second)) = (find(from)?, find(to)?);
        let alike = first.sources() == second.sources();
        alike.then_some(Self { from, to }).ok_or("the two take different numbers of sources".into())
    }
}
