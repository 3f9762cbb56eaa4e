//! One suite file: its defaults, its paths, and the mistakes that types alone do not catch.

use super::{
    Case, discover,
    spec::{CaseSpec, FORMAT, SuiteSpec},
    yaml::{Document, Mistake, NODE_LIMIT, Node},
};
use crate::{files, text, units::Size};
use anyhow::Result;
use std::{
    collections::HashSet,
    path::{Component, Path, PathBuf},
};

const SIZE_LIMIT: Size = Size::mib(16);

pub fn read(path: &Path) -> Result<Vec<Case>> {
    let document = Document::parse(path, &files::read(path, SIZE_LIMIT)?)?;
    cases(path, &document).map_err(|mistake| document.explain(mistake))
}

fn cases(path: &Path, document: &Document) -> Result<Vec<Case>, Mistake> {
    let mut root = document.root()?;
    if let Some(version) = root.get("version")
        && !(1..=FORMAT).contains(&version.read()?)
    {
        return Err(version.mistake(format!("this cellrig reads suites of version {FORMAT}; use a newer cellrig")));
    }
    // Other keys are allowed only as a home for anchors.
    let anchored = document.anchored_keys();
    root.remove_keys(|key| {
        !["version", "name", "defaults", "cases"].contains(&key)
            && (key.starts_with("x-") || key.starts_with('.') || anchored.contains(key))
    });
    let suite = root.read::<SuiteSpec>()?.name;
    let suite = suite.map_or_else(|| discover::plain_name(path.file_stem().unwrap_or_default()), discover::plain_name);
    let nodes = root.get("cases").map(Node::items).unwrap_or_default();
    if nodes.is_empty() {
        return Err(root.mistake("the suite has no cases; add one with a `name` and a `title`"));
    }
    let defaults = root.get("defaults");
    if let Some(defaults) = defaults.filter(|defaults| defaults.weight() * nodes.len() > NODE_LIMIT) {
        return Err(defaults.mistake(format!("in all cases these make more than {NODE_LIMIT} values; split the file")));
    }
    let mut names = HashSet::new();
    let case = |node: &Node| {
        let mut node = node.clone();
        if let Some(defaults) = defaults {
            node.fill_from(defaults, 1);
        }
        let mut spec: CaseSpec = node.read()?;
        validate(&spec, &node)?;
        if !names.insert(spec.name.clone()) {
            return Err(node.mistake(format!("two cases are named `{}`; rename one", spec.name)));
        }
        let outside = resolve_paths(&mut spec, files::folder_of(path));
        Ok(Case { suite: suite.clone(), source: path.to_owned(), outside, spec })
    };
    nodes.iter().map(case).collect()
}

fn validate(spec: &CaseSpec, node: &Node) -> Result<(), Mistake> {
    let (expect, until) = (&spec.expect, &spec.until);
    let beyond_the_end = until.frames.is_some_and(|last| expect.frames.keys().any(|&flip| flip > last));
    let expects = expect.goes_beyond_frames() || !expect.frames.is_empty();
    let checks_nothing = expect.texts().any(|(_, text)| text.file.is_none() && text.contains.concat().is_empty());
    let rules = [
        ("name", spec.name.trim().is_empty(), "the case has no `name`; add one"),
        ("name", text::printable(&spec.name) != spec.name || spec.name.contains('\n'), "a name is one line of text"),
        ("title", spec.title.as_os_str().is_empty(), "the case has no `title`; name its executable or folder"),
        ("boots", spec.boots.as_ref().is_some_and(Vec::is_empty), "`boots` is empty; name one, or use `compile_only`"),
        ("expect", spec.compile_only && expects, "a compile-only case does not run, so it cannot have `expect`"),
        ("expect", checks_nothing, "an expected text needs a `file` or `contains`"),
        ("expect", expect.exit.is_some() && expect.fault.is_some(), "expect either `exit` or `fault`, not both"),
        ("expect", expect.frames.contains_key(&0), "flips are numbered from 1"),
        ("until", until.frames == Some(0), "flips are numbered from 1"),
        ("until", beyond_the_end, "`until.frames` comes before an expected frame; raise it"),
        ("until", [&until.tty, &until.log].contains(&&Some(String::new())), "every line contains an empty text"),
    ];
    match rules.into_iter().find(|(_, broken, _)| *broken) {
        Some((key, _, message)) => Err(node.get(key).unwrap_or(node).mistake(message)),
        None => Ok(()),
    }
}

/// Makes the paths usable from the working folder, and says whether an expected file was named through a variable.
/// A variable that is not set skips the case.
fn resolve_paths(spec: &mut CaseSpec, folder: &Path) -> bool {
    let mut unset = None;
    let mut resolve = |path: &mut PathBuf| {
        let written = path.to_string_lossy().replace('\\', "/");
        match expand(&written) {
            // A variable's value is as the user typed it, so relative to where the user stands.
            Ok(expanded) if written.starts_with("${") => *path = expanded.into(),
            Ok(expanded) => *path = files::from_here(&without_detours(folder.join(expanded))),
            Err(variable) => unset = Some(format!("the environment variable {variable} is not set")),
        }
        written.starts_with("${")
    };
    let outside = spec.expect.references_mut().map(&mut resolve).filter(|&outside| outside).count() > 0;
    for path in spec.patches.iter_mut().chain([&mut spec.title]) {
        resolve(path);
    }
    spec.skip = spec.skip.take().or(unset);
    outside
}

/// `golden/a.png` for `cases/rsx/../../golden/a.png`, if that folder exists.
fn without_detours(path: PathBuf) -> PathBuf {
    let name = path.file_name().filter(|_| path.components().any(|part| part == Component::ParentDir));
    name.and_then(|name| Some(files::folder_of(&path).canonicalize().ok()?.join(name))).unwrap_or(path)
}

/// Replaces each `${NAME}`, or names the variable that is missing.
fn expand(mut written: &str) -> Result<String, &str> {
    let mut expanded = String::new();
    while let Some((before, (name, after))) =
        written.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        expanded += before;
        expanded += &std::env::var(name).ok().filter(|value| !value.is_empty()).ok_or(name)?;
        written = after;
    }
    Ok(expanded + written)
}
