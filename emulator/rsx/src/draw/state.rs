//! Reads the registers that the fragment stage depends on.

use std::array::from_fn;

use super::{raster::Raster, surface::Target};
use crate::{
    Fault, argb,
    bits::Bits,
    error::invalid,
    lanes::{Float, Native, half_to_float},
    method::*,
    registers::Registers,
    shader::program::Program,
    stage::{
        keys::*,
        layout::{Details, FragmentUniforms, input, result},
    },
};

pub fn fragment_key(
    registers: &Registers,
    target: &Target,
    raster: &Raster,
    program: &Program,
    samplers: Samplers,
) -> Result<FragmentKey, Fault> {
    if registers[CYLINDRICAL_WRAP] != 0 {
        return Err(Fault::Unsupported("cylindrical wrapping of texture coordinates"));
    }
    let coordinates = |chosen: &dyn Fn(u32) -> bool| {
        (0..10)
            .filter(|&index| program.reads_input(input::TEXTURE_COORDINATES + index as usize) && chosen(index))
            .map(|index| 1 << index)
            .sum()
    };
    let (control, depth) = (registers[FRAGMENT_CONTROL], depth_key(registers, target)?);
    let mut key = FragmentKey {
        results: 0,
        samplers,
        flat: registers[SHADE_MODE] == value::FLAT,
        two_sided: registers.on(TWO_SIDED),
        fog: if program.reads_input(input::FOG) { fog(registers[FOG_MODE])? } else { (FogCurve::Linear, false) },
        planar_coordinates: coordinates(&|index| registers.on(COORDINATE_CONTROL + 4 * index)),
        sprite_coordinates: coordinates(&|index| raster.sprites && registers[POINT_SPRITE].bit(8 + index)),
        clip_planes: from_fn(|plane| {
            [None, Some(true), Some(false), None][registers[CLIP_PLANES].field(4 * plane as u32, 2) as usize]
        }),
        stipple: raster.stippled_polygons,
        smooth: raster.smooth_lines || raster.smooth_polygons,
        kills: program.kills,
        half_exports: !control.bit(6),
        exports_depth: control & 0xe != 0 && depth.is_some(),
        clamp_depth: !registers.on(DEPTH_CLIP_CONTROL) || registers[DEPTH_CLIP_CONTROL].bit(4),
        alpha_test: if registers.on(ALPHA_TEST) { comparison(registers[ALPHA_FUNCTION])? } else { Comparison::ALWAYS },
        alpha_to_coverage: registers[ANTIALIAS_CONTROL] & 0x11 == 0x11 && target.samples != [1, 1],
        depth,
        count_pixels: registers.on(COUNT_PIXELS),
        srgb: registers.on(SRGB),
        format: target.colour_format,
        targets: [None; 4],
    };
    for index in 0..target.colours {
        key.targets[index] = target_key(registers, index as u32)?;
    }
    key.results = kept_results(registers[VERTEX_RESULTS], &key, program, raster.sized_points);
    Ok(key)
}

/// The vertex results that are both enabled and read.
fn kept_results(enabled: u32, key: &FragmentKey, program: &Program, sized_points: bool) -> u16 {
    let mut kept = 0;
    let mut keep = |result: usize, wanted: bool| kept |= u16::from(wanted) << result;
    for colour in 0..2 {
        let wanted = program.reads_input(input::COLOURS + colour) && enabled >> colour & 0b101 != 0;
        keep(result::COLOURS + colour, wanted);
        keep(result::BACK_COLOURS + colour, wanted && key.two_sided);
    }
    keep(result::FOG, program.reads_input(input::FOG) && enabled.bit(4));
    keep(result::POINT_SIZE, sized_points);
    key.clip_planes.iter().enumerate().for_each(|(plane, mode)| keep(result::FOG + plane / 3, mode.is_some()));
    for index in 0..10 {
        let enabled = enabled.bit(if index < 8 { 14 + index } else { 4 + index } as u32);
        keep(result::of_texture_coordinate(index), enabled && program.reads_input(input::TEXTURE_COORDINATES + index));
    }
    kept
}

/// Bit sets of the surfaces that a draw uses, and that it may change.
pub fn surfaces(key: &FragmentKey) -> (u8, u8) {
    let colours: u8 =
        key.targets.iter().enumerate().map(|(index, target)| u8::from(target.is_some()) << (1 + index)).sum();
    (colours | u8::from(key.depth.is_some()), colours | u8::from(key.depth.is_some_and(|depth| depth.writes())))
}

pub fn fragment_uniforms(
    registers: &Registers,
    target: &Target,
    key: &FragmentKey,
    details: Details,
) -> FragmentUniforms {
    let window = registers[SHADER_WINDOW];
    let [[red, green], [blue, alpha]] =
        [BLEND_COLOUR, BLEND_COLOUR_2].map(|method| registers[method].halves().map(half_to_float));
    let reference = registers[ALPHA_REFERENCE];
    let bound = |depth: u32| target.depth_format.encode(Float(Native::splat(depth))).0.0[0];
    let [near, far] = registers.floats(DEPTH_RANGE);
    FragmentUniforms {
        window: from_fn(|axis| {
            let (step, centre) = (1.0 / target.samples[axis] as f32, if window.bit(16) { -0.5 } else { 0.0 });
            if axis == 1 && window.bit(12) {
                [-step, window.field(0, 12) as f32 - step / 2.0 + centre]
            } else {
                [step, step / 2.0 + centre]
            }
        }),
        fog: registers.floats(FOG_PARAMETERS),
        alpha_reference: match key.format {
            ColourFormat::Half4 => half_to_float(reference).to_bits(),
            ColourFormat::Float1 | ColourFormat::Float4 => reference,
            _ => reference & 0xff,
        },
        depth_range: if near > far { [far, near] } else { [near, far] },
        depth_bounds: if key.depth.is_some_and(|depth| depth.bounds) {
            registers.run(DEPTH_BOUNDS).map(bound)
        } else {
            [0; 2]
        },
        stencil: stencil_faces(registers).map(|face| {
            [stencil::REFERENCE, stencil::COMPARE_MASK, stencil::WRITE_MASK].map(|field| registers[face + field] & 0xff)
        }),
        blend_bytes: registers[BLEND_COLOUR],
        blend_floats: [red, green, blue, alpha],
        stipple: registers.run(POLYGON_PATTERN).map(u32::swap_bytes),
        details,
    }
}

fn comparison(number: u32) -> Result<Comparison, Fault> {
    if matches!(number & !7, 0 | value::NEVER) {
        Ok(Comparison(number as u8 & 7))
    } else {
        invalid("comparison", number)
    }
}

fn fog(number: u32) -> Result<(FogCurve, bool), Fault> {
    let curve = match number {
        0x2601 | 0x804 => FogCurve::Linear,
        0x800 | 0x802 => FogCurve::Exponential,
        0x801 | 0x803 => FogCurve::Squared,
        _ => return invalid("fog mode", number),
    };
    Ok((curve, (0x802..=0x804).contains(&number)))
}

fn depth_key(registers: &Registers, target: &Target) -> Result<Option<DepthKey>, Fault> {
    let (format, tested, bounds) = (target.depth_format, registers.on(DEPTH_TEST), registers.on(DEPTH_BOUNDS_TEST));
    let mut stencil = None;
    if registers.on(STENCIL) && format.stencil {
        let [front, back] = stencil_faces(registers).map(|face| stencil_face(registers, face));
        stencil = Some([front?, back?]);
    }
    let test = if tested { comparison(registers[DEPTH_FUNCTION])? } else { Comparison::ALWAYS };
    Ok((tested || bounds || stencil.is_some()).then_some(DepthKey {
        format,
        test,
        write: tested && registers.on(DEPTH_WRITE),
        bounds,
        stencil,
    }))
}

/// The first method of the front's stencil state, and of the back's.
fn stencil_faces(registers: &Registers) -> [u32; 2] {
    [STENCIL, if registers.on(BACK_STENCIL) { BACK_STENCIL } else { STENCIL }]
}

fn stencil_face(registers: &Registers, face: u32) -> Result<StencilFace, Fault> {
    let [failed, hidden, passed] = registers.run(face + stencil::ACTIONS).map(|number| {
        Ok(match number {
            0 => StencilAction::Zero,
            value::KEEP => StencilAction::Keep,
            0x1e01 => StencilAction::Replace,
            0x1e02 => StencilAction::Increment,
            0x1e03 => StencilAction::Decrement,
            0x150a => StencilAction::Invert,
            0x8507 => StencilAction::IncrementWrap,
            0x8508 => StencilAction::DecrementWrap,
            _ => return invalid("stencil operation", number),
        })
    });
    Ok(StencilFace { test: comparison(registers[face + stencil::FUNCTION])?, actions: [failed?, hidden?, passed?] })
}

fn target_key(registers: &Registers, index: u32) -> Result<Option<TargetKey>, Fault> {
    let (mask, blends) = match index {
        0 => (argb::SHIFTS.map(|shift| registers[COLOUR_MASK].field(shift, 8) != 0), registers.on(BLEND)),
        _ => (
            [1, 2, 3, 0].map(|bit| registers[COLOUR_MASK_TARGETS].bit(4 * index + bit)),
            registers[BLEND_TARGETS].bit(index),
        ),
    };
    let combine = match registers[LOGIC_OPERATION] {
        operation @ 0x1500..0x1510 if registers.on(LOGIC) => Combine::Logic(operation as u8 & 0xf),
        operation if registers.on(LOGIC) => return invalid("logic operation", operation),
        _ if blends => Combine::Blend([blend(registers, 0)?, blend(registers, 1)?]),
        _ => Combine::Replace,
    };
    Ok(mask.contains(&true).then_some(TargetKey { combine, mask }))
}

/// `half` is 0 for colour and 1 for alpha.
fn blend(registers: &Registers, half: usize) -> Result<Blend, Fault> {
    let [source, target, equation] =
        [BLEND_SOURCE, BLEND_TARGET, BLEND_EQUATION].map(|method| registers[method].halves()[half]);
    let equation = match equation {
        0x8006 => Equation::Add,
        0x8007 => Equation::Min,
        0x8008 => Equation::Max,
        0x800a => Equation::Subtract,
        0x800b => Equation::ReverseSubtract,
        0xf005 => Equation::ReverseSubtractSigned,
        0xf006 | 0xf007 => Equation::AddSigned,
        _ => return invalid("blend equation", equation),
    };
    Ok(Blend { equation, source: factor(source)?, target: factor(target)? })
}

fn factor(number: u32) -> Result<Factor, Fault> {
    let weight = match number {
        0 | 1 => Weight::Zero,
        0x300 | 0x301 => Weight::Source,
        0x302 | 0x303 => Weight::SourceAlpha,
        0x304 | 0x305 => Weight::TargetAlpha,
        0x306 | 0x307 => Weight::Target,
        0x308 => Weight::SourceAlphaSaturate,
        0x8001 | 0x8002 => Weight::Constant,
        0x8003 | 0x8004 => Weight::ConstantAlpha,
        _ => return invalid("blend factor", number),
    };
    // The complements have odd numbers, except among the constant's.
    Ok(Factor { weight, complement: number.bit(0) != number.bit(15) })
}
