//! Copies and blits.

use cellrig_rsx::method::*;

use crate::scene;

#[test]
fn an_unscaled_blit_copies_rows_and_repeats_the_last_column_beyond_the_source() {
    let mut channel = scene(false);
    channel.store(0x1000, &[1, 2, 3, 0, 4, 5, 6, 0]);
    channel.set(LINEAR_FORMAT, &[0xa, 16 << 16, 0, 0]);
    channel.set(SCALE_FORMAT, &[3, 3, 0, 0x2_0004, 0, 0x2_0004, 1 << 20, 1 << 20]);
    channel.set(SCALE_IN_SIZE, &[0x2_0003, 0x2_0010, 0x1000, 1 << 4]);
    channel.run().unwrap();
    assert_eq!(channel.load(0, 8), [2, 3, 3, 3, 5, 6, 6, 6]);
}

#[test]
fn a_blit_converts_between_the_two_16_bit_layouts_whether_or_not_it_filters() {
    // A source format and a surface format, each with a red pixel and a green one.
    let (x1rgb5, rgb565) = ((1, 3, 0xfc00_83e0), (7, 4, 0xf800_07e0));
    for ((source, _, given), (_, surface, expected)) in [(x1rgb5, rgb565), (rgb565, x1rgb5), (x1rgb5, x1rgb5)] {
        for filtered in [0, 1] {
            let mut channel = scene(false);
            channel.store(0x1000, &[given]);
            channel.set(LINEAR_FORMAT, &[surface, 16 << 16, 0, 0]);
            channel.set(SCALE_FORMAT, &[source, 3, 0, 0x1_0002, 0, 0x1_0002, 1 << 20, 1 << 20]);
            channel.set(SCALE_IN_SIZE, &[0x1_0002, filtered << 24 | 0x2_0010, 0x1000, 0]);
            channel.run().unwrap();
            assert_eq!(channel.load(0, 1), [expected], "from {source} to {surface}, filtered {filtered}");
        }
    }
}

#[test]
fn a_copy_steps_over_bytes_on_either_side() {
    let mut channel = scene(false);
    channel.store(0, &[0xaaaa_aaaa; 2]);
    channel.store(0x1000, &[0x0102_0304, 0x0506_0708]);
    channel.set(COPY_OFFSETS, &[0x1000, 0, 0, 0, 2, 1, 0x402, 0]);
    channel.run().unwrap();
    assert_eq!(channel.load(0, 2), [0x01aa_aaaa, 0x03aa_aaaa]);
}
