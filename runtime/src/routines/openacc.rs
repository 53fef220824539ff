//! OpenACC's routines for choosing a device, and for its queues.

use std::ffi::c_char;

use gantry_abi::{ALL_QUEUES, DEFAULT_DEVICE, DEFAULT_QUEUE, INITIAL_DEVICE, device_type};

use crate::context::Context;
use crate::offload::{Site, Text};

/// `acc_async_default`, which sets the default queue back to what it was at the start.
const FIRST_DEFAULT_QUEUE: i32 = -3;

/// The values of `acc_device_property_t`.
mod property {
    pub(super) const MEMORY: i32 = 1;
    pub(super) const FREE_MEMORY: i32 = 2;
    pub(super) const NAME: i32 = 0x10001;
    pub(super) const VENDOR: i32 = 0x10002;
    pub(super) const DRIVER: i32 = 0x10003;
}

/// The current device is OpenMP's default device, so the two dialects agree on it.
pub(super) fn current(context: &Context) -> Site<'_> {
    Site::new(context, Text::default(), DEFAULT_DEVICE)
}

fn type_of(device: i32) -> i32 {
    if device == INITIAL_DEVICE { device_type::HOST } else { device_type::NVIDIA }
}

/// OpenMP's numbers for the devices of a type.
fn devices_of(context: &Context, wanted: i32) -> std::ops::Range<i32> {
    let host = INITIAL_DEVICE..INITIAL_DEVICE + 1;
    match wanted {
        device_type::HOST => host,
        device_type::DEFAULT if context.device_count() == 0 => host,
        device_type::DEFAULT | device_type::NOT_HOST | device_type::NVIDIA => 0..context.device_count(),
        _ => 0..0,
    }
}

/// The device with a number among those of a type. A negative number asks for the default one.
fn device_of(context: &Context, number: i32, wanted: i32) -> Result<i32, String> {
    let mut devices = devices_of(context, wanted);
    let (count, default) = (devices.len(), context.configuration().default_device);
    let found = match usize::try_from(number) {
        Ok(number) => devices.nth(number),
        Err(_) if devices.contains(&default) => Some(default),
        Err(_) => devices.next(),
    };
    found.ok_or_else(|| {
        format!("there is no device {} of the `acc_device_t` that was asked for; there are {count}", number.max(0))
    })
}

pub(crate) fn acc_get_num_devices(context: &Context, wanted: i32) -> i32 {
    devices_of(context, wanted).len() as i32
}

pub(crate) fn acc_set_device_type(context: &Context, wanted: i32) {
    if !devices_of(context, wanted).contains(&context.controls.get().default_device) {
        acc_set_device_num(context, -1, wanted);
    }
}

pub(crate) fn acc_get_device_type(context: &Context) -> i32 {
    type_of(current(context).device_number())
}

pub(crate) fn acc_set_device_num(context: &Context, number: i32, wanted: i32) {
    // No type means every type of accelerator.
    let wanted = if wanted == device_type::NONE { device_type::DEFAULT } else { wanted };
    let device = device_of(context, number, wanted).unwrap_or_else(|message| context.fatal(message));
    context.change_controls(|controls| controls.default_device = device);
}

pub(crate) fn acc_get_device_num(context: &Context, wanted: i32) -> i32 {
    let (devices, current) = (devices_of(context, wanted), context.controls.get().default_device);
    let device = if devices.contains(&current) { Ok(current) } else { device_of(context, -1, wanted) };
    device.map_or(-1, |device| device - devices.start)
}

fn find(context: &Context, number: i32, wanted: i32) -> Option<Site<'_>> {
    Site::find(context, device_of(context, number, wanted).ok()?)
}

pub(crate) fn acc_get_property(context: &Context, number: i32, wanted: i32, property: i32) -> usize {
    match (find(context, number, wanted), property) {
        (Some(site), property::MEMORY) => site.memory_size()[0],
        (Some(site), property::FREE_MEMORY) => site.memory_size()[1],
        _ => 0,
    }
}

pub(crate) fn acc_get_property_string(context: &Context, number: i32, wanted: i32, property: i32) -> *mut c_char {
    let text = match (find(context, number, wanted).map(Site::properties), property) {
        (Some(properties), property::NAME) => &properties.name,
        (Some(properties), property::VENDOR) => &properties.vendor,
        (Some(properties), property::DRIVER) => &properties.driver,
        _ => return std::ptr::null_mut(),
    };
    text.as_ptr().cast_mut()
}

pub(crate) fn acc_init(context: &Context, wanted: i32) {
    acc_set_device_type(context, wanted);
    current(context).start();
}

pub(crate) fn acc_init_device(context: &Context, number: i32, wanted: i32) {
    acc_set_device_num(context, number, wanted);
    current(context).start();
}

pub(crate) fn acc_shutdown(context: &Context, wanted: i32) {
    devices_of(context, wanted).filter_map(|device| Site::find(context, device)).for_each(Site::shut_down);
}

pub(crate) fn acc_shutdown_device(context: &Context, number: i32, wanted: i32) {
    find(context, number, wanted).into_iter().for_each(Site::shut_down);
}

/// A kernel on a GPU answers for itself, so this runs on the initial device or on `host`.
pub(crate) fn acc_on_device(context: &Context, wanted: i32) -> bool {
    let actual = type_of(context.scope.device);
    wanted == actual || wanted == device_type::NOT_HOST && actual != device_type::HOST
}

pub(crate) fn acc_async_test(context: &Context, queue: i32) -> bool {
    current(context).is_idle(queue)
}

pub(crate) fn acc_async_test_all(context: &Context) -> bool {
    acc_async_test(context, ALL_QUEUES)
}

pub(crate) fn acc_wait(context: &Context, awaited: i32) {
    current(context).wait(awaited);
}

pub(crate) fn acc_wait_async(context: &Context, awaited: i32, queue: i32) {
    current(context).on_queue(queue).wait(awaited);
}

pub(crate) fn acc_wait_all(context: &Context) {
    acc_wait(context, ALL_QUEUES);
}

pub(crate) fn acc_wait_all_async(context: &Context, queue: i32) {
    acc_wait_async(context, ALL_QUEUES, queue);
}

pub(crate) use {acc_wait as acc_async_wait, acc_wait_all as acc_async_wait_all};

pub(crate) fn acc_get_default_async(context: &Context) -> i32 {
    context.controls.get().default_queue
}

pub(crate) fn acc_set_default_async(context: &Context, queue: i32) {
    let queue = if queue == FIRST_DEFAULT_QUEUE { DEFAULT_QUEUE } else { queue };
    context.change_controls(|controls| controls.default_queue = queue);
}

pub(crate) fn acc_get_cuda_stream(context: &Context, queue: i32) -> usize {
    current(context).on_queue(queue).lend_stream().map_or(0, |stream| stream.0)
}

pub(crate) fn acc_get_current_cuda_context(context: &Context) -> usize {
    current(context).start().map_or(0, |foreign| foreign.context)
}
