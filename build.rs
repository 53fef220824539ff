//! Tells the linker how to link the `gantry` command.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // At a fixed address, as gcc and clang are. Relocating its tables at each start would take a tenth of the
        // time of compiling a small file.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // A shared library that `gantry run` loads must use the program's runtime.
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol=gantry_*");
        // gdb finds code in memory through these, even in a stripped binary.
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol=__jit_debug_*");
    }
}
