//! Faults come back as errors with their lines, and the engine goes on.

use std::time::Duration;

use gantry::{Engine, Error, Fault, FaultKind};
use libtest_mimic::Trial;

use super::{ask, at_both_levels, load, update};
use crate::sandbox::named;

pub(super) fn trials() -> Vec<Trial> {
    named![a_thousand_faults_are_survived, lines_are_right_in_code_that_was_kept, exit_and_abort_are_errors]
}

#[track_caller]
fn fault<T: std::fmt::Debug>(result: Result<T, Error>) -> Fault {
    match result {
        Err(Error::Fault(fault)) => fault,
        other => panic!("expected a fault, but got {other:?}"),
    }
}

fn a_thousand_faults_are_survived() {
    let text = "#include <assert.h>
        #include <omp.h>
        volatile int zero, *volatile null;
        static int recurse(int n) { volatile char pad[30000]; pad[0] = n; return recurse(n + 1) + pad[0]; }
        void fail(int kind, int member) {
            #pragma omp parallel
            if (omp_get_thread_num() == member) {
                if (kind == 0) *null = 1;
                if (kind == 1) zero = kind / zero;
                if (kind == 2) zero = recurse(0);
                if (kind == 3) assert(zero);
                while (kind == 4 && !zero);
            }
        }
        int members(void) {
            int count = 0;
            #pragma omp parallel reduction(+ : count)
            count++;
            return count;
        }";
    use FaultKind::*;
    let kinds = [(NullPointer, 8), (DivisionByZero, 9), (StackOverflow, 4), (Assertion, 11), (Deadline, 12)];
    at_both_levels(|engine| {
        let module = load(engine, text);
        let fail = module.function::<fn(i32, i32)>("fail").unwrap();
        for round in 0..500 {
            let (kind, line) = kinds[round as usize % 5];
            let fail = if kind == Deadline { fail.with_deadline(Duration::from_millis(2)) } else { fail.clone() };
            let fault = fault(unsafe { fail.call(round % 5, round % 3) });
            assert_eq!(fault.kind, kind, "{fault}");
            // A deadline may pass before the loop has been reached.
            assert!(kind == Deadline || fault.location().is_some_and(|at| at.line == line), "{fault}");
            assert_eq!(ask::<i32>(&module, "members"), 3);
        }
    });
}

fn lines_are_right_in_code_that_was_kept() {
    let text = "int read(int *p) {\n return *p;\n }";
    at_both_levels(|engine| {
        let module = load(engine, text);
        assert!(update(&module, &format!("\n\n\n{text}")).recompiled.is_empty());
        let fault =
            fault(unsafe { module.function::<fn(*mut i32) -> i32>("read").unwrap().call(std::ptr::null_mut()) });
        assert!(fault.to_string().starts_with("kernel.c:5:") && fault.frames[0].function == "read", "{fault}");
    });
}

fn exit_and_abort_are_errors() {
    let module =
        load(&Engine::new(), "#include <stdlib.h>\nvoid end(int status) { if (status) exit(status); abort(); }");
    let end = module.function::<fn(i32)>("end").unwrap();
    assert_eq!([3, 0].map(|status| fault(unsafe { end.call(status) }).kind), [FaultKind::Exit(3), FaultKind::Abort]);
}
