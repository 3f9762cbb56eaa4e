//! The harness: suites, child processes, checks, history, bisecting and reports.
//!
//! A [`suite`] gives cases. A `trial` boots one case several ways through a [`driver`], each boot a supervised
//! [`child`], and judges what it saw. `runner` does that for many cases, and its [`results`] feed the [`history`] and
//! every `report`. Only [`guest`] and a few commands call the emulator in this process: the rest knows it through
//! [`events`], so that one harness drives older and newer builds, and other emulators.

pub mod bisect;
pub mod check;
pub mod child;
pub mod commands;
pub mod driver;
pub mod events;
pub mod files;
pub mod guest;
pub mod history;
pub mod host;
mod interrupt;
pub mod meter;
mod report;
pub mod results;
mod runner;
pub mod suite;
pub mod text;
mod trial;
pub mod units;
pub mod verdict;
mod versioned;

pub use cellrig_machine::tiny_title;
