//! Links the `gantry` command at a fixed address, as gcc and clang are. Relocating its tables at each start would take
//! a tenth of the time of compiling a small file.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
