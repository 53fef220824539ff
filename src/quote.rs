//! Fills the source's own words for memory accesses into the midend's messages.

use gantry_frontend::source::SourceMap;
use gantry_midend::{Message, Quotation};

const LONGEST: usize = 80;

/// Replaces each `{}` in the text by the access that the message points to for it.
pub(crate) fn fill(message: &mut Message, sources: &SourceMap) {
    let mut pieces = message.text.splitn(message.quotations.len() + 1, "{}");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (Quotation { file, line, column }, piece) in message.quotations.drain(..).zip(pieces) {
        let written = sources.span_at(&file, line, column).map(|span| access_at(sources.text_from(span)));
        text += &match written.filter(|bytes| !bytes.is_empty()).map(String::from_utf8_lossy) {
            Some(words) => format!("`{}` (line {line})", words.split_whitespace().collect::<Vec<_>>().join(" ")),
            None => format!("the access in line {line}"),
        };
        text += piece;
    }
    message.text = text;
}

/// The expression such as `*p`, `a[i][j - 1].x` or `AT(i, j)` with which the text starts.
fn access_at(text: &[u8]) -> &[u8] {
    let text = text.strip_prefix(b"++").or(text.strip_prefix(b"--")).unwrap_or(text);
    let text = &text[..text.len().min(LONGEST)];
    let (mut depth, mut end) = (0_u32, text.iter().take_while(|&&byte| byte == b'*').count());
    while let Some(&byte) = text.get(end) {
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' if depth > 0 => depth -= 1,
            b'-' if text.get(end + 1) == Some(&b'>') => end += 1,
            _ if depth > 0 || byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..) => {}
            _ => break,
        }
        end += 1;
    }
    &text[..end]
}
