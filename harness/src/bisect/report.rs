//! The result of a search, as Markdown to paste into a bug.

use super::{
    Answer,
    builds::Builds,
    probe::Sighting,
    question::{Quality, Question},
};
use crate::{
    history::metric::COMPILE_PEAK,
    host::Host,
    report::markdown::{block, inline, table},
    suite::Boot,
};
use std::fmt::Write;

/// A build and the probe that decided it.
pub struct Step {
    pub build: String,
    pub sighting: Sighting,
}

pub struct Findings<'a> {
    pub case: String,
    pub question: &'a Question,
    pub boots: &'a [Boot],
    pub answer: &'a Answer,
    /// Such as `last good` and `first bad`.
    pub labels: [&'static str; 2],
    pub steps: &'a [Step],
    pub command: String,
}

pub fn render(findings: &Findings, builds: &dyn Builds) -> String {
    let Findings { question, answer, labels: [last, first], steps, .. } = findings;
    let version = |sighting: &Sighting| sighting.cache_version.clone().unwrap_or("-".into());
    let row = |label: String, build: &String| {
        let step = steps.iter().find(|step| step.build == *build);
        [label, builds.describe(build), step.map_or("-".into(), |step| version(&step.sighting))]
    };
    let first = if answer.first_new.len() == 1 { first.to_string() } else { format!("{first}, perhaps") };
    let ends = [row(last.to_string(), &answer.last_old)].into_iter();
    let ends = ends.chain(answer.first_new.iter().map(|build| row(first.clone(), build)));
    let boots: Vec<String> = findings.boots.iter().map(Boot::to_string).collect();
    let host = Host::describe();
    let mut page = format!(
        "## Bisect of {}\n\n{}\n- Signature: {}\n- Boots of each probe: {}\n- Machine: {}\n",
        inline(&findings.case),
        table(["", "Build", "Cache version"], ends),
        inline(&question.to_string()),
        boots.join(", "),
        inline(&format!("{}, {}", host.kind, host.system)),
    );
    if answer.first_new.len() > 1 {
        page += "- The answer is a range, because the builds in it could not be judged.\n";
    }
    let _ = write!(page, "\n{}", block(&findings.command));

    // The bad build that was probed last is the nearest to the change.
    if let Some(bad) = steps.iter().rfind(|step| question.judge(&step.sighting).0 == Quality::Bad) {
        let Sighting { failure, tty, log, .. } = &bad.sighting;
        let account = failure.as_ref().map(|failure| failure.account()).unwrap_or_default();
        for (heading, text) in [("The failure", &account), ("The end of the TTY", tty), ("The end of the log", log)] {
            if !text.is_empty() {
                let _ = write!(page, "\n### {heading}, on {}\n\n{}", inline(&builds.describe(&bad.build)), block(text));
            }
        }
    }
    let probes = steps.iter().map(|Step { build, sighting }| {
        let (quality, why) = question.judge(sighting);
        [
            builds.describe(build),
            quality.to_string(),
            why,
            version(sighting),
            COMPILE_PEAK.show_in(sighting.figures.as_ref()),
        ]
    });
    page + "\n### Probes\n\n"
        + &table(["Build", "Result", "Why", "Cache version", "Compile peak RSS as measured"], probes)
}
