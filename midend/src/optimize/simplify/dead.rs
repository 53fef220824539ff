//! Drops the ops, results and carried values that nothing needs.
//!
//! ~~~text
//! before                                after
//! %r = for %i < %n (%count = 0) {       for %i < %n {
//!   call @work(%i)                        call @work(%i)
//!   %next = add %count, 1               }
//!   yield %next
//! }
//! ~~~
//!
//! Everything is dead until an op with an effect is found to need it. That also catches values that only
//! feed each other around a loop, which counting uses would keep.

use cranelift_entity::{EntityRef, SecondaryMap};
use gantry_ir::{Carried, Function, Label, Op, OpKind, Region, Value, ValueList};
use rustc_hash::FxHashMap;

use crate::optimize::effects::is_removable;

pub(super) fn remove(function: &mut Function) {
    let mut graph = Graph::default();
    graph.region(&function.body, Node::ROOT);
    Sweeper { live: graph.reachable(), ops: 0, exits: graph.exits }.region(&mut function.body);
}

/// A value, an op by its number in the order of the text, or the root.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Node(u32);
cranelift_entity::entity_impl!(Node);

impl Node {
    const ROOT: Node = Node(0);

    fn of(value: Value) -> Node {
        Node::new(2 * value.index() + 1)
    }

    fn next_op(count: &mut usize) -> Node {
        *count += 1;
        Node::new(2 * *count)
    }
}

/// Who needs what. The needs of each node are a linked list within `edges`.
#[derive(Default)]
struct Graph {
    latest_edge: SecondaryMap<Node, Option<u32>>,
    edges: Vec<(Node, Option<u32>)>,
    ops: usize,
    /// The results that a jump to each exit supplies.
    exits: FxHashMap<Label, ValueList>,
}

impl Graph {
    fn region(&mut self, region: &Region, owner: Node) {
        for op in &region.ops {
            let node = Node::next_op(&mut self.ops);
            self.needs(node, owner);
            if !is_removable(&op.kind) {
                self.needs(Node::ROOT, node);
            }
            op.results.iter().for_each(|&result| self.needs(Node::of(result), node));
            self.op(op, node);
            op.regions().into_iter().for_each(|inner| self.region(inner, node));
        }
    }

    fn op(&mut self, op: &Op, node: Node) {
        match &op.kind {
            OpKind::Jump { target, arguments } => {
                let results = self.exits.get(target).cloned().unwrap_or_default();
                self.flows(&results, arguments);
            }
            OpKind::Block { exit, body } => {
                self.exits.insert(*exit, op.results.clone());
                self.flows(&op.results, &body.yields);
            }
            OpKind::Loop { exit, carried, body } => {
                self.exits.insert(*exit, op.results.clone());
                self.carried(&body.parameters, carried, &body.yields);
            }
            OpKind::For(counted) => {
                self.needs(node, Node::of(counted.trip_count));
                let parameters = &counted.body.parameters[1..];
                self.carried(parameters, &counted.carried, &counted.body.yields);
                // A carried value and its result stay or go together.
                self.flows(&op.results, parameters);
                self.flows(parameters, &op.results);
            }
            kind => {
                op.operands(|&value| self.needs(node, Node::of(value)));
                for region in op.regions() {
                    if let OpKind::If { .. } | OpKind::Switch { .. } = kind {
                        self.flows(&op.results, &region.yields);
                    } else {
                        region.yields.iter().for_each(|&value| self.needs(node, Node::of(value)));
                    }
                }
            }
        }
    }

    fn carried(&mut self, parameters: &[Value], carried: &[Carried], next: &[Value]) {
        self.flows(parameters, &carried.iter().map(|each| each.initial).collect::<ValueList>());
        self.flows(parameters, next);
    }

    fn flows(&mut self, receivers: &[Value], sources: &[Value]) {
        receivers.iter().zip(sources).for_each(|(&to, &from)| self.needs(Node::of(to), Node::of(from)));
    }

    fn needs(&mut self, user: Node, needed: Node) {
        let earlier = self.latest_edge[user].replace(self.edges.len() as u32);
        self.edges.push((needed, earlier));
    }

    fn reachable(&self) -> SecondaryMap<Node, bool> {
        let (mut live, mut pending) = (SecondaryMap::new(), vec![Node::ROOT]);
        while let Some(node) = pending.pop() {
            let mut next = if std::mem::replace(&mut live[node], true) { None } else { self.latest_edge[node] };
            while let Some(edge) = next {
                let (needed, earlier) = self.edges[edge as usize];
                pending.push(needed);
                next = earlier;
            }
        }
        live
    }
}

struct Sweeper {
    live: SecondaryMap<Node, bool>,
    ops: usize,
    exits: FxHashMap<Label, ValueList>,
}

impl Sweeper {
    fn region(&mut self, region: &mut Region) {
        region.ops.retain_mut(|op| {
            let node = Node::next_op(&mut self.ops);
            op.regions_mut().into_iter().for_each(|inner| self.region(inner));
            self.op(op);
            self.live[node]
        });
    }

    fn op(&self, op: &mut Op) {
        match &mut op.kind {
            OpKind::Jump { target, arguments } if !arguments.is_empty() => {
                return arguments.retain(self.keeps(&self.exits[target]));
            }
            OpKind::Loop { carried, body, .. } => self.carried(carried, body),
            OpKind::For(counted) => self.carried(&mut counted.carried, &mut counted.body),
            OpKind::If { .. } | OpKind::Switch { .. } | OpKind::Block { .. } => {
                let results = op.results.clone();
                op.regions_mut().into_iter().for_each(|region| region.yields.retain(self.keeps(&results)));
            }
            _ => return,
        }
        op.results.retain(|result| self.live[Node::of(*result)]);
    }

    fn carried(&self, carried: &mut Vec<Carried>, body: &mut Region) {
        let parameters: ValueList = body.parameters.drain(body.parameters.len() - carried.len()..).collect();
        carried.retain_mut(self.keeps(&parameters));
        body.yields.retain(self.keeps(&parameters));
        body.parameters.extend(parameters.into_iter().filter(|&value| self.live[Node::of(value)]));
    }

    /// A filter for a list that runs parallel to `receivers`.
    fn keeps<T>(&self, receivers: &[Value]) -> impl FnMut(&mut T) -> bool {
        let mut receivers = receivers.iter();
        move |_| receivers.next().is_some_and(|&value| self.live[Node::of(value)])
    }
}
