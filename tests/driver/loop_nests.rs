//! Generates loop nests from a seed, and checks that the loop-nest optimiser keeps the results of `-O0`.
//!
//! Each nest runs with several sizes: empty, ragged, and larger than a tile. Its arrays lie apart in most runs. In
//! the others they overlap, or its rows are too short for its subscripts, and the run-time check must notice.

use std::fmt::Write;

use fastrand::Rng;
use libtest_mimic::Trial;

use crate::sandbox::{Sandbox, trial};

const NESTS: usize = 50;

/// `NEST_SEEDS=200` asks for 10,000 nests.
pub(crate) fn trials() -> Vec<Trial> {
    let seeds = std::env::var("NEST_SEEDS").map_or(4, |count| count.parse().expect("a number of seeds"));
    (0..seeds).map(|seed| trial(format!("loop_nests::seed_{seed}"), move || compare(seed))).collect()
}

fn compare(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let nests: Vec<_> = (0..NESTS).map(|_| Generator::new(rng.fork()).function()).collect();
    let sandbox = Sandbox::with(&[("nests.c", &program(&nests))]);
    let flags = ["-O0", if seed % 4 == 3 { "-O2 -Rpass -fauto-parallel" } else { "-O2 -Rpass" }];
    let [plain, optimized] = flags.map(|flags| sandbox.run(&format!("gantry run -w {flags} nests.c")).exits(0));
    assert_eq!([&plain, &optimized].map(|outcome| outcome.out.lines().count()), [NESTS; 2]);
    for ((expected, found), (_, source)) in plain.out.lines().zip(optimized.out.lines()).zip(&nests) {
        assert_eq!(expected, found, "\n{source}");
    }
    let changed = optimized.err.matches("loop nest optimised").count();
    assert!(changed > NESTS / 5, "only {changed} nests test the optimiser");
}

const PRELUDE: &str = r#"
#include <stdio.h>
#define ROW 32
struct shape { int rows, columns; };
/* The three sizes, the length of a row, and the starts of the second and third array, in whole arrays and in elements. */
static const int runs[][8] = {
    {9, 11, 13, 20, 1, 0, 2, 0},  {17, 17, 17, 24, 2, 0, 1, 0}, {12, 0, 9, 20, 1, 0, 2, 0},  {23, 10, 1, 30, 1, 0, 2, 0},
    {10, 12, 11, 7, 1, 0, 2, 0},  {12, 12, 12, 12, 1, 0, 2, 0}, {11, 9, 10, 20, 0, 0, 2, 0}, {10, 13, 9, 20, 1, 0, 0, 21},
    {9, 9, 12, 20, 1, 0, 1, -1},  {0, 10, 10, 20, 1, 0, 2, 0},  {12, 12, 12, 14, 0, 175, 2, 0},
    {70, 67, 69, 76, 1, 0, 2, 0}, {9, 530, 10, 536, 1, 0, 2, 0}, {270, 9, 35, 276, 1, 0, 2, 0},
};
#define RUN(T) \
    static T buffer_##T[4 * 560 * 560]; \
    static void run_##T(T (*nest)(int, int, int, int, T *, T *, T *, struct shape *), int large) { \
        for (int run = 0; run < 12; run++) { \
            const int *r = runs[run < 11 ? run : 11 + large]; \
            int row = r[3] > ROW ? r[3] : ROW, size = (row + 12) * row, total = 3 * size + 8 * row; \
            for (int i = 0; i < total; i++) buffer_##T[i] = (T)(i * 37 % 23 - 7) / 3; \
            T *a = buffer_##T + 4 * row; \
            struct shape shape = {r[0], r[1]}; \
            buffer_##T[total] = nest(r[0], r[1], r[2], r[3], a, a + r[4] * size + r[5], a + r[6] * size + r[7], &shape); \
            unsigned long hash = 0; \
            for (int i = 0; i <= total; i++) { \
                union { T value; unsigned long bits; } cell = {.bits = 0}; \
                if (buffer_##T[i] == buffer_##T[i]) cell.value = buffer_##T[i]; \
                hash = (hash ^ hash >> 29) * 1000003 + cell.bits; \
            } \
            printf("%lx ", hash); \
        } \
        printf("\n"); \
    }
RUN(double) RUN(float) RUN(unsigned)
"#;

fn program(nests: &[(&str, String)]) -> String {
    let (mut text, mut calls) = (PRELUDE.to_owned(), String::new());
    for (number, (ty, body)) in nests.iter().enumerate() {
        let parameters = format!("int n, int m, int p, int w, {ty} *a, {ty} *b, {ty} *c, struct shape *shape");
        writeln!(text, "static {ty} nest{number}({parameters}) {{\n{body}}}").unwrap();
        // The longest rows are slow to fill, and three loops that are as long would take too much time.
        let is_shallow = !body.contains("        for");
        let large = if is_shallow && number % 4 < 2 { 1 + number % 4 } else { 0 };
        writeln!(calls, "    run_{ty}(nest{number}, {large});").unwrap();
    }
    text + &format!("int main(void) {{\n{calls}}}\n")
}

struct Generator {
    rng: Rng,
    ty: &'static str,
    /// How each of the three arrays is subscripted.
    forms: [&'static str; 3],
    /// Whether subscripts are mostly bare counters, which leaves more to optimise.
    is_tame: bool,
    counters: Vec<&'static str>,
    scalars: Vec<String>,
    text: String,
}

impl Generator {
    fn new(mut rng: Rng) -> Generator {
        let mut pick = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
        let ty = pick(&["double", "double", "float", "unsigned"]);
        let forms = ["@[(#1) * w + #2]", "@[#2 + w * (#1)]", "@v[#1][#2]", "@v[#1][#2]", "@k[#1][#2]", "@[#1]"];
        let (forms, is_tame) = ([(); 3].map(|()| pick(&forms)), rng.u8(..3) > 0);
        Generator { rng, ty, forms, is_tame, counters: Vec::new(), scalars: Vec::new(), text: String::new() }
    }

    /// The element type and the body of a function.
    fn function(mut self) -> (&'static str, String) {
        let ty = self.ty;
        for array in ["a", "b", "c"] {
            writeln!(self.text, "{ty} (*{array}v)[w] = (void *){array}, (*{array}k)[ROW] = (void *){array};").unwrap();
        }
        writeln!(self.text, "{ty} live = 1;\nint i = -5, j = -6, k = -7;").unwrap();
        let depth = self.rng.usize(2..=3);
        self.nest(depth);
        let result = self.pick(&["live", "live", "live", "live", "live + i", "live + j * 3 + k"]);
        (ty, format!("{}return {result};\n", self.text))
    }

    fn nest(&mut self, depth: usize) {
        let (counter, scalars) = (["i", "j", "k"][self.counters.len()], self.scalars.len());
        let header = self.header().replace('$', counter);
        self.line(&format!("for ({header}) {{"));
        self.counters.push(counter);
        if depth == 1 {
            (0..=self.rng.u8(..5) / 3).for_each(|_| self.statement());
        } else {
            for part in 0..=self.rng.u8(..5) / 4 {
                if self.rng.u8(..3) == 0 {
                    let (name, value) = (format!("s{}", self.scalars.len()), self.expression(1));
                    self.line(&format!("{} {name} = {value};", self.ty));
                    self.scalars.push(name);
                } else if self.rng.u8(..4) == 0 {
                    self.statement();
                }
                self.nest(if part == 0 { depth - 1 } else { 1 });
            }
            if self.scalars.len() > scalars {
                let target = self.element(0);
                self.line(&format!("{target} = {};", self.scalars[scalars]));
            } else if self.rng.u8(..4) == 0 {
                self.statement();
            }
        }
        self.counters.pop();
        self.scalars.truncate(scalars);
        self.line("}");
    }

    /// `$` stands for the counter.
    fn header(&mut self) -> String {
        let usual = ["n", "m", "p"][self.counters.len()];
        let size = self.pick(&[usual, usual, usual, usual, usual, usual, "10", "shape->columns", "p"]);
        let outer = self.rng.choice(&self.counters).copied();
        match (self.rng.u8(..20), outer) {
            (0 | 1, Some(outer)) => format!("$ = 0; $ <= {outer}; $++"),
            (2, Some(outer)) => format!("$ = 0; $ < {outer}; $++"),
            (3 | 4, Some(outer)) => format!("$ = {outer} + 1; $ < {size}; $++"),
            (5, Some(outer)) => format!("$ = {outer}; $ <= {outer} + 2; $++"),
            (6, Some(outer)) => format!("$ = {size} - 1; $ >= (int){outer}; $--"),
            (7, _) => format!("$ = {size} - 1; $ >= 0; $--"),
            (8 | 9, _) => format!("$ = 1; $ < {size} - 1; $++"),
            (10, _) => format!("long $ = 0; $ != {size}; $++"),
            (11, None) => format!("int $ = 0; $ < {size}; $ += 2"),
            (12, _) => format!("int $ = 0; $ < (unsigned long){size}; $++"),
            _ => format!("{}$ = 0; $ < {size}; $++", self.pick(&["", "int "])),
        }
    }

    fn statement(&mut self) {
        let array = usize::from(self.rng.u8(..6) == 0);
        let (target, value) = (self.element(array), self.expression(2));
        let scalar = self.rng.choice(&self.scalars).cloned();
        let statement = match (self.rng.u8(..40), scalar) {
            (0..=19, Some(scalar)) => format!("{scalar} = {scalar} * 3 / 4 + {value};"),
            (20, _) => format!("live += {value};"),
            (21, _) => format!("live = {value};"),
            (22 | 23, _) => format!("if ({} > 1) {target} = {value};", self.element(2)),
            (24, _) => format!("if ({} > 4) {};", self.element(2), self.pick(&["break", "continue"])),
            (25, _) => format!("{{ {} t[2] = {{{value}, 2}}; {target} += t[i & 1]; }}", self.ty),
            (26..=29, _) => format!("{target} = {value};"),
            (30..=33, _) => format!("{target} = {target} * 3 / 4 - {value};"),
            _ => format!("{target} += {value};"),
        };
        self.line(&statement);
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth > 0 && self.rng.u8(..4) > 0 {
            let (left, right) = (self.expression(depth - 1), self.expression(0));
            return format!("({left} {} {right})", self.pick(&["+", "-", "*"]));
        }
        match (self.rng.u8(..16), self.rng.choice(&self.scalars)) {
            (0..=2, Some(scalar)) => scalar.clone(),
            (3, _) => format!("({}){}", self.ty, self.counters[self.rng.usize(..self.counters.len())]),
            (4 | 5, _) => self.element(0),
            (6..=9, _) => self.element(1),
            _ => self.element(2),
        }
    }

    fn element(&mut self, array: usize) -> String {
        let mut counters = self.counters.clone();
        self.rng.shuffle(&mut counters);
        let [row, column] = [0, 1].map(|at| {
            let plain = if self.is_tame { 30 } else { 8 };
            let forms = ["$ + 1", "$ + 1", "$ - 1", "$ + 2", "3"];
            let form = forms.get(self.rng.usize(..plain + forms.len()));
            form.unwrap_or(&"$").replace('$', counters.get(at).unwrap_or(&"0"))
        });
        self.forms[array].replace('@', ["a", "b", "c"][array]).replace("#1", &row).replace("#2", &column)
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{}{line}", "    ".repeat(self.counters.len())).unwrap();
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }
}
