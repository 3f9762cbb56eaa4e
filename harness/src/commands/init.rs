//! `cellrig init`.

use super::{Status, say, warn};
use crate::{
    files,
    suite::{self, Case},
    text,
};
use anyhow::{Result, ensure};
use cellrig_machine::Title;
use std::{
    collections::HashSet,
    fmt::Write,
    path::{Path, PathBuf},
};

/// Ten seconds at 60 flips a second.
const FRAMES: u64 = 600;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cellrig init ~/titles && cellrig run ~/titles")]
pub struct Args {
    /// The folder to search for executables and game folders
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The suite to write, which must not exist [default: DIR/suite.yaml]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write cases that compile their titles without booting them
    #[arg(long)]
    compile_only: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let out = args.out.unwrap_or_else(|| args.folder.join("suite.yaml"));
    ensure!(suite::is_suite(&out), "a suite's name ends in .yaml, which {} does not", out.display());
    ensure!(!out.exists(), "{} exists; remove it, or name another file with --out", out.display());
    let titles = suite::find_titles(&args.folder)?;
    ensure!(!titles.is_empty(), "{} holds no ELF, SELF or game folder", args.folder.display());
    files::create_folder(files::folder_of(&out))?;
    let base = files::folder_of(&out).canonicalize()?;

    let mut yaml = String::from("version: 1\n");
    yaml += &match args.compile_only {
        true => "defaults:\n  compile_only: true\n".to_owned(),
        false => format!("defaults:\n  until: {{ frames: {FRAMES} }} # Where a title that never exits is stopped.\n"),
    };
    yaml += "cases:\n";
    let mut names = HashSet::new();
    for path in &titles {
        let case = Case::bare(path);
        let checked = Title::open(path).and_then(|title| title.check().map(|()| title));
        let id = checked.as_ref().ok().and_then(|title| title.id.as_deref());
        let wanted = id.map_or(case.spec.name.clone(), |id| text::headline(&text::printable(id)));
        let mut candidates = [wanted.clone()].into_iter().chain((2..).map(|number| format!("{wanted}-{number}")));
        let name = candidates.find(|name| names.insert(name.clone())).unwrap_or_default();
        let _ = writeln!(yaml, "  - name: {}\n    title: {}", quoted(&name), relative(path, &base)?);
        if let Some(expected) = case.spec.expect.output.and_then(|text| text.file).filter(|_| !args.compile_only) {
            let _ = writeln!(yaml, "    expect: {{ output: {}, exit: any }}", relative(&expected, &base)?);
        }
        if let Err(problem) = checked {
            warn(format!("warning: {problem}"));
            let _ = writeln!(yaml, "    skip: {}", quoted(&problem.to_string()));
        }
    }
    files::write(&out, yaml)?;
    say(format!("wrote {} to {}", text::count(titles.len(), "case"), out.display()));
    Ok(Status::FINE)
}

/// A JSON string is a YAML string too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The path from the suite's folder, if the file lies below it.
fn relative(path: &Path, base: &Path) -> Result<String> {
    let path = files::folder_of(path).canonicalize()?.join(path.file_name().unwrap_or_default());
    Ok(quoted(&Path::new(".").join(path.strip_prefix(base).unwrap_or(&path)).to_string_lossy())
        .replacen("\"./", "\"", 1))
}
