//! State for a series of constructs that every member meets in the same order, at its own pace.
//!
//! After `nowait`, one member may be any number of loops ahead of another. So the states form a linked list,
//! and each member has a cursor into it.
//!
//! ~~~text
//! oldest -> [all have left] -> [member 1 is here] -> [ ] -> [member 0 is here] -> null
//! ~~~
//!
//! The first member to step off the end claims the last node with a swap. That gives it the sole right to add a node
//! and to move `oldest`. It prepares the state, and links the node with a `Release` store that the others acquire;
//! the same store hands the right on to the next claimant. Members that lose the swap wait only for that store.
//!
//! A member that leaves a node counts itself out with a `Release`. Once a claimant has acquired the full count, it
//! reuses the node, so a team whose members stay close together allocates nothing.

use std::cell::{Cell, UnsafeCell};
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

use crate::platform::Padded;
use crate::sync::{Bell, Waiter};

pub(super) struct Sequence<T> {
    members: u32,
    oldest: Padded<AtomicPtr<Node<T>>>,
    bell: Bell,
}

#[derive(Default)]
struct Node<T> {
    state: Padded<UnsafeCell<T>>,
    next: AtomicPtr<Node<T>>,
    claimed: AtomicBool,
    departures: AtomicU32,
}

/// One member's place in a sequence.
pub(super) struct Cursor<T>(Cell<*mut Node<T>>);

impl<T: Default> Sequence<T> {
    pub(super) fn new(members: u32) -> Sequence<T> {
        Sequence { members, oldest: Padded(AtomicPtr::new(Box::into_raw(Box::default()))), bell: Bell::default() }
    }

    /// A cursor before the first construct.
    pub(super) fn start(&self) -> Cursor<T> {
        Cursor(Cell::new(self.oldest.0.load(Relaxed)))
    }

    /// Moves to the next construct. The first member to get there calls `prepare`, which may find an old state.
    ///
    /// # Safety
    /// The cursor must be the caller's, one of as many as there are members, and made by this sequence before any
    /// of them moved. The result must not be used after the cursor moves again.
    pub(super) unsafe fn advance(&self, waiter: &impl Waiter, cursor: &Cursor<T>, prepare: impl FnOnce(&mut T)) -> &T {
        // SAFETY: a node is not reused until this member has counted itself out.
        let here = unsafe { &*cursor.0.get() };
        // Relaxed: the swap only picks one member, and the link publishes its work.
        if here.next.load(Relaxed).is_null() && !here.claimed.swap(true, Relaxed) {
            let node = self.vacant_node();
            // SAFETY: no other member can reach the node until it is linked.
            prepare(unsafe { (*node).state.0.get_mut() });
            here.next.store(node, Release);
            self.bell.ring();
        }
        self.bell.wait_until(waiter, || !here.next.load(Acquire).is_null());
        cursor.0.set(here.next.load(Relaxed));
        here.departures.fetch_add(1, Release);
        // SAFETY: the member is now at this node, and nobody writes to the state of a linked node.
        unsafe { &*(*cursor.0.get()).state.0.get() }
    }

    /// Only the member that holds the claim calls this.
    fn vacant_node(&self) -> *mut Node<T> {
        let oldest = self.oldest.0.load(Relaxed);
        // SAFETY: nodes are freed only with the sequence.
        let node = unsafe { &*oldest };
        if node.departures.load(Acquire) != self.members {
            return Box::into_raw(Box::default());
        }
        self.oldest.0.store(node.next.load(Relaxed), Relaxed);
        node.next.store(ptr::null_mut(), Relaxed);
        node.claimed.store(false, Relaxed);
        node.departures.store(0, Relaxed);
        oldest
    }
}

impl<T> Drop for Sequence<T> {
    fn drop(&mut self) {
        let mut next = *self.oldest.0.get_mut();
        while !next.is_null() {
            // SAFETY: every node came from a box and is in the list once.
            next = unsafe { Box::from_raw(next) }.next.into_inner();
        }
    }
}
