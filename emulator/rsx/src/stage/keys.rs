//! The state that shapes a stage's code. With the microcode, a key is all that compiled code depends on.

use serde::{Deserialize, Serialize};

use super::layout::result;
use crate::{
    lanes::{Float, Int, Lanes, TRUE},
    shader::{
        Interface, TEXTURE_UNITS,
        program::{Place, Register},
    },
};

macro_rules! plain {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        $item
    )*};
}

pub type Samplers = [Option<SamplerKey>; TEXTURE_UNITS];

plain! {
    /// Bits 0 to 2 accept less, equal and greater.
    pub struct Comparison(pub u8);

    pub enum Shape { Line, Plane, Volume, Cube }

    /// What lies beyond a texture's edge.
    pub enum Beyond {
        Repeat,
        Mirror,
        Edge,
        Border,
        /// Coordinates stop at the edge, where a filter mixes in the border.
        HalfBorder,
    }

    pub struct Wrap {
        pub beyond: Beyond,
        /// Negative coordinates are mirrored first.
        pub mirror_once: bool,
    }

    pub enum Filter { Nearest, Linear }

    pub struct SamplerKey {
        pub shape: Shape,
        /// Four floats a texel, and not four bytes.
        pub wide: bool,
        pub normalized: bool,
        pub wraps: [Wrap; 3],
        pub minify: Filter,
        pub magnify: Filter,
        pub mipmap: Option<Filter>,
        pub anisotropy: u8,
        pub shadow: Option<Comparison>,
    }

    pub struct VertexKey {
        pub branch_bits: u32,
        /// The result registers that are kept, besides the position.
        pub results: u16,
        pub samplers: Samplers,
    }

    /// The two flags of the X formats say whether the unused bits are written as ones.
    pub enum ColourFormat { X1Rgb5(bool), Rgb565, Argb8, Xrgb8(bool), Abgr8, Xbgr8(bool), B8, Gb8, Half4, Float4, Float1 }

    pub struct DepthFormat {
        pub stencil: bool,
        pub float: bool,
    }

    pub enum StencilAction { Keep, Zero, Replace, Increment, Decrement, Invert, IncrementWrap, DecrementWrap }

    pub struct StencilFace {
        pub test: Comparison,
        /// When the stencil test fails, when the depth test fails, and when both pass.
        pub actions: [StencilAction; 3],
    }

    pub struct DepthKey {
        pub format: DepthFormat,
        pub test: Comparison,
        pub write: bool,
        pub bounds: bool,
        pub stencil: Option<[StencilFace; 2]>,
    }

    pub enum Weight { Zero, Source, SourceAlpha, Target, TargetAlpha, Constant, ConstantAlpha, SourceAlphaSaturate }

    pub struct Factor {
        pub weight: Weight,
        pub complement: bool,
    }

    /// The signed ones take the source as -1 to 1, biased by a half.
    pub enum Equation { Add, Subtract, ReverseSubtract, Min, Max, AddSigned, ReverseSubtractSigned }

    pub struct Blend {
        pub equation: Equation,
        pub source: Factor,
        pub target: Factor,
    }

    pub enum Combine {
        Replace,
        /// For colour, then alpha.
        Blend([Blend; 2]),
        /// A truth table, as in the low bits of OpenGL's names for them.
        Logic(u8),
    }

    pub struct TargetKey {
        pub combine: Combine,
        /// Red, green, blue, alpha.
        pub mask: [bool; 4],
    }

    pub enum FogCurve { Linear, Exponential, Squared }

    pub struct FragmentKey {
        pub results: u16,
        pub samplers: Samplers,
        pub flat: bool,
        pub two_sided: bool,
        /// The curve, and whether it takes the distance's magnitude.
        pub fog: (FogCurve, bool),
        /// Bit sets of texture coordinates: those with only two components, and a point sprite's.
        pub planar_coordinates: u16,
        pub sprite_coordinates: u16,
        /// For each user clip plane, whether it keeps negative distances.
        pub clip_planes: [Option<bool>; 6],
        pub stipple: bool,
        pub smooth: bool,
        pub kills: bool,
        pub half_exports: bool,
        pub exports_depth: bool,
        /// Depth outside the range is clamped, and not discarded.
        pub clamp_depth: bool,
        pub alpha_test: Comparison,
        pub alpha_to_coverage: bool,
        pub depth: Option<DepthKey>,
        pub count_pixels: bool,
        pub srgb: bool,
        pub format: ColourFormat,
        pub targets: [Option<TargetKey>; 4],
    }
}

impl Comparison {
    pub const ALWAYS: Self = Self(7);

    pub fn integers<L: Lanes>(self, a: Int<L>, b: Int<L>) -> Int<L> {
        self.holds(a, || a.less(b), || a.equal(b), || b.less(a))
    }

    pub fn floats<L: Lanes>(self, a: Float<L>, b: Float<L>) -> Int<L> {
        self.holds(a.bits(), || a.less(b), || a.equal(b), || b.less(a))
    }

    fn holds<L: Lanes>(
        self,
        like: Int<L>,
        less: impl Fn() -> Int<L>,
        equal: impl Fn() -> Int<L>,
        greater: impl Fn() -> Int<L>,
    ) -> Int<L> {
        match self.0 {
            0 => like.constant(0),
            1 => less(),
            2 => equal(),
            3 => !greater(),
            4 => greater(),
            5 => !equal(),
            6 => !less(),
            _ => like.constant(TRUE),
        }
    }
}

impl Shape {
    pub fn coordinates(self) -> usize {
        match self {
            Self::Line => 1,
            Self::Plane => 2,
            Self::Volume | Self::Cube => 3,
        }
    }
}

impl ColourFormat {
    pub fn bytes(self) -> usize {
        match self {
            Self::B8 => 1,
            Self::X1Rgb5(_) | Self::Rgb565 | Self::Gb8 => 2,
            Self::Half4 => 8,
            Self::Float4 => 16,
            _ => 4,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Half4 | Self::Float4 | Self::Float1)
    }

    /// The first of a colour target's planes in a tile.
    pub fn plane(self, target: usize) -> usize {
        1 + target * self.bytes().div_ceil(4)
    }
}

/// The first two exports of every program: the mask of killed pixels, and the count of branches.
fn interface(samplers: &Samplers, places: impl Iterator<Item = (Place, u8)>) -> Interface {
    let coordinates = |key: SamplerKey| if key.shadow.is_some() { 3 } else { key.shape.coordinates() as u8 };
    Interface {
        coordinates: samplers.map(|key| key.map_or(0, coordinates)),
        exports: [0, 1]
            .map(|component| (Place::Register(Register::STATUS), component))
            .into_iter()
            .chain(places)
            .collect(),
        ..Interface::default()
    }
}

fn components(place: Place) -> impl Iterator<Item = (Place, u8)> {
    (0..4).map(move |component| (place, component))
}

impl VertexKey {
    /// After the status, it exports the position and each kept result.
    pub fn interface(&self) -> Interface {
        let places = crate::bits::ones(self.results | 1)
            .map(|result| Place::Register(Register(Register::RESULTS + result as u16)));
        Interface { branch_bits: self.branch_bits, ..interface(&self.samplers, places.flat_map(components)) }
    }

    pub fn is_colour(result: usize) -> bool {
        (result::COLOURS..result::FOG).contains(&result)
    }
}

impl FragmentKey {
    /// After the status, it exports each colour up to the last target's, and then perhaps depth.
    pub fn interface(&self) -> Interface {
        let place = |register: u8| {
            if self.half_exports { Place::Half(2 * register) } else { Place::Register(Register(register.into())) }
        };
        let colours = self.targets.iter().rposition(Option::is_some).unwrap_or(0) + 1;
        let colours = [0, 2, 3, 4].into_iter().take(colours).map(place).flat_map(components);
        let depth = self.exports_depth.then_some((Place::Register(Register(1)), 2));
        Interface { exact_exports: self.format.is_float(), ..interface(&self.samplers, colours.chain(depth)) }
    }
}
