//! Generates array loops from a seed, and checks that `-O2` gives the results of `-O0`.
//!
//! Each loop runs with many lengths, and with its arrays at many distances within one buffer.

use std::fmt::Write;

use libtest_mimic::Trial;

use crate::sandbox::{Sandbox, trial};

const LOOPS: usize = 120;

/// `LOOP_SEEDS=100` asks for a longer run.
pub(crate) fn trials() -> Vec<Trial> {
    let seeds = std::env::var("LOOP_SEEDS").map_or(2, |count| count.parse().expect("a number of seeds"));
    (0..seeds).map(|seed| trial(format!("array_loops::seed_{seed}"), move || compare(seed))).collect()
}

fn compare(seed: u64) {
    let loops = Generator { state: seed, ty: "int", subscripts: Vec::new() }.loops();
    let sandbox = Sandbox::with(&[("loops.c", &program(&loops))]);
    let [plain, optimized] =
        ["-O0", "-O2 -Rpass"].map(|flags| sandbox.run(&format!("gantry run {flags} loops.c")).exits(0));
    assert_eq!([&plain, &optimized].map(|outcome| outcome.out.lines().count()), [LOOPS; 2]);
    for ((expected, found), (ty, source)) in plain.out.lines().zip(optimized.out.lines()).zip(&loops) {
        assert_eq!(expected, found, "with elements of type {ty}:\n{source}");
    }
    let vectorized = optimized.err.matches("loop vectorised").count();
    assert!(vectorized > LOOPS / 8, "only {vectorized} loops test the vectoriser");
}

const PRELUDE: &str = r#"
#include <math.h>
#include <stdio.h>
#define SIZE 256
#define RUN(T) \
    static void run_##T(T (*loop)(T *, T *, T *, int, T)) { \
        static const int lengths[] = {0, 1, 3, 8, 16, 17, 37, 65}, distances[] = {-70, -4, -1, 0, 1, 2, 3, 4, 15, 70}; \
        unsigned long hash = 0; \
        for (int round = 0; round < 80; round++) { \
            T buffer[SIZE + 1]; \
            for (int i = 0; i < SIZE; i++) buffer[i] = (i * 37 + round) % 23 - 7; \
            T *a = buffer + 90, *b = a + distances[round % 10], *c = a + distances[round * 7 / 8 % 10]; \
            buffer[SIZE] = loop(a, b, c, lengths[round / 10], round % 5); \
            for (int i = 0; i <= SIZE; i++) { \
                union { T value; unsigned long bits; } cell = {.bits = 0}; \
                if (buffer[i] == buffer[i]) cell.value = buffer[i]; \
                hash = (hash ^ hash >> 29) * 1000003 + cell.bits; \
            } \
        } \
        printf("%lu\n", hash); \
    }
typedef unsigned char byte;
typedef unsigned long word;
RUN(float) RUN(double) RUN(int) RUN(unsigned) RUN(word) RUN(byte)
"#;

fn program(loops: &[(&str, String)]) -> String {
    let (mut text, mut calls) = (PRELUDE.to_owned(), String::new());
    for (number, (ty, body)) in loops.iter().enumerate() {
        writeln!(text, "static {ty} loop{number}({ty} *a, {ty} *b, {ty} *c, int n, {ty} s) {{\n{body}}}").unwrap();
        writeln!(calls, "    run_{ty}(loop{number});").unwrap();
    }
    text + &format!("int main(void) {{\n{calls}}}\n")
}

struct Generator {
    state: u64,
    /// The element type of the current loop, and the subscripts that it draws from.
    ty: &'static str,
    subscripts: Vec<&'static str>,
}

impl Generator {
    /// The element type and the body of each function.
    fn loops(mut self) -> Vec<(&'static str, String)> {
        let mut function = |_| {
            self.ty = self.pick(&["float", "float", "double", "double", "int", "unsigned", "unsigned", "word", "byte"]);
            self.subscripts = vec!["i"; 3];
            for _ in 0..2 {
                let subscript =
                    self.pick(&["i", "i + 1", "i - 1", "i + 2", "i - 3", "i + 4", "i + n % 3", "2", "n - i"]);
                self.subscripts.push(subscript);
            }
            let body = if self.below(6) == 0 { self.simd_reduction() } else { self.plain_loop() };
            (self.ty, format!("    {} r = s;\n{body}    return r;\n", self.ty))
        };
        (0..LOOPS).map(&mut function).collect()
    }

    fn plain_loop(&mut self) -> String {
        let header = self.pick(&[
            "int i = 0; i < n; i++",
            "int i = 0; i < n; i++",
            "int i = 1; i <= n; ++i",
            "long i = -2; i < n - 1; i++",
            "long i = 0; i != n; i++",
            "int i = 0; i < (word)n; i++",
            "int i = n; i >= 0; i--",
            "int i = 1; i < n; i += 3",
        ]);
        let statements: String = (0..=self.below(5) / 2).map(|_| format!("        {}\n", self.statement())).collect();
        format!("    for ({header}) {{\n{statements}    }}\n")
    }

    /// Its terms are small whole numbers, so even floating-point sums are exact in any order.
    fn simd_reduction(&mut self) -> String {
        let (x, y) = (self.element(), self.element());
        let (operator, update) = match self.below(4) {
            0 => ("max", format!("if ({x} > r) r = {x};")),
            1 => ("min", format!("r = r < {x} ? r : {x};")),
            2 => ("+", format!("if ({x} > s) r += {x};")),
            _ => ("+", format!("r += {x} * {y};")),
        };
        let update = update + if operator == "+" && self.below(2) == 0 { " r -= s;" } else { "" };
        format!("#pragma omp simd reduction({operator} : r)\n    for (int i = 0; i < n; i++) {{ {update} }}\n")
    }

    fn statement(&mut self) -> String {
        let (target, first, second) = (self.element(), self.expression(2), self.expression(1));
        match self.below(20) {
            0 | 1 => format!("if ({}) {target} = {first}; else {target} = {second};", self.condition()),
            2 => format!("if ({}) {target} = {first};", self.condition()),
            3 => format!("if ({}) {};", self.condition(), self.pick(&["break", "continue"])),
            4 => format!("r = {first};"),
            5 => format!("{target} = r;"),
            6 | 7 => format!("r += {};", self.bounded(first)),
            8 => format!("if ({target} > r) r = {target};"),
            _ => format!("{target} = {};", self.bounded(first)),
        }
    }

    /// Keeps an `int` far from overflow.
    fn bounded(&self, value: String) -> String {
        if self.ty == "int" { format!("({value}) & 63") } else { value }
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 || self.below(4) == 0 {
            return match self.below(8) {
                0 => "s".to_owned(),
                1 => format!("({}){}", { self.ty }, self.pick(&["i", "3", "(i * 2 + 1)"])),
                _ => self.element(),
            };
        }
        let (x, y) = (self.expression(depth - 1), self.expression(depth - 1));
        let suffix = if self.ty == "float" { "f" } else { "" };
        let value = match (self.below(10), matches!(self.ty, "float" | "double")) {
            (0, _) => format!("{} ? {x} : {y}", self.condition()),
            (1, true) => format!("sqrt{suffix}(fabs{suffix}({x})) + {y}"),
            (2, true) => format!("{x} / {y}"),
            (1, false) => format!("{x} >> 1 ^ {y}"),
            (2, false) => format!("{x} + ({})", self.condition()),
            _ => format!("{x} {} {y}", self.pick(&["+", "-", "*"])),
        };
        format!("({})", self.bounded(value))
    }

    fn condition(&mut self) -> String {
        let comparison = format!("{} {} {}", self.element(), self.pick(&["<", ">=", "==", "!="]), self.expression(0));
        comparison + self.pick(&["", "", "", " && s > 1", " || s == 2"])
    }

    fn element(&mut self) -> String {
        let subscript = self.pick(&self.subscripts.clone());
        format!("{}[{subscript}]", self.pick(&["a", "b", "c"]))
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    /// The upper bits of a linear congruential generator.
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }
}
