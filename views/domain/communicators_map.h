// One family on the application's grid: each place shows the letter of its rank's group.
#pragma once

#include "views/domain/communicators_families.h"

void communicators_map_add(Build *build, const Families *families, const Family *family);
