//! Where paths meet in optimized code: which registers stay in host registers, and in what form.
//! Any choice is correct, since every path can be made to keep any [`Contract`].

use super::{
    Raw,
    abi::PASSED,
    graph::Loop,
    held::{Held, State, UNHELD},
    needs::Needs,
    numbers::{Floor, Number},
    translator::Translator,
};
use crate::{Reg, RegSet, fpu::HostMode};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Plain,
    Number { single: bool, floor: Floor },
    Order(Option<u64>),
}

/// The state in which every path arrives at a block.
pub struct Contract<'c> {
    /// Registers whose values depend on the path.
    carried: Vec<(Reg, Form)>,
    /// All the rest, but for the budget's value.
    common: State<'c>,
}

impl<'c> Contract<'c> {
    /// For the start of a loop, before the paths that come back to it are known.
    pub fn of_loop(body: Loop, entering: &State, needs: Needs, may_give_up: bool) -> Self {
        // After a call all of them must be loaded again, which pays only if they are then used.
        let wanted = if body.calls { needs.surely_read } else { needs.read & (body.reads | body.writes) };
        let wanted = wanted - RegSet::FIELDS - UNHELD;
        let mut singles = needs.singles | (body.floats.singles - body.floats.doubles);
        for &(register, held) in &entering.held {
            if matches!(held, Held::Number(Number { single: true, .. })) && !body.floats.doubles.contains(register) {
                singles.insert(register);
            }
        }
        let singles = singles - needs.doubles;
        let form = |register: Reg| match register {
            _ if !register.is_float() || !may_give_up => Form::Plain,
            // Results are no more than addends, so a floor for factors suits only what does not change.
            _ if (needs.factors - body.writes).contains(register) => {
                Form::Number { single: singles.contains(register), floor: Floor::Factor }
            }
            _ if needs.operands.contains(register) => {
                Form::Number { single: singles.contains(register), floor: Floor::Addend }
            }
            _ if needs.compared.contains(register) => {
                Form::Number { single: singles.contains(register), floor: Floor::Normal }
            }
            _ if singles.contains(register) => Form::Number { single: true, floor: Floor::None },
            _ => Form::Plain,
        };
        let mode = match (body.floats.scalar, body.floats.vector, body.calls) {
            (true, false, false) => HostMode::SCALAR,
            (false, true, false) => HostMode::VECTOR,
            _ => HostMode::DEFAULT,
        };
        let dirty = if body.calls { wanted & (body.writes | RegSet::of(&PASSED)) } else { wanted & body.writes };
        Self {
            carried: wanted.iter().map(|register| (register, form(register))).collect(),
            common: State { dirty, budget_is_dirty: true, mode, ..State::default() },
        }
    }

    /// For a block that only these paths lead to.
    pub fn of_paths(states: &[&State<'c>], needs: Needs, may_give_up: bool) -> Self {
        let first = states[0];
        let mut common = State { uncharged: first.uncharged, ..State::default() };
        common.budget_is_dirty = states.iter().any(|state| state.budget_is_dirty || state.uncharged != first.uncharged);
        common.mode = if states.iter().all(|state| state.mode == first.mode) { first.mode } else { HostMode::DEFAULT };
        let (mut carried, mut anywhere) = (Vec::new(), RegSet::NONE);
        states.iter().flat_map(|state| &state.held).for_each(|&(register, _)| anywhere.insert(register));
        for register in (anywhere & needs.observable).iter() {
            let held: Vec<_> = states.iter().map(|state| state.find(register)).collect();
            let is_dirty = states.iter().any(|state| state.dirty.contains(register));
            let (is_read, is_surely_read) = (needs.read.contains(register), needs.surely_read.contains(register));
            match held[0] {
                Some(same) if held.iter().all(|&other| other == held[0]) => common.hold(register, same),
                _ if is_surely_read && !RegSet::FIELDS.contains(register) || is_read && !held.contains(&None) => {
                    let narrows = may_give_up && is_surely_read && (needs.singles - needs.doubles).contains(register);
                    carried.push((register, Form::of(&held, narrows)));
                }
                _ => continue,
            }
            if is_dirty {
                common.dirty.insert(register);
            }
        }
        Self { carried, common }
    }

    /// Makes the current path keep it, and returns the values that depend on the path.
    pub fn keep(&self, t: &mut Translator<'c>) -> Vec<Raw<'c>> {
        if self.common.mode != HostMode::DEFAULT {
            t.need_mode(self.common.mode);
        }
        let mut values: Vec<_> = self.carried.iter().flat_map(|&(register, form)| form.give(t, register)).collect();
        t.commit();
        t.flush(t.current.observable - self.common.dirty);
        t.charge_but(self.common.uncharged);
        values.push(t.budget().raw);
        values
    }

    /// The state at the block, from values in the order of [`keep`](Self::keep).
    pub fn state(&self, mut values: impl Iterator<Item = Raw<'c>>) -> State<'c> {
        let (mut state, mut next) = (self.common.clone(), || values.next().expect("as many as were given"));
        for &(register, form) in &self.carried {
            let held = match form {
                Form::Plain => Held::Plain(next()),
                Form::Number { single, floor } => Held::Number(Number { raw: next(), single, floor }),
                Form::Order(rest) => Held::Order([next(), next(), next()], rest),
            };
            state.hold(register, held);
        }
        State { budget: Some(next()), ..state }
    }
}

impl Form {
    /// The best form that all of these can take. With `narrows`, doubles may be taken to be singles.
    fn of(held: &[Option<Held>], narrows: bool) -> Self {
        let forms = held.iter().map(|held| match *held {
            Some(Held::Number(Number { single, floor, .. })) if single || !narrows => Self::Number { single, floor },
            Some(Held::Order(_, rest)) => Self::Order(rest),
            _ if narrows => Self::Number { single: true, floor: Floor::Addend },
            _ => Self::Plain,
        });
        let both = |a, b| match (a, b) {
            (Self::Number { single, floor }, Self::Number { single: other, floor: second }) if single == other => {
                Self::Number { single, floor: floor.min(second) }
            }
            _ if a == b => a,
            _ => Self::Plain,
        };
        forms.reduce(both).expect("a block has a path to it")
    }

    fn give<'c>(self, t: &mut Translator<'c>, register: Reg) -> Vec<Raw<'c>> {
        match (self, t.read(register)) {
            (Self::Order(_), Held::Order(order, _)) => order.into(),
            (Self::Number { single, floor }, _) => {
                let before = t.number(register);
                let number = t.operand(register, single, floor);
                if before.floor == Floor::None && number.floor != Floor::None && (before.single || !single) {
                    t.give_up_if(t.is_nan(number));
                }
                vec![number.raw]
            }
            (_, held) => vec![t.plain(held)],
        }
    }
}
