//! A device's data environment: the present table, and OpenMP's rules for changing it.
//!
//! Each directive works in phases over all its list items, so their order never matters.
//!
//! ~~~text
//! enter   check -> create blocks -> count -> copy in -> translate bases -> attach pointers
//! exit    check -> count -> copy out -> remove blocks
//! ~~~
//!
//! Blocks never overlap. A list item lies wholly inside one block or touches none, unless it is implicit, and then
//! it stands for whatever parts of it are mapped.
//!
//! The unsafe functions here share one condition: each entry's text must be a valid string, and its range must be
//! memory that the runtime may read and write.

mod block;
mod placement;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use gantry_abi::{MapEntry, MapFlags};

use super::device::Device;
use super::site::{Site, text_at};
use block::{Block, Direction, POINTER_SIZE, References};

#[derive(Default)]
pub(super) struct DataEnvironment {
    /// Keyed by the end of the host range, so that the first key above an address is the block that may hold it.
    blocks: BTreeMap<usize, Block>,
    /// The serial number of the current directive.
    directive: u64,
}

/// A mapping, as a message describes it.
pub(super) struct Mapping<'a> {
    pub(super) origin: &'a str,
    pub(super) device: Range<usize>,
}

impl DataEnvironment {
    /// Maps the entries, and fills in each `device_base`.
    pub(super) unsafe fn enter(&mut self, site: Site, maps: &mut [MapEntry]) -> Result<(), String> {
        self.directive += 1;
        let directive = self.directive;
        // SAFETY: the module's condition is passed on.
        unsafe {
            maps.iter().try_for_each(|map| self.check(map, map.flags.contains(MapFlags::IMPLICIT)))?;
            self.create_blocks(site, maps)?;
            for (_, range) in ranges(maps) {
                self.overlapping_mut(&range).for_each(|block| block.references.hold(directive));
            }
            self.transfer(site, maps, Direction::ToDevice, |block| block.created_by == directive)?;
        }
        for map in maps.iter_mut() {
            map.device_base = self.block_of(map).map_or(map.base, |block| block.translate(map.base));
        }
        maps.iter().filter(|map| map.pointer != 0).try_for_each(|map| self.attach(site, map))
    }

    pub(super) unsafe fn exit(&mut self, site: Site, maps: &[MapEntry]) -> Result<(), String> {
        self.directive += 1;
        let directive = self.directive;
        // Nothing is copied for `release` or `delete`, so it does no harm if they name more than was mapped.
        let may_be_partial = |flags: MapFlags| flags.contains(MapFlags::IMPLICIT) || !flags.contains(MapFlags::FROM);
        // SAFETY: the module's condition is passed on.
        maps.iter().try_for_each(|map| unsafe { self.check(map, may_be_partial(map.flags)) })?;
        for (_, range) in ranges(maps) {
            self.overlapping_mut(&range).for_each(|block| block.references.release(directive));
        }
        // `map(delete: p[0:0])` ends the mapping that `p` points into.
        let extent = |map: &MapEntry| map.begin..map.begin.saturating_add(map.size.max(1));
        for map in maps.iter().filter(|map| map.flags.contains(MapFlags::DELETE)) {
            self.overlapping_mut(&extent(map)).for_each(|block| block.references.clear());
        }
        // SAFETY: the module's condition is passed on.
        unsafe { self.transfer(site, maps, Direction::ToHost, Block::is_released)? };
        for map in maps {
            let released = |data: &Self| data.overlapping(&extent(map)).find(|b| b.is_released()).map(|b| b.host.end);
            while let Some(key) = released(self) {
                self.remove(site.device, key)?;
            }
        }
        Ok(())
    }

    /// Copies the entries that are present, and passes over those that are not.
    pub(super) unsafe fn update(&mut self, site: Site, maps: &mut [MapEntry]) -> Result<(), String> {
        // SAFETY: the module's condition is passed on.
        unsafe {
            maps.iter().try_for_each(|map| self.check(map, false))?;
            self.transfer(site, maps, Direction::ToDevice, |_| true)?;
            self.transfer(site, maps, Direction::ToHost, |_| true)
        }
    }

    /// Refuses an entry that must be present and is not, or that is only partly present.
    unsafe fn check(&self, map: &MapEntry, may_be_partial: bool) -> Result<(), String> {
        // SAFETY: the module's condition.
        let text = || unsafe { text_at(map.text) };
        if map.size.cast_signed() < 0 || map.begin.checked_add(map.size).is_none() {
            return Err(format!("the section in `{}` has a negative length: {} bytes", text(), map.size.cast_signed()));
        }
        match (self.block_of(map), range_of(map)) {
            (None, _) if map.flags.contains(MapFlags::PRESENT) && map.base != 0 => Err(format!(
                "`{}` must be present on the device, but it is not mapped\n  help: map it first, with `target data` \
                 or `target enter data`",
                text()
            )),
            (Some(block), Some(range)) if !block.covers(&range) && !may_be_partial => Err(format!(
                "`{}` is only partly present on the device\n  note: its {} bytes overlap the {} bytes mapped by {}\n  \
                 help: a mapping cannot grow, so map the whole of the data first",
                text(),
                range.len(),
                block.host.len(),
                block.origin
            )),
            _ => Ok(()),
        }
    }

    /// Copies the entries whose map type has this direction, where `is_due` or `always` says so.
    unsafe fn transfer(
        &self,
        site: Site,
        maps: &[MapEntry],
        direction: Direction,
        is_due: impl Fn(&Block) -> bool,
    ) -> Result<(), String> {
        let map_type = match direction {
            Direction::ToDevice => MapFlags::TO,
            Direction::ToHost | Direction::ChangesToHost => MapFlags::FROM,
        };
        for (map, range) in ranges(maps).filter(|(map, _)| map.flags.contains(map_type)) {
            let direction = match direction {
                Direction::ToHost if map.flags.contains(MapFlags::CONSTANT) => Direction::ChangesToHost,
                _ => direction,
            };
            for block in self.overlapping(&range).filter(|block| map.flags.contains(MapFlags::ALWAYS) || is_due(block))
            {
                // SAFETY: the module's condition.
                unsafe { block.transfer(site, direction, &range, &text_at(map.text))? };
            }
        }
        Ok(())
    }

    /// Points the device's copy of an entry's base pointer at the device's copy of the data.
    ///
    /// OpenMP does this when either of the two is newly mapped. A pointer that was never attached is attached as
    /// well, because the host address that it holds is of no use on the device.
    fn attach(&mut self, site: Site, map: &MapEntry) -> Result<(), String> {
        let (directive, slot) = (self.directive, map.pointer..map.pointer + POINTER_SIZE);
        let target = self.block_of(map).map(|block| block.created_by);
        let Some(holder) = self.overlapping_mut(&slot).find(|block| block.covers(&slot)) else { return Ok(()) };
        let first_time = target.is_some() && holder.attached.insert(map.pointer);
        if first_time || holder.created_by == directive || target == Some(directive) {
            // SAFETY: the pointer lies inside a block.
            unsafe { site.device.write(holder.translate(map.pointer), &map.device_base.to_ne_bytes())? };
        }
        Ok(())
    }

    fn remove(&mut self, device: &dyn Device, key: usize) -> Result<(), String> {
        let Some(Block { allocation, origin, .. }) = self.blocks.remove(&key) else { return Ok(()) };
        let Some(allocation) = allocation.and_then(Arc::into_inner) else { return Ok(()) };
        // SAFETY: no other block lies in the allocation.
        unsafe { device.free(allocation.address) }.map_err(|error| format!("while unmapping {origin}: {error}"))
    }

    /// Frees whatever the program left mapped.
    pub(super) fn discard(&mut self, device: &dyn Device) {
        while let Some(&key) = self.blocks.keys().next() {
            // A device that has failed was reported then, and its memory goes with it.
            let _ = self.remove(device, key);
        }
    }

    /// Maps `host` to memory that the program owns. Doing the same again is allowed; any other overlap is not.
    pub(super) fn associate(&mut self, host: Range<usize>, device: usize) -> bool {
        if let Some(block) = self.overlapping(&host).next() {
            return block.covers(&host) && block.translate(host.start) == device;
        }
        if host.is_empty() {
            return false;
        }
        let block = Block {
            base: host.start,
            host,
            device,
            allocation: None,
            is_declared: false,
            references: References::default(),
            created_by: self.directive,
            attached: Default::default(),
            origin: "`omp_target_associate_ptr`".into(),
        };
        self.blocks.insert(block.host.end, block);
        true
    }

    pub(super) fn disassociate(&mut self, host: usize) -> bool {
        let block = self
            .containing(host)
            .filter(|block| block.allocation.is_none() && !block.is_declared && block.host.start == host);
        block.map(|block| block.host.end).and_then(|key| self.blocks.remove(&key)).is_some()
    }

    /// Enters a variable that is declared for the device. No directive or routine can end its mapping.
    pub(super) fn declare(&mut self, host: Range<usize>, device: usize, origin: String) -> bool {
        let key = host.end;
        let is_entered = self.overlapping(&host).next().is_none() && self.associate(host, device);
        if is_entered && let Some(block) = self.blocks.get_mut(&key) {
            (block.origin, block.is_declared) = (origin, true);
        }
        is_entered
    }

    pub(super) fn undeclare(&mut self, host: usize) {
        self.containing(host).map(|block| block.host.end).and_then(|key| self.blocks.remove(&key));
    }

    /// Where code on the device finds the variable at `host`, of which only a section may be mapped.
    pub(super) fn translate_base(&self, host: usize) -> usize {
        let block = self.ending_after(host).next().filter(|block| block.host.start.min(block.base) <= host);
        block.map_or(host, |block| block.translate(host))
    }

    pub(super) fn translate(&self, host: usize) -> Option<usize> {
        self.containing(host).map(|block| block.translate(host))
    }

    pub(super) fn origin_of(&self, host: usize) -> Option<&str> {
        self.containing(host).map(|block| block.origin.as_str())
    }

    pub(super) fn mappings(&self) -> impl Iterator<Item = Mapping<'_>> {
        let extent = |block: &Block| block.device..block.device + block.host.len();
        self.blocks.values().map(move |block| Mapping { origin: &block.origin, device: extent(block) })
    }

    /// The block through which an entry's base address is translated.
    fn block_of(&self, map: &MapEntry) -> Option<&Block> {
        match range_of(map) {
            Some(range) => self.overlapping(&range).next(),
            None if map.base == 0 || map.flags.contains(MapFlags::PRIVATE) => None,
            None => self.matching(map.begin),
        }
    }

    /// The block that a pointer refers to. That may be one that it points before, if the block is a section with
    /// such a base address, or one that it points just past.
    fn matching(&self, pointer: usize) -> Option<&Block> {
        let next = self.ending_after(pointer).next().filter(|block| block.host.start.min(block.base) <= pointer);
        let previous = self.blocks.range(..=pointer).next_back().map(|(_, block)| block);
        next.or(previous.filter(|block| pointer <= block.host.end.max(block.base)))
    }

    fn containing(&self, host: usize) -> Option<&Block> {
        self.ending_after(host).next().filter(|block| block.host.start <= host)
    }

    fn ending_after(&self, host: usize) -> impl Iterator<Item = &Block> {
        self.blocks.range(host.saturating_add(1)..).map(|(_, block)| block)
    }

    fn overlapping(&self, range: &Range<usize>) -> impl Iterator<Item = &Block> + use<'_> {
        let end = range.end;
        self.ending_after(range.start).take_while(move |block| block.host.start < end)
    }

    fn overlapping_mut(&mut self, range: &Range<usize>) -> impl Iterator<Item = &mut Block> + use<'_> {
        let end = range.end;
        let blocks = self.blocks.range_mut(range.start.saturating_add(1)..).map(|(_, block)| block);
        blocks.take_while(move |block| block.host.start < end)
    }
}

/// The host memory that an entry maps. A section of a null pointer maps none, and stays null on the device.
fn range_of(map: &MapEntry) -> Option<Range<usize>> {
    (map.size > 0 && map.base != 0 && !map.flags.contains(MapFlags::PRIVATE)).then(|| map.begin..map.begin + map.size)
}

fn ranges(maps: &[MapEntry]) -> impl Iterator<Item = (&MapEntry, Range<usize>)> {
    maps.iter().filter_map(|map| Some((map, range_of(map)?)))
}
