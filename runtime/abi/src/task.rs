//! What compiled code tells the runtime about tasks and cancellation.

/// One list item of a `depend` clause. An `omp_depend_t` holds one of these.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Dependence {
    pub address: usize,
    /// One of the constants below. Anything else is a dependence object that was never set up.
    pub kind: u64,
}

impl Dependence {
    pub const IN: u64 = 1;
    /// Also `inout`.
    pub const OUT: u64 = 2;
    pub const MUTEXINOUTSET: u64 = 3;
    pub const INOUTSET: u64 = 4;
    /// The address that stands for `omp_all_memory`.
    pub const ALL_MEMORY: usize = usize::MAX;
}

/// One list item of a task reduction. Each thread of the team has a copy of it.
#[repr(C)]
pub struct TaskReduction {
    /// The two addresses by which tasks may know the item. They differ for a `reduction` with the `task` modifier.
    pub names: [usize; 2],
    pub size: usize,
    /// Thread 0's copy, and the distance from each copy to the next.
    pub copies: *mut u8,
    pub stride: usize,
}

/// The bits of a task's `flags`.
pub mod task_flags {
    /// Its `if` clause is false.
    pub const UNDEFERRED: i32 = 1;
    pub const FINAL: i32 = 2;
    /// It has a `detach` clause.
    pub const DETACHED: i32 = 4;
    /// It does nothing but carry out a device directive, so a thread outside the team may run it.
    pub const OFFLOADS: i32 = 8;
}

/// The values of a `region` parameter: what is cancelled.
pub mod cancelled {
    pub const PARALLEL: i32 = 0;
    /// A loop, or `sections`.
    pub const WORKSHARE: i32 = 1;
    pub const TASKGROUP: i32 = 2;
    /// Only asks whether cancellation cut the caller's latest barrier short.
    pub const BARRIER: i32 = 3;
}

/// The size of the storage that compiled code provides for a task group. It is aligned as a pointer is.
pub const TASKGROUP_BYTES: usize = 40;
