// The options that say what network a run's traffic crosses, which `links` and `rankfile` share.
#pragma once

#include "analysis/studies/communication/run_network.h"
#include "base/options.h"

// clang-format off
#define NETWORK_OPTIONS                                                                                                \
    {"torus", OPTION_TEXT, "AxBx...", .help = "route over a torus of this shape", .key = 'R'},                         \
    {"mesh", OPTION_TEXT, "AxBx...", .help = "route over a mesh of this shape"},                                       \
    {"tree", OPTION_INTEGER, "ID", .help = "route over this imported topology.conf", .minimum = 1, .maximum = 1e15},   \
    {"ranks-per-node", OPTION_INTEGER, "N", .help = "fill nodes with this many ranks, in order", .key = 'p',           \
     .minimum = 1, .maximum = 1e7},                                                                                    \
    {"hosts", OPTION_TEXT, "LIST", .help = "name those nodes, as in n[01-16]"},                                        \
    {"region", OPTION_TEXT, "NAME", .help = "route only the traffic of this marked region"}
// clang-format on

static inline NetworkChoice network_choice(const Options *options) {
    return (NetworkChoice){options_text(options, "torus"),
                           options_text(options, "mesh"),
                           options_given(options, "tree") ? (int64_t)options_number(options, "tree") : 0,
                           options_given(options, "ranks-per-node") ? (size_t)options_number(options, "ranks-per-node")
                                                                    : 0,
                           options_text(options, "hosts"),
                           options_text(options, "region")};
}
