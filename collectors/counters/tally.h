// OLD
#include "collectors/counters/event_totals.h"
typedef CountedEvent Tally;
#define tally_spool event_totals_of
