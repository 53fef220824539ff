// Edit this file while the window is open. Each save shows in the next frame, and the particles carry on.
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

enum { COUNT = 60000 };

static struct Particle {
    float x, y, speed_x, speed_y;
} particles[COUNT];

static float random_unit(void) {
    return rand() / (float)RAND_MAX;
}

__attribute__((constructor)) static void scatter(void) {
    for (int i = 0; i < COUNT; i++)
        particles[i] = (struct Particle){4 * random_unit() - 2, 2 * random_unit() - 1};
}

static void move(struct Particle *p, float time) {
    float scale = 3.0f, drag = 0.1f;
    float wind_x = sinf(scale * p->y + 0.3f * time) - 0.2f * p->x;
    float wind_y = cosf(scale * p->x - 0.2f * time) - 0.4f * p->y;
    p->speed_x += drag * (wind_x - p->speed_x);
    p->speed_y += drag * (wind_y - p->speed_y);
    p->x += p->speed_x / 100;
    p->y += p->speed_y / 100;
}

static uint32_t colour(const struct Particle *p) {
    float heat = fminf(0.6f * hypotf(p->speed_x, p->speed_y), 1);
    int red = 255 * heat, green = 150, blue = 255 - 200 * heat;
    return red << 16 | green << 8 | blue;
}

void frame(uint32_t *pixels, int width, int height) {
    static int frames;
    float time = frames++ / 60.0f;

#pragma omp parallel for
    for (int i = 0; i < COUNT; i++)
        move(&particles[i], time);

    // Each channel loses half, which leaves short trails.
#pragma omp parallel for
    for (int i = 0; i < width * height; i++)
        pixels[i] = pixels[i] >> 1 & 0x7f7f7f;

    for (int i = 0; i < COUNT; i++) {
        int column = (width + particles[i].x * height) / 2, row = (1 + particles[i].y) * height / 2;
        if (column >= 0 && column < width && row >= 0 && row < height)
            pixels[row * width + column] = colour(&particles[i]);
    }
}
