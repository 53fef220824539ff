//! Checked statements. A condition is a value of any scalar type, and holds when it is not zero.

use super::{ConstructId, ExprId, Initializer, LabelId, StmtId, VariableId};
use crate::span::Span;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// Evaluates a value and drops it.
    Expression(ExprId),
    /// The empty statement is an empty block.
    Block(Block),
    /// Where an automatic variable is declared. A variable-length array is allocated here, and lasts until control
    /// leaves its block or jumps back before this statement.
    Declare {
        variable: VariableId,
        initializer: Option<Initializer>,
    },
    If {
        condition: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
    },
    While {
        condition: ExprId,
        body: StmtId,
    },
    DoWhile {
        body: StmtId,
        condition: ExprId,
    },
    /// The variables of `init` last for the whole loop. Its statements are `Declare`s or an `Expression`.
    For {
        init: Block,
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
    },
    /// The value is a promoted integer. The labels are somewhere inside the body, at any depth.
    Switch {
        value: ExprId,
        body: StmtId,
        cases: Vec<Case>,
        default: Option<LabelId>,
    },
    /// Marks a point between two statements of a block: a named label, a `case` or a `default`.
    Label(LabelId),
    Goto(LabelId),
    /// `goto *pointer`.
    ComputedGoto(ExprId),
    Break,
    Continue,
    /// A value has the function's result type and is never `void`. Any function may return without one.
    Return(Option<ExprId>),
    Construct(ConstructId),
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The automatic variables that live as long as this block. Unnamed ones may have no `Declare`.
    pub variables: Vec<VariableId>,
    pub statements: Vec<StmtId>,
}

/// `case low ... high`, where a plain `case` has both the same. The bounds are written as in
/// [`ExprKind::Integer`](super::ExprKind::Integer), in the type of the switch's value. Cases are in source order.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub low: u64,
    pub high: u64,
    pub label: LabelId,
}
