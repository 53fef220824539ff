//! The caller's side of the calling convention.
//!
//! Cranelift gives registers to scalars in order, and knows no aggregates. So we decide every place ourselves,
//! and hand it the register arguments, then padding that uses up the integer registers, then the stack's words.

use cranelift_codegen::ir::{self as clif, AbiParam, ArgumentPurpose, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::CallConv;
use gantry_ir::{Extension, Passing, Signature};
use smallvec::SmallVec;

use super::classify::{self, Class, EIGHTBYTE, INTEGER_REGISTERS, Location, Piece, Used};
use super::{STACK_ALIGN, Thunk};
use crate::Problem;
use crate::translate::{Translator, clif_type};

/// An aggregate on the stack that is larger than this is copied there by `memcpy`.
const MOST_BYTES_BY_WORDS: u64 = 128;
/// Cranelift's own limit.
const MOST_STACK_BYTES: u64 = 128 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Callee<'a> {
    Named(&'a str),
    Pointer(clif::Value),
}

/// Calls a function with arguments as the IR has them, and gives its result if that is a scalar.
pub(crate) fn call(
    translator: &mut Translator,
    callee: Callee,
    signature: &Signature,
    arguments: &[clif::Value],
) -> Option<clif::Value> {
    let (destination, arguments) = arguments.split_at(arguments.len() - signature.parameters.len());
    let mut outgoing = Outgoing::default();
    if classify::returns_in_memory(signature) {
        outgoing.registers.push(destination[0]);
    }
    let mut used = Used::by_result(signature);
    for (position, (passing, &value)) in signature.parameters.iter().zip(arguments).enumerate() {
        let (_, align) = classify::stack_shape(passing);
        // `va_arg` would look for it at an aligned address, and we cannot align the stack that far.
        if align > STACK_ALIGN && signature.fixed.is_some_and(|fixed| (1..=position).contains(&(fixed as usize))) {
            translator.fail(Problem::OverAlignedArgument(align));
        }
        match used.assign(passing) {
            Location::Registers(pieces) => outgoing.registers.extend(in_registers(translator, passing, &pieces, value)),
            Location::Stack(_) if used.stack > MOST_STACK_BYTES => translator.fail_as_too_large(),
            Location::Stack(offset) => outgoing.push_on_stack(translator, passing, value, offset),
        }
    }

    let thunk = signature.fixed.map(|_| match callee {
        Callee::Named(name) => Thunk::Direct(name.to_owned()),
        Callee::Pointer(pointer) => {
            let offset = outgoing.stack_bytes as u32;
            outgoing.push_word(pointer);
            Thunk::Indirect(offset)
        }
    });
    let thunk_name = thunk.as_ref().map(Thunk::name);
    translator.thunks.extend(thunk);
    let callee = thunk_name.as_deref().map_or(callee, Callee::Named);

    let pieces = signature.result.as_ref().and_then(classify::pieces).unwrap_or_default();
    let returns = match signature.result_type() {
        Some(ty) => vec![AbiParam::new(clif_type(ty))],
        None => pieces.iter().map(|piece| AbiParam::new(piece_type(piece))).collect(),
    };
    let results = outgoing.emit(translator, callee, used, returns);
    if let [destination] = *destination {
        pieces.iter().zip(results).for_each(|(piece, value)| store_piece(translator, destination, piece, value));
        return None;
    }
    results.first().copied()
}

#[derive(Default)]
struct Outgoing {
    registers: SmallVec<[clif::Value; 8]>,
    stack: Vec<(AbiParam, clif::Value)>,
    stack_bytes: u64,
}

impl Outgoing {
    fn push_word(&mut self, word: clif::Value) {
        self.stack.push((AbiParam::new(types::I64), word));
        self.stack_bytes += u64::from(EIGHTBYTE);
    }

    fn push_on_stack(&mut self, translator: &mut Translator, passing: &Passing, value: clif::Value, offset: u64) {
        while self.stack_bytes < offset {
            self.push_word(translator.ins().iconst(types::I64, 0));
        }
        let size = match passing {
            Passing::Aggregate(aggregate) => aggregate.size,
            Passing::Scalar(ty, _) if ty.is_vector() => {
                let words = translator.bitcast(types::I64X2, value);
                return (0..2).for_each(|lane| self.push_word(translator.ins().extractlane(words, lane)));
            }
            Passing::Scalar(ty, extension) => {
                let bits = translator.bitcast(clif_type(*ty).as_int(), value);
                return self.push_word(translator.resize(types::I64, bits, *extension == Extension::Signed));
            }
        };
        let mut copied = 0;
        if size > MOST_BYTES_BY_WORDS {
            copied = size as u32 / EIGHTBYTE * EIGHTBYTE;
            self.stack.push((AbiParam::special(types::I64, ArgumentPurpose::StructArgument(copied)), value));
            self.stack_bytes += u64::from(copied);
        }
        for offset in (copied..size as u32).step_by(EIGHTBYTE as usize) {
            let piece = Piece { class: Class::Integer, offset, size: EIGHTBYTE.min(size as u32 - offset) };
            self.push_word(load_piece(translator, value, &piece));
        }
    }

    fn emit(
        mut self,
        translator: &mut Translator,
        callee: Callee,
        used: Used,
        returns: Vec<AbiParam>,
    ) -> SmallVec<[clif::Value; 2]> {
        if !self.stack.is_empty() {
            self.registers.extend((used.integers..INTEGER_REGISTERS).map(|_| translator.ins().iconst(types::I64, 0)));
        }
        let registers = self.registers.iter().map(|&value| (AbiParam::new(translator.type_of(value)), value));
        let (params, values): (Vec<_>, Vec<_>) = registers.chain(self.stack).unzip();
        let builder = &mut translator.builder;
        let signature = builder.import_signature(clif::Signature { params, returns, call_conv: CallConv::SystemV });
        let call = match callee {
            Callee::Pointer(pointer) => builder.ins().call_indirect(signature, pointer, &values),
            Callee::Named(name) => {
                // The linker provides a stub if the function turns out to be far away.
                let name = clif::ExternalName::testcase(name);
                let function =
                    builder.import_function(clif::ExtFuncData { name, signature, colocated: true, patchable: false });
                builder.ins().call(function, &values)
            }
        };
        builder.inst_results(call).into()
    }
}

/// What the registers hold for an argument or a result.
pub(super) fn in_registers(
    translator: &mut Translator,
    passing: &Passing,
    pieces: &[Piece],
    value: clif::Value,
) -> SmallVec<[clif::Value; 2]> {
    let in_register = |piece| match *passing {
        Passing::Aggregate(_) => load_piece(translator, value, piece),
        Passing::Scalar(ty, extension) if is_widened(ty, extension) => {
            translator.resize(types::I32, value, extension == Extension::Signed)
        }
        Passing::Scalar(..) => value,
    };
    pieces.iter().map(in_register).collect()
}

/// Whether a scalar travels as an `int`. The ABI does not ask for this, but clang's code relies on it.
pub(super) fn is_widened(ty: gantry_ir::Type, extension: Extension) -> bool {
    extension != Extension::None && ty.bytes() < 4
}

/// The type of the register that holds a piece of an aggregate.
pub(super) fn piece_type(piece: &Piece) -> clif::Type {
    match piece.class {
        Class::Integer => types::I64,
        Class::Vector if piece.size == 4 => types::F32,
        Class::Vector => types::F64,
    }
}

/// Reads no byte beyond the piece, since the next page may not be mapped.
fn load_piece(translator: &mut Translator, address: clif::Value, piece: &Piece) -> clif::Value {
    let (ty, flags) = (piece_type(piece), MemFlagsData::new().with_notrap());
    if piece.size == ty.bytes() {
        return translator.ins().load(ty, flags, address, piece.offset as i32);
    }
    let mut word = translator.ins().iconst(types::I64, 0);
    for (offset, part) in parts(piece.size) {
        let bits = translator.ins().load(part, flags, address, (piece.offset + offset) as i32);
        let bits = translator.ins().uextend(types::I64, bits);
        let bits = translator.ins().ishl_imm_u(bits, i64::from(8 * offset));
        word = translator.ins().bor(word, bits);
    }
    translator.bitcast(ty, word)
}

pub(super) fn store_piece(translator: &mut Translator, address: clif::Value, piece: &Piece, value: clif::Value) {
    let flags = MemFlagsData::new().with_notrap();
    if piece.size == piece_type(piece).bytes() {
        translator.ins().store(flags, value, address, piece.offset as i32);
        return;
    }
    let word = translator.bitcast(types::I64, value);
    for (offset, part) in parts(piece.size) {
        let bits = translator.ins().ushr_imm_u(word, i64::from(8 * offset));
        let bits = translator.ins().ireduce(part, bits);
        translator.ins().store(flags, bits, address, (piece.offset + offset) as i32);
    }
}

/// Cuts fewer than eight bytes into integers, largest first, each with its offset.
fn parts(size: u32) -> impl Iterator<Item = (u32, clif::Type)> {
    let present = [types::I32, types::I16, types::I8].into_iter().filter(move |part| size & part.bytes() != 0);
    present.map(move |part| (size & !(2 * part.bytes() - 1), part))
}
