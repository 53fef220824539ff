//! Links a C program against the runtime's archive, with the C compiler that Rust itself links through.

use std::fs;
use std::process::Command;

use gantry_runtime::LINKABLE;

const PROGRAM: &str = r#"
#include <stdio.h>
#include <stdlib.h>
void gantry_parallel(void (*)(void *), void *, int, int);
int gantry_omp_get_thread_num(void);
static void add(void *total) { __sync_fetch_and_add((int *)total, gantry_omp_get_thread_num()); }
static void report(void) { int total = 0; gantry_parallel(add, &total, 0, 0); printf("%d\n", total); }
int main(int count, char **arguments) {
    atexit(report);
    report();
    if (count > 1) gantry_parallel(add, 0, -1, 0);
}
"#;

#[test]
fn a_c_program_runs_on_the_default_runtime() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.c"), PROGRAM).unwrap();
    fs::write(folder.path().join("runtime.a"), LINKABLE).unwrap();
    let mut link = Command::new("cc");
    link.current_dir(&folder).args(["main.c", "runtime.a", "-o", "main", "-lm"]);
    assert!(link.status().unwrap().success());

    let run = |arguments: &[&str]| {
        let mut program = Command::new(folder.path().join("main"));
        let output = program.env_clear().env("OMP_NUM_THREADS", "5").args(arguments).output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(run(&[]), (Some(0), "10\n10\n".into(), String::new()));
    let error = "gantry: error: the value of `num_threads` must be positive, but it is -1\n";
    assert_eq!(run(&["fail"]), (Some(1), "10\n".into(), error.into()));
}
