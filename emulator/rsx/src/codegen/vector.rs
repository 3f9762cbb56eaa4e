//! Lanes as LLVM vectors.

use cellrig_jit::{
    Ir,
    inkwell::values::{BasicValueEnum, PhiValue},
    lanes::{Backend, Shape, Value},
};
use std::array::from_fn;

use crate::lanes::{LANES, Lanes, Op, Words, math, primitive};

pub const BUILT: &str = "the builder has a position and well-typed operands";

#[derive(Clone, Copy)]
pub struct Vector<'c>(pub Words<Ir<'c>>);

impl<'c> Vector<'c> {
    pub fn splat(ir: Ir<'c>, bits: u32) -> Self {
        Self(ir.lanes([bits; LANES]))
    }

    /// The lanes of a mask.
    pub fn truths(self) -> Value<Ir<'c>, bool, LANES> {
        self.0.bits::<i32, LANES>().lt(0)
    }

    pub fn from_phi(ir: Ir<'c>, phi: PhiValue<'c>) -> Self {
        Self(ir.wrap(phi.as_basic_value()))
    }
}

impl Lanes for Vector<'_> {
    fn constant(self, bits: u32) -> Self {
        Self::splat(self.0.backend, bits)
    }

    #[inline(never)]
    fn apply(op: Op, a: Self, b: Self, c: Self) -> Self {
        let (ir, builder) = (a.0.backend, a.0.backend.builder());
        let (floats, integers) = (ir.type_of(Shape::of::<f32, LANES>()), ir.type_of(Shape::of::<i32, LANES>()));
        let halves = ir.context().f16_type().vec_type(LANES as u32);
        match op {
            Op::Round => {
                Self(ir.wrap(ir.intrinsic("llvm.lrint", &[integers, floats], &[a.0.bits::<f32, LANES>().raw])))
            }
            Op::ToHalf if cellrig_jit::host_has("f16c") => {
                const TOWARDS_ZERO: u32 = 3;
                let [low, high]: [Value<_, u16, 8>; 2] = [0, 8].map(|first| {
                    let floats = a.0.shuffle::<8>(a.0, from_fn(|lane| first + lane)).bits::<f32, 8>();
                    ir.wrap(ir.intrinsic("llvm.x86.vcvtps2ph.256", &[], &[floats.raw, ir.value(TOWARDS_ZERO).raw]))
                });
                Self(low.shuffle::<LANES>(high, from_fn(|lane| lane)).cast())
            }
            Op::FromHalf => {
                let narrow = builder.build_bit_cast(a.0.cast::<u16>().raw, halves, "").expect(BUILT);
                let wide =
                    builder.build_float_ext(narrow.into_vector_value(), floats.into_vector_type(), "").expect(BUILT);
                Self(ir.wrap::<f32, LANES>(BasicValueEnum::from(wide)).bits())
            }
            _ => primitive(op, [a.0, b.0, c.0]).map_or_else(|| math::expand(op, a, b), Self),
        }
    }
}
