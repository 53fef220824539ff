//! Any text is loaded by the software GPU, or refused.
#![no_main]

use gantry_softgpu::{Gpu, Options};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // A module's variables get their memory when it is loaded, so the device is a small one.
    let gpu = Gpu::new(Options { memory_size: 16 << 20, ..Options::default() });
    drop(gpu.load(text));
});
