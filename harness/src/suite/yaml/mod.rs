//! Reads YAML as people write it, and gives every mistake its line.
//!
//! serde_yaml alone offers either line numbers or merge keys, lets a repeated key overwrite, and reads the version
//! `01.10` as a number. So a document is first read into a tree that keeps each scalar's spelling and numbers its
//! nodes. An error carries the number of its node, and one more parse turns that into a line.

mod passes;
mod typed;

use crate::text;
pub(super) use typed::{short_or_long, text_or_map};

use anyhow::anyhow;
use passes::{Shape, Spell};
use serde::de::{DeserializeOwned, DeserializeSeed};
use serde_yaml::Value;
use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
    fmt,
    path::Path,
};

/// Aliases can make a small file stand for a huge tree.
pub const NODE_LIMIT: usize = 2_000_000;
/// They repeat long texts too, so those count as many values.
const BYTES_A_VALUE: usize = 64;
/// The parser takes time quadratic in the depth of brackets.
const BRACKET_LIMIT: usize = 1000;

#[derive(Clone)]
pub struct Node {
    number: usize,
    content: Content,
}

#[derive(Clone)]
pub enum Content {
    Scalar { value: Value, spelling: String },
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

/// A mistake in a document, at the innermost node that knew of it.
#[derive(Debug)]
pub struct Mistake {
    message: String,
    node: Option<usize>,
}

pub struct Document<'a> {
    path: &'a Path,
    source: String,
    /// As written, before any merge.
    written: Node,
}

impl<'a> Document<'a> {
    pub fn parse(path: &'a Path, bytes: &[u8]) -> anyhow::Result<Self> {
        let source = String::from_utf8(text::decode(bytes).into_owned()).map_err(|error| {
            let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
            anyhow!("{}:{line}: this is not UTF-8 text; save the file as UTF-8", path.display())
        })?;
        let mut depths = source.bytes().scan(0_usize, |depth, byte| {
            *depth = (*depth + usize::from(b"[{".contains(&byte))).saturating_sub(usize::from(b"]}".contains(&byte)));
            Some(*depth)
        });
        anyhow::ensure!(depths.all(|depth| depth < BRACKET_LIMIT), "{}: brackets nest too deeply", path.display());
        let parser = || serde_yaml::Deserializer::from_str(&source);
        let read = Shape(&Cell::new(0)).deserialize(parser()).and_then(|mut written| {
            Spell { node: &mut written, stop_at: None }.deserialize(parser())?;
            Ok(written)
        });
        let written = read.map_err(|error| {
            anyhow!("{}: not valid YAML: {error}{}", place(path, &error), invisible_cause(&source, &error))
        })?;
        Ok(Self { path, source, written })
    }

    /// The tree with its merge keys applied.
    pub fn root(&self) -> Result<Node, Mistake> {
        let mut root = self.written.clone();
        root.apply_merges()?;
        Ok(root)
    }

    /// `FILE:LINE:COLUMN: message`.
    pub fn explain(&self, mistake: Mistake) -> anyhow::Error {
        let spell = Spell { node: &mut self.written.clone(), stop_at: mistake.node };
        let stopped = spell.deserialize(serde_yaml::Deserializer::from_str(&self.source)).err();
        anyhow!("{}: {mistake}", stopped.map_or(self.path.display().to_string(), |error| place(self.path, &error)))
    }

    /// The top-level keys whose values have an anchor, and so exist to be used elsewhere.
    pub fn anchored_keys(&self) -> HashSet<&str> {
        let entries = self.source.lines().filter_map(|line| line.split_once(':'));
        entries.filter(|(_, value)| value.trim_start().starts_with('&')).map(|(key, _)| key).collect()
    }
}

fn place(path: &Path, error: &serde_yaml::Error) -> String {
    let position = error.location().map(|at| format!(":{}:{}", at.line(), at.column()));
    format!("{}{}", path.display(), position.unwrap_or_default())
}

/// Names a character that looks like a space, on the line of a syntax error or the one before.
fn invisible_cause(source: &str, error: &serde_yaml::Error) -> &'static str {
    let last = error.location().map_or(0, |at| at.line());
    let near = source.lines().take(last).skip(last.saturating_sub(2));
    let causes = near.filter_map(|line| match line {
        _ if line.trim_start_matches(' ').starts_with('\t') => Some("; indent with spaces, not tabs"),
        _ if line.contains('\u{a0}') => Some("; replace the no-break space there with a plain one"),
        _ => None,
    });
    causes.last().unwrap_or_default()
}

impl Node {
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Mistake> {
        T::deserialize(self).map_err(|mistake| self.claim(mistake))
    }

    pub fn mistake(&self, message: impl fmt::Display) -> Mistake {
        Mistake { message: message.to_string(), node: Some(self.number) }
    }

    fn claim(&self, mistake: Mistake) -> Mistake {
        Mistake { node: mistake.node.or(Some(self.number)), ..mistake }
    }

    fn spelling(&self) -> &str {
        if let Content::Scalar { spelling, .. } = &self.content { spelling } else { "" }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Content::Map(entries) = &self.content else { return None };
        entries.iter().find(|(known, _)| known.spelling() == key).map(|(_, value)| value)
    }

    pub fn items(&self) -> &[Node] {
        if let Content::List(items) = &self.content { items } else { &[] }
    }

    /// How many values the node holds, as [`NODE_LIMIT`] counts them.
    pub fn weight(&self) -> usize {
        1 + match &self.content {
            Content::Scalar { spelling, .. } => spelling.len() / BYTES_A_VALUE,
            Content::List(items) => items.iter().map(Node::weight).sum(),
            Content::Map(entries) => entries.iter().map(|(key, value)| key.weight() + value.weight()).sum(),
        }
    }

    pub fn remove_keys(&mut self, unwanted: impl Fn(&str) -> bool) {
        if let Content::Map(entries) = &mut self.content {
            entries.retain(|(key, _)| !unwanted(key.spelling()));
        }
    }

    /// Adds the keys of `defaults` that this map lacks, and does the same `depth` levels further down.
    pub fn fill_from(&mut self, defaults: &Node, depth: usize) {
        let (Content::Map(entries), Content::Map(defaults)) = (&mut self.content, &defaults.content) else { return };
        let own: HashMap<String, usize> =
            entries.iter().enumerate().map(|(index, (key, _))| (key.spelling().to_owned(), index)).collect();
        for (key, default) in defaults {
            match own.get(key.spelling()) {
                Some(&index) if depth > 0 => entries[index].1.fill_from(default, depth - 1),
                Some(_) => {}
                None => entries.push((key.clone(), default.clone())),
            }
        }
    }

    fn apply_merges(&mut self) -> Result<(), Mistake> {
        match &mut self.content {
            Content::Scalar { .. } => return Ok(()),
            Content::List(items) => return items.iter_mut().try_for_each(Node::apply_merges),
            Content::Map(entries) => {
                let mut seen = HashSet::new();
                for (key, value) in entries {
                    if !seen.insert(key.spelling()) {
                        let message = format!("the key `{}` is repeated; remove one or join them", key.spelling());
                        return Err(key.mistake(message));
                    }
                    value.apply_merges()?;
                }
            }
        }
        let Some(merged) = self.get("<<").cloned() else { return Ok(()) };
        self.remove_keys(|key| key == "<<");
        let sources = if merged.items().is_empty() { std::slice::from_ref(&merged) } else { merged.items() };
        for source in sources {
            if !matches!(source.content, Content::Map(_)) {
                return Err(source.mistake("`<<` takes a map or a list of maps, such as `<<: *common`"));
            }
            self.fill_from(source, 0);
        }
        Ok(())
    }
}
