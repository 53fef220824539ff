//! Writes a C program that runs each nest twice, with its directives and without, and compares the two.
//!
//! Each iteration hashes its counters. The sum of the hashes shows an iteration that is missed or repeated.

use fastrand::Rng;

use crate::directives::Stack;
use crate::header::{Header, Limits};

const PRELUDE: &str = r#"#include <stdio.h>
#include <string.h>
typedef unsigned long Word;
struct Cell { char bytes[12]; } cells[1000];
struct Result { Word visits, sum, order, last, chosen, ticket, counters[4]; };
static Word hide(Word value) { volatile Word hidden = value; return hidden; }
static Word mix(Word hash, Word value) { hash = (hash ^ value) * 0x9e3779b97f4a7c15ul; return hash ^ hash >> 29; }
static int agrees(int number, void (*plain)(struct Result *), void (*directed)(struct Result *)) {
  struct Result want = {0}, got = {0};
  plain(&want);
  directed(&got);
  if (memcmp(&want, &got, sizeof want) == 0) return 1;
  printf("nest %d:", number);
  for (int k = 0; k < 10; k++) printf(" %lx/%lx", ((Word *)&want)[k], ((Word *)&got)[k]);
  printf("\n");
  return 0;
}
"#;

pub(crate) fn generate(rng: &mut Rng, nests: u64) -> String {
    let mut text = PRELUDE.to_owned();
    for number in 0..nests {
        let nest = Nest::random(rng);
        text += &nest.function(&format!("plain_{number}"), false);
        text += &nest.function(&format!("directed_{number}"), true);
    }
    text += "int main(void) {\n  int count = 0;\n";
    for number in 0..nests {
        text += &format!("  count += agrees({number}, plain_{number}, directed_{number});\n");
    }
    text + "  printf(\"%d nests agree\\n\", count);\n}\n"
}

struct Nest {
    stack: Stack,
    headers: Vec<Header>,
    /// There is code between the loops.
    is_imperfect: bool,
    is_linear: bool,
    is_conditional: bool,
    has_last: bool,
}

impl Nest {
    fn random(rng: &mut Rng) -> Nest {
        let stack = Stack::random(rng);
        let is_plain = !stack.is_transformed();
        let limits = Limits {
            pointers: !stack.shares_with("target"),
            constant: stack.needs_constant_loop,
            most_trips: [100, 20, 9, 6][stack.depth - 1],
        };
        let may_be_irregular = stack.reshapes_single_loops();
        let is_dependent = may_be_irregular && !stack.is_ordered && rng.u8(..3) == 0;
        let header =
            |depth| if is_dependent { Header::dependent(rng, depth) } else { Header::rectangular(rng, depth, limits) };
        let headers = (0..stack.depth).map(header).collect();
        let on_threads = is_plain && !stack.shares_with("distribute") && !stack.shares_with("loop");
        Nest {
            is_imperfect: may_be_irregular && !stack.is_ordered && rng.u8(..3) == 0,
            is_linear: on_threads && !is_dependent && rng.u8(..3) == 0,
            is_conditional: on_threads && rng.u8(..3) == 0,
            has_last: stack.keeps_last_iteration() && !stack.shares_with("loop") && rng.bool(),
            stack,
            headers,
        }
    }

    fn function(&self, name: &str, directed: bool) -> String {
        let pragma = |text: &str| if directed { format!("#pragma omp {text}\n") } else { String::new() };
        let mut text = format!("static void {name}(struct Result *result) {{\n");
        text += "  Word visits = 0, sum = 0, order = 0, last = 0, chosen = 0, ticket = 5;\n  double real = 0;\n";
        for Header { counter, ty, declarations, .. } in &self.headers {
            let initial = if ty.ends_with('*') { "cells" } else { "77" };
            text += &format!("  {ty} {counter} = {initial};\n{declarations}");
        }

        text.extend(self.stack.sharing.iter().map(|sharing| pragma(&format!("{sharing} {}", self.data_sharing()))));
        text.extend(self.stack.transformations.iter().map(|transformation| pragma(transformation)));
        let mut hash = "1".to_owned();
        for (depth, header) in self.headers.iter().enumerate() {
            if depth + 1 == self.headers.len() {
                text.extend(self.stack.innermost.map(pragma));
            }
            text += &format!("  for ({}) {{\n", header.text);
            hash = format!("mix({hash}, {})", header.number);
            if self.is_imperfect {
                text += &format!("    Word hash_{depth} = {hash};\n");
                hash = format!("hash_{depth}");
            }
        }
        text += &format!("    Word hash = {hash};\n");
        let statements = [
            (self.is_linear, "    hash = mix(hash, ticket);\n    ticket += 3;\n".to_owned()),
            (true, "    visits++;\n    sum += hash;\n    real += hash % 64;\n".to_owned()),
            (self.has_last, "    last = hash;\n".to_owned()),
            (self.is_conditional, "    if (hash % 5 == 0) chosen = hash;\n".to_owned()),
            (self.stack.is_ordered, pragma("ordered") + "    order = mix(order, hash);\n"),
        ];
        text.extend(statements.into_iter().filter_map(|(wanted, statement)| wanted.then_some(statement)));
        text += &format!("  {}\n", "}".repeat(self.headers.len()));

        // With no iteration to come from, `last` is unspecified.
        let counters: Vec<_> = self.headers.iter().map(|header| header.number.as_str()).collect();
        let fields =
            format!("visits, sum + (Word)real, order, visits ? last : 0, chosen, ticket, {{{}}}", counters.join(", "));
        text + &format!("  *result = (struct Result){{{fields}}};\n}}\n")
    }

    fn data_sharing(&self) -> String {
        let counters: Vec<_> = self.headers.iter().map(|header| header.counter.as_str()).collect();
        let clauses = [
            (true, format!("reduction(+ : visits, sum, real) lastprivate({})", counters.join(", "))),
            (self.has_last, " lastprivate(last)".to_owned()),
            (self.is_linear, " linear(ticket : 3)".to_owned()),
            (self.is_conditional, " lastprivate(conditional : chosen)".to_owned()),
        ];
        clauses.into_iter().filter_map(|(wanted, clause)| wanted.then_some(clause)).collect()
    }
}
