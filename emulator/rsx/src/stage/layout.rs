//! The words that the stages read and write.

use zerocopy::{FromZeros, Immutable, IntoBytes};

use crate::shader::TEXTURE_UNITS;

/// The index of a field's first word.
macro_rules! word {
    ($type:ty, $($field:tt)+) => {
        std::mem::offset_of!($type, $($field)+) / 4
    };
}
pub(crate) use word;

/// The side of a tile in pixels, and in 4x4 blocks.
pub const TILE: usize = 64;
pub const TILE_BLOCKS: usize = TILE / 4;
/// The distance between a tile's planes, in blocks. Plane 0 is depth and stencil.
pub const PLANE_BLOCKS: usize = TILE_BLOCKS * TILE_BLOCKS;

/// The bits of a screen coordinate's fraction.
pub const SUBPIXEL_BITS: u32 = 8;
/// How far from the origin, in pixels, a vertex may be without clipping.
pub const GUARD_BAND: f32 = 8192.0;

/// The slots of a shaded vertex. Before the program runs, slots hold its inputs.
pub mod slot {
    pub const POSITION: usize = 0;
    /// Fixed-point x and y, or `UNPROJECTED` as x; then depth and 1/w.
    pub const SCREEN: usize = 4;
    pub const UNPROJECTED: u32 = 1 << 31;
    const RESULTS: usize = 8;

    /// Where a result register starts, given the bit set of those that are kept.
    pub fn of_result(kept: u16, result: usize) -> Option<usize> {
        (kept >> result & 1 != 0).then(|| RESULTS + 4 * (kept & ((1 << result) - 1)).count_ones() as usize)
    }

    pub fn count(kept: u16) -> usize {
        RESULTS + 4 * kept.count_ones() as usize
    }
}

/// A vertex program's result registers.
pub mod result {
    pub const COLOURS: usize = 1;
    pub const BACK_COLOURS: usize = 3;
    /// The y, z and w of these two are the distances from the user clip planes.
    pub const FOG: usize = 5;
    pub const POINT_SIZE: usize = 6;

    pub fn of_texture_coordinate(index: usize) -> usize {
        if index < 9 { 7 + index } else { POINT_SIZE }
    }
}

/// A fragment program's input registers.
pub mod input {
    pub const POSITION: usize = 0;
    pub const COLOURS: usize = 1;
    pub const FOG: usize = 3;
    pub const TEXTURE_COORDINATES: usize = 4;
    pub const FACING: usize = 14;
}

/// For each texture unit: the bias, the lowest and the highest level of detail.
pub type Details = [[f32; 3]; TEXTURE_UNITS];

/// The program's constants follow.
#[derive(FromZeros, IntoBytes, Immutable)]
#[repr(C)]
pub struct VertexUniforms {
    pub scale: [f32; 3],
    pub offset: [f32; 3],
    pub details: Details,
}

/// The program's constants follow.
#[derive(FromZeros, IntoBytes, Immutable)]
#[repr(C)]
pub struct FragmentUniforms {
    /// The scale and offset from a sample's x, then y, to the program's position input.
    pub window: [[f32; 2]; 2],
    pub fog: [f32; 2],
    pub alpha_reference: u32,
    pub depth_range: [f32; 2],
    /// In the depth buffer's format.
    pub depth_bounds: [u32; 2],
    /// For the front, then the back: reference, mask for comparing, mask for writing.
    pub stencil: [[u32; 3]; 2],
    pub blend_bytes: u32,
    pub blend_floats: [f32; 4],
    pub stipple: [u32; 32],
    pub details: Details,
}

/// The part of a point, line or triangle that lies in one tile, in that tile's pixels.
#[derive(IntoBytes, Immutable)]
#[repr(C)]
pub struct Primitive {
    /// Each is a value at (0, 0) and its steps in x and y. A pixel is inside if none is negative.
    pub edges: [[i32; 3]; 3],
    /// Left, top, right and bottom; the last two are outside.
    pub bounds: [u32; 4],
    /// Depth, 1/w, and the weights of corners 1 and 2 over w: each a value at `anchor` and its steps.
    pub planes: [[f32; 3]; 4],
    pub anchor: [u32; 2],
    /// The tile's place on the surface.
    pub origin: [u32; 2],
    /// The first word of each corner's vertex, then of the one that gives flat colours.
    pub corners: [u32; 4],
    /// A mask.
    pub back_facing: u32,
    /// Turns each edge's value into the part of a pixel that is inside it; zero for a sharp edge.
    pub smoothing: [f32; 3],
}

/// Starts a decoded texture. Each level has a rim of one texel, as its wrap modes have it.
#[derive(FromZeros, IntoBytes, Immutable)]
#[repr(C)]
pub struct ImageHeader {
    pub size: [u32; 3],
    /// The highest index at which a pair of texels can be read.
    pub limit: u32,
    /// The first word of each level.
    pub levels: [u32; 16],
}

pub const fn words_in<T>() -> usize {
    size_of::<T>() / 4
}

pub fn words_of<T: IntoBytes + Immutable>(value: &T) -> &[u32] {
    zerocopy::FromBytes::ref_from_bytes(value.as_bytes()).expect("it is made of words")
}
