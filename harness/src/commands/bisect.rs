//! `cellrig bisect`.

use super::{Status, say};
use crate::{
    bisect::{
        self, Side,
        builds::{Builds, Folder},
        git::{Commits, Recipe},
        journal::Journal,
        probe::{Prober, Sighting, Subject},
        question::{Criteria, Quality, Question, Topic},
        report::{self, Findings, Step},
    },
    files, interrupt,
    suite::Boot,
    text,
};
use anyhow::{Context, Result, anyhow};
use std::path::PathBuf;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  cellrig bisect game.elf --builds builds/
  cellrig bisect game.elf --good v0.1 --bad main --on memory
  cellrig bisect nightly.yaml --case zlib --builds builds/ --fix
  cellrig bisect EBOOT.BIN --builds appimages/ --until-time 30s

Exit status: 0 one build was named; 1 only a range; 2 bad usage, or ends that do not differ.")]
pub struct Args {
    /// A folder of executables, searched in natural order
    #[arg(long, value_name = "DIR", required_unless_present_all = ["good", "bad"], conflicts_with_all = ["build", "binary", "repo"])]
    builds: Option<PathBuf>,
    /// A commit that works, or with --builds, a build [default: the first]
    #[arg(long, value_name = "REV")]
    good: Option<String>,
    /// A commit that fails, or with --builds, a build [default: the last]
    #[arg(long, value_name = "REV")]
    bad: Option<String>,
    /// The repository of the commits
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    #[command(flatten)]
    recipe: Recipe,
    /// Find the build that fixed it: the older end is the bad one
    #[arg(long)]
    fix: bool,
    /// The folder for bisect.md, the journal and the builds of commits [default: ~/.local/state/cellrig/bisect]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    criteria: Criteria,
    #[command(flatten)]
    subject: Subject,
}

struct Search<'a> {
    args: &'a Args,
    builds: &'a dyn Builds,
    prober: Prober,
    boots: Vec<Boot>,
    journal: Journal,
    steps: Vec<Step>,
}

pub fn run(args: Args) -> Result<Status> {
    let mut prober = Prober::new(&args.subject)?;
    prober.case.spec.compile_only |= args.criteria.needs_no_boot();
    let state = || Some(files::user_folder("XDG_STATE_HOME", ".local/state")?.join("cellrig/bisect"));
    let out = args.out.clone().or_else(state).context("name a folder for the search with --out")?;
    let [old, new] = if args.fix { [&args.bad, &args.good] } else { [&args.good, &args.bad] }.map(Option::as_deref);
    let builds: Box<dyn Builds> = match &args.builds {
        Some(folder) => Box::new(Folder::open(folder, old, new)?),
        None => {
            let commits =
                Commits::open(&args.repo, old.unwrap_or_default(), new.unwrap_or_default(), &args.recipe, &out)?;
            say(format!("builds are made and kept in {}", commits.home().display()));
            Box::new(commits)
        }
    };
    interrupt::catch()?;
    let search = format!("{:?} {args:?} {:?} {}", std::env::current_dir(), prober.case, prober.title_hash);
    let journal = Journal::open(&out, &search);
    let mut search =
        Search { args: &args, builds: &*builds, boots: prober.boots(), prober, journal, steps: Vec::new() };
    let status = search.run(&out);
    if interrupt::requested() {
        return status.map_err(|error| anyhow!("{error:#}; the same command resumes the search"));
    }
    search.journal.discard()?;
    status
}

impl Search<'_> {
    fn run(&mut self, out: &std::path::Path) -> Result<Status> {
        let question = self.check_ends()?;
        say(format!("looking for: {question}"));
        let (builds, fix) = (self.builds, self.args.fix);
        let answer = bisect::search(builds, |build, suspects| {
            let sighting = self.sight(build, |sighting| question.judge(sighting).0 != Quality::Good)?;
            let (quality, why) = question.judge(&sighting);
            say(format!("{quality:>4}  {}: {why} (of {})", builds.describe(build), text::count(suspects, "suspect")));
            self.steps.push(Step { build: build.to_owned(), sighting });
            Ok(match quality {
                Quality::Skip => Side::Neither,
                quality if (quality == Quality::Bad) == fix => Side::Old,
                _ => Side::New,
            })
        })?;

        let labels = if fix { ["last bad", "first fixed"] } else { ["last good", "first bad"] };
        let findings = Findings {
            case: self.prober.case.id(),
            question: &question,
            boots: &self.boots,
            answer: &answer,
            labels,
            steps: &self.steps,
            command: text::shell_command(["cellrig".into()].into_iter().chain(std::env::args_os().skip(1))),
        };
        let report = out.join("bisect.md");
        files::write(&report, report::render(&findings, builds))?;
        say(format!("probed {}; report: {}", text::count(self.steps.len(), "build"), report.display()));
        say(format!("{}: {}", labels[0], answer.last_old));
        let is_range = answer.first_new.len() > 1;
        say(format!("{}: {}{}", labels[1], if is_range { "one of " } else { "" }, answer.first_new.join(", ")));
        Ok(Status::failed_if(is_range))
    }

    /// Probes both ends, and learns from them what to look for.
    fn check_ends(&mut self) -> Result<Question> {
        let (old, new) = self.builds.ends();
        let (good, bad) = if self.args.fix { (new, old) } else { (old, new) };
        let fails = |sighting: &Sighting| sighting.failure.is_some() || sighting.unusable.is_some();
        let mut ends = [self.sight(&good, fails)?, self.sight(&bad, fails)?];
        let mut question = Question::learn(&self.args.criteria, &ends[0], &ends[1]);
        let may_widen = self.args.subject.trial.boots.is_none() && self.args.criteria.topic() == Topic::Failure;
        if question.is_err() && may_widen && !ends.iter().any(fails) && !self.prober.case.spec.compile_only {
            self.boots = self.prober.wider_boots(self.builds.executable(&bad)?.ok().as_deref())?;
            let boots: Vec<String> = self.boots.iter().map(Boot::to_string).collect();
            say(format!("both ends pass cold, so each probe now boots: {}", boots.join(", ")));
            ends = [self.sight(&good, fails)?, self.sight(&bad, fails)?];
            question = Question::learn(&self.args.criteria, &ends[0], &ends[1]);
        }
        let question = question?;
        for (build, sighting) in [good, bad].into_iter().zip(ends) {
            let (quality, why) = question.judge(&sighting);
            say(format!("{quality:>4}  {}: {why}", self.builds.describe(&build)));
            self.steps.push(Step { build, sighting });
        }
        Ok(question)
    }

    /// Probes a build until a sighting is `decisive`, or as often as `--repeat` allows.
    fn sight(&mut self, build: &str, decisive: impl Fn(&Sighting) -> bool) -> Result<Sighting> {
        let mut sighting = Sighting::default();
        for attempt in 0..self.args.criteria.repeat {
            let key = format!("{} {:?} {attempt}", self.builds.identity(build), self.boots);
            let recalled;
            (sighting, recalled) = self.journal.recall_or(key, || match self.builds.executable(build)? {
                Ok(path) => self.prober.probe(&self.prober.emulator(Some(&path))?, &self.boots),
                Err(reason) => Ok(Sighting { unusable: Some(reason), ..Sighting::default() }),
            })?;
            if recalled {
                say(format!("resumed: {} was probed before the interruption", self.builds.describe(build)));
            }
            if decisive(&sighting) {
                break;
            }
        }
        Ok(sighting)
    }
}
