//! What stands for each of the IR's values in Cranelift.

use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, Endianness, InstBuilder, MemFlagsData, types};
use cranelift_frontend::Variable;
use gantry_ir::{Origin, Pure, Scalar, SymbolId, SymbolKind, Type, UnaryOp, Value};

use super::{Place, Translator};
use crate::Destination;

#[derive(Clone, Copy, Default)]
pub(super) enum Binding {
    /// Its definition was skipped because control cannot reach it.
    #[default]
    Unreached,
    Value(clif::Value),
    /// The opposite of a `bool`. A branch on it just swaps its targets.
    Negation(clif::Value),
    /// An address plus a constant, which a load or store adds for nothing.
    Offset(clif::Value, i32),
    /// The address of a variable that lives in registers. Only loads and stores use it.
    Register(Variable),
    /// An address in the frame, which is cheaper to compute again than to keep.
    Address(Place),
    /// A value that is kept in the frame. A register or a shared spill slot would not survive `longjmp`.
    Saved(Place),
}

pub(crate) fn clif_type(ty: Type) -> clif::Type {
    let lane = match ty.scalar {
        Scalar::Bool | Scalar::I8 => types::I8,
        Scalar::I16 => types::I16,
        Scalar::I32 => types::I32,
        Scalar::I64 | Scalar::Ptr => types::I64,
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
    };
    if ty.is_vector() { lane.by(ty.lanes.into()).expect("a vector fills a register") } else { lane }
}

impl Translator<'_> {
    /// The value, for use at this point. Constants are made afresh, so that they tie up no register.
    pub(super) fn value(&mut self, value: Value) -> clif::Value {
        let ty = clif_type(self.function.values.ty(value));
        match (self.function.values.origin(value), self.bindings[value]) {
            (_, Binding::Value(value)) => value,
            (Origin::Constant(bits), _) => self.constant(ty, bits),
            (Origin::Symbol(symbol), _) => self.symbol_address(symbol),
            (_, Binding::Negation(truth)) => self.ins().bxor_imm_u(truth, 1),
            (_, Binding::Offset(base, bytes)) => self.ins().iadd_imm_s(base, i64::from(bytes)),
            (_, Binding::Address(place)) => self.address_of(place),
            (_, Binding::Saved(place)) => self.reload(ty, place),
            (_, Binding::Unreached) => self.constant(ty, 0),
            (_, Binding::Register(_)) => unreachable!("a variable whose address is used lives in memory"),
        }
    }

    /// The binding of an op that its users may be able to absorb. If so, Cranelift never has to look at it.
    pub(super) fn deferred(&mut self, pure: Pure, ty: Type) -> Option<Binding> {
        let constant = |value| self.function.values.as_constant(value);
        match pure {
            _ if self.returns_twice => None,
            Pure::Unary(UnaryOp::Not, truth) if ty == Type::BOOL => Some(match self.bindings[truth] {
                Binding::Negation(plain) => Binding::Value(plain),
                _ => Binding::Negation(self.value(truth)),
            }),
            Pure::Offset { base, bytes } => self.offset(base, constant(bytes)?),
            Pure::Element { base, index, stride } => {
                self.offset(base, constant(index)?.wrapping_mul(constant(stride)?))
            }
            _ => None,
        }
    }

    fn offset(&mut self, base: Value, bytes: u64) -> Option<Binding> {
        let bytes = i32::try_from(bytes as i64).ok()?;
        match self.bindings[base] {
            Binding::Offset(base, earlier) => Some(Binding::Offset(base, earlier.checked_add(bytes)?)),
            _ => Some(Binding::Offset(self.value(base), bytes)),
        }
    }

    /// An address, in the two parts that a load or store takes.
    pub(super) fn base_and_offset(&mut self, address: Value) -> (clif::Value, i32) {
        match self.bindings[address] {
            Binding::Offset(base, bytes) => (base, bytes),
            _ => (self.value(address), 0),
        }
    }

    pub(crate) fn define(&mut self, value: Value, result: clif::Value) {
        self.bindings[value] =
            if self.returns_twice { Binding::Saved(self.save(result)) } else { Binding::Value(result) };
    }

    pub(crate) fn define_as_place(&mut self, address: Value, place: Place) {
        self.bindings[address] = Binding::Address(place);
    }

    /// For a vector, `bits` goes in every lane.
    pub(crate) fn constant(&mut self, ty: clif::Type, bits: u64) -> clif::Value {
        match ty {
            types::F32 => self.ins().f32const(Ieee32::with_bits(bits as u32)),
            types::F64 => self.ins().f64const(Ieee64::with_bits(bits)),
            _ if ty.is_vector() => {
                let lane = &bits.to_le_bytes()[..ty.lane_type().bytes() as usize];
                self.vector_constant(ty, lane.repeat(ty.lane_count() as usize))
            }
            _ => self.ins().iconst(ty, bits as i64),
        }
    }

    pub(super) fn symbol_address(&mut self, id: SymbolId) -> clif::Value {
        let symbol = &self.module.symbols[id];
        let tls = symbol.kind == SymbolKind::ThreadLocal && self.destination != Destination::Memory;
        let global = *self.symbols.entry(id).or_insert_with(|| {
            // Despite what Cranelift calls it, this is just a name given as text.
            let name = clif::ExternalName::testcase(&symbol.name);
            self.builder.create_global_value(clif::GlobalValueData::Symbol {
                name,
                offset: 0.into(),
                colocated: false,
                tls,
            })
        });
        if tls { self.ins().tls_value(types::I64, global) } else { self.ins().symbol_value(types::I64, global) }
    }

    pub(crate) fn type_of(&self, value: clif::Value) -> clif::Type {
        self.builder.func.dfg.value_type(value)
    }

    /// The same bits under a type of the same size.
    pub(crate) fn bitcast(&mut self, to: clif::Type, value: clif::Value) -> clif::Value {
        let from = self.type_of(value);
        if from == to {
            return value;
        }
        let mut flags = MemFlagsData::new();
        if from.lane_count() != to.lane_count() {
            flags.set_endianness(Endianness::Little);
        }
        self.ins().bitcast(to, flags, value)
    }

    /// Extends or truncates an integer.
    pub(crate) fn resize(&mut self, to: clif::Type, value: clif::Value, signed: bool) -> clif::Value {
        match self.type_of(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.ins().ireduce(to, value),
            std::cmp::Ordering::Less if signed => self.ins().sextend(to, value),
            std::cmp::Ordering::Less if let Some(wide) = self.zero_extended(value) => self.resize(to, wide, false),
            std::cmp::Ordering::Less => self.ins().uextend(to, value),
        }
    }
}
