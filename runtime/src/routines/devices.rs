//! Routines that say which devices there are.

use gantry_abi::INITIAL_DEVICE;

use crate::context::Context;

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
