//! Prints the preprocessor's output as text, for `-E`.

use super::define::Form;
use super::substitute::escape;
use super::{Preprocessor, TextStyle};
use crate::lex::{Lexeme, LexemeKind};
use crate::source::Location;

/// A longer run of empty lines is replaced by a line marker.
const MOST_EMPTY_LINES: u32 = 8;

impl Preprocessor<'_> {
    pub(super) fn print(&mut self, style: TextStyle) -> Vec<u8> {
        if style == TextStyle::Definitions {
            while self.next_output().is_some() {}
            return self.print_definitions();
        }
        let mut printer = Printer { text: Vec::new(), style, place: None, previous: None };
        let mut in_pragma = false;
        while let Some(token) = self.next_output() {
            let starts_pragma = matches!(token.kind, LexemeKind::PragmaStart(_) | LexemeKind::ForeignPragma(_));
            if starts_pragma {
                printer.finish_line();
            }
            if !in_pragma {
                printer.move_to(token, self);
            }
            printer.write(token, self);
            in_pragma |= starts_pragma;
            if matches!(token.kind, LexemeKind::PragmaEnd | LexemeKind::ForeignPragma(_)) {
                in_pragma = false;
                printer.finish_line();
            }
        }
        printer.finish_line();
        printer.text
    }

    fn print_definitions(&self) -> Vec<u8> {
        let mut text = Vec::new();
        for (name, definition) in self.macros.iter() {
            let parameters = self.macros.parameters(definition);
            let list = parameters.iter().map(|&name| self.names.text(name)).collect::<Vec<_>>().join(",");
            let list = match definition.form {
                Form::Builtin(_) => continue,
                Form::Object => String::new(),
                Form::Function => format!("({list})"),
                Form::Variadic => format!("({}...)", list.trim_end_matches("__VA_ARGS__")),
            };
            text.extend(format!("#define {}{list} ", self.names.text(name)).bytes());
            for token in self.macros.body(definition) {
                text.extend(token.has_space().then_some(b' '));
                text.extend(match token.kind {
                    LexemeKind::Parameter(index) => self.names.bytes(parameters[index as usize]),
                    _ => token.spelling(self.names),
                });
            }
            text.push(b'\n');
        }
        text
    }
}

struct Printer {
    text: Vec<u8>,
    style: TextStyle,
    /// Where a reader of the text would believe itself to be.
    place: Option<Location>,
    /// The last token on the current line.
    previous: Option<Lexeme>,
}

impl Printer {
    fn move_to(&mut self, token: Lexeme, preprocessor: &Preprocessor) {
        let Some(target) = preprocessor.sources.location(token.span) else { return };
        let distance = |place: Location| target.line.checked_sub(place.line).filter(|_| place.file == target.file);
        let stays = match self.place.and_then(distance) {
            Some(distance) => distance == 0,
            // After an argument on a later line, the rest of a macro's body does not go back.
            None => self.previous.is_some() && self.place.is_some_and(|place| place.file == target.file),
        };
        if !stays {
            self.finish_line();
            match self.place.and_then(distance) {
                _ if self.style == TextStyle::Plain => {}
                Some(lines @ ..=MOST_EMPTY_LINES) => self.text.extend((0..lines).map(|_| b'\n')),
                _ => self.line_marker(target, token, preprocessor),
            }
            self.place = Some(target);
        }
        if self.previous.is_none() && !matches!(token.kind, LexemeKind::PragmaStart(_) | LexemeKind::ForeignPragma(_)) {
            self.text.extend((1..target.column.min(80)).map(|_| b' '));
        }
    }

    fn line_marker(&mut self, target: Location, token: Lexeme, preprocessor: &Preprocessor) {
        self.text.extend(format!("# {} \"", target.line).bytes());
        escape(preprocessor.sources.path(target.file).as_bytes(), &mut self.text);
        let is_system = preprocessor.sources.is_system(preprocessor.sources.outermost_call(token.span));
        self.text.extend(if is_system { &b"\" 3\n"[..] } else { b"\"\n" });
    }

    fn write(&mut self, token: Lexeme, preprocessor: &Preprocessor) {
        let spelling = token.spelling(preprocessor.names);
        if let (Some(previous), Some(&last), Some(&first)) = (self.previous, self.text.last(), spelling.first()) {
            let were_adjacent =
                previous.span.end == token.span.start && !preprocessor.sources.is_from_macro(token.span);
            let is_number = matches!(previous.kind, LexemeKind::Number(_));
            let is_sure = were_adjacent && is_verbatim(previous, preprocessor);
            if token.has_space() || !is_sure && could_join(last, first, is_number) {
                self.text.push(b' ');
            }
        }
        self.text.extend_from_slice(spelling);
        self.previous = Some(token);
    }

    fn finish_line(&mut self) {
        if self.previous.take().is_some() {
            self.text.push(b'\n');
            self.place = self.place.map(|place| Location { line: place.line.saturating_add(1), ..place });
        }
    }
}

/// Whether the token is what the source says at its span, and not the result of `##` or of `__LINE__`.
fn is_verbatim(token: Lexeme, preprocessor: &Preprocessor) -> bool {
    preprocessor.sources.snippet(token.span) == token.spelling(preprocessor.names)
}

/// Whether two tokens might be read as one if nothing stood between them. It errs towards yes.
fn could_join(last: u8, first: u8, after_number: bool) -> bool {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\\' | 0x80..);
    let is_operator = |byte: u8| b"+-*/%&|^<>=!.:#".contains(&byte);
    is_word(last) && (is_word(first) || first == b'"' || first == b'\'')
        || is_operator(last) && is_operator(first)
        || last == b'.' && first.is_ascii_digit()
        || after_number && (is_word(first) || b"+-.".contains(&first))
}
