//! Saves the texts and frames of a trial in the run's folder, for the reports and for `accept`.

use crate::{
    check::{Evidence, frame},
    driver::Observation,
    files,
    results::{CaseResult, FrameResult, TextResult},
    trial::Trial,
};
use anyhow::Result;
use image::RgbImage;
use std::path::{Path, PathBuf};

pub fn save(trial: &Trial, result: &mut CaseResult, out: &Path) -> Result<()> {
    // Nothing is offered as a reference on the word of one boot.
    let lone = trial.boots.len() == 1 && !trial.first().judgement.evidence.is_empty();
    let second = lone.then(|| trial.boot(trial.first().boot)).transpose()?;
    let witnesses: Vec<&Observation> = trial.boots[1..].iter().chain(&second).map(|booted| &booted.seen).collect();
    let (first, expect, folder) = (trial.first(), &trial.case.spec.expect, result.artifacts());
    let keep = |flip: u64, role: &str, picture: &RgbImage| -> Result<PathBuf> {
        let path = folder.join(format!("frame-{flip}-{role}.png"));
        frame::save(picture, &out.join(&path)).map(|()| path)
    };
    for evidence in &first.judgement.evidence {
        match evidence {
            Evidence::Text { source, actual } => {
                let path = folder.join(format!("{}.txt", files::slug(source)));
                files::write(&out.join(&path), actual)?;
                let agrees = |seen: &&Observation| {
                    let asked = expect.texts().map(|(known, _)| known).find(|known| known.to_string() == *source);
                    asked
                        .and_then(|asked| seen.text(asked, trial.output_limit()).ok()?)
                        .is_some_and(|text| *text == **actual)
                };
                let repeatable = witnesses.iter().all(agrees);
                result.texts.push(TextResult { source: source.clone(), actual: path, repeatable });
            }
            &Evidence::Frame { flip, ref expected, ref actual, ref difference } => {
                let agrees = |seen: &&Observation| seen.frame(flip).is_ok_and(|other| other.as_ref() == Some(actual));
                let repeatable = witnesses.iter().all(agrees);
                let mut saved =
                    FrameResult { flip, repeatable, actual: keep(flip, "actual", actual)?, ..Default::default() };
                if let (Some(expected), Some(difference)) = (expected, difference) {
                    saved.expected = Some(keep(flip, "expected", expected)?);
                    saved.difference = Some(keep(flip, "difference", &difference.heat_map)?);
                    saved.composite = Some(keep(flip, "composite", &frame::composite(expected, actual, difference))?);
                }
                result.frames.push(saved);
            }
        }
    }
    for file in trial.lockstep.iter().flat_map(|seen| files::below(&seen.reproducer())) {
        let path = folder.join(file.file_name().unwrap_or_default());
        files::write(&out.join(&path), files::read(&file, trial.output_limit())?)?;
        if let Some(finding) = result.findings.first_mut().filter(|_| crate::suite::is_suite(&file)) {
            finding.details += &format!("\nsaved as a case, beside this report: {}", path.display());
        }
    }
    // Of a title that draws as it should, one picture is enough.
    if first.failure().is_none()
        && let Some(&flip) = expect.frames.keys().next_back()
        && let Some(picture) = first.seen.frame(flip)?
    {
        let actual = keep(flip, "actual", &picture)?;
        result.frames.push(FrameResult { flip, matches: true, actual, ..FrameResult::default() });
    }
    Ok(())
}
