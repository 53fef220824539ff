//! Draws the marked source lines of a report, with ariadne.

use std::ops::Range;

use ariadne::{Cache, Color, Config, Label, Report, ReportKind, Source};
use rustc_hash::FxHashMap;

use super::{Diagnostic, Related};
use crate::source::{Inclusion, SourceMap};
use crate::span::Span;

/// A longer line was written by a machine, and drawing it would only flood the terminal.
const LONGEST_LINE: usize = 1000;

/// Holds each file as text for display, made on first use. A file is known by its first offset.
pub(super) struct Excerpts<'a> {
    sources: &'a SourceMap,
    files: FxHashMap<u32, (&'a str, Source)>,
}

/// A file, and a range of characters in it.
type Place = (u32, Range<usize>);

impl<'a> Excerpts<'a> {
    pub(super) fn new(sources: &'a SourceMap) -> Excerpts<'a> {
        Excerpts { sources, files: FxHashMap::default() }
    }

    pub(super) fn draw(&mut self, diagnostic: &Diagnostic, related: &[Related], colour: bool) -> String {
        let Some(primary) = self.place(diagnostic.span) else { return String::new() };
        let mut labels =
            vec![(primary.clone(), diagnostic.label.as_deref().unwrap_or("here"), diagnostic.severity.colour())];
        labels.extend(
            related.iter().filter_map(|related| Some((self.place(related.span)?, &*related.label, Color::Blue))),
        );
        // ariadne starts a new frame whenever a label lies above the one before it.
        labels.sort_by_key(|((file, range), ..)| (*file != primary.0, *file, range.start));
        let labels =
            labels.into_iter().map(|(place, text, colour)| Label::new(place).with_message(text).with_color(colour));
        let config = Config::new().with_color(colour);
        let mut drawing = Vec::new();
        let report = Report::build(ReportKind::Error, primary).with_config(config).with_labels(labels).finish();
        report.write(&mut *self, &mut drawing).expect("writing to memory cannot fail");
        // The caller writes the first line, in the form that editors and `make` users know.
        String::from_utf8_lossy(&drawing).lines().skip(1).flat_map(|line| [line.trim_end(), "\n"]).collect()
    }

    /// The part of a span that lies on its first line.
    fn place(&mut self, span: Span) -> Option<Place> {
        let resolved = self.sources.resolve(span)?;
        let (inclusion, range) = (resolved.inclusion, resolved.range);
        let (number, _) = inclusion.text.line_and_column(range.start as u32);
        let line = inclusion.text.line(number).filter(|line| line.len() <= LONGEST_LINE)?;
        let column = |offset: usize| {
            let before = &inclusion.text.bytes()[line.start as usize..offset.min(line.end as usize - 1)];
            String::from_utf8_lossy(before).chars().count()
        };
        let first = self.source(inclusion)?.line(number as usize - 1)?.offset();
        let (start, end) = (first + column(range.start), first + column(range.end));
        Some((inclusion.start, start..end.max(start + 1)))
    }

    fn source(&mut self, inclusion: &Inclusion) -> Option<&Source> {
        let path = self.sources.path(self.sources.location(Span::new(inclusion.start, inclusion.start))?.file);
        let (_, source) = self.files.entry(inclusion.start).or_insert_with(|| {
            // ariadne would take some of these for line ends, and a terminal would obey others.
            let is_unprintable =
                |c: char| c.is_control() && c != '\n' && c != '\t' || c == '\u{2028}' || c == '\u{2029}';
            (path, Source::from(String::from_utf8_lossy(inclusion.text.bytes()).replace(is_unprintable, " ")))
        });
        Some(source)
    }
}

impl Cache<u32> for Excerpts<'_> {
    type Storage = String;

    fn fetch(&mut self, file: &u32) -> Result<&Source, impl std::fmt::Debug> {
        self.files.get(file).map(|(_, source)| source).ok_or("every place loads its file")
    }

    fn display<'a>(&self, file: &'a u32) -> Option<impl std::fmt::Display + 'a> {
        self.files.get(file).map(|&(path, _)| path.to_owned())
    }
}
