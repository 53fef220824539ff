//! The vector instructions that Cranelift offers only on x86-64.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use crate::translate::Translator;

/// Converts floats to `i32`s, which fill the lower lanes. Unlike the portable instruction, it does not saturate.
pub(crate) fn truncate_floats(translator: &mut Translator, floats: clif::Value) -> clif::Value {
    let ty = translator.type_of(floats).as_int();
    let integers = translator.ins().x86_cvtt2dq(ty, floats);
    if ty == types::I32X4 {
        return integers;
    }
    let zero = translator.constant(ty, 0);
    translator.ins().snarrow(integers, zero)
}
