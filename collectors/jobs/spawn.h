// OLD
#include "base/process/spawn.h"
