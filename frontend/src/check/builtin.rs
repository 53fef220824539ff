//! GNU C's builtin functions. Most are rewritten here into plain operators, so that few reach the tree.

use super::atomic::{self, Atomic};
use super::call::argument_count;
use super::conversion::Purpose;
use super::{Checker, library};
use crate::ast::BinaryOperator::*;
use crate::ast::*;
use crate::diagnostic::kinds::language::*;
use crate::span::Span;
use crate::syntax::{self, Identifier, Infix};
use crate::types::{Extent, FloatKind, IntegerKind, TypeId, TypeKind};

#[derive(Clone, Copy)]
enum Form {
    /// A node of the tree, with the types of its arguments and its result.
    Plain(Builtin, &'static [TypeId], TypeId),
    VaStart,
    VaEnd,
    VaCopy,
    Alloca,
    Frame(Builtin),
    /// Evaluates its arguments and has no other effect.
    Prefetch,
    AssumeAligned,
    ConstantP,
    ChooseExpr,
    ClassifyType,
    ObjectSize,
    StringLength,
    MakeComplex,
    Bits(BitQuery, IntegerKind),
    /// The type is that of all three operands, for the builtins that fix it.
    Overflow(BinaryOperator, Option<IntegerKind>),
    Infinity(FloatKind),
    Nan(FloatKind),
    Classify(FloatQuery),
    Fpclassify,
    QuietCompare(Comparison),
    LessGreater,
    Unordered,
    Atomic(Atomic),
}

#[derive(Clone, Copy)]
enum BitQuery {
    Count(Builtin),
    Parity,
    FindFirstSet,
    RedundantSignBits,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FloatQuery {
    Nan,
    Infinite,
    InfiniteWithSign,
    Finite,
    Normal,
    SignBit,
}

/// Answers `__has_builtin`.
pub(crate) fn is_builtin(name: &str) -> bool {
    let plain = name.strip_prefix("__builtin_");
    find(name).is_some()
        || matches!(plain, Some("va_arg" | "offsetof" | "types_compatible_p"))
        || library::is_library_function(plain.unwrap_or(name))
}

/// What a builtin does, and how many arguments it needs.
fn find(name: &str) -> Option<(Form, usize)> {
    const SHORT: TypeId = TypeId::integer(IntegerKind::UnsignedShort);
    let Some(name) = name.strip_prefix("__builtin_").or((name == "alloca").then_some(name)) else {
        return atomic::find(name).map(|(atomic, count)| (Form::Atomic(atomic), count));
    };
    Some(match name {
        "va_start" => (Form::VaStart, 2),
        "va_end" => (Form::VaEnd, 1),
        "va_copy" => (Form::VaCopy, 2),
        "alloca" => (Form::Alloca, 1),
        "expect" => (Form::Plain(Builtin::Expect, &[TypeId::LONG; 2], TypeId::LONG), 2),
        "expect_with_probability" => (Form::Plain(Builtin::Expect, &[TypeId::LONG; 2], TypeId::LONG), 3),
        "unreachable" => (Form::Plain(Builtin::Unreachable, &[], TypeId::VOID), 0),
        "trap" => (Form::Plain(Builtin::Trap, &[], TypeId::VOID), 0),
        "debugtrap" => (Form::Plain(Builtin::DebugTrap, &[], TypeId::VOID), 0),
        "bswap16" => (Form::Plain(Builtin::ByteSwap, &[SHORT], SHORT), 1),
        "bswap32" => (Form::Plain(Builtin::ByteSwap, &[TypeId::UNSIGNED], TypeId::UNSIGNED), 1),
        "bswap64" => (Form::Plain(Builtin::ByteSwap, &[TypeId::SIZE], TypeId::SIZE), 1),
        "frame_address" => (Form::Frame(Builtin::FrameAddress), 1),
        "return_address" => (Form::Frame(Builtin::ReturnAddress), 1),
        "prefetch" => (Form::Prefetch, 1),
        "assume_aligned" => (Form::AssumeAligned, 2),
        "constant_p" => (Form::ConstantP, 1),
        "choose_expr" => (Form::ChooseExpr, 3),
        "classify_type" => (Form::ClassifyType, 1),
        "object_size" | "dynamic_object_size" => (Form::ObjectSize, 2),
        "strlen" => (Form::StringLength, 1),
        "complex" => (Form::MakeComplex, 2),
        "add_overflow" => (Form::Overflow(Add, None), 3),
        "sub_overflow" => (Form::Overflow(Subtract, None), 3),
        "mul_overflow" => (Form::Overflow(Multiply, None), 3),
        "isnan" | "isnanf" | "isnanl" => (Form::Classify(FloatQuery::Nan), 1),
        "isinf" | "isinff" | "isinfl" | "isinf_sign" => (Form::Classify(FloatQuery::InfiniteWithSign), 1),
        "isfinite" | "finite" | "finitef" => (Form::Classify(FloatQuery::Finite), 1),
        "isnormal" => (Form::Classify(FloatQuery::Normal), 1),
        "signbit" | "signbitf" | "signbitl" => (Form::Classify(FloatQuery::SignBit), 1),
        "fpclassify" => (Form::Fpclassify, 6),
        "isgreater" => (Form::QuietCompare(Comparison::Greater), 2),
        "isgreaterequal" => (Form::QuietCompare(Comparison::GreaterOrEqual), 2),
        "isless" => (Form::QuietCompare(Comparison::Less), 2),
        "islessequal" => (Form::QuietCompare(Comparison::LessOrEqual), 2),
        "islessgreater" => (Form::LessGreater, 2),
        "isunordered" => (Form::Unordered, 2),
        _ => return find_float_constant(name).or_else(|| find_sized(name)),
    })
}

fn find_float_constant(name: &str) -> Option<(Form, usize)> {
    let (stem, suffix) =
        ["inf", "huge_val", "nan"].into_iter().find_map(|stem| Some((stem, name.strip_prefix(stem)?)))?;
    let kind = match suffix {
        "f" | "f32" => FloatKind::Float,
        "" | "f64" | "f32x" => FloatKind::Double,
        "l" | "f64x" => FloatKind::LongDouble,
        "f128" => FloatKind::Float128,
        _ => return None,
    };
    Some(if stem == "nan" { (Form::Nan(kind), 1) } else { (Form::Infinity(kind), 0) })
}

/// The builtins that come in three sizes, such as `clzll` and `saddl_overflow`.
fn find_sized(name: &str) -> Option<(Form, usize)> {
    let stem = name.strip_suffix("_overflow").unwrap_or(name);
    [("", IntegerKind::Int), ("l", IntegerKind::Long), ("ll", IntegerKind::LongLong)].into_iter().find_map(
        |(suffix, kind)| {
            let overflow = |operator| {
                let kind = if stem.starts_with('u') { kind.to_unsigned() } else { kind };
                (Form::Overflow(operator, Some(kind)), 3)
            };
            Some(match (stem.strip_suffix(suffix)?, stem.len() < name.len()) {
                ("clz", false) => (Form::Bits(BitQuery::Count(Builtin::CountLeadingZeros), kind), 1),
                ("ctz", false) => (Form::Bits(BitQuery::Count(Builtin::CountTrailingZeros), kind), 1),
                ("popcount", false) => (Form::Bits(BitQuery::Count(Builtin::CountOnes), kind), 1),
                ("parity", false) => (Form::Bits(BitQuery::Parity, kind), 1),
                ("ffs", false) => (Form::Bits(BitQuery::FindFirstSet, kind), 1),
                ("clrsb", false) => (Form::Bits(BitQuery::RedundantSignBits, kind), 1),
                ("sadd" | "uadd", true) => overflow(Add),
                ("ssub" | "usub", true) => overflow(Subtract),
                ("smul" | "umul", true) => overflow(Multiply),
                _ => return None,
            })
        },
    )
}

/// One call of a builtin, while it is being rewritten.
pub(super) struct Call {
    pub name: Identifier,
    pub arguments: Vec<ExprId>,
    pub prelude: Vec<ExprId>,
    pub span: Span,
}

impl Checker<'_> {
    /// Checks the call, if the name is that of a builtin.
    pub(super) fn builtin_call(&mut self, name: Identifier, arguments: &[syntax::Expr], span: Span) -> Option<ExprId> {
        let (form, count) = find(&self.unit.names.text(name.name))?;
        let or_more = matches!(form, Form::Prefetch | Form::AssumeAligned)
            || self.unit.names.bytes(name.name).starts_with(b"__sync");
        let mut arguments: Vec<_> = arguments.iter().map(|argument| self.expression(argument)).collect();
        if arguments.len() < count || arguments.len() > count && !or_more {
            let callee = format!("`{}`", self.text(name.name));
            return Some(self.fail(argument_count(&callee, count, or_more, arguments.len(), span)));
        }
        let values = if matches!(form, Form::ChooseExpr) { 1 } else { arguments.len() };
        arguments[..values].iter_mut().for_each(|argument| *argument = self.value_of(*argument));
        let mut call = Call { name, arguments, prelude: Vec::new(), span };
        let is_sound = !call.arguments[..values].iter().any(|&argument| self.is_error(argument));
        Some(match is_sound.then(|| self.expand_builtin(form, &mut call)).flatten() {
            Some(result) => self.sequence(call.prelude, result),
            None => self.error_expression(span),
        })
    }

    /// Returns nothing after it has reported an error.
    fn expand_builtin(&mut self, form: Form, call: &mut Call) -> Option<ExprId> {
        let (span, pointer) = (call.span, self.unit.types.pointer_to(TypeId::VOID));
        Some(match form {
            Form::Plain(builtin, parameters, result) => {
                let convert = |(index, &ty)| self.argument(call, index, ty);
                let arguments = parameters.iter().enumerate().map(convert).collect::<Option<Vec<_>>>()?;
                self.builtin(builtin, &arguments, result, span)
            }
            Form::VaStart | Form::VaEnd | Form::VaCopy => self.variadic_builtin(form, call)?,
            Form::Alloca => {
                let size = self.argument(call, 0, TypeId::SIZE)?;
                self.builtin(Builtin::Alloca, &[size], pointer, span)
            }
            Form::Frame(builtin) => {
                if self.integer_value(call.arguments[0]) != Some(0) {
                    let message =
                        format!("`{}` is supported only for the current frame, number 0", self.text(call.name.name));
                    self.refuse_if_emitted(UNSUPPORTED.at(span, message));
                }
                self.builtin(builtin, &[], pointer, span)
            }
            Form::Prefetch => {
                call.prelude.extend(&call.arguments);
                self.void_value(span)
            }
            Form::AssumeAligned => {
                call.prelude.extend(call.arguments[1..].iter().filter(|&&argument| !self.is_constant(argument)));
                self.cast(call.arguments[0], pointer, span)
            }
            Form::ConstantP => {
                let is_constant =
                    self.is_constant(call.arguments[0]) || self.literal_bytes(call.arguments[0]).is_some();
                self.integer(is_constant.into(), TypeId::INT, span)
            }
            Form::ChooseExpr => {
                let condition =
                    self.require_integer_constant(call.arguments[0], "the condition of `__builtin_choose_expr`")?;
                call.arguments[if condition != 0 { 1 } else { 2 }]
            }
            Form::ClassifyType => self.integer(self.type_class(self.type_of(call.arguments[0])), TypeId::INT, span),
            Form::ObjectSize => {
                // The answers that mean "unknown": the largest size for an upper bound, and zero for a lower one.
                let kind = self.require_integer_constant(call.arguments[1], "the kind of `__builtin_object_size`")?;
                self.integer(if kind & 2 == 0 { -1 } else { 0 }, TypeId::SIZE, span)
            }
            Form::StringLength => match self.literal_bytes(call.arguments[0]) {
                Some(bytes) => self.integer(bytes.len() as i128, TypeId::SIZE, span),
                None => self.call_library("strlen", call.arguments.clone(), span),
            },
            Form::MakeComplex => {
                let real = self.float_argument(call, 0)?;
                let imaginary = self.argument(call, 1, self.type_of(real))?;
                self.complex(real, imaginary, span)
            }
            Form::Bits(query, kind) => self.bit_query(query, kind, call)?,
            Form::Overflow(operator, kind) => self.checked_arithmetic(operator, kind, call)?,
            Form::Infinity(kind) => self.float(f64::INFINITY, TypeId::float(kind), span),
            Form::Nan(kind) if self.literal_bytes(call.arguments[0]).is_some_and(|tag| matches!(tag, b"" | b"0")) => {
                self.float(f64::NAN, TypeId::float(kind), span)
            }
            Form::Nan(_) => return self.reject_argument(call, 0, "the empty string: a NaN's payload is not supported"),
            Form::Classify(query) => {
                let value = self.float_argument(call, 0)?;
                let value = self.save(value, &mut call.prelude);
                self.float_query(query, value)
            }
            Form::Fpclassify => self.float_class(call)?,
            Form::QuietCompare(_) | Form::LessGreater | Form::Unordered => self.quiet_comparison(form, call),
            Form::Atomic(atomic) => self.atomic_builtin(atomic, call)?,
        })
    }

    pub(super) fn argument(&mut self, call: &Call, index: usize, ty: TypeId) -> Option<ExprId> {
        let purpose = Purpose::Argument { number: index + 1, function: Some(call.name.name) };
        Some(self.convert_for(purpose, call.arguments[index], ty)).filter(|&value| !self.is_error(value))
    }

    pub(super) fn reject_argument<T>(&mut self, call: &Call, index: usize, needed: &str) -> Option<T> {
        let message = format!("argument {} of `{}` must be {needed}", index + 1, self.text(call.name.name));
        self.complain(INVALID_BUILTIN_CALL, self.span_of(call.arguments[index]), message);
        None
    }

    fn float_argument(&mut self, call: &Call, index: usize) -> Option<ExprId> {
        match self.kind_of(self.type_of(call.arguments[index])) {
            TypeKind::Float(_) => Some(call.arguments[index]),
            TypeKind::Integer(_) | TypeKind::Enum(_) => self.argument(call, index, TypeId::DOUBLE),
            _ => self.reject_argument(call, index, "a floating-point number"),
        }
    }

    fn call_library(&mut self, name: &str, arguments: Vec<ExprId>, span: Span) -> ExprId {
        let function = self.library_function(name, span).expect("the library table has the function");
        let callee = self.add(ExprKind::Function(function), self.unit[function].ty, span);
        self.call_with(callee, arguments, span)
    }

    /// gcc's numbers for the classes of types.
    fn type_class(&self, ty: TypeId) -> i128 {
        match self.kind_of(ty) {
            TypeKind::Integer(_) | TypeKind::Enum(_) => 1,
            TypeKind::Pointer(_) => 5,
            TypeKind::Float(_) => 8,
            TypeKind::Complex(_) => 9,
            TypeKind::Record(record) => 12 + i128::from(self.unit.types[record].is_union),
            _ => -1,
        }
    }
}

/// Variable arguments.
impl Checker<'_> {
    /// `__builtin_va_list`: an array of one record, laid out as the System V ABI says.
    pub(super) fn va_list_type(&mut self) -> TypeId {
        if let Some(ty) = self.va_list {
            return ty;
        }
        let pointer = self.unit.types.pointer_to(TypeId::VOID);
        let offsets = [("gp_offset", TypeId::UNSIGNED), ("fp_offset", TypeId::UNSIGNED)];
        let areas = [("overflow_arg_area", pointer), ("reg_save_area", pointer)];
        let record = self.builtin_record("__va_list_tag", &[offsets, areas].concat());
        *self.va_list.insert(self.unit.types.array_of(record, Extent::Fixed(1)))
    }

    fn require_va_list(&mut self, list: ExprId) -> Option<ExprId> {
        let array = self.va_list_type();
        let (types, ty) = (&self.unit.types, self.type_of(list));
        if types.pointee(ty).map(|record| types.kind(record))
            == types.as_array(array).map(|(record, _)| types.kind(record))
        {
            return Some(list);
        }
        self.reject_operand(list, "a `va_list`", self.span_of(list));
        None
    }

    fn variadic_builtin(&mut self, form: Form, call: &Call) -> Option<ExprId> {
        let (list, span) = (self.require_va_list(call.arguments[0])?, call.span);
        let effect = match form {
            Form::VaStart => {
                let signature = self.function.as_ref().map(|function| self.unit[function.id].signature);
                if !signature.is_some_and(|signature| self.unit.types[signature].variadic) {
                    self.complain(INVALID_BUILTIN_CALL, span, "`va_start` is used in a function that has no `...`");
                }
                self.builtin(Builtin::VaStart, &[list], TypeId::VOID, span)
            }
            Form::VaCopy => {
                let source = self.require_va_list(call.arguments[1])?;
                let (target, source) = (self.dereference(list, span), self.dereference(source, span));
                let source = self.value_of(source);
                self.store(target, source)
            }
            _ => list,
        };
        Some(self.convert(effect, TypeId::VOID))
    }

    pub(super) fn va_arg(&mut self, list: &syntax::Expr, ty: TypeId, span: Span) -> ExprId {
        let (list, ty) = (self.value(list), self.unit.types.unqualified(ty));
        let Some(list) = self.require_va_list(list) else { return self.error_expression(span) };
        let has_no_values = matches!(self.kind_of(ty), TypeKind::Void | TypeKind::Array { .. } | TypeKind::Function(_));
        if has_no_values || self.unit.types.size_of(ty).is_none() {
            return self.fail(INVALID_BUILTIN_CALL.at(span, format!("`va_arg` cannot fetch a `{}`", self.spell(ty))));
        }
        // The caller promoted the argument, so that is how it must be read.
        let value = self.builtin(Builtin::VaArg, &[list], self.unit.types.promoted_argument(ty), span);
        self.convert(value, ty)
    }
}

/// Bits, overflow and the classes of floating-point numbers.
impl Checker<'_> {
    /// `value operator constant`, in the value's type.
    fn with_constant(&mut self, operator: BinaryOperator, value: ExprId, constant: i128) -> ExprId {
        let span = self.span_of(value);
        let constant = self.integer(constant, self.type_of(value), span);
        self.binary(operator, value, constant, span)
    }

    fn bit_query(&mut self, query: BitQuery, kind: IntegerKind, call: &mut Call) -> Option<ExprId> {
        let (signed, unsigned, span) = (TypeId::integer(kind), TypeId::integer(kind.to_unsigned()), call.span);
        let value = self.argument(call, 0, unsigned)?;
        let result = match query {
            BitQuery::Count(builtin) => self.builtin(builtin, &[value], unsigned, span),
            BitQuery::Parity => {
                let ones = self.builtin(Builtin::CountOnes, &[value], unsigned, span);
                self.with_constant(And, ones, 1)
            }
            BitQuery::FindFirstSet => {
                let value = self.save(value, &mut call.prelude);
                let zeros = self.builtin(Builtin::CountTrailingZeros, &[value], unsigned, span);
                let position = self.with_constant(Add, zeros, 1);
                self.choose(value, position, value, span)
            }
            BitQuery::RedundantSignBits => {
                // The leading zeros of `(x ^ sign) << 1 | 1`.
                let value = self.save(value, &mut call.prelude);
                let as_signed = self.convert(value, signed);
                let sign = self.with_constant(ShiftRight, as_signed, (kind.bits() - 1).into());
                let magnitude = self.infix(Infix::Binary(Xor), value, sign, span);
                let shifted = self.with_constant(ShiftLeft, magnitude, 1);
                let marked = self.with_constant(Or, shifted, 1);
                self.builtin(Builtin::CountLeadingZeros, &[marked], unsigned, span)
            }
        };
        Some(self.convert(result, TypeId::INT))
    }

    /// Computes the exact result in two 64-bit halves, and compares it with what the result's type keeps of it.
    fn checked_arithmetic(
        &mut self,
        operator: BinaryOperator,
        kind: Option<IntegerKind>,
        call: &mut Call,
    ) -> Option<ExprId> {
        let (span, pointer) = (call.span, call.arguments[2]);
        let pointee = self.unit.types.pointee(self.type_of(pointer)).filter(|&ty| self.unit.types.is_integer(ty));
        let Some(result_type) = pointee.map(|ty| self.unit.types.unqualified(ty)) else {
            return self.reject_argument(call, 2, "a pointer to an integer");
        };
        let mut operand = |index| {
            let ty = kind.map_or(self.type_of(call.arguments[index]), TypeId::integer);
            let value = if self.unit.types.is_integer(ty) {
                self.argument(call, index, ty)
            } else {
                self.reject_argument(call, index, "an integer")
            };
            Some(self.halves(value?, &mut call.prelude))
        };
        let ([a, a_high], [b, b_high]) = (operand(0)?, operand(1)?);
        let low = self.binary(operator, a, b, span);
        let low = self.save(low, &mut call.prelude);
        let (join, first, second, carry) = match operator {
            Multiply => {
                let carry = self.builtin(Builtin::MultiplyHigh, &[a, b], TypeId::SIZE, span);
                (Add, self.binary(Multiply, a_high, b, span), self.binary(Multiply, a, b_high, span), carry)
            }
            Add => (Add, a_high, b_high, self.compare(Comparison::Less, low, a, span)),
            _ => (Subtract, a_high, b_high, self.compare(Comparison::Less, a, b, span)),
        };
        let partial = self.binary(join, first, second, span);
        let high = self.infix(Infix::Binary(join), partial, carry, span);
        let (place, kept) = (self.dereference(pointer, span), self.convert(low, result_type));
        let stored = self.assign(place, kept, span);
        let [kept_low, kept_high] = self.halves(stored, &mut call.prelude);
        let differences = [self.binary(Xor, low, kept_low, span), self.binary(Xor, high, kept_high, span)];
        let differs = self.binary(Or, differences[0], differences[1], span);
        Some(self.convert(differs, TypeId::BOOL))
    }

    /// The low and high halves of an integer extended to 128 bits.
    fn halves(&mut self, value: ExprId, prelude: &mut Vec<ExprId>) -> [ExprId; 2] {
        let is_signed = self.unit.types.as_integer(self.type_of(value)).is_some_and(IntegerKind::is_signed);
        let low = self.convert(value, TypeId::SIZE);
        let low = self.save(low, prelude);
        let extended = if is_signed {
            self.convert(low, TypeId::LONG)
        } else {
            self.integer(0, TypeId::LONG, self.span_of(value))
        };
        let high = self.with_constant(ShiftRight, extended, 63);
        [low, self.convert(high, TypeId::SIZE)]
    }

    /// Tests the bits of a saved value, so that no floating-point option can change the answer.
    fn float_query(&mut self, query: FloatQuery, value: ExprId) -> ExprId {
        let span = self.span_of(value);
        let (ty, smallest_normal, infinity) = match self.type_of(value) {
            TypeId::FLOAT => (TypeId::INT, f32::MIN_POSITIVE.to_bits().into(), f32::INFINITY.to_bits().into()),
            _ => (TypeId::LONG, f64::MIN_POSITIVE.to_bits().into(), i128::from(f64::INFINITY.to_bits())),
        };
        let bits = self.builtin(Builtin::Reinterpret, &[value], ty, span);
        let magnitude = self.with_constant(And, bits, infinity | (smallest_normal - 1));
        let mut test = |operator, value, bound| {
            let bound = self.integer(bound, ty, span);
            self.compare(operator, value, bound, span)
        };
        match query {
            FloatQuery::Nan => test(Comparison::Greater, magnitude, infinity),
            FloatQuery::Infinite => test(Comparison::Equal, magnitude, infinity),
            FloatQuery::Finite => test(Comparison::Less, magnitude, infinity),
            FloatQuery::SignBit => test(Comparison::Less, bits, 0),
            FloatQuery::Normal => {
                let large_enough = test(Comparison::GreaterOrEqual, magnitude, smallest_normal);
                let finite = test(Comparison::Less, magnitude, infinity);
                self.binary(And, large_enough, finite, span)
            }
            FloatQuery::InfiniteWithSign => {
                let (positive, infinite) =
                    (test(Comparison::Equal, bits, infinity), test(Comparison::Equal, magnitude, infinity));
                let twice = self.with_constant(Multiply, positive, 2);
                self.binary(Subtract, twice, infinite, span)
            }
        }
    }

    /// The arguments are the answers for NaN, infinite, normal, subnormal and zero, and then the number.
    fn float_class(&mut self, call: &mut Call) -> Option<ExprId> {
        let answers = (0..5).map(|index| self.argument(call, index, TypeId::INT)).collect::<Option<Vec<_>>>()?;
        let value = self.float_argument(call, 5)?;
        let value = self.save(value, &mut call.prelude);
        let small = self.choose(value, answers[3], answers[4], call.span);
        let tests = [FloatQuery::Nan, FloatQuery::Infinite, FloatQuery::Normal].into_iter().zip(answers);
        Some(tests.rfold(small, |otherwise, (query, answer)| {
            let holds = self.float_query(query, value);
            self.choose(holds, answer, otherwise, call.span)
        }))
    }

    fn quiet_comparison(&mut self, form: Form, call: &mut Call) -> ExprId {
        let span = call.span;
        if let Form::QuietCompare(operator) = form {
            return self.infix(Infix::Compare(operator), call.arguments[0], call.arguments[1], span);
        }
        let [a, b] = [0, 1].map(|index| self.save(call.arguments[index], &mut call.prelude));
        let tests = match form {
            Form::LessGreater => [(Comparison::Less, a, b), (Comparison::Greater, a, b)],
            _ => [(Comparison::NotEqual, a, a), (Comparison::NotEqual, b, b)],
        };
        let [first, second] =
            tests.map(|(operator, left, right)| self.infix(Infix::Compare(operator), left, right, span));
        self.infix(Infix::Binary(Or), first, second, span)
    }
}
