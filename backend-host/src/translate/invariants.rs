//! Makes the costly constants of an innermost loop once, before it. Elsewhere a constant is made at each use.

use gantry_ir::{Op, OpKind, Origin, Region, SymbolKind, Value};

use super::Translator;
use super::values::Binding;

/// Of each class of register, no more than this many are given up.
const MOST_KEPT: usize = 6;

impl Translator<'_> {
    /// Runs `translate` on a loop with this body. A call in it would push the constants out of their registers.
    pub(super) fn with_invariants(&mut self, body: &Region, translate: impl FnOnce(&mut Self)) {
        let mut is_busy = |op: &Op| matches!(op.kind, OpKind::Loop { .. } | OpKind::For(_) | OpKind::Call { .. });
        let mut kept = Vec::new();
        if !self.returns_twice && !body.contains(&mut is_busy) {
            let is_float = |value: Value| self.function.values.ty(value).is_float();
            body.uses(&mut |&value| {
                let has_room = || kept.iter().filter(|&&other| is_float(other) == is_float(value)).count() < MOST_KEPT;
                if self.is_costly(value) && !kept.contains(&value) && has_room() {
                    kept.push(value);
                }
            });
        }
        kept.iter().for_each(|&value| self.bindings[value] = Binding::Value(self.value(value)));
        translate(self);
        kept.iter().for_each(|&value| self.bindings[value] = Binding::Unreached);
    }

    fn is_costly(&self, value: Value) -> bool {
        let ty = self.function.values.ty(value);
        match self.function.values.origin(value) {
            Origin::Constant(bits) if ty.is_float() => bits != 0,
            Origin::Constant(bits) => i32::try_from(ty.sign_extend(bits)).is_err(),
            Origin::Symbol(symbol) => self.module.symbols[symbol].kind != SymbolKind::ThreadLocal,
            Origin::Defined => false,
        }
    }
}
