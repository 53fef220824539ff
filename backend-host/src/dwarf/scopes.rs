//! Entries for functions, their blocks and their variables.
//!
//! A block's code is the rows whose spans lie in it. A private copy is one more variable of the same name, in the
//! block of its directive. The root of an outlined function is that block, and lists all that is visible from there.

use std::collections::BTreeMap;
use std::ops::Range;

use gantry_ir::debug::{Kind, Nesting, ScopeId, VariableId};
use gantry_ir::{Linkage, SymbolKind};
use gimli::write::AttributeValue::{self, Exprloc, FlagPresent};
use gimli::write::{self, Expression, RangeList, UnitEntryId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{FrameFacts, Home, Writer, address};
use crate::Destination;
use crate::lines::FunctionLines;
use crate::unit::SymbolIndex;

/// What all functions look things up in.
struct Index<'a> {
    nesting: Nesting<'a>,
    declared: FxHashMap<Option<ScopeId>, Vec<VariableId>>,
    symbols: FxHashMap<&'a str, SymbolIndex>,
}

/// The variables of a function that have a place in its frame, by scope.
type Homes = BTreeMap<ScopeId, BTreeMap<VariableId, Home>>;

impl Writer<'_> {
    pub(super) fn scopes(&mut self, code: Option<SymbolIndex>, frames: &[FrameFacts]) {
        let (unit, table, root) = (self.unit, self.table, self.dwarf.unit.root());
        let defined = unit.symbols.iter().filter(|(_, symbol)| symbol.definition.is_some());
        let symbols = defined.map(|(index, symbol)| (symbol.name.as_str(), index)).collect();
        let mut index = Index { nesting: Nesting::new(&table.scopes), declared: FxHashMap::default(), symbols };
        table.variables.iter().for_each(|(id, variable)| index.declared.entry(variable.scope).or_default().push(id));
        for &global in index.declared.get(&None).into_iter().flatten() {
            self.variable(&index, root, global, None, &|_| None);
        }
        let Some((code, last)) = code.zip(unit.lines.functions.last()) else { return };
        self.set_extent(root, code, 0..last.offset + last.size);
        for (function, frame) in unit.lines.functions.iter().zip(frames) {
            if function.rows.first().is_some_and(|row| row.span.line != 0) {
                self.function(&index, code, function, &frame.homes);
            }
        }
    }

    fn function(&mut self, index: &Index, code: SymbolIndex, function: &FunctionLines, homes: &[Home]) {
        let (table, span) = (self.table, function.rows[0].span);
        let entry = self.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram, Some(&function.name));
        self.set_position(entry, span);
        self.set_extent(entry, code, function.offset..function.offset + function.size);
        self.set_visibility(entry, index.symbols.get(function.name.as_str()).copied());
        let mut base = Expression::new();
        base.op(gimli::DW_OP_call_frame_cfa);
        self.set(entry, gimli::DW_AT_frame_base, Exprloc(base));
        let Some(root) = index.nesting.innermost(span) else { return };
        let ty = table.scopes[root].function.and_then(|ty| table.types.get(ty)).filter(|ty| ty.kind == Kind::Function);
        self.set(entry, gimli::DW_AT_prototyped, FlagPresent);
        self.set_type(entry, ty.and_then(|ty| ty.of));

        let blocks = self.blocks(index, root, function);
        let mut by_scope = Homes::new();
        for home in homes {
            let Some(variable) = table.variables.get(home.variable) else { continue };
            let scope = if home.span == variable.span { variable.scope } else { index.nesting.innermost(home.span) };
            let scope = scope.filter(|scope| blocks.contains_key(scope)).unwrap_or(root);
            by_scope.entry(scope).or_default().insert(home.variable, *home);
        }
        self.variables(index, entry, root, index.nesting.outwards(root).collect(), &by_scope);
        if ty.is_some_and(|ty| ty.members.last().is_some_and(|last| last.ty.is_none())) {
            self.add(entry, gimli::DW_TAG_unspecified_parameters, None);
        }
        let mut entries = FxHashMap::default();
        for (scope, ranges) in blocks {
            let parent = table.scopes[scope].parent.and_then(|parent| entries.get(&parent).copied()).unwrap_or(entry);
            let range = |it: Range<u64>| write::Range::OffsetPair { begin: it.start, end: it.end };
            let ranges = self.dwarf.unit.ranges.add(RangeList(ranges.into_iter().map(range).collect()));
            let block = self.add(parent, gimli::DW_TAG_lexical_block, None);
            self.set(block, gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
            self.variables(index, block, scope, vec![scope], &by_scope);
            entries.insert(scope, block);
        }
    }

    /// The code of each scope within `root`, counted from the start of the unit's.
    fn blocks(&self, index: &Index, root: ScopeId, function: &FunctionLines) -> BTreeMap<ScopeId, Vec<Range<u64>>> {
        /// Deeper blocks are left out, or the tables would be quadratic in the depth.
        const MOST_DEPTH: usize = 200;
        let mut blocks = BTreeMap::<_, Vec<Range<u64>>>::new();
        let ends = function.rows[1..].iter().map(|row| row.offset.into()).chain([function.size]);
        for (row, end) in function.rows.iter().zip(ends) {
            let code = function.offset + u64::from(row.offset)..function.offset + end;
            let Some(innermost) = index.nesting.innermost(row.span).filter(|_| !code.is_empty()) else { continue };
            let Some(depth) = index.nesting.outwards(innermost).take(MOST_DEPTH).position(|it| it == root) else {
                continue;
            };
            for scope in index.nesting.outwards(innermost).take(depth) {
                let ranges = blocks.entry(scope).or_default();
                match ranges.last_mut() {
                    Some(last) if last.end == code.start => last.end = code.end,
                    _ => ranges.push(code.clone()),
                }
            }
        }
        blocks
    }

    /// Lists the variables that the `listed` scopes declare, innermost first, and the copies that `scope` has.
    fn variables(&mut self, index: &Index, parent: UnitEntryId, scope: ScopeId, listed: Vec<ScopeId>, homes: &Homes) {
        let (table, own) = (self.table, homes.get(&scope));
        let declared = listed.iter().filter_map(|&scope| index.declared.get(&Some(scope))).flatten();
        let held = own.into_iter().flat_map(BTreeMap::keys);
        // What has a home here is in use, so no declaration of an outer block can be hiding it.
        let variables: Vec<_> =
            if listed.len() > 1 { held.chain(declared).collect() } else { declared.chain(held).collect() };
        let extents = |extent| {
            let mut value = place(index.nesting.outwards(scope).find_map(|it| homes.get(&it)?.get(&extent))?);
            value.op_deref();
            Some(value)
        };
        let mut names = FxHashSet::default();
        for &id in variables {
            if table.variables[id].name.as_ref().is_some_and(|name| names.insert(name)) {
                let is_parameter = table.variables[id].is_parameter && table.variables[id].scope == Some(scope);
                let home = Some((own.and_then(|homes| homes.get(&id)), is_parameter));
                self.variable(index, parent, id, home, &extents);
            }
        }
    }

    /// `local` is the home of a variable in a function, if it has one, and whether it is that function's parameter.
    fn variable(
        &mut self,
        index: &Index,
        parent: UnitEntryId,
        id: VariableId,
        local: Option<(Option<&Home>, bool)>,
        extents: super::types::Extents,
    ) {
        let (variable, (home, is_parameter)) = (&self.table.variables[id], local.unwrap_or_default());
        let tag = if is_parameter { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
        let entry = self.add(parent, tag, variable.name.as_deref());
        self.set_position(entry, variable.span);
        self.set_local_type(entry, variable.ty, extents);
        let symbol = variable.symbol.as_deref().and_then(|name| index.symbols.get(name).copied());
        let location = home.map(place).or_else(|| self.static_place(symbol?));
        if location.is_some() && local.is_none() {
            self.set_visibility(entry, symbol);
        }
        location.into_iter().for_each(|location| self.set(entry, gimli::DW_AT_location, Exprloc(location)));
    }

    fn static_place(&self, symbol: SymbolIndex) -> Option<Expression> {
        let mut place = Expression::new();
        place.op_addr(address(symbol, 0));
        if self.unit.symbols[symbol].kind != SymbolKind::ThreadLocal {
            return Some(place);
        }
        // In memory the runtime has the copies, and each function that uses one keeps its address.
        place.op(gimli::DW_OP_GNU_push_tls_address);
        (self.destination != Destination::Memory).then_some(place)
    }

    fn set_extent(&mut self, entry: UnitEntryId, code: SymbolIndex, extent: Range<u64>) {
        self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(address(code, extent.start)));
        self.set(entry, gimli::DW_AT_high_pc, AttributeValue::Udata(extent.end - extent.start));
    }

    fn set_visibility(&mut self, entry: UnitEntryId, symbol: Option<SymbolIndex>) {
        if symbol.is_some_and(|symbol| self.unit.symbols[symbol].linkage != Linkage::Internal) {
            self.set(entry, gimli::DW_AT_external, FlagPresent);
        }
    }
}

fn place(home: &Home) -> Expression {
    let mut place = Expression::new();
    place.op_fbreg(home.offset);
    if home.is_indirect {
        place.op_deref();
    }
    place
}
