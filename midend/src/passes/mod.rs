//! The passes that turn directives into ordinary IR, one module each.

pub(crate) mod canonicalize;
pub(crate) mod collapse;
pub(crate) mod independence;
pub(crate) mod levels;
pub(crate) mod outline;
pub(crate) mod poll;
pub(crate) mod privatize;
pub(crate) mod reduce;
pub(crate) mod reproducible;
pub(crate) mod runtime_calls;
pub(crate) mod scan;
pub(crate) mod taskloop;
pub(crate) mod tasks;
pub(crate) mod threads;
pub(crate) mod transform;
pub(crate) mod workshare;

use gantry_ir::{Builder, Directive, Module, Op, OpKind, Symbols, ValueList};

/// Rebuilds each function that has a directive that `wanted` accepts, innermost directives first.
/// `expand` gets the directive and its results, and adds whatever replaces it.
fn expand_directives(
    module: &mut Module,
    wanted: impl Fn(&Directive) -> bool,
    mut expand: impl FnMut(&mut Builder, &mut Symbols, Directive, ValueList),
) {
    let is_wanted = |op: &Op| matches!(&op.kind, OpKind::Directive(directive) if wanted(directive));
    for function in &mut module.functions {
        if function.body.contains(&mut |op| is_wanted(op)) {
            function.rewrite(|b, op| match op.kind {
                OpKind::Directive(directive) if wanted(&directive) => {
                    expand(b, &mut module.symbols, *directive, op.results)
                }
                _ => b.push(op),
            });
        }
    }
}

fn push_directive(b: &mut Builder, directive: Directive, results: &[gantry_ir::Value]) {
    b.define(OpKind::Directive(Box::new(directive)), results);
}
