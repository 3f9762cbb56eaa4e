//! Word patches in the format of RPCS3's `patch.yml`.

use cellrig_memory::Memory;
use std::path::Path;

use crate::{LoadError, Module, Problem, error::read_file, yaml::Node};

/// Of a file, and of all that it writes.
const MAX_SIZE: u64 = 16 << 20;

/// The edits that one file makes to one executable.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Patches {
    edits: Vec<(u32, Vec<u8>)>,
    /// The bytes of all the edits.
    size: u64,
}

impl Patches {
    /// Applies every patch that `path` lists under `key`, or all of a file that is a bare list of edits.
    pub fn apply_file(path: &Path, key: &str, module: &Module, memory: &Memory) -> Result<(), LoadError> {
        let patches = read_file(path, MAX_SIZE).and_then(|bytes| Self::parse(&bytes, key));
        patches.and_then(|patches| patches.apply(module, memory)).map_err(|problem| problem.in_file(path))
    }

    pub fn parse(bytes: &[u8], key: &str) -> Result<Self, Problem> {
        let root = Node::parse(bytes).map_err(|error| Problem::Patch(format!("cannot be read as YAML: {error}")))?;
        let mut patches = Self::default();
        let sections: Vec<_> = if matches!(root, Node::List(_)) { vec![&root] } else { root.all(key).collect() };
        for section in sections {
            let Node::Map(named) = section else {
                patches.add(section, 0, None).map_err(Problem::Patch)?;
                continue;
            };
            for (name, patch) in named {
                let in_patch = |error| Problem::Patch(format!("in the patch {name}: {error}"));
                let edits = patch.all("Patch").next().ok_or_else(|| in_patch("there is no `Patch` list".into()))?;
                patches.add(edits, 0, patch.all("Configurable Values").next()).map_err(in_patch)?;
            }
        }
        if patches.edits.is_empty() {
            return Err(Problem::Patch(format!("has no patch for this executable, whose key is {key}")));
        }
        Ok(patches)
    }

    pub fn apply(&self, module: &Module, memory: &Memory) -> Result<(), Problem> {
        for (address, bytes) in &self.edits {
            let last = address.saturating_add(bytes.len().saturating_sub(1) as u32);
            if !module.contains(*address) || !module.contains(last) || memory.write(*address, bytes).is_err() {
                return Err(Problem::Patch(format!("patches {address:#010x}, which is outside the executable")));
            }
        }
        Ok(())
    }

    /// Recursion ends because the YAML parser limits depth and repetition.
    fn add(&mut self, edits: &Node, shift: u32, settings: Option<&Node>) -> Result<(), String> {
        let Node::List(edits) = edits else { return Err(format!("{edits} is not a list of edits")) };
        for edit in edits {
            let wrong = |why: &str| format!("the edit {edit} {why}");
            let place = |node: &Node| {
                let offset = node.integer().filter(|offset| offset.unsigned_abs() <= u32::MAX.into());
                offset.map(|offset| shift.wrapping_add(offset as u32)).ok_or_else(|| wrong("has a bad address"))
            };
            match if let Node::List(fields) = edit { fields.as_slice() } else { &[] } {
                [Node::Text(kind), edits] if kind == "load" => self.add(edits, shift, settings)?,
                [Node::Text(kind), edits, by] if kind == "load" => self.add(edits, place(by)?, settings)?,
                [Node::Text(kind), address, value] => {
                    let setting = settings.zip(value.text()).and_then(|(settings, name)| settings.all(name).next());
                    let value = setting.and_then(|setting| setting.all("Value").next()).unwrap_or(value);
                    let (address, bytes) = (place(address)?, encode(kind, value).map_err(wrong)?);
                    self.size += bytes.len() as u64;
                    if self.size > MAX_SIZE {
                        return Err(format!("the edits write over {} MiB", MAX_SIZE >> 20));
                    }
                    self.edits.push((address, bytes));
                }
                _ => return Err(wrong("is not [ type, address, value ]")),
            }
        }
        Ok(())
    }
}

fn encode(kind: &str, value: &Node) -> Result<Vec<u8>, &'static str> {
    let integer = |size: usize| {
        let fits = |value: &i128| (-1 << (8 * size - 1)..1 << (8 * size)).contains(value);
        let value = value.integer().filter(fits).ok_or("has a value that is not an integer of its size")?;
        Ok(value.to_be_bytes()[16 - size..].to_vec())
    };
    let float = || match value {
        Node::Float(value) => Ok(*value),
        Node::Integer(value) => Ok(*value as f64),
        _ => value.text().and_then(|text| text.parse().ok()).ok_or("has a value that is not a number"),
    };
    let text = || value.text().map(str::as_bytes).ok_or("has a value that is not text");
    let mut bytes = match kind {
        "byte" => integer(1),
        "be16" | "le16" => integer(2),
        "be32" | "le32" | "bd32" => integer(4),
        "be64" | "le64" | "bd64" => integer(8),
        "bef32" | "lef32" => float().map(|value| (value as f32).to_be_bytes().into()),
        "bef64" | "lef64" => float().map(|value| value.to_be_bytes().into()),
        "utf8" => text().map(Vec::from),
        "cutf8" => text().map(|text| [text, &[0]].concat()),
        _ => Err("has a type other than load, byte, be16 to be64, le16 to le64, bef32 to lef64, utf8 and cutf8"),
    }?;
    if kind.starts_with("le") {
        bytes.reverse();
    }
    Ok(bytes)
}
