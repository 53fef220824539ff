//! Tables with one case to a line, in the form `statements => expectation`.

use gantry_softgpu::{Error, Gpu, Options, Shape};

use crate::{HEADER, Ptxas, run};

const INSTRUCTIONS: &str = include_str!("instructions.txt");
const REJECTED: &str = include_str!("rejected.txt");
/// The line on which [`module`] puts the statements.
const LINE: u32 = 8;

fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split_once(" => ").unwrap())
}

/// A kernel that runs `statements` with a register of each size, and stores them all.
fn module(statements: &str) -> String {
    format!(
        "{HEADER}.entry test(.param .u64 buffer) {{
            .reg .pred %p, %q; .reg .b16 %h; .reg .b32 %r, %s; .reg .b64 %d, %a; .reg .f32 %f; .reg .u32 %u;
            ld.param.u64 %a, [buffer];
            mov.pred %p, 0; mov.pred %q, 0; mov.b16 %h, 0; mov.b32 %r, 0; mov.b64 %d, 0;
            {statements}
            st.b64 [%a], %d; st.b32 [%a+8], %r; st.b16 [%a+12], %h; @%p st.b32 [%a+16], 1; @%q st.b32 [%a+20], 1;
        }}"
    )
}

#[test]
fn instructions_give_the_values_that_the_isa_defines() {
    let gpu = Gpu::new(Options::default());
    for (statements, expectations) in rows(INSTRUCTIONS) {
        let words = run(&gpu, &module(statements), Shape::linear(1, 1)).unwrap_or_else(|e| panic!("{statements} {e}"));
        for (register, expected) in expectations.split(' ').map(|pair| pair.split_once('=').unwrap()) {
            let index = ["%d", "", "%r", "%h", "%p", "%q"].iter().position(|&name| name == register).unwrap();
            let actual = u64::from(words[index]) | if index == 0 { u64::from(words[1]) << 32 } else { 0 };
            assert_eq!(format!("{actual:x}"), expected, "{register} after {statements}");
        }
    }
}

#[test]
fn invalid_statements_are_refused_with_their_line() {
    let gpu = Gpu::new(Options::default());
    for (statements, expected) in rows(REJECTED) {
        match gpu.load(&module(statements)).err() {
            Some(Error::InvalidPtx { line: LINE, message }) if message.contains(expected) => {}
            other => panic!("{statements} gave {other:?}"),
        }
    }
}

#[test]
fn invalid_modules_are_refused() {
    let gpu = Gpu::new(Options::default());
    for (text, expected) in rows(include_str!("rejected-modules.txt")) {
        match gpu.load(&format!("{HEADER}{text}")).err() {
            Some(Error::InvalidPtx { line: 4, message }) if message.contains(expected) => {}
            other => panic!("{text} gave {other:?}"),
        }
    }
}

#[test]
fn ptxas_agrees_with_the_tables() {
    let Some(ptxas) = Ptxas::find() else { return };
    let valid: String = rows(INSTRUCTIONS).map(|(statements, _)| format!("{{ {statements} }}\n")).collect();
    assert_eq!(ptxas.assemble(&module(&valid)), Ok(()));
    let modules = rows(include_str!("rejected-modules.txt")).map(|(text, _)| format!("{HEADER}{text}"));
    let invalid = rows(REJECTED).map(|(statements, _)| module(statements)).chain(modules);
    assert_eq!(invalid.filter(|text| ptxas.assemble(text).is_ok()).collect::<Vec<_>>(), [""; 0]);
}
