//! A module under construction: functions, blocks, memory and calls. Arithmetic is in [`crate::lanes`].

use crate::{
    Level,
    host::HOST,
    lanes::{Backend, Class, Lane, Shape, Value},
};
use inkwell::{
    AddressSpace, AtomicOrdering,
    attributes::{Attribute, AttributeLoc},
    basic_block::BasicBlock,
    builder::{Builder, BuilderError},
    context::Context,
    intrinsics::Intrinsic,
    llvm_sys::LLVMTailCallKind,
    module::Module,
    types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum, FunctionType},
    values::{
        BasicMetadataValueEnum, BasicValue, BasicValueEnum, CallSiteValue, FunctionValue, InstructionValue, PhiValue,
        PointerValue,
    },
};
use std::{cell::Cell, mem::ManuallyDrop};

/// The object section in which LLVM lists the instructions that were given to [`Ir::mark`].
pub(crate) const SITES_SECTION: &str = "sites";

/// LLVM's numbers for calling conventions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    C = 0,
    /// The callee saves nearly every register: for calls on cold paths.
    PreserveAll = 15,
    /// The callee saves nothing.
    PreserveNone = 21,
}

pub(crate) struct Parts<'c> {
    pub context: &'c Context,
    /// Freed by the context that owns it.
    pub module: ManuallyDrop<Module<'c>>,
    pub builder: &'c Builder<'c>,
    pub level: Level,
    /// See [`Ir::observe_floats`].
    pub strict_floats: Cell<bool>,
}

/// A handle on one unit's context, module and builder.
#[derive(Clone, Copy)]
pub struct Ir<'c>(pub(crate) &'c Parts<'c>);

/// The builder fails only when it is misused, which no input can cause.
#[track_caller]
pub(crate) fn built<T>(result: Result<T, BuilderError>) -> T {
    result.expect("the builder has a position and well-typed operands")
}

impl<'c> Ir<'c> {
    pub fn context(self) -> &'c Context {
        self.0.context
    }

    pub fn module(self) -> &'c Module<'c> {
        &self.0.module
    }

    pub fn builder(self) -> &'c Builder<'c> {
        self.0.builder
    }

    pub fn level(self) -> Level {
        self.0.level
    }

    pub fn type_of(self, shape: Shape) -> BasicTypeEnum<'c> {
        let context = self.context();
        let lane: BasicTypeEnum = match (shape.class, shape.bits) {
            (Class::Float, 32) => context.f32_type().into(),
            (Class::Float, _) => context.f64_type().into(),
            (_, 1) => context.bool_type().into(),
            (_, 8) => context.i8_type().into(),
            (_, 16) => context.i16_type().into(),
            (_, 32) => context.i32_type().into(),
            (_, 64) => context.i64_type().into(),
            _ => context.i128_type().into(),
        };
        match (lane, shape.lanes as u32) {
            (_, 1) => lane,
            (BasicTypeEnum::FloatType(lane), lanes) => lane.vec_type(lanes).into(),
            (_, lanes) => lane.into_int_type().vec_type(lanes).into(),
        }
    }

    pub fn pointer_type(self) -> BasicTypeEnum<'c> {
        self.context().ptr_type(AddressSpace::default()).into()
    }

    /// Several results are returned as a structure.
    pub fn signature(self, parameters: &[BasicTypeEnum<'c>], results: &[BasicTypeEnum<'c>]) -> FunctionType<'c> {
        let parameters: Vec<BasicMetadataTypeEnum> = parameters.iter().map(|&parameter| parameter.into()).collect();
        match results {
            [] => self.context().void_type().fn_type(&parameters, false),
            [result] => result.fn_type(&parameters, false),
            _ => self.context().struct_type(results, false).fn_type(&parameters, false),
        }
    }

    /// Declares a function, once. If it never gets a body, it is an import that the loader resolves.
    pub fn declare(self, name: &str, signature: FunctionType<'c>, convention: Convention) -> FunctionValue<'c> {
        self.module().get_function(name).unwrap_or_else(|| {
            let function = self.module().add_function(name, signature, None);
            function.set_call_conventions(convention as u32);
            function.add_attribute(AttributeLoc::Function, self.attribute("nounwind", 0));
            function
        })
    }

    /// Starts an exported function, and continues in its first block.
    pub fn function(self, name: &str, signature: FunctionType<'c>, convention: Convention) -> FunctionValue<'c> {
        let function = self.declare(name, signature, convention);
        if convention == Convention::PreserveAll && cfg!(target_arch = "x86_64") {
            // LLVM would clear the upper halves of the vector registers after it has restored them.
            let features = format!("{},-vzeroupper", HOST.features);
            let attribute = self.context().create_string_attribute("target-features", features.trim_start_matches(','));
            function.add_attribute(AttributeLoc::Function, attribute);
        }
        self.enter(self.context().append_basic_block(function, ""));
        function
    }

    /// Makes the current function's float arithmetic obey the host's float mode and raise its flags: LLVM
    /// then neither folds, drops nor moves it past a call.
    pub fn observe_floats(self) {
        self.current_function().add_attribute(AttributeLoc::Function, self.attribute("strictfp", 0));
        self.0.strict_floats.set(true);
    }

    pub fn attribute(self, name: &str, value: u64) -> Attribute {
        self.context().create_enum_attribute(Attribute::get_named_enum_kind_id(name), value)
    }

    pub fn current_block(self) -> BasicBlock<'c> {
        self.builder().get_insert_block().expect("a function was started")
    }

    pub fn current_function(self) -> FunctionValue<'c> {
        self.current_block().get_parent().expect("blocks stay attached")
    }

    /// A new block at the end of the current function.
    pub fn block(self) -> BasicBlock<'c> {
        self.context().append_basic_block(self.current_function(), "")
    }

    pub fn enter(self, block: BasicBlock<'c>) {
        self.builder().position_at_end(block);
    }

    pub fn jump(self, block: BasicBlock<'c>) {
        built(self.builder().build_unconditional_branch(block));
    }

    pub fn branch(self, test: Value<Self, bool>, yes: BasicBlock<'c>, no: BasicBlock<'c>) -> InstructionValue<'c> {
        built(self.builder().build_conditional_branch(test.raw.into_int_value(), yes, no))
    }

    /// Goes to `rare` if `test` holds, which is seldom, and otherwise continues in a new block.
    pub fn rarely(self, test: Value<Self, bool>, rare: BasicBlock<'c>) {
        let usual = self.context().insert_basic_block_after(self.current_block(), "");
        let branch = self.branch(test, rare, usual);
        if self.level() != Level::Baseline {
            let name = self.context().metadata_string("branch_weights").into();
            self.annotate(branch, "prof", &[name, self.constant([1u32]).into(), self.constant([1u32 << 20]).into()]);
        }
        self.enter(usual);
    }

    /// A new block, which `build` fills and ends. Building then goes on where it was.
    pub fn aside(self, build: impl FnOnce()) -> BasicBlock<'c> {
        let (here, block) = (self.current_block(), self.block());
        self.enter(block);
        build();
        self.enter(here);
        block
    }

    /// Runs what `rare` builds if `test` holds, which is seldom, and continues in a new block either way.
    pub fn detour<R>(self, test: Value<Self, bool>, rare: impl FnOnce() -> R) -> R {
        let aside = self.block();
        self.rarely(test, aside);
        let after = self.current_block();
        self.enter(aside);
        let result = rare();
        self.jump(after);
        self.enter(after);
        result
    }

    /// A value that depends on which block came before. More sources can be added to it.
    pub fn phi(self, sources: &[(BasicValueEnum<'c>, BasicBlock<'c>)]) -> PhiValue<'c> {
        let phi = built(self.builder().build_phi(sources[0].0.get_type(), ""));
        sources.iter().for_each(|(value, block)| phi.add_incoming(&[(value, *block)]));
        phi
    }

    /// `usual`, unless `test` holds, which is seldom: then what `rare` makes in a block of its own.
    pub fn unless(
        self,
        test: Value<Self, bool>,
        usual: BasicValueEnum<'c>,
        rare: impl FnOnce() -> BasicValueEnum<'c>,
    ) -> BasicValueEnum<'c> {
        let before = self.current_block();
        let instead = self.detour(test, || (rare(), self.current_block()));
        self.phi(&[(usual, before), instead]).as_basic_value()
    }

    pub fn switch(self, on: Value<Self, u32>, cases: &[(u32, BasicBlock<'c>)], otherwise: BasicBlock<'c>) {
        let cases: Vec<_> =
            cases.iter().map(|&(case, block)| (self.constant([case]).into_int_value(), block)).collect();
        built(self.builder().build_switch(on.raw.into_int_value(), otherwise, &cases));
    }

    /// Returns, as [`signature`](Self::signature) says.
    pub fn give(self, results: &[BasicValueEnum<'c>]) {
        built(match results {
            [] => self.builder().build_return(None),
            [result] => self.builder().build_return(Some(result)),
            _ => self.builder().build_aggregate_return(results),
        });
    }

    /// Ends the function with a call that was just made, and that becomes a jump.
    pub fn give_by_jump(self, call: CallSiteValue<'c>) {
        call.set_tail_call_kind(LLVMTailCallKind::LLVMTailCallKindMustTail);
        self.give(call.try_as_basic_value().basic().as_slice());
    }

    pub fn unreachable(self) {
        built(self.builder().build_unreachable());
    }

    pub fn offset(self, pointer: PointerValue<'c>, bytes: Value<Self, u64>) -> PointerValue<'c> {
        // SAFETY: one integer index into bytes is always well formed.
        built(unsafe { self.builder().build_gep(self.context().i8_type(), pointer, &[bytes.raw.into_int_value()], "") })
    }

    /// The address of the field at `offset`.
    pub fn field(self, pointer: PointerValue<'c>, offset: usize) -> PointerValue<'c> {
        self.offset(pointer, self.value(offset as u64))
    }

    /// Loads with no alignment assumed.
    pub fn load_raw(self, kind: BasicTypeEnum<'c>, pointer: PointerValue<'c>) -> BasicValueEnum<'c> {
        let value = built(self.builder().build_load(kind, pointer, ""));
        unaligned(value.as_instruction_value().expect("loads are never folded"));
        value
    }

    pub fn load<T: Lane, const N: usize>(self, pointer: PointerValue<'c>) -> Value<Self, T, N> {
        self.wrap(self.load_raw(self.type_of(Shape::of::<T, N>()), pointer))
    }

    /// Stores with no alignment assumed.
    pub fn store(self, pointer: PointerValue<'c>, value: BasicValueEnum<'c>) -> InstructionValue<'c> {
        unaligned(built(self.builder().build_store(pointer, value)))
    }

    pub fn call(self, function: FunctionValue<'c>, arguments: &[BasicValueEnum<'c>]) -> CallSiteValue<'c> {
        let call = built(self.builder().build_call(function, &operands(arguments), ""));
        call.set_call_convention(function.get_call_conventions());
        call
    }

    pub fn call_pointer(
        self,
        (signature, convention): (FunctionType<'c>, Convention),
        function: PointerValue<'c>,
        arguments: &[BasicValueEnum<'c>],
    ) -> CallSiteValue<'c> {
        let call = built(self.builder().build_indirect_call(signature, function, &operands(arguments), ""));
        call.set_call_convention(convention as u32);
        call
    }

    /// What a call returned.
    pub fn results(self, call: CallSiteValue<'c>) -> Vec<BasicValueEnum<'c>> {
        match call.try_as_basic_value().basic() {
            Some(BasicValueEnum::StructValue(results)) => (0..results.get_type().count_fields())
                .map(|index| built(self.builder().build_extract_value(results, index, "")))
                .collect(),
            result => result.into_iter().collect(),
        }
    }

    /// Calls the intrinsic `name`, overloaded on `types`.
    pub fn intrinsic(
        self,
        name: &str,
        types: &[BasicTypeEnum<'c>],
        arguments: &[BasicValueEnum<'c>],
    ) -> BasicValueEnum<'c> {
        self.intrinsic_with(name, types, &operands(arguments)).try_as_basic_value().unwrap_basic()
    }

    /// Like [`intrinsic`](Self::intrinsic), for those that take metadata or return nothing.
    pub fn intrinsic_with(
        self,
        name: &str,
        types: &[BasicTypeEnum<'c>],
        arguments: &[BasicMetadataValueEnum<'c>],
    ) -> CallSiteValue<'c> {
        let function = Intrinsic::find(name).and_then(|intrinsic| intrinsic.get_declaration(self.module(), types));
        built(self.builder().build_call(function.unwrap_or_else(|| panic!("LLVM has no {name}")), arguments, ""))
    }

    /// Makes a load or store one that LLVM may neither remove, resize nor reorder, and lets
    /// [`Loaded::site`](crate::Loaded::site) find `site` from the host address at which it faults.
    pub fn mark(self, access: InstructionValue<'c>, site: u64) {
        access.set_volatile(true).expect("a load or a store");
        let mut marked = access;
        if self.level() != Level::Baseline {
            // Folding a load into its user loses its metadata, so a fence before it, which is no code, carries that.
            self.builder().position_before(&access);
            marked = built(self.builder().build_fence(AtomicOrdering::Acquire, true, ""));
            self.enter(self.current_block());
        }
        // In two halves, since LLVM's C interface turns a node of one constant into that constant.
        let site =
            self.context().metadata_node(&[site as u32, (site >> 32) as u32].map(|half| self.constant([half]).into()));
        self.annotate(marked, "pcsections", &[self.context().metadata_string(SITES_SECTION).into(), site.into()]);
    }

    fn annotate(self, instruction: InstructionValue<'c>, kind: &str, values: &[BasicMetadataValueEnum<'c>]) {
        let (node, kind) = (self.context().metadata_node(values), self.context().get_kind_id(kind));
        instruction.set_metadata(node, kind).expect("a metadata node");
    }
}

fn unaligned(access: InstructionValue) -> InstructionValue {
    access.set_alignment(1).expect("a load or a store");
    access
}

fn operands<'c>(values: &[BasicValueEnum<'c>]) -> Vec<BasicMetadataValueEnum<'c>> {
    values.iter().map(|&value| value.into()).collect()
}
