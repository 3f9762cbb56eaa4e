//! The passes of the parser over a document.

use super::{BYTES_A_VALUE, Content, NODE_LIMIT, Node};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_yaml::Value;
use std::{cell::Cell, fmt};

/// The first parse: the tree, and the type that YAML gives each scalar.
#[derive(Clone, Copy)]
pub struct Shape<'a>(pub &'a Cell<usize>);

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
        self.0.set(self.0.get() + text.len() / BYTES_A_VALUE);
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
pub struct Spell<'a> {
    pub node: &'a mut Node,
    pub stop_at: Option<usize>,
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
