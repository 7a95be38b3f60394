#include "collectors/import/profiles/cube_rows.h"

#include <byteswap.h>
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"

static const char index_magic[] = "CUBEX.INDEX", plain_magic[] = "CUBEX.DATA", packed_magic[] = "ZCUBEX.DATA";

enum {
    INDEX_ORDER_AT = 11,
    INDEX_FORMAT_AT = 17,
    INDEX_HEAD_BYTES = 18,
    INDEX_SPARSE = 1,
    INDEX_DENSE = 3,
    PLAIN_HEAD_BYTES = sizeof plain_magic - 1,
    PACKED_HEAD_BYTES = sizeof packed_magic - 1,
};

// FLOAT and INTEGER have 8 bytes too.
static const CubeValueType value_types[] = {
    {"DOUBLE", 8, CUBE_REAL},
    {"FLOAT", 8, CUBE_REAL},
    {"MINDOUBLE", 8, CUBE_REAL, AGGREGATE_MIN},
    {"MAXDOUBLE", 8, CUBE_REAL, AGGREGATE_MAX},
    {"INTEGER", 8, CUBE_SIGNED},
    {"INT64", 8, CUBE_SIGNED},
    {"INT32", 4, CUBE_SIGNED},
    {"INT16", 2, CUBE_SIGNED},
    {"INT8", 1, CUBE_SIGNED},
    {"UINT64", 8, CUBE_UNSIGNED},
    {"UINT32", 4, CUBE_UNSIGNED},
    {"UINT16", 2, CUBE_UNSIGNED},
    {"UINT8", 1, CUBE_UNSIGNED},
};

const CubeValueType *cube_rows_type(const CubeMetric *metric) {
    for (size_t i = 0; i < COUNT_OF(value_types); i++)
        if (text_equal_nocase(value_types[i].name, metric->value_type))
            return &value_types[i];
    return NULL;
}

// An unsigned integer in the writer's byte order, at any alignment.
static inline uint64_t load(const void *bytes, size_t size, bool is_swapped) {
    union {
        uint8_t of8;
        uint16_t of16;
        uint32_t of32;
        uint64_t of64;
    } value = {.of64 = 0};
    memcpy(&value, bytes, size);
    if (size == sizeof value.of64)
        return is_swapped ? bswap_64(value.of64) : value.of64;
    if (size == sizeof value.of32)
        return is_swapped ? bswap_32(value.of32) : value.of32;
    if (size == sizeof value.of16)
        return is_swapped ? bswap_16(value.of16) : value.of16;
    return value.of8;
}

static bool read_positions(CubeRows *rows, const TarMember *index, size_t node_count, Error *error) {
    uint32_t count = 0;
    if (!tar_read(index, INDEX_HEAD_BYTES, &count, sizeof count, error))
        return false;
    rows->row_count = (size_t)load(&count, sizeof count, rows->is_swapped);
    if (rows->row_count > node_count)
        return tar_damaged(index, "lists more rows than there are call paths", error);
    uint32_t *positions = ARENA_NEW(&rows->arena, uint32_t, rows->row_count);
    if (!tar_read(index, INDEX_HEAD_BYTES + sizeof count, positions, rows->row_count * sizeof *positions, error))
        return false;
    for (size_t row = 0; row < rows->row_count; row++) {
        const uint64_t position = load(&positions[row], sizeof *positions, rows->is_swapped);
        if (position >= node_count || rows->row_at[position])
            return tar_damaged(index, "lists a call path twice, or one that does not exist", error);
        rows->row_at[position] = (uint32_t)row + 1;
    }
    return true;
}

static bool read_index(CubeRows *rows, const TarMember *index, size_t node_count, Error *error) {
    unsigned char head[INDEX_HEAD_BYTES];
    if (!tar_read(index, 0, head, sizeof head, error))
        return false;
    rows->is_swapped = load(head + INDEX_ORDER_AT, sizeof(uint32_t), false) != 1;
    if (memcmp(head, index_magic, strlen(index_magic)) != 0 ||
        load(head + INDEX_ORDER_AT, sizeof(uint32_t), rows->is_swapped) != 1)
        return tar_damaged(index, "is no Cube index", error);
    rows->row_at = ARENA_NEW(&rows->arena, uint32_t, node_count);
    if (head[INDEX_FORMAT_AT] == INDEX_SPARSE)
        return read_positions(rows, index, node_count, error);
    if (head[INDEX_FORMAT_AT] != INDEX_DENSE)
        return tar_damaged(index, "is neither sparse nor dense", error);
    for (; rows->row_count < node_count; rows->row_count++)
        rows->row_at[rows->row_count] = (uint32_t)rows->row_count + 1;
    return true;
}

// A count, then for each block its offset before compression, its offset after the table, and its length.
static bool read_blocks(CubeRows *rows, size_t row_bytes, Error *error) {
    uint64_t count = 0, entry[3], largest = 0;
    const uint64_t table = PACKED_HEAD_BYTES + sizeof count;
    if (!tar_read(rows->data, PACKED_HEAD_BYTES, &count, sizeof count, error))
        return false;
    count = load(&count, sizeof count, rows->is_swapped);
    if (count > (rows->data->size - table) / sizeof entry)
        return tar_damaged(rows->data, "is too short", error);
    rows->blocks = ARENA_NEW(&rows->arena, CubeBlock, rows->row_count);
    size_t found = 0;
    for (uint64_t i = 0; i < count && found < rows->row_count; i++) {
        if (!tar_read(rows->data, table + i * sizeof entry, entry, sizeof entry, error))
            return false;
        const uint64_t offset = load(&entry[1], sizeof *entry, rows->is_swapped);
        const uint64_t size = load(&entry[2], sizeof *entry, rows->is_swapped);
        if (size && (offset > rows->data->size || size > 2 * compressBound(row_bytes)))
            return tar_damaged(rows->data, "has a bad table of compressed rows", error);
        if (size)
            rows->blocks[found++] = (CubeBlock){table + count * sizeof entry + offset, size};
        largest = MAX_OF(largest, size);
    }
    rows->packed = arena_alloc(&rows->arena, (size_t)largest, 1);
    return found == rows->row_count || tar_damaged(rows->data, "has fewer rows than its index", error);
}

static bool open_data(CubeRows *rows, Error *error) {
    const size_t row_bytes = rows->column_count * rows->type->bytes;
    rows->raw = arena_alloc(&rows->arena, row_bytes, 1);
    char head[PACKED_HEAD_BYTES];
    if (!tar_read(rows->data, 0, head, sizeof head, error))
        return false;
    if (memcmp(head, packed_magic, PACKED_HEAD_BYTES) == 0)
        return read_blocks(rows, row_bytes, error);
    if (memcmp(head, plain_magic, PLAIN_HEAD_BYTES) != 0)
        return tar_damaged(rows->data, "is no Cube data", error);
    // Scalasca leaves an extra row at the end, so more is no fault.
    return (rows->data->size - PLAIN_HEAD_BYTES) / row_bytes >= rows->row_count ||
           tar_damaged(rows->data, "has fewer rows than its index", error);
}

bool cube_rows_open(CubeRows *rows, const Tar *tar, const CubeAnchor *anchor, const CubeMetric *metric, Error *error) {
    *rows = (CubeRows){.type = cube_rows_type(metric), .column_count = anchor->locations.count};
    const TarMember *index = tar_find(tar, arena_format(&rows->arena, "%" PRId64 ".index", metric->id));
    rows->data = tar_find(tar, arena_format(&rows->arena, "%" PRId64 ".data", metric->id));
    if (!index) // a metric without members is zero everywhere
        return !rows->data || tar_damaged(rows->data, "has no index", error);
    if (!read_index(rows, index, anchor->nodes.count, error))
        return false;
    if (rows->row_count == 0)
        return true;
    return rows->data ? open_data(rows, error) : tar_damaged(index, "has no data", error);
}

void cube_rows_close(CubeRows *rows) {
    arena_free(&rows->arena);
}

bool cube_rows_has(const CubeRows *rows, size_t position) {
    return rows->row_count && rows->row_at[position];
}

static void decode_wide(const CubeRows *rows, double *values) {
    const CubeNumber number = rows->type->number;
    for (size_t i = 0; i < rows->column_count; i++) {
        const uint64_t bits = load(rows->raw + i * sizeof bits, sizeof bits, rows->is_swapped);
        if (number == CUBE_REAL) {
            memcpy(&values[i], &bits, sizeof bits);
        } else {
            values[i] = (double)(int64_t)bits;
        }
    }
}

static void decode_narrow(const CubeRows *rows, double *values) {
    const size_t size = rows->type->bytes;
    const uint64_t range = (uint64_t)1 << 8 * size;
    for (size_t i = 0; i < rows->column_count; i++) {
        const uint64_t bits = load(rows->raw + i * size, size, rows->is_swapped);
        values[i] = (double)bits - (rows->type->number == CUBE_SIGNED && bits >= range / 2 ? (double)range : 0);
    }
}

static bool read_raw(CubeRows *rows, size_t row, Error *error) {
    const size_t row_bytes = rows->column_count * rows->type->bytes;
    if (!rows->blocks)
        return tar_read(rows->data, PLAIN_HEAD_BYTES + (uint64_t)row * row_bytes, rows->raw, row_bytes, error);
    const CubeBlock *block = &rows->blocks[row];
    uLongf size = row_bytes;
    return tar_read(rows->data, block->offset, rows->packed, (size_t)block->size, error) &&
           ((uncompress(rows->raw, &size, rows->packed, (uLong)block->size) == Z_OK && size == row_bytes) ||
            tar_damaged(rows->data, "has a bad compressed row", error));
}

bool cube_rows_read(CubeRows *rows, size_t position, double *values, Error *error) {
    if (!cube_rows_has(rows, position)) {
        memset(values, 0, rows->column_count * sizeof *values);
        return true;
    }
    if (!read_raw(rows, rows->row_at[position] - 1, error))
        return false;
    if (rows->type->bytes == sizeof(uint64_t))
        decode_wide(rows, values);
    else
        decode_narrow(rows, values);
    return true;
}
