// Clamped sums, clamped narrowing and distances in vectors give what they do one element at a time.
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

enum { COUNT = 1003 };

static int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }
static int at_most(int x, int high) { return x > high ? high : x; }
static int at_least(int x, int low) { return x < low ? low : x; }

static uint32_t state = 1;

// Every fourth number is at one end of its type.
static uint32_t random_bits(int width) {
    state = state * 1664525 + 1013904223;
    uint32_t edges[] = {0, -1, 1u << (width - 1), (1u << (width - 1)) - 1};
    return state >> 30 ? state >> 8 : edges[state >> 28];
}

// The loop that checks reads volatile objects, so it gets no vectors.
#define CHECK(From, To, expression)                                                               \
    {                                                                                             \
        static From first[COUNT], second[COUNT];                                                  \
        static To result[COUNT];                                                                  \
        for (int i = 0; i < COUNT; i++)                                                           \
            first[i] = random_bits(8 * sizeof(From)), second[i] = random_bits(8 * sizeof(From)); \
        for (int i = 0; i < COUNT; i++) {                                                         \
            int a = first[i], b = second[i];                                                      \
            result[i] = expression;                                                               \
        }                                                                                         \
        for (int i = 0; i < COUNT; i++) {                                                         \
            volatile int a = first[i], b = second[i];                                             \
            assert(result[i] == (To)(expression));                                                \
        }                                                                                         \
    }

#define CHECK_ALL(From, To, low, high)                          \
    CHECK(From, To, clamp(a + b, low, high))                    \
    CHECK(From, To, at_least(at_most(a - b, high), low))        \
    CHECK(From, To, at_most(at_least(a + b, low), high))        \
    CHECK(From, To, at_most(a + b, high))                       \
    CHECK(From, To, at_most(a - b, high))                       \
    CHECK(From, To, at_least(a + b, low))                       \
    CHECK(From, To, at_least(a - b, low))                       \
    CHECK(From, To, at_most(at_least(a + b, low), high - 1))    \
    CHECK(From, To, at_most(at_least(3 * a - b, low), high))    \
    CHECK(From, To, abs(a - b))

int main(void) {
    CHECK_ALL(uint8_t, uint8_t, 0, 255)
    CHECK_ALL(int8_t, int8_t, -128, 127)
    CHECK_ALL(uint16_t, uint16_t, 0, 65535)
    CHECK_ALL(int16_t, int16_t, -32768, 32767)
    CHECK_ALL(int8_t, uint8_t, 0, 255)
    CHECK_ALL(uint8_t, int8_t, -128, 127)
    CHECK_ALL(int16_t, uint8_t, 0, 255)
    CHECK(uint8_t, int, abs(a - b))
    CHECK(uint8_t, int16_t, abs(a - 200) - b)
}
