//! One row of the present table: a range of host memory that has a copy on the device.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use crate::offload::site::Site;

pub(super) const POINTER_SIZE: usize = size_of::<usize>();

pub(super) struct Block {
    pub(super) host: Range<usize>,
    pub(super) device: usize,
    /// The base address of the list item that created it, which may lie outside it, as in `p[10:n]`.
    pub(super) base: usize,
    /// `None` for memory that the program associated itself. No count ends such a mapping.
    pub(super) allocation: Option<Arc<Allocation>>,
    /// It is a variable that is declared for the device. It has no `allocation` here, and lasts as long as its unit.
    pub(super) is_declared: bool,
    pub(super) references: References,
    /// The directive that created it, by its serial number.
    pub(super) created_by: u64,
    /// The host addresses of the pointers in it that hold device addresses on the device.
    pub(super) attached: BTreeSet<usize>,
    /// The clause and its location, for messages.
    pub(super) origin: String,
}

/// Device memory. The members of a struct are blocks of their own in one allocation, which the last of them frees.
pub(super) struct Allocation {
    pub(super) address: usize,
    /// The host range that it has room for, and where that starts on the device.
    pub(super) host: Range<usize>,
    pub(super) device: usize,
}

/// What keeps a block mapped.
#[derive(Default)]
pub(super) struct References {
    count: u64,
    /// A directive changes the count once, however many of its list items lie in the block.
    changed_by: u64,
}

impl References {
    pub(super) fn hold(&mut self, directive: u64) {
        if std::mem::replace(&mut self.changed_by, directive) != directive {
            self.count += 1;
        }
    }

    pub(super) fn release(&mut self, directive: u64) {
        if std::mem::replace(&mut self.changed_by, directive) != directive {
            self.count = self.count.saturating_sub(1);
        }
    }

    pub(super) fn clear(&mut self) {
        self.count = 0;
    }
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    ToDevice,
    ToHost,
    /// To the host, without a write where nothing has changed.
    ChangesToHost,
}

impl Block {
    /// The address may lie outside the block, and so may the result.
    pub(super) fn translate(&self, host: usize) -> usize {
        self.device.wrapping_add(host.wrapping_sub(self.host.start))
    }

    pub(super) fn covers(&self, range: &Range<usize>) -> bool {
        self.host.start <= range.start && range.end <= self.host.end
    }

    pub(super) fn is_released(&self) -> bool {
        self.references.count == 0 && self.allocation.is_some()
    }

    /// Copies the part of `range` that lies in the block. Attached pointers are left out, so that each side keeps
    /// its own address.
    ///
    /// # Safety
    /// `range` must be memory that the runtime may read and write.
    pub(super) unsafe fn transfer(
        &self,
        site: Site,
        direction: Direction,
        range: &Range<usize>,
        what: &str,
    ) -> Result<(), String> {
        let (mut start, end) = (range.start.max(self.host.start), range.end.min(self.host.end));
        let pointers = self.attached.range(start.saturating_sub(POINTER_SIZE - 1)..end).copied();
        for gap in pointers.chain([end]) {
            // SAFETY: the piece lies in both the caller's range and the block. It is empty if `gap` is behind `start`.
            unsafe {
                match direction {
                    Direction::ToDevice => site.to_device(self.translate(start), start..gap, what)?,
                    Direction::ToHost => site.to_host(self.translate(start), start..gap, what)?,
                    Direction::ChangesToHost => site.changes_to_host(self.translate(start), start..gap, what)?,
                }
            }
            start = gap + POINTER_SIZE;
        }
        Ok(())
    }
}
