//! `copyin` (5.7.1), which needs no construct of its own because plain C can say it:
//!
//! ~~~text
//! #pragma omp parallel copyin(x)        void *original = &x;
//! body                                  #pragma omp parallel
//!                                       { if (original != &x) memcpy(&x, original, sizeof x);  barrier;  body }
//! ~~~
//!
//! The barrier keeps the primary thread from changing its `x` before the others have read it.

use super::{DirectiveChecker, Line, kinds};
use crate::ast::{Block, Comparison, ExprId, ExprKind, Initializer, StmtId, StmtKind, VariableId};
use crate::directives::syntax::Item;
use crate::directives::table::ClauseKind;
use crate::directives::{Construct, ConstructKind};
use crate::span::Span;
use crate::syntax::Infix;
use crate::types::TypeId;

impl DirectiveChecker<'_, '_> {
    /// Takes the addresses here, and returns the statements that each thread must start with.
    pub(super) fn copyin(&mut self, line: &Line) -> Vec<StmtId> {
        let items = line.all(ClauseKind::Copyin).flat_map(|clause| &clause.items);
        items.filter_map(|item| self.copy_from_primary(item)).collect()
    }

    pub(super) fn after_copies(&mut self, mut statements: Vec<StmtId>, body: Option<StmtId>, span: Span) -> StmtId {
        let barrier =
            Construct { kind: ConstructKind::Barrier, privates: Vec::new(), body: None, continues: false, span };
        statements.push(self.add_construct(barrier, Vec::new()));
        statements.extend(body);
        self.block(Block { variables: Vec::new(), statements }, span)
    }

    fn copy_from_primary(&mut self, item: &Item) -> Option<StmtId> {
        let (variable, span) = (self.threadprivate_item(item)?, item.span);
        let address = self.untyped_address(variable, span);
        let (pointer, ty) = (self.type_of(address), self.unit[variable].ty);
        let original = self.add_variable(None, pointer, span);
        self.enlist(original);
        self.emit(StmtKind::Declare { variable: original, initializer: Some(Initializer::whole(address)) }, span);

        let (mine, primary) = (self.untyped_address(variable, span), self.read_variable(original, span));
        let condition = self.infix(Infix::Compare(Comparison::NotEqual), mine, primary, span);
        let memcpy = self.library_function("memcpy", span).expect("the library has `memcpy`");
        let callee = self.add(ExprKind::Function(memcpy), self.unit[memcpy].ty, span);
        let arguments =
            vec![self.untyped_address(variable, span), self.read_variable(original, span), self.size_of_type(ty, span)];
        let call = self.call_with(callee, arguments, span);
        let then = self.add_statement(StmtKind::Expression(call), span);
        Some(self.add_statement(StmtKind::If { condition, then, otherwise: None }, span))
    }

    fn threadprivate_item(&mut self, item: &Item) -> Option<VariableId> {
        let variable = self.whole_variable(item, ClauseKind::Copyin)?;
        if self.is_threadprivate(variable) {
            return Some(variable);
        }
        let name = self.variable_name(variable);
        let error = kinds::INVALID_LIST_ITEM.at(item.span, format!("`{name}` in `copyin` is not threadprivate"));
        self.fail(error.help(format!("use `firstprivate({name})`, or add `#pragma omp threadprivate({name})`")))
    }

    fn untyped_address(&mut self, variable: VariableId, span: Span) -> ExprId {
        let place = self.variable_place(variable, span);
        let (address, pointer) = (self.address_of(place, span), self.unit.types.pointer_to(TypeId::VOID));
        self.convert(address, pointer)
    }
}
