//! Generates array loops from a seed, and checks that `-O2` gives the results of `-O0`.
//!
//! Each loop runs with many lengths, and with its arrays at many distances within one buffer. Some loops also
//! read tables of every width, whose numbers fill their types, and write others.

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
    assert!(vectorized > LOOPS / 4, "only {vectorized} loops test the vectoriser");
    assert!(optimized.err.contains("neighbouring fields"), "no loop tests `pack`");
}

const PRELUDE: &str = r#"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define SIZE 560
#define TABLES struct { \
    unsigned char u8[300]; signed char s8[300]; unsigned short u16[300]; short s16[300]; \
    unsigned u32[300]; int s32[300]; unsigned long u64[300]; long s64[300]; float f32[300]; double f64[300]; }
TABLES in, out;
static void fill(void) {
    unsigned long x = 1;
    for (int i = 0; i < 300; i++) {
        x = x * 6364136223846793005 + 1442695040888963407;
        unsigned long bits = i % 5 ? x ^ x >> 32 : (unsigned long[]){0, -1, 0x7f7f7f7f7f7f7f7f, 0x8000800080008080}[i % 4];
        in.u8[i] = in.s8[299 - i] = in.u16[i] = in.s16[299 - i] = in.u32[i] = in.s32[299 - i] = in.u64[i] = bits;
        in.s64[i] = bits, in.f32[i] = (bits >> 8 & 1023) / 8.1, in.f64[299 - i] = (bits >> 20 & 1023) / 8.1;
    }
}
static unsigned long digest(void) {
    unsigned long hash = 0, word;
    for (unsigned at = 0; at + 8 <= sizeof out; at += 8) {
        memcpy(&word, (char *)&out + at, 8);
        hash = (hash ^ hash >> 29) * 1000003 + word;
    }
    return hash;
}
#define RUN(T) \
    static void run_##T(T (*loop)(T *, T *, T *, int, T)) { \
        static const int lengths[] = {0, 1, 3, 8, 16, 17, 37, 65}, distances[] = {-70, -4, -1, 0, 1, 2, 3, 4, 15, 70}; \
        unsigned long hash = 0; \
        for (int round = 0; round < 80; round++) { \
            T buffer[SIZE + 1]; \
            for (int i = 0; i < SIZE; i++) buffer[i] = (i * 37 + round) % 23 - 7; \
            T *a = buffer + 140, *b = a + distances[round % 10], *c = a + distances[round * 7 / 8 % 10]; \
            buffer[SIZE] = loop(a, b, c, lengths[round / 10], round % 5); \
            for (int i = 0; i <= SIZE; i++) { \
                union { T value; unsigned long bits; } cell = {.bits = 0}; \
                if (buffer[i] == buffer[i]) cell.value = buffer[i]; \
                hash = (hash ^ hash >> 29) * 1000003 + cell.bits; \
            } \
            if (round % 10 == 0) hash ^= digest(), memset(&out, 0, sizeof out); \
        } \
        printf("%lu\n", hash); \
    }
typedef unsigned char byte;
typedef unsigned long word;
RUN(float) RUN(double) RUN(int) RUN(unsigned) RUN(word) RUN(byte) RUN(short)
"#;

fn program(loops: &[(&str, String)]) -> String {
    let (mut text, mut calls) = (PRELUDE.to_owned(), String::new());
    for (number, (ty, body)) in loops.iter().enumerate() {
        writeln!(text, "static {ty} loop{number}({ty} *a, {ty} *b, {ty} *c, int n, {ty} s) {{\n{body}}}").unwrap();
        writeln!(calls, "    run_{ty}(loop{number});").unwrap();
    }
    text + &format!("int main(void) {{\n    fill();\n{calls}}}\n")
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
            self.ty = self.pick(&["float", "float", "double", "double", "int", "unsigned", "short", "word", "byte"]);
            self.subscripts = self.subscripts();
            let body = match self.below(16) {
                0 | 1 => self.simd_reduction(),
                2 => self.simd_nest(),
                3 => self.pointer_loop(),
                4 | 5 => self.field_loop(),
                11 | 12 if matches!(self.ty, "float" | "double") => self.neighbour_loop(),
                6..=10 => self.counted_loop(Self::mixed_statement),
                _ => self.counted_loop(Self::statement),
            };
            (self.ty, format!("    {} r = s;\n{body}    return r;\n", self.ty))
        };
        (0..LOOPS).map(&mut function).collect()
    }

    fn subscripts(&mut self) -> Vec<&'static str> {
        let near = ["i", "i + 1", "i - 1", "i + 2", "i - 3", "i + 4", "i + n % 3", "2", "n - i"];
        let far = ["2 * i", "2 * i + 1", "3 * i + 2", "4 * i + 1", "n - i - 1", "i * (n % 3)", "in.u8[i + 9] % 32"];
        let usual = self.pick(&["i", "i", "i", "i", "n - i"]);
        let third = if self.below(3) == 0 { self.pick(&far) } else { self.pick(&near) };
        vec![usual, usual, usual, self.pick(&near), third]
    }

    fn counted_loop(&mut self, statement: fn(&mut Self) -> String) -> String {
        let header = self.pick(&[
            "int i = 0; i < n; i++",
            "int i = 0; i < n; i++",
            "int i = 1; i <= n; ++i",
            "long i = -2; i < n - 1; i++",
            "long i = 0; i != n; i++",
            "int i = 0; i < (word)n; i++",
            "int i = n; i >= 0; i--",
            "int i = 1; i < n; i += 3",
            "int i = 0; i < 3; i++",
            "int i = 0; i < 16; i++",
        ]);
        let statements: String = (0..=self.below(5) / 2).map(|_| format!("        {}\n", statement(self))).collect();
        format!("    for ({header}) {{\n{statements}    }}\n")
    }

    /// Works on the fields of an array of structs, or on most of them.
    fn field_loop(&mut self) -> String {
        let lists: [&[&str]; 4] = [
            &["2 * i", "2 * i + 1"],
            &["3 * i", "3 * i + 1", "3 * i + 2"],
            &["4 * i + 3", "4 * i + 1", "4 * i", "4 * i + 2"],
            &["5 * i", "5 * i + 1", "5 * i + 2", "5 * i + 3", "5 * i + 4"],
        ];
        let written = lists[self.below(4)];
        let read = if self.below(3) == 0 { lists[self.below(4)] } else { written };
        self.subscripts = read.to_vec();
        let array = self.pick(&["a", "b", "out.f32", "out.u8"]);
        let mut statements = String::new();
        for subscript in &written[usize::from(self.below(5) == 0)..] {
            let value = match array {
                "out.f32" => format!("in.f32[{}] * 3", self.pick(&read[..2]).replace('5', "4")),
                "out.u8" => format!("in.u8[{}] + 3", self.pick(&read[..2]).replace('5', "4")),
                _ => self.expression(2),
            };
            let subscript = if array.len() > 1 { subscript.replace("5 *", "4 *") } else { (*subscript).to_owned() };
            writeln!(statements, "        {array}[{subscript}] = {};", self.bounded_if(array.len() == 1, value))
                .unwrap();
        }
        format!("    for (int i = 0; i < n; i++) {{\n{statements}    }}\n")
    }

    /// Treats neighbouring elements alike, in any order, in a loop whose iterations depend on each other.
    fn neighbour_loop(&mut self) -> String {
        let (mut statements, ty) = (String::new(), self.ty);
        for _ in 0..=self.below(3) {
            let [to, left, right] = [(); 3].map(|_| (self.pick(&["a", "a", "b", "c"]), self.below(4)));
            let operator = self.pick(&["+", "-", "* s +", "/ 3 -", "* r -"]);
            let lanes = [&[0, 1][..], &[1, 0], &[0, 1, 2], &[0, 1, 2, 3], &[2, 0, 3, 1]][self.below(5)];
            let at = |(array, first): (&str, usize), lane| format!("{array}[2 * i + {}]", first + lane);
            let values = lanes.iter().map(|n| format!("{ty} t{n} = {} {operator} {};", at(left, n), at(right, n)));
            let stores = lanes.iter().map(|n| format!("{} = t{n};", at(to, n)));
            let row: String = match self.below(3) {
                0 => values.zip(stores).map(|(value, store)| value + &store).collect(),
                _ => values.chain(stores).collect(),
            };
            let guard = self.pick(&["", "", "if (i % 3) "]);
            writeln!(statements, "        {guard}{{ {row} r = t1 > r ? r / 2 : 1; }}").unwrap();
        }
        format!("    for (int i = 0; i < n; i++) {{\n{statements}    }}\n")
    }

    fn bounded_if(&self, is_element: bool, value: String) -> String {
        if is_element { self.bounded(value) } else { value }
    }

    fn pointer_loop(&mut self) -> String {
        let step =
            self.pick(&["*a++ = *b++ + s", "*a++ = *b-- - *c++", "r += *a++", "*c += *a++", "a[1] = *a + s, a++"]);
        format!("    for ({} *end = a + n; a {} end;) {step};\n", { self.ty }, self.pick(&["<", "!="]))
    }

    /// The outer iterations are independent, since they write only a table.
    fn simd_nest(&mut self) -> String {
        let (ty, trips) = (self.ty, self.pick(&["n % 7", "n % 7", "3", "i % 3"]));
        let term = self.pick(&["a[i + k]", "b[k] + c[i]", "a[i + k * 20]", "(a[2 * i + k] > 0)", "in.u8[i + k]"]);
        let inner = self.pick(&["", "", "out.u16[i + 70 * (k & 3)] += k;"]);
        let body =
            format!("{ty} t = s; for (int k = 0; k < {trips}; k++) {{ t = t * 2 + {term}; {inner} }} out.f64[i] = t;");
        format!("#pragma omp simd\n    for (int i = 0; i < n; i++) {{ {body} }}\n")
    }

    fn mixed_statement(&mut self) -> String {
        let (target, value) =
            (self.table("out", &["u8", "u8", "s8", "u16", "s16", "u32", "s32", "u64"]), self.mixed(3));
        let real = self.table("in", &["f32", "f64"]);
        match self.below(14) {
            0 => format!("if ({} > {}) {target} = {value};", self.mixed(1), self.mixed(0)),
            1 => format!("{} = {value} + {real};", self.table("out", &["f32", "f64"])),
            2 => format!("{target} = {real};"),
            3 => format!("{target} = {real} < 50 ? {value} : {};", self.mixed(1)),
            4 => format!("out.u64[0] += {value};"),
            5 => format!("if ({value} > 9) out.u32[1]++;"),
            6 => format!("if ({target} > out.s16[299]) out.s16[299] = {};", self.table("in", &["s16", "u8"])),
            7 | 8 => {
                let wide = self.table("in", &["u8", "s8", "u16", "s16", "u32", "s32", "u64", "s64"]);
                format!("{target} = {wide} {} {};", self.pick(&["/", "%"]), self.divisor())
            }
            9 => format!("((byte *)a)[i * sizeof *a] = {value};"),
            _ => format!("{target} = {value};"),
        }
    }

    /// An integer that is too small to overflow an `int`.
    fn mixed(&mut self, depth: u32) -> String {
        if depth == 0 || self.below(5) == 0 {
            let narrow = self.table("in", &["u8", "u8", "u8", "s8", "u16", "s16"]);
            return match self.below(10) {
                0 => self.pick(&["i", "n", "3", "127", "128", "255", "256", "-129", "40000"]).to_owned(),
                1 => format!("({narrow} * {})", self.table("in", &["u8", "s8"])),
                2 => format!("({narrow} * {})", self.pick(&["2", "77", "-3"])),
                3 => format!("({} >> 9)", self.table("in", &["u32", "s32"])),
                _ => narrow,
            };
        }
        let (x, y) = (self.mixed(depth - 1), self.mixed(depth - 1));
        match self.below(12) {
            0 => format!("({x} / {})", self.divisor()),
            1 => format!("({x} % {})", self.divisor()),
            2 => format!("({x} >> {})", self.pick(&["1", "3", "8", "15", "17", "n % 5"])),
            3 => format!("({x} {} {y} ? {x} : {y})", self.pick(&["<", ">"])),
            4 => format!("({x} {} {y})", self.pick(&["<", "<=", "==", "!="])),
            5 => format!("abs({x})"),
            6 => format!("({}){x}", self.pick(&["byte", "signed char", "short", "unsigned short"])),
            7 => format!("(short)((unsigned){x} << {})", self.pick(&["1", "7", "9", "20"])),
            _ => format!("({x} {} {y})", self.pick(&["+", "+", "-", "&", "|", "^"])),
        }
    }

    fn divisor(&mut self) -> String {
        let any = (2 + self.below(1000)).to_string();
        self.pick(&["2", "3", "7", "10", "16", "255", "-5", "-8", "40000", "2147483647", &any, &any]).to_owned()
    }

    fn table(&mut self, name: &str, types: &[&str]) -> String {
        format!("{name}.{}[20 + {}]", self.pick(types), self.pick(&self.subscripts.clone()))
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
            9 => format!("{target} = {first}; if ({}) {target} = {second};", self.condition()),
            _ => format!("{target} = {};", self.bounded(first)),
        }
    }

    /// Keeps an `int` far from overflow.
    fn bounded(&self, value: String) -> String {
        if self.ty == "int" || self.ty == "short" { format!("({value}) & 63") } else { value }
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
