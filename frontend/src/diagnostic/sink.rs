//! Collects diagnostics and applies the warning flags to them.

use super::{Diagnostic, Group, Kind, Severity, Warning};
use crate::source::SourceMap;

/// The diagnostics of one translation unit, in the order reported.
#[derive(Debug, Default)]
pub struct Diagnostics {
    options: WarningOptions,
    reported: Vec<Diagnostic>,
    errors: usize,
}

impl Diagnostics {
    pub fn new(options: WarningOptions) -> Diagnostics {
        Diagnostics { options, reported: Vec::new(), errors: 0 }
    }

    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        match &diagnostic.kind.warning {
            None => self.errors += 1,
            Some(warning) if !self.options.is_enabled(warning) => return,
            Some(warning) if self.options.is_error(warning) => diagnostic.severity = Severity::Error,
            Some(_) => {}
        }
        self.reported.push(diagnostic);
    }

    /// Lets a costly analysis be skipped when nobody would see its warning.
    pub fn is_enabled(&self, kind: &Kind) -> bool {
        kind.warning.as_ref().is_none_or(|warning| self.options.is_enabled(warning))
    }

    /// How many faults the program has so far. Warnings that `-Werror` raised do not count: the tree is sound.
    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// Everything to show. Warnings about system headers are left out, since the user cannot act on them.
    pub fn finish(mut self, sources: &SourceMap) -> Vec<Diagnostic> {
        self.reported.retain(|diagnostic| diagnostic.kind.warning.is_none() || !sources.is_system(diagnostic.span));
        self.reported
    }
}

/// The `-w` and `-W...` flags.
#[derive(Clone, Debug, Default)]
pub struct WarningOptions {
    silent: bool,
    all_are_errors: bool,
    /// `-WX` and `-Wno-X`, groups included. The last mention wins.
    enabled: Vec<(String, bool)>,
    /// `-Werror=X` and `-Wno-error=X`.
    errors: Vec<(String, bool)>,
}

impl WarningOptions {
    /// Takes one whole flag, such as `-w`, `-Wall` or `-Werror=format`. Makefiles name many of gcc's warnings that
    /// we do not have, so an unknown one is accepted and has no effect.
    pub fn apply(&mut self, flag: &str) {
        let Some(name) = flag.strip_prefix("-W") else {
            self.silent |= flag == "-w";
            return;
        };
        let (name, on) = name.strip_prefix("no-").map_or((name, true), |name| (name, false));
        if name == "error" {
            self.all_are_errors = on;
        } else if let Some(name) = name.strip_prefix("error=") {
            self.errors.push((name.to_owned(), on));
            if on {
                self.enabled.push((name.to_owned(), true));
            }
        } else {
            let (name, level) = name.split_once('=').unwrap_or((name, "1"));
            self.enabled.push((if name.is_empty() { "extra" } else { name }.to_owned(), on && level != "0"));
        }
    }

    fn is_enabled(&self, warning: &Warning) -> bool {
        let by_group = match warning.group {
            Group::Default => Some(true),
            Group::All => last_setting(&self.enabled, "all"),
            Group::Extra => last_setting(&self.enabled, "extra"),
        };
        !self.silent && setting(&self.enabled, warning.flag).or(by_group).unwrap_or(false)
    }

    fn is_error(&self, warning: &Warning) -> bool {
        setting(&self.errors, warning.flag).unwrap_or(self.all_are_errors)
    }
}

/// What was said of a flag, or else of its family: `-Wno-unused` covers `unused-variable`.
fn setting(settings: &[(String, bool)], flag: &str) -> Option<bool> {
    let family = ["unused", "format", "implicit"].into_iter().find(|family| flag.starts_with(family));
    last_setting(settings, flag).or_else(|| last_setting(settings, family?))
}

fn last_setting(settings: &[(String, bool)], flag: &str) -> Option<bool> {
    settings.iter().rev().find(|(name, _)| name == flag).map(|&(_, on)| on)
}
