//! The instruction table against binutils.

use crate::sandbox::Sandbox;
use cellrig_ppu::{Op, decode, disassemble};
use std::collections::BTreeSet;

const WORDS_PER_ROW: u32 = 64;

/// What objdump makes of each word, without the prefixes of registers, which the two write in different places.
fn objdump(processor: &str, words: &[u32]) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("words", words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>());
    let listing = sandbox
        .shell(&format!("powerpc64-linux-gnu-objdump -Dz -b binary -m powerpc:common64 -EB -M {processor},raw words"))
        .exits(0);
    let texts: Vec<_> = listing.stdout.lines().filter_map(|line| line.split('\t').nth(2)).map(numbers_only).collect();
    assert_eq!(texts.len(), words.len());
    texts
}

fn numbers_only(text: &str) -> String {
    let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
    let operands = operands.split([',', '(', ')']).map(str::trim).filter(|operand| !operand.is_empty());
    let mut numbers: Vec<_> = operands.map(number).collect();
    match mnemonic {
        // Later processors have one more operand, in bits that the Cell ignores.
        "sc" => numbers.clear(),
        "mfcr" => numbers.truncate(1),
        "dcbf" | "fres" | "fres." | "frsqrte" | "frsqrte." => numbers.truncate(2),
        "lwarx" | "ldarx" => numbers.truncate(3),
        // A length of 32 is encoded as 0, and may be written either way.
        "lswi" | "stswi" => numbers[2] %= 32,
        _ => {}
    }
    format!("{mnemonic} {numbers:?}")
}

fn number(operand: &str) -> i64 {
    let bit = |name| ["lt", "gt", "eq", "so"].iter().position(|&known| known == name).map(|index| index as i64);
    match (operand.strip_prefix("0x"), operand.strip_prefix("4*").and_then(|rest| rest.split_once('+'))) {
        (Some(address), _) => (u64::from_str_radix(address, 16).unwrap() as u32).into(),
        (_, Some((field, name))) => 4 * number(field) + number(name),
        _ => {
            bit(operand).unwrap_or_else(|| operand.trim_start_matches(['c', 'r', 'f', 'v']).parse().unwrap_or(i64::MIN))
        }
    }
}

fn scrambled(index: u32) -> u32 {
    u32::from_le_bytes(*blake3::hash(&index.to_le_bytes()).as_bytes().first_chunk().unwrap())
}

#[test]
fn every_row_reads_as_binutils_reads_it() {
    let word = |index: u32| {
        let row = &Op::ROWS[(index / WORDS_PER_ROW) as usize];
        let operands = row.operands.iter().fold(0, |bits, operand| bits | operand.mask());
        // Sparse bits too, since some forms are valid only with few.
        row.opcode
            | operands
                & scrambled(index)
                & if index.is_multiple_of(2) { !0 } else { scrambled(!index) & scrambled(index + 1) }
    };
    let words: Vec<_> = (0..Op::ROWS.len() as u32 * WORDS_PER_ROW).map(word).collect();
    let (mut agreed, mut wrong) = (BTreeSet::new(), std::collections::BTreeMap::new());
    // It refuses the invalid forms that the Cell runs all the same.
    for ((pc, &word), theirs) in
        (0..).step_by(4).zip(&words).zip(objdump("cell", &words)).filter(|(_, text)| !text.starts_with(".long"))
    {
        match (numbers_only(&disassemble(word, pc)), decode(word).unwrap()) {
            (ours, op) if ours == theirs => _ = agreed.insert(op),
            (ours, op) => _ = wrong.insert(op, format!("{word:08x}: {ours}, against {theirs}")),
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    let unchecked: Vec<_> = Op::ROWS.iter().filter(|row| !agreed.contains(&row.op)).map(|row| row.mnemonic).collect();
    // It knows this one only as an instruction of other processors.
    assert_eq!(unchecked, ["mftb"]);
    let word = Op::Mftb.encode(&[3, 269]);
    assert_eq!(objdump("ppc", &[word]), [numbers_only(&disassemble(word, 0))]);
}

#[test]
fn binutils_knows_no_user_instruction_that_the_table_lacks() {
    let extended = |primary: u32| (0..1 << 11).map(move |low| primary << 26 | low);
    let operands =
        |word: u32| [0, 3 << 21 | 4 << 16 | 5 << 11, 3 << 21 | 5 << 11, 3 << 21 | 4 << 16].map(|bits| word | bits);
    let words: Vec<_> = (0..64).flat_map(extended).flat_map(operands).filter(|&word| decode(word).is_none()).collect();
    let missing: BTreeSet<_> =
        objdump("cell", &words).iter().map(|text| text.split(' ').next().unwrap().to_owned()).collect();
    // Privileged or optional instructions, and those of other processors that binutils lumps with the Cell.
    let expected = ".long attn dcbi eciwx ecowx hrfid mcrxr mfmsr mtmsr mtmsrd mtsrd mtsrdin rfi rfid slbia slbie \
        slbmfee slbmfev slbmte stq tlbia tlbie tlbiel tlbld tlbli tlbsync";
    assert_eq!(Vec::from_iter(missing).join(" "), expected);
}
