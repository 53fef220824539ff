//! The `omp_*` routines. The OpenMP specification says what each one does, and what it asks of its pointers.

mod affinity;
mod devices;
mod locks;
mod memory;
mod tasks;
mod threads;

pub(crate) use affinity::*;
pub(crate) use devices::*;
pub(crate) use locks::*;
pub(crate) use memory::*;
pub(crate) use tasks::*;
pub(crate) use threads::*;
