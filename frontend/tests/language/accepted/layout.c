/* Sizes, offsets and alignments under the System V ABI. */
#define LAYOUT(type, size, alignment) _Static_assert(sizeof(type) == size && _Alignof(type) == alignment, #type)
#define AT(type, member, offset) _Static_assert(__builtin_offsetof(type, member) == offset, #member)

struct padded { char c; double d; short s; };
LAYOUT(struct padded, 24, 8);
struct straddle { char c; int a : 20, b : 20; char d; };
LAYOUT(struct straddle, 8, 4);
AT(struct straddle, d, 7);
struct zero_width { char a; int : 0; char b; long : 3; };
LAYOUT(struct zero_width, 6, 1);
struct __attribute__((packed)) packed { char c; long a : 60; int i; };
LAYOUT(struct packed, 13, 1);
struct one_packed { char c; int i __attribute__((packed)); _Alignas(16) char d; };
LAYOUT(struct one_packed, 32, 16);
AT(struct one_packed, i, 1);
struct nested { char c; union { struct { short x, y[3]; }; long l; }; int rest[]; };
LAYOUT(struct nested, 16, 8);
AT(struct nested, y[2], 14);

#pragma pack(push, 2)
struct limited { char c; long l; };
struct __attribute__((packed)) overridden { int bit : 1; };
#pragma pack(pop)
struct unlimited { char c; long l; };
LAYOUT(struct limited, 10, 2);
LAYOUT(struct overridden, 2, 2);
LAYOUT(struct unlimited, 16, 8);

typedef long loose __attribute__((aligned(1)));
typedef unsigned byte __attribute__((mode(QI)));
enum __attribute__((packed)) small { SMALL = 200 };
enum large { LARGE = 1L << 40 };
LAYOUT(loose, 8, 1);
LAYOUT(byte, 1, 1);
LAYOUT(enum small, 1, 1);
LAYOUT(enum large, 8, 8);
LAYOUT(long double, 16, 16);
LAYOUT(_Atomic float _Complex, 8, 8);
LAYOUT(__builtin_va_list, 24, 8);
