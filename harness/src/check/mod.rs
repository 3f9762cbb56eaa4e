//! Compares what one boot did with what its case expects.

pub mod frame;
pub mod lines;

use crate::{
    driver::{Abilities, Observation},
    events::{EndKind, Ending},
    files,
    suite::expect::{Expect, Frame, Source, Status, Text},
    text,
    units::{Number, Size},
    verdict::{Finding, Verdict},
};
use anyhow::Result;
use std::path::Path;

#[derive(Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    /// The texts and flips that were there and are not their references. Their contents stay with the boot, since a
    /// case may have hundreds.
    pub wrong_texts: Vec<String>,
    pub wrong_frames: Vec<u64>,
}

/// The finding for an ending that is a failure in itself.
pub fn failed_ending(ending: &Ending) -> Option<Finding> {
    let verdict = match ending.kind {
        EndKind::Exited | EndKind::Stopped => return None,
        EndKind::Fault => Verdict::GuestFault,
        EndKind::Unimplemented => Verdict::UnimplementedCall,
        EndKind::Timeout => Verdict::Timeout,
        EndKind::BadInput => Verdict::BadInput,
        EndKind::OutOfMemory => Verdict::OutOfMemory,
        EndKind::Flood => Verdict::OutputFlood,
        EndKind::StrayProcess => Verdict::StrayProcess,
        EndKind::Interrupted => Verdict::Interrupted,
        EndKind::MissedLine => Verdict::WrongOutput,
        EndKind::Crash => Verdict::HostCrash,
        EndKind::Diverged => Verdict::Divergence,
    };
    Some(Finding::new(verdict, &ending.cause, &ending.account))
}

/// Makes every check that the emulator can serve. `limit` bounds the texts that are read.
pub fn judge(expect: &Expect, seen: &Observation, abilities: Abilities, limit: Size) -> Judgement {
    let mut judgement = Judgement::default();
    judgement.findings.extend(check_ending(expect, &seen.ending));
    // After a crash everything else is wrong too, and none of it is fit to be accepted.
    if judgement.findings.iter().any(|finding| finding.verdict != Verdict::WrongOutput) {
        return judgement;
    }
    for (source, wanted) in expect.texts() {
        let checked = judgement.check_text(source, wanted, seen, limit);
        judgement.note_unusable(checked);
    }
    if abilities.frames {
        for (&flip, wanted) in &expect.frames {
            let checked = judgement.check_frame(flip, wanted, seen);
            judgement.note_unusable(checked);
        }
        if let Some(wanted) = expect.audio.as_ref().filter(|&wanted| Some(wanted) != seen.counts.audio_digest.as_ref())
        {
            let heard = seen.counts.audio_digest.as_deref().unwrap_or("none, for no sound was played");
            let account = format!("the sound's hash is {heard}; expected {wanted}");
            judgement.findings.push(Finding::new(Verdict::WrongOutput, "sound", account));
        }
    }
    judgement
}

fn check_ending(expect: &Expect, ending: &Ending) -> Option<Finding> {
    let wrong = |expected: String| {
        Some(Finding::new(Verdict::WrongOutput, &ending.cause, format!("{}; expected {expected}", ending.account)))
    };
    if let Some(wanted) = &expect.fault {
        let agrees = |wanted: Option<Number>, found: Option<u32>| {
            wanted.is_none_or(|wanted| Some(wanted.0) == found.map(u64::from))
        };
        let as_expected = ending.fault.as_ref().is_some_and(|site| {
            site.kind == wanted.kind && agrees(wanted.address, site.address) && agrees(wanted.pc, site.pc)
        });
        if as_expected {
            return None;
        }
        return failed_ending(ending).or_else(|| wrong(format!("a fault of the kind `{}`", wanted.kind)));
    }
    failed_ending(ending).or_else(|| match (expect.exit, ending.status) {
        (Some(Status::Exactly(wanted)), status) if status != Some(wanted) => wrong(format!("exit status {wanted}")),
        (None, Some(status)) if status != 0 => wrong("exit status 0".into()),
        _ => None,
    })
}

impl Judgement {
    fn note_unusable(&mut self, checked: Result<()>) {
        if let Err(error) = checked {
            self.findings.push(Finding::new(Verdict::BadInput, "unreadable reference", format!("{error:#}")));
        }
    }

    fn note_missing(&mut self, verdict: Verdict, reference: &Path) {
        let account = format!("{} does not exist; look at the result, then run `cellrig accept`", reference.display());
        self.findings.push(Finding::new(verdict, "no reference", account));
    }

    fn check_text(&mut self, source: Source, wanted: &Text, seen: &Observation, limit: Size) -> Result<()> {
        let mut fail = |cause: String, account: String| {
            self.findings.push(Finding::new(Verdict::WrongOutput, format!("{source} {cause}"), account));
        };
        let Some(actual) = seen.text(source, limit)? else {
            fail("is missing".into(), format!("the guest did not write {source}"));
            return Ok(());
        };
        let shown = String::from_utf8_lossy(&actual);
        for part in wanted.contains.iter().filter(|part| !shown.contains(part.as_str())) {
            let end = text::excerpt(text::last_lines(&shown, 20), 4000);
            fail(format!("lacks {part:?}"), format!("{source} does not contain {part:?}; it ends with:\n{end}"));
        }
        let Some(reference) = &wanted.file else { return Ok(()) };
        if !reference.exists() {
            self.note_missing(Verdict::WrongOutput, reference);
        } else if let Some(difference) = lines::compare(&files::read(reference, limit)?, &actual, &wanted.masks) {
            fail(
                format!("line {}", difference.line),
                format!("{source} differs from {} {difference}", reference.display()),
            );
        } else {
            return Ok(());
        }
        self.wrong_texts.push(source.to_string());
        Ok(())
    }

    fn check_frame(&mut self, flip: u64, wanted: &Frame, seen: &Observation) -> Result<()> {
        let Some(actual) = seen.frame(flip)? else {
            let account = format!("frame {flip} was never shown: the title flipped {} times", seen.counts.flips);
            self.findings.push(Finding::new(Verdict::WrongFrame, format!("frame {flip} is missing"), account));
            return Ok(());
        };
        if !wanted.file.exists() {
            self.note_missing(Verdict::WrongFrame, &wanted.file);
        } else if let Some(difference) = frame::compare(&frame::load(&wanted.file)?, &actual, wanted)? {
            let account = format!("frame {flip} differs from {}: {}", wanted.file.display(), difference.summary);
            self.findings.push(Finding::new(Verdict::WrongFrame, format!("frame {flip}"), account));
        } else {
            return Ok(());
        }
        self.wrong_frames.push(flip);
        Ok(())
    }
}
