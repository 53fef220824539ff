//! Remembers what `#pragma GCC diagnostic` has said at each place in a unit.
//!
//! The preprocessor reads every pragma before the checker gives its first warning, so the settings cannot simply be
//! changed as they come. Each is kept, linked to the one that was in force before it.

use super::{Severity, Warning};
use crate::source::SourceMap;
use crate::span::Span;

#[derive(Clone, Debug, Default)]
pub(crate) struct WarningPragmas {
    settings: Vec<Setting>,
    /// In reading order: from each place on, this is the latest setting.
    changes: Vec<(Span, Option<usize>)>,
    pushed: Vec<Option<usize>>,
}

#[derive(Clone, Debug)]
struct Setting {
    flag: String,
    /// `None` for `ignored`.
    severity: Option<Severity>,
    earlier: Option<usize>,
}

impl WarningPragmas {
    pub(crate) fn set(&mut self, place: Span, flag: &str, severity: Option<Severity>) {
        let earlier = self.latest();
        self.changes.push((place, Some(self.settings.len())));
        self.settings.push(Setting { flag: flag.trim_end_matches('=').to_owned(), severity, earlier });
    }

    pub(crate) fn push(&mut self) {
        self.pushed.push(self.latest());
    }

    /// With nothing pushed, the command line's settings return.
    pub(crate) fn pop(&mut self, place: Span) {
        self.changes.push((place, self.pushed.pop().flatten()));
    }

    /// Whether the warning is turned on anywhere.
    pub(super) fn may_enable(&self, warning: &Warning) -> bool {
        self.settings.iter().any(|setting| setting.severity.is_some() && warning.answers_to(&setting.flag))
    }

    /// The severity of a warning at `span`, where the command line would give it `usual`.
    pub(super) fn severity(
        &self,
        warning: &Warning,
        usual: Option<Severity>,
        span: Span,
        sources: &SourceMap,
    ) -> Option<Severity> {
        let before = self.changes.partition_point(|&(place, _)| sources.position(place) <= sources.position(span));
        let latest = self.changes[..before].last().and_then(|&(_, latest)| latest);
        std::iter::successors(latest, |&index| self.settings[index].earlier)
            .map(|index| &self.settings[index])
            .find(|setting| warning.answers_to(&setting.flag))
            .map_or(usual, |setting| setting.severity)
    }

    fn latest(&self) -> Option<usize> {
        self.changes.last().and_then(|&(_, latest)| latest)
    }
}
