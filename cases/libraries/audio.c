/* cellAudio. It plays a stereo ramp, and an eight-channel port on top of it. */
#include "lv2.h"

#define AUDIO(name, ...) CALL(cellAudio, cellAudio##name, __VA_ARGS__)
#define AUDIO_ERROR(number) ERROR(0x80310700 + number)

typedef struct { u32 index, status; u64 channels, blocks; u32 size, address; } Port;

static long open(u64 channels, u64 blocks, float level) {
    struct { u64 channels, blocks, attributes; float level; } parameters = {channels, blocks, 0x1000, level};
    u32 number;
    return AUDIO(PortOpen, &parameters, &number) ?: number;
}

int main(void) {
    static float block[512];
    Port stereo, surround;
    u64 key, event[4], tag, played;
    u32 queue;
    CHECK(open(2, 8, 1), AUDIO_ERROR(3));
    CHECK(AUDIO(Init) ?: AUDIO(Init), AUDIO_ERROR(1));
    CHECK(open(3, 8, 1), AUDIO_ERROR(4));
    for (int i = 0; i < 8; i++) CHECK(open(i == 1 ? 8 : 2, 8, 0.5), i);
    CHECK(open(2, 8, 1), AUDIO_ERROR(5));
    CHECK(AUDIO(PortClose, 7) ?: AUDIO(PortStart, 7), AUDIO_ERROR(7));
    CHECK(AUDIO(GetPortConfig, 7, &stereo) ?: stereo.status, 0x1010);
    CHECK(AUDIO(PortStop, 0), AUDIO_ERROR(8));
    CHECK(AUDIO(SetNotifyEventQueue, 5), AUDIO_ERROR(9));
    CHECK(AUDIO(CreateNotifyEventQueue, &queue, &key) ?: AUDIO(SetNotifyEventQueue, key), 0);
    CHECK(AUDIO(PortStart, 1) ?: AUDIO(PortStart, 0) ?: AUDIO(PortStart, 0), AUDIO_ERROR(6));
    CHECK(AUDIO(GetPortConfig, 0, &stereo) ?: AUDIO(GetPortConfig, 1, &surround) ?: surround.size, 8 * 8 * 256 * 4);
    CHECK(AUDIO(GetPortBlockTag, 0, 3, &tag) ?: AUDIO(GetPortTimestamp, 0, tag, &played), AUDIO_ERROR(15));

    u64 start = now();
    float *ring = POINTER(stereo.address), *wide_ring = POINTER(surround.address);
    for (int count = 0; count < 12; count++) {
        u64 next = *(volatile u64 *)POINTER(stereo.index);
        CHECK(next, count % 8);
        for (int i = 0; i < 512; i++) ring[next * 512 + i] += i % 2 ? -1 : i / 512.0f, block[i] = 0.125f;
        wide_ring[next * 2048 + 8 + count % 8] = 8;
        AUDIO(AddData, 0, block, 256, 2.0);
        receive(queue, event, 0);
        CHECK(ring[next * 512 + 1] == 0, true);
    }
    CHECK((now() - start + 500) / 1000, 12 * 256 / 48);
    CHECK(AUDIO(GetPortTimestamp, 0, tag, &played) ?: (played - start + 500) / 1000, 4 * 256 / 48);
    CHECK(AUDIO(RemoveNotifyEventQueue, key) ?: AUDIO(PortStop, 0) ?: AUDIO(PortStop, 1), 0);
    CHECK(receive(queue, event, 20000), ETIMEDOUT);
    CHECK(AUDIO(Quit) ?: AUDIO(Quit), AUDIO_ERROR(3));
    return 0;
}
