//! Lowers `switch`.
//!
//! The body is cut into sections, each starting at a run of `case` labels. A section that is reached through those
//! labels alone becomes an arm. Any other goes after the `Switch` op, and its arm is a jump.
//!
//! ~~~text
//! switch (x) {                 block ^break {
//! case 1: one(); break;          switch %x {
//! case 2: two();                   1: { call @one() }
//! case 3: three();                 2: { call @two(); jump ^case }
//! }                                3: { jump ^case }
//!                                }
//!                                jump ^break
//!                              ^case:
//!                                call @three()
//!                              }
//! ~~~

use gantry_frontend::ast::{Block, Callee, Case, ExprId, ExprKind, FunctionFlags, LabelId, StmtId, StmtKind};
use gantry_ir::{Arm, OpKind, Region, Type, Value};
use rustc_hash::FxHashMap;

use super::function::FunctionLowering;
use super::jumps::declared_array;

struct Section<'a> {
    /// The `case` and `default` labels that it starts with.
    labels: Vec<LabelId>,
    statements: &'a [StmtId],
    is_arm: bool,
    falls_through: bool,
}

/// The arms of a `Switch` op, as they are collected.
struct Arms {
    /// The values of each `case` label that has no arm yet.
    ranges: FxHashMap<LabelId, Vec<(u64, u64)>>,
    default: Option<LabelId>,
    arms: Vec<Arm>,
    otherwise: Region,
}

impl Arms {
    fn add(&mut self, labels: &[LabelId], body: Region) {
        let cases: Vec<_> = labels.iter().filter_map(|label| self.ranges.remove(label)).flatten().collect();
        if self.default.take_if(|default| labels.contains(default)).is_some() {
            self.otherwise = body;
        } else if !cases.is_empty() {
            self.arms.push(Arm { cases, body });
        }
    }
}

impl FunctionLowering<'_, '_> {
    pub(super) fn switch(&mut self, id: StmtId, value: ExprId, body: StmtId, cases: &[Case], default: Option<LabelId>) {
        let exit = self.open_exit("break");
        let signed = self.is_signed(self.unit[value].ty);
        let value = self.scalar(value);
        let ranges = cases.iter().map(|case| (case.label, ranges(case, signed, self.b.ty(value)))).collect();
        let arms = Arms { ranges, default, arms: Vec::new(), otherwise: Region::default() };

        let outer = self.control.break_to.replace(exit);
        let block = match &self.unit[body].kind {
            StmtKind::Block(block) => block,
            _ => &Block { variables: Vec::new(), statements: vec![body] },
        };
        self.scope(block, |this| this.switch_body(value, &block.statements, cases, arms));
        let exit = std::mem::replace(&mut self.control.break_to, outer).expect("the body leaves the exit in place");
        self.close_exit(exit, self.jumps.is_entered(id));
    }

    fn switch_body(&mut self, value: Value, statements: &[StmtId], cases: &[Case], mut arms: Arms) {
        let sections = self.sections(statements, &arms);
        for (index, section) in sections.iter().enumerate() {
            if section.labels.is_empty() {
                continue;
            }
            let body = match section.is_arm {
                true => self.region(|this| this.arm(section, sections.get(index + 1))),
                false => self.region(|this| this.goto(section.labels[0])),
            };
            arms.add(&section.labels, body);
        }
        // The labels that are left are nested in other statements.
        for label in cases.iter().map(|case| case.label).chain(arms.default) {
            if arms.ranges.contains_key(&label) || arms.default == Some(label) {
                let body = self.region(|this| this.goto(label));
                arms.add(&[label], body);
            }
        }
        self.b.effect(OpKind::switch(value, arms.arms, arms.otherwise));

        let mut falls_in = false;
        for section in &sections {
            if !section.is_arm {
                if !falls_in {
                    self.break_out();
                }
                if let Some(&first) = section.labels.first() {
                    let label = self.label(first);
                    self.b.effect(OpKind::Label(label));
                }
                self.statements(section.statements);
            }
            falls_in = !section.is_arm && section.falls_through;
        }
    }

    fn arm(&mut self, section: &Section, next: Option<&Section>) {
        // An arm that runs off its end leaves the switch, so its last `break` needs no jump.
        match section.statements.split_last() {
            Some((&last, rest)) if matches!(self.unit[last].kind, StmtKind::Break) => self.statements(rest),
            _ => self.statements(section.statements),
        }
        if let Some(next) = next
            && section.falls_through
            && !self.b.has_left()
        {
            self.goto(next.labels[0]);
        }
    }

    fn break_out(&mut self) {
        let mut exit = self.control.break_to.expect("a switch has an exit");
        self.take_exit(&mut exit);
        self.control.break_to = Some(exit);
    }

    fn sections<'s>(&self, mut statements: &'s [StmtId], arms: &Arms) -> Vec<Section<'s>> {
        let case_label = |&statement: &StmtId| match self.unit[statement].kind {
            StmtKind::Label(label) if arms.ranges.contains_key(&label) || arms.default == Some(label) => Some(label),
            _ => None,
        };
        let mut sections = Vec::new();
        let mut falls_in = false;
        while !statements.is_empty() {
            let labels: Vec<LabelId> = statements.iter().map_while(case_label).collect();
            let rest = &statements[labels.len()..];
            let length = rest.iter().position(|statement| case_label(statement).is_some()).unwrap_or(rest.len());
            let (own, later) = rest.split_at(length);
            let entered = self.jumps.are_entered(own);
            // A variable-length array here lasts to the end of the whole body.
            let has_array = own.iter().any(|&statement| declared_array(self.unit, statement).is_some());
            let is_arm = !falls_in && !entered && !has_array;
            // Statements before the first label never run, unless they are jumped into.
            let runs = entered || !labels.is_empty();
            falls_in = runs && own.last().is_none_or(|&last| self.may_complete(last));
            sections.push(Section { labels, statements: own, is_arm, falls_through: falls_in });
            statements = later;
        }
        sections
    }

    /// False only if control plainly never runs off the end of the statement.
    fn may_complete(&self, mut id: StmtId) -> bool {
        loop {
            id = match self.unit[id].kind {
                StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => return false,
                StmtKind::Goto(_) | StmtKind::ComputedGoto(_) => return false,
                StmtKind::Expression(value) => return !self.never_returns(value),
                StmtKind::Block(Block { ref statements, .. }) if let Some(&last) = statements.last() => last,
                StmtKind::If { then, otherwise: Some(otherwise), .. } if !self.may_complete(then) => otherwise,
                _ => return true,
            };
        }
    }

    fn never_returns(&self, id: ExprId) -> bool {
        matches!(self.unit[id].kind, ExprKind::Call { callee: Callee::Direct(function), .. }
            if self.unit[function].flags.contains(FunctionFlags::NORETURN))
    }
}

/// The values of a case, taken as unsigned. A signed range that includes both -1 and 0 falls into two.
fn ranges(case: &Case, signed: bool, ty: Type) -> Vec<(u64, u64)> {
    let is_empty = if signed { case.low as i64 > case.high as i64 } else { case.low > case.high };
    match (ty.zero_extend(case.low), ty.zero_extend(case.high)) {
        _ if is_empty => Vec::new(),
        (low, high) if low > high => vec![(0, high), (low, ty.zero_extend(u64::MAX))],
        range => vec![range],
    }
}
