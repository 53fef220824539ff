//! Rewrites the ops that PTX has no instruction for into ops that it has.
//!
//! Afterwards integer arithmetic is 32 or 64 bits wide, every access is aligned, nothing copies or zeroes
//! a block, and each atomic is one instruction on memory that supports it.

mod atomics;
mod integers;
mod memory;

use gantry_ir::{Builder, Function, OpKind, Passing, Symbols};

use crate::space::Spaces;

pub(crate) fn function(function: &Function, symbols: &Symbols) -> Function {
    let mut function = function.clone();
    copy_aggregate_parameters(&mut function);
    let spaces = Spaces::new(&function, symbols);
    function.rewrite(|b, op| atomics::legalize(b, op, &spaces));
    function.rewrite(memory::legalize);
    function.rewrite(integers::legalize);
    function
}

/// A caller passes the address of its own object, so the callee begins by making the copy that it may change.
fn copy_aggregate_parameters(function: &mut Function) {
    let Function { signature, values, body, span, .. } = function;
    let mut b = Builder::new(values);
    b.span = *span;
    // An aggregate result's address goes first, so the two lists are matched from their ends.
    for (parameter, passing) in body.parameters.iter_mut().rev().zip(signature.parameters.iter().rev()) {
        if let Passing::Aggregate(aggregate) = passing {
            let from = b.values.like(*parameter);
            let to = std::mem::replace(parameter, from);
            b.define(OpKind::Variable { size: aggregate.size, align: aggregate.align, reduction: false }, &[to]);
            let size = b.i64(aggregate.size);
            b.effect(OpKind::Copy { to, from, size, align: aggregate.align });
        }
    }
    body.ops.splice(..0, b.ops);
}
