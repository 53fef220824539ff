//! Any bytes give messages, or a program whose IR is valid after every pass.
//!
//! cargo-fuzz builds with assertions, and with those the pipeline runs the verifier.
#![no_main]

use gantry_fuzz::{Input, on_large_stack};
use gantry_ir::Module;
use gantry_midend::Options;

libfuzzer_sys::fuzz_target!(|text: &[u8]| on_large_stack(|| compile(text)));

fn compile(text: &[u8]) {
    let mut input = Input::new(text);
    let Input { path, options, files, sources, diagnostics } = &mut input;
    if let Some(unit) = gantry_frontend::analyze(path, options, files, sources, diagnostics).unit {
        match gantry_midend::lower(&unit, sources) {
            // The length picks the flags, so that an input stays a plain C file.
            Ok(module) => run_passes(module, !text.len().is_multiple_of(3), text.len().is_multiple_of(5)),
            Err(errors) => errors.into_iter().for_each(|error| diagnostics.report(error)),
        }
    }
    input.render_diagnostics();
}

fn run_passes(module: Module, optimize: bool, reproducible_reductions: bool) {
    let options =
        Options { optimize, reproducible_reductions, auto_parallel: reproducible_reductions, ..Options::default() };
    let lowered = gantry_midend::run_pipeline(module, &options, &mut |_, _, _| {});
    if let Some(device) = lowered.ok().and_then(|lowered| lowered.device) {
        gantry_backend_ptx::emit(&device);
    }
}
