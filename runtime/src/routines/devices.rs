//! Routines for devices and their memory.

use std::slice;

use gantry_abi::INITIAL_DEVICE;

use crate::context::Context;
use crate::offload::Memory;

pub(crate) fn omp_set_default_device(context: &Context, device: i32) {
    context.change_controls(|controls| controls.default_device = device);
}

pub(crate) fn omp_get_default_device(context: &Context) -> i32 {
    context.controls.get().default_device
}

pub(crate) fn omp_get_num_devices(context: &Context) -> i32 {
    context.device_count()
}

pub(crate) fn omp_get_device_num(context: &Context) -> i32 {
    if omp_is_initial_device(context) { context.device_count() } else { context.scope.device }
}

pub(crate) fn omp_is_initial_device(context: &Context) -> bool {
    context.scope.device == INITIAL_DEVICE
}

pub(crate) fn omp_get_initial_device(context: &Context) -> i32 {
    context.device_count()
}

pub(crate) fn omp_target_alloc(context: &Context, size: usize, device: i32) -> usize {
    Memory::of(context, device).and_then(|memory| memory.allocate(size)).unwrap_or(0)
}

pub(crate) unsafe fn omp_target_free(context: &Context, address: usize, device: i32) {
    let Some(memory) = Memory::of(context, device).filter(|_| address != 0) else { return };
    // SAFETY: the address came from `omp_target_alloc` on this device.
    if let Err(message) = unsafe { memory.free(address) } {
        context.fatal(format_args!("`omp_target_free` failed: {message}"));
    }
}

pub(crate) fn omp_target_is_present(context: &Context, address: usize, device: i32) -> bool {
    // Null needs no mapping, so it counts as present.
    Memory::of(context, device).is_some_and(|memory| address == 0 || memory.translate(address).is_some())
}

pub(crate) fn omp_get_mapped_ptr(context: &Context, address: usize, device: i32) -> usize {
    Memory::of(context, device).and_then(|memory| memory.translate(address)).unwrap_or(0)
}

#[expect(clippy::too_many_arguments, reason = "the specification fixes them")]
pub(crate) unsafe fn omp_target_memcpy(
    context: &Context,
    target: usize,
    source: usize,
    size: usize,
    target_offset: usize,
    source_offset: usize,
    target_device: i32,
    source_device: i32,
) -> i32 {
    let (Some(to), Some(from)) = (Memory::of(context, target_device), Memory::of(context, source_device)) else {
        return status(false);
    };
    if size > 0 && (target == 0 || source == 0) {
        return status(false);
    }
    // SAFETY: the program vouches for both ranges.
    let result = unsafe { to.copy(target + target_offset, from, source + source_offset, size) };
    // Programs seldom look at the status, and would then carry on with the wrong data.
    status(result.inspect_err(|message| context.warn(format_args!("`omp_target_memcpy` failed: {message}"))).is_ok())
}

/// Copies a block of a many-dimensional array, one row at a time.
#[expect(clippy::too_many_arguments, reason = "the specification fixes them")]
pub(crate) unsafe fn omp_target_memcpy_rect(
    context: &Context,
    target: usize,
    source: usize,
    element_size: usize,
    rank: i32,
    volume: *const usize,
    target_offsets: *const usize,
    source_offsets: *const usize,
    target_extents: *const usize,
    source_extents: *const usize,
    target_device: i32,
    source_device: i32,
) -> i32 {
    // Two null pointers ask how many dimensions are supported.
    if target == 0 && source == 0 {
        return i32::MAX;
    }
    if rank < 1 {
        return status(false);
    }
    // SAFETY: each of the arrays has one element for each dimension.
    let array = |start| unsafe { slice::from_raw_parts(start, rank as usize) };
    let (&row_length, outer) = array(volume).split_last().expect("the rank is positive");
    let row_start = |row: usize, offsets: &[usize], extents: &[usize]| {
        let (mut rest, mut stride, mut element) = (row, extents[outer.len()], offsets[outer.len()]);
        for dimension in (0..outer.len()).rev() {
            element += (offsets[dimension] + rest % outer[dimension]) * stride;
            (rest, stride) = (rest / outer[dimension], stride * extents[dimension]);
        }
        element * element_size
    };
    status((0..outer.iter().product()).all(|row| {
        let to = row_start(row, array(target_offsets), array(target_extents));
        let from = row_start(row, array(source_offsets), array(source_extents));
        let size = row_length * element_size;
        // SAFETY: the program vouches for the whole block.
        unsafe { omp_target_memcpy(context, target, source, size, to, from, target_device, source_device) == 0 }
    }))
}

pub(crate) fn omp_target_associate_ptr(
    context: &Context,
    host: usize,
    address: usize,
    size: usize,
    offset: usize,
    device: i32,
) -> i32 {
    status(Memory::of(context, device).is_some_and(|memory| memory.associate(host..host + size, address + offset)))
}

pub(crate) fn omp_target_disassociate_ptr(context: &Context, host: usize, device: i32) -> i32 {
    status(Memory::of(context, device).is_some_and(|memory| memory.disassociate(host)))
}

fn status(succeeded: bool) -> i32 {
    if succeeded { 0 } else { libc::EINVAL }
}
