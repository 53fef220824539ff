//! `gantry cc` as make, CMake and mpicc use it.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::{Duration, SystemTime};

use libtest_mimic::Trial;

use crate::sandbox::{Outcome, Sandbox, named, needing};

const GANTRY_CC: &str = env!("CARGO_BIN_EXE_gantry-cc");

const PROJECT: &[(&str, &str)] = &[
    ("count.h", "#define THREADS 3\nint count(void);\n"),
    (
        "count.c",
        "#include \"count.h\"
int count(void) {
  int threads = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : threads)
  threads++;
  return threads;
}
",
    ),
    ("main.c", "#include \"count.h\"\nint ten(void);\nint main(void) { return ten() * THREADS + count(); }\n"),
    ("ten.c", "int ten(void) { return 10; }\n"),
    (
        "Makefile",
        "CFLAGS = -g -O2 -Wall -std=c11 -fopenmp -fPIC -MMD -MP
app: main.o ten.o libcount.so
\t$(CC) main.o ten.o -L. -lcount -Wl,-rpath,'$$ORIGIN' -o $@
libcount.so: count.o
\t$(CC) -shared -Wl,--no-undefined $^ -o $@
-include $(wildcard *.d)
",
    ),
    (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)
project(counting C)
set(CMAKE_C_STANDARD 11)
find_package(OpenMP REQUIRED)
find_package(Threads REQUIRED)
find_library(MATHS m REQUIRED)
add_library(count SHARED count.c)
target_link_libraries(count PRIVATE OpenMP::OpenMP_C ${MATHS})
add_executable(app main.c ten.c)
target_link_libraries(app count Threads::Threads)
",
    ),
];

pub(crate) fn trials() -> Vec<Trial> {
    [
        named![questions_are_answered, links_name_the_command, distribution_flags, messages_keep_the_order_of_files],
        named![completions_and_manual],
        needing(&["cc"], named![cc_must_not_be_gantry, an_interrupt_leaves_nothing_behind]),
        needing(&["cc", "make"], named![make_project]),
        needing(&["cc", "make", "cmake"], named![cmake_project]),
        needing(&["cc", "mpirun"], named![mpi_gives_the_answer_of_one_process]),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn questions_are_answered() {
    let sandbox = Sandbox::with(&[("v.c", "__GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__\n"), ("include/a.h", "")]);
    let version = sandbox.run("gantry cc -E -P v.c").exits(0).out.trim().replace(' ', ".");
    assert_eq!(sandbox.run("gantry cc -dumpversion").exits(0).out.trim(), version);
    assert_eq!(sandbox.run("gantry cc -dumpmachine").exits(0).out, "x86_64-linux-gnu\n");
    sandbox.run("gantry cc -v").exits(0).says("Target: x86_64-linux-gnu");
    sandbox.run("gantry cc -v -E -Iinclude v.c").exits(0).says("#include <...> search starts here:\n include\n");
}

fn links_name_the_command() {
    let sandbox = Sandbox::with(PROJECT);
    symlink(GANTRY_CC, sandbox.path("gantry-gcc")).unwrap();
    symlink(env!("CARGO_BIN_EXE_gantry"), sandbox.path("direct-gcc")).unwrap();
    for command in ["./gantry-gcc", "./direct-gcc", GANTRY_CC] {
        assert!(sandbox.run(&format!("{command} -E -P count.h")).exits(0).out.contains("int count(void);"));
    }
}

fn distribution_flags() {
    let sandbox = Sandbox::with(&[("a.c", "#include <late.h>\nint a[SIZE];\n"), ("last/late.h", "")]);
    let flags = "-Wp,-DSIZE=2,-MMD,a.rule -idirafter last --param ssp-buffer-size=4 -fstack-protector-strong";
    sandbox.run(&format!("gantry cc -c a.c {flags}")).exits(0).says("`-fstack-protector-strong` has no effect");
    assert_eq!(sandbox.read("a.rule"), "a.o: a.c\n");
}

fn messages_keep_the_order_of_files() {
    let slow = (0..2000).map(|number| format!("int f{number}(void) {{ return 1; }}\n")).collect::<String>();
    let sandbox =
        Sandbox::with(&[("a.c", &(slow + "int a = first;\n")), ("b.c", "int b;\n"), ("c.c", "int c = second;\n")]);
    let messages = sandbox.run("gantry cc -c a.c b.c c.c").exits(1).err;
    assert!(messages.find("first").unwrap() < messages.find("second").unwrap());
    assert_eq!(["a.o", "b.o", "c.o"].map(|name| sandbox.path(name).exists()), [false, true, false]);
}

fn completions_and_manual() {
    let sandbox = Sandbox::with(&[]);
    for shell in ["bash", "fish", "zsh"] {
        assert!(sandbox.run(&format!("gantry completions {shell}")).exits(0).out.contains("message-format"));
    }
    let page = sandbox.run("gantry manual").exits(0).out;
    assert!([".TH gantry 1", ".SH \"GANTRY CC\"", "\\-Rpass"].iter().all(|part| page.contains(part)), "{page}");
}

fn cc_must_not_be_gantry() {
    let sandbox = Sandbox::with(PROJECT);
    symlink(GANTRY_CC, sandbox.path("cc")).unwrap();
    Outcome::of(sandbox.command("gantry cc ten.c").env("PATH", sandbox.path(""))).exits(1).says("must be gcc or clang");
}

fn an_interrupt_leaves_nothing_behind() {
    let sandbox = Sandbox::with(&[("a.c", "int main(void) {}"), ("linker", "#!/bin/sh\nkill -TERM $PPID\nexit 1\n")]);
    for command in ["mkdir bin out", "install linker bin/cc", "cp a.c out/app"] {
        sandbox.run(command).exits(0);
    }
    let mut build = sandbox.command("gantry cc a.c -o out/app");
    let outcome = Outcome::of(build.env("PATH", sandbox.path("bin")).env("TMPDIR", sandbox.path("out")));
    assert_eq!(outcome.status, None);
    assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 1);
    assert_eq!(sandbox.read("out/app"), sandbox.read("a.c"));
}

fn make_project() {
    let sandbox = Sandbox::with(PROJECT);
    let mut make = sandbox.command("make");
    rebuilds_what_a_header_changes(&sandbox, make.arg(format!("CC={} cc", env!("CARGO_BIN_EXE_gantry"))), "./app");
}

fn cmake_project() {
    let sandbox = Sandbox::with(PROJECT);
    let mut configure = sandbox.command("cmake -S . -B build -DCMAKE_BUILD_TYPE=Debug");
    Outcome::of(configure.env("CC", format!("{} cc", env!("CARGO_BIN_EXE_gantry")))).exits(0);
    rebuilds_what_a_header_changes(&sandbox, &mut sandbox.command("cmake --build build"), "./build/app");
}

fn rebuilds_what_a_header_changes(sandbox: &Sandbox, build: &mut Command, app: &str) {
    let compiled = |build: &mut Command| {
        let log = Outcome::of(build).exits(0).out;
        ["count.c", "main.c", "ten.c"].map(|source| log.contains(source))
    };
    assert_eq!(compiled(build), [true; 3]);
    sandbox.run(app).exits(33);
    assert_eq!(compiled(build), [false; 3]);

    fs::write(sandbox.path("count.h"), "#define THREADS 4\nint count(void);\n").unwrap();
    // A file system's clock may be too coarse to tell the header from the objects.
    let later = SystemTime::now() + Duration::from_millis(20);
    fs::File::open(sandbox.path("count.h")).unwrap().set_modified(later).unwrap();
    assert_eq!(compiled(build), [true, true, false]);
    sandbox.run(app).exits(44);
}

fn mpi_gives_the_answer_of_one_process() {
    let sandbox = Sandbox::with(&[("heat.c", include_str!("../../examples/mpi/heat.c"))]);
    Outcome::of(sandbox.command("mpicc -O2 -fopenmp heat.c -o heat -lm").env("OMPI_CC", GANTRY_CC)).exits(0);
    let run = |ranks: u32| {
        let mut mpirun = sandbox.command(&format!("mpirun --oversubscribe --mca btl self,vader -n {ranks} ./heat"));
        // Containers run tests as root, which Open MPI refuses by default.
        mpirun.envs(["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"].map(|name| (name, "1")));
        Outcome::of(mpirun.env("GANTRY_DEVICE", "sim").env("GANTRY_DEVICE_COUNT", "2")).exits(0)
    };
    let alone = run(1).out;
    assert_eq!(alone, "heat 18634.215972, last change 0.507360060\n");
    assert_eq!(run(2).says("rank 0 uses device 0").says("rank 1 uses device 1").out, alone);
}
