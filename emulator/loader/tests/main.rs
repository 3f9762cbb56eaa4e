//! Files that are sound, damaged or too large, each made from a tiny executable.

use cellrig_loader::{
    Image, ImportKind, MAX_IMAGE_SIZE, Module, Patches, Problem, Relocation, Sfo, SfoValue, import_id, tiny_title,
};
use cellrig_memory::Memory;
use flate2::{Compression, write::ZlibEncoder};
use proptest::{prelude::*, test_runner::RngSeed};
use std::io::Write;

/// Places in the tiny executable.
const ENTRY: usize = 24;
const HEADER_COUNT: usize = 56;
const SEGMENT: usize = 64;
const ADDRESS: usize = SEGMENT + 16;
const FILE_SIZE: usize = SEGMENT + 32;
const SIZE: usize = SEGMENT + 40;
const HEADERS_END: usize = SEGMENT + 56;

fn elf() -> Vec<u8> {
    tiny_title::printing("some text")
}

fn edited(mut file: Vec<u8>, at: usize, bytes: &[u8]) -> Vec<u8> {
    file[at..][..bytes.len()].copy_from_slice(bytes);
    file
}

fn with(at: usize, value: u64) -> Vec<u8> {
    edited(elf(), at, &value.to_be_bytes())
}

/// A SELF's header, with the places of the ELF's copy and of the table of segments.
fn self_header(key: u16, length: u64, extents: u64) -> Vec<u8> {
    let start = [&b"SCE\0\0\0\0\x02"[..], &key.to_be_bytes(), &[0, 1, 0, 0, 0, 0]].concat();
    [start, [length, 0, 0, 0, 0x50, 0, 0, extents].map(u64::to_be_bytes).concat()].concat()
}

fn fake_self(key: u16) -> Vec<u8> {
    [self_header(key, 0x50, 0), elf()].concat()
}

fn compressed_self() -> Vec<u8> {
    let mut packer = ZlibEncoder::new(Vec::new(), Compression::default());
    packer.write_all(&elf()).unwrap();
    let (packed, extents) = (packer.finish().unwrap(), 0x50 + HEADERS_END as u64);
    let extent = [extents + 32, packed.len() as u64, 2 << 32, 0].map(u64::to_be_bytes).concat();
    [self_header(0x8000, extents + 32, extents), elf()[..HEADERS_END].into(), extent, packed].concat()
}

/// The executable with a second program header, of `kind`, that covers `words` placed after its code.
fn with_table(kind: u32, words: impl Fn(u32) -> Vec<u32>) -> Vec<u8> {
    let mut file = elf();
    let address = 0x1_0000 + file.len() as u32;
    file.extend(words(address).into_iter().flat_map(u32::to_be_bytes));
    let end = file.len() as u64;
    let second = [u64::from(kind) << 32, 0, address.into(), 0, 32, 32, 0].map(u64::to_be_bytes).concat();
    let mut file = edited(file, FILE_SIZE, &[end, end].map(u64::to_be_bytes).concat());
    file.extend_from_within(SEGMENT..HEADERS_END);
    edited(edited([file, second].concat(), 32, &end.to_be_bytes()), HEADER_COUNT, &[0, 2])
}

/// Imports `count` functions from the library "lib".
fn importing(count: u32) -> Vec<u8> {
    with_table(0x6000_0002, |at| {
        let tables = [40, 0x1b43_4cec, 2, 0, 0, 0, at + 32, at + 76];
        let library = [0x2c00_0001, 0x9_0000 | count, 0, 0, at + 76, at + 80, at + 84, 0, 0, 0, 0];
        [&tables[..], &library, &[u32::from_be_bytes(*b"lib\0"), import_id("cellFsOpen"), 0]].concat()
    })
}

fn load(bytes: &[u8]) -> Result<(Image, Module, Memory), Problem> {
    let (mut file, memory) = (tempfile::tempfile()?, Memory::new()?);
    file.write_all(bytes)?;
    let image = Image::read(file)?;
    let module = image.load(&memory, if image.kind == cellrig_loader::Kind::Prx { 0x1_0000 } else { 0 })?;
    image.code_map(&memory, &module);
    Ok((image, module, memory))
}

#[track_caller]
fn assert_refused(bytes: &[u8], complaint: &str) {
    let problem = load(bytes).map(drop).expect_err(complaint).to_string();
    assert!(problem.contains(complaint), "{problem}");
}

fn sfo() -> Sfo {
    Sfo([("TITLE".into(), SfoValue::Text("ゲーム".into())), ("LEVEL".into(), SfoValue::Number(3))].into())
}

#[test]
fn every_container_gives_the_same_image() {
    let contents = |file: Vec<u8>| {
        let (image, _, memory) = load(&file).unwrap();
        (memory.read_vec(0x1_0000, elf().len()).unwrap(), image.patch_key().unwrap())
    };
    assert_eq!(contents(elf()).0, elf());
    for file in [fake_self(0x8000), fake_self(4), compressed_self()] {
        assert_eq!(contents(file), contents(elf()));
    }
}

#[test]
fn imports_are_read_with_their_library_id_and_slot() {
    let (_, module, _) = load(&importing(1)).unwrap();
    let [import] = &module.imports[..] else { panic!("{:?}", module.imports) };
    assert_eq!((&*import.library, import.id), ("lib", 0x718b_f5f8));
    assert_eq!(import.kind, ImportKind::Function { slot: 0x1_0000 + elf().len() as u32 + 84 });
}

#[test]
fn a_relocation_knows_whether_it_has_been_applied() {
    let ((_, _, memory), slot) = (load(&elf()).unwrap(), Relocation::word(0x1_0000));
    slot.apply(&memory, 0x1234_5678).unwrap();
    assert_eq!([0x1234_5678, 0x1234_5679].map(|target| slot.is_applied(&memory, target)), [Ok(true), Ok(false)]);
}

#[test]
fn each_flaw_is_named() {
    assert_refused(b"", "an empty file");
    assert_refused(b"#!/bin/sh", "a file that starts with 23 21 2f 62");
    assert_refused(&sfo().to_bytes(), "a PARAM.SFO");
    assert_refused(&edited(elf(), 7, &[0]), "another PowerPC system");
    assert_refused(&edited(elf(), 18, &[0, 23]), "an SPU");
    assert_refused(&edited(elf(), 16, &[0, 1]), "has not been linked");
    assert_refused(&edited(fake_self(4), 0x50, b"junk"), "encrypted");
    assert_refused(&edited(compressed_self(), 0x50 + HEADERS_END + 32, b"junk"), "segment 0 cannot be read");
    assert_refused(&with(ENTRY, 0x900), "its entry, 0x900, is outside");
    assert_refused(&with(ADDRESS, !0xffff), "is not within");
    assert_refused(&with(SIZE, 8), "larger in the file than in memory");
    assert_refused(&with_table(1, |_| vec![0; 8]), "segments 0 and 1 overlap");
    assert_refused(&with_table(0x6000_0002, |_| vec![0; 8]), "the wrong magic number");
    assert_refused(&importing(0xffff), "outside its segments");
}

#[test]
fn a_file_past_a_limit_is_refused_and_one_at_it_is_not() {
    assert_eq!(load(&with(SIZE, MAX_IMAGE_SIZE)).unwrap().1.segments[0].size, 768 << 20);
    assert_refused(&with(SIZE, MAX_IMAGE_SIZE + 1), "the size of its segments in bytes is 805306369, and the limit is");
    assert_refused(&edited(elf(), HEADER_COUNT, &[1, 1]), "its number of program headers is 257");
    let libraries = |at| vec![40, 0x1b43_4cec, 2, 0, 0, 0, at + 32, at + 0xc000];
    assert_refused(&with_table(0x6000_0002, libraries), "too large: its number of libraries is 1025");
    assert!(matches!(Sfo::parse(&edited(sfo().to_bytes(), 16, &[1, 1])), Err(Problem::TooLarge { size: 257, .. })));
}

#[test]
fn a_file_that_is_cut_anywhere_is_truncated() {
    for file in [elf(), fake_self(0x8000), compressed_self()] {
        (1..file.len()).for_each(|length| assert_refused(&file[..length], "is truncated"));
    }
    let (file, padding) = (sfo().to_bytes(), 2);
    assert_eq!(Sfo::parse(&file).unwrap(), sfo());
    assert!(
        (0..file.len() - padding).all(|length| matches!(Sfo::parse(&file[..length]), Err(Problem::Truncated { .. })))
    );
}

#[test]
fn an_sfo_that_could_not_be_written_back_is_refused() {
    let parse = |key: String, length| Sfo::parse(&Sfo([(key, SfoValue::Text(vec![b'x'; length]))].into()).to_bytes());
    assert!(parse("K".repeat(64), 32 << 10).is_ok());
    assert!(matches!(parse("K".repeat(65), 1), Err(Problem::TooLarge { what: "the length of a key", .. })));
    assert!(matches!(parse("K".into(), 33 << 10), Err(Problem::TooLarge { what: "the length of a text", .. })));
    assert!(matches!(Sfo::parse(&edited(sfo().to_bytes(), 52, &[0xff])), Err(Problem::Malformed(_))));
}

#[test]
fn patches_are_chosen_by_key_and_kept_inside_the_executable() {
    let (_, module, memory) = load(&elf()).unwrap();
    let apply = |text: &str| Patches::parse(text.as_bytes(), "PPU-1")?.apply(&module, &memory);
    let file = "\u{feff}Anchors:\r\n  a: &a [[le16, 0, 0x0102]]\r\nPPU-0: [[byte, 0x10002, 9]]\r\nPPU-1:\r\n  Fix:\r\n    Patch: [[load, *a, 0x10000]]";
    apply(file).unwrap();
    assert_eq!(memory.read_vec(0x1_0000, 3).unwrap(), b"\x02\x01L");
    for (text, complaint) in [
        ("[[be32, 0x20000, 1]]", "outside the executable"),
        ("[[byte, 0x10000, 256]]", "not an integer of its size"),
        ("PPU-2: [[byte, 0x10000, 1]]", "whose key is PPU-1"),
    ] {
        assert!(apply(text).unwrap_err().to_string().contains(complaint), "{text}");
    }
}

#[test]
fn a_patch_file_cannot_multiply_a_long_text() {
    let complaint = |text: String| Patches::parse(text.as_bytes(), "PPU-1").map(drop).unwrap_err().to_string();
    let long = "x".repeat(1 << 20);
    let aliases = format!("Anchors: [&long {long}, {}]", "*long, ".repeat(200));
    assert!(complaint(aliases).contains("its aliases expand to over 128 MiB"));
    let edits = "[utf8, 0x10000, Name], ".repeat(17);
    let settings = format!("PPU-1: {{Fix: {{Configurable Values: {{Name: {{Value: {long}}}}}, Patch: [{edits}]}}}}");
    assert!(complaint(settings).contains("the edits write over 16 MiB"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_is_never_blamed_on_the_host(
        which in 0..4usize,
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![Just(0), Just(0xff), any::<u8>()]), 1..6),
    ) {
        let mut file = [importing(1), fake_self(0x8000), compressed_self(), sfo().to_bytes()][which].clone();
        edits.iter().for_each(|(place, byte)| *place.get_mut(&mut file) = *byte);
        let problem = if which == 3 { Sfo::parse(&file).err() } else { load(&file).err() };
        prop_assert!(!matches!(problem, Some(Problem::Io(_) | Problem::Map(_))), "{problem:?}");
    }
}
