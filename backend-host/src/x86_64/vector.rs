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

/// Converts one float to an `i32`. Cranelift's scalar instructions all branch, to look for an overflow.
pub(crate) fn truncate_float(translator: &mut Translator, float: clif::Value) -> clif::Value {
    let ty = if translator.type_of(float) == types::F32 { types::F32X4 } else { types::F64X2 };
    let floats = translator.ins().splat(ty, float);
    let integers = truncate_floats(translator, floats);
    translator.ins().extractlane(integers, 0)
}
