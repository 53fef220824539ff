//! Finds the dependences of a nest, with their directions.
//!
//! For two accesses it sets up one system: each lies within its loops' bounds, with counters of its own, and their
//! subscripts are equal. Then it tries `<`, `=` and `>` between the two counters of each loop, from the outside in,
//! and gives up a branch as soon as the system has no solution. Often the equations alone fix the difference.

use std::cmp::Ordering;

use gantry_ir::Values;
use smallvec::SmallVec;

use super::polynomial::{Factors, Polynomial};
use super::solver::{Answer, Row, System, WIDTH};
use super::{Access, AffineNest, Assumption, Dependence, Obstacle, TOO_LARGE};

/// The work budget: how many systems may be solved for one nest.
const MOST_SYSTEMS: u32 = 3000;
/// A proof must do with this many iterations of a loop whose trip count is not known.
const FEW_TRIPS: i128 = 16;

impl AffineNest {
    /// Every dependence that there may be, and on the common cases no other.
    pub(crate) fn dependences(&self) -> Result<Vec<Dependence>, Obstacle> {
        let mut search = Search { budget: MOST_SYSTEMS, found: Vec::new(), pair: [0; 2], directions: SmallVec::new() };
        for (second, later) in self.accesses.iter().enumerate() {
            for (first, earlier) in self.accesses[..=second].iter().enumerate() {
                if may_conflict(earlier, later) {
                    search.pair = [first, second];
                    search.refine(self.meeting(earlier, later).system).ok_or(TOO_LARGE)?;
                }
            }
        }
        Ok(search.found)
    }

    /// A dependence between two iterations of the outermost loop that is sure to occur, once the loops make a few trips.
    /// `is_wanted` is given the source and the sink. They are at most `farthest` iterations apart.
    pub(crate) fn certain_dependence(
        &self,
        farthest: Option<u32>,
        is_wanted: impl Fn(usize, usize) -> bool,
    ) -> Option<[usize; 2]> {
        let is_certain = |access: &Access| access.position.is_some() && !access.loops.is_empty();
        let certain = || (0..self.accesses.len()).filter(|&id| is_certain(&self.accesses[id]));
        let pairs = certain().flat_map(|source| certain().map(move |sink| [source, sink]));
        let candidates = pairs.filter(|&[source, sink]| may_conflict(&self.accesses[source], &self.accesses[sink]));
        let mut proved = candidates
            .filter(|&[source, sink]| is_wanted(source, sink))
            .take(MOST_SYSTEMS as usize)
            .filter(|&[source, sink]| self.must_meet(&self.accesses[source], &self.accesses[sink], farthest));
        // A value that flows from one iteration to another is the clearest thing to report.
        let first = proved.next()?;
        let flows = |&[source, sink]: &[usize; 2]| self.accesses[source].is_store && !self.accesses[sink].is_store;
        std::iter::once(first).chain(proved).find(flows).or(Some(first))
    }

    fn must_meet(&self, source: &Access, sink: &Access, farthest: Option<u32>) -> bool {
        let (Some(first), Some(second)) = (&source.subscripts, &sink.subscripts) else { return false };
        // What rests on the value of a parameter is not certain.
        let mut differences =
            first.dimensions.iter().zip(&second.dimensions).map(|(first, second)| first.clone() - second);
        if !differences.all(|difference| difference.values().all(|value| self.is_counter(value))) {
            return false;
        }
        let mut problem = Problem::new(self);
        for (side, access) in [source, sink].into_iter().enumerate() {
            for &id in access.loops.iter().filter(|&&id| self.most_trips(id).as_constant().is_none()) {
                problem.require(&(self.loops[id].first.clone() - &self.loops[id].counter.into() + FEW_TRIPS), side);
            }
        }
        // Where an assumption fails, the addresses are not what the polynomials say.
        for assumption in self.assumptions.iter().filter(|assumption| assumption.at_least_zero.is_affine()) {
            for (side, access) in [source, sink].into_iter().enumerate() {
                if access.loops.starts_with(&assumption.loops) {
                    problem.require(&assumption.at_least_zero, side);
                }
            }
        }
        let mut system = problem.meet(source, sink).system;
        let distance = system.watched[0];
        system.require(stepped(distance, 1, -1));
        if let Some(farthest) = farthest {
            system.require(stepped(distance, -1, farthest.into()));
        }
        system.solve() == Answer::Yes
    }

    /// Whether the assumption follows from the bounds of its loops and the types of the parameters.
    pub(crate) fn proves(&self, assumption: &Assumption, values: &Values) -> bool {
        let mut problem = Problem::new(self);
        problem.bound(&assumption.loops, 0);
        problem.require(&(assumption.at_least_zero.negated() + -1), 0);
        let unknowns: Vec<_> = problem.unknowns.iter().flat_map(|unknown| unknown.0.clone()).collect();
        for value in unknowns.into_iter().filter(|&value| values.ty(value).bits() < 64) {
            let half = 1 << (values.ty(value).bits() - 1);
            let is_unsigned = self.assumptions.iter().any(|it| it.is_promised && it.at_least_zero == value.into());
            let end = if is_unsigned { 2 * half } else { half };
            problem.require(&(Polynomial::from(value) + half), 0);
            problem.require(&(Polynomial::from(end - 1) - &value.into()), 0);
        }
        problem.system.solve() == Answer::No
    }

    fn meeting(&self, first: &Access, second: &Access) -> Problem<'_> {
        Problem::new(self).meet(first, second)
    }
}

fn may_conflict(first: &Access, second: &Access) -> bool {
    let fields_overlap = || match (&first.subscripts, &second.subscripts) {
        (Some(one), Some(other)) => one.field < other.field + second.bytes && other.field < one.field + first.bytes,
        _ => true,
    };
    first.array == second.array && (first.is_store || second.is_store) && fields_overlap()
}

/// `sign * row + constant`
fn stepped(row: Row, sign: i64, constant: i64) -> Row {
    let mut row = row.map(|number| sign * number);
    row[0] += constant;
    row
}

/// A system whose unknowns are the parameters, and the counters of two sides.
struct Problem<'a> {
    nest: &'a AffineNest,
    unknowns: Vec<(Factors, usize)>,
    system: System,
}

impl<'a> Problem<'a> {
    fn new(nest: &'a AffineNest) -> Self {
        Problem { nest, unknowns: Vec::new(), system: System::default() }
    }

    /// Requires that the two touch one element. The system then watches how far each common counter has moved.
    fn meet(mut self, first: &Access, second: &Access) -> Self {
        let [first_loops, second_loops] = [first, second].map(|access| &self.nest.statements[access.statement].loops);
        for (&id, _) in first_loops.iter().zip(second_loops).take_while(|(first, second)| first == second) {
            let counter = self.nest.loops[id].counter.into();
            let distance = self.difference(&counter, &counter).expect("the counters are the first unknowns");
            self.system.watched.push(distance);
        }
        self.bound(&first.loops, 0);
        self.bound(&second.loops, 1);
        let private_to = self.nest.local(first).map_or(0, |local| local.scope.len());
        let mut equations: Vec<Row> = self.system.watched.iter().take(private_to).copied().collect();
        if let (Some(one), Some(other)) = (&first.subscripts, &second.subscripts) {
            for (one, other) in one.dimensions.iter().zip(&other.dimensions) {
                match self.difference(one, other) {
                    Some(equation) => equations.push(equation),
                    None => self.system.relax(),
                }
            }
        }
        self.system.equate(equations);
        self
    }

    fn bound(&mut self, loops: &[usize], side: usize) {
        for each in loops.iter().map(|&id| &self.nest.loops[id]) {
            let counter = Polynomial::from(each.counter);
            self.require(&(each.last.clone() - &counter), side);
            self.require(&(counter - &each.first), side);
        }
    }

    fn require(&mut self, at_least_zero: &Polynomial, side: usize) {
        match self.add([0; WIDTH], at_least_zero, side, 1) {
            Some(row) => self.system.require(row),
            None => self.system.relax(),
        }
    }

    /// The second side's polynomial less the first side's.
    fn difference(&mut self, first: &Polynomial, second: &Polynomial) -> Option<Row> {
        let row = self.add([0; WIDTH], first, 0, -1)?;
        self.add(row, second, 1, 1)
    }

    fn add(&mut self, mut row: Row, polynomial: &Polynomial, side: usize, sign: i64) -> Option<Row> {
        let narrow = |number: i128| (number.abs() < 1 << 60).then_some(sign * number as i64);
        row[0] += narrow(polynomial.constant)?;
        for (factors, coefficient) in polynomial.terms() {
            let has_counter = factors.iter().any(|&value| self.nest.is_counter(value));
            match factors.len() {
                1 => {}
                _ if has_counter => return None,
                // A product of parameters is one more unknown, which forgets how it depends on them.
                _ => self.system.relax(),
            }
            let unknown = (factors.clone(), if has_counter { side } else { 0 });
            let column = self.unknowns.iter().position(|each| *each == unknown).unwrap_or_else(|| {
                self.unknowns.push(unknown);
                self.unknowns.len() - 1
            });
            *row.get_mut(1 + column)? += narrow(*coefficient)?;
        }
        Some(row)
    }
}

struct Search {
    budget: u32,
    found: Vec<Dependence>,
    /// The two accesses, in the order of the text, and the directions so far from the first to the second.
    pair: [usize; 2],
    directions: SmallVec<[Ordering; 8]>,
}

impl Search {
    /// Gives nothing once the budget is spent.
    fn refine(&mut self, system: System) -> Option<()> {
        self.budget = self.budget.checked_sub(1)?;
        if system.solve() == Answer::No {
            return Some(());
        }
        let mark = self.directions.len();
        let fixed = system.watched[mark..].iter().take_while(|distance| distance[1..] == [0; WIDTH - 1]);
        self.directions.extend(fixed.map(|distance| 0.cmp(&distance[0])));
        match system.watched.get(self.directions.len()) {
            None => self.record(),
            Some(&distance) => {
                for direction in [Ordering::Less, Ordering::Equal, Ordering::Greater] {
                    // An access and itself give each dependence twice, once from each end.
                    if direction.is_gt() && self.pair[0] == self.pair[1] && self.directions.iter().all(|it| it.is_eq())
                    {
                        continue;
                    }
                    let mut narrowed = system.clone();
                    match direction {
                        Ordering::Less => narrowed.require(stepped(distance, 1, -1)),
                        Ordering::Equal => narrowed.equate(vec![distance]),
                        Ordering::Greater => narrowed.require(stepped(distance, -1, -1)),
                    }
                    self.directions.push(direction);
                    self.refine(narrowed)?;
                    self.directions.pop();
                }
            }
        }
        self.directions.truncate(mark);
        Some(())
    }

    fn record(&mut self) {
        let ([first, second], directions) = (self.pair, self.directions.clone());
        self.found.extend(match directions.iter().find(|direction| direction.is_ne()) {
            None if first == second => None,
            None | Some(Ordering::Less) => Some(Dependence { source: first, sink: second, directions }),
            Some(_) => {
                let directions = directions.iter().map(|direction| direction.reverse()).collect();
                Some(Dependence { source: second, sink: first, directions })
            }
        });
    }
}
