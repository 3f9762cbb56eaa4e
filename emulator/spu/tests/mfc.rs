//! DMA, lists, ordering and reservations.

use cellrig_memory::Access;
use cellrig_spu::Policy;

use crate::support::{MEMORY, Rig, dma, in_every_engine, write};

#[test]
fn transfers_keep_byte_order_and_wrap_around_local_store() {
    in_every_engine(|rig| {
        let bytes: Vec<u8> = (0..48).collect();
        rig.memory.write(MEMORY, &bytes).unwrap();
        let (get, small) = (dma(0x40, 0x3_fff0, MEMORY, 48, 0), dma(0x20, 6, MEMORY + 0x206, 2, 0));
        let id = rig
            .start(&format!(".space 32; start: {get} {} {small} stop 1", dma(0x20, 0x3_fff0, MEMORY + 0x100, 48, 0)));
        rig.finish();
        assert_eq!(rig.spus[id].store.word(0), 0x1011_1213);
        assert_eq!(rig.memory.read_vec(MEMORY + 0x100, 48).unwrap(), bytes);
        assert_eq!(rig.memory.read_vec(MEMORY + 0x205, 4).unwrap(), [0, 22, 23, 0]);
    });
}

#[test]
fn a_long_run_of_puts_arrives_whole() {
    const FAR: u32 = 0x100_0000;
    let mut rig = Rig::new(Policy::Interpret);
    rig.memory.map(FAR, 2 << 20, Access::ReadWrite).unwrap();
    let put = dma(0x20, 0x1000, FAR, 0x4000, 0).replace("wrch $MFC_EAL,$79", "a $79,$79,$3; wrch $MFC_EAL,$79");
    let id = rig.start(&format!("ila $4,0x4000; il $5,128; next: {put} a $3,$3,$4; ai $5,$5,-1; brnz $5,next; stop 1"));
    let bytes: Vec<_> = (0..0x4000u32).map(|index| (index % 251) as u8).collect();
    rig.spus[id].store.write(0x1000, &bytes);
    rig.finish();
    assert!(rig.memory.read_vec(FAR, 2 << 20).unwrap() == bytes.repeat(128));
}

#[test]
fn a_stalled_list_holds_back_only_what_is_ordered_behind_it() {
    // Each command puts the quadword at `data` to its own place.
    let put = |opcode, place: u32, tag| dma(opcode, "data", MEMORY + 16 * place, 16, tag);
    let commands =
        [put(0x20, 2, 3), put(0x22, 3, 3), put(0x20, 4, 3), put(0x21, 5, 3), put(0x20, 6, 3), put(0x22, 7, 4)];
    let source = format!(
        "{} {} {} {} {} {}
         rdch $3,$MFC_RdListStallStat; rchcnt $4,$MFC_RdTagStat; rchcnt $5,$MFC_Cmd; stop 1
         lqr $9,later; stqr $9,list; wrch $MFC_WrListStallAck,$8; rdch $6,$MFC_RdTagStat; stop 1
         .balign 16; data: .word 1,1,1,1, 2,2,2,2
         list: .word 0x80000010,{MEMORY}, 16,0; later: .word 0,0, 16,{MEMORY}+16",
        dma(0x24, "data", "list", 16, 3) + "il $8,3\n",
        commands.concat(),
        dma(0xc0, 0, 0, 0, 9),
        put(0x20, 8, 5),
        write("MFC_WrTagMask", 0x18),
        write("MFC_WrTagUpdate", 2),
    );
    in_every_engine(|rig| {
        let id = rig.start(&source);
        let mut landed = || {
            rig.spus[id].start();
            rig.finish();
            (0..9).map(|place| rig.memory.read_u32(MEMORY + 16 * place).unwrap()).collect::<Vec<_>>()
        };
        assert_eq!([landed(), landed()], [[1, 0, 1, 0, 1, 0, 0, 1, 0], [1, 2, 1, 1, 1, 1, 1, 1, 1]]);
        assert_eq!(rig.scalars(id, [3, 4, 5, 6]), [1 << 3, 0, 10, 0x18]);
    });
}

#[test]
fn six_spus_lose_no_atomic_increment() {
    let source = format!(
        "il $5,3000; again: {} rdch $3,$MFC_RdAtomicStat; lqa $4,0x1000; ai $4,$4,1; stqa $4,0x1000
         il $7,99; dawdle: ai $7,$7,-1; brnz $7,dawdle
         {} rdch $3,$MFC_RdAtomicStat; a $6,$6,$3; brnz $3,again; ai $5,$5,-1; brnz $5,again; stop 1",
        dma(0xd0, 0x1000, MEMORY, 128, 0),
        dma(0xb4, 0x1000, MEMORY, 128, 0),
    );
    in_every_engine(|rig| {
        let ids = [(); 6].map(|()| rig.start(&source));
        ids.iter().for_each(|_| rig.finish());
        assert_eq!(rig.memory.read_u32(MEMORY), Ok(18_000));
        assert!(ids.iter().any(|&id| rig.scalars(id, [6]) != [0]), "no reservation was ever contended");
    });
}

#[test]
fn a_reservation_is_lost_to_a_store_anywhere_in_its_line_and_to_no_other() {
    let source = format!(
        "{} {} rdch $3,$MFC_RdAtomicStat; rdch $4,$SPU_RdEventStat; {} rdch $5,$MFC_RdAtomicStat; stop 1",
        write("SPU_WrEventMask", 0x400),
        dma(0xd0, 0x1000, MEMORY, 128, 0),
        dma(0xb4, 0x1000, MEMORY, 128, 0),
    );
    in_every_engine(|rig| {
        let id = rig.start(&source);
        assert_eq!(rig.run(), None);
        rig.memory.write_u32(MEMORY + 128, 1).unwrap();
        assert_eq!(rig.run(), None);
        rig.memory.write_u32(MEMORY + 124, 1).unwrap();
        rig.finish();
        assert_eq!((rig.scalars(id, [3, 4, 5]), rig.memory.read_u32(MEMORY + 124)), ([4, 0x400, 1], Ok(1)));
    });
}

#[test]
fn zeroing_takes_whole_lines_and_an_empty_range_takes_none() {
    in_every_engine(|rig| {
        rig.memory.write(MEMORY, &[1; 640]).unwrap();
        rig.start(&(dma(0x89, 0, MEMORY + 250, 8, 0) + &dma(0x89, 0, MEMORY + 520, 0, 0) + "stop 1"));
        rig.finish();
        assert_eq!(rig.memory.read_vec(MEMORY, 640).unwrap(), [1, 0, 0, 1, 1].map(|byte| [byte; 128]).concat());
    });
}
