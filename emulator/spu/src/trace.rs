//! A record of what SPUs do from one slice point to the next, to find where two engines part.

use crate::{Error, Register, SpuId, Word, disassemble, interpreter::Core, recompiler::Recompiler};

pub struct Stretch {
    pub(crate) spu: SpuId,
    /// The instructions of it that were interpreted.
    path: Vec<(u32, Word)>,
    /// Each register that it changed, before and after.
    changes: Vec<(Register, [u128; 2])>,
    next: u32,
}

/// The first thing that an engine got wrong.
pub struct Mistake {
    pub spu: SpuId,
    /// A register, or the pc.
    pub what: String,
    /// The instruction that wrote it, and its address.
    pub culprit: String,
    pub values: [u128; 2],
}

impl Core<'_> {
    /// Runs to the next slice point, where compiled code might have gone on.
    pub fn run_stretch(&mut self, spu: SpuId, recompiler: &mut Recompiler) -> Result<Stretch, Error> {
        let (before, deadline) = (self.spu.context.registers, self.now() + self.spu.context.budget as u64);
        self.set_deadline(self.now() + 1);
        recompiler.path = Some(Vec::new());
        recompiler.run(self)?;
        self.set_deadline(deadline);
        let context = &self.spu.context;
        let values = Register::all().map(|it| (it, [before[it.index()], context.registers[it.index()]]));
        let changes = values.filter(|(_, [before, after])| before != after).collect();
        Ok(Stretch { spu, path: recompiler.path.take().unwrap_or_default(), changes, next: context.pc })
    }
}

impl Mistake {
    /// Compares an engine's stretches with the interpreter's, which start from the same state.
    pub fn between(reference: &[Stretch], subject: &[Stretch]) -> Option<Self> {
        let differ = |(a, b): &(&Stretch, &Stretch)| (&a.changes, a.next) != (&b.changes, b.next);
        let (ours, theirs) = reference.iter().zip(subject).find(differ)?;
        let last = ours.path.len().checked_sub(1)?;
        let wrong = ours.changes.iter().chain(&theirs.changes).filter_map(|&(register, [before, _])| {
            let values = [ours, theirs].map(|stretch| {
                stretch.changes.iter().find(|change| change.0 == register).map_or(before, |change| change.1[1])
            });
            let writer = ours.path.iter().rposition(|(_, word)| word.writes() == Some(register));
            (values[0] != values[1]).then(|| (writer.unwrap_or(last), register.to_string(), values))
        });
        let (index, what, values) =
            wrong.min().unwrap_or((last, "pc".into(), [ours.next, theirs.next].map(u128::from)));
        let (pc, word) = ours.path[index];
        Some(Self { spu: ours.spu, what, culprit: format!("{} at {pc:#07x}", disassemble(word.0, pc)), values })
    }
}
