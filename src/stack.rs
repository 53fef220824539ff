//! Threads to compile on.

use std::ffi::{c_int, c_void};
use std::{ptr, thread};

/// The compiler recurses as deep as the program nests. Pages that are never touched cost nothing,
/// so a smaller size is tried only where address space is rationed.
const STACK_SIZES: [usize; 3] = [1 << 30, 256 << 20, 64 << 20];

pub fn start_large<'scope, T: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    work: &'scope (impl Fn() -> T + Sync),
) -> Option<thread::ScopedJoinHandle<'scope, T>> {
    let start = move || {
        reset_floating_point_mode();
        work()
    };
    STACK_SIZES.into_iter().find_map(|size| thread::Builder::new().stack_size(size).spawn_scoped(scope, start).ok())
}

/// A thread inherits its creator's rounding, flushing to zero and traps, but constants are folded in the default mode.
fn reset_floating_point_mode() {
    /// `FE_DFL_ENV`.
    const DEFAULT: *const c_void = ptr::without_provenance(usize::MAX);
    unsafe extern "C" {
        fn fesetenv(environment: *const c_void) -> c_int;
    }
    // SAFETY: this is the mode that Rust assumes.
    unsafe { fesetenv(DEFAULT) };
}
