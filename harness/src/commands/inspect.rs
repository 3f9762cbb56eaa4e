//! `cellrig inspect`.

use super::{Status, print, say, warn};
use crate::{guest::GuestOptions, text};
use anyhow::Result;
use cellrig_machine::{CLOCK_HZ, Event, ImportReport, Inspection, Machine, ModuleReport, Outcome, Title, Until};
use std::path::PathBuf;

/// How far a title is run to meet its shaders, unless `--frames` says.
const SHADER_FLIPS: u64 = 10;
const SHADER_CYCLES: u64 = 10 * CLOCK_HZ;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cellrig inspect game/
  cellrig inspect game.elf --unimplemented
  cellrig inspect game.elf --shaders --frames 100
  cellrig inspect --calls")]
pub struct Args {
    /// An ELF, a fake SELF, a PRX module, or a game or disc folder
    #[arg(required_unless_present = "calls")]
    title: Option<PathBuf>,
    /// List only the imports that would stop a run if they were called
    #[arg(long)]
    unimplemented: bool,
    /// Write JSON
    #[arg(long)]
    json: bool,
    /// List every call that this build implements, as Markdown
    #[arg(long, exclusive = true)]
    calls: bool,
    /// Run the title, for 10 flips or as --frames says, and print each shader that it draws with after each pass
    #[arg(long, conflicts_with_all = ["unimplemented", "json"])]
    shaders: bool,
    #[command(flatten)]
    guest: GuestOptions,
}

pub fn run(args: Args) -> Result<Status> {
    let Some(title) = args.title else { return print(cellrig_machine::call_manual()) };
    if args.shaders {
        return show_shaders(&Title::open(&title)?, args.guest);
    }
    let mut inspection = cellrig_machine::inspect(&Title::open(&title)?)?;
    let imports = || inspection.modules.iter().flat_map(|module| &module.imports);
    let (total, missing) = (imports().count(), imports().filter(|import| !import.implemented).count());
    if args.unimplemented {
        inspection.modules.iter_mut().for_each(|module| module.imports.retain(|import| !import.implemented));
    }
    if args.json {
        return print(serde_json::to_string_pretty(&inspection)? + "\n");
    }
    let Inspection { id, name, version, patch_key, modules, unreadable } = inspection;
    for (label, value) in [("Title", name), ("Id", id), ("Version", version), ("Patch key", Some(patch_key))] {
        value.inspect(|value| say(format!("{label}: {value}")));
    }
    modules.iter().for_each(show_module);
    unreadable.iter().for_each(|why| say(format!("\nNot read: {why}")));
    print(format!("\n{}, {missing} unimplemented\n", text::count(total, "import")))
}

fn show_shaders(title: &Title, guest: GuestOptions) -> Result<Status> {
    let until = if guest.frames.is_some() { Until::End } else { Until::Cycles(SHADER_CYCLES) };
    let options = GuestOptions { frames: guest.frames.or(Some(SHADER_FLIPS)), ..guest }.machine_options();
    let observer = |event: Event| {
        if let Event::Shader(explain) = event {
            say(explain());
        }
    };
    let mut machine = Machine::boot(title, options, Box::new(observer))?;
    let outcome = machine.run(until)?;
    let rsx = machine.finish()?.rsx;
    let shaders = rsx.shaders_compiled + rsx.shaders_loaded + rsx.shaders_interpreted;
    say(format!("{} in {}", text::count(shaders as usize, "shader"), text::count(rsx.draws as usize, "draw")));
    match outcome {
        None | Some(Outcome::LastFrame { .. } | Outcome::Exited { status: 0 }) => Ok(Status::FINE),
        Some(failure) => {
            warn(failure.to_string());
            Ok(Status::FAILED)
        }
    }
}

fn show_module(module: &ModuleReport) {
    say(format!("\n{}: {}", module.path.display(), text::count(module.exports, "export")));
    for segment in &module.segments {
        let (start, end) = (segment.address, segment.address + segment.size);
        say(format!("  segment {start:#010x}-{end:#010x} {}, {} bytes in the file", segment.access, segment.file_size));
    }
    for ImportReport { library, id, name, is_variable, implemented } in &module.imports {
        let name = name.unwrap_or(if *is_variable { "(a variable)" } else { "(a function)" });
        say(format!("  import  {id:#010x} {library} {name}{}", if *implemented { "" } else { "  UNIMPLEMENTED" }));
    }
}
