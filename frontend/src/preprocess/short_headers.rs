//! Chooses between the compiler's short standard headers and the system's.
//!
//! Reading glibc's headers takes longer than compiling a small file. So a unit is first read with the headers in
//! `include/short`, which declare the well-known part of the same library. It starts again with the system's if it
//!
//! - includes any other header of the system,
//! - mentions a feature macro such as `_GNU_SOURCE`, or
//! - mentions a name that the system's versions declare and ours do not (`include/short/system-names.txt`).
//!
//! A unit that does none of these cannot tell the two sets apart. They are never mixed.

#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use crate::name::Names;
use crate::options::{Edition, Options};

/// One name to a line, in order. A test makes this list from the system's headers.
const SYSTEM_NAMES: &[u8] = include_bytes!("../../include/short/system-names.txt");

/// Where the C library's headers come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Library {
    Short,
    System,
}

impl Library {
    /// The short headers match what glibc declares by default. Other standards make it declare less.
    pub(super) fn to_try_first(options: &Options) -> Library {
        let is_usual = options.standard.gnu && options.standard.edition >= Edition::C11;
        if is_usual && !options.system_headers { Library::Short } else { Library::System }
    }
}

/// Watches what a unit asks of the C library.
///
/// Names are numbered in order of first mention. Those that the compiler's own text mentions first are not on the
/// list, so only the few that are new after a stretch of the program's text need to be looked up.
#[derive(Default)]
pub(super) struct Needs {
    pub has_short_header: bool,
    pub has_system_header: bool,
    has_system_name: bool,
    names_seen: usize,
}

impl Needs {
    /// Is called whenever reading moves from one file to another.
    pub(super) fn end_stretch(&mut self, names: &Names, is_own_text: bool) {
        let mut new = names.spellings_from(self.names_seen);
        self.names_seen += new.len();
        self.has_system_name = self.has_system_name || !is_own_text && new.any(needs_system_headers);
    }

    pub(super) fn exceed_short_headers(&self) -> bool {
        self.has_system_header || self.has_short_header && self.has_system_name
    }
}

fn needs_system_headers(name: &[u8]) -> bool {
    name.first().is_some_and(|&first| first == b'_' && is_feature_macro(name)) || has_line(SYSTEM_NAMES, name)
}

fn is_feature_macro(name: &[u8]) -> bool {
    [&b"_SOURCE"[..], b"_SOURCE_EXTENDED"].iter().any(|suffix| name.ends_with(suffix))
        || [&b"__STDC_WANT_"[..], b"__USE_"].iter().any(|prefix| name.starts_with(prefix))
        || matches!(name, b"_FILE_OFFSET_BITS" | b"_TIME_BITS")
}

/// A binary search in the text itself, so that no table has to be built first.
fn has_line(mut lines: &[u8], wanted: &[u8]) -> bool {
    let is_newline = |&byte: &u8| byte == b'\n';
    while !lines.is_empty() {
        let start = lines[..lines.len() / 2].iter().rposition(is_newline).map_or(0, |newline| newline + 1);
        let end = start + lines[start..].iter().position(is_newline).expect("every line has its newline");
        match wanted.cmp(&lines[start..end]) {
            Ordering::Equal => return true,
            Ordering::Less => lines = &lines[..start],
            Ordering::Greater => lines = &lines[end + 1..],
        }
    }
    false
}
