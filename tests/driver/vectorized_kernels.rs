//! The benchmarks' hot loops use vector instructions, also under `collapse` and with reproducible reductions.

use libtest_mimic::Trial;

use crate::sandbox::{Outcome, Sandbox, trial};

pub(crate) fn trials() -> Vec<Trial> {
    let kernels = [("triad", ""), ("dot", ""), ("heat", ""), ("dot", "-freproducible-reductions")];
    let test = |(name, flag)| trial(format!("vectorized_kernels::{name}{flag}"), move || is_vectorized(name, flag));
    kernels.map(test).into()
}

fn is_vectorized(name: &str, flag: &str) {
    let (sandbox, path) = (Sandbox::with(&[]), format!("{}/benches/kernels/{name}.c", env!("CARGO_MANIFEST_DIR")));
    let ir = Outcome::of(sandbox.command(&format!("gantry emit --stage ir -O2 {flag}")).arg(path)).exits(0).out;
    let region = ir.split("function @").find(|function| function.split('(').next().unwrap().ends_with(".parallel"));
    assert!(region.expect("the loop is outlined").contains("f64x2 = load"), "{ir}");
}
