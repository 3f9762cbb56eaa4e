//! What the harness can conclude about a case.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Which part of a case a verdict is about. Each part that fails is a JUnit test of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Behaviour,
    Cost,
    Cache,
}

macro_rules! verdicts {
    ($($(#[$doc:meta])* $name:ident $key:literal $aspect:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Default, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum Verdict {
            $($(#[$doc])* #[serde(rename = $key)] $name,)*
        }

        impl Verdict {
            /// Its name in files.
            pub fn key(self) -> &'static str {
                match self { $(Self::$name => $key,)* }
            }

            pub fn aspect(self) -> Aspect {
                match self { $(Self::$name => Aspect::$aspect,)* }
            }
        }
    };
}

verdicts! {
    Pass "pass" Behaviour;
    Skipped "skipped" Behaviour;
    KnownFailure "known-failure" Behaviour;
    /// A text, a written file, the sound or the exit status is not what the case expects.
    WrongOutput "wrong-output" Behaviour;
    WrongFrame "wrong-frame" Behaviour;
    /// Two engines disagree.
    Divergence "divergence" Behaviour;
    GuestFault "guest-fault" Behaviour;
    UnimplementedCall "unimplemented-call" Behaviour;
    HostCrash "host-crash" Behaviour;
    OutOfMemory "out-of-memory" Behaviour;
    Timeout "timeout" Behaviour;
    OutputFlood "output-flood" Behaviour;
    /// The emulator exited and left a process running.
    StrayProcess "stray-process" Behaviour;
    /// It failed, and passed when tried again.
    Flaky "flaky" Behaviour;
    UnexpectedPass "unexpected-pass" Behaviour;
    /// The title, or a file that the case names, cannot be used.
    BadInput "bad-input" Behaviour;
    /// It has not run to its end.
    #[default]
    Interrupted "interrupted" Behaviour;
    MemoryRegression "memory-regression" Cost;
    /// Compile time, cores kept busy or cache size.
    CompileRegression "compile-regression" Cost;
    CacheVersionChanged "cache-version-changed" Cache;
    /// The same title and cache version gave different code.
    CodeChanged "code-changed" Cache;
    /// It fails on an empty cache and passes on an inherited one.
    HiddenByCache "hidden-by-cache" Behaviour;
    FailsOnlyWarm "fails-only-warm" Behaviour;
    /// A boot compiled again what was in its cache.
    Recompiled "recompiled" Cache;
    DamagedCache "damaged-cache" Cache;
}

impl Verdict {
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Pass | Self::Skipped | Self::KnownFailure)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.key().replace('-', " "))
    }
}

/// One thing that is wrong with a case, or worth knowing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub verdict: Verdict,
    /// False for news that fails nothing, such as a new cache version.
    pub fails: bool,
    /// The same for the same fault in any title, build or run: what failures are grouped and bisected by.
    pub signature: String,
    /// One line.
    pub message: String,
    /// A difference, or the end of a log.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub details: String,
}

impl Finding {
    /// `cause` becomes the signature. The first line of `account` is the message, and the rest the details.
    pub fn new(verdict: Verdict, cause: impl fmt::Display, account: impl fmt::Display) -> Self {
        let account = crate::text::excerpt(account.to_string(), 12_000);
        let (message, details) = account.split_once('\n').unwrap_or((&account, ""));
        Self {
            verdict,
            fails: true,
            signature: crate::text::headline(&crate::text::printable(format!("{verdict}: {cause}"))),
            message: message.to_owned(),
            details: details.trim_end().to_owned(),
        }
    }

    /// The message with the details below it.
    pub fn account(&self) -> String {
        format!("{}\n{}", self.message, self.details).trim_end().to_owned()
    }
}

/// How far a title gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compatibility {
    #[default]
    Nothing,
    /// It was loaded and analysed.
    Loads,
    /// Its code ran.
    Runs,
    /// It flipped a frame.
    Draws,
    /// It did all that its case expects.
    Passes,
}

impl fmt::Display for Compatibility {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
