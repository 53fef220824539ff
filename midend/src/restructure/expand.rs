//! Scalar expansion: a local variable becomes an array when a schedule has several of its lifetimes open at once.
//!
//! ~~~text
//! before                         after
//! for j {                        for each strip of 512 j {
//!   sum = 0                        for j { sums[j % 512] = 0 }
//!   for i { sum += a[i][j] }       for i { for j { sums[j % 512] += a[i][j] } }
//!   out[j] = sum                   for j { out[j] = sums[j % 512] }
//! }                              }
//! ~~~
//!
//! The strips keep the array's size constant, so it fits on the stack and in the cache.

use super::schedule::{Kind, Level, Node, Route, routes, shared};
use crate::dependence::{AffineNest, Local};

/// The lengths of the strips for one, two and three loops. Each call of the function probes each page of its frame,
/// even if it then runs the old nest, and that stays cheap up to about the eight pages that these take for a `double`.
const STRIPS: [&[u32]; 3] = [&[512], &[32, 128], &[4, 8, 128]];
const MOST_BYTES: u64 = 128 << 10;

/// Where a local variable is declared in a schedule, and how many copies it needs there.
pub(super) struct Storage<'a> {
    pub array: usize,
    /// The loop whose body declares it. Absent if it stands before them all.
    pub owner: Option<&'a Node>,
    /// It has a copy for each iteration in a tile of these loops, the last one's lying side by side.
    pub tiles: Vec<(usize, u32)>,
    pub bytes: u64,
}

/// Adds the strips that distributed loops need. They stand within the source's first `depth` loops.
pub(super) fn add_strips(nest: &AffineNest, mut nodes: Vec<Node>, depth: usize) -> Option<Vec<Node>> {
    let mut strips = Vec::new();
    for (_, local, around) in uses(nest, &routes(&nodes)) {
        let cut = local.scope.iter().skip(depth).filter(|&&id| around.iter().all(|node| node.level().id != id));
        strips.extend(cut.map(|&id| (id, local.scope.iter().rev().take_while(|&&inner| inner != id).count())));
    }
    // A loop's strip is shorter the more loops are expanded within it.
    strips.sort_by_key(|&(id, inner)| (id, std::cmp::Reverse(inner)));
    strips.dedup_by_key(|strip| strip.0);
    let lengths = STRIPS.get(strips.iter().map(|strip| strip.1).max().unwrap_or(0))?;
    for (id, inner) in strips {
        let trips = nest.most_trips(id).as_constant().map_or(u32::MAX, |trips| trips.clamp(1, 1 << 20) as u32);
        nodes = wrap(nest, nodes, Level::new(id, Kind::Tiles(lengths[lengths.len() - 1 - inner].min(trips))));
    }
    Some(nodes)
}

/// Puts the strip around each run of trees that lie within its loop, but inside the strips that are there.
fn wrap(nest: &AffineNest, nodes: Vec<Node>, strip: Level) -> Vec<Node> {
    let mut wrapped = Vec::new();
    for node in nodes {
        let is_inside = node.statements().iter().all(|&statement| nest.statements[statement].loops.contains(&strip.id));
        match (node, wrapped.last_mut()) {
            (Node::Loop(level, body), _) if !is_inside || level.tile_size().is_some() => {
                wrapped.push(Node::Loop(level, wrap(nest, body, strip)))
            }
            (node, _) if !is_inside => wrapped.push(node),
            (node, Some(Node::Loop(level, run))) if *level == strip => run.push(node),
            (node, _) => wrapped.push(Node::Loop(strip, vec![node])),
        }
    }
    wrapped
}

/// Places the variables that belong to the trees, which stand within the source's first `depth` loops.
/// Gives nothing if one would need more copies than a tile bounds, or too much of the stack.
pub(super) fn storage<'a>(nest: &AffineNest, nodes: &'a [Node], depth: usize) -> Option<Vec<Storage<'a>>> {
    let place = |(array, local, around): (usize, &Local, Route<'a>)| {
        // It must live through the whole of any loop that the source has within its scope.
        let owners: Route = around.into_iter().take_while(|node| local.scope.contains(&node.level().id)).collect();
        let mut tiles = Vec::new();
        for &id in local.scope.iter().skip(depth) {
            let innermost = owners.iter().map(|node| node.level()).rfind(|level| level.id == id)?;
            tiles.extend(innermost.tile_size().map(|size| (id, size)));
        }
        let padded = local.size.next_multiple_of(local.align.into());
        let bytes = tiles.iter().fold(padded, |bytes, tile| bytes.saturating_mul(tile.1.into()));
        Some(Storage { array, owner: owners.last().copied(), tiles, bytes })
    };
    let all: Vec<_> = uses(nest, &routes(nodes)).into_iter().map(place).collect::<Option<_>>()?;
    (added_bytes(&all) <= MOST_BYTES).then_some(all)
}

pub(super) fn added_bytes(all: &[Storage]) -> u64 {
    all.iter().filter(|storage| !storage.tiles.is_empty()).fold(0, |sum, storage| sum.saturating_add(storage.bytes))
}

/// Each variable that these statements use, with the loops that are around all those uses.
fn uses<'a, 'b>(nest: &'b AffineNest, routes: &[(usize, Route<'a>)]) -> Vec<(usize, &'b Local, Route<'a>)> {
    let mut found = Vec::new();
    for (id, array) in nest.arrays.iter().enumerate().filter(|(_, array)| array.is_fixed) {
        let Some(local) = &array.local else { continue };
        // A variable of the source may be used other than by an access, so all its scope counts.
        let is_user = |statement: usize| match local.is_scalar {
            true => nest.accesses.iter().any(|access| access.array == id && access.statement == statement),
            false => nest.statements[statement].loops.starts_with(&local.scope),
        };
        let mut users = routes.iter().filter(|(statement, _)| is_user(*statement)).map(|(_, route)| &route[..]);
        if let Some(first) = users.next() {
            found.push((id, local, users.fold(first, |around, route| shared(around, route)).into()));
        }
    }
    found
}
