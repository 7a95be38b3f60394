// Units of rates, and of the sizes and times in them, as people write them.
#pragma once

// How many FLOP/s one GF/s, TFLOPS or MFLOP/s is; 0 for any other unit.
double rate_flops_per_second(const char *unit);
// How many bytes a second one GB/s, MBytes/sec or GiB/s is; 0 for any other unit.
double rate_bytes_per_second(const char *unit);
// How many bytes one B, Kbyte, MB or GiB is; 0 for any other unit.
double rate_bytes(const char *unit);
// How many ms, usecond or min make a second; 0 for any other unit.
double rate_per_second(const char *unit);
