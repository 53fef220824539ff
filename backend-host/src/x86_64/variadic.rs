//! `va_start` and `va_arg`, by section 3.5.7 of the System V ABI for x86-64.
//!
//! A variadic function saves its argument registers on entry. A `va_list` says how far into each kind of
//! register, and into the stack, the function has read:
//!
//! ~~~text
//! struct { unsigned gp_offset, fp_offset; void *overflow_arg_area, *reg_save_area; }
//! ~~~

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use gantry_ir::Passing;

use super::VECTOR_BYTES;
use super::call::{piece_type, store_piece};
use super::classify::{self, Class, EIGHTBYTE, INTEGER_REGISTERS, Piece, Used, VECTOR_REGISTERS};
use super::entry::stack_argument;
use crate::translate::{Place, Translator};

const OVERFLOW_ARG_AREA: i32 = 8;
const REG_SAVE_AREA: i32 = 16;
const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

/// Where one class of registers is in the save area.
struct Bank {
    /// The member of `va_list` that has the offset of the next one.
    member: i32,
    start: u32,
    stride: u32,
    registers: u32,
}

impl Bank {
    fn of(class: Class) -> Bank {
        match class {
            Class::Integer => Bank { member: 0, start: 0, stride: EIGHTBYTE, registers: INTEGER_REGISTERS },
            Class::Vector => Bank {
                member: 4,
                start: INTEGER_REGISTERS * EIGHTBYTE,
                stride: VECTOR_BYTES,
                registers: VECTOR_REGISTERS,
            },
        }
    }

    fn offset(&self, register: u32) -> u32 {
        self.start + register * self.stride
    }
}

pub(super) fn register_type(class: Class) -> clif::Type {
    if class == Class::Integer { types::I64 } else { types::F64X2 }
}

/// Saves the registers that no named parameter took. `next` gives the integer ones, then the vector ones.
pub(super) fn save_registers(translator: &mut Translator, used: Used, mut next: impl FnMut() -> clif::Value) -> Place {
    let place = translator.reserve(Bank::of(Class::Vector).offset(VECTOR_REGISTERS).into(), VECTOR_BYTES);
    let area = translator.address_of(place);
    for (bank, first) in banks(used) {
        for register in first..bank.registers {
            translator.ins().store(FLAGS, next(), area, bank.offset(register) as i32);
        }
    }
    place
}

pub(crate) fn va_start(translator: &mut Translator, list: clif::Value) {
    let incoming = translator.incoming.expect("only a variadic function has `va_start`");
    for (bank, first) in banks(incoming.used) {
        let offset = translator.ins().iconst(types::I32, i64::from(bank.offset(first)));
        translator.ins().store(FLAGS, offset, list, bank.member);
    }
    let overflow = stack_argument(translator, incoming.used.stack);
    translator.ins().store(FLAGS, overflow, list, OVERFLOW_ARG_AREA);
    let area = translator.address_of(incoming.save_area);
    translator.ins().store(FLAGS, area, list, REG_SAVE_AREA);
}

/// Steps past the next argument, and gives its address.
pub(crate) fn va_arg(translator: &mut Translator, list: clif::Value, passing: &Passing) -> clif::Value {
    let Some(pieces) = classify::pieces(passing) else { return next_on_stack(translator, list, passing) };
    let [registers, stack, done] = [(); 3].map(|()| translator.builder.create_block());
    let address = translator.builder.append_block_param(done, types::I64);
    let fits = fits_in_registers(translator, list, &pieces);
    translator.ins().brif(fits, registers, &[], stack, &[]);

    translator.open(registers);
    let saved = next_in_registers(translator, list, passing, &pieces);
    translator.ins().jump(done, &[saved.into()]);
    translator.open(stack);
    let passed = next_on_stack(translator, list, passing);
    translator.ins().jump(done, &[passed.into()]);
    translator.open(done);
    address
}

fn banks(used: Used) -> [(Bank, u32); 2] {
    [(Bank::of(Class::Integer), used.integers), (Bank::of(Class::Vector), used.vectors)]
}

fn fits_in_registers(translator: &mut Translator, list: clif::Value, pieces: &[Piece]) -> clif::Value {
    let [integers, vectors] = [Class::Integer, Class::Vector].map(|class| {
        let bank = Bank::of(class);
        let last = bank.offset(bank.registers - classify::count(pieces, class));
        let offset = translator.ins().load(types::I32, FLAGS, list, bank.member);
        translator.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, offset, i64::from(last))
    });
    translator.ins().band(integers, vectors)
}

fn next_in_registers(
    translator: &mut Translator,
    list: clif::Value,
    passing: &Passing,
    pieces: &[Piece],
) -> clif::Value {
    let Passing::Aggregate(aggregate) = passing else { return next_register(translator, list, pieces[0].class) };
    // An aggregate's pieces are not side by side in the save area.
    let place = translator.reserve(aggregate.size, aggregate.align);
    let whole = translator.address_of(place);
    for piece in pieces {
        let saved = next_register(translator, list, piece.class);
        let value = translator.ins().load(piece_type(piece), FLAGS, saved, 0);
        store_piece(translator, whole, piece, value);
    }
    whole
}

fn next_register(translator: &mut Translator, list: clif::Value, class: Class) -> clif::Value {
    let bank = Bank::of(class);
    let offset = translator.ins().load(types::I32, FLAGS, list, bank.member);
    let next = translator.ins().iadd_imm_u(offset, i64::from(bank.stride));
    translator.ins().store(FLAGS, next, list, bank.member);
    let area = translator.ins().load(types::I64, FLAGS, list, REG_SAVE_AREA);
    let offset = translator.ins().uextend(types::I64, offset);
    translator.ins().iadd(area, offset)
}

fn next_on_stack(translator: &mut Translator, list: clif::Value, passing: &Passing) -> clif::Value {
    let (size, align) = classify::stack_shape(passing);
    let mut address = translator.ins().load(types::I64, FLAGS, list, OVERFLOW_ARG_AREA);
    if align > EIGHTBYTE {
        address = translator.align_up(address, align);
    }
    let next = translator.ins().iadd_imm_s(address, size as i64);
    translator.ins().store(FLAGS, next, list, OVERFLOW_ARG_AREA);
    address
}
