//! Random stacks of directives: at most one that shares the loops, over any number of transformations.

use fastrand::Rng;

pub(crate) const MOST_LOOPS: usize = 4;

pub(crate) struct Stack {
    /// The name and clauses of the loop directive, without its data-sharing.
    pub sharing: Option<String>,
    /// Outermost first.
    pub transformations: Vec<String>,
    /// One more, on the innermost loop.
    pub innermost: Option<&'static str>,
    /// How many loops of the source the stack takes.
    pub depth: usize,
    pub is_ordered: bool,
    pub needs_constant_loop: bool,
}

const SHARING: [&str; 12] = [
    "parallel for",
    "parallel for",
    "parallel for",
    "parallel for simd",
    "simd",
    "parallel loop",
    "teams distribute",
    "teams distribute parallel for",
    "target teams distribute",
    "target parallel for",
    "target teams distribute parallel for",
    "target teams distribute parallel for simd",
];

impl Stack {
    pub(crate) fn random(rng: &mut Rng) -> Stack {
        loop {
            let stack = Stack::of_any_depth(rng);
            if (1..=MOST_LOOPS).contains(&stack.depth) {
                return stack;
            }
        }
    }

    fn of_any_depth(rng: &mut Rng) -> Stack {
        let count = [0, 0, 0, 1, 1, 2, 3][rng.usize(..7)];
        let mut stack = Stack {
            sharing: None,
            transformations: Vec::new(),
            innermost: None,
            depth: 0,
            is_ordered: false,
            needs_constant_loop: false,
        };
        if count == 0 || rng.u8(..4) > 0 {
            stack.add_sharing(rng, count == 0);
        }
        for remaining in (0..count).rev() {
            stack.add_transformation(rng, remaining == 0);
        }
        if stack.depth > 1 && !stack.is_ordered && rng.u8(..8) == 0 {
            stack.innermost = rng.choice(["reverse", "unroll partial(3)", "tile sizes(2)"]);
        }
        stack
    }

    fn add_sharing(&mut self, rng: &mut Rng, may_be_ordered: bool) {
        let name = SHARING[rng.usize(..SHARING.len())];
        self.depth = [1, 1, 2, 2, 3, 4, 5][rng.usize(..7)];
        let mut text = format!("{name} collapse({})", self.depth);
        let chunk =
            |rng: &mut Rng| if rng.bool() { format!(", {}", [1, 2, 5, 64][rng.usize(..4)]) } else { String::new() };
        if name.contains("for") && rng.u8(..4) > 0 {
            let kinds = ["static", "dynamic", "guided", "monotonic : dynamic", "runtime", "auto"];
            let kind = rng.usize(..kinds.len());
            text += &format!(" schedule({}{})", kinds[kind], if kind < 4 { chunk(rng) } else { String::new() });
        }
        if name.contains("distribute") && rng.bool() {
            text += &format!(" dist_schedule(static{})", chunk(rng));
        }
        if name.contains("teams") && rng.bool() {
            text += &format!(" num_teams({})", rng.u8(1..6));
        }
        if name.contains("parallel") && rng.bool() {
            text += &format!(" num_threads({})", if name.contains("target") { rng.u8(1..70) } else { rng.u8(1..6) });
        }
        self.is_ordered = may_be_ordered && name == "parallel for" && rng.u8(..4) == 0;
        self.sharing = Some(if self.is_ordered { text + " ordered" } else { text });
    }

    /// Adds one under the others, which together take `self.depth` of the loops that it leaves.
    fn add_transformation(&mut self, rng: &mut Rng, is_last: bool) {
        let taken = self.depth;
        let (text, needed) = match rng.u8(..8) {
            0 => ("reverse".to_owned(), taken.max(1)),
            1 => ("interchange".to_owned(), taken.max(2)),
            2 => ("interchange permutation(3, 1, 2)".to_owned(), taken.max(3)),
            3 if taken <= 1 => (format!("unroll partial({})", rng.u8(1..5)), 1),
            4 if taken == 0 && is_last => {
                self.needs_constant_loop = true;
                (["unroll full", "unroll"][rng.usize(..2)].to_owned(), 1)
            }
            _ => {
                let sizes: Vec<_> =
                    (0..rng.u8(1..4)).map(|_| [1, 2, 3, 4, 7, 100][rng.usize(..6)].to_string()).collect();
                (format!("tile sizes({})", sizes.join(", ")), sizes.len().max(taken.saturating_sub(sizes.len())))
            }
        };
        self.transformations.push(text);
        self.depth = needed;
    }

    pub(crate) fn is_transformed(&self) -> bool {
        !self.transformations.is_empty() || self.innermost.is_some()
    }

    /// Whether no transformation ties two loops together.
    pub(crate) fn reshapes_single_loops(&self) -> bool {
        self.transformations.iter().all(|text| text == "reverse" || text.starts_with("unroll partial"))
    }

    /// Whether the source's last iteration is still the last to run.
    pub(crate) fn keeps_last_iteration(&self) -> bool {
        !self.transformations.iter().any(|text| text == "reverse") && self.innermost != Some("reverse")
    }

    pub(crate) fn shares_with(&self, word: &str) -> bool {
        self.sharing.as_ref().is_some_and(|text| text.split(' ').any(|each| each == word))
    }
}
