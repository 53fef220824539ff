//! Which ops of a region with labels lie on every path to which others.
//!
//! The nodes are the region's own ops, and one more for its end. A jump counts as coming from the op that
//! holds it, however deep. Dominators come from the iteration of Cooper, Harvey and Kennedy.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{Op, OpKind, Region};

pub(super) struct Dominance {
    /// Each node's subtree in a preorder numbering of the dominator tree. `None` if nothing reaches the node.
    subtrees: Vec<Option<Range<usize>>>,
}

impl Dominance {
    pub(super) fn of(region: &Region) -> Dominance {
        let successors = successors(region);
        let order = reverse_postorder(&successors);
        let parents = immediate_dominators(&successors, &order);
        let mut sizes = vec![1; order.len()];
        (1..order.len()).rev().for_each(|rank| sizes[parents[rank]] += sizes[rank]);
        let mut subtrees = vec![None; successors.len()];
        let mut next_free = vec![0; order.len()];
        for (rank, &node) in order.iter().enumerate() {
            let start = next_free[parents[rank]];
            next_free[parents[rank]] += sizes[rank];
            next_free[rank] = start + 1;
            subtrees[node] = Some(start..start + sizes[rank]);
        }
        Dominance { subtrees }
    }

    pub(super) fn dominates(&self, definition: usize, user: usize) -> bool {
        match (&self.subtrees[definition], &self.subtrees[user]) {
            (_, None) => true,
            (None, _) => false,
            (Some(subtree), Some(user)) => subtree.contains(&user.start),
        }
    }
}

fn successors(region: &Region) -> Vec<Vec<usize>> {
    let labels: FxHashMap<_, _> = (region.ops.iter().enumerate())
        .filter_map(|(node, op)| if let OpKind::Label(label) = op.kind { Some((label, node)) } else { None })
        .collect();
    let mut successors = vec![Vec::new(); region.ops.len() + 1];
    for (node, op) in region.ops.iter().enumerate() {
        let mut add_jump = |op: &Op| {
            if let OpKind::Jump { target, .. } = &op.kind {
                successors[node].extend(labels.get(target));
            }
        };
        add_jump(op);
        op.regions().into_iter().for_each(|inner| inner.walk(&mut add_jump));
        if !op.leaves() {
            successors[node].push(node + 1);
        }
    }
    successors
}

fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut seen = vec![false; successors.len()];
    seen[0] = true;
    let (mut stack, mut order) = (vec![(0, successors[0].iter())], Vec::new());
    while let Some((node, rest)) = stack.last_mut() {
        match rest.find(|&&next| !std::mem::replace(&mut seen[next], true)) {
            Some(&next) => stack.push((next, successors[next].iter())),
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Nodes are named by their rank in `order`, so a dominator has a lower rank than what it dominates.
fn immediate_dominators(successors: &[Vec<usize>], order: &[usize]) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut ranks = vec![UNKNOWN; successors.len()];
    order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
    let mut parents = vec![UNKNOWN; order.len()];
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (from, &node) in order.iter().enumerate() {
            for to in successors[node].iter().map(|&next| ranks[next]) {
                let (mut left, mut right) = (from, if parents[to] == UNKNOWN { from } else { parents[to] });
                while left != right {
                    (left, right) = (parents[left.max(right)], left.min(right));
                }
                changed |= std::mem::replace(&mut parents[to], left) != left;
            }
        }
    }
    parents
}
