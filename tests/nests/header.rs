//! Random loop headers in canonical form. Each one ends without overflow when it runs sequentially.

use fastrand::Rng;

#[derive(Clone, Copy)]
struct Integer {
    name: &'static str,
    bits: u32,
    signed: bool,
}

const INTEGERS: [Integer; 8] = [
    Integer { name: "signed char", bits: 8, signed: true },
    Integer { name: "unsigned char", bits: 8, signed: false },
    Integer { name: "short", bits: 16, signed: true },
    Integer { name: "unsigned short", bits: 16, signed: false },
    Integer { name: "int", bits: 32, signed: true },
    Integer { name: "unsigned", bits: 32, signed: false },
    Integer { name: "long", bits: 64, signed: true },
    Integer { name: "unsigned long", bits: 64, signed: false },
];
const INT: Integer = INTEGERS[4];
const LONG: Integer = INTEGERS[6];

impl Integer {
    fn range(self) -> (i128, i128) {
        if self.signed { (-(1 << (self.bits - 1)), (1 << (self.bits - 1)) - 1) } else { (0, (1 << self.bits) - 1) }
    }

    fn holds(self, value: i128) -> bool {
        (self.range().0..=self.range().1).contains(&value)
    }

    /// The type in which C compares the two.
    fn common(self, other: Integer) -> Integer {
        let [left, right] = [self, other].map(|ty| if ty.bits < 32 { INT } else { ty });
        if (left.bits, !left.signed) >= (right.bits, !right.signed) { left } else { right }
    }
}

pub(crate) struct Header {
    pub counter: String,
    /// The counter's type.
    pub ty: &'static str,
    /// Variables for the parts of the header that are known only at run time.
    pub declarations: String,
    /// What stands between the parentheses.
    pub text: String,
    /// The counter as a number.
    pub number: String,
}

/// Which headers a nest can have.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub pointers: bool,
    pub constant: bool,
    pub most_trips: u32,
}

impl Header {
    fn new(depth: usize, ty: &'static str) -> Header {
        let counter = format!("i{depth}");
        Header { number: counter.clone(), counter, ty, declarations: String::new(), text: String::new() }
    }

    pub(crate) fn rectangular(rng: &mut Rng, depth: usize, limits: Limits) -> Header {
        let trips = if rng.u8(..12) == 0 { 0 } else { rng.u32(1..=limits.most_trips) };
        if limits.pointers && !limits.constant && rng.u8(..8) == 0 {
            Header::over_pointer(rng, depth, trips)
        } else {
            Header::over_integer(rng, depth, trips.into(), limits.constant)
        }
    }

    fn over_integer(rng: &mut Rng, depth: usize, trips: i128, constant: bool) -> Header {
        let ty = INTEGERS[rng.usize(..8)];
        let mut header = Header::new(depth, ty.name);
        let (least, most) = ty.range();
        let widest = ((most - least) / trips.max(1)).min(i64::MAX.into());
        let magnitude = [1, 1, 1, rng.i128(2..8), rng.i128(1..=widest), widest][rng.usize(..6)].min(widest);
        let span = trips * magnitude;
        let near_zero = (-span / 2 + rng.i128(-3..4)).clamp(least, most - span);
        let low = [least, most - span, near_zero, rng.i128(least..=most - span)][rng.usize(..4)];
        let direction = if rng.bool() { 1 } else { -1 };
        let start = if direction > 0 { low } else { low + span };
        let end = start + direction * span;

        // The bound may be anywhere between the last value and the one after it.
        let slack = rng.i128(0..magnitude.min(1000));
        let (test, bound) = match rng.u8(..5) {
            0 if magnitude == 1 => ("!=", end),
            0..=2 => (if direction > 0 { "<" } else { ">" }, end - direction * slack),
            _ => (if direction > 0 { "<=" } else { ">=" }, end - direction * (slack + 1)),
        };
        let suits =
            |other: &Integer| other.holds(bound) && [start, end, bound].iter().all(|&it| ty.common(*other).holds(it));
        let candidates: Vec<_> = INTEGERS.into_iter().filter(suits).collect();
        let Some(&bound_type) = rng.choice(&candidates) else {
            return Header::over_integer(rng, depth, trips, constant);
        };

        let start = header.operand(rng, "start", ty, start, constant);
        let bound = header.operand(rng, "bound", bound_type, bound, constant);
        let increment = header.increment(rng, direction * magnitude, constant);
        header.finish(rng, &start, test, &bound, &increment)
    }

    fn over_pointer(rng: &mut Rng, depth: usize, trips: u32) -> Header {
        let mut header = Header::new(depth, "struct Cell *");
        header.number = format!("({} - cells)", header.counter);
        let step = rng.i128(1..4) * if rng.bool() { 1 } else { -1 };
        let start = 500 + rng.i128(0..20);
        let end = start + step * i128::from(trips);
        let (test, bound) = match (rng.u8(..3), step > 0) {
            (0, _) if step.abs() == 1 => ("!=", end),
            (0 | 1, up) => (if up { "<" } else { ">" }, end),
            (_, up) => (if up { "<=" } else { ">=" }, end - step),
        };
        let increment = header.increment(rng, step, false);
        header.finish(rng, &format!("cells + {start}"), test, &format!("cells + {bound}"), &increment)
    }

    /// A small loop over an `int`, whose start and bound may be multiples of an outer counter.
    pub(crate) fn dependent(rng: &mut Rng, depth: usize) -> Header {
        let mut header = Header::new(depth, "int");
        let direction = if rng.bool() { 1 } else { -1 };
        let outer = rng.usize(..depth.max(1));
        let [start, bound] = [("start", rng.i128(-4..3)), ("bound", rng.i128(-1..8))].map(|(role, offset)| {
            let offset = header.operand(rng, role, INT, direction * offset, false);
            match rng.u8(..if depth == 0 { 1 } else { 4 }) {
                0 => offset,
                1 => format!("i{outer} + {offset}"),
                2 => format!("{offset} - i{outer}"),
                _ => format!("2 * i{outer} + {offset}"),
            }
        });
        let test = [["<", "<="], [">", ">="]][usize::from(direction < 0)][rng.usize(..2)];
        let step = direction * rng.i128(1..4);
        let increment = header.increment(rng, step, false);
        header.finish(rng, &start, test, &bound, &increment)
    }

    /// A constant of the type, or a variable that the compiler cannot see through.
    fn operand(&mut self, rng: &mut Rng, role: &str, ty: Integer, value: i128, constant: bool) -> String {
        let literal = format!("({}){}ul", ty.name, value as u64);
        if constant || rng.u8(..3) == 0 {
            return literal;
        }
        let name = format!("{role}_{}", self.counter);
        self.declarations += &format!("  {} {name} = ({})hide({literal});\n", ty.name, ty.name);
        name
    }

    fn increment(&mut self, rng: &mut Rng, step: i128, constant: bool) -> String {
        let i = self.counter.clone();
        if step.abs() == 1 && rng.bool() {
            let operator = if step > 0 { "++" } else { "--" };
            return if rng.bool() { format!("{i}{operator}") } else { format!("{operator}{i}") };
        }
        let subtracts = rng.bool();
        let amount = if subtracts { -step } else { step };
        let ty = if INT.holds(amount) && rng.bool() { INT } else { LONG };
        let amount = self.operand(rng, "step", ty, amount, constant);
        match (subtracts, rng.u8(..3)) {
            (true, 0) => format!("{i} = {i} - {amount}"),
            (true, _) => format!("{i} -= {amount}"),
            (false, 0) => format!("{i} = {i} + {amount}"),
            (false, 1) => format!("{i} = {amount} + {i}"),
            (false, _) => format!("{i} += {amount}"),
        }
    }

    fn finish(mut self, rng: &mut Rng, start: &str, test: &str, bound: &str, increment: &str) -> Header {
        let i = &self.counter;
        let mirrored: String = test
            .chars()
            .map(|c| {
                if c == '<' {
                    '>'
                } else if c == '>' {
                    '<'
                } else {
                    c
                }
            })
            .collect();
        let test = if rng.u8(..4) == 0 { format!("{bound} {mirrored} {i}") } else { format!("{i} {test} {bound}") };
        self.text = format!("{i} = {start}; {test}; {increment}");
        self
    }
}
