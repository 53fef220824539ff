//! Decides the loops that may run in parallel only if their iterations are proved independent.
//!
//! ~~~text
//! before                                       after, without proof
//! gangs size(%n) {                             gangs size(1) workers(1) vector_length(1) {
//!   workshare team vector if_independent {       workshare {
//!     for %i < %count { BODY }                     for %i < %count { BODY }
//! } }                                          } }
//! ~~~
//!
//! Takes canonical loops, and leaves none with `if_independent`. Gangs that share no loop would each run all of it,
//! so a loop that loses its teams leaves its launch with one gang.

use gantry_ir::{Construct, Directive, Level, Module, Op, OpKind, Region, Type, Value, Workshare};

use crate::context::{Context, Message};

pub(crate) fn run(module: &mut Module, context: &mut Context) {
    for function in &mut module.functions {
        if has_loop(&function.body, |share| share.if_independent) {
            let mut pass = Decider { context, files: &module.files, one: function.values.constant(Type::I32, 1) };
            pass.region(&mut function.body);
        }
    }
}

struct Decider<'a, 'b> {
    context: &'a mut Context<'b>,
    files: &'a [String],
    one: Value,
}

impl Decider<'_, '_> {
    /// Says whether a loop in the region has lost its teams.
    fn region(&mut self, region: &mut Region) -> bool {
        region.ops.iter_mut().fold(false, |lost, op| self.op(op) | lost)
    }

    fn op(&mut self, op: &mut Op) -> bool {
        let mut lost_teams = false;
        if let OpKind::Directive(directive) = &mut op.kind
            && let Construct::Workshare(share) = &mut directive.construct
            && std::mem::take(&mut share.if_independent)
            && !share.levels.is_empty()
        {
            lost_teams = std::mem::take(&mut share.levels).contains(&Level::Team);
            share.team_chunk = None;
            let text = "loop runs in order: its iterations are neither proved nor asserted to be `independent`";
            self.context.remarks.push(Message::new("independence", text, op.span, self.files));
        }
        for region in op.regions_mut() {
            lost_teams |= self.region(region);
        }
        let OpKind::Directive(directive) = &mut op.kind else { return lost_teams };
        let Directive { construct: Construct::Gangs(gangs), body, .. } = &mut **directive else { return lost_teams };
        if lost_teams {
            gangs.size = self.one;
            // A routine may have loops of its own.
            let calls = body.contains(&mut |op| matches!(op.kind, OpKind::Call { .. }));
            if !calls && !has_loop(body, |share| !share.levels.is_empty()) {
                (gangs.workers, gangs.vector_length) = (self.one, self.one);
            }
        }
        false
    }
}

fn has_loop(region: &Region, test: impl Fn(&Workshare) -> bool) -> bool {
    region.contains(&mut |op| {
        matches!(&op.kind, OpKind::Directive(it) if matches!(&it.construct, Construct::Workshare(share) if test(share)))
    })
}
