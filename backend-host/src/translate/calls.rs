//! Calls and returns, and the side stack that they must keep in step with the real one.
//!
//! Cranelift's frames have a fixed size, so VLAs and `alloca` use a second stack that the runtime keeps.
//! A function that allocates there notes the top on entry, and puts it back at every return.

use cranelift_codegen::ir::{self as clif, types};
use gantry_abi::{Entry, Word};
use gantry_ir::{OpKind, Passing, Signature, Type, Value};
use smallvec::SmallVec;

use super::{Place, Translator};
use crate::x86_64::{self, Callee};

impl Translator<'_> {
    pub(super) fn call(&mut self, callee: Value, arguments: &[Value], signature: &Signature) -> Option<clif::Value> {
        // If the call returns a second time, `longjmp` has skipped the returns of other functions.
        let mark = self.returns_twice.then(|| self.save_side_stack());
        let callee = match self.function.values.as_symbol(callee) {
            Some(symbol) => Callee::Named(&self.module.symbols[symbol].name),
            None => Callee::Pointer(self.value(callee)),
        };
        let arguments: SmallVec<[_; 8]> = arguments.iter().map(|&argument| self.value(argument)).collect();
        let result = x86_64::call(self, callee, signature, &arguments);
        self.restore_side_stack(mark);
        result
    }

    pub(super) fn return_from_function(&mut self, value: Option<Value>) {
        let function = self.function;
        let result = match function.signature.result {
            Some(Passing::Aggregate(_)) => Some(function.body.parameters[0]),
            // Only the code after a label that nothing jumps to can run off the end of such a function.
            Some(Passing::Scalar(..)) if value.is_none() => return self.trap(),
            _ => value,
        };
        self.restore_side_stack(self.side_stack_mark);
        let result = result.map(|result| self.value(result));
        x86_64::leave(self, &function.signature, result);
        self.reachable = false;
    }

    pub(super) fn enter_side_stack(&mut self) {
        if self.function.body.contains(&mut |op| matches!(op.kind, OpKind::StackAllocate { .. })) {
            self.side_stack_mark = Some(self.save_side_stack());
        }
    }

    pub(super) fn stack_allocate(&mut self, size: Value, align: u32) -> clif::Value {
        let arguments = [self.value(size), self.constant(types::I64, align.into())];
        self.call_runtime(Entry::StackAllocate, &arguments).expect("it gives an address")
    }

    pub(super) fn stack_save(&mut self) -> clif::Value {
        self.call_runtime(Entry::StackSave, &[]).expect("it gives a mark")
    }

    pub(super) fn stack_restore(&mut self, mark: clif::Value) {
        self.call_runtime(Entry::StackRestore, &[mark]);
    }

    fn save_side_stack(&mut self) -> Place {
        let mark = self.stack_save();
        self.save(mark)
    }

    fn restore_side_stack(&mut self, saved: Option<Place>) {
        if let Some(place) = saved {
            let mark = self.reload(types::I64, place);
            self.stack_restore(mark);
        }
    }

    pub(super) fn call_runtime(&mut self, entry: Entry, arguments: &[clif::Value]) -> Option<clif::Value> {
        let ty = |word| match word {
            Word::I32 => Type::I32,
            Word::I64 => Type::I64,
            Word::Ptr => Type::PTR,
        };
        self.call_library(entry.symbol(), entry.parameters().iter().copied().map(ty), entry.result().map(ty), arguments)
    }

    pub(super) fn call_library(
        &mut self,
        name: &str,
        parameters: impl IntoIterator<Item = Type>,
        result: Option<Type>,
        arguments: &[clif::Value],
    ) -> Option<clif::Value> {
        x86_64::call(self, Callee::Named(name), &Signature::scalars(parameters, result), arguments)
    }
}
