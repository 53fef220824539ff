//! Runs each file in `programs/`: in memory, as an object file and as assembly.
//!
//! A program calls `@check` with a number and a condition, and returns `@failure`, the first number that failed.

use std::fs;
use std::path::Path;
use std::process::Command;

use gantry_backend_host::{Destination, clif_text, compile};
use gantry_ir::Module;

use crate::{link, parse, run, targets};

/// Each program, with the support module that it is linked to.
fn programs() -> Vec<(String, [Module; 2])> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs");
    let program = |entry: std::io::Result<fs::DirEntry>| {
        let path = entry.unwrap().path();
        let modules = [parse(&fs::read_to_string(&path).unwrap()), parse(include_str!("support.gir"))];
        (path.display().to_string(), modules)
    };
    fs::read_dir(folder).unwrap().map(program).collect()
}

#[test]
fn in_memory() {
    for (name, modules) in programs() {
        for (settings, target) in targets(Destination::Memory) {
            assert_eq!(run(&link(&modules, &target).unwrap()), 0, "{name} ({settings})");
            assert!(clif_text(&modules[0], &target).unwrap().contains("function %main"));
        }
    }
}

#[test]
fn through_the_system_linker() {
    if Command::new("cc").arg("--version").output().is_err() {
        assert!(std::env::var_os("CI").is_none(), "cc is missing");
        return eprintln!("skipped: cc is missing");
    }
    let folder = tempfile::tempdir().unwrap();
    let file = |name| folder.path().join(name);
    for (name, [program, support]) in programs() {
        for (settings, target) in targets(Destination::Assembly).into_iter().take(1) {
            fs::write(file("support.o"), compile(support.clone(), &target).unwrap().object_file()).unwrap();
            let unit = compile(program.clone(), &target).unwrap();
            fs::write(file("program.o"), unit.object_file()).unwrap();
            fs::write(file("program.s"), unit.assembly()).unwrap();
            for form in ["program.o", "program.s"] {
                let linked = Command::new("cc").args([form, "support.o", "-lm"]).current_dir(&folder).output().unwrap();
                assert_eq!(String::from_utf8_lossy(&linked.stderr), "", "{name} as {form} ({settings})");
                let status = Command::new(file("a.out")).status().unwrap();
                assert_eq!(status.code(), Some(0), "{name} as {form} ({settings}): {status}");
            }
        }
    }
}
