//! cellRtc's dates as text.

use time::{
    OffsetDateTime, UtcDateTime,
    format_description::well_known::{Rfc2822, Rfc3339},
    macros::format_description,
};

use super::{BAD_ARGUMENT, BAD_POINTER, FIRST_TICK, MINUTE, after, moment_at, since};
use crate::prelude::*;

const BAD_PARSE: Failure = Failure::code(0x8001_0607);

/// A moment as the clocks of a zone show it, and that zone's sign, hours and minutes.
fn in_zone(system: &System, tick: Ptr<Be64>, minutes: i32) -> CellResult<(UtcDateTime, char, u32, u32)> {
    let (sign, size) = (if minutes < 0 { '-' } else { '+' }, minutes.unsigned_abs());
    ensure(size < 24 * 60, BAD_ARGUMENT)?;
    Ok((after(moment_at(system, tick)?, i64::from(minutes) * MINUTE)?, sign, size / 60, size % 60))
}

fn parse(system: &System, tick: Out<Be64>, text: Ptr<CStr>, read: fn(&str) -> Option<OffsetDateTime>) -> CellResult {
    let moment =
        read(String::from_utf8_lossy(&system.text(text, 256)?).trim()).and_then(OffsetDateTime::checked_to_utc);
    system.put(tick, since(FIRST_TICK, moment.ok_or(BAD_PARSE)?)?)
}

library! { "cellRtc", bad_pointer = BAD_POINTER;
    fn cellRtcFormatRfc2822(system, out: Ptr<u8>, tick: Ptr<Be64>, zone_minutes: i32) -> CellResult {
        let (local, sign, hours, minutes) = in_zone(system, tick, zone_minutes)?;
        let form =
            format_description!("[weekday repr:short], [day] [month repr:short] [year] [hour]:[minute]:[second]");
        let text = local.format(form).expect("a moment has all of these");
        system.put_text(out, u32::MAX, format!("{text} {sign}{hours:02}{minutes:02}").as_bytes())
    }

    fn cellRtcFormatRfc3339(system, out: Ptr<u8>, tick: Ptr<Be64>, zone_minutes: i32) -> CellResult {
        let (local, sign, hours, minutes) = in_zone(system, tick, zone_minutes)?;
        let text =
            local.format(format_description!("[year]-[month]-[day]T[hour]:[minute]:[second].[subsecond digits:2]"));
        let zone = if zone_minutes == 0 { "Z".into() } else { format!("{sign}{hours:02}:{minutes:02}") };
        system.put_text(out, u32::MAX, (text.expect("a moment has all of these") + &zone).as_bytes())
    }

    fn cellRtcFormatRfc2822LocalTime(system, out: Ptr<u8>, tick: Ptr<Be64>) -> CellResult {
        cellRtcFormatRfc2822(system, out, tick, 0)
    }

    fn cellRtcFormatRfc3339LocalTime(system, out: Ptr<u8>, tick: Ptr<Be64>) -> CellResult {
        cellRtcFormatRfc3339(system, out, tick, 0)
    }

    fn cellRtcParseRfc3339(system, tick: Out<Be64>, text: Ptr<CStr>) -> CellResult {
        parse(system, tick, text, |text| OffsetDateTime::parse(text, &Rfc3339).ok())
    }

    /// Takes either RFC's form, or that of C's `asctime`.
    fn cellRtcParseDateTime(system, tick: Out<Be64>, text: Ptr<CStr>) -> CellResult {
        parse(system, tick, text, |text| {
            let asctime = format_description!(
                "[weekday repr:short] [month repr:short] [day padding:space] [hour]:[minute]:[second] [year]"
            );
            let zoned = OffsetDateTime::parse(text, &Rfc3339).or_else(|_| OffsetDateTime::parse(text, &Rfc2822));
            zoned.or_else(|_| UtcDateTime::parse(text, asctime).map(Into::into)).ok()
        })
    }
}
