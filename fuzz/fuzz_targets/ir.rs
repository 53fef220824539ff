//! Any text is refused by the IR's parser or its verifier, or prints as text that reads back the same.
#![no_main]

use gantry_fuzz::on_large_stack;
use gantry_ir::{parse, verify};

libfuzzer_sys::fuzz_target!(|text: &str| on_large_stack(|| round_trip(text)));

fn round_trip(text: &str) {
    let Ok(module) = parse(text) else { return };
    if verify(&module).is_err() {
        return;
    }
    let printed = module.to_string();
    let again = parse(&printed).expect("what was printed parses");
    verify(&again).expect("printing keeps a module valid");
    assert_eq!(printed, again.to_string());
}
