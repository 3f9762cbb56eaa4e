//! cellRtc: the calendar. A tick is a microsecond, counted from the start of the year 1. Local time is UTC.

pub mod text;

use time::{Date, Duration, Month, UtcDateTime, macros::utc_datetime};

use crate::prelude::*;

const BAD_POINTER: Failure = Failure::code(0x8001_0602);
const BAD_VALUE: Failure = Failure::code(0x8001_0603);
const BAD_ARGUMENT: Failure = Failure::code(0x8001_0604);
/// The codes for a bad month, day, hour, minute, second and microsecond follow it.
const BAD_YEAR: u32 = 0x8001_0621;

const FIRST_TICK: UtcDateTime = utc_datetime!(0001-01-01 0:00);
const WINDOWS_EPOCH: UtcDateTime = utc_datetime!(1601-01-01 0:00);
const SECOND: i64 = 1_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Calendar {
    /// The year, month, day, hour, minute and second.
    fields: [Be16; 6],
    microsecond: Be32,
}

impl Calendar {
    fn moment(self) -> CellResult<UtcDateTime> {
        let [year, month, day, hour, minute, second] = self.fields.map(|field| u32::from(field.get()));
        let days = month_length(year as i32, month as i32).unwrap_or(0).into();
        let limits = [1..=9999, 1..=12, 1..=days, 0..=23, 0..=59, 0..=59, 0..=999_999];
        let values = [year, month, day, hour, minute, second, self.microsecond.get()];
        if let Some(index) = limits.iter().zip(values).position(|(limits, value)| !limits.contains(&value)) {
            return Err(Failure::code(BAD_YEAR + index as u32));
        }
        let time = time::Time::from_hms_micro(hour as u8, minute as u8, second as u8, self.microsecond.get());
        Ok(UtcDateTime::new(date(year as i32, month as i32, day as i32)?, time.expect("it was checked")))
    }
}

impl From<UtcDateTime> for Calendar {
    fn from(moment: UtcDateTime) -> Self {
        let [month, day, hour, minute, second] =
            [moment.month().into(), moment.day(), moment.hour(), moment.minute(), moment.second()].map(u16::from);
        let fields = [moment.year() as u16, month, day, hour, minute, second].map(Be16::new);
        Self { fields, microsecond: moment.microsecond().into() }
    }
}

fn month(number: i32) -> CellResult<Month> {
    u8::try_from(number).ok().and_then(|number| number.try_into().ok()).ok_or(BAD_ARGUMENT)
}

fn month_length(year: i32, number: i32) -> CellResult<u8> {
    ensure(year >= 1, BAD_ARGUMENT).and(month(number)).map(|month| month.length(year))
}

fn date(year: i32, number: i32, day: i32) -> CellResult<Date> {
    let day = u8::try_from(day).ok().filter(|_| year >= 1).ok_or(BAD_ARGUMENT)?;
    Date::from_calendar_date(year, month(number)?, day).map_err(|_| BAD_ARGUMENT)
}

/// The moment some microseconds after another, if the calendar reaches it.
fn after(start: UtcDateTime, micros: impl TryInto<i64>) -> CellResult<UtcDateTime> {
    let moment = micros.try_into().ok().and_then(|micros| start.checked_add(Duration::microseconds(micros)));
    moment.filter(|moment| *moment >= FIRST_TICK).ok_or(BAD_VALUE)
}

fn since(start: UtcDateTime, moment: UtcDateTime) -> CellResult<u64> {
    (moment - start).whole_microseconds().try_into().map_err(|_| BAD_VALUE)
}

fn now(system: &System) -> CellResult<UtcDateTime> {
    after(UtcDateTime::UNIX_EPOCH, system.date())
}

fn moment_at(system: &System, tick: Ptr<Be64>) -> CellResult<UtcDateTime> {
    after(FIRST_TICK, system.memory.get(tick)?.get())
}

fn add(system: &System, sum: Out<Be64>, tick: Ptr<Be64>, count: i64, unit: i64) -> CellResult {
    system.put(sum, system.memory.get(tick)?.get().wrapping_add_signed(count.wrapping_mul(unit)))
}

/// A day that the new month lacks becomes its last.
fn add_months(system: &System, sum: Out<Be64>, tick: Ptr<Be64>, count: i64) -> CellResult {
    let moment = moment_at(system, tick)?;
    let months = i64::from(moment.year()) * 12 + i64::from(u8::from(moment.month())) - 1 + count;
    let (year, month) = (months.div_euclid(12).clamp(0, 10_000) as i32, months.rem_euclid(12) as i32 + 1);
    let date = date(year, month, moment.day().min(month_length(year, month)?).into())?;
    system.put(sum, since(FIRST_TICK, moment.replace_date(date))?)
}

library! { "cellRtc", bad_pointer = BAD_POINTER;
    fn cellRtcGetCurrentTick(system, tick: Out<Be64>) -> CellResult {
        system.put(tick, since(FIRST_TICK, now(system)?)?)
    }

    fn cellRtcGetCurrentClock(system, out: Out<Calendar>, zone_minutes: i32) -> CellResult {
        system.put(out, after(now(system)?, i64::from(zone_minutes) * MINUTE)?)
    }

    fn cellRtcGetCurrentClockLocalTime(system, out: Out<Calendar>) -> CellResult {
        cellRtcGetCurrentClock(system, out, 0)
    }

    fn cellRtcGetTick(system, calendar: Ptr<Calendar>, tick: Out<Be64>) -> CellResult {
        system.put(tick, since(FIRST_TICK, system.memory.get(calendar)?.moment().map_err(|_| BAD_VALUE)?)?)
    }

    fn cellRtcSetTick(system, out: Out<Calendar>, tick: Ptr<Be64>) -> CellResult {
        system.put(out, moment_at(system, tick)?)
    }

    fn cellRtcTickAddTicks(system, sum: Out<Be64>, tick: Ptr<Be64>, count: i64) -> CellResult {
        add(system, sum, tick, count, 1)
    }

    fn cellRtcTickAddMicroseconds(system, sum: Out<Be64>, tick: Ptr<Be64>, count: i64) -> CellResult {
        add(system, sum, tick, count, 1)
    }

    fn cellRtcTickAddSeconds(system, sum: Out<Be64>, tick: Ptr<Be64>, count: i64) -> CellResult {
        add(system, sum, tick, count, SECOND)
    }

    fn cellRtcTickAddMinutes(system, sum: Out<Be64>, tick: Ptr<Be64>, count: i64) -> CellResult {
        add(system, sum, tick, count, MINUTE)
    }

    fn cellRtcTickAddHours(system, sum: Out<Be64>, tick: Ptr<Be64>, count: i32) -> CellResult {
        add(system, sum, tick, count.into(), HOUR)
    }

    fn cellRtcTickAddDays(system, sum: Out<Be64>, tick: Ptr<Be64>, count: i32) -> CellResult {
        add(system, sum, tick, count.into(), DAY)
    }

    fn cellRtcTickAddWeeks(system, sum: Out<Be64>, tick: Ptr<Be64>, count: i32) -> CellResult {
        add(system, sum, tick, count.into(), 7 * DAY)
    }

    fn cellRtcTickAddMonths(system, sum: Out<Be64>, tick: Ptr<Be64>, count: i32) -> CellResult {
        add_months(system, sum, tick, count.into())
    }

    fn cellRtcTickAddYears(system, sum: Out<Be64>, tick: Ptr<Be64>, count: i32) -> CellResult {
        add_months(system, sum, tick, i64::from(count) * 12)
    }

    fn cellRtcConvertUtcToLocalTime(system, utc: Ptr<Be64>, local: Out<Be64>) -> CellResult {
        add(system, local, utc, 0, MINUTE)
    }

    fn cellRtcConvertLocalTimeToUtc(system, local: Ptr<Be64>, utc: Out<Be64>) -> CellResult {
        add(system, utc, local, 0, MINUTE)
    }

    fn cellRtcCompareTick(system, a: Ptr<Be64>, b: Ptr<Be64>) -> CellResult<i32> {
        Ok(system.memory.get(a)?.cmp(&system.memory.get(b)?) as i32)
    }

    fn cellRtcGetTime_t(system, calendar: Ptr<Calendar>, seconds: Out<Be64>) -> CellResult {
        system.put(seconds, since(UtcDateTime::UNIX_EPOCH, system.memory.get(calendar)?.moment()?)? / SECOND as u64)
    }

    fn cellRtcSetTime_t(system, out: Out<Calendar>, seconds: i64) -> CellResult {
        system.put(out, after(UtcDateTime::UNIX_EPOCH, seconds.saturating_mul(SECOND))?)
    }

    /// Windows counts tenths of a microsecond.
    fn cellRtcGetWin32FileTime(system, calendar: Ptr<Calendar>, time: Out<Be64>) -> CellResult {
        system.put(time, since(WINDOWS_EPOCH, system.memory.get(calendar)?.moment()?)? * 10)
    }

    fn cellRtcSetWin32FileTime(system, out: Out<Calendar>, time: u64) -> CellResult {
        system.put(out, after(WINDOWS_EPOCH, time / 10)?)
    }

    /// DOS packs the years since 1980, the month, day, hour and minute, and pairs of seconds.
    fn cellRtcGetDosTime(system, calendar: Ptr<Calendar>, time: Out<Be32>) -> CellResult {
        let [year, month, day, hour, minute, second] =
            system.memory.get(calendar)?.fields.map(|it| u32::from(it.get()));
        ensure((1980..=2107).contains(&year), BAD_VALUE)?;
        system.put(time, (year - 1980) << 25 | month << 21 | day << 16 | hour << 11 | minute << 5 | second >> 1)
    }

    fn cellRtcSetDosTime(system, out: Out<Calendar>, time: u32) -> CellResult {
        let fields =
            [1980 + (time >> 25), time >> 21 & 15, time >> 16 & 31, time >> 11 & 31, time >> 5 & 63, time << 1 & 63];
        system.put(out, Calendar { fields: fields.map(|field| Be16::new(field as u16)), microsecond: Be32::ZERO })
    }

    fn cellRtcCheckValid(system, calendar: Ptr<Calendar>) -> CellResult {
        system.memory.get(calendar)?.moment().map(drop)
    }

    fn cellRtcIsLeapYear(_system, year: i32) -> CellResult<bool> {
        month_length(year, 2).map(|days| days == 29)
    }

    fn cellRtcGetDaysInMonth(_system, year: i32, month: i32) -> CellResult<u32> {
        month_length(year, month).map(u32::from)
    }

    /// Sunday is 0.
    fn cellRtcGetDayOfWeek(_system, year: i32, month: i32, day: i32) -> CellResult<u32> {
        date(year, month, day).map(|date| date.weekday().number_days_from_sunday().into())
    }
}
