//! Decides whether linear equations and inequalities have a solution in integers.
//!
//! An equation with a coefficient of 1 is solved for that unknown. The inequalities then lose one unknown at a time,
//! by Fourier and Motzkin's method: each of its lower bounds must be at most each of its upper bounds.
//!
//! ~~~text
//! i + 1 <= x,  x <= n - 1      becomes      i + 1 <= n - 1
//! ~~~
//!
//! That step is exact for integers if one of the two bounds has a coefficient of 1, as nearly all in loops do.
//! Otherwise, or if a number grows too large, the system is only relaxed: "no" is still certain, but "yes" is not.

use super::polynomial::greatest_common_divisor;

/// One more than the most unknowns.
pub(super) const WIDTH: usize = 24;
const MOST_ROWS: usize = 200;

/// A constant, and then the coefficient of each unknown.
pub(super) type Row = [i64; WIDTH];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    No,
    Maybe,
    Yes,
}

#[derive(Clone, Default)]
pub(super) struct System {
    /// Each is at least zero.
    rows: Vec<Row>,
    /// Expressions that are kept up to date as equations are solved.
    pub watched: Vec<Row>,
    is_relaxed: bool,
    is_contradictory: bool,
}

impl System {
    /// Stands for a constraint that cannot be written as a row.
    pub(super) fn relax(&mut self) {
        self.is_relaxed = true;
    }

    /// Requires `row >= 0`.
    pub(super) fn require(&mut self, mut row: Row) {
        match divisor_of(&row) {
            0 => return self.is_contradictory |= row[0] < 0,
            1 => {}
            // Rounding the constant down loses no integer solution.
            divisor => row.iter_mut().for_each(|number| *number = number.div_euclid(divisor)),
        }
        match self.rows.iter_mut().find(|known| known[1..] == row[1..]) {
            Some(known) => known[0] = known[0].min(row[0]),
            None => self.rows.push(row),
        }
    }

    /// Requires each of the rows to be zero.
    pub(super) fn equate(&mut self, mut equations: Vec<Row>) {
        while let Some(mut equation) = equations.pop() {
            let divisor = divisor_of(&equation);
            if divisor == 0 || equation[0] % divisor != 0 {
                self.is_contradictory |= equation[0] != 0;
                continue;
            }
            if divisor > 1 {
                equation.iter_mut().for_each(|number| *number /= divisor);
            }
            let Some(unknown) = (1..WIDTH).find(|&unknown| equation[unknown].abs() == 1) else {
                // Inequalities cannot follow the substitutions that are still to come.
                if equations.iter().any(|later| later[1..].iter().any(|number| number.abs() == 1)) {
                    equations.insert(0, equation);
                } else {
                    equations.push(equation);
                    return self.bracket(equations);
                }
                continue;
            };
            let solved = |rows: &[Row]| -> Option<Vec<Row>> {
                rows.iter().map(|row| combine(row, 1, &equation, -row[unknown] * equation[unknown])).collect()
            };
            match (solved(&self.rows), solved(&self.watched), solved(&equations)) {
                (Some(rows), Some(watched), Some(rest)) => {
                    (self.watched, equations) = (watched, rest);
                    self.rows.clear();
                    rows.into_iter().for_each(|row| self.require(row));
                }
                _ => self.relax(),
            }
        }
    }

    /// Requires each equation as two inequalities.
    fn bracket(&mut self, equations: Vec<Row>) {
        for equation in equations {
            self.require(equation);
            self.require(equation.map(|number| -number));
        }
    }

    pub(super) fn solve(&self) -> Answer {
        let mut system = System { rows: self.rows.clone(), watched: Vec::new(), ..*self };
        while !system.is_contradictory {
            match system.easiest_unknown() {
                Some(_) if system.rows.len() > MOST_ROWS => return Answer::Maybe,
                Some(unknown) => system.eliminate(unknown),
                None => return if system.is_relaxed { Answer::Maybe } else { Answer::Yes },
            }
        }
        Answer::No
    }

    /// One that can be eliminated exactly if there is any, and with the fewest new rows.
    fn easiest_unknown(&self) -> Option<usize> {
        let (mut counts, mut steep) = ([[0_u32; 2]; WIDTH], [[false; 2]; WIDTH]);
        for row in &self.rows {
            for unknown in (1..WIDTH).filter(|&unknown| row[unknown] != 0) {
                let side = usize::from(row[unknown] < 0);
                counts[unknown][side] += 1;
                steep[unknown][side] |= row[unknown].abs() > 1;
            }
        }
        let used = (1..WIDTH).filter(|&unknown| counts[unknown] != [0, 0]);
        used.min_by_key(|&unknown| (steep[unknown] == [true; 2], counts[unknown][0] * counts[unknown][1]))
    }

    fn eliminate(&mut self, unknown: usize) {
        let bounds: Vec<Row> = self.rows.extract_if(.., |row| row[unknown] != 0).collect();
        for lower in bounds.iter().filter(|row| row[unknown] > 0) {
            for upper in bounds.iter().filter(|row| row[unknown] < 0) {
                self.is_relaxed |= lower[unknown] > 1 && upper[unknown] < -1;
                match combine(lower, -upper[unknown], upper, lower[unknown]) {
                    Some(row) => self.require(row),
                    None => self.relax(),
                }
            }
        }
    }
}

/// The greatest common divisor of the coefficients.
fn divisor_of(row: &Row) -> i64 {
    if row[1..].iter().any(|number| number.abs() == 1) {
        return 1;
    }
    let coefficients = row[1..].iter().filter(|&&number| number != 0);
    coefficients.fold(0, |divisor, &number| greatest_common_divisor(divisor, number.into())) as i64
}

/// A weighted sum of two rows, unless a number in it would be too large to negate or to step by one.
fn combine(first: &Row, first_weight: i64, second: &Row, second_weight: i64) -> Option<Row> {
    let mut sum = *first;
    if (first_weight, second_weight) != (1, 0) {
        for (number, other) in sum.iter_mut().zip(second) {
            let product = number.checked_mul(first_weight)?.checked_add(other.checked_mul(second_weight)?)?;
            *number = (product.unsigned_abs() < 1 << 62).then_some(product)?;
        }
    }
    Some(sum)
}
