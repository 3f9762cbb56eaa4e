//! Float arithmetic in optimized code: the host's own, wherever that is sure to be exact.
//!
//! Scalar operands are checked to be so far from zero that nothing can underflow. An overflow or an
//! invalid operation gives an infinity or a NaN, which spreads to whatever is computed from it, so only
//! the last result of a chain is tested. That leaves inexactness, which the host's flag gathers.

use super::{
    Raw, V,
    abi::scalar,
    held::Held,
    numbers::{Floor, Number},
    translator::Translator,
};
use crate::{
    Effects, Reg,
    context::Context,
    fpu::{COMPARED, HostMode, Kind, Operation},
    semantics::{Machine, vector_float::VectorKind},
};
use cellrig_jit::lanes::{Backend, Lane};
use std::mem::{offset_of, take};

/// Tests that are put off until something could not be undone.
#[derive(Default)]
pub struct Doubts<'c> {
    /// These must be finite.
    scalars: Vec<Number<'c>>,
    /// These must hold no NaN.
    vectors: Vec<Raw<'c>>,
    /// A lane of this is zero if a product was the least normal number, to which it may have been rounded up.
    from_least_normal: Option<V<'c, u32, 4>>,
}

/// A factor that is small if the form in which it was held has an exponent below `least`.
struct Suspect<'c> {
    factor: Number<'c>,
    held: Number<'c>,
    least: u64,
}

impl<'c> Translator<'c> {
    /// Makes sure that the host's float mode suits a kind of arithmetic.
    pub fn need_mode(&mut self, wanted: HostMode) {
        if self.state.mode != wanted {
            let (ir, present) = (self.ir, self.cpu.load::<u8, 1>(offset_of!(Context, host_mode)));
            ir.detour((present & wanted.0).eq(0), || {
                self.cpu.call_keeping("keeping_host_mode", &[ir.value(u32::from(wanted.0)).raw], &[]);
            });
            self.state.mode = wanted;
        }
    }

    pub fn settle_doubts(&mut self) {
        let Doubts { scalars, vectors, from_least_normal } = take(&mut self.doubts);
        let of = |single| scalars.iter().filter(move |number| number.single == single).map(|number| number.raw);
        let lanes = vectors.iter().map(|&vector| self.ir.wrap::<f32, 4>(vector)).map(|vector| vector.ne(vector));
        let lanes = lanes.chain(from_least_normal.map(|distance| distance.eq(0))).reduce(|a, b| a | b);
        let tests = [self.any_not_finite::<f32>(of(true)), self.any_not_finite::<f64>(of(false)), lanes.map(V::any)];
        tests.into_iter().flatten().for_each(|test| self.give_up_if(test));
    }

    /// Zero times a number is exactly zero, and otherwise a NaN.
    fn any_not_finite<T: Lane>(&self, mut numbers: impl Iterator<Item = Raw<'c>>) -> Option<V<'c, bool>> {
        let (zero, first) = (T::from_integer(0), self.ir.wrap::<T, 1>(numbers.next()?));
        let sum = numbers.fold(first * zero, |sum, number| self.ir.wrap::<T, 1>(number).mul_add(zero, sum));
        Some(sum.ne(sum))
    }

    pub fn scalar_float(&mut self, operation: Operation, target: Reg, registers: [Reg; 3]) {
        let Operation { kind, single } = operation;
        if matches!(kind, Kind::Reciprocal | Kind::ReciprocalSqrt) {
            return self.assist(&Effects::of(self.current.word, self.current.pc));
        }
        self.need_mode(HostMode::SCALAR);
        let (result, operands, narrow) = match (kind, kind.integer_result()) {
            (Kind::FromLong, _) => {
                let long = self.read(registers[1]);
                let long = self.ir.wrap::<i64, 1>(self.plain(long));
                let number = Number { raw: long.cast::<f64>().raw, single: false, floor: Floor::Factor };
                (Held::Number(number), [long.raw; 3], false)
            }
            (_, Some((bits, truncates))) => {
                let operand = self.operand(registers[1], false, Floor::Normal).raw;
                (Held::Plain(self.integer(self.ir.wrap(operand), bits, truncates)), [operand; 3], false)
            }
            _ => {
                let (result, operands) = self.arithmetic(operation, registers);
                (Held::Number(result), operands, single && kind != Kind::Round)
            }
        };
        kind.operands().for_each(|index| self.state.write(Reg::last_operand(index), Held::Plain(operands[index])));
        self.state.write(Reg::LAST_OPERATION, Held::Plain(self.ir.value(operation.record(narrow)).raw));
        self.state.write(Reg::LAST_COMPARE, Held::Plain(self.ir.value(0u64).raw));
        self.state.write(target, result);
    }

    fn integer(&mut self, operand: V<'c, f64>, bits: u32, truncates: bool) -> Raw<'c> {
        let (ir, double) = (self.ir, scalar::<f64>(self.ir));
        self.give_up_if(!operand.abs().lt((1u64 << (bits - 1)) as f64 - 1.0));
        let whole = if truncates { operand.raw } else { ir.constrained("rint", &[double], &[operand.raw]) };
        ir.constrained("fptosi", &[scalar::<i64>(ir), double], &[whole])
    }

    /// Returns the result and the operands.
    fn arithmetic(&mut self, Operation { kind, single }: Operation, registers: [Reg; 3]) -> (Number<'c>, [Raw<'c>; 3]) {
        self.checkpoint();
        let (mut operands, mut small_factors) = ([None; 3], Vec::new());
        // See `Needs::differenced`. An operand that has been tested as an addend is not tested again.
        let coarsens = !self.current.differenced.is_empty()
            && self.current.differenced.iter().all(|register| self.number(register).floor != Floor::Addend);
        for index in kind.operands() {
            let floor = match kind {
                Kind::Div | Kind::Sqrt | Kind::Round => Floor::Normal,
                _ if kind.multiplies() && index != 1 => Floor::None,
                _ if coarsens => Floor::Factor,
                _ => Floor::Addend,
            };
            // The result inherits a doubt about any operand but a divisor.
            let held = self.number(registers[index]).raw;
            self.doubts.scalars.retain(|doubt| doubt.raw != held || (kind, index) == (Kind::Div, 1));
            operands[index] = Some(match floor {
                Floor::None => self.factor(registers[index], single, &mut small_factors),
                _ => self.operand(registers[index], single && kind != Kind::Round, floor),
            });
        }
        let any = operands.into_iter().flatten().next().expect("every operation has an operand");
        let stays_coarse = matches!(kind, Kind::Add | Kind::Sub)
            && operands.iter().flatten().all(|operand| operand.floor == Floor::Factor);
        let (ir, operands) = (self.ir, operands.map(|operand| operand.unwrap_or(any).raw));
        let raw = match kind {
            Kind::Round => {
                self.give_up_if(self.is_below(any, Floor::Addend.exponent_to_narrow()));
                ir.wrap::<f64, 1>(any.raw).cast::<f32>().raw
            }
            _ if single => kind.compute(operands.map(|operand| ir.wrap::<f32, 1>(operand))).raw,
            _ => kind.compute(operands.map(|operand| ir.wrap::<f64, 1>(operand))).raw,
        };
        let mut result = Number { raw, single, floor: if stays_coarse { Floor::Factor } else { Floor::Addend } };
        if kind == Kind::Div {
            // A quotient's size is known only afterwards, and zero may be an underflow.
            let [is_zero, dividend_is_zero] = [raw, operands[0]].map(|number| self.is_zero(number, single));
            self.give_up_if(is_zero & !dividend_is_zero);
            result = self.with_floor(Number { floor: Floor::None, ..result }, Floor::Addend);
        }
        self.check_product(result, [operands[0], operands[2]], &small_factors);
        self.doubts.scalars.push(result);
        (result, operands)
    }

    /// A factor. If it may be too small for [`Floor::Factor`], it is listed.
    fn factor(&mut self, register: Reg, single: bool, small: &mut Vec<Suspect<'c>>) -> Number<'c> {
        let held = self.number(register);
        let number = self.operand(register, single, Floor::None);
        if number.floor < Floor::Factor && small.iter().all(|listed| listed.factor.raw != number.raw) {
            // A double's bits are at hand already, while the single's would have to be fetched.
            let least =
                if held.single == single { Floor::Factor.exponent(single) } else { Floor::Factor.exponent_to_narrow() };
            small.push(Suspect { factor: number, held, least });
            self.state.hold(register, Held::Number(Number { floor: number.floor.max(Floor::Normal), ..number }));
        }
        number
    }

    /// With a small factor, a product is still right if it is far from underflow or the other factor is zero.
    fn check_product(&mut self, result: Number<'c>, factors: [Raw<'c>; 2], small: &[Suspect<'c>]) {
        if small.is_empty() {
            return;
        }
        let (ir, aside) = (self.ir, self.ir.block());
        small.iter().for_each(|suspect| ir.rarely(self.is_below(suspect.held, suspect.least), aside));
        let after = ir.current_block();
        ir.enter(aside);
        let [a, c, product] = [factors[0], factors[1], result.raw].map(|number| self.is_zero(number, result.single));
        let tiny = self.is_below(result, Floor::Addend.exponent(result.single)) | (product & !a & !c);
        let unsure = small.iter().map(|suspect| suspect.factor).filter(|factor| factor.floor == Floor::None);
        let wrong = unsure.fold(tiny, |wrong, factor| wrong | self.is_below(factor, 1));
        ir.branch(wrong, self.checkpoint(), after);
        ir.enter(after);
    }

    fn zero(&self, single: bool) -> Raw<'c> {
        if single { self.ir.value(0f32).raw } else { self.ir.value(0f64).raw }
    }

    fn is_zero(&self, number: Raw<'c>, single: bool) -> V<'c, bool> {
        self.ir.wrap::<f64, 1>(number).eq(self.ir.wrap(self.zero(single)))
    }

    pub fn compare_numbers(&mut self, field: Reg, registers: [Reg; 2]) {
        let single = registers.iter().all(|&register| self.number(register).single);
        // A NaN that is under doubt is found before anything can depend on the field.
        let may_be_nan = registers.map(|register| self.number(register).floor == Floor::None);
        let operands = registers.map(|register| self.operand(register, single, Floor::Normal));
        let tests = operands.iter().zip(may_be_nan).filter(|&(_, may)| may).map(|(&number, _)| self.is_nan(number));
        if let Some(unordered) = tests.reduce(|a, b| a | b) {
            self.give_up_if(unordered);
        }
        let [a, b] = operands.map(|operand| self.ir.wrap::<f64, 1>(operand.raw));
        let order = [a.lt(b).raw, a.gt(b).raw, a.eq(b).raw];
        self.state.write(field, Held::Order(order, Some(0)));
        self.state.write(Reg::LAST_COMPARE, Held::Order(order, Some(COMPARED)));
    }

    pub fn select_number(&mut self, target: Reg, [test, yes, no]: [Reg; 3]) {
        let (ir, test) = (self.ir, self.number(test));
        let test = ir.wrap::<f64, 1>(self.with_floor(test, Floor::Normal).raw).ge(ir.wrap(self.zero(test.single)));
        let [yes, no] = [yes, no].map(|register| self.number(register));
        let choose = |arms| ir.select::<f64, 1>(test.raw, arms);
        let held = match yes.single == no.single {
            true => Held::Number(Number { raw: choose([yes.raw, no.raw]), floor: yes.floor.min(no.floor), ..yes }),
            false => Held::Plain(choose([yes, no].map(|arm| self.double_bits(arm).raw))),
        };
        self.state.write(target, held);
    }

    /// The host flushes denormals as NJ says, so only NaNs and one corner of underflow are left to doubt.
    pub fn vector_arithmetic(&mut self, kind: VectorKind, operands: [V<'c, f32, 4>; 3]) -> V<'c, f32, 4> {
        self.checkpoint();
        let (result, doubts) = (kind.plainly(operands), &mut self.doubts);
        doubts.vectors.retain(|&doubt| operands.iter().all(|operand| operand.raw != doubt));
        if matches!(kind, VectorKind::Max | VectorKind::Min) {
            // These neither pass a NaN on nor flush a denormal.
            doubts.vectors.extend([operands[0].raw, operands[1].raw]);
            return self.flush_denormals(result);
        }
        if kind.multiplies() {
            let distance = (result.bits::<u32, 4>() & 0x7fff_ffff) ^ f32::MIN_POSITIVE.to_bits();
            doubts.from_least_normal = Some(doubts.from_least_normal.map_or(distance, |least| least.min(distance)));
        }
        doubts.vectors.push(result.raw);
        result
    }
}
