// How collectors/plugins/tool.c reaches the probe: it asks confstr for a function, as perfkin.h does.
#pragma once

#define TOOL_LIBRARY "libperfkin-tool.so"
#define TOOL_OMPT_VARIABLE "OMP_TOOL_LIBRARIES"

enum { TOOL_OMPT = 0x706bff00, TOOL_CUDA }; // both void *(void)
