//! Turns diagnostics into text: one line each, JSON for editors, or reports that show the source.

use serde_json::{Value, json};

use super::excerpt::Excerpts;
use super::{Diagnostic, Related, Severity};
use crate::source::SourceMap;
use crate::span::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The source lines, with every place marked.
    Report { colour: bool },
    /// `FILE:LINE:COLUMN: error: MESSAGE`.
    Short,
    /// One object on each line.
    Json,
}

/// Of a long chain of macros, only this many from each end are shown.
const EXPANSIONS_SHOWN: usize = 3;

/// The text for all the diagnostics, with a newline at the end of each.
pub fn render(diagnostics: &[Diagnostic], sources: &SourceMap, format: Format) -> String {
    let mut excerpts = Excerpts::new(sources);
    let one = |diagnostic| match format {
        Format::Report { colour } => report(diagnostic, sources, &mut excerpts, colour),
        Format::Short => format!("{}\n", headline(diagnostic, sources, false)),
        Format::Json => format!("{}\n", to_json(diagnostic, sources)),
    };
    diagnostics.iter().map(one).collect()
}

fn report(diagnostic: &Diagnostic, sources: &SourceMap, excerpts: &mut Excerpts, colour: bool) -> String {
    let tag =
        diagnostic.kind.warning.as_ref().map_or(diagnostic.name.to_owned(), |warning| format!("-W{}", warning.flag));
    let mut text = format!("{} [{tag}]\n", headline(diagnostic, sources, colour));
    text += &excerpts.draw(diagnostic, &related_places(diagnostic, sources), colour);
    for include in including_lines(diagnostic.span, sources) {
        text += &format!("  included from {include}\n");
    }
    text.extend(diagnostic.notes.iter().map(|note| format!("  note: {note}\n")));
    text.extend(diagnostic.help.iter().map(|help| format!("  help: {help}\n")));
    text + "\n"
}

fn headline(diagnostic: &Diagnostic, sources: &SourceMap, colour: bool) -> String {
    let place = place(diagnostic.span, sources).unwrap_or_else(|| "gantry".to_owned());
    let severity = ariadne::Fmt::fg(diagnostic.severity.word(), colour.then(|| diagnostic.severity.colour()));
    format!("{place}: {severity}: {}", diagnostic.message)
}

fn place(span: Span, sources: &SourceMap) -> Option<String> {
    let location = sources.location(span)?;
    Some(format!("{}:{}:{}", sources.path(location.file), location.line, location.column))
}

/// The diagnostic's own related places, and then the macros that its text came through.
fn related_places(diagnostic: &Diagnostic, sources: &SourceMap) -> Vec<Related> {
    let expansions = sources.resolve(diagnostic.span).map(|resolved| resolved.expansions).unwrap_or_default();
    let is_shown = |index: usize| index < EXPANSIONS_SHOWN || index + EXPANSIONS_SHOWN >= expansions.len();
    let shown = expansions.iter().enumerate().filter(|&(index, _)| is_shown(index)).map(|(_, &(expansion, span))| {
        let name = String::from_utf8_lossy(sources.snippet(expansion.name));
        Related { span, label: format!("in expansion of macro `{name}`") }
    });
    diagnostic.related.iter().cloned().chain(shown).collect()
}

fn including_lines(span: Span, sources: &SourceMap) -> impl Iterator<Item = String> {
    let includer = |span: &Span| sources.resolve(*span)?.inclusion.included_from;
    std::iter::successors(includer(&span), includer).take(2 * EXPANSIONS_SHOWN).filter_map(|span| place(span, sources))
}

fn to_json(diagnostic: &Diagnostic, sources: &SourceMap) -> Value {
    let related = related_places(diagnostic, sources).into_iter().filter(|related| related.span != Span::NONE);
    let related: Vec<Value> =
        related.map(|related| json!({ "label": related.label, "span": span_json(related.span, sources) })).collect();
    json!({
        "name": diagnostic.name,
        "severity": diagnostic.severity.word(),
        "flag": diagnostic.kind.warning.as_ref().map(|warning| format!("-W{}", warning.flag)),
        "message": diagnostic.message,
        "span": span_json(diagnostic.span, sources),
        "label": diagnostic.label,
        "related": related,
        "notes": diagnostic.notes,
        "help": diagnostic.help,
    })
}

/// Columns count bytes from one, and the end is exclusive.
fn span_json(span: Span, sources: &SourceMap) -> Option<Value> {
    let resolved = sources.resolve(span)?;
    let end = resolved.inclusion.start + resolved.range.end as u32;
    let (start, end) = (sources.location(span)?, sources.location(Span::new(end, end))?);
    Some(json!({
        "file": sources.path(start.file),
        "line": start.line,
        "column": start.column,
        "end_line": end.line,
        "end_column": end.column,
    }))
}

impl Severity {
    fn word(self) -> &'static str {
        match self {
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }

    pub(super) fn colour(self) -> ariadne::Color {
        match self {
            Severity::Warning => ariadne::Color::Yellow,
            Severity::Error => ariadne::Color::Red,
        }
    }
}
