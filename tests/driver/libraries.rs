//! Archives, shared libraries and gcc's objects. However a process is put together, it has one runtime.

use libtest_mimic::Trial;

use crate::sandbox::{Outcome, Sandbox, named, needing};

/// Each function gives a wrong answer if its caller has another runtime.
const LIBRARY: &str = "#include <omp.h>
int level(void) { return omp_get_level(); }
int on_device(int *cell) {
  int seen, is_host;
#pragma omp target map(from : seen, is_host) map(to : cell[:1])
  seen = *cell, is_host = omp_is_initial_device();
  return is_host ? -1 : seen;
}
";
const CALLER: &str = "int level(void), on_device(int *);
int check(void) {
  int levels = 0, cell = 40;
#pragma omp parallel num_threads(2) reduction(+ : levels)
  levels += level();
#pragma omp target enter data map(to : cell)
  cell = 0;
  levels += on_device(&cell);
#pragma omp target exit data map(delete : cell)
  return levels;
}
";
const LOADER: &str = "#include <dlfcn.h>
static void *symbol(const char *name) { return dlsym(dlopen(\"./liblibrary.so\", RTLD_NOW), name); }
int level(void) { return ((int (*)(void))symbol(\"level\"))(); }
int on_device(int *cell) { return ((int (*)(int *))symbol(\"on_device\"))(cell); }
";
const MAIN: &str = "int check(void);\nint main(void) { return check(); }\n";
const FILES: &[(&str, &str)] = &[("library.c", LIBRARY), ("caller.c", CALLER), ("loader.c", LOADER), ("main.c", MAIN)];

pub(crate) fn trials() -> Vec<Trial> {
    let linking = named![
        archives_keep_device_code,
        executables_share_their_runtime,
        run_shares_its_runtime,
        plain_c_gets_no_runtime,
        libraries_can_be_unloaded,
    ];
    let others = [needing(&["gcc"], named![libgomp_works_beside_us]), needing(&["python3"], named![python_loads_two])];
    needing(&["cc"], linking).into_iter().chain(others.into_iter().flatten()).collect()
}

fn built(files: &[(&str, &str)], commands: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with(&[FILES, files].concat());
    for command in commands {
        sandbox.run(command).exits(0);
    }
    sandbox
}

fn on_sim(sandbox: &Sandbox, command: &str) -> Outcome {
    Outcome::of(sandbox.command(command).env("GANTRY_DEVICE", "sim"))
}

const SHARED: &str = "gantry cc -fopenmp -fPIC -shared library.c -o liblibrary.so";

fn archives_keep_device_code() {
    let objects = "gantry cc -fopenmp -c library.c caller.c main.c";
    let sandbox = built(&[], &[objects, "gantry cc -r library.o caller.o -o both.o", "ar rcs libboth.a both.o"]);
    for flags in ["", "-static"] {
        sandbox.run(&format!("gantry cc main.o -L. -lboth {flags}")).exits(0);
        on_sim(&sandbox, "./a.out").exits(42);
    }
}

fn executables_share_their_runtime() {
    let sandbox = built(&[], &[SHARED]);
    for library in ["./liblibrary.so", "loader.c"] {
        sandbox.run(&format!("gantry cc -fopenmp main.c caller.c {library}")).exits(0);
        on_sim(&sandbox, "./a.out").exits(42);
    }
}

fn run_shares_its_runtime() {
    let sandbox = built(&[], &[SHARED]);
    for library in ["liblibrary.so", "-L. -llibrary", "loader.c"] {
        sandbox.run(&format!("gantry run --device sim main.c caller.c {library}")).exits(42);
    }
}

fn plain_c_gets_no_runtime() {
    let commands = ["gantry cc -shared check.c -o libcheck.so", "gantry cc main.c ./libcheck.so"];
    let sandbox = built(&[("check.c", "int check(void) { return 42; }")], &commands);
    sandbox.run("./a.out").exits(42);
    sandbox.run("gantry cc -shared check.c -Wl,--default-symver -o libversioned.so").exits(0);
    assert!(sandbox.run("readelf -V libversioned.so").exits(0).out.contains("Name: libversioned.so"));
    assert!(!sandbox.path("libgantry_rt.so").exists());
    assert!(!sandbox.run("readelf -dsW a.out libcheck.so").exits(0).out.contains("gantry_"));
}

fn libraries_can_be_unloaded() {
    let host = "#include <dlfcn.h>
int main(void) {
  for (int round = 0; round < 3; round++) {
    void *library = dlopen(\"./libboth.so\", RTLD_NOW);
    if (((int (*)(void))dlsym(library, \"check\"))() != 42 || dlclose(library)) return 1;
  }
}";
    let commands = ["gantry cc -fopenmp -shared library.c caller.c -o libboth.so", "cc host.c"];
    on_sim(&built(&[("host.c", host)], &commands), "./a.out").exits(0);
}

fn libgomp_works_beside_us() {
    let count = |name: &str| {
        format!(
            "#include <omp.h>
int {name}(int threads) {{
  int total = 0;
  omp_set_num_threads(threads);
#pragma omp parallel reduction(+ : total)
  total += omp_get_thread_num();
  return total;
}}"
        )
    };
    let check = "int ours(int), theirs(int);\nint check(void) { return 10 * ours(3) + theirs(4); }";
    let files = [("ours.c", &*count("ours")), ("theirs.c", &count("theirs")), ("check.c", check)];
    let sandbox = built(&files, &["gcc -fopenmp -fPIC -c theirs.c", "gcc -shared theirs.o -lgomp -o libtheirs.so"]);
    for theirs in ["theirs.o", "./libtheirs.so"] {
        sandbox.run(&format!("gantry cc -fopenmp main.c check.c ours.c {theirs}")).exits(0);
        sandbox.run("./a.out").exits(36);
    }
}

fn python_loads_two() {
    let script = "import ctypes
ctypes.CDLL('one/liblibrary.so', ctypes.RTLD_GLOBAL)
print(ctypes.CDLL('two/libcaller.so').check())
";
    let commands = [
        "gantry cc -fopenmp -shared library.c -o one/liblibrary.so",
        "gantry cc -fopenmp -shared caller.c -o two/libcaller.so",
    ];
    let sandbox = built(&[("load.py", script), ("one/empty", ""), ("two/empty", "")], &commands);
    assert_eq!(on_sim(&sandbox, "python3 load.py").exits(0).out, "42\n");
}
