//! The benchmarks' hot loops use vector instructions, also under `collapse` and with reproducible reductions.
//! So does each shape of loop that the manual lists.

use libtest_mimic::Trial;

use crate::sandbox::{Outcome, Sandbox, trial};

pub(crate) fn trials() -> Vec<Trial> {
    let kernels = [("triad", ""), ("dot", ""), ("heat", ""), ("dot", "-freproducible-reductions")];
    let test = |(name, flag)| trial(format!("vectorized_kernels::{name}{flag}"), move || is_vectorized(name, flag));
    let mut trials = Vec::from(kernels.map(test));
    trials.push(trial("vectorized_kernels::shapes".to_owned(), shapes_are_vectorized));
    trials
}

fn is_vectorized(name: &str, flag: &str) {
    let (sandbox, path) = (Sandbox::with(&[]), format!("{}/benches/kernels/{name}.c", env!("CARGO_MANIFEST_DIR")));
    let ir = Outcome::of(sandbox.command(&format!("gantry emit --stage ir -O2 {flag}")).arg(path)).exits(0).out;
    let region = ir.split("function @").find(|function| function.split('(').next().unwrap().ends_with(".parallel"));
    assert!(region.expect("the loop is outlined").contains("f64x2 = load"), "{ir}");
}

fn shapes_are_vectorized() {
    let bodies = [
        ("u[i] = (v[i] + v[i + 1] + v[i + 2]) / 3;", 16),
        ("u[i] = (v[3 * i] + 2 * v[3 * i + 1] + v[3 * i + 2]) >> 2;", 32),
        ("x[i] = 0.3 * y[n - i];", 4),
        ("x[2 * i] += y[2 * i], x[2 * i + 1] += y[2 * i + 1];", 4),
        ("if (x[i] > 1) x[i] = 1;", 4),
        ("if (v[i] == 'e') r++;", 16),
        ("if (v[i] > r) r = v[i];", 16),
        ("*x++ = *y++;", 4),
        ("struct { float a, b; } *p = (void *)x, zero = {0}, q = p[i]; p[i] = y[i] > 0 ? q : zero;", 4),
        (
            "int s = 0; for (int j = 0; j < 5; j++) for (int k = 0; k < 5; k++) s += v[j * m + i + k]; u[i] = s / 25;",
            16,
        ),
        ("float s = 0; for (int k = 0; k < m; k++) s = s * y[i] + k; x[i] = s;", 4),
    ];
    for (body, lanes) in bodies {
        let parameters = "unsigned char *u, unsigned char *v, float *x, float *y, int m, int n";
        let simd = if body.contains("k < m") { "#pragma omp simd" } else { "" };
        let text =
            format!("int f({parameters}) {{ int r = 0;\n{simd}\nfor (int i = 0; i < n; i++) {{ {body} }} return r; }}");
        let remarks = Sandbox::with(&[("f.c", &text)]).run("gantry emit --stage ir -O2 -Rpass f.c").exits(0).err;
        assert!(remarks.contains(&format!("loop vectorised with {lanes} lanes")), "{body}\n{remarks}");
    }
}
