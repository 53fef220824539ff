//! Checked expressions.
//!
//! An expression is either a *place* (C's lvalue, or a function designator) or a *value*; its kind tells which.
//! Operands are values unless they are called places. A value's type is unqualified. A struct is a value like any other.

use super::{ExprId, FunctionId, Initializer, LabelId, StmtId, StringId, VariableId};
use crate::span::Span;
use crate::types::{FieldId, SignatureId, TypeId};

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    // Places.
    Variable(VariableId),
    Function(FunctionId),
    String(StringId),
    Dereference(ExprId),
    /// `base[index]`. The base is a pointer, often the `Decay` of an array. The index keeps its promoted type.
    Subscript {
        base: ExprId,
        index: ExprId,
    },
    /// A field of the place `base`; `unit.types[field]` has its offset and bits. `p->x` is `(*p).x`, and
    /// each anonymous struct on the way is a step of its own.
    Member {
        base: ExprId,
        field: FieldId,
    },
    /// `__real__` or `__imag__` of a complex place.
    ComplexPart {
        base: ExprId,
        imaginary: bool,
    },
    /// Initialises an unnamed automatic variable, each time it is evaluated, and is that variable.
    CompoundLiteral {
        variable: VariableId,
        initializer: Box<Initializer>,
    },

    // Values.
    /// A constant of an integer or pointer type, extended to 64 bits as its signedness says.
    Integer(u64),
    /// A constant, already rounded to its type.
    Float(f64),
    /// Reads a place. It is volatile or atomic if the place's type says so; the same goes for assignments.
    Load(ExprId),
    AddressOf(ExprId),
    /// The address of the first element of a place that is an array.
    Decay(ExprId),
    /// A cast, written or implied, between scalar types or from anything to `void`. To `_Bool` it compares with zero.
    Convert(ExprId),
    Unary {
        operator: UnaryOperator,
        operand: ExprId,
    },
    /// Both operands have the expression's arithmetic type, even in a shift.
    Binary {
        operator: BinaryOperator,
        left: ExprId,
        right: ExprId,
    },
    /// Both operands have the same arithmetic type, or both are pointers. The result is an `int`.
    Compare {
        operator: Comparison,
        left: ExprId,
        right: ExprId,
    },
    /// The operands are any scalars, and the result is an `int`.
    Logical {
        operator: LogicalOperator,
        left: ExprId,
        right: ExprId,
    },
    /// `pointer + index` or `pointer - index`, in elements. The index keeps its promoted type.
    PointerOffset {
        pointer: ExprId,
        index: ExprId,
        subtract: bool,
    },
    /// The distance between two pointers, in elements.
    PointerDifference {
        left: ExprId,
        right: ExprId,
    },
    /// Stores a value of the place's type. The result is what the place then holds: a bit-field cuts it short.
    Assign {
        place: ExprId,
        value: ExprId,
    },
    /// `place op= value`, and also `++` and `--`, whose value is a constant 1. The place's value is converted to
    /// `computation`, which is the type of `value`, combined, and converted back. If `computation` is a pointer,
    /// the value is an index as in `PointerOffset`. Only the postfix forms yield the old value.
    /// If `computation` is complex, a real operand stays real: an imaginary zero times an infinity would be a NaN.
    CompoundAssign {
        operator: BinaryOperator,
        place: ExprId,
        value: ExprId,
        computation: TypeId,
        yields_old: bool,
    },
    /// The condition is any scalar. Both branches have the expression's type, which may be `void`.
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// Evaluates `left` and drops it. The checker also uses it to assign its own unnamed variables.
    Comma {
        left: ExprId,
        right: ExprId,
    },
    /// The arguments are converted to the parameters of `signature`, or else promoted. That is the signature which
    /// the call saw: without a prototype, it may differ from the one that the function is defined with.
    Call {
        callee: Callee,
        signature: SignatureId,
        arguments: Box<[ExprId]>,
    },
    Builtin {
        builtin: Builtin,
        arguments: Box<[ExprId]>,
    },
    /// A complex number from two values of the type of its parts.
    Complex {
        real: ExprId,
        imaginary: ExprId,
    },
    /// `({ ... })`: runs a block, then evaluates `result`, which reads nothing that the block declares.
    Statements {
        block: StmtId,
        result: Option<ExprId>,
    },
    /// `&&label`, whose value is [`Label::address`](super::Label::address).
    LabelAddress(LabelId),
    /// Stands for something that was reported as an error.
    Error,
}

impl ExprKind {
    pub fn is_place(&self) -> bool {
        matches!(
            self,
            Self::Variable(_)
                | Self::Function(_)
                | Self::String(_)
                | Self::Dereference(_)
                | Self::Subscript { .. }
                | Self::Member { .. }
                | Self::ComplexPart { .. }
                | Self::CompoundLiteral { .. }
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Direct(FunctionId),
    /// A pointer to a function.
    Indirect(ExprId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    /// `~`, which on a complex number is the conjugate.
    Complement,
    /// `!` of any scalar, as an `int`.
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LogicalOperator {
    And,
    Or,
}

/// The builtins that C cannot express. The checker rewrites the others (`isnan`, `ffs`, `__sync_*`, `memcpy`)
/// in terms of these, of plain operators or of library calls. Each comment lists the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// `(list)`, a pointer to the 24-byte record of a `va_list`.
    VaStart,
    /// `(list)`: the next argument, of the expression's type.
    VaArg,
    /// `(size)`: memory that lasts until the function returns, aligned to 16.
    Alloca,
    /// `(value, expected)`, both `long`: the first.
    Expect,
    Unreachable,
    Trap,
    DebugTrap,
    /// `()`: the frame pointer of this function.
    FrameAddress,
    /// `()`: the return address of this function.
    ReturnAddress,
    /// `()`: an empty `asm` statement. No memory access may be moved across it.
    CompilerBarrier,
    /// `(x)`, unsigned and of the expression's type, as for the next three.
    CountLeadingZeros,
    CountTrailingZeros,
    CountOnes,
    ByteSwap,
    /// `(x)`: the same bits as the expression's type. One is an integer, and the other a float of the same size.
    Reinterpret,
    /// `(a, b)`, both `unsigned long`: the upper 64 bits of their product.
    MultiplyHigh,
    /// Works on an integer of 1, 2, 4 or 8 bytes, which the first argument points to.
    Atomic(AtomicOperation, MemoryOrder),
    Fence(MemoryOrder),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOperation {
    /// `(pointer)`.
    Load,
    /// `(pointer, value)`, without a result.
    Store,
    /// `(pointer, expected, desired)`: the old value. It never fails spuriously.
    CompareExchange,
    /// `(pointer, value)`: the old value, as for all that follow.
    Exchange,
    Add,
    Subtract,
    And,
    Or,
    Xor,
    Nand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryOrder {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    SequentiallyConsistent,
}
