// Sections, weak symbols and the addresses of frames.
#include "check.h"

#define ENTRY(name, value) static const int name __attribute__((section("entries"), used)) = value
ENTRY(one, 1);
ENTRY(none, 0);
ENTRY(ten, 10);
extern const int __start_entries[], __stop_entries[];

#pragma weak absent
void absent(void);
int real(void) { return 7; }
int other_name(void);
#pragma weak other_name = real

__attribute__((noinline)) static void *caller(void) { return __builtin_return_address(0); }
__attribute__((noinline)) static int links_to(void *outer) { return *(void **)__builtin_frame_address(0) == outer; }

int main(void) {
    int sum = 0;
    for (const int *entry = __start_entries; entry < __stop_entries; entry++) sum += *entry + 100;
    CHECK(sum == 311);
    CHECK(!absent && other_name() == 7);

    char *first = caller(), *second = caller();
    CHECK((char *)main < first && first < second && second < first + 200);
    CHECK(links_to(__builtin_frame_address(0)));
    CHECK(sizeof __TIMESTAMP__ == sizeof "Thu Jan  1 00:00:00 1970");
}
