//! The event stream: JSON Lines that `boot` and `compile` write to `--events FILE` for the harness that started them.
//!
//! Builds of any age talk through it. Readers pass over events and keys that they do not know, so both may be added;
//! any other change raises [`PROTOCOL`].

use crate::meter::PhaseFigures;
use serde::{Deserialize, Serialize};

pub const PROTOCOL: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Hello {
        protocol: u32,
        #[serde(flatten)]
        build: Build,
    },
    PhaseStarted {
        phase: String,
    },
    PhaseEnded(PhaseFigures),
    Counts(Counts),
    Ended(Ending),
    #[serde(other)]
    Unknown,
}

/// What an emulator says about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Build {
    pub version: String,
    pub commit: Option<String>,
    pub cache_version: Option<String>,
}

/// What one child did. An emulator leaves out what it cannot tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub instructions: Option<u64>,
    pub interpreted_instructions: Option<u64>,
    pub compiled_guest_bytes: u64,
    /// Units of the tier that `compile` fills the cache with, by where they came from.
    pub modules_compiled: u64,
    pub modules_loaded: u64,
    /// Cache entries that were found damaged.
    pub damaged_entries: Vec<String>,
    /// A hash of all the code that a whole-title compile generated.
    pub code_digest: Option<String>,
    /// Where the modules differ from boot to boot, a hash of their names: digests compare only if this is equal.
    pub module_set: Option<String>,
    pub flips: u64,
    /// One hash of the pixels of every flip.
    pub frames_digest: Option<String>,
    pub audio_digest: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EndKind {
    /// The guest exited by itself.
    Exited,
    /// It got as far as it was asked to.
    Stopped,
    Fault,
    Unimplemented,
    Timeout,
    BadInput,
    OutOfMemory,
    Flood,
    StrayProcess,
    /// The guest exited without printing the line that it was to be stopped at.
    MissedLine,
    Interrupted,
    /// `diff` found that two engines differ.
    Diverged,
    #[serde(other)]
    Crash,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    pub kind: EndKind,
    /// A few words that stay the same from run to run and from build to build.
    pub cause: String,
    /// The whole story, for people.
    pub account: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<i32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<FaultSite>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FaultSite {
    pub kind: String,
    pub address: Option<u32>,
    pub pc: Option<u32>,
}

impl Ending {
    pub fn new(kind: EndKind, cause: impl Into<String>, account: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), account: account.into(), status: None, fault: None }
    }

    pub fn exited(status: i32) -> Self {
        let account = format!("the guest exited with status {status}");
        Self { status: Some(status), ..Self::new(EndKind::Exited, format!("exit status {status}"), account) }
    }

    pub fn stopped(account: impl Into<String>) -> Self {
        Self::new(EndKind::Stopped, "stopped as asked", account)
    }

    pub fn fault(site: FaultSite, account: String) -> Self {
        let cause = site.pc.map_or(site.kind.clone(), |pc| format!("{} at pc {pc:#x}", site.kind));
        Self { fault: Some(site), ..Self::new(EndKind::Fault, cause, account) }
    }

    /// The exit status with which `boot` and `compile` report this ending.
    pub fn exit_status(&self) -> u8 {
        match self.kind {
            EndKind::Stopped => 0,
            EndKind::Exited => u8::from(self.status != Some(0)),
            EndKind::BadInput => 2,
            EndKind::Interrupted => 130,
            _ => 1,
        }
    }
}
