//! The `omp_*` and `acc_*` routines. The specifications say what each one does, and what it asks of its pointers.

mod affinity;
mod device_memory;
mod devices;
mod interop;
mod locks;
mod memory;
mod openacc;
mod openacc_data;
mod tasks;
mod threads;

pub(crate) use affinity::*;
pub(crate) use device_memory::*;
pub(crate) use devices::*;
pub(crate) use interop::*;
pub(crate) use locks::*;
pub(crate) use memory::*;
pub(crate) use openacc::*;
pub(crate) use openacc_data::*;
pub(crate) use tasks::*;
pub(crate) use threads::*;
