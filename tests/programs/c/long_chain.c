// A chain of thousands of operators keeps its value, its order and its short circuits.
#include "check.h"

#define TEN(x) x x x x x x x x x x
#define THOUSAND(x) TEN(TEN(TEN(x)))

int main(int count, char **arguments) {
    int calls = 0;
    CHECK(5000 THOUSAND(-count - count - count) == 2000);
    CHECK(count || (count THOUSAND(&&++calls && ++calls)));
    CHECK(count || count THOUSAND(&&++calls && ++calls));
    CHECK(calls == 0);
    CHECK(!(count THOUSAND(&&++calls < 1500 && ++calls < 1500)) && calls == 1500);
    CHECK((calls = 0 THOUSAND(TEN(+count))) == 10000);
}
