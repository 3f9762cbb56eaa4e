//! The benchmark's SPU programs, unrolled and interleaved as SPU code is written.

/// Bytes that a kernel reads at `INPUT`, and writes at `OUTPUT`, in one pass.
pub const BUFFER: usize = 0x4000;
pub const INPUT: u32 = 0x1_0000;
pub const OUTPUT: u32 = 0x1_4000;
pub const MATRIX: [[f32; 4]; 4] =
    [[0.36, 0.48, -0.8, 0.0], [-0.8, 0.6, 0.0, 0.0], [0.48, 0.64, 0.6, 0.0], [12.5, -3.25, 7.0, 1.0]];

/// Each step once for every `#` from 0 to 3, so `$2#` is one of four registers.
fn interleaved(steps: &[&str]) -> String {
    steps.iter().flat_map(|step| (0..4).map(move |n| step.replace('#', &n.to_string()) + "\n")).collect()
}

/// A loop over the buffer, four quadwords a lap, from `$2#` to `$3#`. `constants` are loaded into `$10`
/// onwards. It runs `$3` passes, and then stops.
fn passes(constants: &[[u32; 4]], body: &str) -> String {
    let loads: String = (0..constants.len()).map(|n| format!("lqr ${},constants+16*{n}\n", 10 + n)).collect();
    let words: String = constants.iter().map(|[a, b, c, d]| format!(".word {a},{b},{c},{d}\n")).collect();
    let [read, write] = ["lqd $2#,16*#($4)", "stqd $3#,16*#($6)"].map(|step| interleaved(&[step]));
    format!(
        "again: {loads}
         pass: ila $4,{INPUT}; ila $6,{OUTPUT}; il $5,{BUFFER}/64
         lap: {read} {body} {write} ai $4,$4,64; ai $6,$6,64; ai $5,$5,-1; brnz $5,lap
         ai $3,$3,-1; brnz $3,pass; stop 1; br again
         .balign 16; constants: {words}"
    )
}

/// The control that picks these words.
fn words(picks: [u32; 4]) -> [u32; 4] {
    picks.map(|word| word * 0x0404_0404 + 0x0001_0203)
}

/// Sixteen RGBA pixels to four planes.
pub fn shuffle() -> String {
    let planes = [0x0004_080c, 0x0105_090d, 0x0206_0a0e, 0x0307_0b0f];
    let constants = [planes, words([0, 4, 1, 5]), words([2, 6, 3, 7]), words([0, 1, 4, 5]), words([2, 3, 6, 7])];
    let transpose = "shufb $50,$40,$41,$11; shufb $51,$40,$41,$12; shufb $52,$42,$43,$11; shufb $53,$42,$43,$12
                     shufb $30,$50,$52,$13; shufb $31,$50,$52,$14; shufb $32,$51,$53,$13; shufb $33,$51,$53,$14\n";
    passes(&constants, &(interleaved(&["shufb $4#,$2#,$2#,$10"]) + transpose))
}

/// Two rounds of a hash of adds, rotates and a 16-bit multiply.
pub fn hash() -> String {
    let round = ["a $4#,$2#,$10", "roti $5#,$4#,13", "xor $4#,$4#,$5#", "rotmi $5#,$4#,-7", "mpyu $4#,$4#,$11"];
    let steps = [&round[..], &["a $2#,$4#,$5#"], &round, &["a $3#,$4#,$5#"]].concat();
    passes(&[[0x9e37_79b9; 4], [0x85eb; 4]], &interleaved(&steps))
}

/// Blends bytes with a colour where they are near it.
pub fn pixels() -> String {
    let steps = ["absdb $4#,$2#,$10", "clgtbi $4#,$4#,40", "avgb $5#,$2#,$10", "selb $3#,$5#,$2#,$4#"];
    passes(&[[0x80c0_40ff; 4]], &interleaved(&steps))
}

fn matrix_constants() -> Vec<[u32; 4]> {
    MATRIX.iter().map(|row| row.map(f32::to_bits)).chain((0..4).map(|word| words([word; 4]))).collect()
}

/// Multiplies each four rows, as a matrix, by `MATRIX`.
pub fn matrix() -> String {
    let splats = ["shufb $4#,$2#,$2#,$14", "shufb $5#,$2#,$2#,$15", "shufb $6#,$2#,$2#,$16", "shufb $7#,$2#,$2#,$17"];
    let sums = ["fm $3#,$4#,$10", "fma $3#,$5#,$11,$3#", "fma $3#,$6#,$12,$3#", "fma $3#,$7#,$13,$3#"];
    passes(&matrix_constants(), &interleaved(&[splats, sums].concat()))
}

/// Scalar code as a compiler emits it: each word is picked from its quadword, passed to a function with a
/// loop and a branch, and merged into another quadword.
pub fn scalar() -> String {
    format!(
        "again: lr $80,$3
         pass: il $81,0; ila $82,{INPUT}; ila $83,{OUTPUT}; ila $84,{BUFFER}
         word: lqx $2,$82,$81; rotqby $3,$2,$81; brsl $0,mix
         lqx $2,$83,$81; cwx $4,$83,$81; shufb $2,$3,$2,$4; stqx $2,$83,$81
         ai $81,$81,4; ceq $2,$81,$84; brz $2,word
         ai $80,$80,-1; brnz $80,pass; stop 1; br again
         mix: andi $4,$3,3; ai $4,$4,1
         round: andi $5,$3,16; brz $5,even; rotmi $5,$3,-3; xor $3,$3,$5
         even: shli $5,$3,2; a $3,$3,$5; ai $4,$4,-1; brnz $4,round; bi $0"
    )
}

/// Streams `$4` bytes from `$3` to `$5` through two buffers, adding one to each word.
pub fn stream() -> String {
    let dma = |opcode, address| {
        format!(
            "wrch $MFC_LSA,$10; wrch $MFC_EAL,{address}; wrch $MFC_Size,$11; wrch $MFC_TagID,$12; il $9,{opcode}; wrch $MFC_Cmd,$9\n"
        )
    };
    let (get, put) = (dma(0x42, "$3") + "a $3,$3,$11", dma(0x20, "$5") + "a $5,$5,$11");
    let swap = "xor $10,$10,$11; xori $12,$12,1";
    let wait =
        "il $9,1; shl $9,$9,$12; wrch $MFC_WrTagMask,$9; il $9,2; wrch $MFC_WrTagUpdate,$9; rdch $9,$MFC_RdTagStat";
    let add = interleaved(&["lqd $2#,16*#($6)", "ai $2#,$2#,1", "stqd $2#,16*#($6)"]);
    format!(
        "again: ila $10,{INPUT}; ila $11,{BUFFER}; il $12,0; {get}
         chunk: sf $4,$11,$4; brz $4,ready; {swap}; {get}; {swap}
         ready: {wait}; lr $6,$10; il $7,{BUFFER}/64
         lap: {add} ai $6,$6,64; ai $7,$7,-1; brnz $7,lap
         {put}; {swap}; brnz $4,chunk; stop 1; br again"
    )
}
