//! Method numbers and command words. A method includes its subchannel, which the driver binds for good.

/// The header of `count` words for consecutive methods.
pub const fn header(method: u32, count: u32) -> u32 {
    count << 18 | method
}

/// In a header: every word goes to the same method.
pub const REPEATED: u32 = 0x4000_0000;
pub const JUMP: u32 = 0x2000_0000;
pub const CALL: u32 = 2;
pub const RETURN: u32 = 0x2_0000;

/// The driver's names for areas of memory and for objects.
pub mod handle {
    pub const LOCAL: u32 = 0xfeed_0000;
    pub const MAIN: u32 = 0xfeed_0001;
    pub const LABELS: u32 = 0x6660_6660;
    pub const READ_ONLY_LABELS: u32 = 0x6661_6661;
    pub const DEVICE: u32 = 0x5661_6660;
    pub const READ_ONLY_DEVICE: u32 = 0x5661_6661;
    pub const LOCAL_REPORTS: u32 = 0x6662_6660;
    pub const MAIN_REPORTS: u32 = 0xbad6_8000;
    pub const LOCAL_NOTIFY: u32 = 0x6660_4200;
    /// Notification `n` in main memory is this less `n`.
    pub const MAIN_NOTIFY: u32 = 0x6660_420f;
    pub const LINEAR_SURFACE: u32 = 0x3133_71c3;
    pub const SWIZZLED_SURFACE: u32 = 0x3133_7a73;
}

macro_rules! constants {
    ($($name:ident = $number:literal,)*) => {$(pub const $name: u32 = $number;)*};
}

constants! {
    SET_REFERENCE = 0x50,
    SEMAPHORE_HANDLE = 0x60, SEMAPHORE_OFFSET = 0x64, SEMAPHORE_ACQUIRE = 0x68, SEMAPHORE_RELEASE = 0x6c,
    NO_OPERATION = 0x100, NOTIFY = 0x104, NOTIFY_HANDLE = 0x180, LABEL_HANDLE = 0x1a4, REPORT_HANDLE = 0x1a8,

    DEPTH_HANDLE = 0x198, SURFACE_HORIZONTAL = 0x200, SURFACE_FORMAT = 0x208,
    DEPTH_OFFSET = 0x214, COLOUR_TARGETS = 0x220, DEPTH_PITCH = 0x22c, CYLINDRICAL_WRAP = 0x238,
    WINDOW_OFFSET = 0x2b8, WINDOW_CLIP = 0x2c0,
    ALPHA_TEST = 0x304, ALPHA_FUNCTION = 0x308, ALPHA_REFERENCE = 0x30c,
    BLEND = 0x310, BLEND_SOURCE = 0x314, BLEND_TARGET = 0x318, BLEND_COLOUR = 0x31c, BLEND_EQUATION = 0x320,
    COLOUR_MASK = 0x324, STENCIL = 0x328, BACK_STENCIL = 0x348, SHADE_MODE = 0x368,
    BLEND_TARGETS = 0x36c, COLOUR_MASK_TARGETS = 0x370, LOGIC = 0x374, LOGIC_OPERATION = 0x378, BLEND_COLOUR_2 = 0x37c,
    DEPTH_BOUNDS_TEST = 0x380, DEPTH_BOUNDS = 0x384, DEPTH_RANGE = 0x394, DEPTH_CONTROL = 0x3b0,
    LINE_WIDTH = 0x3b8, LINE_SMOOTH = 0x3bc, SCISSOR = 0x8c0, FOG_MODE = 0x8cc, FOG_PARAMETERS = 0x8d0,
    FRAGMENT_PROGRAM = 0x8e4, VERTEX_TEXTURES = 0x900, VIEWPORT = 0xa00, VIEWPORT_OFFSET = 0xa20, VIEWPORT_SCALE = 0xa30,
    POLYGON_OFFSET_MODES = 0xa60, DEPTH_FUNCTION = 0xa6c, DEPTH_WRITE = 0xa70, DEPTH_TEST = 0xa74, POLYGON_OFFSET = 0xa78,
    ATTRIBUTES_4_SCALED = 0xa80, COORDINATE_CONTROL = 0xb40, VERTEX_PROGRAM_WORDS = 0xb80,
    TWO_SIDED = 0x142c, FLAT_FIRST = 0x1454, CLIP_PLANES = 0x1478, POLYGON_STIPPLE = 0x147c, POLYGON_PATTERN = 0x1480,
    ATTRIBUTES_3F = 0x1500, ARRAY_OFFSETS = 0x1680, ARRAY_BASE_OFFSET = 0x1738, ARRAY_BASE_INDEX = 0x173c,
    ARRAY_FORMATS = 0x1740, CLEAR_REPORT = 0x17c8, COUNT_PIXELS = 0x17cc, GET_REPORT = 0x1800,
    BEGIN_END = 0x1808, ELEMENTS_16 = 0x180c, ELEMENT_32 = 0x1810, DRAW_ARRAYS = 0x1814, INLINE_ARRAY = 0x1818,
    INDEX_OFFSET = 0x181c, INDEX_FORMAT = 0x1820, DRAW_INDICES = 0x1824,
    POLYGON_MODES = 0x1828, CULL_FACE = 0x1830, FRONT_FACE = 0x1834, POLYGON_SMOOTH = 0x1838, CULL = 0x183c,
    TEXTURE_PITCHES = 0x1840, ATTRIBUTES_2F = 0x1880, ATTRIBUTES_2S = 0x1900, ATTRIBUTES_4B = 0x1940,
    ATTRIBUTES_4S = 0x1980, TEXTURES = 0x1a00, ATTRIBUTES_4F = 0x1c00,
    FRAGMENT_CONTROL = 0x1d60, LABEL_OFFSET = 0x1d6c, BACK_END_LABEL = 0x1d70, TEXTURE_LABEL = 0x1d74,
    DEPTH_CLIP_CONTROL = 0x1d78, ANTIALIAS_CONTROL = 0x1d7c, SHADER_WINDOW = 0x1d88,
    CLEAR_DEPTH = 0x1d8c, CLEAR_COLOUR = 0x1d90, CLEAR = 0x1d94, RESTART = 0x1dac, RESTART_INDEX = 0x1db0,
    LINE_STIPPLE = 0x1db4, LINE_PATTERN = 0x1db8, ATTRIBUTES_1F = 0x1e40, RENDER_CONDITION = 0x1e98,
    VERTEX_PROGRAM_LOAD = 0x1e9c, VERTEX_PROGRAM_START = 0x1ea0,
    POINT_SIZE = 0x1ee0, POINT_SIZE_FROM_PROGRAM = 0x1ee4, POINT_SPRITE = 0x1ee8,
    CONSTANT_LOAD = 0x1efc, CONSTANT_WORDS = 0x1f00, FREQUENCY_MODULO = 0x1fc0, SRGB = 0x1fec,
    VERTEX_RESULTS = 0x1ff4, BRANCH_BITS = 0x1ff8,

    COPY_HANDLES = 0x2184, COPY_OFFSETS = 0x230c, COPY_STEPS = 0x2324, COPY = 0x2328,
    LINEAR_HANDLE = 0x6188, LINEAR_FORMAT = 0x6300, SWIZZLED_HANDLE = 0x8184, SWIZZLED_FORMAT = 0x8300,
    UPLOAD_POINT = 0xa304, UPLOAD_WORDS = 0xa400,
    SCALE_HANDLE = 0xc184, SCALE_SURFACE = 0xc198, SCALE_FORMAT = 0xc300, SCALE_OPERATION = 0xc304,
    SCALE_CLIP = 0xc308, SCALE_STEPS = 0xc318,
    SCALE_IN_SIZE = 0xc400, SCALE_IN_FORMAT = 0xc404, SCALE_IN_OFFSET = 0xc408, SCALE = 0xc40c,

    FLIP = 0xe920, QUEUE = 0xe940, USER_COMMAND = 0xeb00,
}

/// The methods of a face's stencil state, from `STENCIL` or `BACK_STENCIL`.
pub mod stencil {
    constants! { WRITE_MASK = 4, FUNCTION = 8, REFERENCE = 12, COMPARE_MASK = 16, ACTIONS = 20, }
}

/// Words that methods take. Most are OpenGL's.
pub mod value {
    constants! {
        TRIANGLES = 5, TRIANGLE_FAN = 7,
        NEVER = 0x200, LESS = 0x201, ALWAYS = 0x207,
        FRONT = 0x404, BACK = 0x405, BOTH_FACES = 0x408, ANTICLOCKWISE = 0x901,
        AS_POINTS = 0x1b00, AS_LINES = 0x1b01, FILLED = 0x1b02, FLAT = 0x1d00, SMOOTH = 0x1d01,
        KEEP = 0x1e00, LOGIC_COPY = 0x1503, FOG_EXPONENTIAL = 0x800,
    }
}

/// For each colour surface: the methods of its memory handle, offset and pitch.
pub const COLOUR_SURFACES: [[u32; 3]; 4] =
    [[0x194, 0x210, 0x20c], [0x18c, 0x218, 0x21c], [0x1b4, 0x288, 0x280], [0x1b8, 0x28c, 0x284]];

/// Whether a method only sets a register. Some of these registers tune caches, hierarchical culling and
/// other means to speed, which change no pixel.
#[rustfmt::skip]
pub(crate) fn is_plain(method: u32) -> bool {
    matches!(
        method,
        0x0 | 0x60 | 0x64 | 0x100 | 0x110 | 0x120..=0x130 | 0x140 | 0x180..=0x1b8 | 0x200..=0x23c | 0x280..=0x28c
        | 0x2b8..=0x388 | 0x394 | 0x398 | 0x3b0..=0x47c | 0x8c0..=0x8d8 | 0x8e4 | 0x900..=0x97c | 0xa00..=0xa3c
        | 0xa60..=0xa7c | 0xb00..=0xb64 | 0x1428 | 0x142c | 0x1438 | 0x1450 | 0x1454 | 0x145c | 0x1478..=0x14fc
        | 0x1680..=0x16bc | 0x1710..=0x171c | 0x1738..=0x177c | 0x17cc | 0x1804 | 0x181c | 0x1820 | 0x1828..=0x187c
        | 0x1a00..=0x1bfc | 0x1d60 | 0x1d64 | 0x1d6c | 0x1d78..=0x1d90 | 0x1da4 | 0x1dac..=0x1db8 | 0x1e94
        | 0x1e9c..=0x1eac | 0x1ee0..=0x1ee8 | 0x1ef8 | 0x1efc | 0x1fc0..=0x1fe8 | 0x1fec..=0x1ff8
        | 0x2180..=0x2188 | 0x230c..=0x2324 | 0x6180..=0x6188 | 0x6300..=0x630c | 0x8180 | 0x8184 | 0x8300 | 0x8304
        | 0xa180..=0xa19c | 0xa2f8..=0xa30c | 0xc180..=0xc198 | 0xc2fc..=0xc31c | 0xc400..=0xc408
    )
}
