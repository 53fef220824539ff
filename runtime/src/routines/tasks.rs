//! Routines for tasks.

use crate::context::Context;
use crate::task::{self, Task};

pub(crate) fn omp_in_final(context: &Context) -> bool {
    context.task().is_final()
}

pub(crate) fn omp_in_explicit_task(context: &Context) -> bool {
    context.task().is_explicit()
}

pub(crate) fn omp_get_max_task_priority(context: &Context) -> u32 {
    context.configuration().max_task_priority
}

/// An event's handle is the address of its task's captures.
pub(crate) unsafe fn omp_fulfill_event(context: &Context, event: *mut u8) {
    if event.is_null() {
        context.fatal("`omp_fulfill_event` was given a handle that no `detach` clause has set");
    }
    // SAFETY: the program fulfils each event once, and until then its task is not complete.
    unsafe { task::fulfil_event(Task::of_captures(event)) };
    // Outside all regions no barrier follows, and the program may end without another scheduling point.
    if context.scope.level == 0 {
        context.run_queued_if_alone();
    }
}
