//! What launching a kernel needs on any GPU, real or not: its code, its grid and its scratch space.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::CStr;
use std::sync::Mutex;

use gantry_abi::{DEVICE_IMAGE_VERSION, Launch, SCRATCH_HEADER, TargetRegion};

use crate::offload::device::{Device, Grid, RunError};
use crate::offload::site::text_at;
use crate::sync::lock_ignoring_poison;

const DEFAULT_THREADS: u64 = 256;
const MOST_THREADS: u64 = 1024;
/// A few times the blocks that a large card holds at once. Kernels loop over what is left.
const MOST_DEFAULT_TEAMS: u64 = 4096;
/// About one for each multiprocessor of a large card.
const TEAMS_FOR_UNKNOWN_WORK: u64 = 128;
/// Teams with large variables are made fewer, to keep their scratch space within this.
const MOST_DEFAULT_SCRATCH: u64 = 256 << 20;

impl Grid {
    /// Depends on the card only through the kernel's own limit, so that a reduction gives the same bits everywhere.
    /// The grid is never empty.
    pub(super) fn choose(launch: &Launch, kernel_limit: u32) -> Grid {
        let given = |value: u64| Some(value).filter(|&value| value > 0);
        let limit = given(launch.thread_limit);
        let wanted = given(launch.threads).or(limit).unwrap_or(DEFAULT_THREADS);
        let threads = wanted.min(limit.unwrap_or(MOST_THREADS)).min(MOST_THREADS).min(kernel_limit.max(1).into());
        let enough = given(launch.trip_count).map(|trips| trips.div_ceil(threads).min(MOST_DEFAULT_TEAMS));
        let affordable = (MOST_DEFAULT_SCRATCH / launch.scratch_per_team.max(1)).max(1);
        let teams = given(launch.teams).unwrap_or(enough.unwrap_or(TEAMS_FOR_UNKNOWN_WORK).min(affordable));
        Grid { teams: teams.min(i32::MAX as u64) as u32, threads: threads as u32 }
    }
}

/// The modules and kernels that a device has loaded, by the addresses of their descriptors.
pub(super) struct Loaded<Module, Kernel> {
    modules: BTreeMap<usize, Module>,
    kernels: BTreeMap<usize, Kernel>,
}

impl<Module, Kernel: Clone> Loaded<Module, Kernel> {
    pub(super) fn new() -> Self {
        Loaded { modules: BTreeMap::new(), kernels: BTreeMap::new() }
    }

    /// A region's kernel. `load` gets PTX text and `find` a kernel's name, each the first time that it is needed.
    ///
    /// # Safety
    /// The region's descriptor must be valid.
    pub(super) unsafe fn kernel(
        &mut self,
        region: &TargetRegion,
        load: impl FnOnce(&CStr) -> Result<Module, String>,
        find: impl FnOnce(&Module, &CStr) -> Result<Kernel, String>,
    ) -> Result<Kernel, String> {
        let vacancy = match self.kernels.entry(std::ptr::from_ref(region).addr()) {
            Entry::Occupied(kernel) => return Ok(kernel.get().clone()),
            Entry::Vacant(vacancy) => vacancy,
        };
        // SAFETY: promised by the caller.
        let (ptx, name) = unsafe { code_of(region)? };
        let module = match self.modules.entry(region.image.addr()) {
            Entry::Occupied(module) => module.into_mut(),
            Entry::Vacant(vacancy) => vacancy.insert(load(ptx)?),
        };
        Ok(vacancy.insert(find(module, name)?).clone())
    }
}

/// The PTX text that holds a region's kernel, and the kernel's name.
unsafe fn code_of(region: &TargetRegion) -> Result<(&CStr, &CStr), String> {
    // SAFETY: the descriptor is valid, so its pointers are null or valid. The text follows the image's header.
    unsafe {
        if region.kernel.is_null() || region.image.is_null() {
            return Err(format!(
                "this target region cannot run on a GPU: {}\n  help: `--device host` or GANTRY_DEVICE=host runs it on \
                 host threads",
                text_at(region.obstacle)
            ));
        }
        match (&raw const (*region.image).version).read_unaligned() {
            DEVICE_IMAGE_VERSION => Ok((CStr::from_ptr(region.image.add(1).cast()), CStr::from_ptr(region.kernel))),
            _ => Err("another version of gantry compiled this target region; compile its file again".into()),
        }
    }
}

/// Scratch spaces that no launch is using. Launches that overlap each take their own.
#[derive(Default)]
pub(super) struct ScratchPool(Mutex<Vec<Scratch>>);

struct Scratch {
    address: usize,
    size: usize,
}

impl ScratchPool {
    /// Calls `launch_with` with the address of enough scratch space for the launch.
    pub(super) fn lend(
        &self,
        device: &dyn Device,
        launch: &Launch,
        grid: Grid,
        launch_with: impl FnOnce(u64) -> Result<(), RunError>,
    ) -> Result<(), RunError> {
        let for_teams = launch.scratch_per_team.saturating_mul(grid.teams.into());
        let size = SCRATCH_HEADER.saturating_add(launch.scratch).saturating_add(for_teams) as usize;
        let scratch = self.take(device, size).map_err(|error| format!("cannot get scratch space: {error}"))?;
        // After a failure the header may not be zero, so that space is never used again.
        launch_with(scratch.address as u64)?;
        lock_ignoring_poison(&self.0).push(scratch);
        Ok(())
    }

    fn take(&self, device: &dyn Device, size: usize) -> Result<Scratch, String> {
        let spare = lock_ignoring_poison(&self.0).pop();
        match spare {
            Some(scratch) if scratch.size >= size => return Ok(scratch),
            // SAFETY: the pool allocated it, and no launch is using it.
            Some(scratch) => unsafe { device.free(scratch.address)? },
            None => {}
        }
        let address = device.allocate(size)?;
        // SAFETY: the size includes the header.
        unsafe { device.write(address, &[0; SCRATCH_HEADER as usize])? };
        Ok(Scratch { address, size })
    }
}
