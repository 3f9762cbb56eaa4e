//! The recompiler's memory, on the worst shaders that it accepts.

use cellrig_rsx::{ShaderEvent, ShaderUnit, method::*, testing::encode::fragment};
use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::{Cell, RefCell},
    rc::Rc,
};

use crate::{PROGRAM, scene};

thread_local! {
    /// This thread's live bytes, and their peak.
    static BYTES: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

// SAFETY: it only forwards to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.with(|bytes| {
            bytes.update(|(live, peak)| (live + layout.size() as isize, peak.max(live + layout.size() as isize)))
        });
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.with(|bytes| bytes.update(|(live, peak)| (live - layout.size() as isize, peak)));
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Four loops, `ifs` nested branches, and between them multiply-adds with every modifier, on half
/// registers, under a condition. It decodes to `length` instructions.
fn nested(length: u32, ifs: u32) -> ShaderUnit {
    const LOOPS: u32 = 4;
    let (slots, greater) = (length - 2 * LOOPS, 0xe4 << 21 | 4 << 18);
    let mut code = vec![fragment::branch(3, greater, 2, slots); LOOPS as usize];
    for slot in LOOPS..slots {
        let source = |index: u32| fragment::temporary((slot + index) % 64) | 1 << 8 | 1 << 17;
        let [a, b, c, d] = fragment::operation(fragment::MAD, slot % 64, 0, 0, [1, 2, 3].map(source));
        let heavy = [
            a | 1 << 31 | 1 << 22 | 3 << 7,
            b & !fragment::ALWAYS | greater | 1 << 29,
            c | 1 << 28 | 1 << 18,
            d | 1 << 18,
        ];
        code.push(if slot % (slots / ifs) == 0 { fragment::branch(2, greater, slots, slots) } else { heavy });
    }
    code.last_mut().unwrap()[0] |= fragment::END;

    let (mut channel, units) = (scene(false), Rc::new(RefCell::new(Vec::new())));
    let met = units.clone();
    channel.rsx.watch_shaders(Box::new(move |event| {
        if let ShaderEvent::Met(unit) = event {
            met.borrow_mut().push(unit.clone());
        }
    }));
    channel.fragment_program(PROGRAM, &code);
    channel.draw(value::TRIANGLES, DRAW_ARRAYS, 3);
    channel.run().unwrap();
    units.take().remove(0)
}

fn peak_bytes(unit: &ShaderUnit) -> isize {
    BYTES.set((0, 0));
    unit.count_nodes().expect("the recompiler takes it");
    BYTES.get().1
}

#[test]
fn the_longest_deepest_shader_needs_under_4_mib_and_memory_grows_linearly() {
    for instructions_per_if in [1, 2, 6, 500] {
        let [quarter, longest] = [1024, 4096].map(|length| nested(length, (length - 8) / instructions_per_if));
        let (small, large) = (peak_bytes(&quarter), peak_bytes(&longest));
        println!("an if every {instructions_per_if}: {small} and {large} bytes");
        assert!(large < 4 << 20, "{large} bytes");
        assert!(large < small * 9 / 2, "{small} and {large} bytes");
        assert!(!longest.verified_listing().contains("interpreted"));
    }
    assert_eq!(nested(4097, 1).count_nodes(), None, "4096 instructions is the longest");
}
