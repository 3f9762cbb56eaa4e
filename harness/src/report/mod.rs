//! Every report, each made from the same [`Results`].

mod chart;
mod html;
mod junit;
pub mod markdown;
pub mod merge;
mod overview;
pub mod terminal;

use crate::{files, results::Results};
use anyhow::Result;
use std::path::Path;

/// What [`write`] leaves beside the results.
pub const FILES: [&str; 3] = ["junit.xml", "index.html", "summary.md"];

pub fn write(results: &Results, out: &Path) -> Result<()> {
    results.save(out)?;
    let reports = [junit::render(results, out)?, html::render(results)?, markdown::render(results)];
    FILES.iter().zip(reports).try_for_each(|(name, report)| files::write(&out.join(name), report))
}
