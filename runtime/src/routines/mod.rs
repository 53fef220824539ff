//! The `omp_*` routines. The OpenMP specification says what each one does, and what it asks of its pointers.

mod devices;
mod locks;
mod threads;

pub(crate) use devices::*;
pub(crate) use locks::*;
pub(crate) use threads::*;
