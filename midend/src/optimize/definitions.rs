//! Finds the pure op that defines a value, so that passes can match patterns of several ops.

use gantry_ir::{Op, OpKind, Pure, Region, Value, Values};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Definitions(FxHashMap<Value, Pure>);

impl Definitions {
    /// Those of the region's own ops, and not of the regions within it.
    pub(crate) fn directly_in(region: &Region) -> Definitions {
        let mut definitions = Definitions::default();
        region.ops.iter().for_each(|op| definitions.record(op));
        definitions
    }

    pub(crate) fn record(&mut self, op: &Op) {
        if let OpKind::Pure(pure) = op.kind {
            self.0.insert(op.result(), pure);
        }
    }

    /// The address as another one plus a constant.
    pub(super) fn base_and_offset(&self, address: Value, values: &Values) -> (Value, u64) {
        match self.get(address) {
            Some(Pure::Offset { base, bytes }) if let Some(offset) = values.as_constant(bytes) => (base, offset),
            _ => (address, 0),
        }
    }

    pub(crate) fn get(&self, value: Value) -> Option<Pure> {
        self.0.get(&value).copied()
    }
}
