//! The S3TC block formats, which are little-endian even here.

use std::array::from_fn;

use super::format::Format;
use crate::argb;

/// A block's sixteen texels as A8R8G8B8. `block` is its bytes as one little-endian number.
pub fn decode(format: Format, block: u128) -> [u32; 16] {
    let (alphas, colours) = (block as u64, if format == Format::Dxt1 { block } else { block >> 64 } as u64);
    let ends = [colours as u16, (colours >> 16) as u16];
    let [first, last] = ends.map(|end| argb::from_565(end.into()));
    let between = |parts: u32, total: u32| {
        let (first, last) = (first.to_le_bytes(), last.to_le_bytes());
        u32::from_le_bytes(from_fn(|byte| mix(first[byte], last[byte], parts, total)))
    };
    let palette = if format != Format::Dxt1 || ends[0] > ends[1] {
        [first, last, between(1, 3), between(2, 3)]
    } else {
        [first, last, between(1, 2), 0]
    };
    let colour = |texel: usize| palette[(colours >> (32 + 2 * texel)) as usize & 3];
    let with_alpha = |texel: usize, alpha: u8| colour(texel) & 0xff_ffff | u32::from(alpha) << 24;
    match format {
        Format::Dxt3 => from_fn(|texel| with_alpha(texel, ((alphas >> (4 * texel)) as u8 & 0xf) * 0x11)),
        Format::Dxt5 => {
            let (first, last) = (alphas as u8, (alphas >> 8) as u8);
            let levels: [u8; 8] = from_fn(|index| match (index as u32, first > last) {
                (0, _) => first,
                (1, _) => last,
                (index, true) => mix(first, last, index - 1, 7),
                (6, false) => 0,
                (7, false) => 0xff,
                (index, false) => mix(first, last, index - 1, 5),
            });
            from_fn(|texel| with_alpha(texel, levels[(alphas >> (16 + 3 * texel)) as usize & 7]))
        }
        _ => from_fn(colour),
    }
}

fn mix(first: u8, last: u8, parts: u32, total: u32) -> u8 {
    ((u32::from(first) * (total - parts) + u32::from(last) * parts + total / 2) / total) as u8
}
