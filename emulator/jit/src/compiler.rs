//! Runs LLVM on one unit. Its context and all of its metadata die with the unit.

use crate::{Blob, Error, Ir, Recipe, host::HOST, ir::Parts, link::link};
use inkwell::{
    OptimizationLevel,
    context::Context,
    llvm_sys::support::LLVMParseCommandLineOptions,
    passes::PassBuilderOptions,
    support::{error_handling::install_fatal_error_handler, get_llvm_version},
    targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine},
};
use std::{
    cell::RefCell,
    env,
    ffi::{CStr, c_char},
    fs,
    mem::ManuallyDrop,
    path::Path,
    sync::Once,
};

/// How hard LLVM works on a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// No passes, and the quick instruction selector and register allocator.
    Baseline,
    /// This pipeline, in the syntax of `opt -passes`, and then the full back end.
    Optimized(&'static str),
}

const OPTIONS: &[&CStr] = &[
    c"cellrig",
    // Both would move an access away from the marker that names its site.
    c"-enable-tail-merge=false",
    #[cfg(target_arch = "x86_64")]
    c"-x86-cmov-converter=false",
    // Guest compilers have reduced their loops already, and more induction variables only spill.
    c"-disable-lsr",
    // A twentieth of the compile time, for an order that the processor finds by itself.
    c"-post-RA-scheduler=false",
    // A switch on guest addresses is sparse, and still best as a table.
    c"-jump-table-density=1",
];

pub fn llvm_version() -> String {
    let (major, minor, patch) = get_llvm_version();
    format!("{major}.{minor}.{patch}")
}

thread_local! {
    /// The unit that this thread is compiling.
    static UNIT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Builds, compiles and links a unit. `CELLRIG_DUMP=DIR` keeps its IR and object there.
pub fn compile<R: Recipe>(recipe: &R) -> Result<Blob, Error> {
    compile_unit(&format!("{}-{}", R::KIND, recipe.label()), recipe.level(), &|ir| recipe.build(ir))
}

fn compile_unit(unit: &str, level: Level, build: &dyn Fn(Ir)) -> Result<Blob, Error> {
    let failed = |reason: &dyn ToString| Error::Llvm { unit: unit.into(), reason: reason.to_string() };
    UNIT.set(unit.into());
    let machine = target_machine(level).ok_or_else(|| failed(&"it has no back end for this host"))?;
    let context = Context::create();
    let (module, builder) = (ManuallyDrop::new(context.create_module("unit")), context.create_builder());
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    let parts = Parts { context: &context, module, builder: &builder, level, strict_floats: false.into() };
    build(Ir(&parts));
    if let Level::Optimized(passes) = level {
        parts.module.verify().map_err(|error| failed(&error))?;
        parts.module.run_passes(passes, &machine, PassBuilderOptions::create()).map_err(|error| failed(&error))?;
    }
    let object = machine.write_to_memory_buffer(&parts.module, FileType::Object).map_err(|error| failed(&error))?;
    if let Some(folder) = env::var_os("CELLRIG_DUMP") {
        let path = Path::new(&folder).join(unit);
        parts.module.print_to_file(path.with_extension("ll")).map_err(|error| failed(&error))?;
        fs::write(path.with_extension("o"), object.as_slice()).map_err(Error::host("a dump file"))?;
    }
    link(object.as_slice()).map_err(|reason| Error::Link { unit: unit.into(), reason: reason.to_string() })
}

fn target_machine(level: Level) -> Option<TargetMachine> {
    static START: Once = Once::new();
    START.call_once(|| {
        let options: Vec<_> = OPTIONS.iter().map(|option| option.as_ptr()).collect();
        Target::initialize_native(&InitializationConfig::default()).expect("LLVM was built for this host");
        // SAFETY: this runs once, before any other thread uses LLVM, on static C strings.
        unsafe {
            LLVMParseCommandLineOptions(options.len() as i32, options.as_ptr(), c"".as_ptr());
            install_fatal_error_handler(name_the_unit);
        }
    });
    let triple = TargetMachine::get_default_triple();
    let effort = if level == Level::Baseline { OptimizationLevel::None } else { OptimizationLevel::Default };
    let target = Target::from_triple(&triple).ok()?;
    target.create_target_machine(&triple, &HOST.cpu, &HOST.features, effort, RelocMode::PIC, CodeModel::Small)
}

/// LLVM cannot go on after a fatal error, and its own exit status would look like a guest's failure.
extern "C" fn name_the_unit(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    UNIT.with_borrow(|unit| eprintln!("LLVM ERROR while compiling {unit}: {reason}"));
    std::process::abort();
}
