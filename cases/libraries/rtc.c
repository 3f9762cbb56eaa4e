/* cellRtc. */
#include "lv2.h"

#define RTC(name, ...) CALL(cellRtc, cellRtc##name, __VA_ARGS__)
#define RTC_ERROR(number) ERROR(0x80010600 + number)
#define UNIX_EPOCH 62135596800000000

typedef struct { u16 year, month, day, hour, minute, second; u32 microsecond; } Calendar;
static u64 tick, other;

static const char *shown(u64 *tick, int zone) {
    static char text[40];
    return RTC(FormatRfc3339, text, tick, zone) ? "(error)" : text;
}

int main(void) {
    Calendar leap = {2024, 2, 29, 23, 59, 58, 250000}, read;
    char text[40];
    u32 dos;
    CHECK(RTC(GetCurrentTick, &tick) ?: (tick - UNIX_EPOCH) / 1000000, 1325376000);
    CHECK(RTC(GetCurrentTick, 0), RTC_ERROR(2));
    CHECK(RTC(GetCurrentClock, &read, -90) ?: memcmp(&read, (u16[]){2011, 12, 31, 22, 30}, 10), 0);
    for (int field = 0; field < 6; field++) {
        read = leap, ((u16 *)&read)[field] = (u16[]){0, 13, 30, 24, 60, 60}[field];
        CHECK(RTC(CheckValid, &read), RTC_ERROR(0x21 + field));
    }
    CHECK(RTC(GetTick, &read, &tick), RTC_ERROR(3));
    CHECK(RTC(GetTick, &leap, &tick) ?: tick - UNIX_EPOCH, 1709251198250000);
    CHECK(RTC(SetTick, &read, &tick) ?: memcmp(&read, &leap, sizeof leap), 0);
    CHECK(RTC(SetTick, &read, &(u64){-1}), RTC_ERROR(3));

    CHECK_TEXT(shown(&tick, 0), "2024-02-29T23:59:58.25Z");
    CHECK_TEXT(shown(&tick, 330), "2024-03-01T05:29:58.25+05:30");
    CHECK_TEXT((RTC(FormatRfc2822, text, &tick, -480), text), "Thu, 29 Feb 2024 15:59:58 -0800");
    CHECK(RTC(ParseDateTime, &other, text) ?: tick - other, 250000);
    CHECK(RTC(ParseDateTime, &other, "Fri Mar  1 00:00:00 2024") ?: other - tick, 1750000);
    CHECK(RTC(ParseRfc3339, &other, shown(&tick, 330)) ?: RTC(CompareTick, &tick, &other), 0);
    CHECK(RTC(ParseRfc3339, &other, "2023-02-29T00:00:00Z"), RTC_ERROR(7));

    CHECK_TEXT((RTC(TickAddYears, &other, &tick, 1), shown(&other, 0)), "2025-02-28T23:59:58.25Z");
    CHECK_TEXT((RTC(TickAddMonths, &other, &tick, -3), shown(&other, 0)), "2023-11-29T23:59:58.25Z");
    CHECK_TEXT((RTC(TickAddWeeks, &other, &tick, -1), shown(&other, 0)), "2024-02-22T23:59:58.25Z");
    CHECK_TEXT((RTC(TickAddSeconds, &other, &tick, 2L), shown(&other, 0)), "2024-03-01T00:00:00.25Z");
    CHECK(RTC(CompareTick, &tick, &other), -1);
    CHECK(RTC(TickAddYears, &other, &tick, 8000), RTC_ERROR(4));

    CHECK(RTC(GetTime_t, &leap, &other) ?: other, 1709251198);
    CHECK(RTC(GetWin32FileTime, &leap, &other) ?: other, 116444736000000000 + 17092511982500000);
    CHECK(RTC(SetWin32FileTime, &read, other) ?: memcmp(&read, &leap, sizeof leap), 0);
    CHECK(RTC(GetDosTime, &leap, &dos) ?: dos, 0x585dbf7d);
    CHECK(RTC(SetDosTime, &read, dos) ?: memcmp(&read, &leap, 12), 0);
    CHECK(RTC(IsLeapYear, 2000) * 2 + RTC(IsLeapYear, 1900), 2);
    CHECK(RTC(GetDaysInMonth, 2023, 2), 28);
    CHECK(RTC(GetDaysInMonth, 2023, 13), RTC_ERROR(4));
    CHECK(RTC(GetDayOfWeek, 2006, 11, 11), 6);
    return 0;
}
