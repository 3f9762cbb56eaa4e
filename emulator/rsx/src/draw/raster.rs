//! Reads the registers that apply between the two programs.

use super::{assembly::Topology, rect::Rect, setup::PIXEL, surface::Target};
use crate::{Fault, bits::Bits, error::invalid, method::*, registers::Registers};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Points,
    Lines,
    Fill,
}

pub struct Raster {
    pub area: Rect,
    pub scale: [f32; 3],
    pub offset: [f32; 3],
    pub smooth_lines: bool,
    pub smooth_polygons: bool,
    pub stippled_polygons: bool,
    pub sprites: bool,
    pub sized_points: bool,
    pub samples: [i32; 2],
    /// For the front and the back; `None` if that face is culled.
    pub modes: [Option<Mode>; 2],
    pub clockwise_front: bool,
    /// Which of a primitive's ends gives a flat colour.
    pub flat_end: usize,
    /// For each mode, the factor of the depth's slope and the constant that are added to it.
    pub depth_offsets: [Option<[f64; 2]>; 3],
    pub line_width: i32,
    /// The pattern, and the pixels for each of its bits.
    pub line_stipple: Option<(u32, u32)>,
    pub point_size: f32,
}

impl Raster {
    pub fn read(registers: &Registers, target: &Target, topology: Topology) -> Result<Self, Fault> {
        let windows = (0..8).map(|window| registers.run::<2>(WINDOW_CLIP + 8 * window).map(Bits::halves));
        let window = windows.fold(Rect::NONE, |all, [x, y]| {
            all.union(Rect { start: [x[0] as i32, y[0] as i32], end: [x[1] as i32 + 1, y[1] as i32 + 1] })
        });
        let viewport = target.in_samples(registers, Rect::from_spans(registers.run(VIEWPORT)).intersection(window));
        let origin = target.in_samples(registers, Rect::from_spans([0; 2])).start;
        let (mut scale, mut offset): ([f32; 3], [f32; 3]) =
            (registers.floats(VIEWPORT_SCALE), registers.floats(VIEWPORT_OFFSET));
        for axis in 0..2 {
            scale[axis] *= target.samples[axis] as f32;
            offset[axis] = offset[axis] * target.samples[axis] as f32 + origin[axis] as f32;
        }
        let culled = match registers[CULL_FACE] {
            _ if !registers.on(CULL) => [false; 2],
            value::FRONT => [true, false],
            value::BACK => [false, true],
            value::BOTH_FACES => [true, true],
            other => return invalid("face to cull", other),
        };
        let [front, back] = registers.run(POLYGON_MODES).map(|number| match number {
            value::AS_POINTS => Ok(Mode::Points),
            value::AS_LINES => Ok(Mode::Lines),
            value::FILLED => Ok(Mode::Fill),
            _ => invalid("polygon mode", number),
        });
        let modes = [Some(front?).filter(|_| !culled[0]), Some(back?).filter(|_| !culled[1])];
        let draws = |mode| match topology {
            Topology::Points => mode == Mode::Points,
            _ if topology.has_faces() => modes.contains(&Some(mode)),
            _ => mode == Mode::Lines,
        };
        let [factor, units] = registers.floats(POLYGON_OFFSET).map(f64::from);
        let depth_offset = [factor, units / f64::from(1 << target.depth_format.bits())];
        Ok(Self {
            area: target.scissored(registers).intersection(viewport),
            scale,
            offset,
            smooth_lines: draws(Mode::Lines) && registers.on(LINE_SMOOTH),
            smooth_polygons: draws(Mode::Fill) && registers.on(POLYGON_SMOOTH),
            stippled_polygons: draws(Mode::Fill) && registers.on(POLYGON_STIPPLE),
            sprites: topology == Topology::Points && registers.on(POINT_SPRITE),
            sized_points: draws(Mode::Points) && registers.on(POINT_SIZE_FROM_PROGRAM),
            samples: target.samples,
            modes,
            clockwise_front: !registers.on(FRONT_FACE),
            flat_end: usize::from(!registers.on(FLAT_FIRST)),
            depth_offsets: registers.run(POLYGON_OFFSET_MODES).map(|enabled| enabled.bit(0).then_some(depth_offset)),
            line_width: registers[LINE_WIDTH].field(0, 9) as i32 * (PIXEL / 8),
            line_stipple: registers
                .on(LINE_STIPPLE)
                .then(|| (registers[LINE_PATTERN] >> 16, registers[LINE_PATTERN].field(0, 8) + 1)),
            point_size: f32::from_bits(registers[POINT_SIZE]),
        })
    }
}
