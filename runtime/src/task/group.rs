//! Task groups, and the reductions that belong to them.
//!
//! A task counts only in its innermost group. That is enough, because a task that opens a group of its own stays
//! unfinished, in the outer one, until the inner one has ended.

use std::sync::atomic::Ordering::Acquire;
use std::sync::atomic::{AtomicBool, AtomicU32};

use gantry_abi::{TASKGROUP_BYTES, TaskReduction};

use super::Task;
use crate::context::Context;
use crate::link::Link;

/// Lives in the frame of the compiled code that opened it.
pub(crate) struct Group {
    outer: Option<Link<Group>>,
    reductions: *const [TaskReduction],
    /// The tracked tasks in it that are not complete.
    pub(super) members: AtomicU32,
    /// It only serves a `reduction` clause with the `task` modifier, so `cancel taskgroup` passes it by.
    pub(super) is_hidden: bool,
    pub(super) is_cancelled: AtomicBool,
}

const _: () = assert!(size_of::<Group>() <= TASKGROUP_BYTES);

impl Task {
    /// The groups around the task, innermost first.
    pub(super) fn groups(&self) -> impl Iterator<Item = Link<Group>> {
        std::iter::successors(self.group.get(), |group| group.outer)
    }
}

impl Context {
    /// # Safety
    /// `storage` must have room for a group. It and `reductions` must last until the matching `end_taskgroup`.
    pub(crate) unsafe fn start_taskgroup(&self, storage: *mut Group, reductions: &[TaskReduction], is_hidden: bool) {
        let (task, (members, is_cancelled)) = (self.task(), Default::default());
        // SAFETY: promised by the caller, and the group's tasks are complete when it ends.
        unsafe {
            storage.write(Group { outer: task.group.get(), reductions, members, is_hidden, is_cancelled });
            task.group.set(Some(Link::new(&*storage)));
        }
    }

    pub(crate) fn end_taskgroup(&self) {
        let current = self.task();
        let group = current.group.get().expect("a group ends only after it has started");
        // The first test spares the walk up a long chain of ancestors.
        let accepts = |task: &Link<Task>| task.group.get() == Some(group) || task.descends_from(&current);
        self.run_tasks_until(|| group.members.load(Acquire) == 0, accepts);
        current.group.set(group.outer);
    }

    /// This thread's copy of a reduction item. An enclosing task may know the item by another thread's copy.
    pub(crate) fn reduction_copy(&self, address: usize) -> *mut u8 {
        let find = |item: &TaskReduction| {
            let mut offsets = item.names.iter().map(|&name| address.wrapping_sub(name));
            let among_copies = address.wrapping_sub(item.copies.addr());
            let offset = offsets.find(|&offset| offset < item.size.max(1)).or_else(|| {
                (among_copies < item.stride * self.team.size() as usize).then(|| among_copies % item.stride)
            })?;
            Some(item.copies.wrapping_add(self.number as usize * item.stride + offset))
        };
        // SAFETY: a group's reductions last as long as it does.
        let copy = self.task().groups().find_map(|group| unsafe { &*group.reductions }.iter().find_map(find));
        copy.unwrap_or_else(|| {
            self.fatal("an item of `in_reduction` is in no enclosing `task_reduction` or `reduction(task, ...)` clause")
        })
    }
}
