//! Fills in the table of scopes and variables, for `-g`. `types` adds the types that they need.

mod types;

use gantry_frontend::ast::{self, Block, Body, FunctionId, Node, StmtKind, VariableId, Walk};
use gantry_frontend::span::Span as SourceSpan;
use gantry_ir::debug::{self, Nesting, Scope, ScopeId, Table};
use rustc_hash::FxHashMap;

use super::ModuleLowering;

/// What `-g` and its kin ask for.
#[derive(Clone, Debug, Default)]
pub struct DebugOptions {
    /// See the fields of [`Table`].
    pub directory: String,
    pub prefixes: Vec<(String, String)>,
    /// Marks the address of each automatic variable, which keeps it in memory. Optimised code would not keep it up to date.
    pub locates_variables: bool,
}

struct Describer<'a, 'm> {
    lowering: &'m mut ModuleLowering<'a>,
    table: Table,
    variables: FxHashMap<VariableId, debug::VariableId>,
    types: types::Known,
}

pub(super) fn describe(lowering: &mut ModuleLowering, options: &DebugOptions) {
    let unit = lowering.unit;
    // The first file names the unit.
    lowering.span(lowering.sources.main_file());
    let table = Table { directory: options.directory.clone(), prefixes: options.prefixes.clone(), ..Table::default() };
    let mut describer = Describer { lowering, table, variables: FxHashMap::default(), types: types::Known::new(unit) };
    for (id, function) in unit.functions.iter().filter(|(_, function)| function.symbol.emitted) {
        function.body.iter().for_each(|body| describer.function(id, body));
    }
    describer.statics();
    let mut variables: Vec<_> = describer.variables.iter().map(|(&id, &entry)| (entry, id)).collect();
    variables.sort_unstable();
    for (entry, id) in variables {
        describer.table.variables[entry].ty = describer.declared_type(unit[id].ty, unit[id].span);
    }
    describer.finish_types();
    let Describer { table, variables, .. } = describer;
    lowering.module.debug = Some(Box::new(table));
    if options.locates_variables {
        lowering.described = variables;
    }
}

impl Describer<'_, '_> {
    fn function(&mut self, id: FunctionId, body: &Body) {
        let unit = self.lowering.unit;
        let root = self.scope(None, unit[id].span, unit[body.block].span);
        self.table.scopes[root].function = self.declared_type(unit[id].ty, unit[id].span);
        for &parameter in &body.parameters {
            let entry = self.variable(parameter, Some(root));
            self.table.variables[entry].is_parameter = true;
        }
        let mut pending = vec![(Node::Stmt(body.block), root)];
        while let Some((node, mut scope)) = pending.pop() {
            if let Node::Stmt(statement) = node {
                let ast::Stmt { kind, span } = &unit[statement];
                match kind {
                    StmtKind::Block(block) | StmtKind::For { init: block, .. } => {
                        if statement != body.block {
                            scope = self.scope(Some(scope), *span, *span);
                        }
                        self.block(block, scope);
                    }
                    &StmtKind::Construct(construct) => {
                        scope = self.scope(Some(scope), unit[construct].span, self.last_statement(statement));
                    }
                    _ => {}
                }
            }
            let first = pending.len();
            unit.for_each_child(node, |child| pending.push((child, scope)));
            pending[first..].reverse();
        }
    }

    /// The span of the statement that a directive, and any that follow it, apply to.
    fn last_statement(&self, directive: ast::StmtId) -> SourceSpan {
        let unit = self.lowering.unit;
        let mut last = unit[directive].span;
        unit.walk(Node::Stmt(directive), |node| match node {
            Node::Stmt(id) if unit[id].span == unit[directive].span => Walk::Children,
            Node::Stmt(id) => {
                last = unit[id].span;
                if matches!(unit[id].kind, StmtKind::Construct(_)) { Walk::Children } else { Walk::Skip }
            }
            Node::Expr(_) => Walk::Skip,
        });
        last
    }

    fn scope(&mut self, parent: Option<ScopeId>, first: SourceSpan, last: SourceSpan) -> ScopeId {
        let (start, end) = (self.lowering.span(first), self.lowering.span(last.last_byte()));
        self.table.scopes.push(Scope { parent, start, end, function: None })
    }

    fn block(&mut self, block: &Block, scope: ScopeId) {
        let unit = self.lowering.unit;
        for &variable in &block.variables {
            if unit[variable].name.is_some() || self.types.is_extent(variable) {
                self.variable(variable, Some(scope));
            }
        }
    }

    /// No block lists its static variables, so their positions say where they belong.
    fn statics(&mut self) {
        let mut statics = Vec::new();
        for (id, variable) in self.lowering.unit.variables.iter().filter(|(_, variable)| variable.name.is_some()) {
            if let Some(ast::Global { symbol, data: Some(_), .. }) = variable.global()
                && symbol.emitted
            {
                let entry = self.variable(id, None);
                self.table.variables[entry].symbol = Some(symbol.name.clone());
                statics.extend((symbol.linkage == ast::Linkage::Internal).then_some(entry));
            }
        }
        let nesting = Nesting::new(&self.table.scopes);
        for entry in statics {
            self.table.variables[entry].scope = nesting.innermost(self.table.variables[entry].span);
        }
    }

    /// Its type is filled in later, since that may refer to other variables.
    fn variable(&mut self, id: VariableId, scope: Option<ScopeId>) -> debug::VariableId {
        let variable = &self.lowering.unit[id];
        let (name, span) = (self.name(variable.name), self.lowering.span(variable.span));
        let entry = debug::Variable { name, ty: None, scope, is_parameter: false, symbol: None, span };
        *self.variables.entry(id).or_insert_with(|| self.table.variables.push(entry))
    }

    fn name(&self, name: Option<gantry_frontend::name::Name>) -> Option<String> {
        name.map(|name| self.lowering.unit.names.text(name).into_owned())
    }
}
