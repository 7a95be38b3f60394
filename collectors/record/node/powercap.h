// The kernel's powercap files, and the daemon's side of a node's energy meter (collectors/spool/energy.h).
#pragma once

#include "base/error.h"
#include "collectors/spool/energy.h"

#define POWERCAP_DIRECTORY "/sys/class/powercap"

typedef enum { POWERCAP_READABLE, POWERCAP_ABSENT, POWERCAP_DENIED, POWERCAP_FAULTY } PowercapState;

// Finds the package and DRAM zones and starts a meter at zero. Unless all are readable, `error` says why.
PowercapState powercap_start(Meter *meter, Error *error);

// These take the node's locked directory, and do nothing on a node without readable zones.
void powercap_create_meter(int directory, const char *host);
// Takes a reading, and copies the meter into the spool.
void powercap_copy_meter(int directory, const char *spool);
