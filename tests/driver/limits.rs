//! The limits of `docs/limits.md`. Past one, the error names it. Short of it, a few lines make only a little code.

use libtest_mimic::Trial;

use crate::sandbox::{Sandbox, needing, trial};

pub(crate) fn trials() -> Vec<Trial> {
    let refusals = refusals().into_iter().map(|(name, source, limit)| {
        trial(format!("limits::{name}"), move || {
            Sandbox::with(&[("a.c", &source)]).run("gantry run a.c").exits(1).says(limit);
        })
    });
    let programs = programs().into_iter().map(|(name, source)| {
        trial(format!("limits::{name}"), move || {
            let sandbox = Sandbox::with(&[("a.c", &source)]);
            sandbox.run("gantry run -O0 a.c").exits(0);
            sandbox.run("gantry run -O2 a.c").exits(0);
        })
    });
    let others = [
        trial("limits::copies_of_loops_are_bounded", copies_of_loops_are_bounded),
        trial("limits::opt_reads_deep_ir", opt_reads_deep_ir),
    ];
    let cores = needing(&["taskset"], vec![trial("limits::cores_change_nothing", cores_change_nothing)]);
    refusals.chain(programs).chain(others).chain(cores).collect()
}

fn refusals() -> Vec<(&'static str, String, &'static str)> {
    let doubling = numbered(19, "#define A@+ A@ A@\n");
    let twice = "#if __INCLUDE_LEVEL__ < 50\n#include __FILE__\n#include __FILE__\n#endif\n";
    let copies = format!("char a[][4096] = {{[0 ... 99999] = \"{}\"}};", "a".repeat(4000));
    let cleanups = numbered(129, "int v@ __attribute__((cleanup(end)));");
    vec![
        ("many_large_macros", format!("#define A0\n{doubling}{}", "A19 ".repeat(1000)), "limit of 8000000 tokens"),
        ("rereading", format!("{twice}/*{}*/", " ".repeat(1 << 20)), "limit of 32 MB"),
        ("parentheses", main_with(&"(".repeat(20_000)), "limit of 10000 grammar rules"),
        ("loops", main_with(&format!("{};", "while (x)".repeat(129))), "limit of 128 nested loops"),
        ("directives", main_with(&format!("{};", "#pragma omp parallel\n".repeat(129))), "limit of 128 nested"),
        ("dimensions", format!("typedef int t0; {}", numbered(129, "typedef t@ t@+[1];")), "limit of 128 dimensions"),
        ("cleanups", format!("void end(int *);{}", main_with(&cleanups)), "limit of 128 cleanups"),
        ("stored_zeros", "char a[1L << 36] = {1};".to_owned(), "`a` goes past the limit of 256 MB"),
        ("stored_padding", "_Alignas(1 << 28) char a = 1, b = 1;".to_owned(), "`b` goes past the limit of 256 MB"),
        ("stored_copies", copies, "`a` goes past the limit of 256 MB"),
        ("static_ranges", "int a[][4000] = {[0 ... 3999] = {[0 ... 3999] = 1}};".to_owned(), "limit of 4194304"),
        ("automatic_ranges", main_with("int a[] = {[0 ... 200000] = x};"), "limit of 131072"),
        ("frame", main_with("char a[1 << 30], b[1 << 30]; x = a[x] + b[x];"), "1 GB of variables"),
    ]
}

/// Each of these exits with 0.
fn programs() -> Vec<(&'static str, String)> {
    let types = numbered(60, "typedef void (*a@+)(a@, a@); typedef void (*b@+)(b@, b@);");
    let variables = numbered(600, "int v@ = @;") + &numbered(600, "{ int w = v@; x += w - @; }");
    vec![
        ("doubling_types", format!("typedef int (*a0)(), (*b0)(int); {types} a60 v; b60 v; {}", main_with(""))),
        ("many_variables", main_with(&variables)),
        ("many_stores", main_with(&format!("{} x -= 2100;", "x++;".repeat(2100)))),
    ]
}

/// The unit is large enough for passes and the backend to share it out.
fn cores_change_nothing() {
    let source = numbered(
        150,
        "void f@(double *a, double *b, int n) {
            for (int i = 0; i < n; i++) a[i] = b[i] * @ + a[i];
            for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) b[j] += a[i] / (j + @);
            while (n % 7) a[n--] = @;
        }\n",
    );
    let sandbox = Sandbox::with(&[("a.c", &source)]);
    let compile = |launcher: &[&str]| {
        let mut command = sandbox.program(launcher[0]);
        command.args(&launcher[1..]).args([env!("CARGO_BIN_EXE_gantry"), "cc", "-O2", "-Rpass", "-c", "a.c"]);
        let output = command.output().expect("the launcher exists");
        assert!(output.status.success() && !output.stderr.is_empty());
        (output.stderr, std::fs::read(sandbox.path("a.o")).expect("it compiled"))
    };
    // SAFETY: it has no conditions.
    let core = unsafe { libc::sched_getcpu() }.to_string();
    assert!(compile(&["env"]) == compile(&["taskset", "-c", &core]));
}

fn copies_of_loops_are_bounded() {
    let nested = numbered(24, "#pragma omp unroll partial(4)\nfor (int i@ = 0; i@ < n; ++i@)\n");
    let stacked = "#pragma omp tile sizes(2)\n".repeat(24) + "for (int i = 0; i < n; i++)";
    let [nested, stacked] = [nested, stacked].map(|loops| main_with(&format!("int n = x = 7;\n{loops} x--;")));
    let sandbox = Sandbox::with(&[("nested.c", &nested), ("stacked.c", &stacked)]);
    assert!(sandbox.run("gantry emit --stage ir --after transform nested.c").exits(0).out.lines().count() < 100_000);
    sandbox.run("gantry run stacked.c").exits(0);
}

fn opt_reads_deep_ir() {
    let deep = main_with(&format!("{} x++;", "if (x)".repeat(3000)));
    let too_deep = format!("gir 1\nfunction @f(%c: bool) {{\n{}", "if %c { ".repeat(200_000));
    let too_many = format!("gir 1\nfunction @f() {{\n{}", "parallel thread { ".repeat(200_000));
    let sandbox = Sandbox::with(&[("a.c", &deep), ("ifs.gir", &too_deep), ("directives.gir", &too_many)]);
    let text = sandbox.run("gantry emit --stage ir a.c").exits(0).out;
    std::fs::write(sandbox.path("a.gir"), &text).unwrap();
    assert!(sandbox.run("gantry opt a.gir").exits(0).out == text);
    sandbox.run("gantry opt ifs.gir").exits(1).says("nest more than 100000");
    sandbox.run("gantry opt directives.gir").exits(1).says("nest more than 100000");
}

fn main_with(body: &str) -> String {
    format!("int main(void) {{\nint x = 0;\n{body}\nreturn x;\n}}\n")
}

/// Copies of `text`, with the copy's number for `@` and the next one for `@+`.
fn numbered(count: u32, text: &str) -> String {
    (0..count).map(|number| text.replace("@+", &(number + 1).to_string()).replace('@', &number.to_string())).collect()
}
