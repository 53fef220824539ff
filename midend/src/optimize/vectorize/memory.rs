//! Builds the loads and stores of vectors, for each layout.
//!
//! A group is sorted as cards are riffled. To zip the two halves of a list moves the item at `n` to `2n`, modulo the
//! length less one. So if there are `2^k` elements, `k` zips bring the items of each field together. Taking the even
//! items and then the odd ones undoes a zip.
//!
//! ~~~text
//! x0 y0 z0 x1 y1 z1 x2 y2 z2 x3 y3 z3  ->  x0 x2 y0 y2 z0 z2 x1 x3 y1 y3 z1 z3  ->  x0 x1 x2 x3 y0 y1 y2 y3 z0 z1 z2 z3
//! ~~~

use gantry_ir::{Access, BinaryOp, CompareOp, Conversion, OpKind, Pattern, Pure, Region, Type, UnaryOp, Value};

use super::access::Layout;
use super::lanes::Emitter;
use super::shape::Shape;

/// Bounds the work on comparing how the fields of a group are computed.
const DEEPEST: u32 = 5;

impl Emitter<'_, '_> {
    pub(super) fn load(&mut self, result: Value, address: Value, access: Access) {
        let (at, ty) = (self.next_access, self.b.ty(result));
        let (vector, count) = (self.plan.vector_of(ty), self.plan.parts_of(ty));
        self.next_access += 1;
        let parts: Vec<_> = match self.plan.accesses[at].layout {
            Layout::Fixed if self.built.scalars.contains_key(&result) => return,
            Layout::Fixed => return self.fixed_load(result, address, access),
            Layout::Forward => self.load_row(address, 0, count, vector, access),
            Layout::Backward => {
                let row = self.load_row(address, self.plan.lanes - 1, count, vector, access);
                self.reverse(row)
            }
            Layout::Field { group, .. } if group != at => return,
            Layout::Field { fields, .. } => return self.load_group(at, fields, ty, access),
            Layout::Scattered => {
                let load = |this: &mut Self, lane| {
                    let address = this.lane(address, lane);
                    this.b.value(OpKind::Load { address, access }, ty)
                };
                let lanes = u64::from(vector.lanes);
                (0..count).map(|number| self.assemble(vector, |this, lane| load(this, number * lanes + lane))).collect()
            }
        };
        self.define(result, &parts);
    }

    pub(super) fn fixed_load(&mut self, result: Value, address: Value, access: Access) {
        let address = self.scalar(address);
        let loaded = self.b.value(OpKind::Load { address, access }, self.b.ty(result));
        self.built.scalars.insert(result, loaded);
    }

    pub(super) fn store(&mut self, address: Value, value: Value, access: Access) {
        let at = self.next_access;
        self.next_access += 1;
        match self.plan.accesses[at].layout {
            Layout::Forward => {
                let (start, count) = (self.lane(address, 0), self.plan.parts_of(self.b.ty(value)));
                for number in 0..count {
                    let part = self.part(value, number);
                    self.store_part(start, number, part, access);
                }
            }
            Layout::Backward => {
                let (start, parts) = (self.lane(address, self.plan.lanes - 1), self.parts(value));
                (0..).zip(self.reverse(parts)).for_each(|(number, part)| self.store_part(start, number, part, access));
            }
            Layout::Field { group, fields, .. } => {
                if self.members(group).last().is_some_and(|&(last, _)| last == at) {
                    self.store_group(group, fields, self.b.ty(value), access);
                }
            }
            Layout::Scattered | Layout::Fixed => {
                for lane in 0..self.plan.lanes {
                    let (address, value) = (self.lane(address, lane), self.lane(value, lane));
                    self.b.effect(OpKind::Store { address, value, access });
                }
            }
        }
    }

    /// Stores the lanes whose condition holds, one by one, from a copy of the vector in memory.
    pub(super) fn store_where(&mut self, condition: Value, address: Value, value: Value, access: Access) {
        let (step, ty) = (self.plan.accesses[self.next_access].step, self.b.ty(value));
        self.next_access += 1;
        let Some(step) = step.filter(|_| self.plan.lanes <= u32::BITS.into()) else {
            self.has_failed = true;
            return;
        };
        let (chosen, start) = (self.signs(condition), self.lane(address, 0));
        let (any, outside) = (self.b.compare_with(CompareOp::Ne, chosen, 0), self.built.clone());
        self.b.open();
        let copy = self.b.variable("lanes", self.plan.lanes * u64::from(ty.bytes()), ty.bytes());
        (0..)
            .zip(self.parts(value))
            .for_each(|(at, part)| self.store_part(copy, at, part, Access::aligned(ty.bytes())));
        self.b.repeat("chosen", [chosen], |b, exit, [chosen]| {
            let lane = b.unary(UnaryOp::Ctz, chosen);
            let (lane, size, step) = (b.resize(lane, false, Type::I64), b.i64(ty.bytes().into()), b.i64(step as u64));
            let (from, address) = (b.element(copy, lane, size), b.element(start, lane, step));
            let value = b.load(ty, from);
            b.effect(OpKind::Store { address, value, access });
            let below = b.binary_with(BinaryOp::Sub, chosen, 1);
            let rest = b.binary(BinaryOp::And, chosen, below);
            let is_done = b.compare_with(CompareOp::Eq, rest, 0);
            b.jump_if(is_done, exit, &[]);
            [rest]
        });
        let then = self.b.close(&[], &[]);
        self.built = outside;
        self.b.effect(OpKind::conditional(any, then, Region::default()));
    }

    /// A bit for each lane in which the condition holds.
    fn signs(&mut self, condition: Value) -> Value {
        let mask = self.plan.mask_of(condition);
        (0..self.plan.parts_of(mask)).fold(self.b.i32(0), |all, number| {
            let part = self.part_as(condition, mask, number);
            let bits = self.b.convert(Conversion::Signs, part, Type::I32);
            let bits = self.b.binary_with(BinaryOp::Shl, bits, number * u64::from(self.b.ty(part).lanes));
            self.b.binary(BinaryOp::Or, all, bits)
        })
    }

    fn load_group(&mut self, group: usize, fields: u64, ty: Type, access: Access) {
        let (members, count) = (self.members(group), self.plan.parts_of(ty));
        let (address, access) = self.start_of(&members, access);
        let row = self.load_row(address, 0, count * fields, self.plan.vector_of(ty), access);
        self.built.rows.insert(group, row.clone());
        let mut columns = vec![Vec::new(); fields as usize];
        for block in row.chunks(block_length(fields)) {
            let sorted = self.sort(block.to_vec(), fields, true);
            columns
                .iter_mut()
                .zip(sorted.chunks(block.len() / fields as usize))
                .for_each(|(all, parts)| all.extend(parts));
        }
        for (at, field) in members {
            let result = self.plan.moved[at];
            let ty = self.plan.vector_of(self.b.ty(result));
            let parts: Vec<_> =
                columns[field].iter().map(|&part| self.b.convert(Conversion::Bitcast, part, ty)).collect();
            self.define(result, &parts);
        }
    }

    fn store_group(&mut self, group: usize, fields: u64, ty: Type, access: Access) {
        let mut members = self.members(group);
        members.sort_by_key(|&(_, field)| field);
        let (address, access) = self.start_of(&members, access);
        let (start, each) = (self.lane(address, 0), block_length(fields) as u64 / fields);
        let stored: Vec<_> = members.iter().map(|&(at, _)| self.plan.moved[at]).collect();
        let unsorted = (0..self.plan.parts_of(ty) * fields).map(|number| self.in_place(&stored, number, DEEPEST));
        if let Some(row) = unsorted.collect::<Option<Vec<_>>>() {
            return (0..).zip(row).for_each(|(number, part)| self.store_part(start, number, part, access));
        }
        for first in (0..self.plan.parts_of(ty)).step_by(each as usize) {
            let mut block = Vec::new();
            for (at, number) in members.iter().flat_map(|&(at, _)| (first..first + each).map(move |it| (at, it))) {
                let part = self.part(self.plan.moved[at], number);
                block.push(self.b.convert(Conversion::Bitcast, part, self.plan.vector_of(ty)));
            }
            for (number, part) in (first * fields..).zip(self.sort(block, fields, false)) {
                self.store_part(start, number, part, access);
            }
        }
    }

    /// A vector of a group as it lies in memory, if all its fields are computed alike from the same fields of others.
    /// Nothing then needs sorting.
    fn in_place(&mut self, fields: &[Value], number: u64, depth: u32) -> Option<Value> {
        let (plan, lane, count) = (self.plan, self.b.ty(fields[0]), fields.len() as u64);
        if lane == Type::PTR || fields.iter().any(|&field| self.b.ty(field) != lane) {
            return None;
        }
        let ty = plan.vector_of(lane);
        if fields.iter().all(|&field| plan.shapes.get(field) == Shape::Uniform) {
            let first = number * u64::from(ty.lanes);
            return Some(self.assemble(ty, |this, at| this.scalar(fields[((first + at) % count) as usize])));
        }
        let definitions: Option<Vec<_>> = fields.iter().map(|&field| plan.definitions.get(field)).collect();
        let Some(definitions) = definitions else {
            let layout = |value| Some(plan.accesses[plan.moved.iter().position(|&moved| moved == value)?].layout);
            let Layout::Field { group, .. } = layout(fields[0])? else { return None };
            let is_same = |(field, &value)| layout(value) == Some(Layout::Field { group, field, fields: count });
            let part = self.built.rows.get(&group).filter(|_| (0..).zip(fields).all(is_same))?[number as usize];
            return Some(self.b.convert(Conversion::Bitcast, part, ty));
        };
        let Pure::Binary(operator, ..) = definitions[0] else { return None };
        let operands = definitions.into_iter().map(|pure| match pure {
            Pure::Binary(op, left, right) if op == operator && depth > 0 => Some((left, right)),
            _ => None,
        });
        let (left, right): (Vec<_>, Vec<_>) = operands.collect::<Option<_>>()?;
        let is_shift = matches!(operator, BinaryOp::Shl | BinaryOp::SShr | BinaryOp::UShr);
        let left = self.in_place(&left, number, depth - 1).filter(|_| !is_shift)?;
        let right = self.in_place(&right, number, depth - 1)?;
        Some(self.b.binary(operator, left, right))
    }

    /// The position and the field of each access of a group.
    fn members(&self, wanted: usize) -> Vec<(usize, usize)> {
        let member = |(at, access): (usize, &super::access::Access)| match access.layout {
            Layout::Field { group, field, .. } if group == wanted => Some((at, field as usize)),
            _ => None,
        };
        self.plan.accesses.iter().enumerate().filter_map(member).collect()
    }

    /// The address of a group's first field. The fields may differ in type.
    fn start_of(&self, members: &[(usize, usize)], access: Access) -> (Value, Access) {
        let (first, _) = members.iter().find(|&&(_, field)| field == 0).expect("a group starts with a member");
        (self.plan.accesses[*first].reference.address, Access { typed: false, ..access })
    }

    /// Puts the items of some vectors in the order of their fields, or back in that of their elements.
    fn sort(&mut self, mut block: Vec<Value>, fields: u64, by_field: bool) -> Vec<Value> {
        let elements = block.len() as u64 * u64::from(self.b.ty(block[0]).lanes) / fields;
        // With a power of two for the fields as well, the other way round may be shorter.
        let is_shorter = fields.is_power_of_two() && fields < elements;
        let half = block.len() / 2;
        for _ in 0..(if is_shorter { fields } else { elements }).ilog2() {
            let step = |at: usize| match (by_field != is_shorter, at % 2, at / half) {
                (true, 0, _) => (Pattern::ZipLower, at / 2, half + at / 2),
                (true, ..) => (Pattern::ZipUpper, at / 2, half + at / 2),
                (false, _, 0) => (Pattern::Even, 2 * at, 2 * at + 1),
                (false, ..) => (Pattern::Odd, 2 * (at - half), 2 * (at - half) + 1),
            };
            block =
                (0..block.len()).map(step).map(|(pattern, a, b)| self.shuffle(pattern, block[a], block[b])).collect();
        }
        block
    }

    /// Loads vectors that lie one after another, from the address that one lane has.
    fn load_row(&mut self, address: Value, lane: u64, count: u64, ty: Type, access: Access) -> Vec<Value> {
        let start = self.lane(address, lane);
        let load = |number: u64| {
            let address = self.b.offset_by(start, number * u64::from(ty.bytes()));
            self.b.value(OpKind::Load { address, access }, ty)
        };
        (0..count).map(load).collect()
    }

    fn store_part(&mut self, start: Value, number: u64, value: Value, access: Access) {
        let address = self.b.offset_by(start, number * u64::from(self.b.ty(value).bytes()));
        self.b.effect(OpKind::Store { address, value, access });
    }

    fn reverse(&mut self, parts: Vec<Value>) -> Vec<Value> {
        parts.into_iter().rev().map(|part| self.shuffle(Pattern::Reverse, part, part)).collect()
    }
}

/// How many vectors are sorted together. They must have two halves.
pub(super) fn block_length(fields: u64) -> usize {
    (if fields.is_multiple_of(2) { fields } else { 2 * fields }) as usize
}
