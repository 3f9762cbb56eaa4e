//! `cellrig inspect`.

use super::{Status, print, say};
use crate::text;
use anyhow::Result;
use cellrig_machine::{ImportReport, Inspection, ModuleReport, Title};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cellrig inspect game/
  cellrig inspect game.elf --unimplemented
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
}

pub fn run(args: Args) -> Result<Status> {
    let Some(title) = args.title else { return print(cellrig_machine::call_manual()) };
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
