//! Which addresses hold compiled code. A signal handler has nothing else by which to tell our faults from the host's.

use std::ops::Range;
use std::sync::Mutex;

use crate::sync::lock_ignoring_poison;

/// Process-wide, as signals are. A handler may lock it, because the code that holds it never faults.
static RANGES: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());

/// While this exists, a fault in its range of addresses belongs to the [call](crate::Runtime::call) in progress.
pub struct CompiledCode(Range<usize>);

impl CompiledCode {
    /// The code must keep frame pointers, and stay mapped until this is dropped.
    pub fn register(addresses: Range<usize>) -> CompiledCode {
        lock_ignoring_poison(&RANGES).push(addresses.clone());
        CompiledCode(addresses)
    }
}

impl Drop for CompiledCode {
    fn drop(&mut self) {
        let mut ranges = lock_ignoring_poison(&RANGES);
        let index = ranges.iter().position(|range| *range == self.0).expect("it was registered");
        ranges.swap_remove(index);
    }
}

pub(super) fn is_compiled(address: usize) -> bool {
    lock_ignoring_poison(&RANGES).iter().any(|range| range.contains(&address))
}
