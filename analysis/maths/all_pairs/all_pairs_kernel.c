#include "analysis/maths/all_pairs/all_pairs_kernel.h"

#include <float.h>
#include <math.h>

// acos(x) / sqrt(1 - x) in degrees on [0, 1], the highest power first: the form of Abramowitz and Stegun 4.4.46,
// interpolated at 15 Chebyshev points. The angle is right to 1e-10 degrees.
static const double acos_terms[] = {
    0.00179443359375,    -0.015554873148600256, 0.06362337271372479, -0.16576644877592725, 0.3162359367638904,
    -0.4870221782873463, 0.6584293779675744,    -0.8399801889225881, 1.066929319044353,    -1.3960879460484987,
    1.9297478962160792,  -2.910210876931272,    5.102110141667621,   -12.295779511708718,  90.0};

// A cosine this close to 1 is rounding error, and equal vectors should give exactly 0.
static const double rounding_gap = 4e-15;

#if defined(__x86_64__)
#include <immintrin.h>

#define NAME(name) name##_avx512
#define LABEL "avx512"
#define LANES 8
#define TARGET __attribute__((target("avx512f")))
#define EACH_ROW(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7)
#define SPREAD _mm512_set1_pd
#define MULTIPLY_ADD _mm512_fmadd_pd
#define ROOT _mm512_sqrt_pd
#define ADD_FLOAT_PRODUCT(value, vector, sum) _mm512_fmadd_ps(_mm512_set1_ps(value), vector, sum)
#define WIDEN(floats) _mm512_cvtps_pd(_mm256_loadu_ps(floats))
#include "analysis/maths/all_pairs/all_pairs_loops.inc"

#define NAME(name) name##_avx2
#define LABEL "avx2"
#define LANES 4
#define TARGET __attribute__((target("avx2,fma")))
#define EACH_ROW(DO) DO(0) DO(1) DO(2) DO(3)
#define SPREAD _mm256_set1_pd
#define MULTIPLY_ADD _mm256_fmadd_pd
#define ROOT _mm256_sqrt_pd
#define ADD_FLOAT_PRODUCT(value, vector, sum) _mm256_fmadd_ps(_mm256_set1_ps(value), vector, sum)
#define WIDEN(floats) _mm256_cvtps_pd(_mm_loadu_ps(floats))
#include "analysis/maths/all_pairs/all_pairs_loops.inc"
#endif

// The compiler turns these vectors into NEON, VSX or SSE2, or into plain arithmetic.
#define NAME(name) name##_portable
#define LABEL "portable"
#define LANES 2
#define TARGET
#define EACH_ROW(DO) DO(0) DO(1)
#define SPREAD(value) ((Vector){value, value})
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#define ROOT(vector) ((Vector){sqrt((vector)[0]), sqrt((vector)[1])})
#define ADD_FLOAT_PRODUCT MULTIPLY_ADD
#define WIDEN(floats) ((Vector){(floats)[0], (floats)[1]})
#include "analysis/maths/all_pairs/all_pairs_loops.inc"

const AllPairsKernel *all_pairs_kernel_at(size_t index) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f") && index-- == 0)
        return &kernel_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && index-- == 0)
        return &kernel_avx2;
#endif
    return index == 0 ? &kernel_portable : NULL;
}
