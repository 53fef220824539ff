//! Expands an affinity format, such as `thread %0.3n runs on %A`.

use crate::context::Context;
use crate::platform;
use crate::sync::lock_ignoring_poison;

pub(crate) const DEFAULT_FORMAT: &str = "level %L thread %n of %N affinity %A";

/// A wider field is taken for a mistake.
const WIDEST: usize = 1 << 16;

type Field = fn(&Context) -> String;

/// The short name, the long name, and the value.
const FIELDS: &[(&str, &str, Field)] = &[
    ("t", "{team_num}", |context| context.scope.team_number.to_string()),
    ("T", "{num_teams}", |context| context.scope.league.size().to_string()),
    ("L", "{nesting_level}", |context| context.scope.level.to_string()),
    ("n", "{thread_num}", |context| context.number.to_string()),
    ("N", "{num_threads}", |context| context.team.size().to_string()),
    ("a", "{ancestor_tnum}", |context| context.scope.parent.map_or(-1, |parent| parent.number as i32).to_string()),
    ("H", "{host}", |_| platform::host_name()),
    ("P", "{process_id}", |_| std::process::id().to_string()),
    ("i", "{native_thread_id}", |_| platform::thread_id().to_string()),
    ("A", "{thread_affinity}", |_| ranges(&platform::allowed_processors())),
];

impl Context {
    /// An empty format stands for the current one.
    pub(crate) fn describe_affinity(&self, format: &[u8]) -> Vec<u8> {
        let current = lock_ignoring_poison(&self.runtime().affinity_format).clone();
        let (mut rest, mut text) = (if format.is_empty() { &current } else { format }, Vec::new());
        while let Some(byte) = rest.split_off_first() {
            match byte {
                b'%' if !accept(&mut rest, "%") => text.extend(self.field(&mut rest).bytes()),
                _ => text.push(*byte),
            }
        }
        text
    }

    /// field = "0"? "."? width? (letter | "{" name "}")
    fn field(&self, rest: &mut &[u8]) -> String {
        let (has_zeros, is_right_justified) = (accept(rest, "0"), accept(rest, "."));
        let mut width = 0;
        while let [digit @ b'0'..=b'9', after @ ..] = *rest {
            (width, *rest) = ((10 * width + usize::from(digit - b'0')).min(WIDEST), after);
        }
        let Some((.., field)) = FIELDS.iter().find(|(short, long, _)| accept(rest, short) || accept(rest, long)) else {
            let end = if rest.starts_with(b"{") { rest.iter().position(|&byte| byte == b'}') } else { Some(0) };
            *rest = end.and_then(|end| rest.get(end + 1..)).unwrap_or_default();
            return "undefined".to_owned();
        };
        let value = field(self);
        let length = value.len();
        match value.parse::<i64>() {
            Ok(number) if has_zeros && is_right_justified => {
                let sign = if number < 0 { "-" } else { "" };
                format!("{sign}{}{}", "0".repeat(width.saturating_sub(length)), number.unsigned_abs())
            }
            _ if is_right_justified => " ".repeat(width.saturating_sub(length)) + &value,
            _ => value + &" ".repeat(width.saturating_sub(length)),
        }
    }
}

fn accept(rest: &mut &[u8], word: &str) -> bool {
    rest.strip_prefix(word.as_bytes()).inspect(|after| *rest = after).is_some()
}

/// Writes numbers in order as `0-3,8`.
fn ranges(numbers: &[u32]) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}
