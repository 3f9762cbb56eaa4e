//! What a search is looking for, as learnt from its two ends.

use super::probe::Sighting;
use crate::{units::Size, verdict::Verdict};
use anyhow::{Context, Result, bail, ensure};
use std::fmt;

/// How much the ends must differ for a threshold between them to be safe from noise.
const LEAST_MEMORY_STEP: f64 = 1.03;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Topic {
    /// Any failing verdict, or text or frames that differ from the good end's
    Failure,
    /// Peak RSS over --rss-over, or over the midpoint of the two ends
    Memory,
    /// The first cache version that is not the good end's
    CacheVersion,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Criteria {
    /// What makes a build bad [default: failure, or memory with --rss-over]
    #[arg(long, value_name = "WHAT")]
    pub on: Option<Topic>,
    /// A build is bad if a phase's peak RSS is over this
    #[arg(long, value_name = "SIZE")]
    pub rss_over: Option<Size>,
    /// The phase whose memory counts
    #[arg(long, default_value = "compile", value_parser = ["analysis", "compile", "link", "run"])]
    pub phase: String,
    /// Probe a build up to N times; it is good only if none is bad. For a failure that comes and goes
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = crate::units::at_least_one())]
    pub repeat: usize,
}

impl Criteria {
    pub fn topic(&self) -> Topic {
        self.on.unwrap_or(if self.rss_over.is_some() { Topic::Memory } else { Topic::Failure })
    }

    /// Whether a compile alone answers the question.
    pub fn needs_no_boot(&self) -> bool {
        self.topic() == Topic::CacheVersion
            || self.topic() == Topic::Memory && ["analysis", "compile"].contains(&&*self.phase)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// Bad if it fails with this signature. Good if it passes, or fails just as the good end does.
    Fails {
        signature: String,
        tolerated: Option<String>,
    },
    /// For a title without expectations: does it give the bad end's text and frames, or the good end's?
    Output {
        good: Output,
        bad: Output,
    },
    PeakOver {
        phase: String,
        limit: Size,
        /// If given, every build counts as having this much mapped from files, whatever the page cache made it.
        file_rss: Option<u64>,
    },
    VersionIsNot(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    text: Option<String>,
    frames: Option<String>,
}

impl Output {
    fn of(sighting: &Sighting) -> Self {
        Self { text: sighting.text_digest.clone(), frames: sighting.frames_digest.clone() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quality {
    Good,
    Bad,
    Skip,
}

impl fmt::Display for Quality {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

fn peak(sighting: &Sighting, phase: &str, file_rss: Option<u64>) -> Option<Size> {
    let phase = sighting.figures.as_ref()?.phase(phase)?;
    Some(Size((phase.peak_rss_bytes + file_rss.unwrap_or(phase.file_rss_bytes)).saturating_sub(phase.file_rss_bytes)))
}

impl Question {
    /// The question to which `good` and `bad` give different answers.
    pub fn learn(criteria: &Criteria, good: &Sighting, bad: &Sighting) -> Result<Self> {
        for (end, sighting) in [("good", good), ("bad", bad)] {
            if let Some(reason) = &sighting.unusable {
                bail!("the {end} end cannot be probed: {reason}");
            }
        }
        let question = match criteria.topic() {
            Topic::Failure => Self::about_failure(good, bad)?,
            Topic::Memory => {
                let at_first = good.figures.as_ref().and_then(|figures| figures.phase(&criteria.phase));
                let file_rss = at_first.filter(|_| criteria.rss_over.is_none()).map(|phase| phase.file_rss_bytes);
                let peaks = peak(good, &criteria.phase, file_rss).zip(peak(bad, &criteria.phase, file_rss));
                let (low, high) =
                    peaks.with_context(|| format!("one end does not finish its {} phase", criteria.phase))?;
                let apart = high.0 as f64 >= LEAST_MEMORY_STEP * low.0 as f64;
                ensure!(
                    apart || criteria.rss_over.is_some(),
                    "the ends peak at {low} and {high}, which is no clear step"
                );
                Self::PeakOver {
                    phase: criteria.phase.clone(),
                    limit: criteria.rss_over.unwrap_or(Size(low.0.midpoint(high.0))),
                    file_rss,
                }
            }
            Topic::CacheVersion => {
                Self::VersionIsNot(good.cache_version.clone().context("the good end has no cache version")?)
            }
        };
        for (wanted, sighting) in [(Quality::Good, good), (Quality::Bad, bad)] {
            let (found, why) = question.judge(sighting);
            ensure!(found == wanted, "the {wanted} end is not {wanted}: {why}");
        }
        Ok(question)
    }

    fn about_failure(good: &Sighting, bad: &Sighting) -> Result<Self> {
        let signature = |sighting: &Sighting| sighting.failure.as_ref().map(|failure| failure.signature.clone());
        // A title that never worked can still have got worse: from an unimplemented call, say, to a host crash.
        let is_the_titles = |verdict| matches!(verdict, Verdict::UnimplementedCall | Verdict::GuestFault);
        match (&good.failure, signature(bad)) {
            (None, Some(signature)) => Ok(Self::Fails { signature, tolerated: None }),
            (Some(old), Some(signature)) if is_the_titles(old.verdict) && old.signature != signature => {
                Ok(Self::Fails { signature, tolerated: Some(old.signature.clone()) })
            }
            (Some(old), Some(_)) => bail!("the good end fails too: {}", old.account()),
            (Some(old), None) => bail!("only the good end fails ({}); to find a fix, add --fix", old.signature),
            (None, None) if Output::of(good) != Output::of(bad) => {
                Ok(Self::Output { good: Output::of(good), bad: Output::of(bad) })
            }
            (None, None) => bail!(
                "the bad end passes, with the same output as the good end; for a failure that comes and goes add \
                 --repeat, and for memory add --on memory"
            ),
        }
    }

    /// With the reason, in one line.
    pub fn judge(&self, sighting: &Sighting) -> (Quality, String) {
        if let Some(reason) = &sighting.unusable {
            return (Quality::Skip, crate::text::headline(reason));
        }
        let failure = sighting.failure.as_ref().map(|failure| failure.signature.clone());
        let otherwise = || (Quality::Skip, failure.clone().unwrap_or("it does not tell".into()));
        let bad_if = |bad: bool| if bad { Quality::Bad } else { Quality::Good };
        match self {
            Self::Fails { signature, tolerated } => match &failure {
                None => (Quality::Good, "pass".into()),
                Some(found) if found == signature => (Quality::Bad, found.clone()),
                Some(found) if failure == *tolerated => (Quality::Good, found.clone()),
                Some(found) => (Quality::Skip, format!("it fails in another way: {found}")),
            },
            Self::Output { good, bad } => match Output::of(sighting) {
                _ if failure.is_some() => otherwise(),
                found if found == *good => (Quality::Good, "the good end's output".into()),
                found if found == *bad => (Quality::Bad, "the bad end's output".into()),
                _ => (Quality::Skip, "its output is like neither end's".into()),
            },
            Self::PeakOver { phase, limit, file_rss } => peak(sighting, phase, *file_rss)
                .map_or_else(otherwise, |peak| (bad_if(peak > *limit), format!("{phase} peak RSS {peak}"))),
            Self::VersionIsNot(old) => (sighting.cache_version.as_ref())
                .map_or_else(otherwise, |version| (bad_if(version != old), format!("cache version {version}"))),
        }
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fails { signature, .. } => f.write_str(signature),
            Self::Output { good, bad } if good.text != bad.text => f.write_str("wrong output: not the good end's text"),
            Self::Output { .. } => f.write_str("wrong frame: not the good end's frames"),
            Self::PeakOver { phase, limit, .. } => write!(f, "{phase} peak RSS over {limit}"),
            Self::VersionIsNot(version) => write!(f, "a cache version other than {version}"),
        }
    }
}
