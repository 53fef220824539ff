//! The names of the builtins, and what each stands for.

use super::atomic::{self, Atomic};
use crate::ast::BinaryOperator::{self, *};
use crate::ast::{Builtin, Comparison};
use crate::check::library;
use crate::types::{FloatKind, IntegerKind, TypeId};

#[derive(Clone, Copy)]
pub(super) enum Form {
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
pub(super) enum BitQuery {
    Count(Builtin),
    Parity,
    FindFirstSet,
    RedundantSignBits,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FloatQuery {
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
pub(super) fn find(name: &str) -> Option<(Form, usize)> {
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
