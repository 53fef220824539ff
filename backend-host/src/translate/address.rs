//! The addresses of elements. Unoptimised code such as `p[i].x += p[i].y` asks for the same one again and again, and
//! Cranelift's time grows with what it is given, so a block computes each only once.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use gantry_ir::Value;

use super::Translator;

/// A step on the way to an address. Its operands are Cranelift's values, which are new when a variable has changed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Extend(clif::Value),
    Element { base: clif::Value, index: clif::Value, stride: u64 },
}

impl Translator<'_> {
    /// Extends a signed integer to the width of an address.
    pub(super) fn index(&mut self, narrow: Value) -> clif::Value {
        let narrow = self.value(narrow);
        self.once(Step::Extend(narrow), |this| this.resize(types::I64, narrow, true))
    }

    /// `base + index * stride`, in a form that Cranelift folds into an address even when it does not optimise.
    pub(super) fn element(&mut self, base: Value, index: Value, stride: Value) -> clif::Value {
        let (base, index) = (self.value(base), self.value(index));
        let compute = |this: &mut Self| {
            let bytes = this.scaled(index, stride);
            this.ins().iadd(base, bytes)
        };
        match self.function.values.as_constant(stride) {
            Some(stride) => self.once(Step::Element { base, index, stride }, compute),
            None => compute(self),
        }
    }

    fn scaled(&mut self, index: clif::Value, stride: Value) -> clif::Value {
        match self.function.values.as_constant(stride) {
            Some(1) => index,
            Some(stride) if let Some(index) = self.number(index) => {
                self.constant(types::I64, index.wrapping_mul(stride))
            }
            Some(stride) if let Some(product) = self.product_by_shift(index, stride) => product,
            _ => {
                let stride = self.value(stride);
                self.ins().imul(index, stride)
            }
        }
    }

    fn once(&mut self, step: Step, compute: impl FnOnce(&mut Self) -> clif::Value) -> clif::Value {
        let key = (self.builder.current_block().expect("a block is open"), step);
        self.computed.get(&key).copied().unwrap_or_else(|| {
            let value = compute(self);
            self.computed.insert(key, value);
            value
        })
    }
}
