//! From a stretch that went wrong to the instruction that is at fault.

use super::{
    Difference, Scene, Step, Subject, Trace,
    bench::{Bench, side_by_side},
};
use crate::{Engine, Error, disassemble};
use std::{fmt, ops::Range};

/// Instructions that a report shows on each side of the one that it names, and differences that it lists.
const CONTEXT: usize = 8;
const MOST_DIFFERENCES: usize = 12;

pub struct Blame {
    /// What was held against the interpreter.
    other: String,
    /// The stretch, as the interpreter ran it.
    steps: Vec<Step>,
    /// The fewest of them that go wrong on their own, and the scene in which they do. The last is at fault.
    alone: Option<(Range<usize>, Scene)>,
    pub differences: Vec<Difference>,
}

impl Blame {
    /// After `steps`, the interpreter went on at `next` and the subject had these `differences`.
    pub fn new(subject: &Subject, steps: Vec<Step>, next: u32, differences: Vec<Difference>) -> Result<Self, Error> {
        let other = if subject.engine == Engine::Interpreter { "a quick handler".into() } else { subject.to_string() };
        let mut blame = Self { other, steps, alone: None, differences };
        let count = blame.steps.len();
        if count == 0 || !blame.goes_wrong(subject, 0..count, next)? {
            return Ok(blame);
        }
        // Each success narrows `alone`, so it ends as the smallest that was seen to go wrong.
        let end = first_that(1..count, |end| blame.goes_wrong(subject, 0..end, next))?;
        first_that(1..end, |length| blame.goes_wrong(subject, end - length..end, next))?;
        if let Some((_, scene)) = &mut blame.alone {
            let lowered = scene.lowered();
            if !differences_in(&lowered, subject)?.is_empty() {
                *scene = lowered;
            }
        }
        Ok(blame)
    }

    /// Runs a scene that is known to go wrong, a stretch at a time.
    pub fn of_scene(scene: &Scene, subject: &Subject, known: Vec<Difference>) -> Result<Self, Error> {
        let (mut reference, mut tested) = (Bench::reference(scene)?, Bench::new(scene, subject)?);
        let trace = Trace::start(&mut reference.ppu);
        match side_by_side([&mut reference, &mut tested], &[1], || drop(trace.take()))? {
            none if none.is_empty() => Self::new(subject, Vec::new(), 0, known),
            differences => Self::new(subject, trace.take(), reference.ppu.registers().pc, differences),
        }
    }

    /// One instruction on which another implementation disagrees.
    pub(super) fn of_step(other: &str, step: Step, differences: Vec<Difference>) -> Self {
        let steps = vec![step];
        let scene = Scene::of(&steps, &[steps[0].pc() + 4]);
        Self { other: other.into(), steps, alone: Some((0..1, scene)), differences }
    }

    /// The instruction at fault, if it could be told.
    pub fn culprit(&self) -> Option<&Step> {
        self.alone.as_ref().map(|(range, _)| &self.steps[range.end - 1])
    }

    /// A few instructions that go wrong in the same way.
    pub fn scene(&self) -> Option<&Scene> {
        self.alone.as_ref().map(|(_, scene)| scene)
    }

    /// The instruction's mnemonic, or else the place, to tell one divergence from another.
    pub fn signature(&self) -> String {
        match (self.culprit(), self.steps.first()) {
            (Some(step), _) => disassemble(step.word, step.pc()).split(' ').take(1).collect(),
            (None, Some(first)) => format!("block at {:#010x}", first.pc()),
            (None, None) => self.differences.first().map(|difference| difference.what.clone()).unwrap_or_default(),
        }
    }

    fn goes_wrong(&mut self, subject: &Subject, range: Range<usize>, next: u32) -> Result<bool, Error> {
        let next = self.steps.get(range.end).map_or(next, Step::pc);
        let scene = Scene::of(&self.steps[range.clone()], &[next, self.steps[range.end - 1].pc().wrapping_add(4)]);
        let differences = differences_in(&scene, subject)?;
        let wrong = !differences.is_empty();
        if wrong {
            (self.alone, self.differences) = (Some((range, scene)), differences);
        }
        Ok(wrong)
    }

    fn list(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (needed, centre) =
            self.alone.as_ref().map_or((0..0, self.steps.len()), |(range, _)| (range.clone(), range.end - 1));
        let before = if self.alone.is_some() { CONTEXT } else { 8 * CONTEXT };
        let shown = centre.saturating_sub(before.max(needed.len().min(8 * CONTEXT)))..centre + CONTEXT / 2;
        for (index, step) in self.steps.iter().enumerate().filter(|(index, _)| shown.contains(index)) {
            let mark = if index == centre {
                "=>"
            } else if needed.contains(&index) {
                " +"
            } else {
                "  "
            };
            write!(f, "\n  {mark} {:08x}  {:08x}  {}", step.pc(), step.word, disassemble(step.word, step.pc()))?;
        }
        Ok(())
    }
}

fn differences_in(scene: &Scene, subject: &Subject) -> Result<Vec<Difference>, Error> {
    side_by_side([&mut Bench::reference(scene)?, &mut Bench::new(scene, subject)?], &[1], || ())
}

/// The first number of the range that passes a test, or its end. Short runs are tried one by one, since a
/// later instruction can overwrite a wrong result; long ones are then halved.
fn first_that(range: Range<usize>, mut test: impl FnMut(usize) -> Result<bool, Error>) -> Result<usize, Error> {
    let (mut low, mut high) = (range.start, range.end);
    while low < high {
        let probe = if low < range.start + 2 * CONTEXT { low } else { (low + high) / 2 };
        (low, high) = if test(probe)? { (low, probe) } else { (probe + 1, high) };
    }
    Ok(high)
}

impl fmt::Display for Blame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} differs from the interpreter", self.other)?;
        match (self.culprit(), self.steps.first().zip(self.steps.last())) {
            (Some(step), _) => write!(f, " at {:#010x}: {}", step.pc(), disassemble(step.word, step.pc()))?,
            (None, Some((first, last))) => write!(f, " in the block from {:#010x} to {:#010x}", first.pc(), last.pc())?,
            (None, None) => {}
        }
        self.list(f)?;
        if let Some(inputs) = self.culprit().map(Step::inputs).filter(|inputs| !inputs.is_empty()) {
            write!(f, "\ninputs:\n  {}", inputs.join("\n  "))?;
        }
        write!(f, "\nresults:")?;
        for Difference { what, expected, actual } in self.differences.iter().take(MOST_DIFFERENCES) {
            write!(f, "\n  {what}\n    interpreter  {expected}\n    {:<11}  {actual}", self.other)?;
        }
        Ok(())
    }
}
