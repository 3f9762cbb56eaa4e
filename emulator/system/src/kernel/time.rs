//! Reading the clock, and sleeping.

use crate::prelude::*;

/// Every run starts at 2012-01-01 00:00:00 UTC, in seconds since 1970.
pub const START_DATE: u64 = 1_325_376_000;
const MILLION: u64 = 1_000_000;

impl System {
    /// Microseconds since 1970.
    pub(crate) fn date(&self) -> u64 {
        (START_DATE * MILLION + self.now_micros()).saturating_add_signed(self.kernel.date_shift)
    }
}

/// What a sleep overshoots by. A console takes between 1,001 and 1,042 microseconds to sleep 1,000.
const WAKE_MICROS: u64 = 18;

syscalls! {
    141 fn sys_timer_usleep(system, micros: u64) -> CellResult {
        if micros == 0 {
            system.yield_thread()
        } else {
            system.sleep(clock::micros(micros.saturating_add(WAKE_MICROS)))
        }
        Ok(())
    }

    142 fn sys_timer_sleep(system, seconds: u32) -> CellResult {
        sys_timer_usleep(system, u64::from(seconds) * MILLION)
    }

    /// The console is set to UTC, with no summer time.
    144 fn sys_time_get_timezone(system, minutes: Out<Be32>, summer_time: Out<Be32>) -> CellResult {
        system.put(minutes, 0).and(system.put(summer_time, 0))
    }

    145 fn sys_time_get_current_time(system, seconds: Out<Be64>, nanoseconds: Out<Be64>) -> CellResult {
        let date = system.date();
        system.put(seconds, date / MILLION).and(system.put(nanoseconds, date % MILLION * 1000))
    }

    146 fn sys_time_set_current_time(system, seconds: u64, nanoseconds: u64) -> CellResult {
        ensure(seconds < 1 << 37 && nanoseconds < 1000 * MILLION, EINVAL)?;
        system.kernel.date_shift += (seconds * MILLION + nanoseconds / 1000) as i64 - system.date() as i64;
        Ok(())
    }

    147 fn sys_time_get_timebase_frequency(_system) -> CellResult<u64> {
        Ok(clock::TIMEBASE_HZ)
    }
}

library! { "sysPrxForUser";
    fn sys_time_get_system_time(system) -> CellResult<u64> {
        Ok(system.now_micros())
    }
}
