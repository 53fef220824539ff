// Variable-length arrays and alloca.
#include "check.h"

static double trace(int n, double matrix[n][n]) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += matrix[i][i];
    return sum;
}

static void shapes(int n) {
    double matrix[n][n];
    typedef char row[n++];
    CHECK(sizeof matrix == 72 && sizeof(row) == 3 && n == 4);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) matrix[i][j] = 3 * i + j;
    __typeof__(matrix[0]) *cursor = matrix;
    cursor += 2;
    CHECK(trace(3, matrix) == 12 && cursor - matrix == 2 && cursor[-1][1] == 4);
}

// An array that was freed leaves its place to the next one.
static void same_place(char **first, char *array) {
    if (!*first) *first = array;
    CHECK(*first == array);
}

static void every_way_out(int n) {
    char *first = 0;
    for (int i = 0; i < 12; i++) {
        for (;;) {
            char array[n];
            same_place(&first, array);
            if (i % 2) break;
            goto out;
        }
    out:;
        char array[n];
        same_place(&first, array);
        if (i % 3) continue;
    }
    int rounds = 0;
again:;
    char array[n];
    same_place(&first, array);
    if (++rounds < 3) goto again;
}

static int list_on_the_stack(int n) {
    struct link { struct link *next; int value; } *head = 0;
    for (int i = 1; i <= n; i++) {
        // The link outlives the array that was allocated before it.
        int array[n];
        array[0] = i;
        struct link *link = __builtin_alloca(sizeof *link);
        *link = (struct link){head, array[0]};
        head = link;
    }
    int sum = 0;
    for (; head; head = head->next) sum += head->value;
    return sum;
}

int main(void) {
    shapes(3);
    every_way_out(100);
    CHECK(list_on_the_stack(10) == 55);
}
