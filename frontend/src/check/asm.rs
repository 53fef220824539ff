//! `asm` statements. Only the empty one is accepted, which programs use to hide values from the optimiser.

use super::Checker;
use crate::ast::{Builtin, ExprId, StmtKind};
use crate::diagnostic::kinds::language::UNSUPPORTED;
use crate::span::Span;
use crate::syntax::{Asm, AsmOperand};
use crate::types::TypeId;

impl Checker<'_> {
    /// With no instructions, an output keeps its value, unless an input such as `"0"(x)` shares its register.
    pub(super) fn asm(&mut self, asm: &Asm, span: Span) {
        if self.string_operand(&asm.template).is_none_or(|template| !template.trim().is_empty()) {
            self.refuse_if_emitted(
                UNSUPPORTED.at(span, "inline assembly is not supported").note("only an empty `asm` is"),
            );
        }
        let section = |index: usize| asm.sections.get(index).into_iter().flatten();
        let mut outputs: Vec<_> =
            section(0).filter_map(|output| Some(Some(self.expression(output.value.as_ref()?)))).collect();
        let (mut effects, mut copies) = (Vec::new(), Vec::new());
        for AsmOperand { constraint, value } in section(1) {
            let Some(value) = value.as_ref().map(|value| self.value(value)) else { continue };
            let constraint = self.string_operand(constraint).unwrap_or_default();
            if constraint.starts_with('[') {
                self.refuse_if_emitted(
                    UNSUPPORTED.at(span, format!("the `asm` constraint `{constraint}` is not supported")),
                );
            }
            match constraint.parse().ok().and_then(|index: usize| outputs.get_mut(index)?.take()) {
                Some(output) => {
                    let value = self.cast(value, self.type_of(output), span);
                    let saved = self.save(value, &mut effects);
                    copies.push(self.assign(output, saved, span));
                }
                None => effects.push(value),
            }
        }
        effects.extend(outputs.into_iter().flatten().filter_map(|output| self.side_effects_of_place(output)));
        effects.extend(copies);
        let barrier = self.builtin(Builtin::CompilerBarrier, &[], TypeId::VOID, span);
        let statement = self.sequence(effects, barrier);
        self.emit(StmtKind::Expression(statement), span);
    }

    fn side_effects_of_place(&mut self, place: ExprId) -> Option<ExprId> {
        let is_variable = matches!(self.unit[place].kind, crate::ast::ExprKind::Variable(_));
        (!is_variable).then(|| self.value_of(place))
    }
}
