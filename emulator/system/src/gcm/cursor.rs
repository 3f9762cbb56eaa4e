//! The hardware cursor: a 64x64 A8R8G8B8 image that the display lays over each frame.

use cellrig_memory::Memory;
use cellrig_rsx::address;

use super::{FAILURE, INVALID_ALIGNMENT, INVALID_VALUE, LOCAL_SIZE};
use crate::{Frame, prelude::*};

const SIDE: u32 = 64;
const IMAGE_ALIGNMENT: u32 = 2048;

#[derive(Default)]
pub struct Cursor {
    /// What the next update shows, once the cursor is initialised.
    wanted: Option<Picture>,
    pub shown: Picture,
}

#[derive(Clone, Copy, Default)]
pub struct Picture {
    visible: bool,
    offset: u32,
    position: [i32; 2],
}

impl Picture {
    pub fn draw(self, memory: &Memory, frame: &mut Frame) {
        for index in (0..SIDE * SIDE).filter(|_| self.visible) {
            let [x, y] = [(0, index % SIDE), (1, index / SIDE)]
                .map(|(axis, step)| (self.position[axis] as u32).wrapping_add(step));
            if x < frame.width && y < frame.height {
                let pixel = memory.read_u32(address::LOCAL + self.offset + 4 * index).expect("local memory is mapped");
                let [alpha, colour @ ..] = pixel.to_be_bytes().map(u32::from);
                for (under, over) in frame.rgb[3 * (y * frame.width + x) as usize..].iter_mut().zip(colour) {
                    *under = ((over * alpha + u32::from(*under) * (255 - alpha) + 127) / 255) as u8;
                }
            }
        }
    }
}

fn wanted(system: &mut System) -> CellResult<&mut Picture> {
    system.device()?.cursor.wanted.as_mut().ok_or(FAILURE)
}

library! { "cellGcmSys";
    fn cellGcmInitCursor(system) -> CellResult {
        system.device()?.cursor = Cursor { wanted: Some(Picture::default()), shown: Picture::default() };
        Ok(())
    }

    fn cellGcmSetCursorEnable(system) -> CellResult {
        wanted(system).map(|cursor| cursor.visible = true)
    }

    fn cellGcmSetCursorDisable(system) -> CellResult {
        wanted(system).map(|cursor| cursor.visible = false)
    }

    fn cellGcmSetCursorImageOffset(system, offset: u32) -> CellResult {
        ensure(offset.is_multiple_of(IMAGE_ALIGNMENT), INVALID_ALIGNMENT)?;
        ensure(offset <= LOCAL_SIZE - 4 * SIDE * SIDE, INVALID_VALUE)?;
        wanted(system).map(|cursor| cursor.offset = offset)
    }

    fn cellGcmSetCursorPosition(system, x: i32, y: i32) -> CellResult {
        wanted(system).map(|cursor| cursor.position = [x, y])
    }

    fn cellGcmUpdateCursor(system) -> CellResult {
        system.device()?.cursor.shown = *wanted(system)?;
        Ok(())
    }
}
