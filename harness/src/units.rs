//! Quantities as people write them, on the command line and in suites.

use std::{fmt, str::FromStr, time::Duration};

/// Lets a suite spell a type as its `FromStr` reads it.
macro_rules! written_as_text {
    ($name:ident) => {
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": ["string", "number"] })
            }
        }
    };
}
pub(crate) use written_as_text;

/// A number of bytes, such as `200 MiB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);
written_as_text!(Size);

impl Size {
    pub const fn mib(count: u64) -> Self {
        Self(count << 20)
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let size = text.trim().parse::<bytesize::ByteSize>();
        size.map(|size| Self(size.0)).map_err(|_| format!("`{text}` is not a size: write it like `200 MiB` or `2 GB`"))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        bytesize::ByteSize(self.0).display().iec().fmt(f)
    }
}

/// A length of time, such as `90s` or `10 min`. A bare number is seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span(pub Duration);
written_as_text!(Span);

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let span = match text.trim().parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(text.trim()).ok(),
        };
        span.map(Self).ok_or_else(|| format!("`{text}` is not a time: write it like `90s` or `10 min`"))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

/// A whole number, such as `1000000`, `1_000_000`, `1e6` or `0x10200`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number(pub u64);
written_as_text!(Number);

impl FromStr for Number {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.trim().replace('_', "");
        let whole = |number: &f64| number.fract() == 0.0 && (0.0..u64::MAX as f64).contains(number);
        let number = match digits.strip_prefix("0x") {
            Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16).ok(),
            None => digits.parse().ok().or_else(|| digits.parse().ok().filter(whole).map(|number| number as u64)),
        };
        number.map(Self).ok_or_else(|| format!("`{text}` is not a whole number: write it like `5000`, `5e9` or `0x1f`"))
    }
}

/// A part of a whole, written like `1%`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share(pub f64);
written_as_text!(Share);

impl FromStr for Share {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let percent = text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
        let share = percent.filter(|percent| (0.0..100.0).contains(percent)).map(|percent| Self(percent / 100.0));
        share.ok_or_else(|| format!("`{text}` is not a share below 100%: write it like `1%`"))
    }
}

/// Reads a count that must be at least one.
pub fn at_least_one() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(1..=4096)
}

/// The present time in UTC, as RFC 3339.
pub fn now() -> String {
    humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string()
}
