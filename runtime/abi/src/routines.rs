//! The routines that programs call by name.

/// Put before a routine's name to make its symbol, so that another OpenMP runtime in the process keeps its own.
pub const ROUTINE_PREFIX: &str = "gantry_";

/// Hands the table of routines to a macro. A row is `name(parameter: Word, ...) -> Word;`, as `omp.h` declares it.
#[macro_export]
macro_rules! with_routines {
    ($receiver:ident) => {
        $receiver! {
            omp_set_num_threads(count: I32);
            omp_get_num_threads() -> I32;
            omp_get_max_threads() -> I32;
            omp_get_thread_num() -> I32;
            omp_get_num_procs() -> I32;
            omp_in_parallel() -> I32;
            omp_set_dynamic(enabled: I32);
            omp_get_dynamic() -> I32;
            omp_get_cancellation() -> I32;
            omp_set_schedule(kind: I32, chunk: I32);
            omp_get_schedule(kind: Ptr, chunk: Ptr);
            omp_get_thread_limit() -> I32;

            omp_get_proc_bind() -> I32;
            omp_get_num_places() -> I32;
            omp_get_place_num_procs(place: I32) -> I32;
            omp_get_place_proc_ids(place: I32, numbers: Ptr);
            omp_get_place_num() -> I32;
            omp_get_partition_num_places() -> I32;
            omp_get_partition_place_nums(numbers: Ptr);
            omp_set_affinity_format(format: Ptr);
            omp_get_affinity_format(buffer: Ptr, size: I64) -> I64;
            omp_display_affinity(format: Ptr);
            omp_capture_affinity(buffer: Ptr, size: I64, format: Ptr) -> I64;

            omp_set_nested(enabled: I32);
            omp_get_nested() -> I32;
            omp_get_supported_active_levels() -> I32;
            omp_set_max_active_levels(levels: I32);
            omp_get_max_active_levels() -> I32;
            omp_get_level() -> I32;
            omp_get_active_level() -> I32;
            omp_get_ancestor_thread_num(level: I32) -> I32;
            omp_get_team_size(level: I32) -> I32;

            omp_get_num_teams() -> I32;
            omp_get_team_num() -> I32;
            omp_set_num_teams(count: I32);
            omp_get_max_teams() -> I32;
            omp_set_teams_thread_limit(limit: I32);
            omp_get_teams_thread_limit() -> I32;

            omp_init_lock(lock: Ptr);
            omp_init_lock_with_hint(lock: Ptr, hint: I32);
            omp_destroy_lock(lock: Ptr);
            omp_set_lock(lock: Ptr);
            omp_unset_lock(lock: Ptr);
            omp_test_lock(lock: Ptr) -> I32;
            omp_init_nest_lock(lock: Ptr);
            omp_init_nest_lock_with_hint(lock: Ptr, hint: I32);
            omp_destroy_nest_lock(lock: Ptr);
            omp_set_nest_lock(lock: Ptr);
            omp_unset_nest_lock(lock: Ptr);
            omp_test_nest_lock(lock: Ptr) -> I32;

            omp_in_final() -> I32;
            omp_in_explicit_task() -> I32;
            omp_get_max_task_priority() -> I32;
            omp_fulfill_event(event: Ptr);

            omp_get_wtime() -> F64;
            omp_get_wtick() -> F64;

            omp_display_env(verbose: I32);
            omp_pause_resource(kind: I32, device: I32) -> I32;
            omp_pause_resource_all(kind: I32) -> I32;

            omp_init_allocator(space: I64, count: I32, traits: Ptr) -> I64;
            omp_destroy_allocator(allocator: I64);
            omp_set_default_allocator(allocator: I64);
            omp_get_default_allocator() -> I64;
            omp_alloc(size: I64, allocator: I64) -> Ptr;
            omp_aligned_alloc(alignment: I64, size: I64, allocator: I64) -> Ptr;
            omp_calloc(count: I64, size: I64, allocator: I64) -> Ptr;
            omp_aligned_calloc(alignment: I64, count: I64, size: I64, allocator: I64) -> Ptr;
            omp_realloc(block: Ptr, size: I64, allocator: I64, old_allocator: I64) -> Ptr;
            omp_free(block: Ptr, allocator: I64);

            omp_set_default_device(device: I32);
            omp_get_default_device() -> I32;
            omp_get_num_devices() -> I32;
            omp_get_device_num() -> I32;
            omp_is_initial_device() -> I32;
            omp_get_initial_device() -> I32;

            omp_target_alloc(size: I64, device: I32) -> Ptr;
            omp_target_free(address: Ptr, device: I32);
            omp_target_is_present(address: Ptr, device: I32) -> I32;
            omp_get_mapped_ptr(address: Ptr, device: I32) -> Ptr;
            omp_target_memcpy(
                target: Ptr, source: Ptr, size: I64, target_offset: I64, source_offset: I64,
                target_device: I32, source_device: I32
            ) -> I32;
            omp_target_memcpy_rect(
                target: Ptr, source: Ptr, element_size: I64, rank: I32, volume: Ptr,
                target_offsets: Ptr, source_offsets: Ptr, target_extents: Ptr, source_extents: Ptr,
                target_device: I32, source_device: I32
            ) -> I32;
            omp_target_associate_ptr(host: Ptr, address: Ptr, size: I64, offset: I64, device: I32) -> I32;
            omp_target_disassociate_ptr(host: Ptr, device: I32) -> I32;
        }
    };
}

macro_rules! list_routines {
    ($($routine:ident($($name:ident: $word:ident),*) $(-> $result:ident)?;)*) => {
        /// Every `omp_*` routine that the runtime defines.
        pub const ROUTINES: &[&str] = &[$(stringify!($routine)),*];
    };
}

with_routines!(list_routines);
