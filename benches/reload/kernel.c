// A gameplay file of 200 lines: a swarm that follows a field, collides with walls and heats the floor.
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { COUNT = 8192, SIDE = 64, WALLS = 4 };

typedef struct {
    float x, y;
} Vector;

typedef struct {
    Vector position, velocity;
    float age;
    int bounces;
} Particle;

typedef struct {
    Vector normal;
    float distance;
} Wall;

static Particle particles[COUNT];
static float heat[SIDE][SIDE], next_heat[SIDE][SIDE];
static int crowd[SIDE][SIDE];
static uint32_t pixels[SIDE * SIDE];
static uint32_t seed;

static const Wall walls[WALLS] = {
    {{1, 0}, 1},
    {{0, 1}, 1},
    {{-1, 0}, 2 - SIDE},
    {{0, -1}, 2 - SIDE},
};

int version(void) {
    return 1000 /* edited */;
}

static float random_unit(void) {
    seed ^= seed << 13;
    seed ^= seed >> 17;
    seed ^= seed << 5;
    return (seed >> 8) / 16777216.0f;
}

static Vector add(Vector a, Vector b) {
    Vector sum = {a.x + b.x, a.y + b.y};
    return sum;
}

static Vector scale(Vector a, float factor) {
    Vector scaled = {a.x * factor, a.y * factor};
    return scaled;
}

static float dot(Vector a, Vector b) {
    return a.x * b.x + a.y * b.y;
}

static float clamp(float value, float low, float high) {
    if (value < low)
        return low;
    return value > high ? high : value;
}

static int cell(float coordinate) {
    return (int)clamp(coordinate, 1, SIDE - 2);
}

static void spawn(Particle *particle) {
    particle->position.x = 2 + random_unit() * (SIDE - 4);
    particle->position.y = 2 + random_unit() * (SIDE - 4);
    particle->velocity.x = random_unit() * 8 - 4;
    particle->velocity.y = random_unit() * 8 - 4;
    particle->age = random_unit();
    particle->bounces = 0;
}

void reset(void) {
    seed = 2463534242u;
    memset(heat, 0, sizeof heat);
    for (int i = 0; i < COUNT; i++)
        spawn(&particles[i]);
}

// Particles flee from heat, and circle the middle.
static Vector force_at(Vector position) {
    int column = cell(position.x), row = cell(position.y);
    Vector force = {
        heat[row][column - 1] - heat[row][column + 1],
        heat[row - 1][column] - heat[row + 1][column],
    };
    Vector outward = {position.x - SIDE / 2, position.y - SIDE / 2};
    float radius = sqrtf(dot(outward, outward)) + 1;
    Vector around = {-outward.y / radius, outward.x / radius};
    return add(force, scale(around, 3));
}

void move(float dt) {
#pragma omp parallel for
    for (int i = 0; i < COUNT; i++) {
        Particle *particle = &particles[i];
        Vector push = scale(force_at(particle->position), dt);
        particle->velocity = scale(add(particle->velocity, push), 0.995f);
        particle->position = add(particle->position, scale(particle->velocity, dt));
        particle->age += dt;
    }
}

void collide(void) {
#pragma omp parallel for
    for (int i = 0; i < COUNT; i++) {
        Particle *particle = &particles[i];
        for (int w = 0; w < WALLS; w++) {
            float depth = walls[w].distance - dot(walls[w].normal, particle->position);
            if (depth <= 0)
                continue;
            float speed = dot(walls[w].normal, particle->velocity);
            particle->position = add(particle->position, scale(walls[w].normal, depth));
            particle->velocity = add(particle->velocity, scale(walls[w].normal, -1.8f * speed));
            particle->bounces++;
        }
    }
}

int retire(float lifetime) {
    int retired = 0;
    for (int i = 0; i < COUNT; i++) {
        if (particles[i].age > lifetime || particles[i].bounces > 5) {
            spawn(&particles[i]);
            retired++;
        }
    }
    return retired;
}

void count_crowd(void) {
    memset(crowd, 0, sizeof crowd);
    for (int i = 0; i < COUNT; i++)
        crowd[cell(particles[i].position.y)][cell(particles[i].position.x)]++;
}

void diffuse(float rate) {
    for (int row = 1; row < SIDE - 1; row++) {
        for (int column = 1; column < SIDE - 1; column++) {
            float around = heat[row - 1][column] + heat[row + 1][column];
            around += heat[row][column - 1] + heat[row][column + 1];
            float flow = rate * (around - 4 * heat[row][column]);
            next_heat[row][column] = 0.98f * heat[row][column] + flow + 0.01f * crowd[row][column];
        }
    }
    memcpy(heat, next_heat, sizeof heat);
}

static uint32_t colour(float temperature) {
    uint32_t level = (uint32_t)clamp(temperature * 255, 0, 767);
    switch (level >> 8) {
    case 0:
        return level << 16;
    case 1:
        return 0xff0000 | (level & 255) << 8;
    default:
        return 0xffff00 | (level & 255);
    }
}

void paint(void) {
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            pixels[row * SIDE + column] = colour(heat[row][column]);
}

double energy(void) {
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < COUNT; i++)
        total += 0.5 * dot(particles[i].velocity, particles[i].velocity);
    return total;
}

int lit_pixels(void) {
    int lit = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        lit += pixels[i] != 0;
    return lit;
}

double simulate(int frames) {
    reset();
    for (int frame = 0; frame < frames; frame++) {
        move(1 / 60.0f);
        collide();
        retire(2.5f);
        count_crowd();
        diffuse(0.2f);
        paint();
    }
    return energy() + lit_pixels();
}
