//! Runs passes over each `tests/passes/NAME.gir`, and compares the result with `NAME.out`.
//!
//! A file's first line names its passes. `UPDATE=1` rewrites the expected results, for review.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;

use crate::sandbox::{Sandbox, trial};

pub(crate) fn trials() -> Vec<Trial> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "gir"));
    paths.sort();
    let name = |path: &Path| format!("passes::{}", path.file_stem().unwrap().display());
    paths.into_iter().map(|path| trial(name(&path), move || compare(&path))).collect()
}

fn compare(path: &Path) {
    let text = fs::read_to_string(path).unwrap();
    let passes = text.lines().next().and_then(|line| line.strip_prefix("// passes: ")).expect("a list of passes");
    let found = Sandbox::with(&[("in.gir", &text)]).run(&format!("gantry opt --passes {passes} in.gir")).exits(0).out;
    let expected = path.with_extension("out");
    if std::env::var_os("UPDATE").is_some() {
        fs::write(&expected, &found).unwrap();
    }
    assert!(found == fs::read_to_string(expected).unwrap(), "the result is now:\n{found}");
}
