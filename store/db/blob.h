// Arrays as the store keeps them: one zlib stream each.
// Numbers are IEEE doubles, byte-transposed: the least significant byte of every value, then the next, and so on.
// That puts the exponents, which hardly vary, side by side. Texts are joined with a NUL after each.
#pragma once

#include "base/buffer.h"

typedef struct BlobPacker BlobPacker;

typedef struct {
    const void *bytes; // valid until the packer's next use
    size_t size;
} Blob;

// A packer keeps zlib's state between arrays, since setting it up costs more than a small array does.
BlobPacker *blob_packer_new(void);
void blob_packer_free(BlobPacker *packer);
Blob blob_pack_numbers(BlobPacker *packer, const double *values, size_t count);
Blob blob_pack_bytes(BlobPacker *packer, const void *bytes, size_t size);

// Whether a stream of this size can unpack to that many bytes; a guard before allocating them.
bool blob_can_hold(Blob blob, uint64_t count, size_t size);
// False unless the blob holds exactly this much.
bool blob_unpack_numbers(Blob blob, double *values, size_t count);
bool blob_unpack_bytes(Blob blob, void *bytes, size_t size);

// Counter passes are read by the thousand, so they stay uncompressed: little-endian doubles.
void blob_copy_little_endian(void *to, const void *from, size_t count);
