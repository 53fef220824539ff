//! Context selectors (7.2): which of several variants suits the place where it is needed, and suits it best (7.3).
//!
//! One checked tree serves the host and the devices, so a choice is made for each of the two [`Side`]s. Every device
//! other than the initial one counts as a GPU, so that a program behaves alike on `cuda`, `sim` and `host`.

use super::clause_rules::alternatives;
use super::{DirectiveChecker, kinds};
use crate::ast::ExprId;
use crate::directives::syntax::Trait;
use crate::directives::table::Leaf;
use crate::syntax::{Expr, ExprKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Host,
    Device,
}

/// The traits of the `device` set in order of weight, and the properties that each has on the host and on a device.
const DEVICE_TRAITS: [(&str, [&[&str]; 2]); 3] = [
    ("kind", [&["any", "host", "cpu"], &["any", "nohost", "gpu"]]),
    ("arch", [&["x86_64", "x86"], &["nvptx", "nvptx64"]]),
    ("isa", [&[], &[]]),
];
const CONSTRUCTS: [Leaf; 6] = [Leaf::Target, Leaf::Teams, Leaf::Parallel, Leaf::For, Leaf::Simd, Leaf::Dispatch];
const VENDORS: [&str; 2] = ["gantry", "unknown"];
/// Traits of the `implementation` set that gantry never has.
const ABSENT: [&str; 5] = ["extension", "requires", "unified_address", "unified_shared_memory", "reverse_offload"];
const SETS: [&str; 4] = ["construct", "device", "implementation", "user"];

#[derive(Clone, Default)]
pub(super) struct Selector {
    /// The constructs that must be around, outermost first.
    constructs: Vec<Leaf>,
    /// For each side, whether some trait does not hold there.
    is_ruled_out: [bool; 2],
    /// The sum of the weights of its `device` traits, before they are raised above those of the constructs.
    device_weight: u128,
    explicit_score: u128,
    traits: usize,
    /// A `user` condition that is not a constant.
    pub condition: Option<ExprId>,
}

impl Selector {
    pub(super) fn is_impossible(&self) -> bool {
        self.is_ruled_out == [true; 2]
    }

    /// The selector of a variant that lies within another's `begin declare variant`.
    pub(super) fn within(self, outer: &Selector) -> Selector {
        Selector {
            constructs: if self.constructs.is_empty() { outer.constructs.clone() } else { self.constructs },
            is_ruled_out: [0, 1].map(|side| self.is_ruled_out[side] || outer.is_ruled_out[side]),
            device_weight: self.device_weight | outer.device_weight,
            explicit_score: self.explicit_score.saturating_add(outer.explicit_score),
            traits: self.traits + outer.traits,
            condition: None,
        }
    }

    /// `None` if it does not match. Of two with one score, that with more traits is the more exact.
    fn score(&self, side: Side, around: &[Leaf]) -> Option<(u128, usize)> {
        let weight = |position: usize| 1u128 << position.min(120);
        let mut score = self.explicit_score.saturating_add(self.device_weight * weight(around.len()));
        let mut positions = around.iter().enumerate().rev();
        for wanted in self.constructs.iter().rev() {
            score = score.saturating_add(weight(positions.find(|(_, leaf)| *leaf == wanted)?.0));
        }
        (!self.is_ruled_out[side as usize]).then_some((score, self.traits))
    }
}

impl DirectiveChecker<'_, '_> {
    pub(super) fn selector(&mut self, traits: &[Trait]) -> Option<Selector> {
        let mut selector = Selector { traits: traits.len(), ..Selector::default() };
        for each in traits {
            if let Some(score) = &each.score {
                let value = self.value(score);
                let Some(score) = self.integer_value(value).and_then(|score| u128::try_from(score).ok()) else {
                    let message = "a `score` must be a constant that is not negative";
                    return self.fail(kinds::INVALID_CLAUSE_ARGUMENT.at(score.span, message));
                };
                selector.explicit_score = selector.explicit_score.saturating_add(score);
            }
            let holds = self.add_trait(each, &mut selector)?;
            selector.is_ruled_out = [0, 1].map(|side| selector.is_ruled_out[side] || !holds[side]);
        }
        Some(selector)
    }

    /// The indices of the selectors that match here, best first.
    pub(super) fn ranked<'s>(&self, selectors: impl Iterator<Item = &'s Selector>, side: Side) -> Vec<usize> {
        let mut around: Vec<_> =
            self.enclosing().map(|(leaf, _)| leaf).take_while(|&leaf| leaf != Leaf::Target).collect();
        around.extend((side == Side::Device || self.is_in_target()).then_some(Leaf::Target));
        around.reverse();
        let score = |(index, selector): (usize, &Selector)| Some((selector.score(side, &around)?, index));
        let mut matches: Vec<_> = selectors.enumerate().filter_map(score).collect();
        matches.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
        matches.into_iter().map(|(_, index)| index).collect()
    }

    pub(super) fn is_in_target(&self) -> bool {
        self.enclosing().any(|(leaf, _)| leaf == Leaf::Target)
    }

    /// Says for each side whether the trait may hold there.
    fn add_trait(&mut self, written: &Trait, selector: &mut Selector) -> Option<[bool; 2]> {
        let (set, name) = (self.text(written.set.name), self.text(written.name.name));
        let words: Vec<_> = written.properties.iter().map(|property| self.property(property)).collect();
        let are_among = |known: &[&str]| words.iter().all(|word| known.contains(&word.as_str()));
        let requirements = &self.directives.requirements;
        let holds = match (set.as_str(), name.as_str(), &written.properties[..]) {
            ("construct", ..) if let Some(leaf) = CONSTRUCTS.into_iter().find(|leaf| leaf.spelling() == name) => {
                selector.constructs.push(leaf);
                true
            }
            ("device", _, [_, ..]) if let Some(index) = DEVICE_TRAITS.iter().position(|row| row.0 == name) => {
                selector.device_weight |= 1 << index;
                return Some(DEVICE_TRAITS[index].1.map(are_among));
            }
            ("implementation", "vendor", [_, ..]) => are_among(&VENDORS),
            ("implementation", "dynamic_allocators", []) => requirements.dynamic_allocators,
            ("implementation", "atomic_default_mem_order", [_]) => requirements.atomic_order.as_ref() == words.first(),
            ("implementation", name, _) if ABSENT.contains(&name) => false,
            ("user", "condition", [condition]) => {
                let condition = self.condition(condition);
                let truth = self.truth(condition);
                selector.condition = truth.is_none().then_some(condition);
                truth != Some(false)
            }
            ("target_device", ..) => {
                self.not_implemented(written.set.span, "the `target_device` selector");
                return None;
            }
            (set, ..) if SETS.contains(&set) => {
                let message = format!("`{name}` is not a trait of the `{set}` set, or has the wrong properties");
                return self.fail(kinds::INVALID_CLAUSE_ARGUMENT.at(written.name.span, message));
            }
            _ => {
                let error =
                    kinds::INVALID_CLAUSE_ARGUMENT.at(written.set.span, format!("`{set}` is not a set of traits"));
                return self.fail(error.note(format!("it may be {}", alternatives(SETS.into_iter()))));
            }
        };
        Some([holds; 2])
    }

    /// A property is a word, with or without quotes.
    fn property(&mut self, property: &Expr) -> String {
        match property.kind {
            ExprKind::Identifier(name) => self.text(name),
            _ => self.string_operand(property).unwrap_or_default(),
        }
    }

    /// A condition that holds where the program runs on the host.
    pub(super) fn is_on_host(&mut self, span: crate::span::Span) -> ExprId {
        let routine = self.library_function("omp_is_initial_device", span).expect("the library has this routine");
        let callee = self.add(crate::ast::ExprKind::Function(routine), self.unit[routine].ty, span);
        self.call_with(callee, Vec::new(), span)
    }
}
