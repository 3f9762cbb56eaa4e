/* Deflate and inflate, as a title does while it loads: byte loads, shifts and short branches. */
#include "guest.h"
#include "zlib.h"
#include <stdlib.h>

enum { SIZE = 2 << 20, ROUNDS = 4, UNPACKS = 12 };
static uint8_t text[SIZE], packed[SIZE], unpacked[SIZE];

static void *allocate(void *opaque, unsigned count, unsigned size) { return calloc(count, size); }
static void release(void *opaque, void *block) { free(block); }

static z_stream stream_over(uint8_t *in, size_t length, uint8_t *out) {
    return (z_stream){.next_in = in, .avail_in = length, .next_out = out, .avail_out = SIZE,
                      .zalloc = allocate, .zfree = release};
}

int guest_main(void) {
    for (int round = 0; round < ROUNDS; round++) {
        fill_text(text, SIZE, 11 + round);
        z_stream pack = stream_over(text, SIZE, packed);
        if (deflateInit(&pack, 3 + round) != Z_OK || deflate(&pack, Z_FINISH) != Z_STREAM_END) return 1;
        deflateEnd(&pack);
        for (int again = 0; again < UNPACKS; again++) {
            z_stream unpack = stream_over(packed, pack.total_out, unpacked);
            if (inflateInit(&unpack) != Z_OK || inflate(&unpack, Z_FINISH) != Z_STREAM_END) return 2;
            inflateEnd(&unpack);
        }
        report("zlib", hash_bytes(hash_bytes(0, packed, pack.total_out), unpacked, SIZE));
    }
    return 0;
}
