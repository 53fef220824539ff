typedef unsigned long length;
struct point { int width, height; };
struct hidden;

lenght size; // error: did you mean `length`?
point origin; // error: write `struct point`
uint32_t word; // error: add `#include <stdint.h>`

int area(struct point p, struct point *q, struct hidden *h) {
    int total = 0;
    totl += 1; // error: did you mean `total`?
    totl += 2;
    total += p.widht; // error: did you mean `width`?
    total += p->width; // error: use `.`
    total += q.width; // error: use `->`
    total += h->field; // error: `struct hidden` is incomplete
    total += length; // error: `length` is a type
    total += sqrt(2); // warning: add `#include <math.h>`
    int total; // error: redefinition of `total` // warning: `total` is never used
    goto finsh; // error: did you mean `finish`?
finish: // warning: the label `finish` is never used
    return 0;
}

int area(void); // error: conflicting types for `area`
int twice = 1;
int twice = 2; // error: redefinition of `twice`
static int twice; // error: `twice` is `static` in one declaration and not in another
void twice(void); // error: different kind
struct point { int x; }; // error: redefinition of `struct point`
union hidden *wrong; // error: `struct hidden` is used with `union`
struct repeats { int a; struct { int a; }; }; // error: redefinition of `a`
enum { RED, RED }; // error: redefinition of `RED`
