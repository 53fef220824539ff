//! `#pragma pack`, `#pragma weak` and `#pragma GCC visibility`.

use super::Checker;
use crate::ast::Visibility;
use crate::diagnostic::kinds::language::SYNTAX;
use crate::name::Name;
use crate::syntax::{Identifier, PragmaLine};
use crate::token::Punctuator::{Comma, Equal, LeftParen, RightParen};
use crate::token::{Pragma, Token, TokenKind};

/// What the pragmas so far have said.
#[derive(Default)]
pub(super) struct Pragmas {
    pub packing: Packing,
    /// Each weak name, with the target of its alias if it is one.
    pub weak: Vec<(Identifier, Option<Identifier>)>,
    /// The last is in force.
    pub visibilities: Vec<Visibility>,
}

#[derive(Default)]
pub(super) struct Packing {
    /// The largest alignment that a member may have.
    pub limit: Option<u64>,
    saved: Vec<(Option<Name>, Option<u64>)>,
}

impl Checker<'_> {
    pub(super) fn pragma(&mut self, line: &PragmaLine) {
        let (applied, forms) = match line.pragma {
            Pragma::Weak => (self.apply_weak(&line.tokens), "`weak NAME` or `weak NAME = TARGET`"),
            Pragma::Visibility => {
                (self.apply_visibility(&line.tokens), "`push(hidden)` or `push(default)`, and later one `pop` for each")
            }
            _ => (
                self.apply_pack(&line.tokens),
                "`pack(N)`, `pack()`, or `pack(push, N)` and later `pack(pop)`, with N a power of two up to 16",
            ),
        };
        if applied.is_none() {
            let error = SYNTAX.at(line.span, format!("`{}` is malformed", line.pragma.spelling()));
            self.report(error.help(format!("write {forms}")));
        }
    }

    /// weak = name ("=" name)?
    fn apply_weak(&mut self, tokens: &[Token]) -> Option<()> {
        let identifier = |token: &Token| Some(Identifier { name: token.kind.word()?, span: token.span });
        self.pragmas.weak.push(match tokens {
            [name] => (identifier(name)?, None),
            [name, equal, target] if equal.kind == Equal.into() => (identifier(name)?, Some(identifier(target)?)),
            _ => return None,
        });
        Some(())
    }

    /// visibility = "push" "(" name ")" | "pop"
    fn apply_visibility(&mut self, tokens: &[Token]) -> Option<()> {
        let (action, rest) = tokens.split_first()?;
        match (self.text(action.kind.word()?).as_str(), rest) {
            ("push", [open, name, close]) if open.kind == LeftParen.into() && close.kind == RightParen.into() => {
                let visibility = Visibility::from_name(&self.text(name.kind.word()?))?;
                self.pragmas.visibilities.push(visibility);
                Some(())
            }
            ("pop", []) => self.pragmas.visibilities.pop().map(drop),
            _ => None,
        }
    }

    /// pack = "(" (number | "push" ("," name)? ("," number)? | "pop" ("," name)?)? ")"
    fn apply_pack(&mut self, tokens: &[Token]) -> Option<()> {
        let kinds: Vec<_> = tokens.iter().map(|token| token.kind).filter(|&kind| kind != Comma.into()).collect();
        let (words, limit) = match kinds.strip_prefix(&[LeftParen.into()])?.strip_suffix(&[RightParen.into()])? {
            [words @ .., TokenKind::Number(number)] => {
                let bytes =
                    self.text(*number).parse().ok().filter(|bytes: &u64| *bytes <= 16 && bytes.count_ones() <= 1)?;
                (words, Some(bytes))
            }
            words => (words, None),
        };
        let (action, label) = match *words {
            [] => (String::new(), None),
            [action] => (self.text(action.word()?), None),
            [action, label] => (self.text(action.word()?), Some(label.word()?)),
            _ => return None,
        };
        let packing = &mut self.pragmas.packing;
        match action.as_str() {
            "" => packing.limit = None,
            "push" => packing.saved.push((label, packing.limit)),
            "pop" => {
                let index = packing.saved.iter().rposition(|&(saved, _)| label.is_none() || saved == label)?;
                packing.limit = packing.saved[index].1;
                packing.saved.truncate(index);
            }
            _ => return None,
        }
        if let Some(bytes) = limit {
            packing.limit = (bytes != 0).then_some(bytes);
        }
        Some(())
    }
}
