// A kernel's multiplication in one precision. The includer defines MULTIPLY, Number, Numbers and ADD_PRODUCT.

TARGET static void MULTIPLY(const AllPairsTile *tile) {
    const size_t step = sizeof(Numbers) / sizeof(Number), line_size = tile->line_size;
    const Number *left = tile->left, *ahead = tile->ahead;
    const Number *first = tile->right, *second = first + tile->group_size, *third = second + tile->group_size;
#define START_ROW(row) Numbers a##row = {0}, b##row = {0}, c##row = {0};
    EACH_ROW(START_ROW)
    for (size_t at = 0, end = tile->depth * step; at < end; at += step) {
        const Numbers a = *(const Numbers *)(first + at), b = *(const Numbers *)(second + at),
                      c = *(const Numbers *)(third + at);
        __builtin_prefetch(ahead + at, 0, 2);
#define ADD_ROW(row)                                                                                                   \
    a##row = ADD_PRODUCT(left[at + (row)], a, a##row);                                                                 \
    b##row = ADD_PRODUCT(left[at + (row)], b, b##row);                                                                 \
    c##row = ADD_PRODUCT(left[at + (row)], c, c##row);
        EACH_ROW(ADD_ROW)
    }
    Number *sums = tile->sums;
    Numbers *line;
#define STORE_ROW(row)                                                                                                 \
    line = (Numbers *)(sums + (row) * line_size);                                                                      \
    line[0] += a##row, line[1] += b##row, line[2] += c##row;
    EACH_ROW(STORE_ROW)
}

#undef MULTIPLY
#undef Number
#undef Numbers
#undef ADD_PRODUCT
