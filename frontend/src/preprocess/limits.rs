//! The preprocessor's limits. A few lines can ask for more tokens than any memory holds, so each way to grow is
//! counted, and the limits lie well above what real programs need.

use super::{Preprocessor, kinds};
use crate::span::Span;

pub(super) struct Limit {
    pub maximum: usize,
    what: &'static str,
}

pub(super) const INCLUDE_DEPTH: Limit = Limit { maximum: 200, what: "nested `#include` directives" };
pub(super) const INCLUSIONS: Limit = Limit { maximum: 100_000, what: "`#include` directives in one unit" };
pub(super) const ARGUMENT_DEPTH: Limit = Limit { maximum: 256, what: "macro calls nested in arguments" };
pub(super) const CONDITION_DEPTH: Limit = Limit { maximum: 256, what: "nested operators in `#if`" };
pub(super) const SOURCE_SIZE: Limit = Limit { maximum: 2, what: "GB of files or of macro expansions in one unit" };
const EXPANSION_SIZE: Limit = Limit { maximum: 8_000_000, what: "tokens in the expansion of one macro" };
const UNIT_SIZE: Limit = Limit { maximum: 32_000_000, what: "tokens in one unit" };
const REPORTS: Limit = Limit { maximum: 10_000, what: "errors and warnings from the preprocessor" };

#[derive(Default)]
pub(super) struct Usage {
    /// The work done on macros since a token was last read from a file.
    pub expansion: usize,
    pub inclusions: usize,
    output: usize,
    reports: usize,
}

impl Preprocessor<'_> {
    /// Counts tokens that a macro has copied, or bytes that `#` and `##` have. Returns false once there are too many.
    pub(super) fn count_expansion(&mut self, amount: usize, span: Span) -> bool {
        self.usage.expansion += amount;
        self.is_within(&EXPANSION_SIZE, self.usage.expansion, span)
    }

    pub(super) fn count_output(&mut self, span: Span) {
        self.usage.output += 1;
        self.is_within(&UNIT_SIZE, self.usage.output, span);
    }

    pub(super) fn count_report(&mut self, span: Span) {
        self.usage.reports += 1;
        self.is_within(&REPORTS, self.usage.reports, span);
    }

    /// Stops the preprocessor if `amount` is past the limit.
    #[inline]
    pub(super) fn is_within(&mut self, limit: &Limit, amount: usize, span: Span) -> bool {
        if amount > limit.maximum {
            self.exceed(limit, span);
        }
        !self.stopped
    }

    #[cold]
    pub(super) fn exceed(&mut self, limit: &Limit, span: Span) {
        let message = format!("this goes past the limit of {} {}", limit.maximum, limit.what);
        self.stop(kinds::PREPROCESSOR_LIMIT.at(span, message));
    }
}
