//! A device's memory, as the device memory routines see it.

use std::ops::Range;

use super::device::Device;
use super::devices::Host;
use super::selection::Slot;
use super::site::Site;
use crate::context::Context;

/// The most that a copy between two devices holds on the host at once.
const STAGING_SIZE: usize = 1 << 22;

#[derive(Clone, Copy)]
pub(crate) struct Memory<'a> {
    context: &'a Context,
    /// The initial device has none.
    slot: Option<&'a Slot>,
}

impl<'a> Memory<'a> {
    pub(crate) fn of(context: &'a Context, device: i32) -> Option<Memory<'a>> {
        context.find_device(device).map(|slot| Memory { context, slot })
    }

    fn device(self) -> &'a dyn Device {
        self.slot.map_or(&Host, |slot| &*slot.device)
    }

    pub(crate) fn allocate(self, size: usize) -> Option<usize> {
        if size == 0 { None } else { self.device().allocate(size).ok() }
    }

    /// # Safety
    /// `address` must be a live result of [`Memory::allocate`].
    pub(crate) unsafe fn free(self, address: usize) -> Result<(), String> {
        // SAFETY: promised by the caller.
        unsafe { self.device().free(address) }
    }

    /// Where a host address is mapped.
    pub(crate) fn translate(self, host: usize) -> Option<usize> {
        self.slot.map_or(Some(host), |slot| slot.data().translate(host))
    }

    pub(crate) fn associate(self, host: Range<usize>, address: usize) -> bool {
        self.slot.is_some_and(|slot| slot.data().associate(host, address))
    }

    pub(crate) fn disassociate(self, host: usize) -> bool {
        self.slot.is_some_and(|slot| slot.data().disassociate(host))
    }

    /// Copies `size` bytes at `source` in `origin` to `target` in this memory.
    ///
    /// # Safety
    /// Both ranges must be valid in their memories.
    pub(crate) unsafe fn copy(self, target: usize, origin: Self, source: usize, size: usize) -> Result<(), String> {
        let site = |memory: Memory<'a>| Site::new(self.context, memory.device(), "omp_target_memcpy");
        // SAFETY: promised by the caller.
        unsafe {
            match (self.slot, origin.slot) {
                (_, None) => site(self).to_device(target, source..source + size, "src"),
                (None, _) => site(origin).to_host(source, target..target + size, "src"),
                _ => {
                    let mut staging = vec![0u8; size.min(STAGING_SIZE)];
                    let start = staging.as_mut_ptr().expose_provenance();
                    (0..size).step_by(STAGING_SIZE).try_for_each(|offset| {
                        let host = start..start + STAGING_SIZE.min(size - offset);
                        site(origin).to_host(source + offset, host.clone(), "src")?;
                        site(self).to_device(target + offset, host, "src")
                    })
                }
            }
        }
    }
}
