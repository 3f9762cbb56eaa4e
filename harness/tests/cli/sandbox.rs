//! A folder that is both the working folder and the home of a user, with titles and stand-ins for other builds.

use crate::checkout::CELLRIG;
use cellrig::{
    results::{CaseResult, Results},
    tiny_title,
    verdict::Verdict,
};
use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
    time::Duration,
};

/// `b .`
pub const SPIN: [u32; 1] = [0x4800_0000];
/// `lwz r3, 16(0)`
pub const READ_NOTHING: [u32; 1] = [0x8060_0010];

/// A stand-in's script starts here. It has the child's arguments by name, and `real` runs this build with them.
const PRELUDE: &str = r#"#!/bin/sh
task=$1 title=$2
for word; do
    case $flag in
    --cache) cache=$word ;;
    --events) events=$word ;;
    --engine) engine=$word ;;
    --keep-frames) frames=$word ;;
    --storage) storage=$word ;;
    esac
    flag=$word
done
is_clean() { [ -z "$(ls -A "$cache" 2>/dev/null)" ]; }
# Changes what the real build told of itself.
retell() { sed -i -E "$1" "$events"; }
version() { retell "s/(\"cache_version\":)\"[^\"]*\"/\1\"$1\"/"; }
# The compile's peak in MiB, and the part of it that is mapped from files.
peaks() {
    retell 's/("peak_rss_bytes":).*/\133554432}/'
    retell "/\"compile\"/s/33554432}/$(($1 << 20)),\"file_rss_bytes\":$((${2:-0} << 20))}/"
}
"#;

pub struct Sandbox(tempfile::TempDir);

/// What a command did.
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: output.status.code().expect("no signal ends the harness"), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// On standard output or standard error.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert_contains(&format!("{}{}", self.stdout, self.stderr), text);
        self
    }
}

#[track_caller]
pub fn assert_contains(whole: &str, part: &str) {
    assert!(whole.contains(part), "{part:?} is not in:\n{whole}");
}

impl Sandbox {
    /// With `hello.elf`, which prints a line, and `hello.expected`.
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("hello.elf", tiny_title::printing("hello\n"));
        sandbox.write("hello.expected", "hello\n");
        fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        cellrig::files::write(&self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Writes `suite.yaml`, with each case as the inside of a flow map.
    pub fn suite(&self, cases: &[&str]) {
        self.write(
            "suite.yaml",
            cases.iter().fold("cases:\n".to_owned(), |yaml, case| yaml + "  - { " + case + " }\n"),
        );
    }

    pub fn script(&self, name: &str, text: &str) {
        // A file that this process has had open may still be open in another test's fork, and could not be run.
        self.write("tmp/script", text);
        assert!(self.program("install").args(["-D", "tmp/script", name]).status().unwrap().success());
        fs::remove_file(self.path("tmp/script")).unwrap();
    }

    /// Writes a script that stands in for a build. In `body`, `real` is this build's run, and sets the exit status.
    pub fn stand_in(&self, name: &str, body: &str) {
        let body = body.replace("real", &format!("{{ '{CELLRIG}' \"$@\"; status=$?; }}"));
        self.script(name, &format!("{PRELUDE}{body}\nexit $status\n"));
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", self.0.path()).env("TMPDIR", self.path("tmp"));
        command
    }

    /// `cellrig` with the words of `line`, split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(CELLRIG);
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn cellrig(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    /// Runs a shell script, in which `cellrig` is this build.
    pub fn shell(&self, script: &str) -> Ran {
        let script = format!("cellrig() {{ '{CELLRIG}' \"$@\"; }}\n{script}");
        self.program("sh").args(["-ec", &script]).output().unwrap().into()
    }

    /// Of the latest run.
    pub fn results(&self) -> Results {
        Results::load(&self.path("reports/latest")).unwrap()
    }

    pub fn verdicts(&self) -> Vec<Verdict> {
        self.results().cases.iter().map(|case| case.verdict).collect()
    }

    /// Runs one case, checks its verdict and the exit status that goes with it, and returns it.
    #[track_caller]
    pub fn judged(&self, arguments: &str, verdict: Verdict) -> CaseResult {
        let ran = self.cellrig(&format!("run {arguments}"));
        assert_contains(&ran.stdout, "report: ");
        assert_eq!(self.verdicts(), [verdict], "\n{}", ran.stdout);
        let is_unusable = matches!(verdict, Verdict::BadInput | Verdict::Skipped);
        ran.exits(if is_unusable { 2 } else { verdict.is_failure().into() });
        self.results().cases.remove(0)
    }

    /// The name and the failure's type, if it has one, of each test in the latest JUnit report.
    pub fn junit(&self) -> Vec<(String, Option<String>)> {
        let xml = self.read("reports/latest/junit.xml");
        let document = roxmltree::Document::parse(&xml).unwrap();
        let test = |test: roxmltree::Node| {
            let kind = test.children().find_map(|outcome| outcome.attribute("type"));
            (test.attribute("name").unwrap().to_owned(), kind.map(str::to_owned))
        };
        document.descendants().filter(|node| node.has_tag_name("testcase")).map(test).collect()
    }

    /// Runs `line` until the file `sign` appears, and then presses Ctrl-C.
    pub fn interrupted(&self, line: &str, sign: &str) -> Ran {
        let piped = std::process::Stdio::piped;
        let mut child = self.command(line).stdout(piped()).stderr(piped()).spawn().unwrap();
        while !self.path(sign).exists() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.shell(&format!("kill -INT {}", child.id()));
        child.wait_with_output().unwrap().into()
    }

    /// Whether the process whose id is in the file `name` is gone.
    pub fn has_ended(&self, name: &str) -> bool {
        !PathBuf::from("/proc").join(self.read(name).trim()).exists()
    }
}

/// The whole account of a case's first failure.
#[track_caller]
pub fn account(case: &CaseResult) -> String {
    case.failure().expect("the case fails").account()
}
