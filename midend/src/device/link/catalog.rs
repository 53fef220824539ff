//! What the device library defines, and where.

use gantry_ir::{Signature, Type};

/// Rows of file, signature and names. A signature is the result and then the parameters, one letter each:
/// `v`oid, `i`nt, `l`ong, `p`ointer or `r`eal. A function of reals also comes with the suffix `f`.
const FUNCTIONS: &[(&str, &str, &[&str])] = &[
    ("trigonometric.c", "rr", &["sin", "cos", "tan"]),
    ("trigonometric.c", "vrpp", &["sincos"]),
    ("inverse_trigonometric.c", "rr", &["asin", "acos", "atan"]),
    ("inverse_trigonometric.c", "rrr", &["atan2"]),
    ("hyperbolic.c", "rr", &["sinh", "cosh", "tanh", "asinh", "acosh", "atanh"]),
    ("exponential.c", "rr", &["exp", "exp2", "expm1"]),
    ("logarithm.c", "rr", &["log", "log2", "log10", "log1p"]),
    ("power.c", "rr", &["cbrt"]),
    ("power.c", "rrr", &["pow", "hypot"]),
    ("error_function.c", "rr", &["erf", "erfc"]),
    ("gamma.c", "rr", &["lgamma", "tgamma"]),
    ("exact.c", "rr", &["round", "logb"]),
    ("exact.c", "rrr", &["fmod", "remainder", "fdim", "nextafter"]),
    ("exact.c", "lr", &["lround", "llround", "lrint", "llrint"]),
    ("exact.c", "rri", &["ldexp", "scalbn"]),
    ("exact.c", "rrp", &["frexp", "modf"]),
    ("exact.c", "ir", &["ilogb"]),
    ("string.c", "ippl", &["memcmp", "strncmp"]),
    ("string.c", "ipp", &["strcmp"]),
    ("string.c", "lp", &["strlen"]),
    ("string.c", "lpl", &["strnlen"]),
    ("string.c", "ppil", &["memchr"]),
    ("string.c", "ppi", &["strchr", "strrchr"]),
    ("string.c", "ppp", &["strstr", "strcpy", "strcat"]),
    ("string.c", "pppl", &["strncpy"]),
    ("allocator.c", "pll", &["gantry_omp_alloc", "calloc"]),
    ("allocator.c", "plll", &["gantry_omp_aligned_alloc", "gantry_omp_calloc"]),
    ("allocator.c", "pllll", &["gantry_omp_aligned_calloc"]),
    ("allocator.c", "pplll", &["gantry_omp_realloc"]),
    ("allocator.c", "vpl", &["gantry_omp_free"]),
    ("allocator.c", "llip", &["gantry_omp_init_allocator"]),
    ("allocator.c", "vl", &["gantry_omp_destroy_allocator"]),
    ("allocator.c", "l", &["gantry_omp_get_default_allocator"]),
    ("device.c", "i", &["gantry_omp_get_max_teams", "gantry_omp_get_teams_thread_limit"]),
    ("device.c", "i", &["gantry_omp_get_device_num", "gantry_omp_get_default_device"]),
    ("device.c", "i", &["gantry_omp_get_num_devices", "gantry_omp_get_initial_device"]),
    ("synchronization.c", "vp", &["gantry_omp_init_lock", "gantry_omp_destroy_lock"]),
    ("synchronization.c", "vp", &["gantry_omp_set_lock", "gantry_omp_unset_lock"]),
    ("synchronization.c", "vp", &["gantry_omp_init_nest_lock", "gantry_omp_destroy_nest_lock"]),
    ("synchronization.c", "vp", &["gantry_omp_set_nest_lock", "gantry_omp_unset_nest_lock"]),
    ("synchronization.c", "vpi", &["gantry_omp_init_lock_with_hint", "gantry_omp_init_nest_lock_with_hint"]),
    ("synchronization.c", "ip", &["gantry_omp_test_lock", "gantry_omp_test_nest_lock"]),
    ("synchronization.c", "vpl", &["gantry_doacross_post", "gantry_doacross_wait"]),
    ("synchronization.c", "vi", &["gantry_omp_set_dynamic", "gantry_omp_set_nested"]),
    ("synchronization.c", "vi", &["gantry_omp_set_max_active_levels"]),
    ("task.c", "vl", &["gantry_omp_fulfill_event"]),
];

/// What the library's `real` stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Precision {
    Double,
    Single,
}

impl Precision {
    pub(super) fn suffix(self) -> &'static str {
        if self == Precision::Single { "f" } else { "" }
    }
}

#[derive(Clone, Copy)]
pub(in crate::device) struct LibraryFunction {
    /// Its name in the library, which has no suffix.
    pub(super) stem: &'static str,
    pub(super) file: &'static str,
    pub(super) precision: Precision,
    letters: &'static str,
}

impl LibraryFunction {
    /// The function that programs know by this name.
    pub(in crate::device) fn find(name: &str) -> Option<LibraryFunction> {
        let find = |precision: Precision| {
            let stem = name.strip_suffix(precision.suffix())?;
            Self::all(precision).find(|function| function.stem == stem)
        };
        find(Precision::Double).or_else(|| find(Precision::Single))
    }

    pub(super) fn all(precision: Precision) -> impl Iterator<Item = LibraryFunction> {
        let rows =
            FUNCTIONS.iter().filter(move |(_, letters, _)| precision == Precision::Double || letters.contains('r'));
        rows.flat_map(move |&(file, letters, stems)| {
            stems.iter().map(move |stem| LibraryFunction { stem, file, precision, letters })
        })
    }

    pub(in crate::device) fn signature(self) -> Signature {
        let mut types = self.letters.chars().map(|letter| match letter {
            'v' => None,
            'i' => Some(Type::I32),
            'l' => Some(Type::I64),
            'p' => Some(Type::PTR),
            _ => Some(if self.precision == Precision::Single { Type::F32 } else { Type::F64 }),
        });
        let result = types.next().flatten();
        Signature::scalars(types.flatten(), result)
    }
}
