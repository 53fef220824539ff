//! Turns nested regions into labels and branches. What a region yields is copied into its owner's registers.

use gantry_ir::{Arm, Carried, For, Label, Op, OpKind, Region, Value};

use super::Emitter;
use crate::builder::{Class, Operand, Register, instruction};

/// Where a jump goes, and the values that receive its arguments.
#[derive(Clone)]
pub(super) struct Target {
    label: Operand,
    results: Vec<Value>,
}

/// An `if` that does nothing but jump.
pub(super) struct Branch<'a> {
    condition: Value,
    target: Label,
    arguments: &'a [Value],
}

impl Branch<'_> {
    pub(super) fn of(op: &Op) -> Option<Branch<'_>> {
        let OpKind::If { condition, then, otherwise } = &op.kind else { return None };
        let [Op { kind: OpKind::Jump { target, arguments }, .. }] = &then.ops[..] else { return None };
        let branch = Branch { condition: *condition, target: *target, arguments };
        (otherwise.ops.is_empty() && op.results.is_empty()).then_some(branch)
    }
}

impl Emitter<'_> {
    /// Nothing reads the target's results before the jump is taken, so they may be set either way.
    pub(super) fn branch(&mut self, Branch { condition, target, arguments }: Branch) {
        let (Target { label, results }, condition) = (self.target(target, &[]), self.in_register(condition));
        self.assign(&results, arguments);
        instruction!(self.ptx, "@{condition} bra", label);
    }

    pub(super) fn if_else(&mut self, results: &[Value], condition: Value, then: &Region, otherwise: &Region) {
        let condition = self.in_register(condition);
        let has_else = !otherwise.ops.is_empty() || !results.is_empty();
        let end = self.ptx.label("end_if");
        let second = if has_else { self.ptx.label("else") } else { end.clone() };
        instruction!(self.ptx, "@!{condition} bra", second);
        if has_else {
            self.arm(results, then, &end);
            self.ptx.place(&second);
        }
        self.yielding_region(results, if has_else { otherwise } else { then });
        self.ptx.place(&end);
    }

    pub(super) fn switch(&mut self, results: &[Value], value: Value, arms: &[Arm], otherwise: &Region) {
        let (value, end) = (self.in_register(value), self.ptx.label("end_switch"));
        let labels: Vec<_> = arms.iter().map(|_| self.ptx.label("case")).collect();
        for (arm, label) in arms.iter().zip(&labels) {
            for &(low, high) in &arm.cases {
                let matches = self.within(&value, low, high);
                instruction!(self.ptx, "@{matches} bra", label);
            }
        }
        self.arm(results, otherwise, &end);
        for (arm, label) in arms.iter().zip(&labels) {
            self.ptx.place(label);
            self.arm(results, &arm.body, &end);
        }
        self.ptx.place(&end);
    }

    fn within(&mut self, value: &Register, low: u64, high: u64) -> Register {
        let (class, bits, matches) = (value.class, value.class.bits(), self.temporary(Class::Predicate));
        if low == high {
            instruction!(self.ptx, "setp.eq.s{bits}", matches, value, Operand::Immediate(class, low));
        } else {
            let above = self.temporary(class);
            instruction!(self.ptx, "sub.s{bits}", above, value, Operand::Immediate(class, low));
            instruction!(self.ptx, "setp.le.u{bits}", matches, above, Operand::Immediate(class, high - low));
        }
        matches
    }

    pub(super) fn block(&mut self, results: &[Value], exit: Label, body: &Region) {
        let end = self.target(exit, results).label;
        self.yielding_region(results, body);
        self.ptx.place(&end);
    }

    pub(super) fn endless_loop(&mut self, results: &[Value], exit: Label, carried: &[Carried], body: &Region) {
        let (top, end) = (self.ptx.label("loop"), self.target(exit, results).label);
        self.start_carrying(&body.parameters, carried);
        self.ptx.place(&top);
        match body.ops.split_last().and_then(|(last, others)| Some((Branch::of(last)?, others))) {
            // With its test at the bottom, an iteration takes one branch.
            Some((test, others)) if test.target == exit && !body.parameters.contains(&test.condition) => {
                self.ops(others);
                let is_done = self.in_register(test.condition);
                self.assign(results, test.arguments);
                self.assign(&body.parameters, &body.yields);
                instruction!(self.ptx, "@!{is_done} bra", top);
            }
            _ => self.arm(&body.parameters, body, &top),
        }
        self.ptx.place(&end);
    }

    pub(super) fn counted_loop(&mut self, results: &[Value], counted: &For) {
        let (top, end, span) = (self.ptx.label("for"), self.ptx.label("end_for"), self.ptx.span);
        let (index, parameters) = (self.register(counted.index()), &counted.body.parameters[1..]);
        let (trip_count, more) = (self.operand(counted.trip_count), self.temporary(Class::Predicate));
        self.start_carrying(parameters, &counted.carried);
        self.copy(&index, 0);
        instruction!(self.ptx, "setp.lt.u64", more, index, trip_count);
        instruction!(self.ptx, "@!{more} bra", end);
        self.ptx.place(&top);
        self.yielding_region(parameters, &counted.body);
        self.ptx.span = span;
        instruction!(self.ptx, "add.s64", index, index, 1);
        instruction!(self.ptx, "setp.lt.u64", more, index, trip_count);
        instruction!(self.ptx, "@{more} bra", top);
        self.ptx.place(&end);
        self.assign(results, parameters);
    }

    pub(super) fn label(&mut self, label: Label) {
        let label = self.target(label, &[]).label;
        self.ptx.place(&label);
    }

    pub(super) fn jump(&mut self, target: Label, arguments: &[Value]) {
        let Target { label, results } = self.target(target, &[]);
        self.assign(&results, arguments);
        instruction!(self.ptx, "bra", label);
    }

    /// `results` counts only the first time. An exit is met at its owner, before any jump to it.
    fn target(&mut self, label: Label, results: &[Value]) -> Target {
        let name = self.values.label_name(label).unwrap_or("exit");
        let create = || Target { label: self.ptx.label(name), results: results.to_vec() };
        self.targets.entry(label).or_insert_with(create).clone()
    }

    fn start_carrying(&mut self, parameters: &[Value], carried: &[Carried]) {
        self.assign(parameters, &carried.iter().map(|each| each.initial).collect::<Vec<_>>());
    }

    /// A region that goes to `next` when it runs off its end.
    fn arm(&mut self, results: &[Value], region: &Region, next: &Operand) {
        self.yielding_region(results, region);
        if !region.leaves() {
            instruction!(self.ptx, "bra", next);
        }
    }

    fn yielding_region(&mut self, results: &[Value], region: &Region) {
        self.ops(&region.ops);
        self.assign(results, &region.yields);
    }

    /// Copies all at once: a loop may yield one of its parameters in the place of another.
    pub(super) fn assign(&mut self, destinations: &[Value], sources: &[Value]) {
        let mut copies = Vec::new();
        for (&destination, &source) in destinations.iter().zip(sources).filter(|(to, from)| to != from) {
            let (to, mut from) = (self.register(destination), self.operand(source));
            if destinations.contains(&source) {
                let saved = self.temporary(to.class);
                self.copy(&saved, from);
                from = saved.into();
            }
            copies.push((to, from));
        }
        copies.into_iter().for_each(|(to, from)| self.copy(&to, from));
    }
}
