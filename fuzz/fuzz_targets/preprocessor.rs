//! Any bytes preprocess to text or to messages.
#![no_main]

use gantry_frontend::preprocess::{TextStyle, preprocess_to_text};
use gantry_fuzz::Input;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut input = Input::new(text);
    let Input { path, options, files, sources, diagnostics } = &mut input;
    let style = if text.len().is_multiple_of(4) { TextStyle::Definitions } else { TextStyle::WithLineMarkers };
    preprocess_to_text(path, options, files, style, sources, diagnostics);
    input.render_diagnostics();
});
