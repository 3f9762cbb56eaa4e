//! The bytes of one cache file: a magic number, a checksum of the file's name and payload, and the
//! compressed payload. Because the name is covered, an entry under another's name counts as damaged.

use serde::{Serialize, de::DeserializeOwned};

const MAGIC: &[u8; 8] = b"cellrig\0";
/// Higher levels cost more than a twentieth of the baseline tier's compile time.
const COMPRESSION: i32 = 7;
/// No entry is near this size, packed or not.
pub const MAX_SIZE: u64 = 64 << 20;

pub fn serialize(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data always serializes")
}

pub fn seal(name: &str, contents: &impl Serialize) -> std::io::Result<Vec<u8>> {
    let payload = zstd::bulk::compress(&serialize(contents), COMPRESSION)?;
    Ok([MAGIC, checksum(name, &payload).as_slice(), &payload].concat())
}

/// The contents, or a prefix of their fields, or why the file cannot be trusted.
pub fn open<T: DeserializeOwned>(name: &str, file: &[u8]) -> Result<T, &'static str> {
    let rest = file.strip_prefix(MAGIC).ok_or("it does not start as a cache entry does")?;
    let (sum, payload) = rest.split_first_chunk().ok_or("it is truncated")?;
    if checksum(name, payload) != *sum {
        return Err("its checksum is wrong");
    }
    let size = zstd::zstd_safe::get_frame_content_size(payload).ok().flatten().filter(|&size| size <= MAX_SIZE);
    let bytes = size.and_then(|size| zstd::bulk::decompress(payload, size as usize).ok());
    bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()).ok_or("its contents do not parse")
}

fn checksum(name: &str, payload: &[u8]) -> [u8; 32] {
    blake3::Hasher::new().update(name.as_bytes()).update(&[0]).update(payload).finalize().into()
}
