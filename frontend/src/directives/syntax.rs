//! A directive as it is written, before any name in it has been looked up.

use super::table::{AppliesTo, ClauseKind, Directive, Leaf};
use crate::diagnostic::Diagnostic;
use crate::span::Span;
use crate::syntax::{Expr, Identifier, Initializer, Statement, TypeName};
use crate::token::Token;

#[derive(Clone, Debug)]
pub(crate) struct WrittenDirective {
    /// Absent if the line names none that we know.
    pub directive: Option<Directive>,
    /// From `#pragma` to the end of the directive's name.
    pub span: Span,
    pub argument: DirectiveArgument,
    pub clauses: Vec<Clause>,
    /// What is wrong with the line. The checker reports it on arrival, which keeps errors in source order.
    pub errors: Vec<Diagnostic>,
    pub body: Option<Statement>,
}

impl WrittenDirective {
    pub(crate) fn takes_statement(&self) -> bool {
        let is_dependence = |clause: &Clause| matches!(clause.kind, ClauseKind::Depend | ClauseKind::Doacross);
        match self.directive.map(Directive::innermost) {
            Some(Leaf::Ordered) => !self.clauses.iter().any(is_dependence),
            Some(Leaf::Metadirective) => {
                self.clauses.iter().filter_map(|clause| clause.variant.as_deref()).any(Self::takes_statement)
            }
            Some(leaf) => matches!(leaf.row().applies_to, AppliesTo::Block | AppliesTo::LoopNest),
            None => false,
        }
    }
}

/// What stands in parentheses right after the directive's name.
#[derive(Clone, Debug)]
pub(crate) enum DirectiveArgument {
    None,
    /// As for `critical`, `flush` and `threadprivate`.
    Names(Vec<Identifier>),
    Reduction(Box<ReductionDeclaration>),
    /// As for `depobj`.
    Object(Box<Expr>),
    Mapper(Box<MapperDeclaration>),
}

/// `declare mapper(name : type variable)`.
#[derive(Clone, Debug)]
pub(crate) struct MapperDeclaration {
    pub name: Option<Identifier>,
    pub ty: TypeName,
    pub variable: Identifier,
}

/// `declare reduction(operator : types : combiner) initializer(...)`.
#[derive(Clone, Debug)]
pub(crate) struct ReductionDeclaration {
    pub operator: Token,
    pub types: Vec<TypeName>,
    pub combiner: Expr,
    pub initializer: Option<ReductionInitializer>,
}

#[derive(Clone, Debug)]
pub(crate) enum ReductionInitializer {
    /// What follows `omp_priv =`.
    Value(Initializer),
    Call(Expr),
}

/// The clause's row says which of the lists can have anything in them.
#[derive(Clone, Debug)]
pub(crate) struct Clause {
    pub kind: ClauseKind,
    pub span: Span,
    /// The words and operators before the colon.
    pub modifiers: Vec<Token>,
    pub words: Vec<Identifier>,
    pub items: Vec<Item>,
    pub expressions: Vec<Expr>,
    pub sizes: Vec<Size>,
    pub iterators: Vec<WrittenIterator>,
    pub selector: Vec<Trait>,
    /// It has no statement and no errors: both belong to the `metadirective`.
    pub variant: Option<Box<WrittenDirective>>,
}

/// An argument such as `static: 4` in `gang(static: 4)`.
#[derive(Clone, Debug)]
pub(crate) struct Size {
    pub label: Option<Identifier>,
    /// Absent for `*`.
    pub value: Option<Expr>,
    pub span: Span,
}

/// One trait of a context selector, such as `kind(gpu)` in `device={kind(gpu)}`.
#[derive(Clone, Debug)]
pub(crate) struct Trait {
    pub set: Identifier,
    pub name: Identifier,
    pub score: Option<Expr>,
    pub properties: Vec<Expr>,
}

/// `type name = start : end : step`, in an `iterator` modifier.
#[derive(Clone, Debug)]
pub(crate) struct WrittenIterator {
    pub ty: Option<TypeName>,
    pub name: Identifier,
    pub start: Expr,
    pub end: Expr,
    pub step: Option<Expr>,
}

/// A list item, such as `x`, `s.p[i]` or `a[0:n][:]`.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    /// Everything before the first dimension that has a colon.
    pub base: Expr,
    /// The extents in `([n][m])base`, which makes an array of what a pointer leads to.
    pub shape: Vec<Expr>,
    pub dimensions: Vec<Dimension>,
    pub span: Span,
}

/// `[lower : length : stride]`, or a plain subscript after one such.
#[derive(Clone, Debug)]
pub(crate) struct Dimension {
    pub lower: Option<Expr>,
    pub length: Length,
    pub stride: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Length {
    /// There is no colon.
    One,
    ToTheEnd,
    Given(Expr),
}
