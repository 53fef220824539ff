// A conditional expression gives a copy of the struct that it chooses.
#include <assert.h>

typedef struct { float x, y, z; } Vector;
typedef struct { int numbers[40]; } Large;

static Vector swapped(Vector v) { return (Vector){v.y, v.x, v.z}; }

int main(void) {
    Vector all[37];
    for (int i = 0; i < 37; i++) all[i] = (Vector){i, -i, 1};
    for (int i = 0; i < 37; i++) all[i] = i % 3 == 0 ? swapped(all[i]) : i % 3 == 1 ? all[i] : (Vector){0};
    for (int i = 0; i < 37; i++) assert(all[i].x == (i % 3 == 0 ? -i : i % 3 == 1 ? i : 0));

    Large first = {{[39] = 1}}, second = {{[39] = 2}};
    for (int i = 0; i < 2; i++) assert((i ? first : second).numbers[39] == 2 - i);
}
