//! Spells names so that PTX accepts them.

use std::fmt::Write;

/// Words that C allows as names and PTX does not.
const RESERVED: &[&str] = &["_", "WARP_SZ", "function_name", "inlined_at"];

/// The name of a function or global. Different symbols get different names.
pub(crate) fn symbol(name: &str) -> String {
    let mut spelling = String::new();
    if name.starts_with(|first: char| first.is_ascii_digit()) || RESERVED.contains(&name) {
        spelling.push_str("$_");
    }
    for character in name.chars() {
        match character {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => spelling.push(character),
            '.' => spelling.push_str("$$"),
            _ => write!(spelling, "$u{:x}$", u32::from(character)).expect("a string takes any text"),
        }
    }
    spelling
}

/// A name for readers, which a number must follow to make it unique.
pub(crate) fn hint(name: &str) -> String {
    name.chars().map(|character| if character.is_ascii_alphanumeric() { character } else { '_' }).collect()
}

/// PTX counts files from one, and takes nothing but ASCII, so other bytes are written in octal.
pub(crate) fn file_directive(index: usize, path: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!(".file {} \"{}\"", index + 1, path.bytes().map(escape).collect::<String>())
}
