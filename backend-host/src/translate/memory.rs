//! Loads, stores, and the copying and clearing of blocks of memory.

use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use gantry_abi::Entry;
use gantry_ir::{Access, SymbolId, Type, Value};
use smallvec::SmallVec;

use super::Translator;
use super::values::Binding;
use crate::Destination;

/// A longer block is left to the C library.
const MOST_INLINE_BYTES: u64 = 128;
const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();

impl Translator<'_> {
    pub(super) fn load(&mut self, ty: clif::Type, address: Value, access: Access) -> clif::Value {
        if let Binding::Register(variable) = self.bindings[address] {
            return self.builder.use_var(variable);
        }
        let (base, offset) = self.base_and_offset(address);
        // The processor fills a whole register anyway, and an extension can then use it as it is.
        self.accessing(ty, access, |this, flags| {
            let wide = match ty {
                types::I8 => this.ins().uload8(types::I64, flags, base, offset),
                types::I16 => this.ins().uload16(types::I64, flags, base, offset),
                _ => return this.ins().load(ty, flags, base, offset),
            };
            this.ins().ireduce(ty, wide)
        })
    }

    pub(super) fn store(&mut self, address: Value, value: Value, access: Access) {
        let value = self.value(value);
        if let Binding::Register(variable) = self.bindings[address] {
            return self.builder.def_var(variable, value);
        }
        let (base, offset) = self.base_and_offset(address);
        self.accessing(self.type_of(value), access, |this, flags| this.ins().store(flags, value, base, offset));
    }

    /// Cranelift has no `volatile`. But it keeps an access that may trap, and merges none across a sequence point.
    fn accessing<T>(&mut self, ty: clif::Type, access: Access, emit: impl FnOnce(&mut Self, MemFlagsData) -> T) -> T {
        if !access.volatile {
            return emit(self, if access.align >= ty.bytes() { UNALIGNED.with_aligned() } else { UNALIGNED });
        }
        self.ins().sequence_point();
        let result = emit(self, MemFlagsData::new());
        self.ins().sequence_point();
        result
    }

    pub(super) fn copy(&mut self, to: Value, from: Value, size: Value) {
        let (to, from) = (self.value(to), self.value(from));
        match self.function.values.as_constant(size) {
            Some(size) => self.copy_bytes(to, from, size),
            None => {
                let size = self.value(size);
                self.call_memcpy(to, from, size);
            }
        }
    }

    pub(crate) fn copy_bytes(&mut self, to: clif::Value, from: clif::Value, size: u64) {
        if size > MOST_INLINE_BYTES {
            let size = self.constant(types::I64, size);
            return self.call_memcpy(to, from, size);
        }
        for (offset, ty) in chunks(size) {
            let chunk = self.ins().load(ty, UNALIGNED, from, offset);
            self.ins().store(UNALIGNED, chunk, to, offset);
        }
    }

    /// Like gcc's code, ours relies on `memcpy` being harmless when both places are the same.
    fn call_memcpy(&mut self, to: clif::Value, from: clif::Value, size: clif::Value) {
        self.call_library("memcpy", [Type::PTR, Type::PTR, Type::I64], None, &[to, from, size]);
    }

    pub(super) fn zero(&mut self, to: Value, size: Value) {
        let to = self.value(to);
        let Some(size) = self.function.values.as_constant(size).filter(|&size| size <= MOST_INLINE_BYTES) else {
            let (zero, size) = (self.constant(types::I32, 0), self.value(size));
            self.call_library("memset", [Type::PTR, Type::I32, Type::I64], None, &[to, zero, size]);
            return;
        };
        for (offset, ty) in chunks(size) {
            let zero = self.constant(ty, 0);
            self.ins().store(UNALIGNED, zero, to, offset);
        }
    }

    pub(super) fn thread_local(&mut self, symbol: SymbolId) -> clif::Value {
        let address = self.symbol_address(symbol);
        match self.destination {
            Destination::ObjectFile | Destination::Assembly => address,
            Destination::Memory => self.call_runtime(Entry::ThreadLocal, &[address]).expect("it gives an address"),
        }
    }
}

/// Covers a short block with as few accesses as will not overlap, each with its offset.
fn chunks(size: u64) -> SmallVec<[(i32, clif::Type); 8]> {
    let mut chunks = SmallVec::new();
    let mut offset = 0;
    for ty in [types::I64X2, types::I64, types::I32, types::I16, types::I8] {
        while offset + u64::from(ty.bytes()) <= size {
            chunks.push((offset as i32, ty));
            offset += u64::from(ty.bytes());
        }
    }
    chunks
}
