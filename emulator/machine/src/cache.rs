//! The version under which compiled code is cached.

/// Changes whenever the sources of a code generator do.
pub fn cache_version() -> String {
    format!("v{}", env!("FINGERPRINT"))
}
