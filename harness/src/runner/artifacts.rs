//! Saves the texts and frames of a trial in the run's folder, for the reports and for `accept`.

use crate::{
    check::frame,
    driver::Observation,
    files,
    results::{CaseResult, FrameResult, TextResult},
    suite::{self, expect::Source},
    trial::Trial,
};
use anyhow::{Context, Result};
use image::RgbImage;
use std::path::{Path, PathBuf};

struct Saver<'a> {
    trial: &'a Trial<'a>,
    /// The boots besides the first.
    witnesses: Vec<&'a Observation>,
    out: &'a Path,
    /// The case's folder within `out`.
    folder: PathBuf,
}

pub fn save(trial: &Trial, result: &mut CaseResult, out: &Path) -> Result<()> {
    let (first, expect) = (trial.first(), &trial.case.spec.expect);
    let (wrong_texts, wrong_frames) = (&first.judgement.wrong_texts, &first.judgement.wrong_frames);
    // Nothing is offered as a reference on the word of one boot.
    let is_lone = trial.boots.len() == 1 && !(wrong_texts.is_empty() && wrong_frames.is_empty());
    let second = is_lone.then(|| trial.boot(first.boot)).transpose()?;
    let witnesses = trial.boots[1..].iter().chain(&second).map(|booted| &booted.seen).collect();
    let saver = Saver { trial, witnesses, out, folder: result.artifacts() };

    let sources = expect.texts().map(|(source, _)| source).filter(|source| wrong_texts.contains(&source.to_string()));
    result.texts = sources.map(|source| saver.wrong_text(source)).collect::<Result<_>>()?;
    result.frames = wrong_frames.iter().map(|&flip| saver.wrong_frame(flip)).collect::<Result<_>>()?;
    // Of a title that draws as it should, one picture is enough.
    if first.failure().is_none()
        && let Some(&flip) = expect.frames.keys().next_back()
        && let Some(picture) = first.seen.frame(flip)?
    {
        let actual = saver.picture(flip, "actual", &picture)?;
        result.frames.push(FrameResult { flip, matches: true, actual, ..FrameResult::default() });
    }
    for file in trial.lockstep.iter().flat_map(|seen| files::below(&seen.reproducer())) {
        let path = saver.folder.join(file.file_name().unwrap_or_default());
        files::write(&out.join(&path), files::read(&file, trial.output_limit())?)?;
        if let Some(finding) = result.findings.first_mut().filter(|_| suite::is_suite(&file)) {
            finding.details += &format!("\nsaved as a case, beside this report: {}", path.display());
        }
    }
    Ok(())
}

impl Saver<'_> {
    fn wrong_text(&self, source: Source) -> Result<TextResult> {
        let limit = self.trial.output_limit();
        let text = self.trial.first().seen.text(source, limit)?.context("a text that was compared is gone")?;
        let actual = self.folder.join(format!("{}.txt", files::slug(&source.to_string())));
        files::write(&self.out.join(&actual), &text)?;
        let agrees = |seen: &&Observation| seen.text(source, limit).is_ok_and(|other| other.as_ref() == Some(&text));
        Ok(TextResult { source: source.to_string(), actual, repeatable: self.witnesses.iter().all(agrees) })
    }

    fn wrong_frame(&self, flip: u64) -> Result<FrameResult> {
        let actual = self.trial.first().seen.frame(flip)?.context("a frame that was compared is gone")?;
        let agrees = |seen: &&Observation| seen.frame(flip).is_ok_and(|other| other.as_ref() == Some(&actual));
        let repeatable = self.witnesses.iter().all(agrees);
        let mut saved =
            FrameResult { flip, repeatable, actual: self.picture(flip, "actual", &actual)?, ..Default::default() };
        let rules = &self.trial.case.spec.expect.frames[&flip];
        if let Some(expected) = rules.file.exists().then(|| frame::load(&rules.file)).transpose()?
            && let Some(difference) = frame::compare(&expected, &actual, rules)?
        {
            let heat_map = difference.heat_map(&expected);
            saved.expected = Some(self.picture(flip, "expected", &expected)?);
            saved.difference = Some(self.picture(flip, "difference", &heat_map)?);
            let composite = frame::composite([expected, actual, heat_map], &difference);
            saved.composite = Some(self.picture(flip, "composite", &composite)?);
        }
        Ok(saved)
    }

    fn picture(&self, flip: u64, role: &str, picture: &RgbImage) -> Result<PathBuf> {
        let path = self.folder.join(format!("frame-{flip}-{role}.png"));
        frame::save(picture, &self.out.join(&path)).map(|()| path)
    }
}
