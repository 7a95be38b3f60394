// OLD
#pragma once

#include "analysis/studies/figures/figures.h"
