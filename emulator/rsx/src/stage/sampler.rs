//! Texture lookups in decoded images. An image's rim holds what its wrap modes put beyond each edge,
//! so a filter always reads two adjacent texels from two adjacent rows.

use std::array::from_fn;

use super::{
    Host, Region,
    keys::{Beyond, Filter, SamplerKey, Shape},
    layout::{ImageHeader, word},
};
use crate::{
    lanes::{Float, Int, Lanes, Op},
    shader::{program::Detail, semantics::SAMPLE_OPERANDS},
};

/// Texel coordinates and filter weights have eight bits of fraction, as on the hardware.
const ONE: u32 = 256;
const EVEN_BYTES: u32 = 0x00ff_00ff;

pub struct Sampler<'a, H> {
    pub host: &'a H,
    pub key: &'a SamplerKey,
    pub unit: usize,
    pub details_at: usize,
}

/// Four floats, or else red and blue in the halves of the first word and alpha and green in the second.
type Texel<L> = [L; 4];

#[derive(Clone, Copy)]
struct Point<L> {
    /// From 0 to 1.
    coordinates: [Float<L>; 3],
    face: Int<L>,
    /// What a shadow lookup compares with.
    depth: Float<L>,
}

impl<L: Lanes, H: Host<Lanes = L>> Sampler<'_, H> {
    pub fn sample(&self, detail: Detail, operands: [Float<L>; SAMPLE_OPERANDS]) -> [Float<L>; 4] {
        let key = self.key;
        let axes = key.shape.coordinates();
        let normalize = |axis: usize, value: Float<L>| {
            if key.normalized { value } else { value / self.size(axis, None).to_float() }
        };
        let given: [_; 3] =
            from_fn(|axis| if axis < axes { normalize(axis, operands[axis]) } else { operands[0].constant(0.5) });
        let mut point = Point { coordinates: given, face: self.host.constant(0), depth: operands[2].saturate() };
        let cube_scale = (key.shape == Shape::Cube).then(|| point.project_on_cube());
        if key.mipmap.is_none() && key.minify == key.magnify && key.anisotropy == 1 {
            return self.channels(self.filter(point, None, None));
        }

        // How the point moves from pixel to pixel, and the square of that distance in texels.
        let steps: [[_; 3]; 2] = from_fn(|direction| {
            from_fn(|axis| match (detail, direction) {
                _ if axis >= axes => given[0].constant(0.0),
                (Detail::Gradients, _) => normalize(axis, operands[3 + 3 * direction + axis]),
                (_, 0) => given[axis].slope_x().map(Op::Top),
                _ => given[axis].slope_y().map(Op::Left),
            })
        });
        let texels = |axis| {
            cube_scale.map_or_else(|| self.size(axis, None).to_float(), |scale| scale * self.size(0, None).to_float())
        };
        let [across, down] = steps.map(|step| {
            let square = |axis: usize| {
                let length = step[axis] * texels(axis);
                length * length
            };
            (1..axes).fold(square(0), |sum, axis| sum + square(axis)).clamp(1e-18, 1e18)
        });
        let longer = across.at_least(down);
        let level = |square: Float<L>| match detail {
            Detail::Explicit => operands[3],
            Detail::Biased => half_log2(square) + operands[3],
            _ => half_log2(square),
        };
        if key.anisotropy == 1 || detail == Detail::Explicit {
            return self.at_level(point, level(longer));
        }

        // The ratio of the two lengths, less a quarter and rounded up.
        let taps =
            -(-(longer / across.at_most(down)).map(Op::Sqrt) + 0.25).floor().clamp(-f32::from(key.anisotropy), -1.0);
        let stride = from_fn(|axis| across.greater(down).choose(steps[0][axis], steps[1][axis]));
        self.anisotropic(point, level(longer / (taps * taps)), stride, taps)
    }

    /// The mean of `taps` lookups that are spread along `stride`.
    fn anisotropic(&self, point: Point<L>, level: Float<L>, stride: [Float<L>; 3], taps: Float<L>) -> [Float<L>; 4] {
        let share = taps.reciprocal();
        // The state is each channel's sum, and then the number of taps so far.
        let wanted = |state: [L; 5]| Float(state[4]).less(taps);
        let sums = self.host.repeat([self.host.constant(0).0; 5], wanted, |state| {
            let offset = (Float(state[4]) + 0.5) * share - 0.5;
            let coordinates = from_fn(|axis| point.coordinates[axis] + stride[axis] * offset);
            let [red, green, blue, alpha] = self.at_level(Point { coordinates, ..point }, level);
            let (gains, goes_on) = ([red, green, blue, alpha, taps.constant(1.0)], wanted(state));
            from_fn(|part| goes_on.choose(Float(state[part]) + gains[part], Float(state[part])).0)
        });
        from_fn(|channel| Float(sums[channel]) * share)
    }

    fn at_level(&self, point: Point<L>, level: Float<L>) -> [Float<L>; 4] {
        let [bias, lowest, highest] = from_fn(|part| self.host.float(Region::Uniforms, self.details_at + part));
        let minified = (level + bias).at_least(lowest).greater(0.0);
        let level = ((level + bias).clamp(lowest, highest) * ONE as f32).round();
        let filter = |level| self.filter(point, level, Some(minified));
        self.channels(match self.key.mipmap {
            None => filter(None),
            Some(Filter::Nearest) => filter(Some((level + (ONE / 2 - 1)) >> 8)),
            Some(Filter::Linear) => {
                let [a, b, c, d] = filter(Some(level >> 8));
                // This runs once at most: not at all if every lane is exactly on a level.
                let blended = self.host.repeat(
                    [a, b, c, d, (level & 0xff).0],
                    |state| !Int(state[4]).equal(0),
                    |[a, b, c, d, weight]| {
                        let [a, b, c, d] = self.mix([a, b, c, d], filter(Some((level + 0xff) >> 8)), Int(weight));
                        [a, b, c, d, weight.constant(0)]
                    },
                );
                from_fn(|part| blended[part])
            }
        })
    }

    fn size(&self, axis: usize, level: Option<Int<L>>) -> Int<L> {
        let size = self.host.word(Region::Texture(self.unit), word!(ImageHeader, size) + axis);
        level.map_or(size, |level| (size >> level).max(1))
    }

    /// Filters one level: the first if there is none. `minified` may be left out if the filters are alike.
    fn filter(&self, point: Point<L>, level: Option<Int<L>>, minified: Option<Int<L>>) -> Texel<L> {
        let (key, image) = (self.key, Region::Texture(self.unit));
        let sizes: [_; 3] = from_fn(|axis| self.size(axis, level));
        let position = |axis: usize| {
            let [nearest, linear] = self.positions(axis, point.coordinates[axis], sizes[axis]);
            let by = |filter| if filter == Filter::Linear { linear } else { nearest };
            minified.map_or(by(key.magnify), |minified| minified.select(by(key.minify), by(key.magnify)))
        };
        let (x, y, z) = (position(0), position(1), (key.shape == Shape::Volume).then(|| position(2)));
        let (row, rows) = (sizes[0] + 2, sizes[1] + 2);
        let layer = z.map_or(point.face, |z| z >> 8);
        let start = match level {
            Some(level) => self.host.lookup(image, word!(ImageHeader, levels), level & 15),
            None => self.host.word(image, word!(ImageHeader, levels)),
        };
        let limit = self.host.word(image, word!(ImageHeader, limit));
        let index = |texel: Int<L>| (start + if key.wide { texel << 2 } else { texel }).min_unsigned(limit);
        let first = (layer * rows + (y >> 8)) * row + (x >> 8);
        if key.minify == Filter::Nearest && key.magnify == Filter::Nearest {
            return self.read(index(first), point);
        }
        let along_row = |texel: Int<L>| {
            let [left, right] = match key.wide {
                true => [0, 4].map(|next| self.read(index(texel) + next, point)),
                false => self.host.gather_pairs(image, index(texel)).map(split),
            };
            self.mix(left, right, x & 0xff)
        };
        let in_layer = |texel: Int<L>| self.mix(along_row(texel), along_row(texel + row), y & 0xff);
        z.map_or_else(|| in_layer(first), |z| self.mix(in_layer(first), in_layer(first + rows * row), z & 0xff))
    }

    /// A coordinate in fixed-point texels from the rim, for the nearest filter and for the linear one.
    fn positions(&self, axis: usize, coordinate: Float<L>, size: Int<L>) -> [Int<L>; 2] {
        let wrap = self.key.wraps[axis];
        let coordinate = if wrap.mirror_once { coordinate.abs() } else { coordinate };
        let extent = (size << 8).to_float();
        let position = match wrap.beyond {
            Beyond::Repeat => coordinate.fraction().at_least(0.0) * extent,
            Beyond::Mirror => ((coordinate * 0.5).fraction() * 2.0 - 1.0).abs().complement().at_least(0.0) * extent,
            Beyond::Edge | Beyond::HalfBorder => coordinate.saturate() * extent,
            Beyond::Border => (coordinate * extent).clamp(-128.0, extent + 128.0),
        }
        .round();
        let nearest = (position + ONE) & !0xff;
        [if wrap.beyond == Beyond::HalfBorder { nearest.min(size << 8) } else { nearest }, position + ONE / 2]
    }

    fn read(&self, index: Int<L>, point: Point<L>) -> Texel<L> {
        let image = Region::Texture(self.unit);
        match self.key.shadow {
            Some(comparison) => {
                [comparison.floats(point.depth, Float(self.host.gather(image, index).0)).choose(1.0, 0.0).0; 4]
            }
            None if self.key.wide => {
                let [[red, green], [blue, alpha]] = [0, 2].map(|pair| self.host.gather_pairs(image, index + pair));
                [red.0, green.0, blue.0, alpha.0]
            }
            None => split(self.host.gather(image, index)),
        }
    }

    fn mix(&self, from: Texel<L>, to: Texel<L>, weight: Int<L>) -> Texel<L> {
        if self.key.wide {
            let (none, weight) = (weight.equal(0), weight.to_float() * (1.0 / ONE as f32));
            return from_fn(|channel| {
                none.choose(Float(from[channel]), Float(from[channel]).towards(Float(to[channel]), weight)).0
            });
        }
        let weights = weight | (weight << 16);
        let rests = weight.constant(ONE << 16 | ONE) - weights;
        let [red_blue, alpha_green] = from_fn(|part| {
            (((Int(from[part]).mul_pairs(rests) + Int(to[part]).mul_pairs(weights) + 0x0080_0080) >> 8) & EVEN_BYTES).0
        });
        [red_blue, alpha_green, red_blue, alpha_green]
    }

    fn channels(&self, texel: Texel<L>) -> [Float<L>; 4] {
        match self.key.wide {
            true => texel.map(Float),
            false => [(0, 16), (1, 0), (0, 0), (1, 16)].map(|(part, shift)| Int(texel[part]).unsigned_field(shift, 8)),
        }
    }
}

impl<L: Lanes> Point<L> {
    /// Takes the coordinates as a direction, and finds its face and its place there. Gives the scale from
    /// the one to the other.
    fn project_on_cube(&mut self) -> Float<L> {
        let [x, y, z] = self.coordinates;
        let along_z = z.abs().greater_equal(x.abs()) & z.abs().greater_equal(y.abs());
        let along_y = y.abs().greater_equal(x.abs());
        let pick = |on_x: Float<L>, on_y: Float<L>, on_z: Float<L>| along_z.choose(on_z, along_y.choose(on_y, on_x));
        let major = pick(x, y, z);
        let (negative, scale) = (major.less(0.0), major.abs().reciprocal() * 0.5);
        let signed = |value: Float<L>| negative.choose(-value, value);
        self.coordinates[0] = pick(signed(-z), x, signed(x)) * scale + 0.5;
        self.coordinates[1] = pick(-y, signed(z), -y) * scale + 0.5;
        self.face = along_z.select(4, along_y & 2) | (negative & 1);
        scale
    }
}

fn split<L: Lanes>(argb: Int<L>) -> Texel<L> {
    let (red_blue, alpha_green) = ((argb & EVEN_BYTES).0, ((argb >> 8) & EVEN_BYTES).0);
    [red_blue, alpha_green, red_blue, alpha_green]
}

/// Half the logarithm of a positive number, taken as straight between powers of two.
fn half_log2<L: Lanes>(value: Float<L>) -> Float<L> {
    (value.bits() - 1f32.to_bits()).to_float() * (1.0 / (1 << 24) as f32)
}
