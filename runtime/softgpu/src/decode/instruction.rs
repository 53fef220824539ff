//! The table of opcodes, and the means by which an instruction's decoder reads its modifiers.
//!
//! A decoder takes the modifiers that it understands. Any that are left over are an error, so none is ignored.

use smallvec::SmallVec;

use super::function::Builder;
use super::{bits, compare, control, convert, float, integer, memory, synchronize};
use crate::error::Result;
use crate::program::{Destination, Formula, Guard, Operation, Source};
use crate::syntax::{Instruction, Operand};
use crate::types::Type;

pub(super) fn decode<'a>(builder: &mut Builder<'a, '_>, written: &'a Instruction<'a>) -> Result<()> {
    let mut decoder = Decoder { builder, written, modifiers: written.modifiers[..].into(), guard: None };
    decoder.guard = match written.guard {
        Some(Operand::Name(name)) => Some(Guard { row: decoder.register(name, Type::PREDICATE)?.row, negated: false }),
        Some(Operand::Not(name)) => Some(Guard { row: decoder.register(name, Type::PREDICATE)?.row, negated: true }),
        _ => None,
    };
    dispatch(&mut decoder)?;
    match decoder.modifiers.first() {
        Some(modifier) => decoder.error(format!("unexpected modifier `.{modifier}`")),
        None => Ok(()),
    }
}

fn dispatch(d: &mut Decoder) -> Result<()> {
    let is_float = d.modifiers.iter().any(|&modifier| matches!(modifier, "f32" | "f64"));
    match d.opcode() {
        "add" | "sub" | "mul" | "div" | "mad" | "min" | "max" | "abs" | "neg" if is_float => float::arithmetic(d),
        "fma" | "sqrt" | "rcp" | "copysign" | "testp" => float::arithmetic(d),
        "rsqrt" | "sin" | "cos" | "lg2" | "ex2" => float::arithmetic(d),
        "add" | "sub" | "addc" | "subc" => integer::add(d),
        "mul" | "mad" | "madc" | "mul24" | "mad24" => integer::multiply(d),
        "div" | "rem" | "min" | "max" | "sad" => integer::divide_or_order(d),
        "abs" | "neg" => integer::sign(d),
        "and" | "or" | "xor" | "not" | "cnot" => bits::logic(d),
        "shl" | "shr" => bits::shift(d),
        "shf" => bits::funnel_shift(d),
        "popc" | "clz" | "brev" => bits::count_or_reverse(d),
        "bfind" => bits::find(d),
        "bfe" => bits::extract(d),
        "bfi" => bits::insert(d),
        "bmsk" | "szext" if d.builder.linker.version >= (7, 6) => bits::mask_or_extend(d),
        "prmt" => bits::permute(d),
        "lop3" => bits::lookup_table(d),
        "setp" => compare::set_predicate(d),
        "set" => compare::set(d),
        "selp" => compare::select(d),
        "slct" => compare::select_by_sign(d),
        "mov" => convert::copy(d),
        "cvt" => convert::convert(d),
        "cvta" => memory::convert_address(d),
        "isspacep" => memory::is_space(d),
        "ld" | "ldu" => memory::load(d),
        "st" => memory::store(d),
        "alloca" | "stacksave" | "stackrestore" if d.builder.linker.version >= (7, 3) => memory::stack(d),
        "atom" | "red" => memory::atomic(d),
        "fence" | "membar" => memory::fence(d),
        "bar" | "barrier" => synchronize::barrier(d),
        "shfl" => synchronize::shuffle(d),
        "vote" => synchronize::vote(d),
        "match" => synchronize::match_values(d),
        "activemask" => synchronize::active_mask(d),
        "bra" | "brx" => control::branch(d),
        "call" => control::call(d),
        "ret" | "exit" | "trap" => control::leave(d),
        "nanosleep" => control::sleep(d),
        _ => d.error("unknown instruction"),
    }
}

/// One instruction on its way to becoming one or more operations.
pub(super) struct Decoder<'a, 'l, 'b> {
    pub builder: &'b mut Builder<'a, 'l>,
    written: &'a Instruction<'a>,
    modifiers: SmallVec<[&'a str; 8]>,
    pub guard: Option<Guard>,
}

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn opcode(&self) -> &'a str {
        self.written.opcode
    }

    pub(super) fn error<T>(&self, message: impl std::fmt::Display) -> Result<T> {
        let modifiers: String = self.written.modifiers.iter().flat_map(|modifier| [".", modifier]).collect();
        self.builder.error(format!("`{}{modifiers}`: {message}", self.opcode()))
    }

    /// Takes the first modifier that `accept` makes something of.
    pub(super) fn take<T>(&mut self, accept: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, value) =
            self.modifiers.iter().enumerate().find_map(|(index, name)| Some((index, accept(name)?)))?;
        self.modifiers.remove(index);
        Some(value)
    }

    pub(super) fn flag(&mut self, name: &str) -> bool {
        self.one_of(name).is_some()
    }

    /// Takes one of `names`, which have spaces between them.
    pub(super) fn one_of(&mut self, names: &str) -> Option<&'a str> {
        self.take(|modifier| names.split(' ').any(|name| name == modifier).then_some(modifier))
    }

    pub(super) fn require(&mut self, names: &str) -> Result<&'a str> {
        self.one_of(names).map_or_else(|| self.error(format!("needs one of `.{}`", names.replace(' ', " ."))), Ok)
    }

    /// Takes the next type, which must be one of `names`.
    pub(super) fn ty(&mut self, names: &str) -> Result<Type> {
        match self.take(|name| Some((name, Type::from_name(name)?))) {
            Some((found, ty)) if names.split(' ').any(|name| name == found) => Ok(ty),
            _ => self.error(format!("the type must be one of `.{}`", names.replace(' ', " ."))),
        }
    }

    pub(super) fn all_operands(&self) -> &'a [Operand<'a>] {
        &self.written.operands
    }

    pub(super) fn operands<const N: usize>(&self) -> Result<&'a [Operand<'a>; N]> {
        self.all_operands().as_array().map_or_else(|| self.error(format!("takes {N} operands")), Ok)
    }

    /// Reads the usual operands: a destination, then one source of each of `inputs`.
    pub(super) fn signature(&mut self, result: Type, inputs: &[Type]) -> Result<(Destination, SmallVec<[Source; 4]>)> {
        let operands = self.all_operands();
        if operands.len() != inputs.len() + 1 {
            return self.error(format!("takes {} operands", inputs.len() + 1));
        }
        let sources = operands[1..].iter().zip(inputs).map(|(operand, &ty)| self.source(operand, ty));
        let sources = sources.collect::<Result<_>>()?;
        Ok((self.destination(&operands[0], result)?, sources))
    }

    /// Decodes an instruction that has the usual operands and means `formula`.
    pub(super) fn compute(
        &mut self,
        result: Type,
        inputs: &[Type],
        formula: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static,
    ) -> Result<()> {
        let (destination, sources) = self.signature(result, inputs)?;
        self.emit_formula(destination, &sources, formula);
        Ok(())
    }

    pub(super) fn emit_formula(
        &mut self,
        destination: Destination,
        sources: &[Source],
        formula: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static,
    ) {
        let formula: Box<dyn Formula> = Box::new(formula);
        let sources = std::array::from_fn(|index| *sources.get(index).unwrap_or(&sources[0]));
        self.emit(Operation::Compute { formula, destination, sources });
    }

    pub(super) fn emit_copy(&mut self, destination: Destination, source: Source) {
        self.emit_formula(destination, &[source], |[a, ..]| a);
    }

    pub(super) fn emit(&mut self, operation: Operation) {
        self.builder.emit(self.guard, operation);
    }
}
