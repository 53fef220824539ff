/* Static initialisers become bytes and relocations. */
struct item { char tag[4]; unsigned low : 4, high : 12; const void *pointer; };
static int numbers[1000] = {1, [500 ... 502] = 2, [501] = 3};
struct item items[] = {"abc", 1, 0xabc, &numbers[2], [1].pointer = "text" + 1};
struct { int count; short rest[]; } flexible = {2, {7, 8}};
union { long whole; char first; } last_wins = {.whole = -1, .first = 1};
int *literal = (int[]){5};
_Thread_local float tentative;
static int dropped __attribute__((unused)) = 1;
