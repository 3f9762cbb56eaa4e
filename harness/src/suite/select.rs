//! Choosing cases: by name, by tag and by shard.

use super::Case;
use crate::text;
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Choosing cases")]
pub struct Selection {
    /// Only cases whose SUITE/NAME contains TEXT; may be repeated
    #[arg(long, short, value_name = "TEXT")]
    pub filter: Vec<String>,
    /// Only the case with exactly this NAME or SUITE/NAME; may be repeated
    #[arg(long, value_name = "NAME")]
    pub case: Vec<String>,
    /// Only cases with this tag; may be repeated
    #[arg(long)]
    pub tag: Vec<String>,
    /// Leave out cases with this tag; may be repeated
    #[arg(long, value_name = "TAG")]
    pub skip_tag: Vec<String>,
}

impl Selection {
    pub fn includes(&self, case: &Case) -> bool {
        let id = case.id();
        let named = self.filter.iter().any(|text| id.contains(text))
            || self.case.iter().any(|name| [&id, &case.spec.name].contains(&name));
        let has_any = |tags: &[String]| tags.iter().any(|tag| case.spec.tags.contains(tag));
        (named || self.filter.is_empty() && self.case.is_empty())
            && (self.tag.is_empty() || has_any(&self.tag))
            && !has_any(&self.skip_tag)
    }

    /// The chosen cases. Choosing none is a mistake.
    pub fn apply(&self, cases: Vec<Case>) -> Result<Vec<Case>> {
        let (chosen, others): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| self.includes(case));
        if chosen.is_empty() {
            let words = || others.iter().flat_map(|case| case.spec.tags.iter().chain([&case.spec.name]));
            let mut asked = self.filter.iter().chain(&self.case).chain(&self.tag);
            let meant = asked.find_map(|word| text::closest(word, words().map(String::as_str)));
            let hint = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
            bail!("the filters and tags match none of {}{hint}", text::count(others.len(), "case"));
        }
        Ok(chosen)
    }
}

/// One of `count` parts of a run, from 1. A case's shard depends on its id alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub fn includes(self, id: &str) -> bool {
        let hash = u64::from_le_bytes(*blake3::hash(id.as_bytes()).as_bytes().first_chunk().expect("32 bytes"));
        hash % u64::from(self.count) + 1 == u64::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let valid = parts.filter(|(index, count)| (1..=*count).contains(index));
        valid.map(|(index, count)| Self { index, count }).ok_or("write it like 2/4; shards are numbered from 1")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
