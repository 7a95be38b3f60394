#include "store/db/blob.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

// A plane shorter than this gains nothing from a block of its own.
enum { PLANE_BLOCK_MINIMUM = 256, PLAIN_COUNT = 16, DEFLATE_BEST_RATIO = 1040 };

struct BlobPacker {
    z_stream stream;
    uint8_t *planes, *packed;
    size_t planes_size, packed_size;
};

BlobPacker *blob_packer_new(void) {
    BlobPacker *packer = memory_alloc(1, sizeof *packer);
    if (deflateInit2(&packer->stream, 1, Z_DEFLATED, MAX_WBITS, 6, Z_RLE) != Z_OK)
        memory_exhausted();
    return packer;
}

void blob_packer_free(BlobPacker *packer) {
    deflateEnd(&packer->stream);
    free(packer->planes);
    free(packer->packed);
    free(packer);
}

static uint8_t *reserve(uint8_t **bytes, size_t *size, size_t wanted) {
    if (!*bytes || *size < wanted)
        *bytes = memory_resize(*bytes, *size = wanted, 1);
    return *bytes;
}

static void start_stream(BlobPacker *packer, size_t size) {
    deflateReset(&packer->stream);
    packer->stream.next_out = reserve(&packer->packed, &packer->packed_size, size + size / 4 + 1024);
    packer->stream.avail_out = (uInt)packer->packed_size;
}

static Blob feed(BlobPacker *packer, const uint8_t *bytes, size_t size, int level, int strategy, int flush) {
    deflateParams(&packer->stream, level, strategy);
    packer->stream.next_in = bytes;
    packer->stream.avail_in = (uInt)size;
    deflate(&packer->stream, flush);
    return (Blob){packer->packed, packer->stream.total_out};
}

// The low bytes of measured values are noise, and storing them is many times faster than trying to code them.
static bool is_noise(const uint8_t *plane) {
    bool seen[256] = {false};
    size_t distinct = 0;
    for (size_t i = 0; i < PLANE_BLOCK_MINIMUM; i++) {
        distinct += !seen[plane[i]];
        seen[plane[i]] = true;
    }
    return distinct > 140; // 256 random bytes take about 162 different values
}

// A zlib stream of one stored block (RFC 1950 and 1951), since resetting deflate costs more than it can save here.
static Blob store_plainly(BlobPacker *packer, const uint8_t *bytes, size_t size) {
    const uint8_t head[] = {0x78, 0x01, 0x01, (uint8_t)size, 0x00, (uint8_t)~size, 0xff};
    const uint32_t checksum = htobe32((uint32_t)adler32(1, bytes, (uInt)size));
    uint8_t *packed = reserve(&packer->packed, &packer->packed_size, sizeof head + size + sizeof checksum);
    memcpy(packed, head, sizeof head);
    memcpy(packed + sizeof head, bytes, size);
    memcpy(packed + sizeof head + size, &checksum, sizeof checksum);
    return (Blob){packed, sizeof head + size + sizeof checksum};
}

Blob blob_pack_numbers(BlobPacker *packer, const double *values, size_t count) {
    uint8_t *planes = reserve(&packer->planes, &packer->planes_size, count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        for (size_t plane = 0; plane < sizeof bits; plane++)
            planes[plane * count + i] = (uint8_t)(bits >> 8 * plane);
    }
    if (count <= PLAIN_COUNT)
        return store_plainly(packer, planes, count * sizeof *values);
    size_t noisy = 0;
    while (count >= PLANE_BLOCK_MINIMUM && noisy < sizeof *values - 1 && is_noise(planes + noisy * count))
        noisy++;
    start_stream(packer, count * sizeof *values);
    if (noisy)
        feed(packer, planes, noisy * count, 0, Z_RLE, Z_BLOCK);
    return feed(packer, planes + noisy * count, (sizeof *values - noisy) * count, 1, Z_RLE, Z_FINISH);
}

Blob blob_pack_bytes(BlobPacker *packer, const void *bytes, size_t size) {
    start_stream(packer, size);
    return feed(packer, bytes, size, 1, Z_DEFAULT_STRATEGY, Z_FINISH);
}

bool blob_can_hold(Blob blob, uint64_t count, size_t size) {
    return count <= (uint64_t)blob.size * DEFLATE_BEST_RATIO / size;
}

bool blob_unpack_bytes(Blob blob, void *bytes, size_t size) {
    uLongf unpacked = size;
    return size == 0 || (uncompress(bytes, &unpacked, blob.bytes, blob.size) == Z_OK && unpacked == size);
}

// Written out, since compilers leave such a loop rolled at -O2.
static uint64_t gather_half(const uint8_t *byte, size_t stride) {
    return byte[0] | (uint64_t)byte[stride] << 8 | (uint64_t)byte[2 * stride] << 16 | (uint64_t)byte[3 * stride] << 24;
}

bool blob_unpack_numbers(Blob blob, double *values, size_t count) {
    uint8_t *planes = memory_alloc(count, sizeof *values);
    const bool ok = blob_unpack_bytes(blob, planes, count * sizeof *values);
    for (size_t i = 0; ok && i < count; i++) {
        const uint64_t bits = gather_half(planes + i, count) | gather_half(planes + 4 * count + i, count) << 32;
        memcpy(&values[i], &bits, sizeof bits);
    }
    free(planes);
    return ok;
}

void blob_copy_little_endian(void *to, const void *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)from + i * sizeof bits, sizeof bits);
        bits = htole64(bits);
        memcpy((char *)to + i * sizeof bits, &bits, sizeof bits);
    }
}
