//! Tells which object an address points into, where that is plain. Two different objects never overlap.

use gantry_ir::{Function, OpKind, Pure, SymbolId, Symbols, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Object {
    Local(Value),
    Global(SymbolId),
}

pub(super) struct Objects(FxHashMap<Value, Object>);

impl Objects {
    pub(super) fn of(function: &Function, symbols: &Symbols) -> Objects {
        let global = |symbol: SymbolId| Object::Global(symbols[symbol].alias_of.unwrap_or(symbol));
        let mut objects = FxHashMap::default();
        function.body.walk(&mut |op| {
            op.operands(|&value| objects.extend(function.values.as_symbol(value).map(|id| (value, global(id)))));
            let object = match op.kind {
                OpKind::Variable { .. } | OpKind::StackAllocate { .. } => Some(Object::Local(op.result())),
                OpKind::ThreadLocal { symbol } => Some(global(symbol)),
                // C does not let pointer arithmetic lead from one object to another.
                OpKind::Pure(Pure::Offset { base, .. } | Pure::Element { base, .. }) => objects.get(&base).copied(),
                _ => None,
            };
            objects.extend(object.map(|object| (op.result(), object)));
        });
        Objects(objects)
    }

    pub(super) fn get(&self, address: Value) -> Option<Object> {
        self.0.get(&address).copied()
    }

    pub(super) fn are_distinct(&self, first: Value, second: Value) -> bool {
        self.get(first).zip(self.get(second)).is_some_and(|(first, second)| first != second)
    }
}
