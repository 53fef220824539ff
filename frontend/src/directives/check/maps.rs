//! The clauses of the device directives that move data (5.8, 13.5 to 13.9).

use super::clause_rules::alternatives;
use super::{DirectiveChecker, Line, Listed, kinds};
use crate::ast::{ExprId, VariableId};
use crate::directives::syntax::{Clause, Item};
use crate::directives::table::{ClauseKind, Leaf};
use crate::directives::{Base, Designator, Map, Offload, UseDevice};
use crate::types::Qualifiers;

/// The map types that each directive takes. The first is what a clause without one means.
const MAP_TYPES: &[(Leaf, &[&str])] = &[
    (Leaf::Target, &["tofrom", "to", "from", "alloc"]),
    (Leaf::TargetData, &["tofrom", "to", "from", "alloc"]),
    (Leaf::TargetEnterData, &["to", "alloc"]),
    (Leaf::TargetExitData, &["from", "release", "delete"]),
];

const MAP_TYPE_MODIFIERS: &[&str] = &["always", "close", "present"];

impl DirectiveChecker<'_, '_> {
    pub(super) fn offload(&mut self, leaf: Leaf, line: &Line, condition: Option<ExprId>, listed: &[Listed]) -> Offload {
        let mut maps = Vec::new();
        for clause in &line.clauses {
            let map_type = match clause.kind {
                ClauseKind::Map => self.map_type(leaf, clause),
                ClauseKind::To | ClauseKind::From => Some(clause.kind.spelling()),
                _ => None,
            };
            let Some(map_type) = map_type else { continue };
            maps.extend(clause.items.iter().filter_map(|item| self.map(line, clause, map_type, item, listed)));
        }
        Offload { condition, device: self.integer_argument(line, ClauseKind::Device), maps }
    }

    fn map_type(&mut self, leaf: Leaf, clause: &Clause) -> Option<&'static str> {
        let &(_, allowed) = MAP_TYPES.iter().find(|(owner, _)| *owner == leaf)?;
        let mut written = self.modifiers(clause);
        written.retain(|modifier| !MAP_TYPE_MODIFIERS.contains(&modifier.as_str()));
        let message = match &written[..] {
            [] => return Some(allowed[0]),
            [only] => match allowed.iter().find(|allowed| *allowed == only) {
                Some(map_type) => return Some(map_type),
                None => format!("`{}` does not take the map type `{only}`", leaf.spelling()),
            },
            [first, second, ..] => format!("a `map` clause has one map type, and this has `{first}` and `{second}`"),
        };
        let help = format!("use {}", alternatives(allowed.iter().copied()));
        self.fail(kinds::INVALID_CLAUSE_ARGUMENT.at(clause.span, message).help(help))
    }

    fn map(&mut self, line: &Line, clause: &Clause, map_type: &str, item: &Item, listed: &[Listed]) -> Option<Map> {
        let designator = self.designator(item, clause.kind)?;
        if let Base::Variable(variable) = designator.base {
            if self.is_threadprivate(variable) {
                let message = format!("`{}` is threadprivate, and cannot be mapped", self.variable_name(variable));
                return self.fail(kinds::INVALID_LIST_ITEM.at(item.span, message));
            }
            // On a combined directive, the data-sharing clause is for the parts inside the `target`.
            let is_for_target =
                |listed: &&Listed| line.directive.takers(listed.clause).all(|row| row.leaf == Leaf::Target);
            if let Some(private) = listed.iter().filter(is_for_target).find(|listed| listed.variable == variable) {
                return self.fail(self.listed_twice(private, clause.kind, item.span));
            }
        }
        let text = match (clause.kind, self.source_text(item.span)) {
            (ClauseKind::Map, item) => format!("map({map_type}: {item})"),
            (_, item) => format!("{map_type}({item})"),
        };
        let [always, present] = ["always", "present"].map(|modifier| self.has_modifier(clause, modifier));
        Some(Map { always, present, ..self.plain_map(designator, map_type, text) })
    }

    pub(super) fn plain_map(&self, item: Designator, map_type: &str, text: String) -> Map {
        // A constant cannot have changed, and may lie in memory that cannot be written.
        let is_const = matches!(item.base, Base::Variable(variable) if self.is_const(variable));
        Map {
            item,
            to: matches!(map_type, "to" | "tofrom"),
            from: map_type == "from" || map_type == "tofrom" && !is_const,
            always: false,
            delete: map_type == "delete",
            present: false,
            implicit: false,
            constant: self.unit.types[self.unit[item.first].ty].qualifiers.contains(Qualifiers::CONST),
            text,
        }
    }

    pub(super) fn is_mapped(&self, offload: &Offload, variable: VariableId) -> bool {
        offload.maps.iter().any(|map| self.base_variable(map.item.base) == Some(variable))
    }

    pub(super) fn use_device(&mut self, line: &Line) -> Vec<UseDevice> {
        let clauses = line.all(ClauseKind::UseDevicePtr).chain(line.all(ClauseKind::UseDeviceAddr));
        let items = clauses.flat_map(|clause| clause.items.iter().map(|item| (clause.kind, item)));
        items.filter_map(|(clause, item)| self.use_device_item(clause, item)).collect()
    }

    fn use_device_item(&mut self, clause: ClauseKind, item: &Item) -> Option<UseDevice> {
        if clause == ClauseKind::UseDeviceAddr && !item.dimensions.is_empty() {
            self.not_implemented(item.span, "an array section in `use_device_addr`");
            return None;
        }
        let variable = self.whole_variable(item, clause)?;
        // Since 5.1, anything but a pointer in `use_device_ptr` counts as being in `use_device_addr`.
        Some(match clause == ClauseKind::UseDevicePtr && self.unit.types.is_pointer(self.unit[variable].ty) {
            true => UseDevice::Pointer(variable),
            false => UseDevice::Address(variable),
        })
    }
}
