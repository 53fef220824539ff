//! Which devices there are, and which one a device number means.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use gantry_abi::{DEFAULT_DEVICE, INITIAL_DEVICE, TargetRegion};

use super::data::DataEnvironment;
use super::device::Device;
use super::devices::{Card, Cuda, Host, Sim};
use super::program::{Kernel, Program};
use super::units::Units;
use crate::configuration::{Configuration, DeviceChoice, OffloadPolicy};
use crate::context::Context;
use crate::sync::lock_ignoring_poison;

/// One line of `gantry devices`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceReport {
    /// The choice that selects the device. It is never [`DeviceChoice::Auto`].
    pub kind: DeviceChoice,
    pub description: String,
    /// Why the device cannot be used.
    pub obstacle: Option<String>,
}

/// Every device that gantry knows of, usable or not. Looks for cards, but starts none.
pub fn list_devices() -> Vec<DeviceReport> {
    let report = |kind, description: &str, obstacle| DeviceReport { kind, description: description.into(), obstacle };
    let mut reports = match Card::all() {
        Ok(cards) => {
            cards.iter().map(|card| report(DeviceChoice::Cuda, &card.description(), card.obstacle())).collect()
        }
        Err(reason) => vec![report(DeviceChoice::Cuda, "an NVIDIA card", Some(reason))],
    };
    reports.push(report(DeviceChoice::Sim, "the software GPU, which runs the same PTX as a card", None));
    reports.push(report(DeviceChoice::Host, "host threads, with memory of their own", None));
    reports
}

/// A runtime's devices. Looking for a card takes milliseconds, so it waits until the program needs a device.
#[derive(Default)]
pub(crate) struct Offload(OnceLock<Result<Vec<Slot>, String>>);

pub(super) struct Slot {
    pub(super) number: i32,
    pub(super) device: Box<dyn Device>,
    data: Mutex<DataEnvironment>,
    /// Whoever needs both locks takes this one first.
    program: Mutex<Program>,
    /// The generation of the runtime's units that the program has caught up with.
    generation: AtomicU64,
}

impl Slot {
    /// Held for a whole directive, transfers included, so no thread sees data that is half mapped.
    pub(super) fn data(&self) -> MutexGuard<'_, DataEnvironment> {
        lock_ignoring_poison(&self.data)
    }

    fn catch_up(&self, units: &Units) -> Result<(), String> {
        // `Relaxed` will do, because the program and the present table are only read under their locks.
        if self.generation.load(Relaxed) == units.generation() {
            return Ok(());
        }
        units.with_current(|generation, current| {
            lock_ignoring_poison(&self.program).catch_up(&*self.device, &mut self.data(), current)?;
            self.generation.store(generation, Relaxed);
            Ok(())
        })
    }

    /// Gets a region's code ready, once its data is mapped. The `host` device needs no kernel.
    ///
    /// # Safety
    /// The region's descriptor must be valid.
    pub(super) unsafe fn prepare(&self, region: &TargetRegion) -> Result<Option<Arc<Kernel>>, String> {
        let program = &mut *lock_ignoring_poison(&self.program);
        if self.device.runs_host_code() {
            program.bind_links_on_host(&self.data());
            return Ok(None);
        }
        // SAFETY: promised by the caller.
        let kernel = unsafe { program.kernel(&*self.device, region)? };
        for &(host, cell) in &kernel.links {
            // SAFETY: a cell has room for an address.
            unsafe { self.device.write(cell, &self.data().translate_base(host).to_ne_bytes())? };
        }
        Ok(Some(kernel))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        lock_ignoring_poison(&self.program).discard(&*self.device, &mut self.data());
        self.data().discard(&*self.device);
    }
}

impl Context {
    fn slots(&self) -> &[Slot] {
        let open = || {
            let slot = |(device, number)| Slot {
                number,
                device,
                data: Mutex::default(),
                program: Mutex::default(),
                generation: AtomicU64::new(0),
            };
            Ok(open_devices(self.configuration())?.into_iter().zip(0..).map(slot).collect())
        };
        self.runtime().offload.0.get_or_init(open).as_ref().unwrap_or_else(|message| self.fatal(message))
    }

    /// This is also the initial device's number.
    pub(crate) fn device_count(&self) -> i32 {
        self.slots().len() as i32
    }

    /// The device with a number, `Some(None)` for the initial device, or `None` if there is no such device.
    pub(super) fn find_device(&self, number: i32) -> Option<Option<&Slot>> {
        if number == INITIAL_DEVICE || number == self.device_count() {
            return Some(None);
        }
        let slot = self.slots().get(usize::try_from(number).ok()?)?;
        slot.catch_up(&self.runtime().units).unwrap_or_else(|message| self.fatal(message));
        Some(Some(slot))
    }

    /// The device that a directive names, or `None` for the initial device.
    pub(super) fn require_device(&self, location: &str, number: i32) -> Option<&Slot> {
        if self.configuration().offload == OffloadPolicy::Disabled {
            return None;
        }
        let number = if number == DEFAULT_DEVICE { self.controls.get().default_device } else { number };
        self.find_device(number).unwrap_or_else(|| {
            let count = self.device_count();
            self.fatal(format_args!("{location}: there is no device {number}; `omp_get_num_devices()` is {count}"))
        })
    }
}

fn open_devices(configuration: &Configuration) -> Result<Vec<Box<dyn Device>>, String> {
    if configuration.offload == OffloadPolicy::Disabled {
        return Ok(Vec::new());
    }
    let no_card = |demand: &str, reason: String| {
        format!("{demand}, but {reason}\n  help: `--device sim` or GANTRY_DEVICE=sim runs kernels on the software GPU")
    };
    match configuration.device {
        DeviceChoice::Host => Ok(vec![Box::new(Host)]),
        DeviceChoice::Sim => Ok(vec![Box::new(Sim::new(configuration.sim_seed))]),
        DeviceChoice::Cuda => open_cards().map_err(|reason| no_card("the `cuda` device was asked for", reason)),
        DeviceChoice::Auto => open_cards().or_else(|reason| {
            if configuration.offload == OffloadPolicy::Mandatory {
                return Err(no_card("OMP_TARGET_OFFLOAD is mandatory", reason));
            }
            configuration.handler.note(&format!(
                "running target regions on host threads, because {reason} (GANTRY_DEVICE=sim picks the software GPU)"
            ));
            Ok(vec![Box::new(Host)])
        }),
    }
}

/// The cards that can be used, if there are any.
fn open_cards() -> Result<Vec<Box<dyn Device>>, String> {
    let (usable, unusable): (Vec<_>, Vec<_>) = Card::all()?.into_iter().partition(|card| card.obstacle().is_none());
    match unusable.iter().find_map(Card::obstacle) {
        Some(obstacle) if usable.is_empty() => Err(obstacle),
        _ => Ok(usable.into_iter().map(|card| Box::new(Cuda::new(card.name(), card)) as _).collect()),
    }
}
