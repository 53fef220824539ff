//! The bytes of one file, and its lines.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A file's contents without a byte-order mark, and with every line ending in `\n`.
#[derive(Debug)]
pub struct Text {
    bytes: Vec<u8>,
    /// Found on first use, because nothing ever asks for a line of most headers.
    line_starts: OnceLock<Vec<u32>>,
    /// The line that was found last. The next place is most often on it too.
    recent_line: AtomicUsize,
}

impl Text {
    pub fn new(mut bytes: Vec<u8>) -> Text {
        const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        if memchr::memchr(b'\r', &bytes).is_some() {
            let mut after_return = false;
            bytes.retain_mut(|byte| {
                let is_second_half = std::mem::replace(&mut after_return, *byte == b'\r') && *byte == b'\n';
                if after_return {
                    *byte = b'\n';
                }
                !is_second_half
            });
        }
        if bytes.last() != Some(&b'\n') {
            bytes.push(b'\n');
        }
        Text { bytes, line_starts: OnceLock::new(), recent_line: AtomicUsize::new(1) }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Both count from one.
    pub fn line_and_column(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts();
        // It is only a guess, which is tested, so the order of accesses does not matter.
        let mut line = self.recent_line.load(Ordering::Relaxed);
        if offset < starts[line - 1] || starts.get(line).is_some_and(|&next| next <= offset) {
            line = starts.partition_point(|&start| start <= offset);
            self.recent_line.store(line, Ordering::Relaxed);
        }
        (line as u32, offset - starts[line - 1] + 1)
    }

    /// The offsets of a line, with its newline.
    pub fn line(&self, line: u32) -> Option<Range<u32>> {
        let starts = self.line_starts();
        let start = *starts.get(line.checked_sub(1)? as usize)?;
        Some(start..starts.get(line as usize).map_or(self.bytes.len() as u32, |&next| next))
    }

    /// The word that starts at a place, or else the one byte there.
    pub(super) fn word_at(&self, line: u32, column: u32) -> Option<Range<u32>> {
        let line = self.line(line)?;
        let start = line.start.saturating_add(column.saturating_sub(1)).min(line.end - 1);
        let rest = self.bytes[start as usize..].iter();
        let length = rest.take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80).count();
        Some(start..start + length.max(1) as u32)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let newlines = memchr::memchr_iter(b'\n', &self.bytes[..self.bytes.len() - 1]);
            std::iter::once(0).chain(newlines.map(|newline| newline as u32 + 1)).collect()
        })
    }
}
