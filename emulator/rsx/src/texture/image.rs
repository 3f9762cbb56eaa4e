//! Decodes a texture into levels of plain rows, each with a rim for its wrap modes.

use zerocopy::FromZeros;

use super::{
    converter::Converter,
    dxt,
    format::Format,
    layout::{Level, Texture},
};
use crate::{
    bits::Swizzled,
    stage::{
        keys::{Beyond, Shape, Wrap},
        layout::{ImageHeader, words_in, words_of},
    },
};

/// Lets the sampler read a pair of the widest texels at the last index.
const PADDING: usize = 8;

struct Decoder<'a> {
    texture: &'a Texture,
    /// Last byte first.
    source: &'a [u8],
    converter: Converter,
    /// Four rows of narrow texels, as many as a block has.
    rows: Vec<u32>,
}

pub fn decode(texture: &Texture, source: &[u8], words: &mut Vec<u32>) {
    let texel_words = if texture.is_wide() { 4 } else { 1 };
    let is_volume = texture.shape == Shape::Volume;
    // The words in a texel, a row, a layer and the whole of a level.
    let strides = |[width, height, depth]: [u32; 3]| {
        let (row, layers) = ((width as usize + 2) * texel_words, if is_volume { depth + 2 } else { texture.faces() });
        [texel_words, row, row * (height as usize + 2), row * (height as usize + 2) * layers as usize]
    };
    let mut header = ImageHeader { size: texture.size, ..ImageHeader::new_zeroed() };
    let mut end = words_in::<ImageHeader>();
    for (start, level) in header.levels.iter_mut().zip(texture.each_level()) {
        *start = end as u32;
        end += strides(level.size)[3];
    }
    header.limit = end as u32;
    words.resize(end + PADDING, 0);
    words[..words_in::<ImageHeader>()].copy_from_slice(words_of(&header));

    let converter = Converter::new(texture);
    let mut border = [texture.border; 4];
    if texture.is_wide() {
        border = converter.widen_argb(texture.border)
    } else {
        converter.remap(&mut border)
    }
    let border = &border[..texel_words];
    let mut decoder = Decoder { texture, source, converter, rows: Vec::new() };
    for (start, level) in header.levels.into_iter().zip(texture.each_level()) {
        let [texel, row, layer, whole] = strides(level.size);
        let image = &mut words[start as usize..][..whole];
        let layers = image[if is_volume { layer..whole - layer } else { 0..whole }].chunks_exact_mut(layer);
        for (index, words) in (0..).zip(layers) {
            let (face, z) = if is_volume { (0, index) } else { (index, 0) };
            let base = level.offset + u64::from(face) * texture.face_stride();
            for (y, words) in (0..).zip(words[row..layer - row].chunks_exact_mut(row)) {
                decoder.row(&level, base, y, z, &mut words[texel..row - texel]);
                fill_rim(words, texel, texture.wraps[0], border);
            }
            fill_rim(words, row, texture.wraps[1], border);
        }
        if is_volume {
            fill_rim(image, layer, texture.wraps[2], border);
        }
    }
}

/// Fills the first and the last `step` words.
fn fill_rim(words: &mut [u32], step: usize, wrap: Wrap, border: &[u32]) {
    let (first, last) = (step, words.len() - 2 * step);
    let (before, after) = match wrap.beyond {
        Beyond::Repeat => (Some(last), Some(first)),
        Beyond::Mirror | Beyond::Edge => (Some(first), Some(last)),
        Beyond::Border | Beyond::HalfBorder => (wrap.mirror_once.then_some(first), None),
    };
    for (rim, from) in [(0, before), (last + step, after)] {
        match from {
            Some(from) => words.copy_within(from..from + step, rim),
            None => {
                words[rim..rim + step].chunks_exact_mut(border.len()).for_each(|texel| texel.copy_from_slice(border))
            }
        }
    }
}

/// The big-endian number at an offset into mirrored bytes.
#[inline(always)]
fn number<const BYTES: usize>(source: &[u8], offset: usize) -> u128 {
    let mut bytes = [0; 16];
    bytes[..BYTES].copy_from_slice(&source[source.len() - offset - BYTES..][..BYTES]);
    u128::from_le_bytes(bytes)
}

impl Decoder<'_> {
    /// Rows come in order, from the top of each layer.
    fn row(&mut self, level: &Level, base: u64, y: u32, z: u32, out: &mut [u32]) {
        let (format, width) = (self.texture.format, level.size[0] as usize);
        if format.is_wide() {
            return self.texels(level, base, y, z, out.as_chunks_mut().0, |texel| self.converter.widen(texel));
        }
        let mut rows = std::mem::take(&mut self.rows);
        let stride = width.next_multiple_of(4);
        rows.resize(4 * stride, 0);
        let ([_, block_height], _) = format.block();
        if !format.is_compressed() {
            self.texels(level, base, y, z, &mut rows[..width], |texel| texel as u32);
            format.to_argb(&mut rows[..width]);
        } else if u64::from(y) % block_height == 0 {
            self.blocks(level, base, u64::from(y) / block_height, z.into(), &mut rows);
        }
        let texels = &rows[(u64::from(y) % block_height) as usize * stride..][..width];
        if self.texture.is_wide() {
            out.as_chunks_mut()
                .0
                .iter_mut()
                .zip(texels)
                .for_each(|(out, &texel)| *out = self.converter.widen_argb(texel));
        } else {
            out.copy_from_slice(texels);
            self.converter.remap(out);
        }
        self.rows = rows;
    }

    fn texels<T>(&self, level: &Level, base: u64, y: u32, z: u32, out: &mut [T], convert: impl Fn(u128) -> T) {
        match self.texture.format.block().1 {
            1 => self.sized_texels::<1, T>(level, base, y, z, out, convert),
            2 => self.sized_texels::<2, T>(level, base, y, z, out, convert),
            4 => self.sized_texels::<4, T>(level, base, y, z, out, convert),
            8 => self.sized_texels::<8, T>(level, base, y, z, out, convert),
            _ => self.sized_texels::<16, T>(level, base, y, z, out, convert),
        }
    }

    fn sized_texels<const BYTES: usize, T>(
        &self,
        level: &Level,
        base: u64,
        y: u32,
        z: u32,
        out: &mut [T],
        convert: impl Fn(u128) -> T,
    ) {
        if self.texture.is_swizzled() {
            let order = Swizzled::new(level.size.map(|side| side.next_power_of_two().ilog2()));
            for (out, index) in out.iter_mut().zip(order.row(0, y, z)) {
                *out = convert(number::<BYTES>(self.source, base as usize + index * BYTES));
            }
        } else {
            let start = base + (u64::from(z) * level.rows + u64::from(y)) * level.pitch;
            let row = self.source[..self.source.len() - start as usize].as_rchunks::<BYTES>().1;
            out.iter_mut().zip(row.iter().rev()).for_each(|(out, texel)| *out = convert(number::<BYTES>(texel, 0)));
        }
    }

    /// Decodes one row of blocks into `rows`.
    fn blocks(&self, level: &Level, base: u64, row: u64, z: u64, rows: &mut [u32]) {
        let (format, stride) = (self.texture.format, rows.len() / 4);
        let ([block_width, block_height], bytes) = format.block();
        // A packed volume keeps the blocks of four slices side by side.
        let side_by_side = if self.texture.pitch.is_none() && block_height == 4 { 4 } else { 1 };
        let first_slice = z - z % side_by_side;
        let slices = (u64::from(level.size[2]) - first_slice).min(side_by_side);
        let start = base + (first_slice * level.rows + row * slices) * level.pitch + (z - first_slice) * bytes;
        for column in 0..(level.size[0] as usize).div_ceil(block_width as usize) {
            let offset = (start + column as u64 * slices * bytes) as usize;
            let texels = match format {
                Format::Dxt1 => dxt::decode(format, number::<8>(self.source, offset).swap_bytes() >> 64),
                Format::Dxt3 | Format::Dxt5 => dxt::decode(format, number::<16>(self.source, offset).swap_bytes()),
                _ => {
                    rows[2 * column..][..2]
                        .copy_from_slice(&format.split_pair(number::<4>(self.source, offset) as u32));
                    continue;
                }
            };
            for (row, texels) in rows.chunks_exact_mut(stride).zip(texels.as_chunks::<4>().0) {
                row[4 * column..][..4].copy_from_slice(texels);
            }
        }
    }
}
