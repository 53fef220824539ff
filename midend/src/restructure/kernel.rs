//! Adds an innermost loop: the jammed copies of its statement, with memory kept in registers where that is safe.
//!
//! ~~~text
//! schedule                           code
//! for i by 2 { for k { unrolled i    if the tile is complete and the loop runs {
//!   y[i] += a[i][k] * x[k]             y0 = y[i], y1 = y[i + 1]
//! } }                                  for k { t = x[k], y0 += a[i][k] * t, y1 += a[i + 1][k] * t }
//!                                      y[i] = y0, y[i + 1] = y1
//!                                    }
//!                                    ... plain loops for what is left of the tile ...
//! ~~~
//!
//! A cell is an address that the loop reaches only under one name. It is loaded once and stored once in an
//! iteration, or before and after the whole loop if it does not move.

use gantry_ir::{Builder, Carried, CompareOp, For, OpKind, Simd, Type, Value, ValueList};

use super::bounds::Bounds;
use super::emit::{Emitter, Instance, Range};
use super::schedule::{Kind, Level, Node, routes};
use crate::dependence::polynomial::{Polynomial, keep_least};
use crate::dependence::{Access, Dependence};

/// For each unrolled loop, its counter and how far ahead of the tile's start one copy is.
type Ahead = Vec<(Value, i128)>;

/// An innermost loop, with the nodes from it down to its statement.
struct Kernel<'a> {
    level: Level,
    statement: usize,
    nodes: &'a [&'a Node],
}

struct Cell {
    base: Value,
    offset: Polynomial,
    ty: Type,
    access: gantry_ir::Access,
    is_fixed: bool,
    is_read_first: bool,
    may_reorder: bool,
    /// The copy and the access that store to it last.
    last_store: Option<(usize, usize)>,
    value: Option<Value>,
}

impl Emitter<'_> {
    /// `levels` has the innermost loop, and then those that are unrolled.
    pub(super) fn kernel(&mut self, b: &mut Builder, node: &Node, levels: &[Level], statement: usize) {
        let (level, unrolled) = (levels[0], &levels[1..]);
        let nodes = routes(std::slice::from_ref(node)).remove(0).1;
        let kernel = Kernel { level, statement, nodes: &nodes };
        let hull = self.range(b, &self.bounds(level.id, [statement; 2]));
        if unrolled.is_empty() {
            return self.innermost(b, &kernel, hull, &[Vec::new()]);
        }
        let (complete, starts_later) = self.complete_range(b, &kernel, unrolled);
        let (hull_end, end) = (b.add(hull.first, hull.count), b.add(complete.first, complete.count));
        let counter = Polynomial::from(self.facts.nest.loops[level.id].counter);
        if starts_later {
            let is_needed = b.compare(CompareOp::SLt, hull.first, complete.first);
            let limit = self.number(complete.first) - &counter + -1;
            self.remainder(b, &kernel, unrolled, is_needed, limit);
        }

        let mut copies = vec![Ahead::new()];
        for each in unrolled {
            let (counter, (start, size)) = (self.facts.nest.loops[each.id].counter, self.tile_start(each.id));
            self.arithmetic.bind(counter, start, self.above.len());
            let extend = |ahead: Ahead| (0..size).map(move |step| [&ahead[..], &[(counter, step.into())]].concat());
            copies = copies.into_iter().flat_map(extend).collect();
        }
        self.innermost(b, &kernel, complete, &copies);

        let is_needed = b.compare(CompareOp::SLt, end, hull_end);
        let limit = counter - &self.number(end);
        self.remainder(b, &kernel, unrolled, is_needed, limit);
    }

    /// The iterations of the innermost loop for which the whole tile is in the nest, and whether others may come first.
    fn complete_range(&mut self, b: &mut Builder, kernel: &Kernel, unrolled: &[Level]) -> (Range, bool) {
        let nest = &self.facts.nest;
        let counter = nest.loops[kernel.level.id].counter;
        let (mut worst_cases, mut conditions, mut starts_later) = (Vec::new(), Vec::new(), false);
        for constraint in self.constraints([kernel.statement; 2]) {
            let mut worst = constraint.clone();
            for each in unrolled {
                let (start, size) = self.tile_start(each.id);
                let ends = [Polynomial::from(start), Polynomial::from(start) + (i128::from(size) - 1)];
                worst =
                    worst.substitute(nest.loops[each.id].counter, |coefficient| &ends[usize::from(coefficient < 0)]);
            }
            starts_later |= worst != constraint && worst.coefficient(counter) > 0;
            if worst.mentions(counter) {
                worst_cases.push(worst);
            } else if worst != constraint {
                keep_least(&mut conditions, worst);
            }
        }
        let Range { first, count } = self.range(b, &Bounds::on(counter, &worst_cases));
        let (slack, zero) = (self.arithmetic.least(b, &conditions), b.i64(0));
        let is_complete = b.compare(CompareOp::SLe, zero, slack);
        (Range { first, count: b.select(is_complete, count, zero) }, starts_later)
    }

    /// Runs the part of the tile that meets a limit, one row at a time.
    fn remainder(&mut self, b: &mut Builder, kernel: &Kernel, unrolled: &[Level], is_needed: Value, limit: Polynomial) {
        self.limits.push(limit);
        b.when(is_needed, |b| self.rows(b, kernel, unrolled));
        self.limits.pop();
    }

    fn rows(&mut self, b: &mut Builder, kernel: &Kernel, unrolled: &[Level]) {
        match unrolled {
            [outer, rest @ ..] => {
                let level = Level::new(outer.id, Kind::Points);
                self.plain_loop(b, level, [kernel.statement; 2], |this, b| this.rows(b, kernel, rest));
            }
            [] => {
                let range = self.range(b, &self.bounds(kernel.level.id, [kernel.statement; 2]));
                self.innermost(b, kernel, range, &[Vec::new()]);
            }
        }
    }

    fn innermost(&mut self, b: &mut Builder, kernel: &Kernel, range: Range, copies: &[Ahead]) {
        let (facts, above) = (self.facts, self.above.clone());
        let source = &facts.nest.loops[kernel.level.id];
        let dependences: Vec<_> = facts.within([kernel.statement; 2], &above).collect();
        let (mut cells, cell_of) = self.cells(kernel, copies, &dependences);
        let is_in_register = |access: usize| {
            let cell = cell_of[0][access].map(|cell| &cells[cell]);
            cell.is_some_and(|cell| cell.is_fixed) || self.is_register(&facts.nest.accesses[access])
        };
        let is_independent =
            dependences.iter().all(|it| facts.direction(it, kernel.level.id).is_eq() || is_in_register(it.source));
        let is_as_written =
            copies.len() == 1 && facts.nest.statements[kernel.statement].loops.last() == Some(&kernel.level.id);
        let simd = if is_independent { Some(Simd::default()) } else { source.simd.filter(|_| is_as_written) };

        b.span = source.span;
        let runs = b.compare_with(CompareOp::Ne, range.count, 0);
        b.when(runs, |b| {
            let (carried, mut parameters) = self.load_fixed(b, &mut cells);
            parameters.insert(0, b.values.named(Type::I64, "index"));
            b.open();
            let counter = b.add(range.first, parameters[0]);
            self.within(kernel.level, counter, |this| {
                for (copy, ahead) in copies.iter().enumerate() {
                    this.declare(b, |owner| owner.is_some_and(|owner| kernel.owns(owner)));
                    this.statement(b, kernel.statement, ahead, &mut |this, b, instance, access| {
                        cell_of[copy][access]
                            .map(|cell| this.use_cell(b, instance, &mut cells[cell], (copy, access)))
                            .is_some()
                    });
                }
            });
            let written: Vec<_> = cells.iter().filter(|cell| cell.is_carried()).collect();
            let yields: ValueList = written.iter().filter_map(|cell| cell.value).collect();
            let results: ValueList = yields.iter().map(|&value| b.values.fresh(b.ty(value))).collect();
            let body = b.close(&parameters, &yields);
            b.span = source.span;
            b.define(OpKind::For(Box::new(For { trip_count: range.count, carried, simd, body })), &results);
            self.share_if_parallel(b, kernel.level, [kernel.statement; 2]);
            written.iter().zip(results).for_each(|(cell, value)| self.store(b, cell, value));
        });
    }

    /// Loads the cells that do not move. Gives what the loop carries, and the parameters for that.
    fn load_fixed(&self, b: &mut Builder, cells: &mut [Cell]) -> (Vec<Carried>, Vec<Value>) {
        let (mut carried, mut parameters) = (Vec::new(), Vec::new());
        for cell in cells.iter_mut().filter(|cell| cell.is_fixed) {
            let initial = if cell.is_read_first { self.load(b, cell) } else { b.constant(cell.ty, 0) };
            cell.value = Some(if cell.is_carried() { b.values.fresh(cell.ty) } else { initial });
            if cell.is_carried() {
                carried.push(Carried { initial, reduction: cell.may_reorder });
                parameters.extend(cell.value);
            }
        }
        (carried, parameters)
    }

    /// The cells, and for each copy the one that each access uses, if any.
    fn cells(
        &self,
        kernel: &Kernel,
        copies: &[Ahead],
        dependences: &[&Dependence],
    ) -> (Vec<Cell>, Vec<Vec<Option<usize>>>) {
        let nest = &self.facts.nest;
        let pairs =
            dependences.iter().map(|dependence| [dependence.source, dependence.sink].map(|id| &nest.accesses[id]));
        let mut excluded: Vec<_> =
            pairs.filter(|&[source, sink]| !are_in_step(source, sink)).map(|pair| pair[0].array).collect();
        let own = self.storage.iter().filter(|storage| storage.owner.is_some_and(|owner| kernel.owns(owner)));
        excluded.extend(own.map(|storage| storage.array));

        let (mut cells, mut cell_of) = (Vec::<Cell>::new(), vec![vec![None; nest.accesses.len()]; copies.len()]);
        for (copy, ahead) in copies.iter().enumerate() {
            for (id, each) in nest.accesses.iter().enumerate().filter(|(_, each)| each.statement == kernel.statement) {
                let Some((position, ty)) = each.position.zip(each.ty) else { continue };
                let (OpKind::Load { access, .. } | OpKind::Store { access, .. }) =
                    nest.statements[each.statement].ops[position].kind
                else {
                    unreachable!("only loads and stores have positions")
                };
                let is_eligible = !excluded.contains(&each.array) && !self.is_register(each);
                let Some((base, offset)) = is_eligible.then(|| self.place(each, ahead)).flatten() else { continue };
                let known = cells.iter().position(|cell| (cell.base, cell.ty) == (base, ty) && cell.offset == offset);
                let cell = known.unwrap_or_else(|| {
                    let is_fixed = !offset.mentions(nest.loops[kernel.level.id].counter);
                    let (is_read_first, may_reorder) =
                        (!each.is_store, nest.local(each).is_some_and(|local| local.reduction));
                    cells.push(Cell {
                        base,
                        offset,
                        ty,
                        access,
                        is_fixed,
                        is_read_first,
                        may_reorder,
                        last_store: None,
                        value: None,
                    });
                    cells.len() - 1
                });
                if each.is_store {
                    cells[cell].last_store = Some((copy, id));
                }
                cell_of[copy][id] = Some(cell);
            }
        }
        (cells, cell_of)
    }

    /// Whether the access is to a scalar that is not expanded, which `promote` will turn back into values.
    fn is_register(&self, access: &Access) -> bool {
        self.facts.nest.local(access).is_some_and(|local| local.is_scalar)
            && self.storage.iter().any(|storage| storage.array == access.array && storage.tiles.is_empty())
    }

    /// Does one load or store by way of its cell.
    fn use_cell(&self, b: &mut Builder, instance: &mut Instance, cell: &mut Cell, (copy, id): (usize, usize)) {
        let nest = &self.facts.nest;
        let op = &nest.statements[instance.statement].ops
            [nest.accesses[id].position.expect("a cell's access has a position")];
        if let OpKind::Store { value, .. } = op.kind {
            let value = self.operand(b, instance, value);
            cell.value = Some(value);
            if !cell.is_fixed && cell.last_store == Some((copy, id)) {
                self.store(b, cell, value);
            }
        } else {
            let value = cell.value.unwrap_or_else(|| self.load(b, cell));
            cell.value = Some(value);
            instance.copier.bind(op.result(), value);
        }
    }

    fn load(&self, b: &mut Builder, cell: &Cell) -> Value {
        let address = self.arithmetic.address(b, cell.base, &cell.offset);
        b.value(OpKind::Load { address, access: cell.access }, cell.ty)
    }

    fn store(&self, b: &mut Builder, cell: &Cell, value: Value) {
        let address = self.arithmetic.address(b, cell.base, &cell.offset);
        b.effect(OpKind::Store { address, value, access: cell.access });
    }
}

impl Kernel<'_> {
    fn owns(&self, node: &Node) -> bool {
        self.nodes.iter().any(|own| std::ptr::eq(*own, node))
    }
}

impl Cell {
    fn is_carried(&self) -> bool {
        self.is_fixed && self.last_store.is_some()
    }
}

/// Whether the two are a fixed number of elements apart, so that in one iteration they are plainly the same or not.
fn are_in_step(first: &Access, second: &Access) -> bool {
    let (Some(one), Some(other)) = (&first.subscripts, &second.subscripts) else { return false };
    first.position.is_some()
        && second.position.is_some()
        && (first.ty, one.field) == (second.ty, other.field)
        && one.dimensions.iter().zip(&other.dimensions).all(|(one, other)| one.is_parallel_to(other))
}
