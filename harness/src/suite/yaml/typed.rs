//! Reads Rust types from the tree, in the words of someone who edits YAML.

use super::{Content, Mistake, Node};
use crate::text;
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, Expected, IntoDeserializer, MapAccess, SeqAccess, Unexpected,
    Visitor, value::MapAccessDeserializer,
};
use serde_yaml::Value;
use std::{fmt, slice};

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Mistake {}

fn unknown(what: &str, word: &str, known: &[&str]) -> Mistake {
    de::Error::custom(match text::closest(word, known.iter().copied()) {
        Some(meant) => format!("unknown {what} `{word}`; did you mean `{meant}`?"),
        None => format!("unknown {what} `{word}`; use one of: {}", known.join(", ")),
    })
}

impl de::Error for Mistake {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { message: message.to_string(), node: None }
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        unknown("key", key, known)
    }

    fn unknown_variant(value: &str, known: &'static [&'static str]) -> Self {
        unknown("value", value, known)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format!("the key `{key}` is missing; add it"))
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let expected = match expected.to_string() {
            name if name.starts_with("struct ") => "a map of keys and values".to_owned(),
            name if name.starts_with(['u', 'i']) => "a whole number".to_owned(),
            name => name.replace("sequence", "list").replace("string", "text"),
        };
        let found = found.to_string().replace("sequence", "a list").replace("unit value", "nothing");
        Self::custom(format!("expected {expected}, found {found}"))
    }
}

impl<'de> Deserializer<'de> for &Node {
    type Error = Mistake;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match &self.content {
            Content::List(items) => visitor.visit_seq(Items(items.iter())),
            Content::Map(entries) => visitor.visit_map(Entries(entries)),
            Content::Scalar { value: Value::Null, .. } => visitor.visit_unit(),
            Content::Scalar { value: Value::Bool(value), .. } => visitor.visit_bool(*value),
            Content::Scalar { value, spelling } => match (value.as_u64(), value.as_i64()) {
                (Some(number), _) => visitor.visit_u64(number),
                (_, Some(number)) => visitor.visit_i64(number),
                _ => visitor.visit_str(spelling),
            },
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match &self.content {
            Content::Scalar { value, spelling } if !(value.is_null() && spelling.is_empty()) => {
                visitor.visit_str(spelling)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        self.deserialize_str(visitor)
    }

    /// A number may stand in quotes. JSON, which is YAML too, has no other way to spell a flip's as a key.
    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match self.spelling().parse() {
            Ok(number) => visitor.visit_u64(number),
            Err(_) => self.deserialize_any(visitor),
        }
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_u8<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        self.deserialize_u64(visitor)
    }

    /// A key without a value is a mistake, not a way to leave the key out: it might be a check that was meant.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_some(self)
    }

    /// One value stands for a list of one.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match &self.content {
            Content::Scalar { value, .. } if !value.is_null() => visitor.visit_seq(Items(slice::from_ref(self).iter())),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Mistake> {
        match self.content {
            Content::List(_) => Err(de::Error::invalid_type(Unexpected::Seq, &visitor)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_enum(self.spelling().into_deserializer())
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u16 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct map ignored_any
    }
}

fn read<'de, S: DeserializeSeed<'de>>(node: &Node, seed: S) -> Result<S::Value, Mistake> {
    seed.deserialize(node).map_err(|mistake| node.claim(mistake))
}

struct Items<'a>(slice::Iter<'a, Node>);

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Mistake;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mistake> {
        self.0.next().map(|item| read(item, seed)).transpose()
    }
}

struct Entries<'a>(&'a [(Node, Node)]);

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Mistake;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mistake> {
        self.0.first().map(|(key, _)| read(key, seed)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Mistake> {
        let (_, value) = self.0.split_off_first().expect("serde asks for a key before its value");
        read(value, seed)
    }
}

/// Reads the short way to write a thing, a lone text, or the long way, a map that is first read as `M`.
pub fn text_or_map<'de, T, M: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
    from_text: fn(&str) -> Result<T, String>,
    from_map: fn(M) -> Result<T, String>,
) -> Result<T, D::Error> {
    struct Either<T, M>(fn(&str) -> Result<T, String>, fn(M) -> Result<T, String>);

    impl<'de, T, M: Deserialize<'de>> Visitor<'de> for Either<T, M> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a text or a map")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            (self.0)(text).map_err(E::custom)
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
            (self.1)(M::deserialize(MapAccessDeserializer::new(map))?).map_err(de::Error::custom)
        }
    }

    deserializer.deserialize_str(Either(from_text, from_map))
}

/// Lets a struct that is derived with `#[serde(remote = "Self")]` also be written as a lone text.
macro_rules! short_or_long {
    ($name:ident, $from_text:expr) => {
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                #[serde(transparent)]
                struct Long(#[serde(deserialize_with = "long")] $name);

                fn long<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<$name, D::Error> {
                    $name::deserialize(deserializer)
                }

                $crate::suite::yaml::text_or_map(deserializer, $from_text, |Long(value)| Ok(value))
            }
        }
    };
}
pub(crate) use short_or_long;
