//! Finds the ops that can share a vector.
//!
//! It starts from stores to neighbouring places, and follows the stored values back for as long as all the lanes are
//! made by one operator, or loaded from neighbouring places. Other values must be put into a vector lane by lane. The
//! packs that one group of stores leads to are kept if they save instructions in all.
//!
//! A pack of loads runs where its first member did, and any other where its last did. Its members lie in one stretch
//! of plain ops, and none may pass an access that it could depend on.

use std::ops::{Range, RangeInclusive};

use gantry_ir::{Access, BinaryOp, Op, OpKind, Pure, Region, Type, UnaryOp, Value, ValueList, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::optimize::alias::{Objects, Reference};

/// Keeps the comparisons of pairs of accesses cheap.
const LONGEST_STRETCH: usize = 256;
/// A division or a root takes about as long as this many other instructions.
const SLOW: i64 = 4;

/// Scalar ops that become one vector op.
pub(super) struct Pack {
    /// Their positions in the region, lane by lane, and the position after which the vector op goes.
    pub(super) members: Vec<usize>,
    pub(super) position: usize,
    /// The values that they define or store.
    pub(super) lanes: ValueList,
    pub(super) work: Work,
}

pub(super) enum Work {
    Load(Place),
    Store(Place),
    /// The op of the first lane, and the lanes of each of its operands.
    Compute {
        pure: Pure,
        operands: Vec<ValueList>,
    },
}

/// The first lane is at `base + offset`.
pub(super) struct Place {
    pub(super) base: Value,
    pub(super) offset: u64,
    pub(super) access: Access,
}

#[derive(Default)]
pub(super) struct Choice {
    pub(super) packs: Vec<Pack>,
    /// In instructions.
    pub(super) saving: u64,
}

/// Whether the region itself stores enough floats to be worth a closer look.
pub(super) fn has_neighbours(region: &Region, values: &Values) -> bool {
    region.ops.iter().filter(|op| stores_a_float(op, values)).nth(1).is_some()
}

fn stores_a_float(op: &Op, values: &Values) -> bool {
    matches!(op.kind, OpKind::Store { value, .. } if matches!(values.ty(value), Type::F32 | Type::F64))
}

/// What is known of one loop.
pub(super) struct Chooser<'a> {
    objects: &'a Objects,
    vector_bytes: u32,
    /// The values that it defines. A vector of others is made before the loop, at no cost.
    inside: FxHashSet<Value>,
    uses: FxHashMap<Value, u32>,
}

impl<'a> Chooser<'a> {
    pub(super) fn new(body: &Region, objects: &'a Objects, vector_bytes: u32) -> Self {
        let (mut inside, mut uses) = (FxHashSet::from_iter(body.parameters.iter().copied()), FxHashMap::default());
        body.walk(&mut |op| inside.extend(&op.results));
        body.uses(&mut |&value| *uses.entry(value).or_default() += 1);
        Chooser { objects, vector_bytes, inside, uses }
    }

    /// The packs among the ops of one region of the loop, without those of the regions within it.
    pub(super) fn choose(&self, region: &Region, values: &Values) -> Choice {
        let (mut choice, ops, mut start) = (Choice::default(), &region.ops, 0);
        let is_plain = |op: &&Op| matches!(op.kind, OpKind::Pure(_)) || Reference::of(op, values).is_some();
        while start < ops.len() {
            let range = start..start + ops[start..].iter().take(LONGEST_STRETCH).take_while(is_plain).count();
            start = range.end.max(start + 1);
            let results = range.clone().filter_map(|at| Some((*ops[at].results.first()?, at)));
            let (definitions, packs, owners) = (results.collect(), Vec::new(), FxHashMap::default());
            let mut stretch = Stretch { chooser: self, values, ops, range, definitions, packs, owners };
            choice.saving += stretch.pack_stores();
            choice.packs.append(&mut stretch.packs);
        }
        choice
    }
}

/// A row of pure ops, loads and stores.
struct Stretch<'a> {
    chooser: &'a Chooser<'a>,
    values: &'a Values,
    ops: &'a [Op],
    range: Range<usize>,
    /// The position of the op that defines each value.
    definitions: FxHashMap<Value, usize>,
    packs: Vec<Pack>,
    /// Which of the packs has the op at each position.
    owners: FxHashMap<usize, usize>,
}

impl Stretch<'_> {
    /// Tries each store as the first lane of a whole vector, and then of a pair. Gives the saving.
    fn pack_stores(&mut self) -> u64 {
        let mut stores: Vec<_> = self.range.clone().filter(|&at| stores_a_float(&self.ops[at], self.values)).collect();
        stores.sort_by_key(|&at| (self.address(at).0, self.address(at).1 as i64));
        let (mut saving, mut rest) = (0, &stores[..]);
        while let Some(&first) = rest.first() {
            let whole = (self.chooser.vector_bytes / self.values.ty(self.moved(first)).bytes()) as usize;
            let counts = [whole].into_iter().chain((self.values.ty(self.moved(first)) == Type::F32).then_some(2));
            let mut tries = counts.filter_map(|count| Some((count, self.try_stores(rest.get(..count)?)?)));
            let (count, saved) = tries.next().unwrap_or((1, 0));
            (saving, rest) = (saving + saved, &rest[count..]);
        }
        saving
    }

    /// Packs the stores and what leads to them, unless nothing would be saved.
    fn try_stores(&mut self, members: &[usize]) -> Option<u64> {
        let (before, position) = (self.packs.len(), *members.iter().max()?);
        let (place, lanes) = (self.place(members, position)?, members.iter().map(|&at| self.moved(at)).collect());
        self.add(Pack { members: members.into(), position, lanes: ValueList::clone(&lanes), work: Work::Store(place) });
        let saving = members.len() as i64 - 1 + self.vector(&lanes);
        if saving <= 0 {
            self.packs.drain(before..).flat_map(|pack| pack.members).for_each(|at| _ = self.owners.remove(&at));
        }
        u64::try_from(saving).ok().filter(|&saving| saving > 0)
    }

    /// Finds the way to have these values in a vector, and gives the saving, which may be negative.
    fn vector(&mut self, lanes: &ValueList) -> i64 {
        let owner = self.definitions.get(&lanes[0]).and_then(|at| self.owners.get(at));
        if owner.is_some_and(|&owner| self.packs[owner].lanes == *lanes) {
            return 0;
        }
        self.try_definitions(lanes).unwrap_or_else(|| match () {
            _ if !lanes.iter().any(|lane| self.chooser.inside.contains(lane)) => 0,
            _ if lanes.iter().all(|&lane| lane == lanes[0]) => -1,
            _ if self.values.ty(lanes[0]) == Type::F64 => -(lanes.len() as i64),
            _ => -2 * i64::from(self.chooser.vector_bytes / 4 - 1),
        })
    }

    fn try_definitions(&mut self, lanes: &ValueList) -> Option<i64> {
        let members: Vec<_> = lanes.iter().map(|lane| self.definitions.get(lane).copied()).collect::<Option<_>>()?;
        if (0..members.len()).any(|at| self.owners.contains_key(&members[at]) || members[..at].contains(&members[at])) {
            return None;
        }
        // What another op needs as well may have to be taken out of the vector again.
        let shared = i64::from(lanes.iter().any(|lane| self.chooser.uses.get(lane).is_some_and(|&uses| uses > 1)));
        let (fewer, lanes) = (lanes.len() as i64 - 1, lanes.clone());
        let OpKind::Pure(pure) = self.ops[members[0]].kind else {
            let position = *members.iter().min()?;
            let is_load = |&at: &usize| matches!(self.ops[at].kind, OpKind::Load { .. });
            let place = members.iter().all(is_load).then(|| self.place(&members, position))??;
            let repeating = i64::from(self.is_pair(&members));
            self.add(Pack { members, position, lanes, work: Work::Load(place) });
            return Some(fewer - repeating - shared);
        };
        let (cost, operands, position) = (cost(pure)?, self.operands(pure, &members)?, *members.iter().max()?);
        self.add(Pack { members, position, lanes, work: Work::Compute { pure, operands: operands.clone() } });
        Some(cost * fewer - shared + operands.iter().map(|lanes| self.vector(lanes)).sum::<i64>())
    }

    /// The lanes of each operand, if all the ops have the operator of `first`.
    fn operands(&self, first: Pure, members: &[usize]) -> Option<Vec<ValueList>> {
        let mut operands = Vec::new();
        first.operands(|_| operands.push(ValueList::new()));
        for &at in members {
            let own = match (first, &self.ops[at].kind) {
                (Pure::Unary(wanted, _), &OpKind::Pure(Pure::Unary(op, x))) if op == wanted => &[x][..],
                (Pure::Binary(wanted, ..), &OpKind::Pure(Pure::Binary(op, x, y))) if op == wanted => &[x, y][..],
                _ => return None,
            };
            operands.iter_mut().zip(own).for_each(|(lanes, &value)| lanes.push(value));
        }
        Some(operands)
    }

    /// Where the accesses lie, if they are neighbours in this order and can all be done at `position`.
    fn place(&self, members: &[usize], position: usize) -> Option<Place> {
        let (ty, (base, offset)) = (self.values.ty(self.moved(members[0])), self.address(members[0]));
        let is_next = |(&at, lane): (&usize, u64)| {
            self.values.ty(self.moved(at)) == ty
                && self.address(at) == (base, offset.wrapping_add(lane * u64::from(ty.bytes())))
        };
        let access = |at: usize| match self.ops[at].kind {
            OpKind::Load { access, .. } | OpKind::Store { access, .. } => access,
            _ => unreachable!("only loads and stores have places"),
        };
        let fits = members.iter().zip(0..).all(is_next) && members.iter().all(|&at| self.may_move(at, position));
        let typed = !self.is_pair(members) && members.iter().all(|&at| access(at).typed);
        fits.then(|| Place { base, offset, access: Access { typed, ..access(members[0]) } })
    }

    fn may_move(&self, from: usize, to: usize) -> bool {
        let (own, way) = (self.reference(from).expect("it is an access"), between(from, to));
        self.range.clone().filter(|&at| at != from).all(|at| {
            // The other access may be on the move too.
            let other_way = between(at, self.owners.get(&at).map_or(at, |&owner| self.packs[owner].position));
            let meets = other_way.start() <= way.end() && way.start() <= other_way.end();
            let writes = self.ops[at].results.is_empty() || self.ops[from].results.is_empty();
            !(meets && writes && self.reference(at).is_some_and(|other| self.chooser.objects.may_overlap(own, other)))
        })
    }

    fn add(&mut self, pack: Pack) {
        self.owners.extend(pack.members.iter().map(|&at| (at, self.packs.len())));
        self.packs.push(pack);
    }

    /// Whether the accesses fill only a part of a vector.
    fn is_pair(&self, members: &[usize]) -> bool {
        members.len() as u32 * self.values.ty(self.moved(members[0])).bytes() < self.chooser.vector_bytes
    }

    /// The value that an access loads or stores.
    fn moved(&self, at: usize) -> Value {
        if let OpKind::Store { value, .. } = self.ops[at].kind { value } else { self.ops[at].result() }
    }

    fn address(&self, at: usize) -> (Value, u64) {
        self.chooser.objects.base_and_offset(self.reference(at).expect("it is an access").address)
    }

    fn reference(&self, at: usize) -> Option<Reference> {
        Reference::of(&self.ops[at], self.values)
    }
}

/// `None` for an op that takes more than one instruction on vectors.
fn cost(pure: Pure) -> Option<i64> {
    match pure {
        Pure::Binary(BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul, ..) => Some(1),
        Pure::Unary(UnaryOp::FNeg | UnaryOp::FAbs, _) => Some(1),
        Pure::Binary(BinaryOp::FDiv, ..) | Pure::Unary(UnaryOp::Sqrt, _) => Some(SLOW),
        _ => None,
    }
}

fn between(first: usize, second: usize) -> RangeInclusive<usize> {
    first.min(second)..=first.max(second)
}
