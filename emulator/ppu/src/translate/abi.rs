//! How compiled code reaches the context, Rust and other compiled code.
//!
//! An optimized function takes the context, its own guest address, the budget, the guest address that
//! its host caller expects it to return to, and [`PASSED`]. It saves no host register. If the guest does
//! return there, it returns the budget and [`RETURNED`]; the link register is then known.

use super::{Raw, V};
use crate::{
    Reg,
    context::{Context, Cpu},
    fpu,
    runtime::FROM_DISPATCHER,
};
use cellrig_jit::{
    Convention, Ir,
    inkwell::{
        types::{BasicTypeEnum, FunctionType},
        values::{CallSiteValue, PointerValue},
    },
    lanes::{Backend, Lane, Shape},
};
use std::mem::offset_of;

/// The function that a unit or a region exports.
pub const ENTRY: &str = "entry";
/// The prefix of imports that the glue provides.
pub const IN_GLUE: &str = "glue.";
/// The glue's functions that the context points to.
pub const GLUE: [&str; 3] = ["enter", "bridge", "pause"];

pub const PASSED: [Reg; 3] = [Reg::LR, Reg::gpr(1), Reg::gpr(3)];
pub const RETURNED: [Reg; 2] = [Reg::gpr(1), Reg::gpr(3)];

pub const PC: usize = offset_of!(Context, registers.pc);
pub const BUDGET: usize = offset_of!(Context, budget);

/// A [`Cpu`] in IR.
#[derive(Clone, Copy)]
pub struct CpuValue<'c> {
    ir: Ir<'c>,
    pub pointer: PointerValue<'c>,
}

impl<'c> CpuValue<'c> {
    /// Starts a function whose first parameter is the context, and returns the other parameters too.
    pub fn function(ir: Ir<'c>, name: &str, (signature, convention): Callee<'c>) -> (Self, Vec<Raw<'c>>) {
        let mut parameters = ir.function(name, signature, convention).get_params();
        (Self { ir, pointer: parameters.remove(0).into_pointer_value() }, parameters)
    }

    pub fn field(self, offset: usize) -> PointerValue<'c> {
        self.ir.field(self.pointer, offset.wrapping_sub(Cpu::BIAS))
    }

    pub fn load<T: Lane, const N: usize>(self, offset: usize) -> V<'c, T, N> {
        self.ir.load(self.field(offset))
    }

    pub fn load_pointer(self, offset: usize) -> PointerValue<'c> {
        self.ir.load_raw(self.ir.pointer_type(), self.field(offset)).into_pointer_value()
    }

    pub fn store(self, offset: usize, value: Raw<'c>) {
        self.ir.store(self.field(offset), value);
    }

    /// The place of a guest address in the table of optimized code.
    pub fn entry(self, pc: V<'c, u32>) -> PointerValue<'c> {
        self.ir.offset(self.load_pointer(offset_of!(Context, entries)), pc.cast::<u64>() << 1)
    }

    /// Calls a Rust function with the context and `arguments`.
    pub fn call_helper(self, name: &str, arguments: &[Raw<'c>]) {
        self.call_import(name, Convention::C, arguments, &[]);
    }

    /// Calls one of the glue's functions that keep the caller's host registers.
    pub fn call_keeping(self, name: &str, arguments: &[Raw<'c>], results: &[BasicTypeEnum<'c>]) -> Vec<Raw<'c>> {
        self.ir.results(self.call_import(&format!("{IN_GLUE}{name}"), Convention::PreserveAll, arguments, results))
    }

    fn call_import(
        self,
        name: &str,
        convention: Convention,
        arguments: &[Raw<'c>],
        results: &[BasicTypeEnum<'c>],
    ) -> CallSiteValue<'c> {
        let arguments = [&[self.pointer.into()], arguments].concat();
        let parameters: Vec<_> = arguments.iter().map(Raw::get_type).collect();
        self.ir.call(self.ir.declare(name, self.ir.signature(&parameters, results), convention), &arguments)
    }

    /// Calls an optimized function, with the arguments after the context.
    pub fn call_optimized(self, code: PointerValue<'c>, arguments: &[Raw<'c>]) -> CallSiteValue<'c> {
        self.ir.call_pointer(optimized_function(self.ir), code, &[&[self.pointer.into()], arguments].concat())
    }

    fn load_words(self, registers: &[Reg]) -> Vec<Raw<'c>> {
        registers.iter().map(|register| self.load::<u64, 1>(register.offset()).raw).collect()
    }

    fn store_words(self, registers: &[Reg], values: &[Raw<'c>]) {
        registers.iter().zip(values).for_each(|(register, &value)| self.store(register.offset(), value));
    }
}

pub type Callee<'c> = (FunctionType<'c>, Convention);

pub fn scalar<'c, T: Lane>(ir: Ir<'c>) -> BasicTypeEnum<'c> {
    ir.type_of(Shape::of::<T, 1>())
}

pub fn optimized_function(ir: Ir<'_>) -> Callee<'_> {
    let word = scalar::<u64>(ir);
    let parameters = [ir.pointer_type(), scalar::<u32>(ir), word, word, word, word, word];
    (ir.signature(&parameters, &[word; 3]), Convention::PreserveNone)
}

pub fn glue(ir: Ir) {
    let [enter_name, bridge_name, pause_name] = GLUE;
    enter(ir, enter_name);
    bridge(ir, bridge_name, false);
    bridge(ir, pause_name, true);
    keeping(ir, "slice_point", &[]);
    keeping(ir, "host_mode", &[scalar::<u32>(ir)]);
    let signature = ir.signature(&[ir.pointer_type(), scalar::<u32>(ir)], &[scalar::<u64>(ir)]);
    let (_, single) = CpuValue::function(ir, "widen", (signature, Convention::PreserveAll));
    ir.give(&[fpu::widen_any::<Ir>(ir.wrap(single[0])).raw]);
}

/// From the dispatcher into the optimized function that is its second argument.
fn enter(ir: Ir, name: &str) {
    let (cpu, code) = CpuValue::function(ir, name, (ir.signature(&[ir.pointer_type(); 2], &[]), Convention::C));
    let expected = ir.value(FROM_DISPATCHER);
    let leading = vec![cpu.load::<u32, 1>(PC).raw, cpu.load::<i64, 1>(BUDGET).raw, expected.raw];
    let results =
        ir.results(cpu.call_optimized(code[0].into_pointer_value(), &[leading, cpu.load_words(&PASSED)].concat()));
    cpu.store(BUDGET, results[0]);
    cpu.store_words(&RETURNED, &results[1..]);
    cpu.store(Reg::LR.offset(), expected.raw);
    cpu.store(PC, expected.cast::<u32>().raw);
    ir.give(&[]);
}

/// Stands in for an optimized function, and has a dispatcher do its work.
fn bridge(ir: Ir, name: &str, after_slice_point: bool) {
    let (cpu, parameters) = CpuValue::function(ir, name, optimized_function(ir));
    cpu.store(PC, parameters[0]);
    cpu.store(BUDGET, parameters[1]);
    cpu.store_words(&PASSED, &parameters[3..]);
    if after_slice_point {
        cpu.call_helper("slice_point", &[]);
    }
    cpu.call_helper("dispatch", &[parameters[2]]);
    ir.give(&[vec![cpu.load::<i64, 1>(BUDGET).raw], cpu.load_words(&RETURNED)].concat());
}

/// Wraps a Rust function so that its callers' usual paths need not spill anything for it.
fn keeping<'c>(ir: Ir<'c>, helper: &str, parameters: &[BasicTypeEnum<'c>]) {
    let signature = ir.signature(&[&[ir.pointer_type()], parameters].concat(), &[]);
    let (cpu, arguments) = CpuValue::function(ir, &format!("keeping_{helper}"), (signature, Convention::PreserveAll));
    cpu.call_helper(helper, &arguments);
    ir.give(&[]);
}
