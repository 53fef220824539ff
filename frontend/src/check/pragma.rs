//! `#pragma pack`.

use super::Checker;
use crate::diagnostic::kinds::language::SYNTAX;
use crate::name::Name;
use crate::syntax::Pack;
use crate::token::Punctuator::{Comma, LeftParen, RightParen};
use crate::token::TokenKind;

#[derive(Default)]
pub(super) struct Packing {
    /// The largest alignment that a member may have.
    pub limit: Option<u64>,
    saved: Vec<(Option<Name>, Option<u64>)>,
}

impl Checker<'_> {
    pub(super) fn pragma_pack(&mut self, pack: &Pack) {
        if self.apply_pack(pack).is_none() {
            let error = SYNTAX.at(pack.span, "`#pragma pack` is malformed, or has nothing to pop");
            self.report(
                error.help("write `pack(N)`, `pack()`, `pack(push, N)` or `pack(pop)`, with N a power of two up to 16"),
            );
        }
    }

    /// pack = "(" (number | "push" ("," name)? ("," number)? | "pop" ("," name)?)? ")"
    fn apply_pack(&mut self, pack: &Pack) -> Option<()> {
        let kinds: Vec<_> = pack.tokens.iter().map(|token| token.kind).filter(|&kind| kind != Comma.into()).collect();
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
        let packing = &mut self.packing;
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
