//! An SPU that polls runs next to no instructions, and still notices what it polls for.

use crate::support::{MEMORY, Rig, dma, in_every_engine, write};
use cellrig_spu::SpuId;

#[test]
fn every_kind_of_polling_loop_goes_quiet_and_wakes() {
    let mail: fn(&mut Rig, SpuId) = |rig, id| rig.spus[id].send_mail(1);
    let store: fn(&mut Rig, SpuId) = |rig, _| rig.memory.write_u32(MEMORY, 1).unwrap();
    let wait = write("MFC_WrTagMask", 1) + &write("MFC_WrTagUpdate", 2) + "rdch $4,$MFC_RdTagStat";
    let loops = [
        ("rchcnt $3,$SPU_RdInMbox".into(), mail),
        ("ai $9,$9,1; rchcnt $3,$SPU_RdInMbox".into(), mail),
        (dma(0xd0, 0x1000, MEMORY, 128, 0) + "rdch $4,$MFC_RdAtomicStat; lqa $3,0x1000", store),
        (dma(0x40, 0x1000, MEMORY, 16, 0) + &wait + "; lqa $3,0x1000", store),
        // As compiled code polls: through a stack that changes within a lap, and with a loop inside the loop.
        (
            format!(
                "stqa $79,0x1000; {}; il $5,8; copy: ai $5,$5,-1; stqa $5,0x1010; brnz $5,copy; lqa $3,0x1000",
                dma(0x40, 0x1000, MEMORY, 16, 0)
            ),
            store,
        ),
        ("stqa $1,0x2000; lqa $3,0x1000".into(), |rig, id| rig.spus[id].store.write(0x1003, &[1])),
    ];
    for (poll, wake) in loops {
        in_every_engine(|rig| {
            let id = rig.start(&format!("poll: {poll}; brz $3,poll; stop 1"));
            assert_eq!(rig.run(), None);
            let instructions = rig.spus.instructions();
            rig.now += 1 << 32;
            assert_eq!((rig.run(), rig.spus.instructions()), (None, instructions), "{poll}");
            wake(rig, id);
            rig.finish();
        });
    }
}

#[test]
fn a_loop_that_polls_as_it_works_is_not_held_up() {
    in_every_engine(|rig| {
        rig.start(
            "ila $5,100000; work: rchcnt $3,$SPU_RdInMbox; rdch $4,$SPU_RdDec; ai $5,$5,-1; brnz $5,work; stop 1",
        );
        rig.finish();
        assert_eq!(rig.spus.instructions(), 400_002);
        assert!(rig.now < 400_002);
    });
}

#[test]
fn a_loop_that_counts_only_in_local_store_is_not_held_up() {
    in_every_engine(|rig| {
        rig.start("ila $5,50000; work: lqa $3,0x1000; ai $3,$3,1; stqa $3,0x1000; ceq $3,$3,$5; brz $3,work; stop 1");
        rig.finish();
    });
}

#[test]
fn a_delay_loop_sleeps_and_overshoots_by_at_most_a_turn() {
    in_every_engine(|rig| {
        let id =
            rig.start(&(write("SPU_WrDec", 798_000) + "wait: rdch $3,$SPU_RdDec; cgti $4,$3,0; brnz $4,wait; stop 1"));
        rig.finish();
        assert!((-1700..=0).contains(&(rig.scalars(id, [3])[0] as i32)));
        assert!(rig.spus.instructions() < 1000);
    });
}

#[test]
fn a_wait_for_the_decrementer_jumps_to_its_time() {
    in_every_engine(|rig| {
        rig.start(
            &(write("SPU_WrDec", 79_800_000) + &write("SPU_WrEventMask", 0x20) + "rdch $3,$SPU_RdEventStat; stop 1"),
        );
        rig.finish();
        assert_eq!((rig.spus.instructions(), rig.now), (8, 3_192_000_040));
    });
}
