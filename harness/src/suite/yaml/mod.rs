//! Reads YAML as people write it, and gives every mistake its line.
//!
//! serde_yaml alone offers either line numbers or merge keys, lets a repeated key overwrite, and reads the version
//! `01.10` as a number. So a document is first read into a tree that keeps each scalar's spelling and numbers its
//! nodes. An error carries the number of its node, and one more parse turns that into a line.

mod typed;

use crate::text;
pub(super) use typed::{short_or_long, text_or_map};

use anyhow::anyhow;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_yaml::Value;
use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
    fmt,
    path::Path,
};

/// Aliases can make a small file stand for a huge tree.
const NODE_LIMIT: usize = 2_000_000;
/// The parser takes time quadratic in the depth of brackets.
const BRACKET_LIMIT: usize = 1000;

#[derive(Clone)]
pub struct Node {
    number: usize,
    content: Content,
}

#[derive(Clone)]
enum Content {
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

    /// Whether a top-level key's value has an anchor, and so exists to be used elsewhere.
    pub fn is_anchored(&self, key: &str) -> bool {
        let mut values = self.source.lines().filter_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
        values.any(|value| value.trim_start().starts_with('&'))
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

/// The first parse: the tree, and the type that YAML gives each scalar.
#[derive(Clone, Copy)]
struct Shape<'a>(&'a Cell<usize>);

impl<'de> DeserializeSeed<'de> for Shape<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        let number = self.0.replace(self.0.get() + 1);
        if number > NODE_LIMIT {
            return Err(de::Error::custom(format!("more than {NODE_LIMIT} values; split the file")));
        }
        Ok(Node { number, content: deserializer.deserialize_any(self)? })
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E>(self, value: $type) -> Result<Content, E> {
            Ok(Content::Scalar { value: value.into(), spelling: String::new() })
        }
    )*};
}

impl<'de> Visitor<'de> for Shape<'_> {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value without a tag; put it in quotes")
    }

    scalars! { visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) }

    fn visit_u128<E: de::Error>(self, _: u128) -> Result<Content, E> {
        self.visit_str("")
    }

    fn visit_str<E>(self, text: &str) -> Result<Content, E> {
        // Aliases repeat long texts too, so those count as many values.
        self.0.set(self.0.get() + text.len() / 64);
        Ok(Content::Scalar { value: Value::String(String::new()), spelling: String::new() })
    }

    fn visit_unit<E>(self) -> Result<Content, E> {
        Ok(Content::Scalar { value: Value::Null, spelling: String::new() })
    }

    fn visit_none<E: de::Error>(self) -> Result<Content, E> {
        Err(E::custom("the file is empty"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Content, A::Error> {
        std::iter::from_fn(|| list.next_element_seed(self).transpose()).collect::<Result<_, _>>().map(Content::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Content, A::Error> {
        std::iter::from_fn(|| map.next_entry_seed(self, self).transpose()).collect::<Result<_, _>>().map(Content::Map)
    }
}

/// A later parse, which knows the shape and so can ask for each scalar as text. It fails at the node `stop_at`.
struct Spell<'a> {
    node: &'a mut Node,
    stop_at: Option<usize>,
}

impl<'de> DeserializeSeed<'de> for Spell<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.node.content {
            _ if self.stop_at == Some(self.node.number) => deserializer.deserialize_any(Refuse),
            Content::Scalar { .. } => deserializer.deserialize_str(self),
            _ => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Spell<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the same document")
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        if let Content::Scalar { spelling, .. } = &mut self.node.content {
            text.clone_into(spelling);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let (Content::List(items), stop_at) = (&mut self.node.content, self.stop_at) else { return Ok(()) };
        items.iter_mut().try_for_each(|node| list.next_element_seed(Spell { node, stop_at }).map(drop))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (Content::Map(entries), stop_at) = (&mut self.node.content, self.stop_at) else { return Ok(()) };
        entries.iter_mut().try_for_each(|(key, value)| {
            map.next_entry_seed(Spell { node: key, stop_at }, Spell { node: value, stop_at }).map(drop)
        })
    }
}

/// Accepts nothing, so that the parser reports where it stands.
struct Refuse;

impl Visitor<'_> for Refuse {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("nothing")
    }
}
