//! Gives the threads of a block their parts, and removes every `parallel` op.
//!
//! All threads of a kernel start at once, while OpenMP starts with one and forks. There are two ways round that.
//!
//! - In **SPMD mode** every thread runs the whole kernel. That is legal when the serial code has no effect, so
//!   that repeating it does no harm. It costs nothing, and the combined constructs get it.
//! - In **generic mode** thread 0 runs the serial code, and the others wait for it to hand out regions (`workers`).
//!   The serial code's variables move to memory that they can reach (`storage`).
//!
//! A function may be called from serial code, from a parallel region or from a nested one. If it needs to
//! know which, it gets its [`Team`] as two more parameters.

mod calls;
mod lower;
mod storage;
mod team;
mod workers;

use gantry_ir::{
    Attribute, Builder, Extension, Function, Level, Module, Op, OpKind, Passing, Region, Symbols, Type, Values,
};

use self::calls::Calls;
use self::lower::{Fork, Lowering};
pub(super) use self::storage::Budget;
pub(super) use self::team::Query;
use self::team::Team;
use self::workers::Outlined;
use super::{Definitions, is_parallel, parallel_size, walk_serial};
use crate::context::Context;

pub(crate) fn run(module: &mut Module, _: &mut Context) {
    let calls = Calls::new(module);
    let mut pass = Pass {
        calls: &calls,
        definitions: Definitions { symbols: &mut module.symbols, globals: &mut module.globals, files: &module.files },
        outlined: Vec::new(),
    };
    // A kernel's workers must know every region that its callees may hand them, so kernels come last.
    let (kernels, callees): (Vec<_>, Vec<_>) = module.functions.iter_mut().partition(|it| it.has(Attribute::Kernel));
    let mut budget = Budget::for_callees();
    callees.into_iter().for_each(|function| pass.callee(function, &mut budget));
    kernels.into_iter().for_each(|kernel| pass.kernel(kernel));
    module
        .functions
        .extend(pass.outlined.into_iter().flat_map(|region| [region.function].into_iter().chain(region.starter)));
}

struct Pass<'a> {
    calls: &'a Calls,
    definitions: Definitions<'a>,
    /// The regions that workers run. A region's number is its place here.
    outlined: Vec<Outlined>,
}

impl Pass<'_> {
    fn callee(&mut self, function: &mut Function, budget: &mut Budget) {
        if !self.calls.needs_team(function.symbol) {
            return;
        }
        let values = &mut function.values;
        let team = Team { level: values.named(Type::I32, "level"), size: values.named(Type::I32, "team_size") };
        if self.calls.forks(function.symbol) {
            storage::share_frame(function, team, &mut self.definitions);
        }
        function.body.parameters.extend([team.level, team.size]);
        function.signature.parameters.extend([const { Passing::Scalar(Type::I32, Extension::None) }; 2]);
        Lowering::function(self, function, team, Fork::Workers, budget);
    }

    fn kernel(&mut self, kernel: &mut Function) {
        let (team, mut budget) = (Team::serial(&mut Builder::new(&mut kernel.values)), Budget::for_kernel());
        if is_repeatable(&kernel.body, &kernel.values, self.definitions.symbols) {
            let fork = Fork::Spmd { needs_barriers: needs_barriers(&kernel.body) };
            return Lowering::function(self, kernel, team, fork, &mut budget);
        }
        let forks = self.calls.forks(kernel.symbol);
        if forks {
            storage::share_variables(kernel, &mut budget, &mut self.definitions);
            storage::share_frame(kernel, team, &mut self.definitions);
        }
        Lowering::function(self, kernel, team, Fork::Workers, &mut budget);
        let reached = self.calls.reached_from(kernel.symbol);
        let regions = self.outlined.iter().enumerate().filter(|(_, region)| forks && reached.contains(&region.owner));
        let is_open = self.calls.is_open(kernel.symbol);
        workers::employ(kernel, &regions.collect::<Vec<_>>(), is_open, &mut self.definitions);
    }
}

/// Whether every thread may run the serial code, and each region has all of them.
fn is_repeatable(body: &Region, values: &Values, symbols: &Symbols) -> bool {
    let mut repeatable = true;
    walk_serial(body, &mut |op| {
        repeatable &= match &op.kind {
            _ if let Some(size) = parallel_size(op, Level::Thread) => values.as_constant(size) == Some(0),
            OpKind::Load { access, .. } => !access.volatile,
            OpKind::Call { .. } => Query::called_by(op, values, symbols).is_some(),
            OpKind::Pure(_) | OpKind::Position(_) | OpKind::Size(_) => true,
            OpKind::If { .. } | OpKind::Switch { .. } | OpKind::Block { .. } | OpKind::Loop { .. } | OpKind::For(_) => {
                true
            }
            OpKind::Label(_) | OpKind::Jump { .. } | OpKind::Return(_) | OpKind::Trap => true,
            _ => false,
        }
    });
    repeatable
}

/// In SPMD mode, threads need not wait for one another around a region if nothing else touches memory.
fn needs_barriers(body: &Region) -> bool {
    let (mut regions, mut needs) = (0, false);
    walk_serial(body, &mut |op: &Op| {
        regions += usize::from(is_parallel(op));
        needs |= matches!(op.kind, OpKind::Load { .. } | OpKind::Loop { .. } | OpKind::For(_) | OpKind::Label(_));
    });
    needs || regions > 1
}
