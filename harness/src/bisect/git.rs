//! Commits as builds. They are checked out and built in a clone that borrows the repository's objects, so that the
//! user's working tree, index and list of worktrees stay as they are.

use super::{Answer, builds::Builds};
use crate::{
    child::{self, Exit, Limits},
    driver, files, host, text,
    units::Size,
};
use anyhow::{Context, Result, bail, ensure};
use std::{
    fs::File,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

/// Variables that would turn git or cargo back to the user's own checkout.
const REDIRECTIONS: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "CARGO_TARGET_DIR"];

#[derive(Clone, Debug, clap::Args)]
pub struct Recipe {
    /// The shell command that builds a commit
    #[arg(long, value_name = "COMMAND", default_value = "cargo build --release")]
    pub build: String,
    /// The executable that the build leaves, from the root of the checkout
    #[arg(long, value_name = "PATH", default_value = "target/release/cellrig")]
    pub binary: PathBuf,
}

pub struct Commits {
    repository: PathBuf,
    old: String,
    new: String,
    recipe: Recipe,
    /// Holds the clone, and a folder for each commit that was built.
    home: PathBuf,
    /// Two searches may not build in one clone.
    _lock: File,
}

fn command(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    REDIRECTIONS.into_iter().fold(command.current_dir(folder), Command::env_remove);
    command
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let output = command("git", folder).args(arguments).output().context("cannot run git")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`git {}` failed in {}: {}", arguments[0], folder.display(), complaint.trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Runs a build command in `checkout`, with its output in `logs`. The inner error says why it failed.
pub fn build(shell_command: &str, checkout: &Path, logs: &Path) -> Result<Result<(), String>> {
    let mut build = command("sh", checkout);
    build.arg("-c").arg(shell_command);
    let limits = Limits { time: Duration::from_secs(12 * 3600), memory: *host::MEMORY, output: Size::mib(1024) };
    files::create_folder(logs)?;
    let finished = child::supervise(build, logs, limits, |_| None)?;
    let output = if finished.stderr.is_empty() { &finished.stdout } else { &finished.stderr };
    match finished.exit {
        Exit::Status(0) | Exit::LeftProcess => Ok(Ok(())),
        Exit::Interrupted => bail!("interrupted"),
        _ => Ok(Err(format!("it does not build\n{}", text::last_lines(&text::excerpt(output, 16 << 10), 15)))),
    }
}

impl Commits {
    /// The commits from `old` to `new`, with their builds below `state`.
    pub fn open(repository: &Path, old: &str, new: &str, recipe: &Recipe, state: &Path) -> Result<Self> {
        let repository = PathBuf::from(git(repository, &["rev-parse", "--show-toplevel"])?);
        let resolve = |revision: &str| {
            git(&repository, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
                .with_context(|| format!("{revision} is not a commit of {}", repository.display()))
        };
        let (old, new) = (resolve(old)?, resolve(new)?);
        let base = git(&repository, &["merge-base", &old, &new]).context("the two commits share no history")?;
        ensure!(old != new, "the good and the bad commit are the same");
        ensure!(base != new, "the good commit is the newer one; to find a fix, add --fix, and without it, swap them");
        ensure!(base == old, "{old:.12} is no ancestor of {new:.12}; start from {base:.12}, where they part");

        let key = format!("{}\n{recipe:?}", repository.display());
        let home = state.join(format!("git-{}", &blake3::hash(key.as_bytes()).to_hex()[..12]));
        files::create_folder(&home)?;
        let lock = File::create(home.join("lock"))?;
        lock.try_lock().with_context(|| format!("another bisect is building in {}", home.display()))?;
        Ok(Self { repository, old, new, recipe: recipe.clone(), home: home.canonicalize()?, _lock: lock })
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// One tree serves every commit, so that each build can reuse the last one's work.
    fn check_out(&self, commit: &str) -> Result<PathBuf> {
        let tree = self.home.join("tree");
        if !tree.join(".git").exists() {
            files::remove(&tree)?;
            git(
                &self.home,
                &["clone", "--quiet", "--shared", "--no-checkout", &self.repository.to_string_lossy(), "tree"],
            )?;
            // Submodules are named relative to where the project came from.
            if let Ok(origin) = git(&self.repository, &["remote", "get-url", "origin"]) {
                git(&tree, &["remote", "set-url", "origin", "--", &origin])?;
            }
        }
        git(&tree, &["checkout", "--quiet", "--force", "--detach", commit])?;
        Ok(tree)
    }
}

impl Builds for Commits {
    fn ends(&self) -> (String, String) {
        (self.old.clone(), self.new.clone())
    }

    fn suspects(&self, olds: &[String], new: &str) -> Result<Vec<String>> {
        let arguments = ["rev-list", "--bisect-all", new, "--not"].into_iter().chain(olds.iter().map(String::as_str));
        let listed = git(&self.repository, &arguments.collect::<Vec<_>>())?;
        Ok(listed.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect())
    }

    fn answer(&self, olds: &[String], suspects: Vec<String>) -> Result<Answer> {
        let tips = ["rev-list", "--topo-order", "--reverse"].into_iter().chain(suspects.iter().map(String::as_str));
        let arguments: Vec<&str> = tips.chain(["--not"]).chain(olds.iter().map(String::as_str)).collect();
        let first_new: Vec<String> = git(&self.repository, &arguments)?.lines().map(str::to_owned).collect();
        // Every parent of the oldest suspect is, or is an ancestor of, a commit that behaved like the old end.
        let last_old = git(&self.repository, &["rev-parse", &format!("{}^", first_new[0])]);
        Ok(Answer { last_old: last_old.unwrap_or_else(|_| self.old.clone()), first_new })
    }

    fn executable(&self, commit: &str) -> Result<Result<PathBuf, String>> {
        let folder = self.home.join("builds").join(commit);
        let kept = folder.join(self.recipe.binary.file_name().context("--binary names no file")?);
        if driver::is_executable(&kept) {
            return Ok(Ok(kept));
        }
        let tree = self.check_out(commit)?;
        let built = tree.join(&self.recipe.binary);
        // A build that leaves nothing must not pass for the one before. A file that the commit holds is its own.
        let binary = self.recipe.binary.to_string_lossy();
        if built.is_file()
            && built.starts_with(&tree)
            && git(&tree, &["ls-files", "--error-unmatch", "--", &binary]).is_err()
        {
            files::remove(&built)?;
        }
        if let Err(failure) = build(&self.recipe.build, &tree, &folder)? {
            return Ok(Err(failure));
        }
        if !driver::is_executable(&built) {
            return Ok(Err(format!("its build left no executable {binary}; name it with --binary")));
        }
        let partial = kept.with_added_extension("part");
        std::fs::copy(&built, &partial)
            .and_then(|_| std::fs::rename(&partial, &kept))
            .context("cannot keep the build")?;
        Ok(Ok(kept))
    }

    fn identity(&self, commit: &str) -> String {
        format!("{commit} {:?}", self.recipe)
    }

    fn describe(&self, commit: &str) -> String {
        git(&self.repository, &["log", "-1", "--format=%h %s", "--abbrev=12", commit]).unwrap_or_else(|_| commit.into())
    }
}
