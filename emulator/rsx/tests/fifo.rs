//! Control flow in the command stream.

use cellrig_rsx::{Stop, address, method::*};

use crate::scene;

#[test]
fn a_jump_to_itself_waits_and_a_circle_that_works_is_a_fault() {
    let mut channel = scene(false);
    channel.words = vec![0, JUMP | 4, 0];
    assert_eq!(channel.run().unwrap(), Stop::Spinning { offset: 4 });
    // A no-op is no work on any subchannel.
    channel.words = vec![header(0x2000 | NO_OPERATION, 1), 0, JUMP, 0];
    assert_eq!(channel.run().unwrap(), Stop::Spinning { offset: 0 });
    channel.words = vec![header(SET_REFERENCE, 1), 7, JUMP | 16, 0, JUMP, 0];
    assert!(channel.run().unwrap_err().to_string().contains("loops for ever"));
}

#[test]
fn a_command_may_be_cut_anywhere_by_the_put_register() {
    let mut channel = scene(false);
    channel.words = vec![header(SEMAPHORE_OFFSET, 3), 0x400];
    assert_eq!(channel.run().unwrap(), Stop::Idle);
    channel.words = vec![5, 9];
    assert_eq!(channel.run().unwrap(), Stop::Semaphore { address: address::LABELS + 0x400, value: 5 });
    channel.memory.write_u32(address::LABELS + 0x400, 5).unwrap();
    assert_eq!(channel.rsx.run(0).unwrap(), Stop::Idle);
    assert_eq!(channel.memory.read_u32(address::LABELS + 0x400), Ok(9));
}
