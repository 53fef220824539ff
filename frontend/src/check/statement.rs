//! Checks statements (C17 6.8). Each one appends what it becomes, if anything, to the innermost block.

use super::Checker;
use super::conversion::Purpose;
use super::guard::Point;
use crate::ast::*;
use crate::diagnostic::kinds::language::*;
use crate::span::Span;
use crate::syntax::{self, Branch, Statement, StatementKind as Syntax};
use crate::types::TypeId;

/// Each loop or directive makes the passes look at all that is inside it once more. The standard asks for 127.
const LOOP_DEPTH_LIMIT: u32 = 128;

impl Checker<'_> {
    pub(crate) fn statement(&mut self, statement: &Statement) {
        let nests = matches!(
            statement.kind,
            Syntax::While { .. } | Syntax::DoWhile { .. } | Syntax::For(_) | Syntax::Directive(_)
        );
        if nests && self.loop_depth == LOOP_DEPTH_LIMIT {
            let message = format!("this goes past the limit of {LOOP_DEPTH_LIMIT} nested loops and directives");
            self.complain(NESTING_TOO_DEEP, statement.span, message);
            // What is inside is not checked either, for the same reason that there is a limit.
            return;
        }
        self.loop_depth += u32::from(nests);
        self.statement_by_kind(statement);
        self.loop_depth -= u32::from(nests);
    }

    fn statement_by_kind(&mut self, statement: &Statement) {
        let span = statement.span;
        match &statement.kind {
            Syntax::Empty => {}
            Syntax::Expression(expr) => self.expression_statement(expr, span),
            Syntax::Declaration(declaration) => self.declaration(declaration),
            Syntax::Function(definition) => self.function_definition(definition),
            Syntax::StaticAssert(assertion) => self.static_assert(assertion),
            Syntax::LocalLabels(names) => self.declare_local_labels(names),
            Syntax::Block(statements) => {
                self.warn_of_misleading_indentation(statements);
                let ((), block) =
                    self.in_block(|this| statements.iter().for_each(|statement| this.statement(statement)));
                self.emit(StmtKind::Block(block), span);
            }
            Syntax::Labeled { labels, body } => {
                labels.iter().for_each(|(label, span)| self.label(label, *span));
                body.iter().for_each(|body| self.statement(body));
            }
            Syntax::If { branches, otherwise } => {
                self.in_scope(|this| this.if_statement(branches, otherwise.as_deref(), span))
            }
            Syntax::Switch { value, body } => self.in_scope(|this| this.switch_statement(value, body, span)),
            Syntax::While { condition, body } => self.in_scope(|this| {
                let condition = this.condition(condition);
                let body = this.loop_body(Some(condition), body);
                this.emit(StmtKind::While { condition, body }, span);
            }),
            Syntax::DoWhile { body, condition } => self.in_scope(|this| this.do_statement(body, condition, span)),
            Syntax::For(parts) => self.for_statement(parts, span),
            Syntax::Goto(label) => self.goto(*label, span),
            Syntax::ComputedGoto(target) => self.computed_goto(target, span),
            Syntax::Break => self.break_statement(span),
            Syntax::Continue => self.continue_statement(span),
            Syntax::Return(value) => self.return_statement(value.as_ref(), span),
            Syntax::Asm(asm) => self.asm(asm, span),
            Syntax::Pragma(line) => self.pragma(line),
            Syntax::Directive(directive) => crate::directives::check::directive(self, directive),
            Syntax::Error(error) => self.syntax_error(error),
        }
    }

    /// Runs `check` in a new scope, and collects the statements and variables that it makes.
    pub(crate) fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, Block) {
        let start = self.here();
        self.blocks.push(Block::default());
        let result = self.in_scope(check);
        self.close_guards(start);
        (result, self.blocks.pop().expect("the block was pushed above"))
    }

    /// Checks the body of a loop, a branch or a construct. It is wrapped in a block if it needs one.
    pub(crate) fn substatement(&mut self, statement: &Statement) -> StmtId {
        if matches!(&statement.kind, Syntax::Declaration(declaration) if !declaration.declarators.is_empty()) {
            let error = MISPLACED_STATEMENT.at(statement.span, "a declaration cannot be the body of a statement");
            self.report(error.help("put it in braces"));
        }
        if let Syntax::Directive(directive) = &statement.kind {
            crate::directives::check::check_as_body(self, directive);
        }
        let ((), block) = self.in_block(|this| this.statement(statement));
        match block.statements[..] {
            [only] if block.variables.is_empty() && !matches!(self.unit[only].kind, StmtKind::Label(_)) => only,
            _ => self.add_statement(StmtKind::Block(block), statement.span),
        }
    }

    fn expression_statement(&mut self, expr: &syntax::Expr, span: Span) {
        let value = self.value(expr);
        self.warn_of_unused_value(expr, value);
        self.note_plain_assignment(value);
        self.emit_expression(value, span);
    }

    fn emit_expression(&mut self, value: ExprId, span: Span) {
        if self.never_returns(value) {
            self.set_reachable(false);
        }
        self.emit(StmtKind::Expression(value), span);
    }

    fn never_returns(&self, value: ExprId) -> bool {
        match self.unit[value].kind {
            ExprKind::Call { callee: Callee::Direct(function), .. } => {
                self.unit[function].flags.contains(FunctionFlags::NORETURN)
            }
            ExprKind::Builtin { builtin, .. } => matches!(builtin, Builtin::Unreachable | Builtin::Trap),
            ExprKind::Convert(inner) | ExprKind::Comma { right: inner, .. } => self.never_returns(inner),
            _ => false,
        }
    }

    /// Sets whether control can reach the current point, and returns what was so before.
    pub(super) fn set_reachable(&mut self, is_reachable: bool) -> bool {
        std::mem::replace(&mut self.current_function().is_reachable, is_reachable)
    }

    /// A branch that a constant condition rules out is dropped, unless it holds a label. Programs guard calls of
    /// missing functions and uses of `long double` that way.
    fn if_statement(&mut self, branches: &[Branch], otherwise: Option<&Statement>, span: Span) {
        let (mut reaches_next, mut reaches_end) = (self.current_function().is_reachable, false);
        let mut checked = Vec::with_capacity(branches.len());
        for branch in branches {
            self.set_reachable(reaches_next);
            let condition = self.condition(&branch.condition);
            let (truth, labels_before) = (self.truth(condition), self.labels_placed());
            self.set_reachable(reaches_next && truth != Some(false));
            let body = self.substatement(&branch.body);
            reaches_end |= self.current_function().is_reachable;
            reaches_next &= truth != Some(true);
            checked.push((condition, body, labels_before, self.labels_placed(), branch.span.to(span)));
        }
        self.warn_of_dangling_else(branches, otherwise);
        self.warn_of_empty_body(branches, otherwise);
        self.set_reachable(reaches_next);
        let mut rest = otherwise.map(|body| self.substatement(body));
        self.current_function().is_reachable |= reaches_end;
        for (condition, then, labels_before, labels_after, span) in checked.into_iter().rev() {
            rest = match self.truth(condition) {
                Some(false) if labels_before == labels_after => rest,
                Some(true) if labels_after == self.labels_placed() => Some(then),
                _ => Some(self.add_statement(StmtKind::If { condition, then, otherwise: rest }, span)),
            };
        }
        rest.inspect(|&statement| self.append(statement));
    }

    /// Checks the body of a loop that tests first. A missing condition always holds.
    fn loop_body(&mut self, condition: Option<ExprId>, body: &Statement) -> StmtId {
        let was_reachable = self.current_function().is_reachable;
        let (body, exits) = self.in_loop(|this| this.substatement(body));
        let can_end = condition.is_some_and(|condition| self.truth(condition) != Some(true));
        self.current_function().is_reachable = exits.breaks || was_reachable && can_end;
        body
    }

    fn do_statement(&mut self, body: &Statement, condition: &syntax::Expr, span: Span) {
        let (body, exits) = self.in_loop(|this| this.substatement(body));
        let condition = self.condition(condition);
        let can_end = (self.current_function().is_reachable || exits.continues) && self.truth(condition) != Some(true);
        self.set_reachable(exits.breaks || can_end);
        self.emit(StmtKind::DoWhile { body, condition }, span);
    }

    fn for_statement(&mut self, parts: &syntax::For, span: Span) {
        let ((condition, step, body, init_length), mut init) = self.in_block(|this| {
            this.statement(&parts.init);
            let condition = parts.condition.as_ref().map(|condition| this.condition(condition));
            let step = parts.step.as_ref().map(|step| {
                let value = this.value(step);
                this.warn_of_unused_value(step, value);
                value
            });
            let init_length = this.blocks.last().map_or(0, |block| block.statements.len());
            (condition, step, this.loop_body(condition, &parts.body), init_length)
        });
        if init.statements.len() == init_length {
            return self.emit(StmtKind::For { init, condition, step, body }, span);
        }
        // The block ends with cleanups, which must run after the loop. So the loop goes inside it.
        let bare_loop = self.add_statement(StmtKind::For { init: Block::default(), condition, step, body }, span);
        init.statements.insert(init_length, bare_loop);
        self.emit(StmtKind::Block(init), span);
    }

    fn return_statement(&mut self, value: Option<&syntax::Expr>, span: Span) {
        let function = self.current_function().id;
        let (name, result) = (self.unit[function].name, self.unit.types[self.unit[function].signature].result);
        let returned = match value.map(|value| self.value(value)) {
            None => {
                if !matches!(result, TypeId::VOID | TypeId::ERROR)
                    && self.options.standard.edition > crate::options::Edition::C89
                {
                    self.complain(RETURN_MISMATCH, span, format!("`{}` should return a value", self.text(name)));
                }
                None
            }
            Some(value) if result == TypeId::VOID => {
                if !matches!(self.type_of(value), TypeId::VOID | TypeId::ERROR) {
                    self.complain(
                        RETURN_MISMATCH,
                        span,
                        format!("`{}` is `void`, so the value is not returned", self.text(name)),
                    );
                }
                self.emit(StmtKind::Expression(value), span);
                None
            }
            Some(value) => {
                self.warn_of_returned_local(value, result);
                Some(self.convert_for(Purpose::Return, value, result))
            }
        };
        self.emit_return(returned, span);
    }

    /// The value is computed before the cleanups run.
    pub(super) fn emit_return(&mut self, mut value: Option<ExprId>, span: Span) {
        if self.has_cleanups() {
            let mut prelude = Vec::new();
            value = value.map(|value| self.save(value, &mut prelude));
            prelude.into_iter().for_each(|assignment| self.emit(StmtKind::Expression(assignment), span));
            self.clean_up_to(Point::default());
        }
        self.emit(StmtKind::Return(value), span);
        self.set_reachable(false);
    }

    /// `({ ...; value; })`. The value passes through a variable of the enclosing block, which outlives this one.
    pub(super) fn statement_expression(&mut self, statements: &[Statement], span: Span) -> ExprId {
        if self.function.is_none() {
            return self.fail(MISPLACED_STATEMENT.at(span, "a statement expression must be inside a function"));
        }
        let was_reachable = self.current_function().is_reachable;
        let (variable, block) = self.evaluating_statically(false, |this| {
            this.in_block(|this| {
                this.guard(span, "a statement expression".to_owned());
                let (last, others) = statements.split_last()?;
                others.iter().for_each(|statement| this.statement(statement));
                let value = this.last_of_statement_expression(last)?;
                let ty = this.type_of(value);
                let variable = (ty != TypeId::VOID).then(|| this.add_variable(None, ty, span));
                let effect = variable.map_or(value, |variable| this.assign_variable(variable, value));
                this.emit(StmtKind::Expression(effect), last.span);
                variable
            })
        });
        // The expression around it may evaluate it only on some paths.
        self.current_function().is_reachable |= was_reachable;
        variable.inspect(|&variable| self.enlist(variable));
        let result = variable.map(|variable| self.read_variable(variable, span));
        let block = self.add_statement(StmtKind::Block(block), span);
        self.add(
            ExprKind::Statements { block, result },
            result.map_or(TypeId::VOID, |result| self.type_of(result)),
            span,
        )
    }

    fn last_of_statement_expression(&mut self, last: &Statement) -> Option<ExprId> {
        match &last.kind {
            Syntax::Expression(expr) => Some(self.value(expr)),
            Syntax::Labeled { labels, body: Some(body) } => {
                labels.iter().for_each(|(label, span)| self.label(label, *span));
                self.last_of_statement_expression(body)
            }
            Syntax::Error(error) => {
                self.syntax_error(error);
                Some(self.error_expression(last.span))
            }
            _ => {
                self.statement(last);
                None
            }
        }
    }
}
