//! Searches for the cheapest schedule that breaks no dependence.
//!
//! For each loop, from the outside in, there are two ways. It stays whole, and the search goes on within it. Or it
//! is distributed, and each perfect nest that comes of that takes the best order that `band` proposes.

use gantry_ir::Values;

use super::cost::Costs;
use super::distribute::distribute;
use super::schedule::{Facts, Kind, Level, Node, as_written, routes};
use super::{band, expand};
use crate::dependence::polynomial::Polynomial;
use crate::dependence::{Dependence, Obstacle};

/// A change must bring the estimate down to this share. The estimates are rough, and more code has its own costs.
const WORTHWHILE: f64 = 0.85;
/// A statement with less than this share of the cycles is not worth more code.
const NEGLIGIBLE: f64 = 0.004;
/// A nest with fewer cycles than this could not pay for the check.
const FEWEST_CYCLES: f64 = 1000.0;
/// A new nest runs only if its busiest innermost loop makes this many trips.
const FEWEST_TRIPS: i128 = 8;

/// The most loops that are reordered together.
const DEEPEST_BAND: usize = 4;
/// The work budget: how many orders may be costed for one nest.
const MOST_PROPOSALS: usize = 2000;

pub(super) struct Plan {
    pub schedule: Vec<Node>,
    /// It gains only if these are not negative.
    pub pays_if: Vec<Polynomial>,
}

pub(super) fn plan(facts: &Facts, values: &Values, vector_bytes: u32) -> Result<Plan, Obstacle> {
    let (costs, original) = (Costs::new(facts, vector_bytes), as_written(&facts.nest));
    let before = costs.total(&original, &mut Vec::new(), false);
    if before < FEWEST_CYCLES {
        return Err("it has too little work".into());
    }
    let mut search =
        Search { facts, costs, before, above: Vec::new(), budget: MOST_PROPOSALS, refused: None, uncut: None };
    let schedule = search.body(&original);
    let is_sound = facts.violation(&schedule, 0).is_none() && expand::storage(&facts.nest, &schedule, 0).is_some();
    if !is_sound || search.cost(&schedule) > WORTHWHILE * before {
        let obstacle = search.refused.or(search.uncut).map(|dependence| facts.nest.explain(dependence, values));
        return Err(obstacle.unwrap_or("no other order would be much faster".into()));
    }
    let iterations = |statement: usize| search.costs.iterations(statement);
    let busiest =
        routes(&schedule).into_iter().max_by(|first, second| iterations(first.0).total_cmp(&iterations(second.0)));
    let innermost =
        busiest.and_then(|(_, route)| route.iter().map(|node| node.level()).rfind(|it| it.kind == Kind::Points));
    let trips = innermost.map(|level| facts.nest.most_trips(level.id)).filter(|trips| trips.as_constant().is_none());
    Ok(Plan { pays_if: trips.map(|trips| trips + -FEWEST_TRIPS).into_iter().collect(), schedule })
}

struct Search<'a> {
    facts: &'a Facts,
    costs: Costs<'a>,
    /// The cycles of the whole nest as it is written.
    before: f64,
    /// The loops around the place of the search.
    above: Vec<Level>,
    budget: usize,
    /// What first forbade a faster order, and what first forbade a cut.
    refused: Option<&'a Dependence>,
    uncut: Option<&'a Dependence>,
}

impl Search<'_> {
    fn body(&mut self, nodes: &[Node]) -> Vec<Node> {
        nodes.iter().flat_map(|node| self.best(node)).collect()
    }

    fn best(&mut self, node: &Node) -> Vec<Node> {
        if let Some(reordered) = self.reordered(node) {
            return vec![reordered];
        }
        let whole = vec![self.whole(node)];
        match self.distributed(node) {
            Some(parts) if self.cost(&parts) < WORTHWHILE * self.cost(&whole) => parts,
            _ => whole,
        }
    }

    fn whole(&mut self, node: &Node) -> Node {
        let Node::Loop(level, body) = node else { return node.clone() };
        self.above.push(*level);
        let body = self.body(body);
        self.above.pop();
        Node::Loop(*level, body)
    }

    fn distributed(&mut self, node: &Node) -> Option<Vec<Node>> {
        let (facts, depth) = (self.facts, self.depth());
        if self.budget == 0 || node.level().kind != Kind::Points || !self.has_simple_bounds(node) {
            return None;
        }
        let parts = distribute(facts, node, depth, &mut |dependence| _ = self.uncut.get_or_insert(dependence));
        if parts.len() == 1 {
            return None;
        }
        let stripped =
            expand::add_strips(&facts.nest, parts, depth).filter(|it| facts.violation(it, depth).is_none())?;
        let parts: Vec<_> = stripped.iter().map(|part| self.part(part)).collect();
        (facts.violation(&parts, depth).is_none() && expand::storage(&facts.nest, &parts, depth).is_some())
            .then_some(parts)
    }

    /// The best form of one part of a distributed loop.
    fn part(&mut self, node: &Node) -> Node {
        match node {
            Node::Loop(strip, parts) if strip.tile_size().is_some() => {
                self.above.push(*strip);
                let parts = parts.iter().map(|part| self.part(part)).collect();
                self.above.pop();
                Node::Loop(*strip, parts)
            }
            _ => self.reordered(node).unwrap_or_else(|| self.whole(node)),
        }
    }

    /// The best order for a perfect nest. Gives nothing for any other tree.
    fn reordered(&mut self, node: &Node) -> Option<Node> {
        let (levels, statement) = node.as_chain()?;
        let is_plain = levels.iter().all(|level| level.kind == Kind::Points);
        if levels.len() < 2 || self.budget == 0 {
            return Some(node.clone());
        } else if levels.len() > DEEPEST_BAND || !is_plain || !self.has_simple_bounds(node) {
            return None;
        }
        let cost = |levels: &[Level]| self.costs.of(statement, &[&self.above, levels].concat(), true, true);
        let limit = WORTHWHILE * cost(&levels);
        if limit < NEGLIGIBLE * self.before {
            return Some(node.clone());
        }
        let loops: Vec<_> = levels.iter().map(|level| level.id).collect();
        let proposals = band::proposals(&self.costs, statement, &self.above, &loops);
        self.budget = self.budget.saturating_sub(proposals.len());
        let mut costed: Vec<_> = proposals.into_iter().map(|levels| (cost(&levels), levels)).collect();
        costed.retain(|each| each.0 < limit);
        costed.sort_by(|first, second| first.0.total_cmp(&second.0));
        for (_, levels) in costed {
            let chain = [Node::chain(&levels, statement)];
            match self.facts.violation(&chain, self.depth()) {
                Some(dependence) => _ = self.refused.get_or_insert(dependence),
                None if self.keeps_variables(&levels, statement) => return chain.into_iter().next(),
                None => {}
            }
        }
        Some(node.clone())
    }

    /// Whether the variables that belong to the new loops can be placed. A strip above has made room for any others.
    fn keeps_variables(&self, levels: &[Level], statement: usize) -> bool {
        let chain = [Node::chain(levels, statement)];
        let has_strips = self.above.iter().any(|level| level.tile_size().is_some());
        has_strips || expand::storage(&self.facts.nest, &chain, self.depth()).is_some()
    }

    /// Whether each bound within the tree can be solved for any counter that it has, without a division.
    fn has_simple_bounds(&self, node: &Node) -> bool {
        let (nest, [first, last]) = (&self.facts.nest, node.statements());
        nest.statements[first..=last].iter().all(|statement| {
            let loops = || statement.loops.iter().skip(self.depth()).map(|&id| &nest.loops[id]);
            let mut bounds = loops().flat_map(|each| [&each.first, &each.last]);
            bounds.all(|bound| loops().all(|each| bound.coefficient(each.counter).abs() <= 1))
        })
    }

    /// How many of the source's loops are around the place of the search.
    fn depth(&self) -> usize {
        self.above.iter().filter(|level| level.kind == Kind::Points).count()
    }

    fn cost(&self, nodes: &[Node]) -> f64 {
        self.costs.total(nodes, &mut self.above.clone(), true)
    }
}
