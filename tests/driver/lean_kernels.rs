//! The combined constructs must give kernels as lean as hand-written ones.

use std::path::Path;

use libtest_mimic::Trial;

use crate::programs::{ARCHITECTURES, ptxas};
use crate::sandbox::{Outcome, Sandbox, lacks, trial};

/// With no more than this, a multiprocessor holds as many threads as it can.
const MOST_REGISTERS: u32 = 32;

pub(crate) fn trials() -> Vec<Trial> {
    vec![
        trial("lean_kernels::loops", loops_only_compute),
        trial("lean_kernels::dialects", dialects_give_the_same_instructions),
        trial("lean_kernels::nests", nests_need_few_barriers),
        trial("lean_kernels::read_only_loads", read_only_loads),
        trial("lean_kernels::registers", registers_suffice).with_ignored_flag(lacks(ptxas())),
    ]
}

/// Saxpy, a sum and a stencil.
fn ptx() -> String {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/offload/kernels.c");
    Outcome::of(Sandbox::with(&[]).command("gantry emit --stage ptx -O2").arg(source)).exits(0).out
}

fn loops_only_compute() {
    let ptx = ptx();
    assert!(!ptx.contains(".func") && !ptx.contains(".local"), "{ptx}");
    let kernels: Vec<_> = ptx.split(".entry").skip(1).collect();
    assert_eq!(kernels.len(), 3);
    // The sum has four loads under way, and one for what is left over.
    for (kernel, loads) in kernels.into_iter().zip([2, 4 + 1, 4]) {
        let (_, rest) = kernel.split_once("\n$L_loop").expect("a kernel has a loop");
        let (body, _) = rest.split_once("bra $L_loop").expect("a loop branches back");
        assert_eq!(body.matches("ld.global").count(), loads, "{body}");
        assert!(
            ["barrier", "call", "div.", "rem.", "mul.lo.s64"].iter().all(|instruction| !body.contains(instruction)),
            "{body}"
        );
    }
}

/// Each function is a parameter list, a statement, and how many of its loads may bypass coherence.
fn read_only_loads() {
    for (parameters, statement, loads) in [
        ("float *x, float *y", "y[i] = x[i];", 0),
        ("const float *x, float *y", "y[i] = x[i];", 0),
        ("float *restrict x, float *y", "y[i] += x[i];", 1),
        ("int *x, float *y", "y[i] += x[i];", 0),
        ("char *x, float *y", "y[i] = x[i];", 0),
        ("int *x, float *y", "y[i] = x[i], __atomic_load_n(x, __ATOMIC_ACQUIRE);", 0),
        ("float *y", "y[i] = table[i] + y[i + 1];", 0),
        ("float *y", "{ static const float own[9] = {1}; y[i] += own[i]; }", 1),
        ("void", "other[i] += table[i];", 1),
    ] {
        let source = format!(
            "float table[9], other[9];\nvoid f({parameters}) {{\n#pragma omp target teams distribute parallel for\n\
             for (int i = 0; i < 8; i++) {statement}\n}}\n"
        );
        let ptx = Sandbox::with(&[("f.c", &source)]).run("gantry emit --stage ptx -O2 f.c").exits(0).out;
        assert_eq!(ptx.matches("ld.global.nc").count(), loads, "{source}{ptx}");
    }
}

fn dialects_give_the_same_instructions() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/offload/kernels.c");
    let opcodes = |flags: &str| {
        let command = format!("gantry emit --stage ptx -O2 {flags}");
        let ptx = Outcome::of(Sandbox::with(&[]).command(command.trim_end()).arg(&source)).exits(0).out;
        let instructions = ptx.lines().filter(|line| line.ends_with(';') && !line.trim_start().starts_with(['.', '@']));
        let mut opcodes: Vec<_> = instructions.filter_map(|line| line.split_whitespace().next()).collect();
        opcodes.sort_unstable();
        opcodes.join(" ")
    };
    assert_eq!(opcodes("-DWITH_OPENACC"), opcodes(""));
}

fn nests_need_few_barriers() {
    // The outer loop's levels, the inner loop's reduction, and the barriers of blocks and of warps.
    let nests =
        [("gang", false, 0, 0), ("gang worker", false, 0, 0), ("gang", true, 3, 0), ("gang worker", true, 0, 1)];
    for (levels, reduces, of_block, of_warp) in nests {
        let [clause, inner, after] = if reduces {
            ["reduction(+ : sum)", "sum += a[i * n + j];", "y[i] = sum;"]
        } else {
            ["", "a[i * n + j]++;", ""]
        };
        let source = format!(
            "void f(int n, float *a, float *y) {{\n#pragma acc parallel loop {levels} deviceptr(a, y)\n\
             for (int i = 0; i < n; i++) {{ float sum = 0;\n#pragma acc loop vector {clause}\n\
             for (int j = 0; j < n; j++) {inner} {after} }} }}"
        );
        let sandbox = Sandbox::with(&[("nest.c", &source)]);
        let ptx = Outcome::of(&mut sandbox.command("gantry emit --stage ptx -O2 nest.c")).exits(0).out;
        assert!(!ptx.contains(".func") && !ptx.contains(".local"), "{ptx}");
        assert_eq!([ptx.matches("barrier.").count(), ptx.matches("bar.warp").count()], [of_block, of_warp], "{ptx}");
    }
}

fn registers_suffice() {
    let sandbox = Sandbox::with(&[("module.ptx", &ptx())]);
    for architecture in ARCHITECTURES {
        let report = Outcome::of(sandbox.program(ptxas()).args([architecture, "-v", "module.ptx"])).exits(0).err;
        let counts = report.split("Used ").skip(1).map(|rest| rest.split(' ').next().unwrap().parse::<u32>().unwrap());
        assert_eq!(counts.filter(|&count| count <= MOST_REGISTERS).count(), 3, "{report}");
        assert_eq!(report.matches(" 0 bytes stack frame").count(), 3, "{report}");
    }
}
