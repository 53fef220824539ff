//! Turns a schedule into canonical loops.

use gantry_ir::{BinaryOp, Builder, Copier, OpKind, Type, Value, ValueList};
use rustc_hash::{FxHashMap, FxHashSet};

use super::arithmetic::Arithmetic;
use super::bounds::{Bounds, constraints};
use super::expand::{Storage, storage};
use super::parallel::Work;
use super::schedule::{Facts, Kind, Level, Node};
use crate::dependence::polynomial::Polynomial;
use crate::dependence::{Access, Path};
use crate::object::load_value;

/// Adds the new nest. Gives what stands for the old loop's results, which have these types.
pub(super) fn emit(
    b: &mut Builder,
    facts: &Facts,
    schedule: &[Node],
    arithmetic: Arithmetic,
    types: &[Type],
) -> ValueList {
    let nest = &facts.nest;
    let storage = storage(nest, schedule, 0).expect("the plan has placed the variables");
    let (above, tiles, limits, variables) = Default::default();
    let mut emitter = Emitter { facts, storage: &storage, arithmetic, above, tiles, limits, variables };
    emitter.declare(b, |owner| owner.is_none());
    schedule.iter().for_each(|node| emitter.node(b, node));
    nest.results.iter().zip(types).map(|(home, &ty)| load_value(b, ty, emitter.variables[home].0)).collect()
}

pub(super) struct Emitter<'a> {
    pub facts: &'a Facts,
    pub storage: &'a [Storage<'a>],
    pub arithmetic: Arithmetic,
    /// The open loops, and the start of the current tile for those that have one.
    pub above: Vec<Level>,
    pub tiles: Vec<(Level, Value)>,
    /// The constraints that there are besides the bounds of the source's loops.
    pub limits: Vec<Polynomial>,
    /// For each variable of the old nest, the new one and the offset of the current iteration's copy in that.
    pub variables: FxHashMap<Value, (Value, Polynomial)>,
}

/// The first value of a loop's counter, and how many it goes through.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub first: Value,
    pub count: Value,
}

/// One copy of a statement, while it is being added.
pub(super) struct Instance<'a> {
    pub statement: usize,
    /// How far ahead of the counters it is.
    pub ahead: &'a [(Value, i128)],
    pub copier: Copier<'static>,
    pub ready: FxHashSet<Value>,
}

impl Emitter<'_> {
    fn node(&mut self, b: &mut Builder, node: &Node) {
        let (level, body) = match node {
            &Node::Statement(statement) => return self.statement(b, statement, &[], &mut |_, _, _, _| false),
            Node::Loop(level, body) => (*level, body),
        };
        b.span = self.facts.nest.loops[level.id].span;
        if let Some((levels, statement)) = node.as_chain()
            && level.kind == Kind::Points
            && levels[1..].iter().all(|inner| inner.kind == Kind::Unrolled)
        {
            return self.kernel(b, node, &levels, statement);
        }
        self.plain_loop(b, level, node.statements(), |this, b| {
            this.declare(b, |owner| owner.is_some_and(|owner| std::ptr::eq(owner, node)));
            body.iter().for_each(|inner| this.node(b, inner));
        });
    }

    pub(super) fn plain_loop(
        &mut self,
        b: &mut Builder,
        level: Level,
        statements: [usize; 2],
        body: impl FnOnce(&mut Self, &mut Builder),
    ) {
        let Range { first, count } = self.range(b, &self.bounds(level.id, statements));
        let (step, span) = (u64::from(level.tile_size().unwrap_or(1)), b.span);
        let size = b.i64(step);
        let trip_count = if step == 1 { count } else { b.div_ceil(count, size) };
        b.for_each(if step == 1 { "index" } else { "tile" }, trip_count, |b, index| {
            let distance = b.mul(index, size);
            let value = b.add(first, distance);
            self.within(level, value, |this| body(this, b));
            b.span = span;
        });
        self.share_if_parallel(b, level, statements);
    }

    /// Runs `body` with the loop open, and its counter or the start of its tile at `value`.
    pub(super) fn within<T>(&mut self, level: Level, value: Value, body: impl FnOnce(&mut Self) -> T) -> T {
        let (counter, marks) = (self.facts.nest.loops[level.id].counter, (self.tiles.len(), self.limits.len()));
        self.above.push(level);
        match level.tile_size() {
            None => self.arithmetic.bind(counter, value, self.above.len()),
            Some(size) => {
                let offset = Polynomial::from(counter) - &self.number(value);
                self.limits.extend([offset.negated() + (i128::from(size) - 1), offset]);
                self.tiles.push((level, value));
            }
        }
        let result = body(self);
        self.above.pop();
        self.tiles.truncate(marks.0);
        self.limits.truncate(marks.1);
        result
    }

    /// A value of the new code as a polynomial.
    pub(super) fn number(&mut self, value: Value) -> Polynomial {
        self.arithmetic.bind(value, value, self.above.len());
        value.into()
    }

    pub(super) fn share_if_parallel(&self, b: &mut Builder, level: Level, statements: [usize; 2]) {
        if level.is_parallel {
            Work::of(&self.facts.nest, statements, &self.above).share_last_loop(b, &self.arithmetic, level);
        }
    }

    /// The source's loops that are around all of these statements.
    fn common_loops(&self, [first, last]: [usize; 2]) -> Path {
        let [first, last] = [first, last].map(|statement| &self.facts.nest.statements[statement].loops);
        first.iter().zip(last).take_while(|(first, last)| first == last).map(|(&id, _)| id).collect()
    }

    pub(super) fn constraints(&self, statements: [usize; 2]) -> Vec<Polynomial> {
        [constraints(&self.facts.nest, &self.common_loops(statements)), self.limits.clone()].concat()
    }

    pub(super) fn bounds(&self, id: usize, statements: [usize; 2]) -> Bounds {
        let mut inner = self.common_loops(statements);
        inner.retain(|each| !self.above.iter().any(|level| level.id == *each && level.tile_size().is_none()));
        Bounds::of(&self.facts.nest, id, &inner, self.constraints(statements))
    }

    pub(super) fn range(&self, b: &mut Builder, Bounds { lower, upper }: &Bounds) -> Range {
        let first = self.arithmetic.greatest(b, lower);
        let count = if let [lower] = &lower[..] {
            self.arithmetic.least(b, &upper.iter().map(|upper| upper.clone() + lower + 1).collect::<Vec<_>>())
        } else {
            let last = self.arithmetic.least(b, upper);
            let distance = b.sub(last, first);
            b.binary_with(BinaryOp::Add, distance, 1)
        };
        Range { first, count: b.binary_with(BinaryOp::SMax, count, 0) }
    }

    /// Adds the variables whose owners pass the test.
    pub(super) fn declare(&mut self, b: &mut Builder, is_here: impl Fn(Option<&Node>) -> bool) {
        let nest = &self.facts.nest;
        for Storage { array, tiles, bytes, .. } in self.storage.iter().filter(|storage| is_here(storage.owner)) {
            let (old, local) =
                (nest.arrays[*array].base, nest.arrays[*array].local.as_ref().expect("only locals are placed"));
            let new = b.values.like(old);
            let reduction = local.reduction && tiles.is_empty();
            b.define(OpKind::Variable { size: *bytes, align: local.align, reduction }, &[new]);
            let (mut offset, mut stride) = (Polynomial::default(), i128::from(*bytes));
            for &(id, size) in tiles {
                stride /= i128::from(size);
                offset.add_term(&[nest.loops[id].counter], stride);
                offset.add_term(&[self.tile_start(id).0], -stride);
            }
            self.variables.insert(old, (new, offset));
        }
    }

    /// The start and the size of the innermost open tile of a loop.
    pub(super) fn tile_start(&self, id: usize) -> (Value, u32) {
        let tiles = self.tiles.iter().filter(|tile| tile.0.id == id);
        tiles.filter_map(|&(level, start)| Some((start, level.tile_size()?))).next_back().expect("the loop is tiled")
    }

    /// The base and the offset of an access in the new nest, if its offset is known.
    pub(super) fn place(&self, access: &Access, ahead: &[(Value, i128)]) -> Option<(Value, Polynomial)> {
        let (offset, base) = (access.offset.clone()?, self.facts.nest.arrays[access.array].base);
        Some(match self.variables.get(&base) {
            Some((variable, copy)) => (*variable, shifted(offset + copy, ahead)),
            None => (self.arithmetic.get(base), shifted(offset, ahead)),
        })
    }

    /// Adds a copy of a statement. `take_over` is offered each load and store, and tells whether it has dealt with it.
    pub(super) fn statement(
        &self,
        b: &mut Builder,
        statement: usize,
        ahead: &[(Value, i128)],
        take_over: &mut impl FnMut(&Self, &mut Builder, &mut Instance, usize) -> bool,
    ) {
        let nest = &self.facts.nest;
        let mut instance = Instance { statement, ahead, copier: Copier::new(), ready: FxHashSet::default() };
        let mut accesses =
            nest.accesses.iter().enumerate().filter(|(_, it)| it.statement == statement && it.position.is_some());
        for op in &nest.statements[statement].ops {
            b.span = op.span;
            if let OpKind::Load { address, .. } | OpKind::Store { address, .. } = op.kind {
                let (id, access) = accesses.next().expect("each load and store is listed");
                if take_over(self, b, &mut instance, id) {
                    continue;
                }
                // The old arithmetic may mention counters that cancel out, and could then not leave their loops.
                if let Some((base, offset)) = self.place(access, ahead)
                    && (nest.formulas.contains_key(&address) || self.variables.contains_key(&address))
                    && instance.ready.insert(address)
                {
                    instance.copier.bind(address, self.arithmetic.address(b, base, &offset));
                }
            }
            op.uses(&mut |&value| _ = self.operand(b, &mut instance, value));
            let mut copy = instance.copier.ops(b.values, std::slice::from_ref(op));
            b.ops.append(&mut copy);
        }
    }

    /// What stands for a value in a copy of a statement. It is computed here if it does not belong to the statement.
    pub(super) fn operand(&self, b: &mut Builder, instance: &mut Instance, old: Value) -> Value {
        let nest = &self.facts.nest;
        if instance.ready.insert(old) {
            let mut loops = nest.statements[instance.statement].loops.iter().map(|&id| &nest.loops[id]);
            if let Some(formula) = nest.formulas.get(&old) {
                formula.operands(|&value| _ = self.operand(b, instance, value));
                let mut copy = instance.copier.ops(b.values, std::slice::from_ref(formula));
                b.ops.append(&mut copy);
            } else if let Some(each) = loops.find(|each| each.counter == old) {
                let index = shifted(Polynomial::from(old) - &each.first, instance.ahead);
                instance.copier.bind(old, self.arithmetic.value(b, &index));
            } else if let Some((variable, copy)) = self.variables.get(&old) {
                let address = self.arithmetic.address(b, *variable, &shifted(copy.clone(), instance.ahead));
                instance.copier.bind(old, address);
            } else if self.arithmetic.get(old) != old {
                instance.copier.bind(old, self.arithmetic.get(old));
            }
        }
        instance.copier.value(b.values, old)
    }
}

fn shifted(polynomial: Polynomial, ahead: &[(Value, i128)]) -> Polynomial {
    ahead.iter().filter(|each| each.1 != 0).fold(polynomial, |polynomial, &(counter, distance)| {
        let later = Polynomial::from(counter) + distance;
        polynomial.substitute(counter, |_| &later)
    })
}
