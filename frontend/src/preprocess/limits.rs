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
const REREAD_SIZE: Limit = Limit { maximum: 32, what: "MB of files that are included more than once" };
const EXPANSION_SIZE: Limit = Limit { maximum: 8_000_000, what: "tokens in macro expansions" };
const UNIT_SIZE: Limit = Limit { maximum: 16_000_000, what: "tokens in one unit" };
const REPORTS: Limit = Limit { maximum: 10_000, what: "errors and warnings from the preprocessor" };

/// Each token of a file pays for this much work on macros, so only a sustained excess reaches the limit.
const EXPANSION_PER_TOKEN: usize = 1000;

#[derive(Default)]
pub(super) struct Usage {
    /// The work done on macros that the tokens read since have not paid for.
    expansion: usize,
    reread_bytes: usize,
    pub inclusions: usize,
    output: usize,
    reports: usize,
}

impl Usage {
    pub(super) fn note_token_from_file(&mut self) {
        self.expansion = self.expansion.saturating_sub(EXPANSION_PER_TOKEN);
    }
}

impl Preprocessor<'_> {
    /// Counts a file that is about to be read again. Returns false once there is too much of that.
    pub(super) fn count_rereading(&mut self, bytes: usize, span: Span) -> bool {
        self.usage.reread_bytes += bytes;
        self.is_within(&REREAD_SIZE, self.usage.reread_bytes.div_ceil(1 << 20), span)
    }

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
