//! Keeps the data environment right when a call ends with a fault.
//!
//! A region that is cut short gives up its references and copies nothing back. What `enter data` has mapped stays.

use std::hash::{DefaultHasher, Hash, Hasher};

use gantry_abi::{MapEntry, MapFlags};

use super::{DataEnvironment, range_of};
use crate::offload::site::Site;
use crate::offload::text::text_at;

/// Called when the entries' references have been counted.
pub(super) fn begin_region(site: Site, maps: &[MapEntry]) {
    let Some((key, slot)) = key_of(site, maps).and_then(|key| Some((key, site.slot?.this.upgrade()?))) else { return };
    let ignored = MapFlags::TO | MapFlags::FROM | MapFlags::PRESENT;
    let maps: Vec<_> = maps.iter().map(|map| MapEntry { flags: map.flags - ignored, ..*map }).collect();
    // SAFETY: the entries were valid, and their code and its frames are still there.
    site.context.hold(key, move |context, _| _ = unsafe { slot.data().exit(Site::of(context, &slot), &maps) });
}

/// Called when they have been given up.
pub(super) fn end_region(site: Site, maps: &[MapEntry]) {
    key_of(site, maps).into_iter().for_each(|key| site.context.release(key));
}

/// The two ends of a region have the same ranges, but not the same array. The top bit keeps the key from being an address.
fn key_of(site: Site, maps: &[MapEntry]) -> Option<usize> {
    site.context.recovery()?;
    maps.iter().find(|map| map.flags.contains(MapFlags::REGION))?;
    let mut hasher = DefaultHasher::new();
    maps.iter().for_each(|map| (site.device_number(), map.begin, map.size, map.pointer).hash(&mut hasher));
    Some(hasher.finish() as usize | isize::MIN as usize)
}

impl DataEnvironment {
    /// A copy that faults cannot be recovered from, so data is tried before it is mapped.
    ///
    /// # Safety
    /// The entry's text must be valid.
    pub(super) unsafe fn check_host_memory(&self, site: Site, map: &MapEntry) -> Result<(), String> {
        let is_copied = site.context.recovery().is_some()
            && map.flags.intersects(MapFlags::TO | MapFlags::FROM)
            && !map.flags.contains(MapFlags::NO_CREATE)
            && self.block_of(map).is_none();
        let is_written = map.flags & (MapFlags::FROM | MapFlags::CONSTANT) == MapFlags::FROM;
        match range_of(map).filter(|_| is_copied).and_then(|range| site.context.first_invalid(range, is_written)) {
            // SAFETY: promised by the caller.
            Some(address) => Err(format!("`{}` covers the invalid address {address:#x}", unsafe { text_at(map.text) })),
            None => Ok(()),
        }
    }
}
