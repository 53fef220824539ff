//! The routines that programs call by name.

/// Put before a routine's name to make its symbol, so that another OpenMP runtime in the process keeps its own.
pub const ROUTINE_PREFIX: &str = "gantry_";

/// Every `omp_*` routine that the runtime defines.
pub const ROUTINES: &[&str] = &["omp_get_num_threads", "omp_get_thread_num"];
