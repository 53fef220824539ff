//! If-conversion: lanes cannot branch apart, so all take both ways and then select.
//!
//! ~~~text
//! before                                            after
//! if %c { store %p, %a } else { store %p, %b }      %0 = select %c, %a, %b
//!                                                   store %p, %0
//! ~~~
//!
//! No lane may write memory that its iteration would have left alone. That could fault, or race with another
//! thread. So a store that only some iterations do stays in an `if` of its own. A load is done by every lane, so
//! the memory on both sides of it must be accessed on every path.

use gantry_ir::{Access, BinaryOp, Builder, For, Op, OpKind, Pure, Region, Type, UnaryOp, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Refusal;
use crate::optimize::alias::{Objects, Reference};
use crate::optimize::effects::{is_loop, is_speculatable};

/// Keeps the analyses that compare pairs of ops cheap.
const LONGEST_BODY: usize = 400;

/// The body as a row of pure ops, loads, stores, conditional stores, and inner loops whose bodies are such rows.
/// Its values keep their identities. It is right only while the conditions that come with it hold.
pub(super) fn flatten(counted: &For, values: &mut Values, objects: &Objects) -> Result<(Region, Vec<Value>), Refusal> {
    let is_nest = counted.body.contains(&mut is_loop);
    if is_nest && counted.simd.is_none() {
        return Err("it contains another loop");
    }
    if counted.body.contains(&mut |op| matches!(op.kind, OpKind::Call { .. })) {
        return Err("it calls a function");
    }
    let (computed, same, assumed) = Default::default();
    let guards = if is_nest { counted.body.captures(values) } else { Vec::new() };
    let mut flattener = Flattener { b: Builder::new(values), objects, computed, same, length: 0, guards, assumed };
    Ok((flattener.body(&counted.body)?, flattener.assumed))
}

/// A load or a store in a flat body, and the condition under which it is done.
pub(super) fn as_access(op: &Op) -> Option<(&Op, Option<Value>)> {
    match &op.kind {
        OpKind::Load { .. } | OpKind::Store { .. } => Some((op, None)),
        OpKind::If { condition, then, .. } => Some((&then.ops[0], Some(*condition))),
        _ => None,
    }
}

struct Flattener<'a> {
    b: Builder<'a>,
    objects: &'a Objects,
    /// Two ways often compute the same address, each for itself. They must come to share one value.
    computed: FxHashMap<(Pure, Type), Value>,
    same: FxHashMap<Value, Value>,
    length: usize,
    /// In a nest, the conditions from before the loop. They mostly say that an inner loop runs at all.
    guards: Vec<Value>,
    assumed: Vec<Value>,
}

/// Addresses, each with the number of bytes that are accessed there.
type Accesses = FxHashSet<(Value, u64)>;

impl Flattener<'_> {
    fn body(&mut self, body: &Region) -> Result<Region, Refusal> {
        let (ops, certain) = self.apart(body)?;
        let is_uncertain = |op: &Op| matches!(op.kind, OpKind::Load { .. }) && !self.is_covered(op, &certain);
        if ops.iter().any(is_uncertain) {
            return Err("it reads memory only under a condition");
        }
        let stores = ops.iter().filter(|op| matches!(op.kind, OpKind::Store { .. }));
        let written: Accesses = stores.map(|op| self.extent(op)).collect();
        self.b.open();
        for op in ops {
            match as_access(&op) {
                Some((store, Some(condition))) if self.may_rewrite(store, &written, &certain) => {
                    self.blend(store, condition)
                }
                _ => self.b.push(op),
            }
        }
        let yields: Vec<_> = body.yields.iter().map(|&value| self.resolve(value)).collect();
        Ok(self.b.close(&body.parameters, &yields))
    }

    /// The flat ops of a region, and what every path through it accesses.
    fn apart(&mut self, region: &Region) -> Result<(Vec<Op>, Accesses), Refusal> {
        let mut certain = Accesses::default();
        self.b.open();
        region.ops.iter().try_for_each(|op| self.op(op, &mut certain))?;
        Ok((self.b.close(&[], &[]).ops, certain))
    }

    fn op(&mut self, op: &Op, certain: &mut Accesses) -> Result<(), Refusal> {
        self.length += 1;
        match &op.kind {
            _ if self.length > LONGEST_BODY => return Err("its body is too long"),
            OpKind::If { condition, then, otherwise }
                if otherwise.ops.is_empty() && self.guards.contains(condition) =>
            {
                self.assumed.push(*condition);
                then.ops.iter().try_for_each(|op| self.op(op, certain))?;
                for (&result, &value) in op.results.iter().zip(&then.yields) {
                    self.same.insert(result, self.resolve(value));
                }
            }
            OpKind::If { condition, then, otherwise } => certain.extend(self.branch(op, *condition, then, otherwise)?),
            OpKind::Pure(_) if !is_speculatable(op, self.b.values) => return Err("it divides integers by a variable"),
            OpKind::Load { access, .. } | OpKind::Store { access, .. } if access.volatile => {
                return Err("it accesses a volatile object");
            }
            OpKind::Pure(_) | OpKind::Load { .. } | OpKind::Store { .. } => certain.extend(self.plain(op.clone())),
            OpKind::For(inner) => self.inner_loop(op, inner)?,
            OpKind::Loop { .. } => return Err("it contains a loop whose trip count is not known"),
            OpKind::Variable { .. } => return Err("it has a variable that must stay in memory"),
            OpKind::Jump { .. } | OpKind::Return(_) | OpKind::Trap => return Err("it may end early"),
            OpKind::Switch { .. } | OpKind::Block { .. } | OpKind::Label(_) => {
                return Err("its branches are too tangled");
            }
            _ => return Err("it has an operation with no vector form"),
        }
        Ok(())
    }

    fn plain(&mut self, mut op: Op) -> Option<(Value, u64)> {
        op.operands_mut(|value| *value = self.resolve(*value));
        let OpKind::Pure(pure) = op.kind else {
            let extent = self.extent(&op);
            self.b.push(op);
            return Some(extent);
        };
        let first = *self.computed.entry((pure, self.b.ty(op.result()))).or_insert(op.result());
        if first == op.result() {
            self.b.push(op);
        } else {
            self.same.insert(op.result(), first);
        }
        None
    }

    fn inner_loop(&mut self, op: &Op, inner: &For) -> Result<(), Refusal> {
        let outside = self.computed.clone();
        let body = self.body(&inner.body)?;
        self.computed = outside;
        let kind = OpKind::For(Box::new(For { body, carried: inner.carried.clone(), ..*inner }));
        let mut flat = Op { kind, results: op.results.clone(), span: op.span };
        flat.operands_mut(|value| *value = self.resolve(*value));
        self.b.push(flat);
        Ok(())
    }

    fn branch(&mut self, op: &Op, condition: Value, then: &Region, otherwise: &Region) -> Result<Accesses, Refusal> {
        if then.contains(&mut is_loop) || otherwise.contains(&mut is_loop) {
            return Err("it contains a loop under a condition");
        }
        let ((mut first, mut certain), (second, also_certain)) = (self.apart(then)?, self.apart(otherwise)?);
        certain.retain(|access| also_certain.contains(access));
        let mut twins = self.take_twins(&mut first, &second);
        let condition = self.resolve(condition);
        self.b.span = op.span;
        let opposite = self.b.unary(UnaryOp::Not, condition);
        first.into_iter().for_each(|op| self.push_under(condition, op));
        for (at, mut op) in second.into_iter().enumerate() {
            match (&mut op.kind, twins.remove(&at)) {
                (OpKind::Store { value, access, .. }, Some(OpKind::Store { value: twin, access: other, .. })) => {
                    *value = self.b.select(condition, twin, *value);
                    (access.typed, access.align) = (access.typed && other.typed, access.align.min(other.align));
                    self.b.push(op);
                }
                _ => self.push_under(opposite, op),
            }
        }
        for ((&result, &first), &second) in op.results.iter().zip(&then.yields).zip(&otherwise.yields) {
            let chosen = self.b.select(condition, self.resolve(first), self.resolve(second));
            self.same.insert(result, chosen);
        }
        Ok(certain)
    }

    /// Takes out the stores of the first way that can wait for a store of the second to the same place.
    /// They are found by the position of that store.
    fn take_twins(&self, first: &mut Vec<Op>, second: &[Op]) -> FxHashMap<usize, OpKind> {
        let (mut twins, mut end) = (FxHashMap::default(), second.len());
        let place = |op: &Op| match op.kind {
            OpKind::Store { address, value, .. } => Some((address, self.b.ty(value))),
            _ => None,
        };
        for at in (0..first.len()).rev().filter(|&at| place(&first[at]).is_some()).collect::<Vec<_>>() {
            let written = self.reference(&first[at]);
            let mut later = first[at + 1..].iter().filter_map(as_access);
            if !later.any(|(access, _)| self.objects.may_overlap(written, self.reference(access)))
                && let Some(twin) = second[..end].iter().rposition(|op| place(op) == place(&first[at]))
            {
                twins.insert(twin, first.remove(at).kind);
                end = twin;
            }
        }
        twins
    }

    fn push_under(&mut self, condition: Value, mut op: Op) {
        match &mut op.kind {
            OpKind::Store { .. } => return self.b.when(condition, |b| b.push(op)),
            OpKind::If { condition: inner, .. } => *inner = self.b.binary(BinaryOp::And, condition, *inner),
            _ => {}
        }
        self.b.push(op);
    }

    /// Whether the access lies between two that are certain, and so within the same object.
    fn is_covered(&self, op: &Op, certain: &Accesses) -> bool {
        let (address, bytes) = self.extent(op);
        let (base, offset) = self.objects.base_and_offset(address);
        let neighbours = || {
            certain.iter().filter_map(|&(other, size)| {
                let (other_base, other_offset) = self.objects.base_and_offset(other);
                (other_base == base).then_some((i128::from(other_offset.wrapping_sub(offset) as i64), size))
            })
        };
        neighbours().any(|(start, _)| start <= 0)
            && neighbours().any(|(start, size)| start + i128::from(size) >= bytes.into())
    }

    /// Whether no one could tell if the place were written with the value that it has.
    fn may_rewrite(&self, store: &Op, written: &Accesses, certain: &Accesses) -> bool {
        let extent = self.extent(store);
        written.contains(&extent) || (self.objects.is_private(extent.0) && self.is_covered(store, certain))
    }

    fn blend(&mut self, store: &Op, condition: Value) {
        let OpKind::Store { address, value, access } = store.kind else { unreachable!("only stores are conditional") };
        self.b.span = store.span;
        let access = Access { typed: false, ..access };
        let old = self.b.value(OpKind::Load { address, access }, self.b.ty(value));
        let value = self.b.select(condition, value, old);
        self.b.effect(OpKind::Store { address, value, access });
    }

    fn reference(&self, access: &Op) -> Reference {
        Reference::of(access, self.b.values).expect("a flat body has only plain accesses")
    }

    fn extent(&self, access: &Op) -> (Value, u64) {
        let Reference { address, bytes, .. } = self.reference(access);
        (address, bytes.expect("a value has a size"))
    }

    fn resolve(&self, value: Value) -> Value {
        self.same.get(&value).copied().unwrap_or(value)
    }
}
