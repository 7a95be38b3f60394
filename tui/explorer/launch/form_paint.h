// A form on screen: its fields, which scroll, then the focused one's help, the exact command and a launch's cost.
#pragma once

#include "tui/explorer/launch/form.h"
#include "tui/explorer/launch/launch_facts.h"

// Returns the text cursor's place through x and y.
void form_paint(const Form *form, const LaunchFacts *facts, Canvas *canvas, int *x, int *y);
