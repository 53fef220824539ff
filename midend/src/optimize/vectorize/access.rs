//! Finds how the lanes of each load and store lie in memory.
//!
//! ~~~text
//! a[i]          0 1 2 3                  forward
//! a[n - i]      3 2 1 0                  backward
//! p[i].y        . 0 . . 1 . . 2 . . 3 .  one field of a group, which is moved whole and sorted by shuffles
//! a[b[i]]       2 . . . 0 3 . . . . . 1  scattered: one lane at a time
//! ~~~
//!
//! A group of loads may have gaps. A group of stores may not, since nothing may be written that the loop leaves alone.

use gantry_ir::{OpKind, Region, Value, Values};

use super::Refusal;
use super::flatten::as_access;
use super::shape::{Shape, Shapes};
use crate::optimize::alias::Reference;
use crate::optimize::definitions::Definitions;

/// The most fields that an element of a group has.
const MOST_FIELDS: u64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// Every lane reads one place.
    Fixed,
    Forward,
    Backward,
    /// `group` is the position of the group's first access.
    Field {
        group: usize,
        field: u64,
        fields: u64,
    },
    Scattered,
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) reference: Reference,
    /// The address is `base + offset`.
    pub(super) base: Value,
    pub(super) offset: i64,
    pub(super) bytes: u64,
    /// How far the address moves in each iteration, if that is a constant.
    pub(super) step: Option<i64>,
    pub(super) is_store: bool,
    is_conditional: bool,
    pub(super) layout: Layout,
}

/// The accesses of a flat body in the order of the text, those of inner loops included.
pub(super) fn accesses(
    body: &Region,
    shapes: &Shapes,
    outside: &Definitions,
    values: &Values,
) -> Result<Vec<Access>, Refusal> {
    let (mut accesses, mut inside) = (Vec::new(), Definitions::default());
    body.walk(&mut |op| inside.record(op));
    let split = |address| inside.get(address).map_or(outside, |_| &inside).base_and_offset(address, values);
    collect(body, shapes, &split, values, &mut accesses);
    if accesses.iter().any(|access| access.is_store && access.layout == Layout::Fixed) {
        return Err("every iteration writes the same place");
    }
    if !body.ops.iter().any(|op| matches!(op.kind, OpKind::For(_))) {
        let mut order: Vec<_> = (0..accesses.len()).collect();
        order.sort_by_key(|&at| accesses[at].offset);
        order.into_iter().for_each(|at| form_group(&mut accesses, at));
    }
    Ok(accesses)
}

fn collect(
    region: &Region,
    shapes: &Shapes,
    split: &impl Fn(Value) -> (Value, u64),
    values: &Values,
    accesses: &mut Vec<Access>,
) {
    for op in &region.ops {
        if let OpKind::For(inner) = &op.kind {
            collect(&inner.body, shapes, split, values, accesses);
        }
        let Some((op, condition)) = as_access(op) else { continue };
        let reference = Reference::of(op, values).expect("a flat body has only plain accesses");
        let (bytes, (base, offset)) = (reference.bytes.unwrap_or(0), split(reference.address));
        // Numbers that no real array has would overflow the arithmetic on them.
        let (layout, step) = match shapes.get(reference.address) {
            Shape::Uniform => (Layout::Fixed, i32::try_from(offset as i64).ok().map(|_| 0)),
            _ if i32::try_from(offset as i64).is_err() => (Layout::Scattered, None),
            Shape::Linear(step) if step == bytes => (Layout::Forward, Some(step as i64)),
            Shape::Linear(step) if step == bytes.wrapping_neg() => (Layout::Backward, Some(step as i64)),
            Shape::Linear(step) => (Layout::Scattered, i32::try_from(step as i64).ok().map(i64::from)),
            Shape::Varying => (Layout::Scattered, None),
        };
        let (offset, is_store, is_conditional) = (offset as i64, op.results.is_empty(), condition.is_some());
        accesses.push(Access { reference, base, offset, bytes, step, is_store, is_conditional, layout });
    }
}

/// Gathers the accesses to the element whose first field is the one at `at`.
fn form_group(accesses: &mut [Access], at: usize) {
    let first = accesses[at];
    let Some(step) = first.step.and_then(|step| u64::try_from(step).ok()) else { return };
    let fields = step / first.bytes;
    let field_of = |access: &Access| {
        let distance = access.offset.wrapping_sub(first.offset) as u64;
        let is_alike = (access.base, access.bytes, access.is_store) == (first.base, first.bytes, first.is_store);
        let is_free = access.layout == Layout::Scattered && !access.is_conditional && access.step == first.step;
        (is_alike && is_free && distance < step && distance.is_multiple_of(first.bytes)).then(|| distance / first.bytes)
    };
    if field_of(&first).is_none() || !step.is_multiple_of(first.bytes) || fields > MOST_FIELDS {
        return;
    }
    let members: Vec<_> = (0..).zip(&*accesses).filter_map(|(at, access)| Some((at, field_of(access)?))).collect();
    let has = |field| members.iter().any(|member| member.1 == field);
    let is_full = members.len() as u64 == fields && (0..fields).all(has);
    if is_full || (!first.is_store && 4 * members.len() as u64 >= fields) {
        for &(at, field) in &members {
            accesses[at].layout = Layout::Field { group: members[0].0, field, fields };
        }
    }
}

/// Whether a group reads past its last field. The scalar loop must then do the last iteration.
pub(super) fn reads_ahead(accesses: &[Access]) -> bool {
    accesses.iter().any(|access| match access.layout {
        Layout::Field { group, fields, .. } => {
            !accesses.iter().any(|other| other.layout == Layout::Field { group, field: fields - 1, fields })
        }
        _ => false,
    })
}
