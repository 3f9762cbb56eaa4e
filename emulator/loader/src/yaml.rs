//! YAML as it was written. Published patch files repeat keys, which `serde_yaml::Value` refuses.

use serde::de::{self, DeserializeSeed, Deserializer};
use std::{cell::Cell, fmt};

/// Of a whole tree, in bytes. The parser limits how often aliases are used, but not how much they stand for.
const MAX_TREE_SIZE: usize = 128 << 20;

#[derive(Debug)]
pub enum Node {
    Integer(i128),
    Float(f64),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub fn parse(bytes: &[u8]) -> Result<Self, serde_yaml::Error> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        Builder { room: &Cell::new(MAX_TREE_SIZE) }.deserialize(serde_yaml::Deserializer::from_slice(bytes))
    }

    /// A map's values for a key, in whatever case that was written.
    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Node> {
        let pairs = if let Self::Map(pairs) = self { pairs.as_slice() } else { &[] };
        pairs.iter().filter(|(own, _)| own.text().is_some_and(|own| own.eq_ignore_ascii_case(key))).map(|pair| &pair.1)
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn integer(&self) -> Option<i128> {
        match self {
            Self::Integer(value) => Some(*value),
            Self::Text(text) => match text.to_ascii_lowercase().strip_prefix("0x") {
                Some(digits) => i128::from_str_radix(digits, 16).ok(),
                None => text.parse().ok(),
            },
            _ => None,
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(value) if *value >= 0 => write!(f, "{value:#x}"),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::List(items) if f.alternate() => write!(f, "({} items)", items.len()),
            Self::List(items) => {
                let items: Vec<_> = items.iter().take(4).map(|item| format!("{item:#}")).collect();
                write!(f, "[ {} ]", items.join(", "))
            }
            Self::Map(_) => f.write_str("a map"),
        }
    }
}

/// Builds a node, and takes its size from the room that is left.
#[derive(Clone, Copy)]
struct Builder<'a> {
    room: &'a Cell<usize>,
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        let node = deserializer.deserialize_any(self)?;
        let left = self.room.get().checked_sub(size_of::<Node>() + node.text().map_or(0, str::len));
        let too_large = || de::Error::custom(format!("its aliases expand to over {} MiB", MAX_TREE_SIZE >> 20));
        self.room.set(left.ok_or_else(too_large)?);
        Ok(node)
    }
}

impl<'de> de::Visitor<'de> for Builder<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, text, a list or a map")
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(Node::Integer(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(Node::Integer(value.into()))
    }

    fn visit_u128<E>(self, value: u128) -> Result<Node, E> {
        Ok(Node::Text(value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(Node::Float(value))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Text(value.to_string()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Node, E> {
        Ok(Node::Text(value.into()))
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Map(Vec::new()))
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Map(Vec::new()))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut pairs: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| pairs.next_entry_seed(self, self).transpose()).collect::<Result<_, _>>().map(Node::Map)
    }
}
