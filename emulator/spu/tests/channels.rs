//! Mailboxes, signals, events, interrupts, the decrementer and faults.

use crate::support::{MEMORY, dma, in_every_engine, write};
use cellrig_spu::{Event, THREAD_BASE, WINDOW_SIZE};

#[test]
fn mailboxes_block_at_both_ends_and_a_full_one_loses_its_newest_word() {
    in_every_engine(|rig| {
        let id = rig.start("more: rdch $3,$SPU_RdInMbox; wrch $SPU_WrOutMbox,$3; br more");
        assert_eq!(rig.run(), None);
        assert!(rig.spus[id].describe().starts_with("waits on SPU_RdInMbox (rdch"));
        (1..=5).for_each(|word| rig.spus[id].send_mail(word));
        let echoes = [(); 5].map(|()| {
            rig.run();
            rig.spus[id].take_mail()
        });
        assert_eq!(echoes, [Some(1), Some(2), Some(3), Some(5), None]);
    });
}

#[test]
fn signals_from_another_thread_replace_or_merge() {
    in_every_engine(|rig| {
        let reader = rig.start("rdch $9,$SPU_RdInMbox; rdch $3,$SPU_RdSigNotify1; rdch $4,$SPU_RdSigNotify2; stop 1");
        rig.spus[reader].signal_modes = 2;
        let send = |word: &str, register: u32| dma(0xa0, format!("{word}+12"), THREAD_BASE + register, 4, 0);
        let sends = ["one", "two"].map(|word| send(word, 0x5_400c) + &send(word, 0x5_c00c)).concat();
        rig.start(&format!("{sends} stop 1; .balign 16; one: .word 0,0,0,1; two: .word 0,0,0,2"));
        rig.finish();
        rig.spus[reader].send_mail(0);
        rig.finish();
        assert_eq!(rig.scalars(reader, [3, 4]), [2, 3]);
    });
}

#[test]
fn the_decrementer_interrupts_a_busy_loop_on_time() {
    in_every_engine(|rig| {
        let id = rig.start(&format!(
            "rdch $5,$SPU_RdEventStat; wrch $SPU_WrEventAck,$5; rdch $6,$SPU_RdDec; rdch $7,$SPU_RdMachStat; il $4,1; irete
             start: {} {} ila $2,spin; bie $2
             spin: a $3,$3,$2; brz $4,spin; rdch $8,$SPU_RdMachStat; stop 1",
            write("SPU_WrEventMask", 0x20),
            write("SPU_WrDec", 10_000),
        ));
        rig.finish();
        assert_eq!(rig.scalars(id, [5, 6, 7, 8]), [0x20, u32::MAX, 0, 1]);
        assert!((400_000..400_100).contains(&rig.spus.instructions()));
    });
}

#[test]
fn an_event_is_reported_only_while_it_is_unmasked_and_unacknowledged() {
    in_every_engine(|rig| {
        let id = rig.start(&format!(
            "ila $2,called; bisled $0,$2; rchcnt $3,$SPU_RdEventStat; {} bisled $0,$2; stop 2
             called: rdch $4,$SPU_RdEventStat; {} rchcnt $5,$SPU_RdEventStat; rdch $6,$SPU_RdEventStat; stop 1",
            write("SPU_WrEventMask", 0x210),
            write("SPU_WrEventAck", 0x10),
        ));
        rig.spus[id].send_mail(7);
        assert_eq!(rig.run(), None);
        rig.spus[id].signal(false, 1);
        rig.finish();
        assert_eq!(rig.scalars(id, [3, 4, 5, 6]), [0, 0x10, 0, 0x200]);
    });
}

#[test]
fn a_bad_instruction_channel_or_dma_is_a_named_fault_at_its_own_pc() {
    let faults = [
        (".word 0x08600000".into(), "invalid SPU instruction"),
        ("heqi $3,0".into(), "SPU halt"),
        ("rdch $3,$SPU_WrOutMbox".into(), "invalid SPU channel: read from channel 28"),
        ("wrch $ch78,$3".into(), "invalid SPU channel: write to channel 78"),
        (write("MFC_WrTagUpdate", 3), "invalid DMA tag update request 3"),
        (dma(0x43, 0, MEMORY, 16, 0), "invalid MFC command 0x43"),
        (dma(0x40, 0, MEMORY, 16, 32), "invalid DMA tag 32"),
        (dma(0x40, 0, MEMORY, 12, 0), "invalid DMA size 0xc"),
        (dma(0x40, 0, MEMORY, 0x4010, 0), "invalid DMA size 0x4010"),
        (dma(0x20, 4, MEMORY, 4, 0), "misaligned DMA of 0x4 bytes between local store 0x00004 and 0x00010000"),
        (dma(0x20, 0, 0x1_fff0, 32, 0), "invalid DMA address: cannot write guest address 0x00020000"),
        (dma(0xd0, 0, 0, 128, 0), "invalid DMA address: cannot read guest address 0x00000000"),
        (dma(0x40, 0, THREAD_BASE + WINDOW_SIZE, 16, 0), "invalid DMA address: cannot read guest address 0xf0100000"),
        (dma(0x40, 0, 0xffff_fff0_u32, 32, 0), "invalid DMA address: cannot read guest address 0xfffffff0"),
        (write("MFC_EAH", 1) + &dma(0x40, 0, MEMORY, 16, 0), "invalid DMA address 0x100010000"),
    ];
    for (code, message) in faults {
        in_every_engine(|rig| {
            let id = rig.start(&format!("il $4,7; {code}\nil $4,8"));
            let Some(Event::Fault(fault)) = rig.run() else { panic!("{code} does not fault") };
            assert_eq!((fault.kind.to_string().as_str(), rig.scalars(id, [4])), (message, [7]));
            assert_eq!(rig.spus[id].store.word(fault.pc + 4), 0x4080_0404);
            assert_eq!(rig.spus.instructions() * 4, fault.pc.into());
        });
    }
}
