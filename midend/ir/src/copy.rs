//! Copying ops, with fresh values and labels for those that they define.

use rustc_hash::FxHashMap;

use crate::{Label, Op, OpKind, Origin, Region, Value, Values};

/// Copies ops within one function, or from one function into another.
#[derive(Default)]
pub struct Copier<'a> {
    /// The function that the ops come from, if it is another one.
    source: Option<&'a Values>,
    values: FxHashMap<Value, Value>,
    labels: FxHashMap<Label, Label>,
}

impl<'a> Copier<'a> {
    /// A copier within one function. Values and labels from outside what is copied stay as they are.
    pub fn new() -> Self {
        Self::default()
    }

    /// A copier out of another function. Every value from outside what is copied must be [bound](Self::bind).
    pub fn from_function(source: &'a Values) -> Self {
        Self { source: Some(source), ..Self::default() }
    }

    /// Makes copies use `new` where the original uses `old`.
    pub fn bind(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    /// What stands for `old` in the copies made so far.
    pub fn value(&self, values: &mut Values, old: Value) -> Value {
        match (self.values.get(&old), self.source) {
            (Some(&new), _) => new,
            (None, None) => old,
            (None, Some(source)) => {
                assert!(source.origin(old) != Origin::Defined, "{old} is used outside its function");
                values.intern(source.ty(old), source.origin(old))
            }
        }
    }

    pub fn region(&mut self, values: &mut Values, region: &Region) -> Region {
        let mut copy = region.clone();
        self.renew_region(values, &mut copy);
        copy
    }

    pub fn ops(&mut self, values: &mut Values, ops: &[Op]) -> Vec<Op> {
        let mut copy = ops.to_vec();
        self.renew_ops(values, &mut copy);
        copy
    }

    /// Turns the region into its own copy, for when the original is not needed.
    pub fn renew_region(&mut self, values: &mut Values, region: &mut Region) {
        region.parameters.iter_mut().for_each(|parameter| self.define(values, parameter));
        self.renew_ops(values, &mut region.ops);
        region.yields.iter_mut().for_each(|value| *value = self.value(values, *value));
    }

    fn renew_ops(&mut self, values: &mut Values, ops: &mut [Op]) {
        // Labels come first, because a jump may stand before its label.
        for op in ops.iter_mut() {
            if let OpKind::Label(label) | OpKind::Block { exit: label, .. } | OpKind::Loop { exit: label, .. } =
                &mut op.kind
            {
                let name = self.source.unwrap_or(values).label_name(*label).map(str::to_owned);
                let new = values.label(name.as_deref());
                self.labels.insert(std::mem::replace(label, new), new);
            }
        }
        for op in ops {
            op.operands_mut(|value| *value = self.value(values, *value));
            if let OpKind::Jump { target, .. } = &mut op.kind {
                *target = self.labels.get(target).copied().unwrap_or(*target);
            }
            op.regions_mut().into_iter().for_each(|region| self.renew_region(values, region));
            op.results.iter_mut().for_each(|result| self.define(values, result));
        }
    }

    fn define(&mut self, values: &mut Values, value: &mut Value) {
        let new = match self.source {
            None => values.like(*value),
            Some(source) => match source.name(*value) {
                Some(name) => values.named(source.ty(*value), name),
                None => values.fresh(source.ty(*value)),
            },
        };
        values.describe(new, self.source.and_then(|source| source.variable(*value)));
        self.values.insert(std::mem::replace(value, new), new);
    }
}
