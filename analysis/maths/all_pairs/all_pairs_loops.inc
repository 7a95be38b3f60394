// One kernel. The includer defines NAME, LABEL, LANES, TARGET, EACH_ROW, SPREAD, MULTIPLY_ADD, ROOT,
// ADD_FLOAT_PRODUCT and WIDEN.

typedef double NAME(Vector) __attribute__((vector_size(LANES * 8), aligned(8), may_alias));
typedef float NAME(Floats) __attribute__((vector_size(LANES * 8), aligned(4), may_alias));
typedef int64_t NAME(Bits) __attribute__((vector_size(LANES * 8)));
#define Vector NAME(Vector)
#define Bits NAME(Bits)
#define CHOOSE(mask, yes, no) ((Vector)(((Bits)(yes) & (mask)) | ((Bits)(no) & ~(mask))))

#define MULTIPLY NAME(multiply_doubles)
#define Number double
#define Numbers Vector
#define ADD_PRODUCT(value, vector, sum) MULTIPLY_ADD(SPREAD(value), vector, sum)
#include "analysis/maths/all_pairs/all_pairs_tile.inc"

#define MULTIPLY NAME(multiply_floats)
#define Number float
#define Numbers NAME(Floats)
#define ADD_PRODUCT ADD_FLOAT_PRODUCT
#include "analysis/maths/all_pairs/all_pairs_tile.inc"

TARGET static void NAME(inverse_roots)(double *squares, size_t count) {
    for (size_t at = 0; at < count; at += LANES) {
        const Vector square = *(Vector *)(squares + at);
        const Bits has_length = (Bits)(square > 0.0) & (Bits)(square <= DBL_MAX);
        *(Vector *)(squares + at) = CHOOSE(has_length, 1.0 / ROOT(square), SPREAD((double)NAN));
    }
}

TARGET static bool NAME(to_degrees)(const AllPairsLine *line, size_t count, double *degrees) {
    const AllPairsLine own = *line;
    Bits doubts = {0};
    for (size_t at = 0; at < count; at += LANES) {
        const Vector scale = own.scale * *(const Vector *)(own.scales + at);
        const Vector rough = own.offset + *(const Vector *)(own.offsets + at) + WIDEN(own.rough_dots + at);
        const Vector cosine = (*(const Vector *)(own.dots + at) + rough) * scale;
        const Vector size = (Vector)((Bits)cosine & INT64_MAX);
        const Vector gap = (Vector)((Bits)(1.0 - size) & (Bits)(1.0 - size > rounding_gap));
        // Two chains of half the length keep the multipliers busy.
        Vector even = SPREAD(acos_terms[0]), odd = SPREAD(0.0);
#pragma GCC unroll 8
        for (size_t i = 1; i < COUNT_OF(acos_terms); i += 2) {
            odd = MULTIPLY_ADD(odd, size * size, SPREAD(acos_terms[i]));
            even = MULTIPLY_ADD(even, size * size, SPREAD(acos_terms[i + 1]));
        }
        const Vector acute = MULTIPLY_ADD(odd, size, even) * ROOT(gap);
        // An error in the cosine moves the angle by that error over the sine.
        const Vector error = own.error / ALL_PAIRS_TOLERANCE * *(const Vector *)(own.errors + at) * scale;
        const Bits doubt = (Bits)(error * error > gap * (1.0 + size));
        *(Vector *)(degrees + at) = CHOOSE(doubt, SPREAD(-1.0), CHOOSE((Bits)(cosine < 0.0), 180.0 - acute, acute));
        doubts |= doubt;
    }
    int64_t any = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        any |= doubts[lane];
    return any != 0;
}

static const AllPairsKernel NAME(kernel) = {
    LABEL, LANES, NAME(multiply_doubles), NAME(multiply_floats), NAME(inverse_roots), NAME(to_degrees)};

#undef CHOOSE
#undef Vector
#undef Bits
#undef NAME
#undef LABEL
#undef LANES
#undef TARGET
#undef EACH_ROW
#undef SPREAD
#undef MULTIPLY_ADD
#undef ROOT
#undef ADD_FLOAT_PRODUCT
#undef WIDEN
