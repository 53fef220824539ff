//! Lowers directives.

use gantry_frontend::ast::{ConstructId, StmtId};

use super::function::FunctionLowering;

impl FunctionLowering<'_, '_> {
    pub(super) fn construct(&mut self, id: ConstructId) {
        self.not_implemented("this directive");
        if let Some(body) = self.unit[id].body {
            self.isolated(|this| this.region(|this| this.statement(body)));
        }
    }

    /// Lowers a `for` statement if a directive is associated with it, and says whether it did.
    pub(super) fn associated_loop(&mut self, _statement: StmtId) -> bool {
        false
    }
}
