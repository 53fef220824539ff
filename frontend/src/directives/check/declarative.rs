//! The directives that say something about declarations, and are not executed.

use super::{DirectiveChecker, Line, kinds};
use crate::ast::Storage;
use crate::directives::syntax::DirectiveArgument;
use crate::directives::table::Leaf;
use crate::syntax::Identifier;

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
            (Leaf::DeclareTarget | Leaf::BeginDeclareTarget, _) => self.declare_target(line),
            (Leaf::EndDeclareTarget, _) => self.end_declare_target(line.span),
            (Leaf::Allocate, DirectiveArgument::Names(names)) => self.allocate_directive(line, names),
            (Leaf::DeclareVariant, DirectiveArgument::Names(names)) => self.declare_variant(line, names),
            (Leaf::BeginDeclareVariant, _) => self.begin_declare_variant(line),
            (Leaf::EndDeclareVariant, _) => self.end_declare_variant(),
            (Leaf::DeclareMapper, DirectiveArgument::Mapper(declaration)) => self.declare_mapper(line, declaration),
            (Leaf::AccDeclare, _) => self.declare_data(line),
            (Leaf::AccRoutine, _) => self.routine(line),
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
        if self.residence(variable).is_some() {
            let message =
                format!("`{}` is declared for the device, and cannot be threadprivate", self.variable_name(variable));
            return self.report(kinds::INVALID_LIST_ITEM.at(name.span, message));
        }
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
}
