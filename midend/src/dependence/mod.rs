//! Dependence analysis: which iterations of a loop nest touch the same memory, and in which order.
//!
//! ~~~text
//! for (i = 1; i < n; i++)
//!   for (j = 0; j < m - 1; j++)          the store, then the load, with directions (<, >):
//!     a[i][j] = a[i - 1][j + 1];         i has grown in between, and j has shrunk
//! ~~~
//!
//! 1. `lift` turns a canonical loop into an [`AffineNest`]: loops with affine bounds, and the statements in them.
//! 2. `evaluate` writes bounds and addresses as polynomials.
//! 3. `accesses` lists the loads and stores, and groups them into arrays by their base pointers.
//! 4. `subscripts` splits each address into one affine subscript for each dimension.
//! 5. `directions` asks `solver` how the counters can compare where two accesses meet.
//!
//! What it finds holds under conditions that the nest lists: its [`Assumption`]s, and that the pairs of arrays in
//! `must_be_disjoint` are so. A user of the analysis either proves those or tests them at run time.

mod accesses;
mod directions;
mod evaluate;
mod lift;
pub(crate) mod polynomial;
mod solver;
mod subscripts;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use gantry_ir::{Op, Simd, Span, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use self::lift::{Surroundings, lift};
use self::polynomial::Polynomial;
use crate::context::Message;

/// Positions in [`AffineNest::loops`], outermost first.
pub(crate) type Path = SmallVec<[usize; 6]>;

/// Its polynomials are in the counters of its loops, and in parameters: integers that it does not change, as signed.
#[derive(Default)]
pub(crate) struct AffineNest {
    /// A loop comes after those around it, so the outermost is the first.
    pub loops: Vec<Loop>,
    /// In the order of the text, as the accesses are too.
    pub statements: Vec<Statement>,
    pub accesses: Vec<Access>,
    pub arrays: Vec<Array>,
    /// The ops of the nest that give the same value in every iteration.
    pub invariants: Vec<Invariant>,
    /// The ops that need only counters and invariants. They belong to no statement, since each can repeat them.
    pub formulas: FxHashMap<Value, Op>,
    /// The variables that hold the outermost loop's results when it ends.
    pub results: Vec<Value>,
    pub assumptions: Vec<Assumption>,
    pub must_be_disjoint: Vec<[usize; 2]>,
}

/// Its counter goes from `first` to `last` by one. The canonical loop's index is `counter - first`.
pub(crate) struct Loop {
    /// The index, which stands for the counter in polynomials.
    pub counter: Value,
    pub first: Polynomial,
    pub last: Polynomial,
    pub simd: Option<Simd>,
    pub span: Span,
}

/// The ops from one loop's start or end to the next. Values pass between statements only through memory.
#[derive(Default)]
pub(crate) struct Statement {
    pub loops: Path,
    pub ops: Vec<Op>,
}

pub(crate) struct Invariant {
    pub op: Op,
    /// For a load, the trip counts of the loops around it. If one is zero, it must not run.
    pub guards: Vec<Value>,
}

pub(crate) struct Access {
    pub statement: usize,
    /// Its place among the statement's ops, if it is a load or store that runs whenever the statement does.
    pub position: Option<usize>,
    /// The statement's loops, and then any within the statement.
    pub loops: Path,
    pub array: usize,
    pub is_store: bool,
    /// Absent for a copy of a struct.
    pub ty: Option<Type>,
    pub bytes: u64,
    /// The bytes from the array's base, if they are known.
    pub offset: Option<Polynomial>,
    /// Only the accesses of an array that is written have them, and either all do or none.
    pub subscripts: Option<Subscripts>,
    pub span: Span,
}

pub(crate) struct Subscripts {
    /// Innermost first.
    pub dimensions: Vec<Polynomial>,
    /// The bytes from the start of the element.
    pub field: u64,
}

/// The memory that a nest reaches from one pointer.
pub(crate) struct Array {
    pub base: Value,
    pub local: Option<Local>,
    pub is_written: bool,
    /// The nest does not change the base.
    pub is_fixed: bool,
}

/// A variable of which each iteration of some loops has its own.
#[derive(Clone)]
pub(crate) struct Local {
    pub scope: Path,
    pub size: u64,
    pub align: u32,
    pub reduction: bool,
    /// It stands for an SSA value, so nothing has its address.
    pub is_scalar: bool,
}

/// A polynomial that must not be negative in any iteration of some loops.
#[derive(PartialEq, Eq)]
pub(crate) struct Assumption {
    pub at_least_zero: Polynomial,
    pub loops: Path,
    /// C promises it, as it does that a subscript stays within a declared extent.
    pub is_promised: bool,
}

/// Two accesses that may touch the same bytes, the source first. At least one of them is a store.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Dependence {
    pub source: usize,
    pub sink: usize,
    /// For each loop around both statements, how the source's counter compares with the sink's.
    pub directions: SmallVec<[Ordering; 8]>,
}

/// Why a nest cannot be analysed or changed. Each `{}` in the text stands for the access at one of the places.
#[derive(Clone)]
pub(crate) struct Obstacle {
    pub text: String,
    pub accesses: Vec<Span>,
}

impl<Text: Into<String>> From<Text> for Obstacle {
    fn from(text: Text) -> Obstacle {
        Obstacle { text: text.into(), accesses: Vec::new() }
    }
}

impl Obstacle {
    pub(crate) fn message(&self, name: &'static str, heading: &str, span: Span, files: &[String]) -> Message {
        Message::new(name, format!("{heading}: {}", self.text), span, files).quoting(&self.accesses, files)
    }
}

pub(crate) const TOO_LARGE: &str = "it is too large to analyse";

impl Dependence {
    /// The depth of the outermost loop that is in another iteration at the sink.
    pub(crate) fn carrier(&self) -> Option<usize> {
        self.directions.iter().position(|direction| direction.is_ne())
    }

    /// Whether both ends are in one iteration of each of the first `depth` loops.
    pub(crate) fn is_within(&self, depth: usize) -> bool {
        self.carrier().is_none_or(|carrier| carrier >= depth)
    }
}

impl AffineNest {
    /// A polynomial in the parameters that is at most the given one in every iteration of the loops.
    /// No parameter that multiplies a counter may be negative.
    pub(crate) fn minimum(&self, polynomial: &Polynomial, loops: &[usize]) -> Polynomial {
        loops.iter().rev().map(|&id| &self.loops[id]).fold(
            polynomial.clone(),
            |least, Loop { counter, first, last, .. }| {
                if !least.mentions(*counter) {
                    return least;
                }
                least.substitute(*counter, |coefficient| if coefficient > 0 { first } else { last })
            },
        )
    }

    pub(crate) fn maximum(&self, polynomial: &Polynomial, loops: &[usize]) -> Polynomial {
        self.minimum(&polynomial.negated(), loops).negated()
    }

    /// At least the loop's trip count, in any iteration of the loops around it.
    pub(crate) fn most_trips(&self, id: usize) -> Polynomial {
        let Loop { first, last, .. } = &self.loops[id];
        self.maximum(&(last.clone() - first + 1), &(0..id).collect::<Path>())
    }

    pub(crate) fn is_counter(&self, value: Value) -> bool {
        self.loops.iter().any(|each| each.counter == value)
    }

    pub(crate) fn local(&self, access: &Access) -> Option<&Local> {
        self.arrays[access.array].local.as_ref()
    }

    /// Names the two ends of a dependence.
    pub(crate) fn explain(&self, dependence: &Dependence, values: &gantry_ir::Values) -> Obstacle {
        let source = &self.accesses[dependence.source];
        if self.local(source).is_some_and(|local| local.is_scalar) {
            let name = values.name(self.arrays[source.array].base).map_or("a value".into(), |name| format!("`{name}`"));
            return format!("{name} passes from one iteration to the next").into();
        }
        self.explain_pair([dependence.source, dependence.sink], ["may write", "may read"])
    }

    /// Names the source and the sink of a dependence that is sure to occur.
    pub(crate) fn explain_certain(&self, pair: [usize; 2]) -> Obstacle {
        self.explain_pair(pair, ["writes", "reads"])
    }

    fn explain_pair(&self, pair: [usize; 2], [writes, reads]: [&str; 2]) -> Obstacle {
        let [source, sink] = pair.map(|id| &self.accesses[id]);
        let (first, second) =
            (if source.is_store { writes } else { reads }, if sink.is_store { "overwrites" } else { "reads" });
        Obstacle {
            text: format!("{{}} {first} what {{}} {second} in a later iteration"),
            accesses: vec![source.span, sink.span],
        }
    }

    /// Names two accesses of two arrays that may overlap.
    pub(crate) fn explain_overlap(&self, arrays: [usize; 2]) -> Obstacle {
        let telling = |array| {
            let accesses = self.accesses.iter().rev().filter(|access| access.array == array);
            accesses.max_by_key(|access| (access.offset.is_none(), access.is_store)).map(|access| access.span)
        };
        Obstacle { text: "{} and {} may overlap".into(), accesses: arrays.into_iter().filter_map(telling).collect() }
    }
}
