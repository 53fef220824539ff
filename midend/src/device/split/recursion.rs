//! Tells whether functions call one another in a circle, so that nobody can know how much stack they need.

use gantry_ir::SymbolId;
use rustc_hash::FxHashMap;

/// Takes away, again and again, the functions that nothing calls. Any call that is left is in a circle or behind one.
pub(super) fn has_cycle(callees: &FxHashMap<SymbolId, Vec<SymbolId>>) -> bool {
    let mut callers: FxHashMap<SymbolId, usize> = FxHashMap::default();
    callees.values().flatten().for_each(|&callee| *callers.entry(callee).or_default() += 1);
    let mut uncalled: Vec<_> = callees.keys().copied().filter(|function| !callers.contains_key(function)).collect();
    while let Some(function) = uncalled.pop() {
        for &callee in callees.get(&function).into_iter().flatten() {
            let count = callers.get_mut(&callee).expect("every callee was counted");
            *count -= 1;
            uncalled.extend((*count == 0).then_some(callee));
        }
    }
    callers.values().any(|&count| count > 0)
}
