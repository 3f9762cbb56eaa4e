//! Where a command's words go: standard output, standard error, a progress bar, or a file that the user named.

use super::Status;
use crate::{files, text};
use anyhow::{Context, Result, bail};
use std::{io::Write, path::Path};

/// Writes a command's result. A reader that has seen enough, such as `head`, is no error; a full disk is.
pub fn print(output: impl AsRef<[u8]>) -> Result<Status> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(output.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            bail!("cannot write the output: {error}")
        }
        _ => Ok(Status::FINE),
    }
}

/// Writes one line of progress, whose loss is no reason to stop.
pub fn say(line: impl AsRef<str>) {
    let _ = print(text::printable(line.as_ref()) + "\n");
}

pub fn warn(line: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "{}", text::printable(line.as_ref()));
}

/// A bar on standard error, drawn only if that is a terminal.
pub fn progress_bar(noun: &str) -> indicatif::ProgressBar {
    let template = format!("{{bar:32}} {{pos}}/{{len}} {noun}, {{elapsed}}");
    indicatif::ProgressBar::no_length().with_style(indicatif::ProgressStyle::with_template(&template).expect("valid"))
}

/// Writes a file that the user named, which may be a pipe or a device and so is not replaced.
pub fn write_named(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    files::create_folder(files::folder_of(path))?;
    std::fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}
