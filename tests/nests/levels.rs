//! Generates OpenACC regions with random levels, sizes, private variables and reductions.
//!
//! Each region is written twice, the second time without its directives. Every iteration adds to a cell of its own,
//! so one that runs twice, or that misses a value from the code around it, changes the table.

use fastrand::Rng;

const LEVELS: [&str; 3] = ["gang", "worker", "vector"];
/// The most iterations that a loop has, over all its runs.
const CELLS: usize = 1500;
const MOST_LOOPS: usize = 8;

/// A type, an operator, a start, and a statement that takes `VALUE` into `ACC`. All results are exact.
const REDUCTIONS: [[&str; 4]; 9] = [
    ["word", "+", "7", "ACC += VALUE"],
    ["unsigned char", "+", "200", "ACC += VALUE"],
    ["unsigned short", "^", "9", "ACC ^= VALUE"],
    ["unsigned", "*", "3", "ACC *= VALUE | 1"],
    ["int", "max", "-4", "if ((int)(VALUE % 999) > ACC) ACC = VALUE % 999"],
    ["float", "min", "500", "ACC = VALUE % 999 < ACC ? VALUE % 999 : ACC"],
    ["double", "+", "0.5", "ACC += VALUE % 64 * 0.25"],
    ["_Bool", "||", "0", "ACC = ACC || VALUE % 40 == 0"],
    ["double _Complex", "+", "1", "ACC += VALUE % 8 * (2 + I)"],
];

pub(crate) fn generate(rng: &mut Rng, regions: u64) -> String {
    let mut text = format!(
        "#include <complex.h>\n#include <stdio.h>\n#include <string.h>\ntypedef unsigned long word;\n\
         typedef word Table[{}][{CELLS}];\nstatic Table tables[2];\n",
        2 * MOST_LOOPS
    );
    let mut checks = String::new();
    for number in 0..regions {
        let parallel = Generator { rng, loops: 0, routines: String::new(), spans: Span::EveryLoop }.function(number);
        let lines = parallel.lines().filter(|line| !line.starts_with("#pragma"));
        let sequential: String = lines.map(|line| line.replace("parallel_", "sequential_") + "\n").collect();
        text += &(parallel + &sequential);
        checks += &format!(
            "memset(tables, 0, sizeof tables);\n\
             if (parallel_{number}(tables[0], 3) != sequential_{number}(tables[1], 3)) return puts(\"total {number}\");\n\
             if (memcmp(tables[0], tables[1], sizeof(Table))) return puts(\"table {number}\");\n"
        );
    }
    text + &format!("int main(void) {{\n{checks}puts(\"{regions} nests agree\");\n}}\n")
}

/// Which constructs name the reduction that spans the whole region.
#[derive(Clone, Copy, PartialEq)]
enum Span {
    EveryLoop,
    OutermostLoop,
    Region,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    loops: usize,
    routines: String,
    spans: Span,
}

/// The iteration around a loop. It has the variables `at`, `value`, `row` and `marks`, each with its number.
#[derive(Clone, Copy)]
struct Parent {
    number: usize,
    /// How many such iterations there are in all.
    cells: usize,
    /// The first of [`LEVELS`] that is still free.
    free: usize,
    /// Every gang runs it, so it must have no effect.
    is_redundant: bool,
    has_total: bool,
    /// No loop with levels is around it.
    is_outermost: bool,
}

impl Generator<'_> {
    fn function(&mut self, number: u64) -> String {
        self.spans = self.pick([Span::EveryLoop, Span::OutermostLoop, Span::Region]);
        let is_redundant = self.rng.u8(..4) > 0;
        let gangs = if is_redundant {
            self.pick(["", "num_gangs(2)", "num_gangs(9)", "num_gangs(three)"])
        } else {
            "num_gangs(1)"
        };
        let workers = self.pick(["", "", "num_workers(1)", "num_workers(2)", "num_workers(three)", "num_workers(40)"]);
        let lanes =
            self.pick(["", "vector_length(1)", "vector_length(32)", "vector_length(48)", "vector_length(three)"]);
        let construct =
            if self.rng.u8(..12) == 0 { "serial".into() } else { format!("parallel {gangs} {workers} {lanes}") };
        let total = if self.spans == Span::Region { "reduction(+:total, bins)" } else { "copy(total, bins)" };
        let body =
            self.children(Parent { number: 0, cells: 1, free: 0, is_redundant, has_total: true, is_outermost: true });
        let temporaries: String = (1..=MOST_LOOPS).map(|it| format!("word value{it} = 0, row{it}[3];\n")).collect();
        let routines = self.routines.replace("routine_", &format!("parallel_{number}_"));
        let body = body.replace("routine_", &format!("parallel_{number}_"));
        format!(
            "{routines}static word parallel_{number}(Table out, int three) {{\nword total = 5, bins[2] = {{1, 2}};\n\
             {temporaries}#pragma acc {construct} {total} copy(out[0:{}])\n{{\n{}{body}}}\n\
             return total + 3 * bins[0] + 5 * bins[1];\n}}\n",
            2 * MOST_LOOPS,
            "int at0 = 0;\nword value0 = three, row0[3] = {1, 2, three}, marks0[2] = {0};\n"
        )
    }

    fn children(&mut self, parent: Parent) -> String {
        let mut text = String::new();
        for _ in 0..self.pick([1, 1, 2]) {
            if self.loops < MOST_LOOPS {
                let is_routine = !parent.is_redundant && (1..3).contains(&parent.free) && self.rng.u8(..4) == 0;
                let child = if is_routine { self.routine(parent) } else { self.child(parent) };
                text += &match self.rng.u8(..6) {
                    0 => format!("if (value{} % 4 != 1) {{\n{child}}}\n", parent.number),
                    1 => {
                        format!("switch (value{} % 5) {{\ncase 1: break;\ndefault: {{\n{child}}}\n}}\n", parent.number)
                    }
                    _ => child,
                };
            }
        }
        text
    }

    /// Moves a loop into a function, and gives the call.
    fn routine(&mut self, parent: Parent) -> String {
        let (p, name, level) = (parent.number, self.loops + 1, LEVELS[parent.free]);
        let body = self.child(Parent { has_total: false, ..parent });
        let temporaries: String = (name..=self.loops).map(|it| format!("word value{it}, row{it}[3];\n")).collect();
        let attribute = self.pick(["", "__attribute__((noinline))"]);
        self.routines += &format!(
            "#pragma acc routine {level}\n{attribute} static void routine_{name}(Table out, int three, int at{p}, \
             word value{p}, const word *row{p}, word *marks{p}) {{\n{temporaries}{body}}}\n"
        );
        format!("routine_{name}(out, three, at{p}, value{p}, row{p}, marks{p});\n")
    }

    /// One loop, with the code that uses its results.
    fn child(&mut self, parent: Parent) -> String {
        self.loops += 1;
        let (n, p) = (self.loops, parent.number);
        let mut levels: Vec<_> = (parent.free..3).filter(|_| self.rng.u8(..5) < 2).collect();
        if parent.is_redundant && levels.first() != Some(&0) {
            levels.insert(0, 0);
        }
        let has_gang = levels.first() == Some(&0);
        let free = levels.last().map_or(parent.free, |last| last + 1);
        let trips = self.pick([0, 1, 2, 3, 5, 9, 31, 32, 33, 70, 300]).min(CELLS / parent.cells);
        let (mut clauses, header) = self.header(n, &levels, trips);

        let declarations = match self.rng.u8(..3) {
            0 => format!("word value{n}, row{n}[3];\n"),
            kind => {
                let scalar = if kind == 1 { format!("value{n}, ") } else { String::new() };
                clauses += &format!(" private({scalar}row{n})");
                String::new()
            }
        };
        let mut body = format!(
            "{declarations}int at{n} = at{p} * {trips} + i{n};\nword marks{n}[2] = {{0}};\n\
             value{n} = value{p} * 31 + i{n} + row{p}[i{n} % 3];\n{}\
             for (int k = 0; k < 3; k++) row{n}[k] = value{n} >> k;\n",
            self.effect(n)
        );
        if free < 3 || self.rng.u8(..4) == 0 {
            let cells = (parent.cells * trips).max(1);
            body += &self.children(Parent {
                number: n,
                cells,
                free,
                is_redundant: false,
                is_outermost: parent.is_outermost && levels.is_empty(),
                ..parent
            });
        }
        if parent.has_total && self.rng.bool() {
            body += &format!("total += value{n};\n{}", self.pick(["", "bins[three % 2] += 3;\n"]));
        }
        if parent.has_total
            && (self.spans == Span::EveryLoop || self.spans == Span::OutermostLoop && parent.is_outermost)
        {
            clauses += " reduction(+:total, bins)";
        }

        // Nothing that gangs compute together is ready before the region ends.
        let (mut before, mut after) = (String::new(), String::new());
        if !has_gang && self.rng.bool() {
            let [ty, operator, start, update] = self.pick(REDUCTIONS);
            clauses += &format!(" reduction({operator}:acc{n})");
            body += &(update.replace("ACC", &format!("acc{n}")).replace("VALUE", &format!("value{n}")) + ";\n");
            before = format!("{ty} acc{n} = {start};\n");
            let bits = if ty == "word" { "ACC" } else { "(long)(__real__ ACC * 4 + __imag__ ACC)" };
            after = format!("out[{}][at{p}] += {};\n", 2 * n - 1, bits.replace("ACC", &format!("acc{n}")));
        }
        if !has_gang && self.rng.bool() {
            body += &format!("if (i{n} < 2) marks{p}[i{n}] += value{n};\n");
            after += &format!("out[{}][at{p}] += marks{p}[0] ^ marks{p}[1];\n", 2 * n - 1);
        }
        format!("{before}#pragma acc loop {clauses}\n{header}{body}}}\n{after}")
    }

    /// The clauses that say how the loop is shared, and its head, which sets `i` with its number.
    fn header(&mut self, n: usize, levels: &[usize], trips: usize) -> (String, String) {
        let gang = self.pick(["gang", "gang", "gang(static:*)", "gang(static:2)"]);
        let words: Vec<_> = levels.iter().map(|&level| if level == 0 { gang } else { LEVELS[level] }).collect();
        let clauses = if words.is_empty() { "seq".to_owned() } else { words.join(" ") };
        if trips.is_multiple_of(3) && !levels.is_empty() {
            let head = format!(
                "for (int y = 0; y < {}; y++)\nfor (int x = 0; x < three; x++) {{\nint i{n} = 3 * y + x;\n",
                trips / 3
            );
            return (clauses + self.pick([" collapse(2)", " tile(2, 4)"]), head);
        }
        let head = match self.rng.bool() {
            true => format!("for (int i{n} = 0; i{n} < {trips}; i{n}++) {{\n"),
            false => format!("for (int i{n} = {trips} + three - 4; i{n} >= 0; i{n}--) {{\n"),
        };
        (clauses, head)
    }

    /// What an iteration does before the loops within it.
    fn effect(&mut self, n: usize) -> String {
        let cell = format!("out[{}][at{n}]", 2 * n - 2);
        match self.rng.u8(..4) {
            0 => {
                format!("word old{n};\n#pragma acc atomic capture\nold{n} = {cell} += value{n};\nvalue{n} += old{n};\n")
            }
            1 => format!("if (value{n} % 7 == 2) continue;\n{cell} += value{n};\n"),
            2 => format!("value{n} += {cell}++;\n"),
            _ => format!("{cell} += value{n};\n"),
        }
    }

    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.rng.usize(..N)]
    }
}
