//! Writes a lowered device module as PTX, the assembly language of NVIDIA's GPUs.
//!
//! PTX has as many registers as one likes, and the driver's assembler allocates and schedules them. That
//! leaves two jobs. `legalize` rewrites, as IR, what PTX has no instruction for. Then `function` gives
//! each value a register and each op a few instructions.
#![forbid(unsafe_code)]

mod builder;
mod function;
mod globals;
mod legalize;
mod names;
mod space;

use gantry_ir::{Attribute, Module, OpKind, Signature, SymbolId};
use rustc_hash::FxHashSet;

/// The oldest version and card that have scoped atomics and independent lanes. Newer cards accept them.
const HEADER: &str = ".version 6.4\n.target sm_70\n.address_size 64\n";

/// One complete PTX module. A function that is called but not defined is left for the driver to supply.
///
/// # Panics
///
/// If the module holds what the split keeps out of device code: directives, vectors, the side stack,
/// thread-locals, variadic functions, or an address at an unaligned offset in a global.
pub fn emit(module: &Module) -> String {
    let mut text = HEADER.to_owned();
    section(&mut text, module.files.iter().enumerate().map(|(index, path)| names::file_directive(index, path)));
    section(&mut text, declarations(module));
    section(&mut text, globals::definitions(module));
    for function in &module.functions {
        text.push('\n');
        text += &function::definition(&legalize::function(function, &module.symbols), module);
    }
    text
}

fn section(text: &mut String, lines: impl IntoIterator<Item = String>) {
    for (index, line) in lines.into_iter().enumerate() {
        if index == 0 {
            text.push('\n');
        }
        *text += &line;
        text.push('\n');
    }
}

/// PTX wants every function declared before its first use.
fn declarations(module: &Module) -> Vec<String> {
    let declare = |symbol: SymbolId, signature: &Signature| {
        format!(".func {};", function::prototype(&names::symbol(&module.symbols[symbol].name), signature))
    };
    let mut declared: FxHashSet<_> = module.functions.iter().map(|function| function.symbol).collect();
    let mut lines = Vec::new();
    for function in &module.functions {
        if !function.has(Attribute::Kernel) {
            lines.push(declare(function.symbol, &function.signature));
        }
        function.body.walk(&mut |op| {
            if let OpKind::Call { callee, signature, .. } = &op.kind
                && let Some(symbol) = function.values.as_symbol(*callee)
                && declared.insert(symbol)
            {
                lines.push(format!(".extern {}", declare(symbol, signature)));
            }
        });
    }
    lines
}
