//! The routines that programs call by name.

/// Put before a routine's name to make its symbol, so that another runtime in the process keeps its own.
pub const ROUTINE_PREFIX: &str = "gantry_";

/// Hands the table of routines to a macro. A row is `name(parameter: Word, ...) -> Word;`, as `omp.h` or
/// `openacc.h` declares it.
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
            omp_target_is_accessible(address: Ptr, size: I64, device: I32) -> I32;
            omp_target_memcpy_async(
                target: Ptr, source: Ptr, size: I64, target_offset: I64, source_offset: I64,
                target_device: I32, source_device: I32, count: I32, dependences: Ptr
            ) -> I32;
            omp_target_memcpy_rect_async(
                target: Ptr, source: Ptr, element_size: I64, rank: I32, volume: Ptr,
                target_offsets: Ptr, source_offsets: Ptr, target_extents: Ptr, source_extents: Ptr,
                target_device: I32, source_device: I32, count: I32, dependences: Ptr
            ) -> I32;

            omp_get_num_interop_properties(object: Ptr) -> I32;
            omp_get_interop_int(object: Ptr, property: I32, status: Ptr) -> I64;
            omp_get_interop_ptr(object: Ptr, property: I32, status: Ptr) -> Ptr;
            omp_get_interop_str(object: Ptr, property: I32, status: Ptr) -> Ptr;
            omp_get_interop_name(object: Ptr, property: I32) -> Ptr;
            omp_get_interop_type_desc(object: Ptr, property: I32) -> Ptr;
            omp_get_interop_rc_desc(object: Ptr, status: I32) -> Ptr;

            acc_get_num_devices(device_type: I32) -> I32;
            acc_set_device_type(device_type: I32);
            acc_get_device_type() -> I32;
            acc_set_device_num(number: I32, device_type: I32);
            acc_get_device_num(device_type: I32) -> I32;
            acc_get_property(number: I32, device_type: I32, property: I32) -> I64;
            acc_get_property_string(number: I32, device_type: I32, property: I32) -> Ptr;
            acc_init(device_type: I32);
            acc_init_device(number: I32, device_type: I32);
            acc_shutdown(device_type: I32);
            acc_shutdown_device(number: I32, device_type: I32);
            acc_on_device(device_type: I32) -> I32;

            acc_async_test(queue: I32) -> I32;
            acc_async_test_all() -> I32;
            acc_wait(awaited: I32);
            acc_wait_async(awaited: I32, queue: I32);
            acc_wait_all();
            acc_wait_all_async(queue: I32);
            acc_async_wait(awaited: I32);
            acc_async_wait_all();
            acc_get_default_async() -> I32;
            acc_set_default_async(queue: I32);

            acc_copyin(data: Ptr, size: I64) -> Ptr;
            acc_copyin_async(data: Ptr, size: I64, queue: I32);
            acc_present_or_copyin(data: Ptr, size: I64) -> Ptr;
            acc_pcopyin(data: Ptr, size: I64) -> Ptr;
            acc_create(data: Ptr, size: I64) -> Ptr;
            acc_create_async(data: Ptr, size: I64, queue: I32);
            acc_present_or_create(data: Ptr, size: I64) -> Ptr;
            acc_pcreate(data: Ptr, size: I64) -> Ptr;
            acc_copyout(data: Ptr, size: I64);
            acc_copyout_async(data: Ptr, size: I64, queue: I32);
            acc_copyout_finalize(data: Ptr, size: I64);
            acc_copyout_finalize_async(data: Ptr, size: I64, queue: I32);
            acc_delete(data: Ptr, size: I64);
            acc_delete_async(data: Ptr, size: I64, queue: I32);
            acc_delete_finalize(data: Ptr, size: I64);
            acc_delete_finalize_async(data: Ptr, size: I64, queue: I32);
            acc_update_device(data: Ptr, size: I64);
            acc_update_device_async(data: Ptr, size: I64, queue: I32);
            acc_update_self(data: Ptr, size: I64);
            acc_update_self_async(data: Ptr, size: I64, queue: I32);
            acc_deviceptr(data: Ptr) -> Ptr;
            acc_hostptr(address: Ptr) -> Ptr;
            acc_is_present(data: Ptr, size: I64) -> I32;

            acc_attach(pointer: Ptr);
            acc_attach_async(pointer: Ptr, queue: I32);
            acc_detach(pointer: Ptr);
            acc_detach_async(pointer: Ptr, queue: I32);
            acc_detach_finalize(pointer: Ptr);
            acc_detach_finalize_async(pointer: Ptr, queue: I32);

            acc_malloc(size: I64) -> Ptr;
            acc_free(address: Ptr);
            acc_map_data(data: Ptr, address: Ptr, size: I64);
            acc_unmap_data(data: Ptr);
            acc_memcpy_to_device(target: Ptr, source: Ptr, size: I64);
            acc_memcpy_to_device_async(target: Ptr, source: Ptr, size: I64, queue: I32);
            acc_memcpy_from_device(target: Ptr, source: Ptr, size: I64);
            acc_memcpy_from_device_async(target: Ptr, source: Ptr, size: I64, queue: I32);
            acc_memcpy_device(target: Ptr, source: Ptr, size: I64);
            acc_memcpy_device_async(target: Ptr, source: Ptr, size: I64, queue: I32);

            acc_get_cuda_stream(queue: I32) -> Ptr;
            acc_get_current_cuda_context() -> Ptr;
        }
    };
}

macro_rules! list_routines {
    ($($routine:ident($($name:ident: $word:ident),*) $(-> $result:ident)?;)*) => {
        /// Every `omp_*` and `acc_*` routine that the runtime defines.
        pub const ROUTINES: &[&str] = &[$(stringify!($routine)),*];
    };
}

with_routines!(list_routines);
