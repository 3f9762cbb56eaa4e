//! Every instruction of the Cell's SPU: its mnemonic, form and opcode. The decoder, the assembler, the
//! disassembler, the program generator and the dispatch to the semantics all come from these rows.

/// Hands the rows to another macro. An opcode is the first 11 bits of the word, padded with zeros.
/// `lanes` rows are written against [`Machine`](crate::semantics::Machine) and compile to inline code;
/// `core` rows are plain functions, which compiled code reaches through the interpreter.
macro_rules! instructions {
    ($consumer:ident) => {
        $consumer! {
            lanes {
                lqd LOAD_D 0x1a0; lqx RR 0x1c4; lqa LOAD_A 0x184; lqr LOAD_R 0x19c;
                stqd STORE_D 0x120; stqx STORE_X 0x144; stqa STORE_A 0x104; stqr STORE_R 0x11c;
                cbd CONTROL_D 0x1f4; chd CONTROL_D 0x1f5; cwd CONTROL_D 0x1f6; cdd CONTROL_D 0x1f7;
                cbx RR 0x1d4; chx RR 0x1d5; cwx RR 0x1d6; cdx RR 0x1d7;

                il SIGNED16 0x204; ilh RI16 0x20c; ilhu RI16 0x208; ila RI18 0x210; iohl MERGE16 0x304;
                fsmbi RI16 0x194;

                a RR 0x0c0; ah RR 0x0c8; ai RI10 0x0e0; ahi RI10 0x0e8;
                sf RR 0x040; sfh RR 0x048; sfi RI10 0x060; sfhi RI10 0x068;
                addx MERGE 0x340; cg RR 0x0c2; cgx MERGE 0x342; sfx MERGE 0x341; bg RR 0x042; bgx MERGE 0x343;
                mpy RR 0x3c4; mpyu RR 0x3cc; mpyi RI10 0x3a0; mpyui RI10 0x3a8; mpya RRR 0x600;
                mpyh RR 0x3c5; mpys RR 0x3c7;
                mpyhh RR 0x3c6; mpyhhu RR 0x3ce; mpyhha MERGE 0x346; mpyhhau MERGE 0x34e;
                clz R 0x2a5; cntb R 0x2b4; avgb RR 0x0d3; absdb RR 0x053; sumb RR 0x253;
                xsbh R 0x2b6; xshw R 0x2ae; xswd R 0x2a6;

                and RR 0x0c1; andc RR 0x2c1; andbi RI10 0x0b0; andhi RI10 0x0a8; andi RI10 0x0a0;
                or RR 0x041; orc RR 0x2c9; orbi RI10 0x030; orhi RI10 0x028; ori RI10 0x020; orx R 0x1f0;
                xor RR 0x241; xorbi RI10 0x230; xorhi RI10 0x228; xori RI10 0x220;
                nand RR 0x0c9; nor RR 0x049; eqv RR 0x249; selb RRR 0x400; shufb RRR 0x580;
                fsmb R 0x1b6; fsmh R 0x1b5; fsm R 0x1b4; gbb R 0x1b2; gbh R 0x1b1; gb R 0x1b0;

                shl RR 0x05b; shlh RR 0x05f; shli RI7 0x07b; shlhi RI7 0x07f;
                rot RR 0x058; roth RR 0x05c; roti RI7 0x078; rothi RI7 0x07c;
                rotm RR 0x059; rothm RR 0x05d; rotmi RI7 0x079; rothmi RI7 0x07d;
                rotma RR 0x05a; rotmah RR 0x05e; rotmai RI7 0x07a; rotmahi RI7 0x07e;
                shlqbi RR 0x1db; shlqbii RI7 0x1fb; shlqby RR 0x1df; shlqbyi RI7 0x1ff; shlqbybi RR 0x1cf;
                rotqbi RR 0x1d8; rotqbii RI7 0x1f8; rotqby RR 0x1dc; rotqbyi RI7 0x1fc; rotqbybi RR 0x1cc;
                rotqmbi RR 0x1d9; rotqmbii RI7 0x1f9; rotqmby RR 0x1dd; rotqmbyi RI7 0x1fd; rotqmbybi RR 0x1cd;

                ceq RR 0x3c0; ceqh RR 0x3c8; ceqb RR 0x3d0; ceqi RI10 0x3e0; ceqhi RI10 0x3e8; ceqbi RI10 0x3f0;
                cgt RR 0x240; cgth RR 0x248; cgtb RR 0x250; cgti RI10 0x260; cgthi RI10 0x268; cgtbi RI10 0x270;
                clgt RR 0x2c0; clgth RR 0x2c8; clgtb RR 0x2d0;
                clgti RI10 0x2e0; clgthi RI10 0x2e8; clgtbi RI10 0x2f0;
                heq HALT 0x3d8; hgt HALT 0x258; hlgt HALT 0x2d8;
                heqi HALT_I 0x3f8; hgti HALT_I 0x278; hlgti HALT_I 0x2f8;

                br JUMP_R 0x190; bra JUMP_A 0x180; brsl CALL_R 0x198; brasl CALL_A 0x188;
                brz JUMP_IF 0x100; brnz JUMP_IF 0x108; brhz JUMP_IF 0x110; brhnz JUMP_IF 0x118;
                bi JUMP_I 0x1a8; bisl CALL_I 0x1a9;
                biz JUMP_I_IF 0x128; binz JUMP_I_IF 0x129; bihz JUMP_I_IF 0x12a; bihnz JUMP_I_IF 0x12b;
                hbr HINT_I 0x1ac; hbra HINT_A 0x080; hbrr HINT_R 0x090;

                fa RR 0x2c4; fs RR 0x2c5; fm RR 0x2c6; fma RRR 0x700; fms RRR 0x780; fnms RRR 0x680;
                frest R 0x1b8; frsqest R 0x1b9; fi RR 0x3d4;
                csflt TO_FLOAT 0x3b4; cuflt TO_FLOAT 0x3b6; cflts TO_INTEGER 0x3b0; cfltu TO_INTEGER 0x3b2;
                fceq RR 0x3c2; fcmeq RR 0x3ca; fcgt RR 0x2c2; fcmgt RR 0x2ca;
                fscrrd TARGET 0x398; fscrwr SOURCE 0x3ba;

                nop BARE 0x201; lnop BARE 0x001; sync BARE 0x002; dsync BARE 0x003;
                mfspr FROM_SPR 0x00c; mtspr TO_SPR 0x10c;
            }
            core {
                dfa RR 0x2cc; dfs RR 0x2cd; dfm RR 0x2ce;
                dfma MERGE 0x35c; dfms MERGE 0x35d; dfnms MERGE 0x35e; dfnma MERGE 0x35f;
                fesd R 0x3b8; frds R 0x3b9;

                rdch FROM_CHANNEL 0x00d; rchcnt FROM_CHANNEL 0x00f; wrch TO_CHANNEL 0x10d;
                bisled CALL_I_IF 0x1ab; iret RETURN 0x1aa; stop STOP 0x000; stopd STOP_D 0x140;
            }
        }
    };
}

pub(crate) use instructions;
