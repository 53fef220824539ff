//! Warns where `-freproducible-reductions` cannot keep its promise, or takes another one away.

use gantry_ir::{Construct, Directive, Level, Module, OpKind, Schedule, Sharing, Standalone};

use super::applies_to;
use crate::context::{Context, Message};

const LOST_CHAIN: &str = "hands out whole blocks of a loop with a reduction, so threads get other iterations here than \
                          in the `nowait` loop before: if this loop uses that one's results, remove the `nowait`";

/// Runs before privatisation, while every reduction is still on its directive.
pub(in crate::passes) fn warn_of_exceptions(module: &Module, context: &mut Context) {
    for function in &module.functions {
        // Whether the latest static loop is cut into blocks, if no barrier has followed it.
        let mut unfinished = None;
        function.body.walk(&mut |op| {
            let mut warn = |text: &str| {
                let text = format!("-freproducible-reductions {text}");
                context.warnings.push(Message::new("irreproducible-reduction", text, op.span, &module.files));
            };
            match &op.kind {
                OpKind::Standalone(standalone) if matches!(**standalone, Standalone::Barrier) => unfinished = None,
                OpKind::Directive(directive) => {
                    uncovered(directive).into_iter().for_each(&mut warn);
                    if matches!(directive.construct, Construct::Parallel { .. }) {
                        unfinished = None;
                    } else if is_static_loop(directive) {
                        let in_blocks = directive.privates.iter().any(applies_to);
                        if unfinished.replace(in_blocks).is_some_and(|before| before != in_blocks) {
                            warn(LOST_CHAIN);
                        }
                    }
                }
                _ => {}
            }
        });
    }
}

/// OpenMP gives each thread the same iterations of two such loops, if they are equally long.
fn is_static_loop(directive: &Directive) -> bool {
    matches!(&directive.construct, Construct::Workshare(share)
        if share.levels == [Level::Thread] && matches!(share.schedule, Schedule::Static | Schedule::Auto))
}

fn uncovered(directive: &Directive) -> Option<&'static str> {
    let mut inexact = directive.privates.iter().filter_map(|private| match &private.sharing {
        Sharing::Reduction(reduction) if reduction.inexact => Some(reduction),
        _ => None,
    });
    inexact.find_map(|reduction| match &directive.construct {
        construct if reduction.task || matches!(construct, Construct::Taskgroup { .. }) => {
            Some("does not cover tasks, so this reduction's result still depends on which threads run them")
        }
        Construct::Workshare(share) if reduction.inscan && !share.levels.is_empty() => {
            Some("does not cover `scan`, so these results still depend on the number of threads")
        }
        Construct::Workshare(_) | Construct::Task(_) => None,
        _ => Some(
            "covers only a reduction over one whole loop, so this one's result still depends on the number of \
             threads: write it on one directive, such as `parallel for` or `teams distribute parallel for`",
        ),
    })
}
