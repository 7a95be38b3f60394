// OLD
#include "collectors/counters/event_totals.h"
typedef EventTotal Tally;
#define tally_spool event_totals_of
