//! Checks the analysis against brute force, on small generated nests whose every iteration can be listed.

use std::collections::BTreeSet;

use fastrand::Rng;
use gantry_ir::{BinaryOp, Builder, Function, Module, OpKind, Signature, SymbolKind, Type, Value, Values};

use super::{Dependence, Surroundings, lift};

/// The elements in a row. No generated subscript leaves it.
const ROW: i64 = 100;

/// A constant, and a coefficient for each counter around the place.
#[derive(Clone, Debug)]
struct Affine(i64, Vec<i64>);

#[derive(Debug)]
enum Item {
    Loop { first: Affine, end: Affine, body: Vec<Item> },
    Access { id: usize, is_store: bool, row: Affine, column: Affine },
}

/// One run of an access: its loops by their places in memory, each with its counter.
struct Event {
    id: usize,
    is_store: bool,
    element: i64,
    iteration: Vec<(*const Item, i64)>,
}

#[test]
fn unit_coefficients_are_analysed_exactly() {
    let (mut inexact, mut dependences) = (0, 0);
    for seed in 0..400 {
        let (expected, found) = both_ways(seed, 1);
        inexact += found.len() - expected.len();
        dependences += expected.len();
    }
    // Two subscripts such as `i + j` and `i - j` together amount to a coefficient of 2.
    assert!(dependences > 1000 && inexact * 200 < dependences, "{inexact} false among {dependences}");
}

#[test]
fn larger_coefficients_are_analysed_safely() {
    let dependences: usize = (0..400).map(|seed| both_ways(seed, 3).0.len()).sum();
    assert!(dependences > 500, "{dependences}");
}

/// The true dependences, and those that the analysis finds, which must include them.
fn both_ways(seed: u64, steepest: i64) -> (BTreeSet<Dependence>, BTreeSet<Dependence>) {
    let root = generate(&mut Rng::with_seed(seed), 0, steepest, &mut 0);
    let mut events = Vec::new();
    run(&root, &mut Vec::new(), &mut events);
    let mut expected = BTreeSet::new();
    for (at, sink) in events.iter().enumerate() {
        for source in events[..at].iter().filter(|it| it.element == sink.element && (it.is_store || sink.is_store)) {
            let common = source.iteration.iter().zip(&sink.iteration).take_while(|(first, second)| first.0 == second.0);
            let directions = common.map(|(first, second)| first.1.cmp(&second.1)).collect();
            expected.insert(Dependence { source: source.id, sink: sink.id, directions });
        }
    }

    let (mut module, mut values) = (Module::default(), Values::default());
    let array = values.fresh(Type::PTR);
    let mut b = Builder::new(&mut values);
    let mut body = b.region(|b| build(b, &root, array, &mut Vec::new()));
    body.parameters.push(array);
    let (symbol, signature) =
        (module.symbols.internal("nest", SymbolKind::Function), Signature::scalars([Type::PTR], None));
    let mut function = Function { symbol, signature, attributes: Vec::new(), values, body, span: Default::default() };
    let surroundings = Surroundings::of(&function, &module.symbols);
    let Some(OpKind::For(counted)) = function.body.ops.last().map(|op| &op.kind) else { panic!("the root is a loop") };
    let nest = lift(counted, function.span, &mut function.values, &surroundings).ok().unwrap();
    let found: BTreeSet<_> = nest.dependences().ok().unwrap().into_iter().collect();

    // The analysis answers only for a nest in which its assumptions hold.
    let holds = |it: &super::Assumption| nest.minimum(&it.at_least_zero, &it.loops).constant >= 0;
    if !nest.assumptions.iter().all(holds) {
        return Default::default();
    }
    assert!(found.is_superset(&expected), "seed {seed} misses {:?} in {root:#?}", expected.difference(&found));
    if let Some([source, sink]) = nest.certain_dependence(None, |_, _| true) {
        let is_it = |it: &Dependence| (it.source, it.sink, it.carrier()) == (source, sink, Some(0));
        assert!(expected.iter().any(is_it), "seed {seed} is sure of {source} and {sink} in {root:#?}");
    }
    (expected, found)
}

fn generate(rng: &mut Rng, depth: usize, steepest: i64, accesses: &mut usize) -> Item {
    let affine = |rng: &mut Rng, base: i64, steepest: i64| {
        let coefficients =
            (0..depth).map(|_| if rng.u8(..5) < 2 { rng.i64(-steepest..=steepest) } else { 0 }).collect();
        Affine(base + rng.i64(0..3), coefficients)
    };
    if depth == 3 || (depth > 0 && rng.bool()) {
        *accesses += 1;
        let (row, column) = (affine(rng, 0, steepest), affine(rng, ROW / 3, steepest));
        return Item::Access { id: *accesses - 1, is_store: rng.bool(), row, column };
    }
    let (first, end) = (affine(rng, 0, 1), affine(rng, 3, 1));
    let body = (0..rng.u8(1..=3)).map(|_| generate(rng, depth + 1, steepest, accesses)).collect();
    Item::Loop { first, end, body }
}

fn run(item: &Item, iteration: &mut Vec<(*const Item, i64)>, events: &mut Vec<Event>) {
    let evaluate = |Affine(constant, coefficients): &Affine| {
        constant
            + coefficients.iter().zip(&*iteration).map(|(coefficient, counter)| coefficient * counter.1).sum::<i64>()
    };
    match item {
        Item::Access { id, is_store, row, column } => {
            let element = evaluate(row) * ROW + evaluate(column);
            events.push(Event { id: *id, is_store: *is_store, element, iteration: iteration.clone() });
        }
        Item::Loop { first, end, body } => {
            for counter in evaluate(first)..evaluate(end) {
                iteration.push((item, counter));
                body.iter().for_each(|inner| run(inner, iteration, events));
                iteration.pop();
            }
        }
    }
}

fn build(b: &mut Builder, item: &Item, array: Value, counters: &mut Vec<Value>) {
    let evaluate = |b: &mut Builder, Affine(constant, coefficients): &Affine| {
        coefficients.iter().zip(&*counters).fold(b.i64(*constant as u64), |sum, (&coefficient, &counter)| {
            let term = b.binary_with(BinaryOp::Mul, counter, coefficient as u64);
            b.add(sum, term)
        })
    };
    match item {
        Item::Access { is_store, row, column, .. } => {
            let (row, column, [row_bytes, bytes]) =
                (evaluate(b, row), evaluate(b, column), [8 * ROW as u64, 8].map(|it| b.i64(it)));
            let start = b.element(array, row, row_bytes);
            let (address, zero) = (b.element(start, column, bytes), b.constant(Type::F64, 0));
            if *is_store { b.store(address, zero) } else { _ = b.load(Type::F64, address) }
        }
        Item::Loop { first, end, body } => {
            let (first, end) = (evaluate(b, first), evaluate(b, end));
            let distance = b.sub(end, first);
            let trips = b.binary_with(BinaryOp::SMax, distance, 0);
            b.for_each("index", trips, |b, index| {
                counters.push(b.value(OpKind::Pure(gantry_ir::Pure::Binary(BinaryOp::Add, first, index)), Type::I64));
                body.iter().for_each(|inner| build(b, inner, array, counters));
                counters.pop();
            });
        }
    }
}
