//! The translator as a [`Machine`].

use super::{
    V,
    held::{Held, UNHELD},
    numbers::{Floor, Number},
    site,
    translator::Translator,
};
use crate::{
    DEVICES, FaultKind, Reg, RegSet,
    context::{Context, Cpu},
    fpu::{HostMode, Operation},
    interpreter::Interpreter,
    semantics::{Address, Field, Machine, float::Sign, vector_float::VectorKind},
};
use cellrig_jit::{
    Ir,
    inkwell::values::{BasicValue, PointerValue},
    lanes::{Backend, Lane},
};
use std::mem::offset_of;

impl<'c> Translator<'c> {
    pub fn host_address(&mut self, at: Address<Ir<'c>>, size: usize) -> PointerValue<'c> {
        let known = self.state.bases.iter().find(|(base, _)| *base == at.base.raw).map(|&(_, pointer)| pointer);
        let pointer = known.unwrap_or_else(|| self.ir.offset(self.cpu.pointer, at.mirrored_base()));
        self.state.bases.extend(known.is_none().then_some((at.base.raw, pointer)));
        self.ir.field(pointer, (Cpu::TO_ORIGIN + at.mirrored_offset(size)) as usize)
    }

    /// Gets ready for an access, and returns its host address: the context's `stand_in` if the condition fails.
    fn reach(
        &mut self,
        condition: Option<V<'c, bool>>,
        at: Address<Ir<'c>>,
        size: usize,
        stand_in: usize,
    ) -> PointerValue<'c> {
        if !std::mem::replace(&mut self.current.has_accessed, true) && self.checks.devices && size == 4 {
            self.give_up_if(at.sum().cast::<u32>().ge(DEVICES));
        }
        self.flush_budget();
        let address = self.host_address(at, size);
        condition.map_or(address, |condition| {
            self.ir
                .select::<u64, 1>(condition.raw, [address.into(), self.cpu.field(stand_in).into()])
                .into_pointer_value()
        })
    }

    fn site(&self) -> u64 {
        site(self.current.pc, self.state.uncharged)
    }

    fn set_unheld(&mut self, register: Reg, value: V<'c, u64>) {
        self.commit();
        if register == Reg::SUMMARY {
            // Fields that were to take SO from the context must take it now.
            for field in RegSet::FIELDS.iter() {
                if let Some(held @ Held::Order(_, None)) = self.state.find(field) {
                    self.state.hold(field, Held::Plain(self.plain(held)));
                }
            }
        }
        self.cpu.store(register.offset(), value.raw);
    }
}

impl<'c> Machine for Translator<'c> {
    type Backend = Ir<'c>;

    fn backend(&self) -> Ir<'c> {
        self.ir
    }

    fn pc(&self) -> u32 {
        self.current.pc
    }

    fn now(&mut self) -> V<'c, u64> {
        let horizon = self.cpu.load::<u64, 1>(offset_of!(Context, horizon));
        horizon - self.budget().cast::<u64>() + u64::from(self.state.uncharged)
    }

    fn get(&mut self, register: Reg) -> V<'c, u64> {
        // An address that could fault must not depend on a compare of doubtful floats.
        if RegSet::FIELDS.contains(register) {
            self.settle_doubts();
        }
        let held = self.read(register);
        let value = self.plain(held);
        if register == Reg::SUMMARY {
            self.current.summary = Some(value);
        }
        self.ir.wrap(value)
    }

    fn set(&mut self, register: Reg, value: V<'c, u64>) {
        if UNHELD.contains(register) {
            return self.set_unheld(register, value);
        }
        let held = Held::Plain(value.raw);
        // A register that nobody could observe may have been spoilt in the context, though its value is held.
        if self.state.find(register) != Some(held) || !self.current.observable.contains(register) {
            self.state.write(register, held);
        }
    }

    fn get_bytes(&mut self, register: Reg) -> V<'c, u8, 16> {
        let held = self.read(register);
        self.ir.wrap(self.plain(held))
    }

    fn set_bytes(&mut self, register: Reg, value: V<'c, u8, 16>) {
        self.state.write(register, Held::Plain(value.raw));
    }

    fn field_bit(&mut self, field: Reg, index: u32) -> V<'c, bool> {
        match self.read(field) {
            Held::Order(order, _) if index < 3 => self.ir.wrap(order[index as usize]),
            Held::Plain(bits) => (self.ir.wrap::<u64, 1>(bits) & (8 >> index)).ne(0),
            held => self.field(held).expect("a condition field").bit(index),
        }
    }

    fn set_field(&mut self, field: Reg, value: Field<Ir<'c>>) {
        let held = match value {
            Field::Order(order, rest) if self.current.summary == Some(rest.raw) => {
                Held::Order(order.map(|bit| bit.raw), None)
            }
            Field::Order(..) => Held::Plain(value.packed().raw),
            Field::Bits(bits) => Held::Bits(bits.map(|bit| bit.raw)),
        };
        self.state.write(field, held);
    }

    fn load_if<T: Lane, const N: usize>(&mut self, condition: Option<V<'c, bool>>, at: Address<Ir<'c>>) -> V<'c, T, N> {
        let address = self.reach(condition, at, size_of::<[T; N]>(), offset_of!(Context, zeros));
        let value = self.ir.load::<T, N>(address);
        self.ir.mark(value.raw.as_instruction_value().expect("a load"), self.site());
        value
    }

    fn store_if<T: Lane, const N: usize>(
        &mut self,
        condition: Option<V<'c, bool>>,
        at: Address<Ir<'c>>,
        value: V<'c, T, N>,
    ) {
        let address = self.reach(condition, at, size_of::<[T; N]>(), offset_of!(Context, sink));
        self.commit();
        self.ir.mark(self.ir.store(address, value.raw), self.site());
    }

    fn fault_if(&mut self, condition: V<'c, bool>, _: FaultKind, _: V<'c, u64>) {
        self.give_up_if(condition);
    }

    fn natively(&mut self, _: impl FnOnce(&mut Interpreter)) {
        unreachable!("such an instruction is assisted as a whole");
    }

    fn float(&mut self, operation: Operation, target: Reg, operands: [Reg; 3]) {
        self.scalar_float(operation, target, operands);
    }

    fn compare_floats(&mut self, field: Reg, operands: [Reg; 2], _: bool) {
        self.compare_numbers(field, operands);
    }

    fn copy_float(&mut self, target: Reg, source: Reg, sign: Sign) {
        let held = match sign {
            Sign::Keep => self.read(source),
            _ => {
                let number = self.number(source);
                let raw = match number.single {
                    true => sign.apply(self.ir.wrap::<f32, 1>(number.raw)).raw,
                    false => sign.apply(self.ir.wrap::<f64, 1>(number.raw)).raw,
                };
                Held::Number(Number { raw, ..number })
            }
        };
        self.state.write(target, held);
    }

    fn select_float(&mut self, target: Reg, operands: [Reg; 3]) {
        self.select_number(target, operands);
    }

    fn load_single(&mut self, target: Reg, at: Address<Ir<'c>>) {
        let raw = self.load::<u32, 1>(at).bits::<f32, 1>().raw;
        self.state.write(target, Held::Number(Number { raw, single: true, floor: Floor::None }));
    }

    fn store_single(&mut self, source: Reg, at: Address<Ir<'c>>) {
        let bits = self.single_bits(source);
        self.store(at, bits);
    }

    fn use_vector_floats(&mut self) {
        self.need_mode(HostMode::VECTOR);
    }

    /// The host's mode does that to any product.
    fn flush_denormals(&mut self, value: V<'c, f32, 4>) -> V<'c, f32, 4> {
        value * 1.0
    }

    fn vector_float(&mut self, kind: VectorKind, operands: [V<'c, f32, 4>; 3]) -> V<'c, f32, 4> {
        self.vector_arithmetic(kind, operands)
    }
}
