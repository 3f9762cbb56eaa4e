//! The assembler, the disassembler and ELF files.

use cellrig_spu::{Image, ImageError, ROWS, Word, assemble, disassemble};
use proptest::{prelude::*, test_runner::RngSeed};

fn first_word(source: &str) -> u32 {
    u32::from_be_bytes(*assemble(source).unwrap().segments[0].bytes.first_chunk().unwrap())
}

#[test]
fn every_row_survives_the_trip_through_text() {
    for row in ROWS {
        for bits in [0, u32::MAX, 0x1234_5678, 0xedcb_a987] {
            let word = row.form.operands.iter().fold(row.encoding, |word, operand| word | bits & operand.mask);
            assert_eq!(Word(word).op(), Some(row.op));
            assert_eq!(first_word(&disassemble(word, 0)), word, "{}", disassemble(word, 0));
        }
    }
}

#[test]
fn encodings_are_the_architectures() {
    let known = [
        ("bi $0", 0x3500_0000),
        ("nop", 0x4020_0000),
        ("stqd $0,16($1)", 0x2400_4080),
        ("ai $1,$1,-32", 0x1cf8_0081),
        ("wrch $SPU_WrOutMbox,$3", 0x21a0_0e03),
        ("irete", 0x3544_0000),
        ("br .-4", 0x327f_ff80),
        (r#".string "\t\"\\\n""#, 0x0922_5c0a),
        (".set x, 2\nil $x, -(1 + x * 3) << 1 // a comment", 0x40ff_f902),
    ];
    for (source, word) in known {
        assert_eq!(first_word(source), word, "{source}");
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let mistakes = [
        ("nop\nfoo $1", "line 2: `foo` is not an SPU instruction"),
        ("ai $1,$1,512", "line 1: `512` is out of range"),
        ("lqd $1,8($2)", "line 1: `8` is not a multiple of 16"),
        ("br nowhere", "line 1: `nowhere` is not defined"),
        ("x:\nx:", "line 2: `x` is defined twice"),
        ("br 0x40010", "line 1: `0x40010` is out of range"),
        (".balign 0x100000004", "line 1: `0x100000004` is out of range"),
        ("1: br 1", "line 1: `1` cannot be a name"),
        (r#".string "\x41""#, r"line 1: `\x` is not an escape that a string may have"),
        ("a $1,$2", "line 1: `a` has the wrong number of operands"),
        (".space 0x40000; nop", "line 1: the program does not fit in local store"),
    ];
    for (source, message) in mistakes {
        assert_eq!(assemble(source).unwrap_err().to_string(), message);
    }
}

#[test]
fn an_image_survives_the_trip_through_elf_and_a_short_file_is_refused() {
    let image = assemble(".string \"a; b\"; .balign 4; start: stop 1").unwrap();
    let file = image.to_elf();
    let parsed = Image::parse(&file).unwrap();
    assert_eq!((parsed.entry, &parsed.segments[0].bytes[..]), (8, &b"a; b\0\0\0\0\0\0\0\x01"[..]));
    assert!((0..file.len()).all(|length| Image::parse(&file[..length]) == Err(ImageError::Truncated)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_image_is_refused_or_fits(changes in prop::collection::vec((0..84usize, any::<u8>()), 1..4)) {
        let mut file = assemble("nop; stop 1").unwrap().to_elf();
        changes.into_iter().for_each(|(at, byte)| file[at] = byte);
        for segment in Image::parse(&file).map_or(Vec::new(), |image| image.segments) {
            prop_assert!(segment.bytes.len() <= segment.size as usize && segment.address + segment.size <= 0x4_0000);
        }
    }
}
