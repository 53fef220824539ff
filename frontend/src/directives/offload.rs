//! The checked clauses of the device directives.

use super::{Counting, Designator, ListIterator, Queueing};
use crate::ast::{ExprId, VariableId};
use crate::types::TypeId;

/// The clauses that all device directives have.
#[derive(Clone, Debug, Default)]
pub struct Offload {
    pub condition: Option<ExprId>,
    pub device: Option<ExprId>,
    pub queueing: Queueing,
    pub maps: Vec<Map>,
    /// The allocators that `uses_allocators` makes for a `target`.
    pub allocators: Vec<RegionAllocator>,
}

#[derive(Clone, Debug)]
pub struct Map {
    pub item: Designator,
    /// The item is evaluated for every combination of their values.
    pub iterators: Vec<ListIterator>,
    /// In an update, the item is the first of several runs, which these dimensions lead to. Outermost first.
    pub strides: Vec<Stride>,
    /// A function whose body is a [`Mapper`]. It says what to map for each struct of the item, in place of that struct.
    pub mapper: Option<ExprId>,
    pub to: bool,
    pub from: bool,
    pub always: bool,
    pub delete: bool,
    pub present: bool,
    /// Data that is absent stays so.
    pub no_create: bool,
    pub counting: Counting,
    /// It is there only so that a pointer can be attached, and leaves the counts of any other mapping alone.
    pub is_base_pointer: bool,
    /// The device gets a copy even if it can reach the host's memory.
    pub close: bool,
    /// `has_device_addr`: the item's address is the device's already, so there is nothing to map.
    pub on_device: bool,
    /// No clause names it.
    pub implicit: bool,
    /// The item is `const`, so it may lie in memory that cannot be written.
    pub constant: bool,
    /// For messages, as in `map(to: x[0:n])`.
    pub text: String,
}

/// `count` steps, each over `step` objects of type `element`. Both are `size_t`s.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    pub count: ExprId,
    pub step: ExprId,
    pub element: TypeId,
}

/// The code of a mapper, for one map type: it adds the maps for one struct to a list.
///
/// It stands in a function that the checker makes, `void *(void *list, void *object, void *base)`, which then
/// returns the list. The struct is at `object`, and the program reaches it from the address `base`.
#[derive(Clone, Debug)]
pub struct Mapper {
    pub parameters: [VariableId; 3],
    /// The struct, as the maps name it. It belongs to no block.
    pub variable: VariableId,
    pub maps: Vec<Map>,
}

/// Within its region, `handle` is a private variable that holds a new allocator.
#[derive(Clone, Copy, Debug)]
pub struct RegionAllocator {
    pub handle: VariableId,
    /// A `size_t`.
    pub memory_space: ExprId,
    /// An array of `omp_alloctrait_t`, as a place.
    pub traits: Option<ExprId>,
}

#[derive(Clone, Debug)]
pub struct Interop {
    pub device: Option<ExprId>,
    /// Each with the place of its `omp_interop_t`.
    pub actions: Vec<(InteropAction, ExprId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InteropAction {
    Init { target: bool, targetsync: bool },
    Use,
    Destroy,
}

impl Offload {
    pub(super) fn expressions(&self) -> Vec<Option<ExprId>> {
        let allocators = self.allocators.iter().flat_map(|each| [Some(each.memory_space), each.traits]);
        let maps = self.maps.iter().flat_map(Map::expressions);
        [self.condition, self.device]
            .into_iter()
            .chain(self.queueing.expressions())
            .chain(maps)
            .chain(allocators)
            .collect()
    }
}

impl Map {
    pub(super) fn expressions(&self) -> impl Iterator<Item = Option<ExprId>> {
        let iterators = self.iterators.iter().flat_map(ListIterator::expressions);
        let strides = self.strides.iter().flat_map(|stride| [Some(stride.count), Some(stride.step)]);
        iterators.chain(self.item.expressions()).chain(strides).chain([self.mapper])
    }
}

impl Designator {
    pub(super) fn expressions(&self) -> [Option<ExprId>; 3] {
        [Some(self.first), self.count, self.gaps]
    }
}
