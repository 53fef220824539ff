//! If-conversion: lanes cannot branch apart, so all take both ways and then select.
//!
//! ~~~text
//! before                                            after
//! if %c { store %p, %a } else { store %p, %b }      %0 = select %c, %a, %b
//!                                                   store %p, %0
//! ~~~
//!
//! No lane may touch memory that its iteration would have left alone. That could fault, or race with
//! another thread. So every address must be accessed on every path, and a store be matched on the other way.

use gantry_ir::{Builder, Op, OpKind, Pure, Region, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Refusal;
use crate::optimize::effects::{is_loop, is_speculatable};

/// Keeps the analyses that compare pairs of ops cheap.
const LONGEST_BODY: usize = 300;

/// The body as a row of pure ops, loads and stores, and what it yields. Its values keep their identities.
pub(super) fn flatten(body: &Region, values: &mut Values) -> Result<(Vec<Op>, Vec<Value>), Refusal> {
    if body.contains(&mut is_loop) {
        return Err("it contains another loop");
    }
    if body.contains(&mut |op| matches!(op.kind, OpKind::Call { .. })) {
        return Err("it calls a function");
    }
    let mut flattener =
        Flattener { b: Builder::new(values), computed: FxHashMap::default(), same: FxHashMap::default() };
    let certain = flattener.region(body)?;
    let b = &flattener.b;
    let is_uncertain =
        |op: &Op| matches!(op.kind, OpKind::Load { address, .. } if !certain.contains(&(address, b.ty(op.result()))));
    if b.ops.iter().any(is_uncertain) {
        return Err("it reads memory only under a condition");
    }
    let next = body.yields.iter().map(|&value| flattener.resolve(value)).collect();
    Ok((flattener.b.ops, next))
}

struct Flattener<'a> {
    b: Builder<'a>,
    /// Two ways often compute the same address, each for itself. They must come to share one value.
    computed: FxHashMap<(Pure, Type), Value>,
    same: FxHashMap<Value, Value>,
}

type Accesses = FxHashSet<(Value, Type)>;

impl Flattener<'_> {
    /// Returns what every path through the region accesses.
    fn region(&mut self, region: &Region) -> Result<Accesses, Refusal> {
        let mut certain = Accesses::default();
        for op in &region.ops {
            if self.b.ops.len() > LONGEST_BODY {
                return Err("its body is too long");
            }
            match &op.kind {
                OpKind::If { condition, then, otherwise } => {
                    certain.extend(self.branch(op, *condition, then, otherwise)?)
                }
                OpKind::Pure(_) if !is_speculatable(op, self.b.values) => return Err("it divides integers"),
                OpKind::Load { access, .. } | OpKind::Store { access, .. } if access.volatile => {
                    return Err("it accesses a volatile object");
                }
                OpKind::Pure(_) | OpKind::Load { .. } | OpKind::Store { .. } => certain.extend(self.plain(op.clone())),
                OpKind::Variable { .. } => return Err("it has a variable that must stay in memory"),
                OpKind::Jump { .. } | OpKind::Return(_) | OpKind::Trap => return Err("it may end early"),
                OpKind::Switch { .. } | OpKind::Block { .. } | OpKind::Label(_) => {
                    return Err("its branches are too tangled");
                }
                _ => return Err("it has an operation with no vector form"),
            }
        }
        Ok(certain)
    }

    fn plain(&mut self, mut op: Op) -> Option<(Value, Type)> {
        op.operands_mut(|value| *value = self.resolve(*value));
        let accessed = match op.kind {
            OpKind::Load { address, .. } => Some((address, self.b.ty(op.result()))),
            OpKind::Store { address, value, .. } => Some((address, self.b.ty(value))),
            _ => None,
        };
        if let OpKind::Pure(pure) = op.kind {
            let first = *self.computed.entry((pure, self.b.ty(op.result()))).or_insert(op.result());
            if first != op.result() {
                self.same.insert(op.result(), first);
                return None;
            }
        }
        self.b.push(op);
        accessed
    }

    fn branch(&mut self, op: &Op, condition: Value, then: &Region, otherwise: &Region) -> Result<Accesses, Refusal> {
        let (mut certain, first_store) = self.way(then)?;
        let (also_certain, second_store) = self.way(otherwise)?;
        certain.retain(|access| also_certain.contains(access));
        let condition = self.resolve(condition);
        self.b.span = op.span;
        for ((&result, &first), &second) in op.results.iter().zip(&then.yields).zip(&otherwise.yields) {
            let chosen = self.b.select(condition, self.resolve(first), self.resolve(second));
            self.same.insert(result, chosen);
        }
        match (first_store, second_store) {
            (None, None) => {}
            (
                Some(OpKind::Store { address, value, access }),
                Some(OpKind::Store { address: other, value: second, .. }),
            ) if address == other && self.b.ty(value) == self.b.ty(second) => {
                let value = self.b.select(condition, value, second);
                self.b.effect(OpKind::Store { address, value, access });
            }
            _ => return Err(CONDITIONAL_STORE),
        }
        Ok(certain)
    }

    /// Flattens one way of a branch, but holds back its store, which must be its last access.
    fn way(&mut self, region: &Region) -> Result<(Accesses, Option<OpKind>), Refusal> {
        let start = self.b.ops.len();
        let certain = self.region(region)?;
        let Some(at) = self.b.ops[start..].iter().position(|op| matches!(op.kind, OpKind::Store { .. })) else {
            return Ok((certain, None));
        };
        let store = self.b.ops.remove(start + at);
        let is_last = self.b.ops[start + at..].iter().all(|op| matches!(op.kind, OpKind::Pure(_)));
        if is_last { Ok((certain, Some(store.kind))) } else { Err(CONDITIONAL_STORE) }
    }

    fn resolve(&self, value: Value) -> Value {
        self.same.get(&value).copied().unwrap_or(value)
    }
}

const CONDITIONAL_STORE: Refusal = "it writes memory only under a condition";
