//! Tiled regions and regions of hierarchical depth culling. Both only make the console faster, and local
//! memory looks linear through them, so they are checked and recorded but change no pixel.

use super::{INVALID_ALIGNMENT, INVALID_ENUM, INVALID_VALUE, table};
use crate::{calls::Arguments, prelude::*};

pub const TILES: usize = 15;
pub const CULLING_REGIONS: usize = 8;

/// The pitches that a tiled region can have, in units of 256 bytes.
const PITCHES: [u32; 32] = [
    2, 3, 4, 5, 6, 7, 8, 10, 12, 13, 14, 16, 20, 24, 26, 28, 32, 40, 48, 52, 56, 64, 80, 96, 104, 112, 128, 160, 192,
    208, 224, 256,
];

fn tile(system: &mut System, index: u8) -> CellResult<Ptr<[Be32; 4]>> {
    ensure(usize::from(index) < TILES, INVALID_VALUE)?;
    let tiles: Ptr<_> = table!(system.device()?, tiles);
    Ok(tiles.at(index.into()))
}

fn culling_region(system: &mut System, index: u8) -> CellResult<Ptr<[Be32; 6]>> {
    ensure(usize::from(index) < CULLING_REGIONS, INVALID_VALUE)?;
    let regions: Ptr<_> = table!(system.device()?, culling);
    Ok(regions.at(index.into()))
}

library! { "cellGcmSys";
    fn cellGcmGetTiledPitchSize(_system, size: u32) -> CellResult<u32> {
        Ok(PITCHES.into_iter().map(|pitch| pitch * 256).find(|&pitch| size > 0 && pitch >= size).unwrap_or(0))
    }

    fn cellGcmSetTileInfo(
        system, index: u8, location: u8, offset: u32, size: u32, pitch: u32, compression: u8, base: u16, bank: u8,
    ) -> CellResult {
        let entry = tile(system, index)?;
        ensure(base < 0x800 && bank < 4, INVALID_VALUE)?;
        ensure((offset | size).is_multiple_of(0x1_0000) && pitch.is_multiple_of(256), INVALID_ALIGNMENT)?;
        ensure(location < 2 && matches!(compression, 0 | 7..=12), INVALID_ENUM)?;
        let (main, base) = (u32::from(location) << 31, u32::from(base));
        let start = main | offset | u32::from(bank) << 4 | (u32::from(location) + 1);
        let format = 1 << 30 | u32::from(compression) << 26 | (base + (size.saturating_sub(1) >> 16)) << 13 | base;
        let limit = main | offset.wrapping_add(size).wrapping_sub(1) & !0xffff;
        Ok(system.memory.put(entry, [start, limit, pitch, format].map(Be32::new))?)
    }

    fn cellGcmSetTile(
        system, index: u8, location: u8, offset: u32, size: u32, pitch: u32, compression: u8, base: u16, bank: u8,
    ) -> CellResult {
        cellGcmSetTileInfo(system, index, location, offset, size, pitch, compression, base, bank)
    }

    fn cellGcmBindTile(system, index: u8) -> CellResult {
        tile(system, index).map(drop)
    }

    fn cellGcmUnbindTile(system, index: u8) -> CellResult {
        tile(system, index).map(drop)
    }

    fn cellGcmSetInvalidateTile(system, index: u8) -> CellResult {
        let entry = tile(system, index)?;
        Ok(system.memory.put(entry, FromZeros::new_zeroed())?)
    }

    fn cellGcmGetTileInfo(system) -> CellResult<u32> {
        Ok(tile(system, 0)?.address())
    }

    fn cellGcmBindZcull(
        system, index: u8, offset: u32, width: u32, height: u32, start: u32, rest: Arguments,
    ) -> CellResult {
        let (entry, mut rest) = (culling_region(system, index)?, rest);
        ensure((offset | start).is_multiple_of(0x1000) && (width | height).is_multiple_of(64), INVALID_ALIGNMENT)?;
        let mut values = [0; 7];
        for value in &mut values {
            *value = rest.next(system)? as u32;
        }
        let [depth_format, antialiasing, direction, encoding, function, reference, mask] = values;
        let region = 1 | depth_format << 4 | antialiasing << 8;
        let tests = direction << 1 | encoding << 2 | function << 12 | reference << 16 | mask << 24;
        Ok(system.memory.put(entry, [region, width << 16 | height, start, offset, tests, 0x0020_2000].map(Be32::new))?)
    }

    fn cellGcmSetZcull(
        system, index: u8, offset: u32, width: u32, height: u32, start: u32, rest: Arguments,
    ) -> CellResult {
        cellGcmBindZcull(system, index, offset, width, height, start, rest)
    }

    fn cellGcmUnbindZcull(system, index: u8) -> CellResult {
        culling_region(system, index).map(drop)
    }

    fn cellGcmGetZcullInfo(system) -> CellResult<u32> {
        Ok(culling_region(system, 0)?.address())
    }
}
