#include "base/parse/date.h"

#include <time.h>

NumberText date_text(int64_t seconds, DateForm form) {
    const time_t moment = (time_t)seconds;
    struct tm parts;
    NumberText date = {""};
    if (seconds && (form == DATE_UTC ? gmtime_r : localtime_r)(&moment, &parts))
        strftime(date.text, sizeof date.text,
                 form == DATE_LOCAL   ? "%Y-%m-%d %H:%M"
                 : form == DATE_ZONED ? "%Y-%m-%d %H:%M %z"
                 : form == DATE_ISO   ? "%Y-%m-%dT%H:%M:%S%z"
                                      : "%Y-%m-%d %H:%M UTC",
                 &parts);
    return date;
}
