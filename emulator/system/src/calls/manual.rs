//! The manual's page of calls, made from the tables that serve them.

use std::collections::BTreeMap;

use super::{absent, registry};

const INTRODUCTION: &str = "\
# System calls and libraries

This page is made from the emulator's own tables by `cellrig inspect --calls > docs/calls.md`, and a test keeps it current.
A call that is not implemented stops the run and is named in its verdict. `cellrig inspect TITLE` shows which of them a title imports.
[Compatibility and limits](compatibility.md) describes how the implemented ones behave.
";

pub fn manual() -> String {
    let named = |name: &str, number: Option<u64>| match number {
        Some(number) => format!("`{name}` ({number})"),
        None => format!("`{name}`"),
    };
    let mut libraries: BTreeMap<&str, Vec<String>> =
        absent::groups().map(|group| (group.library, Vec::new())).collect();
    let syscalls = registry::SYSCALLS.iter().copied().flatten().map(|call| named(call.name, Some(call.number.into())));
    libraries.insert(absent::KERNEL, syscalls.collect());
    for library in registry::LIBRARIES {
        libraries.entry(library.name).or_default().extend(library.calls.iter().map(|call| named(call.name, None)));
    }
    let mut page = String::from(INTRODUCTION);
    for (library, mut calls) in libraries {
        calls.sort();
        page += &format!("\n## {library}\n");
        if !calls.is_empty() {
            page += &format!("\nImplemented ({}): {}\n", calls.len(), calls.join(", "));
        }
        for (index, group) in absent::groups().filter(|group| group.library == library).enumerate() {
            let names: Vec<_> = group.calls().map(|(name, number)| named(name, number)).collect();
            page += if index == 0 { "\n| Not implemented | Why |\n|---|---|\n" } else { "" };
            page += &format!("| {} | {} |\n", names.join(", "), group.reason);
        }
    }
    page
}

#[cfg(test)]
mod tests {
    use super::*;
    use cellrig_loader::import_id;

    #[test]
    fn the_page_in_the_manual_is_current() {
        let advice = "run `cellrig inspect --calls > docs/calls.md`";
        assert!(manual() == include_str!("../../../../docs/calls.md"), "{advice}");
    }

    #[test]
    fn no_call_is_both_implemented_and_absent() {
        for group in absent::groups() {
            for (name, number) in group.calls() {
                let call = number
                    .map_or_else(|| registry::find_import(group.library, import_id(name)), registry::find_syscall);
                assert!(call.is_none(), "{name} is implemented: take it out of absent.txt");
            }
        }
    }
}
