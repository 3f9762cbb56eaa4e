//! A module's tables of imports and exports, read from guest memory.

use cellrig_memory::{Be16, Be32, Memory, Ptr};
use std::{ops::Range, sync::Arc};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{Problem, Relocation, sfo::before_nul};

const MAX_LIBRARIES: u64 = 1024;
/// Of imports, of exports, and of the uses of imported variables.
const MAX_LINKS: u64 = 1 << 18;
const MAX_NAME: u32 = 128;
/// The sizes of entries that do not give their own.
const IMPORT_ENTRY_SIZE: u32 = 0x2c;
const EXPORT_ENTRY_SIZE: u32 = 0x1c;
const ID_SUFFIX: [u8; 16] = 0x6759_6599_0425_0490_5664_2749_9489_741a_u128.to_be_bytes();

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    pub library: Arc<str>,
    pub id: u32,
    pub kind: ImportKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ImportKind {
    /// The word at `slot` is to hold the address of the function's descriptor.
    Function { slot: u32 },
    /// The places that are to hold the variable's address.
    Variable { uses: Vec<Relocation> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// Empty for a module's own entry points, such as `module_start`.
    pub library: Arc<str>,
    pub id: u32,
    /// Of a function's descriptor, or of a variable.
    pub address: u32,
    pub is_function: bool,
}

/// How every entry of both tables starts. An import's goes on with its variables' ids and uses.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Library {
    size: u8,
    _version_and_attributes: [u8; 5],
    functions: Be16,
    variables: Be16,
    _tls_and_hashes: [u8; 6],
    name: Be32,
    ids: Be32,
    addresses: Be32,
}

/// The number by which a function or variable is imported.
pub fn import_id(name: &str) -> u32 {
    let mut hash = sha1_smol::Sha1::from(name);
    hash.update(&ID_SUFFIX);
    let [a, b, c, d, ..] = hash.digest().bytes();
    u32::from_le_bytes([a, b, c, d])
}

pub(crate) fn imports(memory: &Memory, table: Range<u32>) -> Result<Vec<Import>, Problem> {
    let (mut imports, mut all_uses) = (Vec::new(), 0);
    for (at, name, library) in libraries(memory, table, IMPORT_ENTRY_SIZE)? {
        for index in 0..library.functions.into() {
            let slot = Ptr::<Be32>::new(library.addresses.get()).at(index).address();
            memory.read_u32(slot)?;
            let id = word(memory, library.ids, index)?;
            imports.push(Import { library: name.clone(), id, kind: ImportKind::Function { slot } });
        }
        for index in 0..library.variables.into() {
            let [ids, lists] = memory.get(Ptr::<[Be32; 2]>::new(at + size_of::<Library>() as u32))?;
            let list = Ptr::<[Be32; 3]>::new(word(memory, lists, index)?);
            let mut uses = Vec::new();
            while memory.read_u32(list.at(uses.len() as u32).address())? != 0 {
                let [kind, address, addend] = memory.get(list.at(uses.len() as u32))?.map(Be32::get);
                uses.push(Relocation::new(kind, address, addend.into())?);
                all_uses += 1;
                Problem::limit("its number of uses of imported variables", all_uses, MAX_LINKS)?;
            }
            let id = word(memory, ids, index)?;
            imports.push(Import { library: name.clone(), id, kind: ImportKind::Variable { uses } });
        }
        Problem::limit("its number of imports", imports.len() as u64, MAX_LINKS)?;
    }
    Ok(imports)
}

/// Reads the entries of an export table that start within `table`.
pub fn exports(memory: &Memory, table: Range<u32>) -> Result<Vec<Export>, Problem> {
    let mut exports = Vec::new();
    for (_, name, library) in libraries(memory, table, EXPORT_ENTRY_SIZE)? {
        let functions = u32::from(library.functions);
        for index in 0..functions + u32::from(library.variables) {
            let (id, address) = (word(memory, library.ids, index)?, word(memory, library.addresses, index)?);
            exports.push(Export { library: name.clone(), id, address, is_function: index < functions });
        }
        Problem::limit("its number of exports", exports.len() as u64, MAX_LINKS)?;
    }
    Ok(exports)
}

/// A name from the file, up to its NUL, made safe to print.
pub(crate) fn printable(bytes: &[u8]) -> String {
    before_nul(bytes).escape_ascii().to_string()
}

fn libraries(memory: &Memory, table: Range<u32>, usual_size: u32) -> Result<Vec<(u32, Arc<str>, Library)>, Problem> {
    let (mut libraries, mut at) = (Vec::new(), table.start);
    while at < table.end {
        let library = memory.get(Ptr::<Library>::new(at))?;
        let name = if library.name == 0 { Vec::new() } else { memory.c_str(library.name.get(), MAX_NAME)? };
        let size = if library.size == 0 { usual_size } else { library.size.into() };
        libraries.push((at, printable(&name).into(), library));
        Problem::limit("its number of libraries", libraries.len() as u64, MAX_LIBRARIES)?;
        at += size;
    }
    Ok(libraries)
}

fn word(memory: &Memory, table: Be32, index: u32) -> Result<u32, Problem> {
    Ok(memory.get(Ptr::<Be32>::new(table.get()).at(index))?.get())
}
