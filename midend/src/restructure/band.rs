//! Proposes new orders for a perfect nest, by interchange, tiling, and unroll-and-jam.
//!
//! ~~~text
//! for each tile of i, j, k      tiles for the cache, or none
//!   for i by 2                  the other loops, in the source's order
//!     for k by 4
//!       for j                   the one that is chosen to be innermost
//!         unrolled i, k         a tile for the registers, or none
//! ~~~

use super::cost::Costs;
use super::schedule::{Kind, Level};

/// The factors by which one loop, or two, may be unrolled and jammed.
const SINGLE_FACTORS: [u32; 2] = [2, 4];
const PAIRED_FACTORS: [[u32; 2]; 3] = [[2, 2], [2, 4], [4, 2]];
/// A loop with a constant number of trips in this range, as over a filter's taps, may be unrolled whole.
const WHOLE_FACTORS: std::ops::RangeInclusive<f64> = 3.0..=7.0;
const MOST_JAMMED_OPS: usize = 160;

/// The sides of a tile for the cache. The innermost loop's is longer, to keep vectors and the prefetcher busy.
const OUTER_SIDE: u32 = 64;
const INNER_SIDE: u32 = 256;
/// Unless it goes down a column: then each of its iterations takes up a cache line.
const COLUMN_SIDE: u32 = 32;

/// The orders to try for the loops around a statement. `above` has the loops that are around those in turn.
pub(super) fn proposals(costs: &Costs, statement: usize, above: &[Level], loops: &[usize]) -> Vec<Vec<Level>> {
    let mut proposals = Vec::new();
    for &innermost in loops.iter().rev() {
        let others: Vec<_> = loops.iter().copied().filter(|&id| id != innermost).collect();
        let side = |id| match id == innermost {
            true if costs.goes_down_a_column(statement, id) => COLUMN_SIDE,
            true => INNER_SIDE,
            false => OUTER_SIDE,
        };
        let is_long = |id: usize| costs.trips(id, above) > f64::from(side(id));
        let tiles: Vec<_> =
            loops.iter().filter(|&&id| is_long(id)).map(|&id| Level::new(id, Kind::Tiles(side(id)))).collect();
        for jam in jams(&others, |id| costs.trips(id, above)) {
            let copies: u32 = jam.iter().map(|each| each.1).product();
            let is_too_short = |&(id, factor): &(usize, u32)| {
                let trips = costs.trips(id, above);
                trips != f64::from(factor) && trips < f64::from(2 * factor)
            };
            if jam.iter().any(is_too_short) || (copies > 1 && copies as usize * costs.size(statement) > MOST_JAMMED_OPS)
            {
                continue;
            }
            let kind = |id| jam.iter().find(|each| each.0 == id).map_or(Kind::Points, |each| Kind::Tiles(each.1));
            let mut levels: Vec<_> = others.iter().map(|&id| Level::new(id, kind(id))).collect();
            levels.push(Level::new(innermost, Kind::Points));
            levels.extend(jam.iter().map(|each| Level::new(each.0, Kind::Unrolled)));
            if !tiles.is_empty() && !others.is_empty() {
                proposals.push([&tiles[..], &levels].concat());
            }
            proposals.push(levels);
        }
    }
    proposals
}

/// The ways to unroll none, one or two of the loops.
fn jams(loops: &[usize], trips: impl Fn(usize) -> f64) -> Vec<Vec<(usize, u32)>> {
    let whole = |id| Some(trips(id)).filter(|trips| WHOLE_FACTORS.contains(trips)).map(|trips| (id, trips as u32));
    let mut jams = vec![Vec::new()];
    for (at, &first) in loops.iter().enumerate() {
        jams.extend(SINGLE_FACTORS.map(|factor| vec![(first, factor)]));
        jams.extend(whole(first).map(|only| vec![only]));
        for &second in &loops[at + 1..] {
            jams.extend(whole(first).zip(whole(second)).map(|(one, other)| vec![one, other]));
            jams.extend(PAIRED_FACTORS.map(|[one, other]| vec![(first, one), (second, other)]));
        }
    }
    jams
}
