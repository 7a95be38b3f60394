// Hashes of numbers. It needs no library, so the probe has it too.
#pragma once

#include <stdint.h>

// Adds a value to a key, with the finaliser of SplitMix64.
static inline uint64_t mix(uint64_t key, uint64_t value) {
    key = (key ^ value) + UINT64_C(0x9e3779b97f4a7c15);
    key = (key ^ key >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    key = (key ^ key >> 27) * UINT64_C(0x94d049bb133111eb);
    return key ^ key >> 31;
}

// One multiplication (Knuth's Fibonacci hashing), for the probe's tables. Its high bits are the best.
// collectors/spool/log_packing.h makes it part of the log's format, so it must never change.
static inline uint32_t mix_cheaply(uint64_t value) {
    return (uint32_t)(value * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}
