//! The back end that builds LLVM instructions. It steers around everything that LLVM leaves undefined.

use super::{Backend, Binary, Class, Lane, Relation, Shape, Unary};
use crate::{Ir, Level, ir::built};
use inkwell::{
    FloatPredicate, IntPredicate,
    attributes::AttributeLoc,
    types::{BasicTypeEnum, VectorType},
    values::{BasicMetadataValueEnum, BasicValue, BasicValueEnum as Raw, InstructionOpcode as Opcode},
};

impl<'c> Backend for Ir<'c> {
    type Raw<T: Lane, const N: usize> = Raw<'c>;

    fn constant<T: Lane, const N: usize>(self, lanes: [T; N]) -> Raw<'c> {
        self.constant_of(Shape::of::<T, N>(), &lanes.map(T::to_bits))
    }

    fn unary<T: Lane, const N: usize>(self, op: Unary, a: Raw<'c>) -> Raw<'c> {
        self.unary_of(Shape::of::<T, N>(), op, a)
    }

    fn binary<T: Lane, const N: usize>(self, op: Binary, [a, b]: [Raw<'c>; 2]) -> Raw<'c> {
        self.binary_of(Shape::of::<T, N>(), op, a, b)
    }

    fn mul_add<T: Lane, const N: usize>(self, operands: [Raw<'c>; 3]) -> Raw<'c> {
        let result = self.strictly("fma", &operands).unwrap_or_else(|| self.like_first("llvm.fma", &operands));
        // LLVM would fold a negation of it into `fnmadd`, which negates before it rounds. That gives the
        // wrong zero, and rounds the wrong way in the directed modes.
        if cfg!(target_arch = "aarch64") { self.like_first("llvm.arithmetic.fence", &[result]) } else { result }
    }

    fn compare<T: Lane, const N: usize>(self, is: Relation, [a, b]: [Raw<'c>; 2]) -> Raw<'c> {
        self.compare_of(T::CLASS, is, a, b)
    }

    fn select<T: Lane, const N: usize>(self, test: Raw<'c>, [yes, no]: [Raw<'c>; 2]) -> Raw<'c> {
        self.choose(test, yes, no)
    }

    fn cast<T: Lane, U: Lane, const N: usize>(self, a: Raw<'c>) -> Raw<'c> {
        self.cast_of(Shape::of::<T, N>(), Shape::of::<U, N>(), a)
    }

    fn bits<T: Lane, const N: usize, U: Lane, const M: usize>(self, a: Raw<'c>) -> Raw<'c> {
        // Looking through an earlier cast lets callers recognise a value that they have seen.
        let cast = a.as_instruction_value().filter(|instruction| instruction.get_opcode() == Opcode::BitCast);
        let source = cast.and_then(|cast| cast.get_operand(0)?.value()).unwrap_or(a);
        built(self.builder().build_bit_cast(source, self.type_of(Shape::of::<U, M>()), ""))
    }

    fn shuffle<T: Lane, const N: usize, const M: usize>(self, [a, b]: [Raw<'c>; 2], picks: [usize; M]) -> Raw<'c> {
        self.shuffle_of(Shape::of::<T, N>(), a, b, &picks.map(|pick| pick as u128))
    }

    fn lookup(self, table: Raw<'c>, indices: Raw<'c>) -> Raw<'c> {
        let indices = self.wrap::<u8, 16>(indices);
        if cfg!(target_arch = "aarch64") {
            return self.like_first("llvm.aarch64.neon.tbl1", &[table, (indices & 0x8f).raw]);
        }
        self.intrinsic("llvm.x86.ssse3.pshuf.b.128", &[], &[table, indices.raw])
    }

    fn any<const N: usize>(self, a: Raw<'c>) -> Raw<'c> {
        if N == 1 { a } else { self.like_first("llvm.vector.reduce.or", &[a]) }
    }
}

impl<'c> Ir<'c> {
    /// Calls an intrinsic that is overloaded on the type of its first operand.
    fn like_first(self, name: &str, operands: &[Raw<'c>]) -> Raw<'c> {
        self.intrinsic(name, &[operands[0].get_type()], operands)
    }

    /// The operation `name` as [`observe_floats`](Self::observe_floats) wants it, if that was called.
    fn strictly(self, name: &str, operands: &[Raw<'c>]) -> Option<Raw<'c>> {
        self.0.strict_floats.get().then(|| self.constrained(name, &[operands[0].get_type()], operands))
    }

    /// Calls `llvm.experimental.constrained.NAME`, overloaded on `types`.
    pub fn constrained(self, name: &str, types: &[BasicTypeEnum<'c>], operands: &[Raw<'c>]) -> Raw<'c> {
        let notes = ["round.dynamic", "fpexcept.strict"].map(|note| self.context().metadata_string(note).into());
        let notes = &notes[usize::from(name == "fptosi")..];
        let operands: Vec<BasicMetadataValueEnum> = operands.iter().map(|&operand| operand.into()).collect();
        let call =
            self.intrinsic_with(&format!("llvm.experimental.constrained.{name}"), types, &[&operands, notes].concat());
        call.add_attribute(AttributeLoc::Function, self.attribute("strictfp", 0));
        call.try_as_basic_value().unwrap_basic()
    }

    fn constant_of(self, shape: Shape, lanes: &[u128]) -> Raw<'c> {
        let lane = |&bits: &u128| -> Raw<'c> {
            let integer = self.type_of(Shape { class: Class::Unsigned, lanes: 1, ..shape }).into_int_type();
            let integer = match shape.bits {
                128 => integer.const_int_arbitrary_precision(&[bits as u64, (bits >> 64) as u64]),
                width => integer.const_int(bits as u64 & (u64::MAX >> (64 - width)), false),
            };
            match shape.class {
                Class::Float => {
                    built(self.builder().build_bit_cast(integer, self.type_of(Shape { lanes: 1, ..shape }), ""))
                }
                _ => integer.into(),
            }
        };
        match lanes {
            [only] => lane(only),
            _ => VectorType::const_vector(&lanes.iter().map(lane).collect::<Vec<_>>()).into(),
        }
    }

    fn filled(self, shape: Shape, bits: u128) -> Raw<'c> {
        self.constant_of(shape, &[bits; 64][..shape.lanes])
    }

    fn binop(self, opcode: Opcode, a: Raw<'c>, b: Raw<'c>) -> Raw<'c> {
        built(self.builder().build_binop(opcode, a, b, ""))
    }

    fn choose(self, test: Raw<'c>, yes: Raw<'c>, no: Raw<'c>) -> Raw<'c> {
        built(match test {
            Raw::VectorValue(test) => self.builder().build_select(test, yes, no, ""),
            _ => self.builder().build_select(test.into_int_value(), yes, no, ""),
        })
    }

    fn unary_of(self, shape: Shape, op: Unary, a: Raw<'c>) -> Raw<'c> {
        let name = match (op, a) {
            (Unary::Not, _) => return self.binop(Opcode::Xor, a, self.filled(shape, u128::MAX)),
            (Unary::Negate, _) if shape.class != Class::Float => {
                return self.binop(Opcode::Sub, self.filled(shape, 0), a);
            }
            (Unary::Negate, Raw::VectorValue(a)) => return built(self.builder().build_float_neg(a, "")).into(),
            (Unary::Negate, _) => return built(self.builder().build_float_neg(a.into_float_value(), "")).into(),
            (Unary::LeadingZeros, _) => return self.like_first("llvm.ctlz", &[a, self.constant([false])]),
            (Unary::CountOnes, _) => "llvm.ctpop",
            (Unary::SwapBytes, _) => "llvm.bswap",
            (Unary::Abs, _) => "llvm.fabs",
            (Unary::Sqrt, _) => {
                return self.strictly("sqrt", &[a]).unwrap_or_else(|| self.like_first("llvm.sqrt", &[a]));
            }
            (Unary::Floor, _) => "llvm.floor",
            (Unary::Ceil, _) => "llvm.ceil",
            (Unary::Trunc, _) => "llvm.trunc",
            (Unary::RoundTiesEven, _) => "llvm.roundeven",
        };
        self.like_first(name, &[a])
    }

    fn binary_of(self, shape: Shape, op: Binary, a: Raw<'c>, b: Raw<'c>) -> Raw<'c> {
        let (signed, float) = (shape.class == Class::Signed, shape.class == Class::Float);
        let count = || self.binop(Opcode::And, b, self.filled(shape, (shape.bits - 1).into()));
        let by_sign = |names: [&str; 2]| self.like_first(names[usize::from(signed)], &[a, b]);
        let of_floats = |name, opcode| self.strictly(name, &[a, b]).unwrap_or_else(|| self.binop(opcode, a, b));
        if is_identity(op, b) || a == b && matches!(op, Binary::And | Binary::Or) {
            return a;
        }
        match op {
            Binary::Add if float => of_floats("fadd", Opcode::FAdd),
            Binary::Sub if float => of_floats("fsub", Opcode::FSub),
            Binary::Mul if float => of_floats("fmul", Opcode::FMul),
            Binary::Div if float => of_floats("fdiv", Opcode::FDiv),
            Binary::Add => self.binop(Opcode::Add, a, b),
            Binary::Sub => self.binop(Opcode::Sub, a, b),
            Binary::Mul => self.binop(Opcode::Mul, a, b),
            Binary::Div => self.divide(shape, a, b),
            Binary::And => self.binop(Opcode::And, a, b),
            Binary::Or => self.binop(Opcode::Or, a, b),
            Binary::Xor => self.binop(Opcode::Xor, a, b),
            Binary::ShiftLeft => self.binop(Opcode::Shl, a, count()),
            Binary::ShiftRight => self.binop(if signed { Opcode::AShr } else { Opcode::LShr }, a, count()),
            // The quick instruction selector has no rotate, and leaving it is dearer than two shifts.
            Binary::RotateLeft if self.level() == Level::Baseline => {
                let unsigned = Shape { class: Class::Unsigned, ..shape };
                let right = self.binary_of(unsigned, Binary::ShiftRight, a, self.unary_of(shape, Unary::Negate, b));
                self.binop(Opcode::Or, self.binop(Opcode::Shl, a, count()), right)
            }
            Binary::RotateLeft => self.like_first("llvm.fshl", &[a, a, b]),
            Binary::Min if float => self.choose(self.compare_of(shape.class, Relation::Less, a, b), a, b),
            Binary::Max if float => self.choose(self.compare_of(shape.class, Relation::Less, b, a), a, b),
            Binary::Min => by_sign(["llvm.umin", "llvm.smin"]),
            Binary::Max => by_sign(["llvm.umax", "llvm.smax"]),
            Binary::SaturatingAdd => by_sign(["llvm.uadd.sat", "llvm.sadd.sat"]),
            Binary::SaturatingSub => by_sign(["llvm.usub.sat", "llvm.ssub.sat"]),
        }
    }

    fn divide(self, shape: Shape, a: Raw<'c>, b: Raw<'c>) -> Raw<'c> {
        let is = |value, bits| self.compare_of(shape.class, Relation::Equal, value, self.filled(shape, bits));
        let (mut undefined, mut opcode) = (is(b, 0), Opcode::UDiv);
        if shape.class == Class::Signed {
            let overflow = self.binop(Opcode::And, is(a, 1 << (shape.bits - 1)), is(b, u128::MAX));
            (undefined, opcode) = (self.binop(Opcode::Or, undefined, overflow), Opcode::SDiv);
        }
        let quotient = self.binop(opcode, a, self.choose(undefined, self.filled(shape, 1), b));
        self.choose(undefined, self.filled(shape, 0), quotient)
    }

    fn compare_of(self, class: Class, is: Relation, a: Raw<'c>, b: Raw<'c>) -> Raw<'c> {
        let (unsigned, signed, float) = match is {
            Relation::Equal => (IntPredicate::EQ, IntPredicate::EQ, FloatPredicate::OEQ),
            Relation::NotEqual => (IntPredicate::NE, IntPredicate::NE, FloatPredicate::UNE),
            Relation::Less => (IntPredicate::ULT, IntPredicate::SLT, FloatPredicate::OLT),
            Relation::LessOrEqual => (IntPredicate::ULE, IntPredicate::SLE, FloatPredicate::OLE),
        };
        let (builder, integer) = (self.builder(), if class == Class::Signed { signed } else { unsigned });
        match (a, b) {
            (Raw::IntValue(a), Raw::IntValue(b)) => built(builder.build_int_compare(integer, a, b, "")).into(),
            (Raw::FloatValue(a), Raw::FloatValue(b)) => built(builder.build_float_compare(float, a, b, "")).into(),
            _ if class == Class::Float => {
                built(builder.build_float_compare(float, a.into_vector_value(), b.into_vector_value(), "")).into()
            }
            _ => built(builder.build_int_compare(integer, a.into_vector_value(), b.into_vector_value(), "")).into(),
        }
    }

    fn cast_of(self, from: Shape, to: Shape, a: Raw<'c>) -> Raw<'c> {
        let saturating = |name| self.intrinsic(name, &[self.type_of(to), a.get_type()], &[a]);
        let opcode = match (from.class, to.class) {
            (Class::Float, Class::Signed | Class::Unsigned) if from.lanes > 1 => return self.saturate(from, to, a),
            (Class::Float, Class::Signed) => return saturating("llvm.fptosi.sat"),
            (Class::Float, Class::Unsigned) => return saturating("llvm.fptoui.sat"),
            (Class::Signed, Class::Float) => Opcode::SIToFP,
            (Class::Unsigned, Class::Float) => Opcode::UIToFP,
            _ if from.bits == to.bits => return a,
            (Class::Float, _) if from.bits < to.bits => Opcode::FPExt,
            (Class::Float, _) => Opcode::FPTrunc,
            _ if from.bits > to.bits => Opcode::Trunc,
            (Class::Signed, _) => Opcode::SExt,
            (Class::Unsigned, _) => Opcode::ZExt,
        };
        let rounds = [(Opcode::SIToFP, "sitofp"), (Opcode::UIToFP, "uitofp"), (Opcode::FPTrunc, "fptrunc")];
        match rounds.into_iter().find(|&(rounding, _)| rounding == opcode && self.0.strict_floats.get()) {
            Some((_, name)) => self.constrained(name, &[self.type_of(to), a.get_type()], &[a]),
            None => built(self.builder().build_cast(opcode, a, self.type_of(to), "")),
        }
    }

    /// Floats to integers. LLVM's own saturating conversion takes a vector apart lane by lane.
    fn saturate(self, from: Shape, to: Shape, a: Raw<'c>) -> Raw<'c> {
        let signed = to.class == Class::Signed;
        let (end, opcode) =
            if signed { (1i128 << (to.bits - 1), Opcode::FPToSI) } else { (1 << to.bits, Opcode::FPToUI) };
        let least = if signed { -end } else { 0 };
        let float = |number: i128| match from.bits {
            32 => self.filled(from, (number as f32).to_bits().into()),
            _ => self.filled(from, (number as f64).to_bits().into()),
        };
        let exceptions = [
            (Relation::LessOrEqual, a, float(least), least),
            (Relation::LessOrEqual, float(end), a, end - 1),
            (Relation::NotEqual, a, a, 0),
        ];
        let plain = built(self.builder().build_cast(opcode, a, self.type_of(to), ""));
        exceptions.into_iter().fold(plain, |result, (is, left, right, instead)| {
            self.choose(self.compare_of(Class::Float, is, left, right), self.filled(to, instead as u128), result)
        })
    }

    fn shuffle_of(self, shape: Shape, a: Raw<'c>, b: Raw<'c>, picks: &[u128]) -> Raw<'c> {
        let (builder, index) = (self.builder(), |lane: usize| self.constant([lane as u32]).into_int_value());
        match (shape.lanes, picks) {
            (1, &[pick]) => [a, b][pick as usize],
            (lanes, &[pick]) => {
                let source = [a, b][pick as usize / lanes].into_vector_value();
                built(builder.build_extract_element(source, index(pick as usize % lanes), ""))
            }
            (1, _) => {
                let pair = Shape { lanes: 2, ..shape };
                let low =
                    built(builder.build_insert_element(self.filled(pair, 0).into_vector_value(), a, index(0), ""));
                let both = built(builder.build_insert_element(low, b, index(1), "")).into();
                self.shuffle_of(pair, both, both, picks)
            }
            _ => {
                let picks = self.constant_of(Shape { lanes: picks.len(), ..Shape::of::<u32, 1>() }, picks);
                let [a, b, picks] = [a, b, picks].map(Raw::into_vector_value);
                built(builder.build_shuffle_vector(a, b, picks, "")).into()
            }
        }
    }
}

/// Whether `a op b` is plainly `a`. The baseline level has no pass that would notice.
fn is_identity(op: Binary, b: Raw) -> bool {
    let Raw::IntValue(b) = b else { return false };
    match op {
        Binary::Mul | Binary::Div | Binary::Min | Binary::Max => false,
        Binary::And => b.get_sign_extended_constant() == Some(-1),
        _ => b.is_null(),
    }
}
