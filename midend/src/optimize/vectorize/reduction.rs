//! Recognises carried values that only gather terms, so that each lane can gather its own share.
//!
//! The values that are computed from a carried value form its chain. Every link must apply the same
//! operator to the chain and a term from outside it, or select between two links, and nothing else may
//! look at the chain: a lane's partial result is not what the program would have seen.

use gantry_ir::{BinaryOp, Builder, CompareOp, For, Op, OpKind, Pure, Value, Values};
use rustc_hash::FxHashMap;

use super::Refusal;

const DEPENDENT: Refusal = "each iteration needs a value from the one before";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reduction {
    Operator(BinaryOp),
    /// `x < least ? x : least` on floats, which is not `fmin` when there are NaNs.
    Least,
    Greatest,
}

impl Reduction {
    /// What each lane starts with. `None` if it is the initial value itself, since repeats do no harm.
    pub(super) fn identity(self, b: &mut Builder, like: Value) -> Option<Value> {
        let ty = b.ty(like);
        let bits = match self {
            Reduction::Operator(BinaryOp::Add | BinaryOp::Xor) => 0,
            Reduction::Operator(BinaryOp::Mul) => 1,
            // Adding -0.0 changes nothing, where adding 0.0 changes -0.0.
            Reduction::Operator(BinaryOp::FAdd) => 1 << (ty.bits() - 1),
            Reduction::Operator(BinaryOp::FMul) if ty.bits() == 32 => 1f32.to_bits().into(),
            Reduction::Operator(BinaryOp::FMul) => 1f64.to_bits(),
            _ => return None,
        };
        Some(b.constant(ty, bits))
    }

    /// Joins two partial results, scalars or vectors.
    pub(super) fn combine(self, b: &mut Builder, first: Value, second: Value) -> Value {
        let second_wins = match self {
            Reduction::Operator(operator) => return b.binary(operator, first, second),
            Reduction::Least => b.compare(CompareOp::FLt, second, first),
            Reduction::Greatest => b.compare(CompareOp::FLt, first, second),
        };
        b.select(second_wins, second, first)
    }
}

/// One entry for each carried value, which is `None` if the body never reads it.
pub(super) fn classify(
    counted: &For,
    ops: &[Op],
    next: &[Value],
    values: &Values,
) -> Result<Vec<Option<Reduction>>, Refusal> {
    let links = counted.body.parameters[1..].iter().copied().zip(0..).collect();
    let mut chains = Chains { links, tests: FxHashMap::default(), reductions: vec![None; next.len()] };
    ops.iter().try_for_each(|op| chains.follow(op).ok_or(DEPENDENT))?;
    for (at, (&next, carried)) in next.iter().zip(&counted.carried).enumerate() {
        let is_read = chains.reductions[at].is_some();
        if chains.links.get(&next) != is_read.then_some(&at) || chains.tests.contains_key(&next) {
            return Err(DEPENDENT);
        }
        if is_read && values.ty(next).is_float() && !carried.reduction {
            return Err("it would reorder floating-point arithmetic, which takes a `reduction` clause");
        }
    }
    Ok(chains.reductions)
}

struct Chains {
    /// The carried value whose chain each link is in.
    links: FxHashMap<Value, usize>,
    /// The comparisons of a link with a term, as `(less, greater)`. Only a choice between the two may use one.
    tests: FxHashMap<Value, (Value, Value)>,
    reductions: Vec<Option<Reduction>>,
}

impl Chains {
    /// `None` if the op misuses a chain.
    fn follow(&mut self, op: &Op) -> Option<()> {
        let mut used = 0;
        op.uses(&mut |value| used += usize::from(self.links.contains_key(value) || self.tests.contains_key(value)));
        let chain_of = |value: Value| self.links.get(&value).copied();
        let (chain, reduction) = match (used, &op.kind) {
            (0, _) => return Some(()),
            (1, &OpKind::Pure(Pure::Binary(operator, left, right))) => {
                let is_subtraction = matches!(operator, BinaryOp::Sub | BinaryOp::SSub | BinaryOp::FSub);
                (chain_of(left).or(chain_of(right).filter(|_| !is_subtraction))?, Some(family(operator)?))
            }
            (1, &OpKind::Pure(Pure::Compare(CompareOp::FLt | CompareOp::FLe, less, greater))) => {
                self.tests.insert(op.result(), (less, greater));
                return Some(());
            }
            (2, &OpKind::Pure(Pure::Select { condition, then, otherwise })) => match self.tests.get(&condition) {
                Some(&test) if test == (then, otherwise) => {
                    (chain_of(then).or(chain_of(otherwise))?, Some(Reduction::Least))
                }
                Some(&test) if test == (otherwise, then) => {
                    (chain_of(then).or(chain_of(otherwise))?, Some(Reduction::Greatest))
                }
                _ => (chain_of(then).filter(|&chain| Some(chain) == chain_of(otherwise))?, None),
            },
            _ => return None,
        };
        self.links.insert(op.result(), chain);
        reduction.is_none_or(|reduction| *self.reductions[chain].get_or_insert(reduction) == reduction).then_some(())
    }
}

/// How partial results join, when each has gathered terms with this operator.
fn family(operator: BinaryOp) -> Option<Reduction> {
    use BinaryOp::*;
    Some(Reduction::Operator(match operator {
        Add | SAdd | Sub | SSub => Add,
        Mul | SMul => Mul,
        FAdd | FSub => FAdd,
        FMul | And | Or | Xor | SMin | SMax | UMin | UMax | FMin | FMax => operator,
        _ => return None,
    }))
}
