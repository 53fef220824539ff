//! The combined constructs must give kernels as lean as hand-written ones.

use std::path::Path;

use libtest_mimic::Trial;

use crate::programs::ptxas;
use crate::sandbox::{Outcome, Sandbox, lacks, trial};

/// With no more than this, a multiprocessor holds as many threads as it can.
const MOST_REGISTERS: u32 = 32;

pub(crate) fn trials() -> Vec<Trial> {
    vec![
        trial("lean_kernels::loops", loops_only_compute),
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
    for kernel in kernels {
        let (_, rest) = kernel.split_once("\n$L_loop").expect("a kernel has a loop");
        let (body, _) = rest.split_once("bra $L_loop").expect("a loop branches back");
        assert!(body.contains("ld.global"), "{body}");
        assert!(["barrier", "div.", "rem."].iter().all(|instruction| !body.contains(instruction)), "{body}");
    }
}

fn registers_suffice() {
    let sandbox = Sandbox::with(&[("module.ptx", &ptx())]);
    for architecture in ["-arch=sm_75", "-arch=sm_90"] {
        let report = Outcome::of(sandbox.program(ptxas()).args([architecture, "-v", "module.ptx"])).exits(0).err;
        let counts = report.split("Used ").skip(1).map(|rest| rest.split(' ').next().unwrap().parse::<u32>().unwrap());
        assert_eq!(counts.filter(|&count| count <= MOST_REGISTERS).count(), 3, "{report}");
        assert_eq!(report.matches(" 0 bytes stack frame").count(), 3, "{report}");
    }
}
