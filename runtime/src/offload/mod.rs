//! Target regions and mapped data.
//!
//! Each device has a data environment beside it, which knows what is mapped there. Failures travel up to this
//! module as messages, and become fatal only here, when no lock is held.

mod data;
mod device;
mod devices;
mod fault;
mod list;
mod memory;
mod program;
mod selection;
mod site;
mod units;

use std::ffi::c_char;

use gantry_abi::{INITIAL_DEVICE, Launch, MapEntry, MapFlags, TargetRegion};

use crate::context::Context;
use device::{Run, RunError};
use devices::Host;
pub(crate) use list::MapList;
pub(crate) use memory::Memory;
pub(crate) use selection::Offload;
use selection::Slot;
pub use selection::{DeviceReport, list_devices};
use site::{Site, text_at};
pub(crate) use units::{Units, device_addresses};

/// What a data directive does.
#[derive(Clone, Copy)]
pub(crate) enum Motion {
    Enter,
    Exit,
    Update,
}

/// Carries out a data directive.
///
/// # Safety
/// The strings must be valid, and each entry must describe memory that the runtime may read and write.
pub(crate) unsafe fn move_data(
    context: &Context,
    motion: Motion,
    at: *const c_char,
    device: i32,
    maps: &mut [MapEntry],
) {
    // SAFETY: promised by the caller.
    let location = unsafe { text_at(at) };
    let Some(slot) = context.require_device(&location, device) else {
        // SAFETY: promised by the caller.
        return unsafe { list::with_lists(maps, |maps| maps.iter_mut().for_each(|map| map.device_base = map.base)) };
    };
    let site = Site::new(context, &*slot.device, &location);
    // SAFETY: promised by the caller.
    let result = unsafe {
        list::with_lists(maps, |maps| match motion {
            Motion::Enter => slot.data().enter(site, maps),
            Motion::Exit => slot.data().exit(site, maps),
            Motion::Update => slot.data().update(site, maps),
        })
    };
    result.unwrap_or_else(|message| context.fatal(format_args!("{location}: {message}")));
}

/// Carries out a `target` construct.
///
/// # Safety
/// As for [`move_data`]. The region's code must expect these maps and scalars.
pub(crate) unsafe fn target(
    context: &Context,
    region: &TargetRegion,
    device: i32,
    maps: &mut [MapEntry],
    scalars: &[u64],
    launch: Launch,
) {
    // SAFETY: promised by the caller.
    let location = unsafe { text_at(region.location) };
    let slot = context.require_device(&location, device);
    let site = Site::new(context, slot.map_or(&Host, |slot| &*slot.device), &location);
    let run =
        Run { context, region, kernel: None, launch, device_number: slot.map_or(INITIAL_DEVICE, |slot| slot.number) };
    let passed = maps.len();
    // SAFETY: promised by the caller.
    match unsafe { list::with_lists(maps, |maps| map_and_run(site, slot, &run, maps, passed, scalars)) } {
        Ok(()) => {}
        Err(RunError::Message(message)) => context.fatal(format_args!("{location}: {message}")),
        Err(RunError::Fault(fault)) => {
            let data = slot.expect("the initial device reports no faults").data();
            // SAFETY: promised by the caller.
            let explanation = unsafe { fault.explain(&location, &data, maps) };
            drop(data);
            context.fatal(explanation)
        }
    }
}

/// With no `slot` the region runs on the initial device, where the data already is.
unsafe fn map_and_run(
    site: Site,
    slot: Option<&Slot>,
    run: &Run,
    maps: &mut [MapEntry],
    passed: usize,
    scalars: &[u64],
) -> Result<(), RunError> {
    check_clauses(&run.launch)?;
    // SAFETY: `target` has the same conditions as every call here.
    unsafe {
        match slot {
            Some(slot) => {
                let mut data = slot.data();
                data.enter(site, maps)?;
                data.check_layout(maps)?;
            }
            None => maps.iter_mut().for_each(|map| map.device_base = map.base),
        }
        let private_copies = copy_private(site, maps)?;
        let mut arguments = Vec::with_capacity(maps.len() + scalars.len() + 1);
        arguments.extend(maps[..passed].iter().map(|map| map.device_base as u64).chain(scalars.iter().copied()));
        let kernel = slot.map(|slot| slot.prepare(run.region)).transpose()?.flatten();
        site.run(&Run { kernel: kernel.as_deref(), ..*run }, arguments)?;
        for copy in private_copies {
            site.device.free(copy)?;
        }
        if let Some(slot) = slot {
            slot.data().exit(site, maps)?;
        }
    }
    Ok(())
}

fn check_clauses(launch: &Launch) -> Result<(), String> {
    let clauses = [("num_teams", launch.teams), ("num_threads", launch.threads), ("thread_limit", launch.thread_limit)];
    // Each was a C `int`, so anything above that range was negative.
    match clauses.into_iter().find(|&(_, value)| i32::try_from(value).is_err()) {
        Some((clause, value)) => Err(format!("the value of `{clause}` must be positive, but it is {}", value as i32)),
        None => Ok(()),
    }
}

/// Gives each private entry a copy that the data environment never sees, and returns their addresses.
unsafe fn copy_private(site: Site, maps: &mut [MapEntry]) -> Result<Vec<usize>, String> {
    let mut copies = Vec::new();
    for index in 0..maps.len() {
        let map = maps[index];
        if !map.flags.contains(MapFlags::PRIVATE) {
            continue;
        }
        let (copy, host) = (site.device.allocate(map.size.max(1))?, map.begin..map.begin + map.size);
        copies.push(copy);
        maps[index].device_base = copy.wrapping_sub(map.begin.wrapping_sub(map.base));
        if !map.flags.contains(MapFlags::TO) {
            continue;
        }
        // SAFETY: the entry describes readable memory, and its text is valid.
        unsafe { site.to_device(copy, host.clone(), &text_at(map.text))? };
        for attached in maps.iter().filter(|other| host.contains(&other.pointer)) {
            // SAFETY: the pointer lies in the copy.
            unsafe { site.device.write(copy + (attached.pointer - host.start), &attached.device_base.to_ne_bytes())? };
        }
    }
    Ok(copies)
}
