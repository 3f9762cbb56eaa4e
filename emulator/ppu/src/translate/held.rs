//! The guest's state at a point in the IR: which registers are IR values, in what form, and which of
//! them the context lacks.

use super::{Raw, V, abi::BUDGET, numbers::Number, translator::Translator};
use crate::{Reg, RegSet, fpu::HostMode, semantics::Field};
use cellrig_jit::{Ir, inkwell::values::PointerValue, lanes::Backend};

/// Registers that are never held, so that the context always has them.
pub const UNHELD: RegSet = RegSet::of(&[Reg::SUMMARY, Reg::NON_JAVA, Reg::RESERVATION]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Held<'c> {
    /// As the context has it, or for an operand of the float record, the low part of that.
    Plain(Raw<'c>),
    Number(Number<'c>),
    /// A compare's LT, GT and EQ, and the bits to go with them: a constant, or else XER's SO as it is now.
    Order([Raw<'c>; 3], Option<u64>),
    Bits([Raw<'c>; 4]),
}

#[derive(Clone, Default)]
pub struct State<'c> {
    pub held: Vec<(Reg, Held<'c>)>,
    /// The held registers whose values the context lacks.
    pub dirty: RegSet,
    /// Guest addresses that have served as bases, each with its place in the host's memory.
    pub bases: Vec<(Raw<'c>, PointerValue<'c>)>,
    /// Instructions that have run and are not yet taken from the budget.
    pub uncharged: u32,
    pub budget: Option<Raw<'c>>,
    pub budget_is_dirty: bool,
    /// A kind of arithmetic that the host's float mode is known to suit.
    pub mode: HostMode,
}

impl<'c> State<'c> {
    pub fn find(&self, register: Reg) -> Option<Held<'c>> {
        self.held.iter().find(|(other, _)| *other == register).map(|&(_, held)| held)
    }

    /// Holds a register's present value, or another form of it.
    pub fn hold(&mut self, register: Reg, held: Held<'c>) {
        match self.held.iter_mut().find(|(other, _)| *other == register) {
            Some(entry) => entry.1 = held,
            None => self.held.push((register, held)),
        }
    }

    pub fn write(&mut self, register: Reg, held: Held<'c>) {
        self.hold(register, held);
        self.dirty.insert(register);
    }

    pub fn forget(&mut self, registers: RegSet) {
        self.held.retain(|&(register, _)| !registers.contains(register));
        self.dirty = self.dirty - registers;
    }
}

impl<'c> Translator<'c> {
    pub fn read(&mut self, register: Reg) -> Held<'c> {
        self.state.find(register).unwrap_or_else(|| {
            let held = Held::Plain(match register.is_vector() {
                true => self.cpu.load::<u8, 16>(register.offset()).raw,
                false => self.cpu.load::<u64, 1>(register.offset()).raw,
            });
            if !UNHELD.contains(register) {
                self.state.hold(register, held);
            }
            held
        })
    }

    /// A value as the context would have it.
    pub fn plain(&self, held: Held<'c>) -> Raw<'c> {
        match held {
            Held::Plain(value) => value,
            Held::Number(number) => self.double_bits(number).raw,
            _ => self.field(held).expect("only fields are left").packed().raw,
        }
    }

    pub fn field(&self, held: Held<'c>) -> Option<Field<Ir<'c>>> {
        let ir = self.ir;
        match held {
            Held::Order(order, rest) => {
                let rest = rest.map_or_else(|| self.cpu.load(Reg::SUMMARY.offset()), |bits| ir.value(bits));
                Some(Field::Order(order.map(|bit| ir.wrap(bit)), rest))
            }
            Held::Bits(bits) => Some(Field::Bits(bits.map(|bit| ir.wrap(bit)))),
            _ => None,
        }
    }

    /// Gives the context those of these registers that it lacks.
    pub fn flush(&mut self, registers: RegSet) {
        for register in (self.state.dirty & registers).iter() {
            let held = self.state.find(register).expect("a dirty register is held");
            self.cpu.store(register.offset(), self.plain(held));
        }
        self.state.dirty = self.state.dirty - registers;
    }

    /// The budget, before the uncharged instructions.
    pub fn budget(&mut self) -> V<'c, i64> {
        self.ir.wrap(*self.state.budget.get_or_insert_with(|| self.cpu.load::<i64, 1>(BUDGET).raw))
    }

    /// Changes the budget so that this many instructions are uncharged.
    pub fn charge_but(&mut self, uncharged: u32) {
        if self.state.uncharged != uncharged {
            let change = self.ir.value(i64::from(uncharged) - i64::from(self.state.uncharged));
            let [budget, change] = [self.budget(), change].map(|value| value.raw.into_int_value());
            // Knowing that it cannot overflow, LLVM tests its sign by the addition's own flags.
            let budget = self.ir.builder().build_int_nsw_add(budget, change, "").expect("a position");
            (self.state.budget, self.state.budget_is_dirty, self.state.uncharged) =
                (Some(budget.into()), true, uncharged);
        }
    }

    pub fn flush_budget(&mut self) {
        if std::mem::take(&mut self.state.budget_is_dirty) {
            let budget = self.budget();
            self.ir.store(self.cpu.field(BUDGET), budget.raw).set_volatile(true).expect("a store");
        }
    }
}
