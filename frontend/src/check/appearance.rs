//! The warnings about code that does not do what it looks like. They read the syntax, where its shape still shows.

use super::Checker;
use crate::diagnostic::kinds::language::*;
use crate::span::Span;
use crate::syntax::{Branch, Expr, ExprKind, Identifier, Prefix, Statement, StatementKind};

/// Library functions whose last argument is a count of bytes at their first.
const TAKE_A_SIZE: &[&[u8]] = &[b"memset", b"memcpy", b"memmove", b"memcmp", b"strncpy", b"strncmp"];

impl Checker<'_> {
    pub(super) fn warn_of_dangling_else(&mut self, branches: &[Branch], otherwise: Option<&Statement>) {
        if let ([outer], None) = (branches, otherwise)
            && let StatementKind::If { otherwise: Some(inner), .. } = &outer.body.kind
        {
            let warning = DANGLING_ELSE.at(inner.span, "this `else` belongs to the inner of two `if` statements");
            self.report(warning.help("add braces to show what is meant"));
        }
    }

    pub(super) fn warn_of_empty_body(&mut self, branches: &[Branch], otherwise: Option<&Statement>) {
        if let ([.., Branch { body: Statement { kind: StatementKind::Empty, span }, .. }], None) = (branches, otherwise)
        {
            let warning = EMPTY_BODY.at(*span, "this `;` is the whole body of the `if`");
            self.report(warning.help("remove it, or write `{}` if nothing is meant to happen"));
        }
    }

    /// Looks for a statement that is indented like the braceless body before it.
    pub(super) fn warn_of_misleading_indentation(&mut self, statements: &[Statement]) {
        if !self.diagnostics.is_enabled(MISLEADING_INDENTATION) {
            return;
        }
        for [guard, next] in statements.array_windows() {
            let body = match &guard.kind {
                StatementKind::If { otherwise: Some(body), .. } | StatementKind::While { body, .. } => &**body,
                StatementKind::If { branches, .. } => &branches[branches.len() - 1].body,
                StatementKind::For(parts) => &parts.body,
                _ => continue,
            };
            let is_bare = |statement: &Statement| {
                !matches!(
                    statement.kind,
                    StatementKind::Block(_) | StatementKind::Empty | StatementKind::Labeled { .. }
                )
            };
            if let [Some(outer), Some(inner), Some(following)] = [guard, body, next].map(|it| self.indentation(it.span))
                && inner == following
                && inner.len() > outer.len()
                && is_bare(body)
                && is_bare(next)
            {
                let warning =
                    MISLEADING_INDENTATION.at(next.span, "this is indented like the body above, but is outside it");
                self.report(warning.related(body.span, "the whole body").help("put braces around both"));
            }
        }
    }

    /// The blanks before a span, if it starts a line that the user wrote.
    fn indentation(&self, span: Span) -> Option<&[u8]> {
        let place = self.sources.resolve(span).filter(|place| place.expansions.is_empty())?;
        let before = &place.inclusion.text.bytes()[..place.range.start];
        let (rest, blanks) = before.split_at(before.iter().rposition(|byte| !b" \t".contains(byte))? + 1);
        rest.ends_with(b"\n").then_some(blanks)
    }

    /// `memset(p, 0, sizeof p)`, where `p` is a pointer.
    pub(super) fn warn_of_sizeof_pointer(&mut self, function: Identifier, arguments: &[Expr]) {
        if let [Expr { kind: ExprKind::Identifier(name), .. }, _, size] = arguments
            && let ExprKind::Prefix { operator: Prefix::Sizeof, operand } = &size.kind
            && matches!(without_parentheses(operand).kind, ExprKind::Identifier(measured) if measured == *name)
            && TAKE_A_SIZE.contains(&self.unit.names.bytes(function.name))
            && let Some(super::scope::Entity::Variable(variable)) =
                self.scopes.ordinary.find(*name).map(|it| it.meaning)
            && self.unit.types.is_pointer(self.unit[variable].ty)
        {
            let message =
                format!("this is the size of the pointer `{}`, and not of what it points to", self.text(*name));
            self.complain(SIZEOF_POINTER, size.span, message);
        }
    }
}

fn without_parentheses(mut expr: &Expr) -> &Expr {
    while let ExprKind::Parenthesized(inner) = &expr.kind {
        expr = inner;
    }
    expr
}
