//! Defines a module's variables in global and shared memory.

use gantry_ir::{Global, Module, Relocation, SymbolKind, Symbols};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::builder::List;
use crate::names;

/// The lines that define them. An initialiser may name only what stands before it, so each variable
/// follows those that it names. One that closes a circle is declared ahead, which needs it to be visible.
pub(crate) fn definitions(module: &Module) -> Vec<String> {
    let symbols = &module.symbols;
    let mut waiting: FxHashMap<_, _> = module.globals.iter().map(|global| (global.symbol, global)).collect();
    let (mut defined, mut declared, mut lines) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    let mut stack = Vec::new();
    for root in &module.globals {
        stack.extend(waiting.remove(&root.symbol).map(|global| (global, global.relocations.iter())));
        while let Some((global, relocations)) = stack.last_mut() {
            let Some(&Relocation { symbol, .. }) = relocations.next() else {
                let linkage = if declared.contains(&global.symbol) { ".visible " } else { "" };
                let spell = if global.relocations.is_empty() { bytes } else { table };
                lines.push(format!("{linkage}{}", spell(global, symbols)));
                defined.insert(global.symbol);
                stack.pop();
                continue;
            };
            if let Some(named) = waiting.remove(&symbol) {
                stack.push((named, named.relocations.iter()));
            } else if symbols[symbol].kind == SymbolKind::Data && !defined.contains(&symbol) && declared.insert(symbol)
            {
                let open = stack.iter().find(|(open, _)| open.symbol == symbol).expect("device data is all defined");
                lines.push(format!(".extern {};", table_head(open.0, symbols)));
            }
        }
    }
    lines
}

fn bytes(global: &Global, symbols: &Symbols) -> String {
    let symbol = &symbols[global.symbol];
    let space = if symbol.kind == SymbolKind::Shared { "shared" } else { "global" };
    // An atomic on a byte works on the whole word around it.
    let (align, size) = (global.align.max(4), global.size.max(1).next_multiple_of(4));
    let head = format!(".{space} .align {align} .b8 {}[{size}]", names::symbol(&symbol.name));
    match global.bytes.iter().rposition(|&byte| byte != 0) {
        Some(last) => format!("{head} = {{{}}};", List(&global.bytes[..=last])),
        None => format!("{head};"),
    }
}

fn table(global: &Global, symbols: &Symbols) -> String {
    format!("{} = {{{}}};", table_head(global, symbols), List(&table_words(global, symbols)))
}

/// Only an array of 64-bit words can hold an address.
fn table_head(global: &Global, symbols: &Symbols) -> String {
    let name = names::symbol(&symbols[global.symbol].name);
    format!(".global .align {} .u64 {name}[{}]", global.align.max(8), global.size.div_ceil(8))
}

fn table_words(global: &Global, symbols: &Symbols) -> Vec<String> {
    let mut bytes = global.bytes.clone();
    bytes.resize(global.size.next_multiple_of(8) as usize, 0);
    let mut words: Vec<_> =
        bytes.as_chunks().0.iter().map(|&word| format!("{:#x}", u64::from_le_bytes(word))).collect();
    for &Relocation { offset, symbol, addend } in &global.relocations {
        assert!(offset.is_multiple_of(8), "the split keeps unaligned addresses out of device code");
        let name = names::symbol(&symbols[symbol].name);
        words[offset as usize / 8] = match (symbols[symbol].kind, addend) {
            (SymbolKind::Function, _) => name,
            (_, 0) => format!("generic({name})"),
            _ => format!("generic({name})+{addend}"),
        };
    }
    words
}
