//! Suites: from the paths that a user names to a list of cases. This is the only module that reads YAML.

mod discover;
pub mod expect;
mod file;
pub mod select;
pub mod spec;
mod yaml;

pub use discover::{find_titles, is_suite, load, suites_in};
pub use spec::Boot;

use crate::files;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// A case, with its paths resolved.
#[derive(Clone, Debug)]
pub struct Case {
    pub suite: String,
    /// The path that `cellrig run` takes to find this case again.
    pub source: PathBuf,
    /// Whether its files belong to a checkout that an environment variable names. `accept` leaves those alone.
    pub outside: bool,
    pub spec: spec::CaseSpec,
}

impl Case {
    /// A title without a suite. If `x.expected` lies beside `x.ppu.elf`, it must give that text, as in ps3autotests.
    pub fn bare(title: &Path) -> Self {
        let folder = std::path::absolute(title).unwrap_or_default();
        let folder = files::folder_of(&folder).file_name().unwrap_or("titles".as_ref());
        let mut spec = spec::CaseSpec { name: discover::name_of(title), title: title.to_owned(), ..Default::default() };
        if let Some(expected) = discover::expected_beside(title) {
            spec.expect.output = Some(expected.as_path().into());
            spec.expect.exit = Some(expect::Status::Any);
        }
        Self { suite: discover::plain_name(folder), source: title.to_owned(), outside: false, spec }
    }

    /// `SUITE/NAME`, unique in a run.
    pub fn id(&self) -> String {
        format!("{}/{}", self.suite, self.spec.name)
    }
}

/// The JSON Schema of a suite file.
pub fn schema() -> String {
    let mut schema = schemars::generate::SchemaSettings::draft07()
        .with_transform(schemars::transform::RecursiveTransform(as_it_is_read))
        .into_generator()
        .into_root_schema_for::<spec::SuiteSpec>();
    schema.insert("title".into(), "cellrig suite".into());
    schema.insert("patternProperties".into(), serde_json::json!({ "^(x-|\\.)": {} }));
    format!("{:#}\n", schema.as_value())
}

/// Follows [`yaml`] where that departs from the types: no key may be empty, a number may be a text, and one value may
/// stand for a list of one.
fn as_it_is_read(schema: &mut schemars::Schema) {
    // Rust's defaults, such as an empty name, are not values that a file should hold.
    schema.remove("default");
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    let mut types = match schema.remove("type") {
        Some(Value::Array(types)) => types,
        Some(only) => vec![only],
        None => return,
    };
    types.retain(|kind| kind != "null");
    let takes_scalars = types.iter().any(|kind| kind == "string" || kind == "array");
    for kind in ["string", "number"].map(Value::from).into_iter().filter(|_| takes_scalars) {
        if !types.contains(&kind) {
            types.push(kind);
        }
    }
    schema.insert("type".into(), if types.len() == 1 { types.remove(0) } else { types.into() });
}

/// Lets the schema of a map also accept the text that stands for it.
fn or_text(schema: &mut schemars::Schema) {
    schema.insert("type".into(), serde_json::json!(["string", "object"]));
}
