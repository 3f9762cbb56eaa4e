//! The candidates of a search, and the simplest source of them: a folder.

use super::Answer;
use crate::{driver, files};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

pub trait Builds {
    /// The older and the newer end.
    fn ends(&self) -> (String, String);

    /// The builds that may be the first like `new`, given that `olds` are not. The one that halves them best comes
    /// first, and `new` is among them.
    fn suspects(&self, olds: &[String], new: &str) -> Result<Vec<String>>;

    fn answer(&self, olds: &[String], suspects: Vec<String>) -> Result<Answer>;

    /// The build's executable, or why there is none.
    fn executable(&self, name: &str) -> Result<Result<PathBuf, String>>;

    /// Changes whenever the build behind `name` does, so that an old probe is not taken for a new one.
    fn identity(&self, name: &str) -> String;

    /// The name, with whatever helps people to recognise the build.
    fn describe(&self, name: &str) -> String {
        name.to_owned()
    }
}

/// Executables, or folders that each hold one, in natural order: `build-9` comes before `build-10`.
pub struct Folder {
    builds: Vec<(String, PathBuf)>,
}

/// What a build's executable is called inside a folder of its own.
const INSIDE: [&str; 5] = ["cellrig", "bin/cellrig", "rpcs3", "bin/rpcs3", "usr/bin/rpcs3"];

impl Folder {
    /// The builds from one end to the other, which are by default the first and the last.
    pub fn open(folder: &Path, old: Option<&str>, new: Option<&str>) -> Result<Self> {
        let entries =
            std::fs::read_dir(folder).with_context(|| format!("cannot open the builds in {}", folder.display()))?;
        let build = |entry: std::fs::DirEntry| {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            // A download that was never made executable is a build that cannot be judged, not a stray file.
            let is_program = |path: &PathBuf| {
                driver::is_executable(path)
                    || files::read_start(path, 4).is_ok_and(|start| start == b"\x7fELF" || start.starts_with(b"#!"))
            };
            let executable =
                [path.clone()].into_iter().chain(INSIDE.map(|inside| path.join(inside))).find(is_program)?;
            (!name.starts_with('.')).then_some((name, executable))
        };
        let mut builds: Vec<(String, PathBuf)> = entries.flatten().filter_map(build).collect();
        builds.sort_by(|a, b| natord::compare(&a.0, &b.0).then(a.0.cmp(&b.0)));
        ensure!(
            builds.len() >= 2,
            "{} holds fewer than two executables, so there is nothing to search",
            folder.display()
        );
        let mut all = Self { builds };
        let first = old.map_or(Ok(0), |name| all.position(name))?;
        let last = new.map_or(Ok(all.builds.len() - 1), |name| all.position(name))?;
        ensure!(first < last, "the good build must come before the bad one; to find a fix, add --fix");
        all.builds = all.builds[first..=last].to_vec();
        Ok(all)
    }

    fn position(&self, name: &str) -> Result<usize> {
        let name = Path::new(name).file_name().unwrap_or_default();
        let found = self.builds.iter().position(|(known, _)| known.as_str() == name);
        found.with_context(|| format!("there is no build named {}", name.display()))
    }
}

impl Builds for Folder {
    fn ends(&self) -> (String, String) {
        (self.builds[0].0.clone(), self.builds[self.builds.len() - 1].0.clone())
    }

    fn suspects(&self, olds: &[String], new: &str) -> Result<Vec<String>> {
        let (old, new) = (self.position(&olds[olds.len() - 1])?, self.position(new)?);
        let mut suspects: Vec<usize> = (old + 1..=new).collect();
        suspects.sort_by_key(|at| std::cmp::Reverse((at - old).min(new - at)));
        Ok(suspects.into_iter().map(|at| self.builds[at].0.clone()).collect())
    }

    fn answer(&self, olds: &[String], mut suspects: Vec<String>) -> Result<Answer> {
        suspects.sort_by_key(|name| self.position(name).ok());
        Ok(Answer { last_old: olds[olds.len() - 1].clone(), first_new: suspects })
    }

    fn executable(&self, name: &str) -> Result<Result<PathBuf, String>> {
        let path = self.builds[self.position(name)?].1.clone();
        Ok(if driver::is_executable(&path) { Ok(path) } else { Err("it is not executable; use chmod +x".into()) })
    }

    fn identity(&self, name: &str) -> String {
        let metadata = self.position(name).ok().and_then(|at| std::fs::metadata(&self.builds[at].1).ok());
        format!("{name} {:?}", metadata.map(|metadata| (metadata.len(), metadata.modified().ok())))
    }
}
