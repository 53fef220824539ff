//! Spells names so that PTX accepts them.

use std::fmt::Write;

/// Words that C allows as names and PTX does not.
const RESERVED: &[&str] = &["_", "WARP_SZ", "function_name", "inlined_at"];

/// The name of a function or variable. Different symbols get different names.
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

/// PTX takes nothing but ASCII, so a path's other bytes are written in octal.
pub(crate) fn path(path: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    path.bytes().map(escape).collect()
}
