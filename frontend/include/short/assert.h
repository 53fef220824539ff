/* Diagnostics (C17 7.2). Each inclusion looks at NDEBUG anew. */
#undef assert
#ifdef NDEBUG
#define assert(__test) ((void)0)
#else
_Noreturn void __assert_fail(const char *, const char *, unsigned, const char *);
#define assert(__test) ((__test) ? (void)0 : __assert_fail(#__test, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif

#undef static_assert
#define static_assert _Static_assert
