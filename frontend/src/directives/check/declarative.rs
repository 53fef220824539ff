//! The directives that say something about declarations, and are not executed.

use super::{DirectiveChecker, Line, kinds};
use crate::ast::{Storage, VariableId};
use crate::directives::syntax::DirectiveArgument;
use crate::directives::table::{ClauseKind, Leaf};
use crate::span::Span;
use crate::syntax::{self, Identifier};

/// The directives that enclose declarations and nothing more.
const BRACKETS: [(Leaf, Leaf); 2] =
    [(Leaf::BeginAssumes, Leaf::EndAssumes), (Leaf::BeginDeclareVariant, Leaf::EndDeclareVariant)];

impl DirectiveChecker<'_, '_> {
    pub(super) fn declarative(&mut self, line: &Line) {
        self.match_brackets(line);
        match (line.directive.innermost(), line.argument) {
            (Leaf::Threadprivate, DirectiveArgument::Names(names)) => {
                names.iter().for_each(|&name| self.threadprivate(name))
            }
            (Leaf::DeclareReduction, DirectiveArgument::Reduction(declaration)) => self.declare_reduction(declaration),
            (Leaf::DeclareTarget, DirectiveArgument::Names(names)) => {
                for name in names {
                    self.declare_target(&syntax::Expr {
                        kind: syntax::ExprKind::Identifier(name.name),
                        span: name.span,
                    });
                }
            }
            (Leaf::DeclareTarget, _) if !line.clauses.is_empty() => {
                let lists = line.all(ClauseKind::To).chain(line.all(ClauseKind::Enter));
                lists.flat_map(|clause| &clause.items).for_each(|item| self.declare_target(&item.base));
            }
            (Leaf::DeclareTarget | Leaf::BeginDeclareTarget, _) => {
                let variables = self.unit.variables.len();
                self.directives.declare_targets.push((line.span, variables));
            }
            (Leaf::EndDeclareTarget, _) => self.end_declare_target(line.span),
            (Leaf::Allocate, DirectiveArgument::Names(names)) => self.allocate_directive(line, names),
            (Leaf::DeclareVariant, DirectiveArgument::Names(names)) => self.declare_variant(line, names),
            (Leaf::BeginDeclareVariant, _) => self.begin_declare_variant(line),
            (Leaf::EndDeclareVariant, _) => self.end_declare_variant(),
            (Leaf::Requires, _) => self.requires(line),
            (Leaf::Error, _) => self.error_directive(line),
            (Leaf::Assumes | Leaf::BeginAssumes, _) => self.check_assumptions(line),
            _ => {}
        }
    }

    fn match_brackets(&mut self, line: &Line) {
        let (leaf, open) = (line.directive.innermost(), &mut self.directives.open_brackets);
        if BRACKETS.iter().any(|&(begin, _)| begin == leaf) {
            open.push((leaf, line.span));
        } else if let Some(&(begin, _)) = BRACKETS.iter().find(|&&(_, end)| end == leaf)
            && open.pop_if(|(innermost, _)| *innermost == begin).is_none()
        {
            let message = format!("`{}` has no `{}` before it", leaf.spelling(), begin.spelling());
            self.report(kinds::MISPLACED_DIRECTIVE.at(line.span, message));
        }
    }

    pub(super) fn check_brackets_are_ended(&mut self) {
        for (leaf, span) in std::mem::take(&mut self.directives.open_brackets) {
            self.report(kinds::MISPLACED_DIRECTIVE.at(span, format!("this `{}` has no `end`", leaf.spelling())));
        }
    }

    /// The pool's threads live as long as the program, so a threadprivate variable is simply thread-local.
    fn threadprivate(&mut self, name: Identifier) {
        let Some(variable) = self.named_variable(name, "threadprivate") else { return };
        let is_used = self.is_read_or_assigned(variable);
        if let Storage::Static(global) = &mut self.unit.variables[variable].storage {
            if !std::mem::replace(&mut global.thread_local, true) && is_used {
                let message = format!("`{}` is used before it is made `threadprivate`", self.variable_name(variable));
                self.report(
                    kinds::INVALID_LIST_ITEM
                        .at(name.span, message)
                        .help("put the directive right after the declaration"),
                );
            }
            return;
        }
        let message = format!("`{}` in `threadprivate` must be global or `static`", self.variable_name(variable));
        self.report(kinds::INVALID_LIST_ITEM.at(name.span, message).related(self.unit[variable].span, "declared here"));
    }

    /// A function needs no mark: whatever a `target` region calls is compiled for the device.
    fn declare_target(&mut self, name: &syntax::Expr) {
        let place = self.expression(name);
        if let Some(variable) = self.as_variable(place) {
            self.device_variable(variable, name.span);
        }
    }

    fn end_declare_target(&mut self, span: Span) {
        let Some((_, first)) = self.directives.declare_targets.pop() else {
            return self
                .report(kinds::MISPLACED_DIRECTIVE.at(span, "`end declare target` has no `declare target` before it"));
        };
        for variable in self.unit.variables.keys().skip(first) {
            let declared = &self.unit[variable];
            if declared.name.is_some() && declared.global().is_some() && !self.sources.is_system(declared.span) {
                self.device_variable(variable, declared.span);
            }
        }
    }

    /// A constant is the same on the device whenever it is copied there, so its implicit map is all it needs.
    fn device_variable(&mut self, variable: VariableId, span: Span) {
        if !self.is_const(variable) {
            self.not_implemented(span, format!("`declare target` for the variable `{}`", self.variable_name(variable)));
        }
    }

    pub(super) fn check_declare_targets_are_ended(&mut self) {
        for (span, _) in std::mem::take(&mut self.directives.declare_targets) {
            self.report(kinds::MISPLACED_DIRECTIVE.at(span, "this `declare target` has no `end declare target`"));
        }
    }
}
