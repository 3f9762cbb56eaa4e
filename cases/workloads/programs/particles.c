/* Scalar physics through small functions that pass floats: springs, damping towards zero, and conversions. */
#include "guest.h"

enum { PARTICLES = 2048, STEPS = 8000, CELLS = 32 };
typedef struct { float x, y, vx, vy, glow; } particle;
static particle particles[PARTICLES];
static uint32_t density[CELLS][CELLS];

#define CALLED __attribute__((noipa)) static
CALLED float clamp(float value, float low, float high) { return value < low ? low : value > high ? high : value; }
CALLED float length(float x, float y) { return __builtin_sqrtf(__builtin_fmaf(x, x, y * y)); }

CALLED void step(particle *self, const particle *leader, float time) {
    float dx = leader->x - self->x, dy = leader->y - self->y, distance = length(dx, dy) + 0.01f;
    float pull = clamp((distance - 2) / distance, -4, 1) * time;
    self->vx = __builtin_fmaf(dx, pull, self->vx * 0.99f);
    self->vy = __builtin_fmaf(dy, pull, self->vy * 0.99f);
    self->x = clamp(__builtin_fmaf(self->vx, time, self->x), 0, CELLS - 1);
    self->y = clamp(__builtin_fmaf(self->vy, time, self->y), 0, CELLS - 1);
    /* It fades through twenty orders of magnitude before it is lit again. */
    self->glow = self->glow < 1e-20f ? 1 : self->glow * 0.9f;
    density[(int)self->y][(int)self->x]++;
}

int guest_main(void) {
    uint32_t seed = 21;
    uint64_t hash = 0;
    for (int i = 0; i < PARTICLES; i++) {
        particles[i].x = random_unit(&seed) * (CELLS - 1);
        particles[i].y = random_unit(&seed) * (CELLS - 1);
        particles[i].glow = random_unit(&seed);
    }
    for (int tick = 0; tick < STEPS; tick++)
        for (int i = 0; i < PARTICLES; i++) step(&particles[i], &particles[(i * 7 + tick / 64) % PARTICLES], 1.0f / 60);
    for (int i = 0; i < PARTICLES; i++) hash = hash_float(hash_float(hash, particles[i].x), particles[i].glow);
    for (int i = 0; i < CELLS * CELLS; i++) hash = hash_word(hash, density[i / CELLS][i % CELLS]);
    report("particles", hash);
    return 0;
}
