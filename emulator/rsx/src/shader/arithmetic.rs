//! The result of each opcode.

use std::array::from_fn;

use super::{
    program::{Detail, Opcode, Operation},
    semantics::{Environment, SAMPLE_OPERANDS},
};
use crate::lanes::{Float, Int, Lanes, Op, math};

/// Gives component `.1` of source `.0`.
type Sources<'a, L> = &'a dyn Fn(usize, usize) -> Float<L>;

/// The components in the operation's mask, and perhaps others.
pub fn evaluate<L: Lanes>(
    operation: &Operation,
    source: Sources<L>,
    zero: Float<L>,
    environment: &dyn Environment<L>,
) -> [Option<Float<L>>; 4] {
    use Opcode::*;
    let [a, b, c] = [0, 1, 2].map(|index| move |component| source(index, component));
    let quiet = |value: Float<L>| value.map(Op::Quiet);
    // What is only moved or chosen keeps its bits. What is computed has its NaNs made the RSX's own.
    let copied = |result: &dyn Fn(usize) -> Float<L>| from_fn(|i| (operation.mask >> i & 1 != 0).then(|| result(i)));
    let each = |result: &dyn Fn(usize) -> Float<L>| copied(&|i| quiet(result(i)));
    let truth = |test: &dyn Fn(usize) -> Int<L>| copied(&|i| test(i).choose(1.0, 0.0));
    let all = |result: Float<L>| [Some(quiet(result)); 4];
    let packed = |word: Int<L>| [Some(Float(word.0)); 4];
    let four = |results: [Float<L>; 4]| each(&|i| results[i]);
    let dot = |x: usize, y: usize, length| {
        (1..length).fold(source(x, 0) * source(y, 0), |sum, i| sum + source(x, i) * source(y, i))
    };
    let root = |value: Float<L>| value.abs().map(Op::Sqrt);
    let one = || zero.constant(1.0);
    let bytes =
        |byte: &dyn Fn(usize) -> Int<L>| packed((1..4).fold(byte(0), |word, i| word | (byte(i) << (8 * i as u32))));
    let byte = |i: usize| (a(0).bits() >> (8 * i as u32)) & 0xff;
    let bump = |i: usize| a(i % 2) + b(0) * c(2 * (i % 2)) + b(1) * c(2 * (i % 2) + 1);
    let sample = |detail, operands: &[Float<L>]| {
        let operands: [L; SAMPLE_OPERANDS] = from_fn(|i| operands.get(i).unwrap_or(&zero).0);
        let texel = environment.sample(operation.unit.into(), detail, operands);
        each(&|i| if operation.expand { Float(texel[i]) * 2.0 - 1.0 } else { Float(texel[i]) })
    };
    let project = |coordinates: [Float<L>; 3]| {
        let scale = a(3).reciprocal();
        sample(Detail::Implicit, &coordinates.map(|coordinate| coordinate * scale))
    };
    match operation.opcode {
        Mov => copied(&a),
        Mul => each(&|i| a(i) * b(i)),
        Add => each(&|i| a(i) + b(i)),
        Mad => each(&|i| a(i) * b(i) + c(i)),
        Div => {
            let scale = b(0).reciprocal();
            each(&|i| a(i) * scale)
        }
        // Compilers write a square root as x / sqrt(x), so zero over zero is zero.
        Divsq => {
            let scale = root(b(0)).reciprocal();
            let divide = |value: Float<L>| value.equal(0.0).choose(value, value * scale);
            each(&|i| divide(a(i)))
        }
        Lrp => each(&|i| c(i).towards(b(i), a(i))),
        Min => each(&|i| Float(a(i).0.binary(Op::FloatMin, b(i).0))),
        Max => each(&|i| Float(a(i).0.binary(Op::FloatMax, b(i).0))),
        Frc => each(&|i| a(i).fraction()),
        Flr => each(&|i| a(i).floor()),
        Arr => each(&|i| (a(i) + 0.5).floor()),
        Ara => each(&|i| a(i % 2) + a(i % 2 + 2)),
        Ssg => copied(&|i| a(i).greater(0.0).choose(1.0, a(i).less(0.0).choose(-1.0, 0.0))),
        Dp2 => all(dot(0, 1, 2)),
        Dp2a => all(dot(0, 1, 2) + c(0)),
        Dp3 => all(dot(0, 1, 3)),
        Dp4 => all(dot(0, 1, 4)),
        Dph => all(dot(0, 1, 3) + b(3)),
        Dst => four([one(), a(1) * b(1), a(2), b(3)]),
        Nrm => four(math::normalize(from_fn(a))),
        Rfl => {
            let scale = dot(0, 1, 3) * 2.0 / dot(0, 0, 3);
            each(&|i| a(i) * scale - b(i))
        }
        Bem => each(&bump),
        Slt => truth(&|i| a(i).less(b(i))),
        Sge => truth(&|i| a(i).greater_equal(b(i))),
        Sle => truth(&|i| a(i).less_equal(b(i))),
        Sgt => truth(&|i| a(i).greater(b(i))),
        Sne => truth(&|i| !a(i).equal(b(i))),
        Seq => truth(&|i| a(i).equal(b(i))),
        Str => [Some(one()); 4],
        Sfl => [Some(zero); 4],
        Rcp => all(a(0).reciprocal()),
        Rcc => {
            let reciprocal = a(0).reciprocal();
            let magnitude = reciprocal.abs().clamp(5.42101e-20, 1.884467e19);
            all(a(0).bits().choose(-magnitude, magnitude))
        }
        Rsq => all(root(a(0)).reciprocal()),
        Ex2 => all(a(0).map(Op::Exp2)),
        Lg2 => all(a(0).map(Op::Log2)),
        Exp => four([a(0).floor().map(Op::Exp2), a(0).fraction(), a(0).map(Op::Exp2), one()]),
        Log => {
            let (exponent, mantissa) = math::split(a(0).abs());
            four([exponent, mantissa, a(0).abs().map(Op::Log2), one()])
        }
        Pow => all(math::power(a(0), b(0))),
        Sin => all(a(0).map(Op::Sin)),
        Cos => all(a(0).map(Op::Cos)),
        Lit => {
            let specular = math::power(a(1).at_least(0.0), a(3).clamp(-128.0, 128.0));
            four([one(), a(0).at_least(0.0), a(0).greater(0.0).choose(specular, 0.0), one()])
        }
        Lif => four([one(), a(1), a(1).greater(0.0).choose(a(3).map(Op::Exp2), 0.0), one()]),
        Ddx => each(&|i| a(i).slope_x()),
        Ddy => each(&|i| a(i).slope_y()),
        Pk2h => packed(math::half(a(0)) | (math::half(a(1)) << 16)),
        Up2h => each(&|i| a(0).map([Op::ReadLow, Op::ReadHigh][i % 2])),
        Pk2us => packed(a(0).to_unsigned(16) | (a(1).to_unsigned(16) << 16)),
        Up2us => copied(&|i| a(0).bits().unsigned_field(16 * (i as u32 % 2), 16)),
        Pk4b => bytes(&|i| (a(i) * 127.0).clamp(-128.0, 127.0).round() + 128),
        Up4b => copied(&|i| (byte(i) - 128).to_float() / 127.0),
        Pk4ub => bytes(&|i| a(i).to_unsigned(8)),
        Up4ub => copied(&|i| byte(i).to_float() / 255.0),
        Pkg => bytes(&|i| math::srgb_from_linear(a(i)).to_unsigned(8)),
        Upg => copied(&|i| math::linear_from_srgb(byte(i).to_float() / 255.0)),
        Tex => sample(Detail::Implicit, &[a(0), a(1), a(2)]),
        Txp => project([a(0), a(1), a(2)]),
        Txb => sample(Detail::Biased, &[a(0), a(1), a(2), b(0)]),
        Txl => sample(Detail::Explicit, &[a(0), a(1), a(2), b(0)]),
        Txd => sample(Detail::Gradients, &from_fn::<_, SAMPLE_OPERANDS, _>(|i| source(i / 3, i % 3))),
        Texbem => sample(Detail::Implicit, &[bump(0), bump(1), a(2)]),
        Txpbem => project([bump(0), bump(1), a(2)]),
    }
}
