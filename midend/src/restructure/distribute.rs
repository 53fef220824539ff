//! Distribution: gives the parts of a loop's body loops of their own, which makes nests perfect.
//!
//! ~~~text
//! before                         after
//! for j {                        for j { mean[j] = 0 }
//!   mean[j] = 0                  for j { for i { mean[j] += a[i][j] } }
//!   for i { mean[j] += a[i][j] }
//! }
//! ~~~
//!
//! All iterations of the first part then come before any of the second. So there can be no cut where something
//! below it, in one iteration, is needed above it in a later one.

use super::schedule::{Facts, Node};
use crate::dependence::Dependence;

/// Cuts a loop at this depth, and those within it, wherever that is allowed. `refused` is told what forbids a cut.
pub(super) fn distribute<'a>(
    facts: &'a Facts,
    node: &Node,
    depth: usize,
    refused: &mut impl FnMut(&'a Dependence),
) -> Vec<Node> {
    let Node::Loop(level, body) = node else { return vec![node.clone()] };
    let [first, last] = node.statements();
    let spanning = |part: &Node| {
        let cut = part.statements()[0];
        facts.dependences.iter().find(|dependence| {
            let [source, sink] = facts.ends(dependence);
            (first..cut).contains(&sink) && (cut..=last).contains(&source) && dependence.carrier() == Some(depth)
        })
    };
    let mut groups: Vec<Vec<Node>> = Vec::new();
    for child in body {
        let mut parts = distribute(facts, child, depth + 1, refused);
        // Cuts that do not go through this loop too are left for the search within it.
        if parts[1..].iter().any(|part| spanning(part).is_some()) {
            parts = vec![child.clone()];
        }
        for part in parts {
            match (spanning(&part), groups.last_mut()) {
                (Some(dependence), Some(group)) => {
                    refused(dependence);
                    group.push(part);
                }
                _ => groups.push(vec![part]),
            }
        }
    }
    groups.into_iter().map(|group| Node::Loop(*level, group)).collect()
}
