//! The `expect` part of a case.

use super::yaml::short_or_long;
use crate::units::{Number, Share, written_as_text};
use schemars::JsonSchema;
use serde::Deserialize;
use std::{
    collections::BTreeMap,
    ops::RangeInclusive,
    path::{Component, Path, PathBuf},
    str::FromStr,
};

/// How many flips past its last expected frame a title gets to finish its text and exit.
const FLIPS_TO_FINISH: u64 = 120;

/// What the title should do. With nothing here, it should exit with status 0.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Expect {
    /// What it prints.
    pub tty: Option<Text>,
    /// What it writes, by guest path, such as `/app_home/output.txt`.
    pub files: BTreeMap<GuestPath, Text>,
    /// `/app_home/output.txt` if it writes that, and else what it prints.
    pub output: Option<Text>,
    /// Its exit status, or `any`.
    pub exit: Option<Status>,
    /// The guest fault that it ends with.
    pub fault: Option<Fault>,
    /// Pictures, by flip number from 1.
    pub frames: BTreeMap<u64, Frame>,
    /// The hash of all its sound.
    pub audio: Option<String>,
}

/// Where a compared text comes from.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    Tty,
    File(&'a GuestPath),
    Output,
}

impl std::fmt::Display for Source<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Tty => f.write_str("TTY"),
            Self::File(path) => write!(f, "/{}", path.0.display()),
            Self::Output => f.write_str("output"),
        }
    }
}

impl Expect {
    pub fn texts(&self) -> impl Iterator<Item = (Source<'_>, &Text)> {
        let files = self.files.iter().map(|(path, text)| (Source::File(path), text));
        let tty = self.tty.iter().map(|text| (Source::Tty, text));
        tty.chain(files).chain(self.output.iter().map(|text| (Source::Output, text)))
    }

    /// The files that hold expected texts and frames.
    pub fn references_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let texts = self.tty.iter_mut().chain(self.files.values_mut()).chain(&mut self.output);
        texts.filter_map(|text| text.file.as_mut()).chain(self.frames.values_mut().map(|frame| &mut frame.file))
    }

    /// Whether anything but frames is expected.
    pub fn goes_beyond_frames(&self) -> bool {
        self.texts().next().is_some() || self.exit.is_some() || self.fault.is_some() || self.audio.is_some()
    }

    /// The flip at which a title that draws forever has shown all that is asked of it.
    pub fn last_flip_needed(&self) -> Option<u64> {
        let last = *self.frames.keys().next_back()?;
        Some(last.saturating_add(if self.goes_beyond_frames() { FLIPS_TO_FINISH } else { 0 }))
    }
}

/// A file's name alone stands for `{ file: NAME }`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, remote = "Self")]
#[schemars(rename = "Text", transform = super::or_text)]
pub struct Text {
    /// The file that holds the whole text.
    pub file: Option<PathBuf>,
    /// Parts of lines that may differ from the file's.
    pub masks: Vec<Mask>,
    /// Texts that must appear in it.
    pub contains: Vec<String>,
}
short_or_long!(Text, |file| Ok(Text::from(Path::new(file))));

impl From<&Path> for Text {
    fn from(file: &Path) -> Self {
        Self { file: Some(file.to_owned()), ..Self::default() }
    }
}

/// A pattern alone stands for `{ pattern: PATTERN }`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, remote = "Self")]
#[schemars(rename = "Mask", transform = super::or_text)]
pub struct Mask {
    /// A regular expression. What its groups match is masked, or without groups, all that it matches.
    pub pattern: Pattern,
    /// The lines that it applies to, from 1, such as `41-80, 121`. By default, all.
    pub lines: Option<Lines>,
}
short_or_long!(Mask, |pattern| Ok(Mask { pattern: pattern.parse()?, lines: None }));

#[derive(Clone, Debug)]
pub struct Pattern(pub regex_lite::Regex);
written_as_text!(Pattern);

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map(Self).map_err(|error| format!("`{text}` is not a regular expression: {error}"))
    }
}

#[derive(Clone, Debug)]
pub struct Lines(pub Vec<RangeInclusive<usize>>);
written_as_text!(Lines);

impl FromStr for Lines {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            Some(first.trim().parse().ok()?..=last.trim().parse().ok()?).filter(|range| !range.is_empty())
        };
        let ranges = text.split(',').map(range).collect::<Option<_>>();
        ranges.map(Self).ok_or_else(|| format!("`{text}` is not a list of lines: write it like `41-80, 121`"))
    }
}

/// A guest's path, kept without its leading slash so that it joins onto a storage folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
pub struct GuestPath(pub PathBuf);

impl<'de> Deserialize<'de> for GuestPath {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let plain = |path: &&Path| path.components().all(|part| matches!(part, Component::Normal(_)));
        let path = Path::new(&text).strip_prefix("/").ok().filter(plain).map(|path| Self(path.to_owned()));
        path.ok_or_else(|| {
            serde::de::Error::custom(format!("`{text}` is not a guest's file: write it like `/app_home/output.txt`"))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Any,
    Exactly(i32),
}
written_as_text!(Status);

impl FromStr for Status {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Error codes such as 0x80010002 are negative statuses.
        let unsigned = || Some(u32::try_from(text.parse::<Number>().ok()?.0).ok()? as i32);
        match text.parse().ok().or_else(unsigned) {
            Some(status) => Ok(Self::Exactly(status)),
            None if text == "any" => Ok(Self::Any),
            None => Err(format!("`{text}` is not an exit status: write a number or `any`")),
        }
    }
}

/// A kind alone stands for `{ kind: KIND }`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, remote = "Self")]
#[schemars(rename = "Fault", transform = super::or_text)]
pub struct Fault {
    /// Such as `read`, `write`, `execute`, `illegal-instruction`, `trap` or `deadlock`.
    pub kind: String,
    pub address: Option<Number>,
    pub pc: Option<Number>,
}
short_or_long!(Fault, |kind| Ok(Fault { kind: kind.into(), address: None, pc: None }));

/// A file's name alone stands for `{ file: NAME }`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, remote = "Self")]
#[schemars(rename = "Frame", transform = super::or_text)]
pub struct Frame {
    /// A PNG.
    pub file: PathBuf,
    #[serde(default)]
    pub tolerance: Tolerance,
    /// Regions that are not compared.
    #[serde(default)]
    pub ignore: Vec<Region>,
}
short_or_long!(Frame, |file| Ok(Frame { file: file.into(), ..Frame::default() }));

/// For a reference that was captured on a console.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Tolerance {
    /// By how much each channel of a pixel may differ, of 255.
    pub levels: u8,
    /// The share of pixels that may differ by more, such as `1%`.
    pub pixels: Share,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Region {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Region {
    pub fn contains(&self, x: u32, y: u32) -> bool {
        x.checked_sub(self.x).is_some_and(|across| across < self.width)
            && y.checked_sub(self.y).is_some_and(|down| down < self.height)
    }
}
