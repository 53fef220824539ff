// `_Atomic` objects and the atomic builtins.
#include "check.h"
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

enum { ROUNDS = 20000 };
atomic_int counter;
_Atomic double total;

static void *work(void *unused) {
    for (int i = 0; i < ROUNDS; i++) counter++, total += 0.5;
    return unused;
}

int main(void) {
    pthread_t other;
    CHECK(pthread_create(&other, 0, work, 0) == 0);
    work(0);
    pthread_join(other, 0);
    CHECK(counter == 2 * ROUNDS && total == ROUNDS);

    counter = INT_MAX;
    CHECK(++counter == INT_MIN && (counter = 6) == 6 && (counter *= 7) == 42 && (counter /= 2.5) == 16);
    _Atomic unsigned char byte = 250;
    _Atomic _Bool flag = 0;
    CHECK((byte += 10) == 4 && byte-- == 4 && (byte <<= 7) == 128 && (flag += 2) == 1);
    long numbers[4], *_Atomic cursor = numbers;
    CHECK((cursor += 3) == numbers + 3 && cursor-- == numbers + 3 && cursor == numbers + 2);

    struct pair { short a, b; } plain = {1, 2};
    _Atomic struct pair shared;
    shared = plain;
    plain.b = 0;
    plain = shared;
    CHECK(plain.b == 2);

    int expected = 15, word = 12;
    CHECK(!atomic_compare_exchange_strong(&counter, &expected, 1) && expected == 16);
    CHECK(atomic_compare_exchange_strong(&counter, &expected, 1) && atomic_exchange(&counter, 2) == 1);
    CHECK(__sync_fetch_and_or(&word, 1) == 12 && __atomic_nand_fetch(&word, 5, __ATOMIC_RELAXED) == ~5);
    atomic_thread_fence(memory_order_seq_cst);
}
