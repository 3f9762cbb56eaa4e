//! PARAM.SFO: the table that describes a title or a saved game.

use std::{collections::BTreeMap, path::Path};
use zerocopy::{
    FromBytes, Immutable, IntoBytes,
    little_endian::{U16, U32},
};

use crate::{LoadError, Problem, error::read_file};

const MAGIC: [u8; 4] = *b"\0PSF";
const MAX_ENTRIES: u64 = 256;
const MAX_KEY: u64 = 64;
const MAX_TEXT: u64 = 32 << 10;
const TEXT: u16 = 0x0204;
const NUMBER: u16 = 0x0404;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sfo(pub BTreeMap<String, SfoValue>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SfoValue {
    /// Usually UTF-8, without the final NUL.
    Text(Vec<u8>),
    Number(u32),
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Header {
    magic: [u8; 4],
    version: U32,
    keys: U32,
    values: U32,
    count: U32,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Entry {
    key: U16,
    format: U16,
    length: U32,
    capacity: U32,
    value: U32,
}

impl Sfo {
    pub const MAX_SIZE: u64 = 1 << 20;

    pub fn open(path: &Path) -> Result<Self, LoadError> {
        read_file(path, Self::MAX_SIZE).and_then(|bytes| Self::parse(&bytes)).map_err(|problem| problem.in_file(path))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let part = |what: &str, start: u64, size: u64| {
            let truncated = || Problem::Truncated { what: what.into(), end: start + size, length: bytes.len() as u64 };
            bytes.get(start as usize..(start + size) as usize).ok_or_else(truncated)
        };
        let header_size = size_of::<Header>() as u64;
        let header = Header::read_from_bytes(part("the header", 0, header_size)?).expect("the size is right");
        if header.magic != MAGIC {
            return Err(Problem::Malformed("it does not start as a PARAM.SFO does".into()));
        }
        Problem::limit("its number of entries", header.count.into(), MAX_ENTRIES)?;
        let entries = part("the index", header_size, u64::from(header.count) * size_of::<Entry>() as u64)?;
        let mut table = BTreeMap::new();
        for entry in entries.as_chunks::<{ size_of::<Entry>() }>().0 {
            let entry: Entry = zerocopy::transmute!(*entry);
            let key = u64::from(header.keys) + u64::from(entry.key);
            part("a key", key, 1)?;
            let key = before_nul(&bytes[key as usize..]);
            Problem::limit("the length of a key", key.len() as u64, MAX_KEY)?;
            let key = str::from_utf8(key).map_err(|_| Problem::Malformed("one of its keys is not text".into()))?;
            let value = part("a value", u64::from(header.values) + u64::from(entry.value), entry.length.into())?;
            let value = match (entry.format.get(), value.try_into()) {
                (NUMBER, Ok(word)) => SfoValue::Number(u32::from_le_bytes(word)),
                (NUMBER, Err(_)) => return Err(Problem::Malformed(format!("the number {key:?} is not four bytes"))),
                _ => {
                    Problem::limit("the length of a text", before_nul(value).len() as u64, MAX_TEXT)?;
                    SfoValue::Text(before_nul(value).into())
                }
            };
            table.insert(key.into(), value);
        }
        Ok(Self(table))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut index, mut keys, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for (key, value) in &self.0 {
            let (format, bytes) = match value {
                SfoValue::Text(text) => (TEXT, [text.as_slice(), &[0]].concat()),
                SfoValue::Number(number) => (NUMBER, number.to_le_bytes().into()),
            };
            let capacity = bytes.len().next_multiple_of(4);
            let [length, capacity_field, value] = [bytes.len(), capacity, values.len()].map(|it| U32::new(it as u32));
            let (key_field, format) = (U16::new(keys.len() as u16), format.into());
            index.push(Entry { key: key_field, format, length, capacity: capacity_field, value });
            keys.extend(key.bytes().chain([0]));
            values.extend(bytes.into_iter().chain([0; 3]).take(capacity));
        }
        keys.resize(keys.len().next_multiple_of(4), 0);
        let start = size_of::<Header>() + index.as_bytes().len();
        let [version, keys_at, values_at, count] =
            [0x101, start, start + keys.len(), index.len()].map(|it| U32::new(it as u32));
        let header = Header { magic: MAGIC, version, keys: keys_at, values: values_at, count };
        [header.as_bytes(), index.as_bytes(), &keys, &values].concat()
    }

    pub fn text(&self, key: &str) -> Option<&[u8]> {
        match self.0.get(key)? {
            SfoValue::Text(text) => Some(text),
            SfoValue::Number(_) => None,
        }
    }

    pub fn number(&self, key: &str) -> Option<u32> {
        match self.0.get(key)? {
            SfoValue::Number(number) => Some(*number),
            SfoValue::Text(_) => None,
        }
    }

    pub fn set_text(&mut self, key: &str, text: &[u8]) {
        self.0.insert(key.into(), SfoValue::Text(before_nul(text).into()));
    }
}

/// The text in a field of fixed size.
pub fn before_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}
