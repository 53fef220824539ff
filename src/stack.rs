//! Threads to compile on.

use std::thread;

/// The compiler recurses as deep as the program nests. Pages that are never touched cost nothing,
/// so a smaller size is tried only where address space is rationed.
const STACK_SIZES: [usize; 3] = [1 << 30, 256 << 20, 64 << 20];

pub fn start_large<'scope, T: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    work: &'scope (impl Fn() -> T + Sync),
) -> Option<thread::ScopedJoinHandle<'scope, T>> {
    STACK_SIZES.into_iter().find_map(|size| thread::Builder::new().stack_size(size).spawn_scoped(scope, work).ok())
}
