//! Visiting the operands and regions of ops, whatever their kind.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::{Construct, Op, OpKind, Origin, Pure, Region, Section, Sharing, Standalone, Value, Values};

/// Each walk is written once, and expanded for shared and for mutable references.
macro_rules! walks {
    ($operands:ident, $regions:ident, $walk:ident, $uses:ident, $iter:ident $(, $mut:tt)?) => {
        impl Pure {
            pub fn $operands(&$($mut)? self, mut visit: impl FnMut(&$($mut)? Value)) {
                match self {
                    Pure::Unary(_, a) | Pure::Convert(_, a) | Pure::ExtractLane { vector: a, .. } => visit(a),
                    Pure::Widen { vector, .. } => visit(vector),
                    Pure::Binary(_, a, b)
                    | Pure::Compare(_, a, b)
                    | Pure::Narrow(_, a, b)
                    | Pure::Shuffle(_, a, b)
                    | Pure::Offset { base: a, bytes: b }
                    | Pure::InsertLane { vector: a, value: b, .. } => [a, b].into_iter().for_each(visit),
                    Pure::Fma(a, b, c)
                    | Pure::Select { condition: a, then: b, otherwise: c }
                    | Pure::Element { base: a, index: b, stride: c } => [a, b, c].into_iter().for_each(visit),
                }
            }
        }

        impl Op {
            /// Visits the op's own operands, and not those within its regions.
            pub fn $operands(&$($mut)? self, mut visit: impl FnMut(&$($mut)? Value)) {
                let mut maps = None;
                match &$($mut)? self.kind {
                    OpKind::Pure(pure) => pure.$operands(&mut visit),
                    OpKind::Variable { .. }
                    | OpKind::StackSave
                    | OpKind::FrameAddress
                    | OpKind::ReturnAddress
                    | OpKind::ThreadLocal { .. }
                    | OpKind::Fence { .. }
                    | OpKind::Block { .. }
                    | OpKind::Label(_)
                    | OpKind::Return(None)
                    | OpKind::Trap
                    | OpKind::Position(_)
                    | OpKind::Size(_)
                    | OpKind::Iteration => {}
                    OpKind::StackAllocate { size: a, .. }
                    | OpKind::StackRestore { mark: a }
                    | OpKind::Load { address: a, .. }
                    | OpKind::AtomicLoad { address: a, .. }
                    | OpKind::VaStart { list: a }
                    | OpKind::VaArg { list: a, .. }
                    | OpKind::If { condition: a, .. }
                    | OpKind::Switch { value: a, .. }
                    | OpKind::Return(Some(a)) => visit(a),
                    OpKind::Store { address: a, value: b, .. }
                    | OpKind::Zero { to: a, size: b, .. }
                    | OpKind::AtomicStore { address: a, value: b, .. }
                    | OpKind::AtomicUpdate { address: a, value: b, .. } => [a, b].into_iter().for_each(&mut visit),
                    OpKind::Copy { to: a, from: b, size: c, .. }
                    | OpKind::CompareExchange { address: a, expected: b, desired: c, .. } => {
                        [a, b, c].into_iter().for_each(&mut visit)
                    }
                    OpKind::Call { callee, arguments, .. } => {
                        std::iter::once(callee).chain(arguments).for_each(&mut visit)
                    }
                    OpKind::Loop { carried, .. } => carried.$iter().for_each(|each| visit(&$($mut)? each.initial)),
                    OpKind::For(counted) => {
                        visit(&$($mut)? counted.trip_count);
                        counted.carried.$iter().for_each(|each| visit(&$($mut)? each.initial));
                    }
                    OpKind::Jump { arguments, .. }
                    | OpKind::Restrict { pointers: arguments, .. }
                    | OpKind::Gpu { operands: arguments, .. } => {
                        arguments.$iter().for_each(&mut visit)
                    }
                    OpKind::SourceLoop(source) => visit(&$($mut)? source.counter),
                    OpKind::Directive(directive) => {
                        for private in &$($mut)? directive.privates {
                            visit(&$($mut)? private.object.address);
                            visit(&$($mut)? private.object.count);
                            if let Some(Section::OfArray(a) | Section::OfPointer(a)) = &$($mut)? private.section {
                                visit(a);
                            }
                            if let Some(allocation) = &$($mut)? private.allocation {
                                visit(&$($mut)? allocation.allocator);
                            }
                            if let Sharing::Linear { step } = &$($mut)? private.sharing {
                                visit(step);
                            }
                        }
                        match &$($mut)? directive.construct {
                            Construct::Parallel { size, thread_limit, .. } => {
                                [size, thread_limit].into_iter().for_each(&mut visit)
                            }
                            Construct::Gangs(crate::Gangs { size, workers, vector_length }) => {
                                [size, workers, vector_length].into_iter().for_each(&mut visit)
                            }
                            Construct::Workshare(share) => {
                                share.trip_count.$iter().for_each(&mut visit);
                                share.part.$iter().flatten().for_each(&mut visit);
                                visit(&$($mut)? share.chunk);
                                share.team_chunk.$iter().for_each(&mut visit);
                            }
                            Construct::Task(task) => {
                                let crate::Task { undeferred, is_final, priority, dependences, event, division, .. } = task;
                                [undeferred, is_final, priority].into_iter().for_each(&mut visit);
                                dependences.$iter().chain(event).for_each(&mut visit);
                                division.$iter().for_each(|(_, number)| visit(number));
                            }
                            Construct::Critical { lock } => visit(lock),
                            Construct::Target { device, queue, maps: list, .. } => {
                                [device, queue].into_iter().for_each(&mut visit);
                                maps = Some(list);
                            }
                            Construct::Scope | Construct::Transform(_) | Construct::Ordered | Construct::Scan(_) => {}
                            Construct::Taskgroup { originals } => originals.$iter().for_each(&mut visit),
                        }
                    }
                    OpKind::Standalone(standalone) => match &$($mut)? **standalone {
                        Standalone::Barrier | Standalone::Source => {}
                        Standalone::Taskwait | Standalone::Taskyield | Standalone::Leave => {}
                        Standalone::Cancel { activate, .. } => visit(activate),
                        Standalone::Reduce { partials, .. } => {
                            for partial in partials {
                                visit(&$($mut)? partial.object.address);
                                visit(&$($mut)? partial.object.count);
                            }
                        }
                        Standalone::Data { device, queue, maps: list, .. } => {
                            [device, queue].into_iter().for_each(&mut visit);
                            maps = Some(list);
                        }
                        Standalone::Append { list, maps: added } => {
                            visit(list);
                            maps = Some(added);
                        }
                        Standalone::Wait { device, queue, awaited } => {
                            [device, queue, awaited].into_iter().for_each(&mut visit)
                        }
                        Standalone::Sink { offsets } => offsets.$iter().for_each(&mut visit),
                    },
                }
                for crate::Map { base, begin, size, pointer, strides, .. } in maps.into_iter().flatten() {
                    [base, begin, size, pointer].into_iter().chain(strides.$iter().flatten()).for_each(&mut visit);
                }
            }

            /// The regions that the op owns.
            #[inline]
            pub fn $regions(&$($mut)? self) -> SmallVec<[&$($mut)? Region; 2]> {
                match &$($mut)? self.kind {
                    OpKind::If { then, otherwise, .. } => smallvec![&$($mut)? **then, &$($mut)? **otherwise],
                    OpKind::Switch { arms, otherwise, .. } => {
                        arms.$iter().map(|arm| &$($mut)? arm.body).chain([&$($mut)? **otherwise]).collect()
                    }
                    OpKind::Block { body, .. } | OpKind::Loop { body, .. } => smallvec![&$($mut)? **body],
                    OpKind::For(counted) => smallvec![&$($mut)? counted.body],
                    OpKind::SourceLoop(source) => smallvec![&$($mut)? source.header, &$($mut)? source.body],
                    OpKind::Directive(directive) => {
                        let mut regions = SmallVec::new();
                        for private in &$($mut)? directive.privates {
                            if let Sharing::Reduction(reduction) = &$($mut)? private.sharing {
                                regions.extend([&$($mut)? reduction.initializer, &$($mut)? reduction.combiner]);
                            }
                        }
                        regions.push(&$($mut)? directive.body);
                        regions
                    }
                    OpKind::Standalone(standalone) => match &$($mut)? **standalone {
                        Standalone::Reduce { partials, .. } => {
                            partials.$iter().map(|partial| &$($mut)? partial.combiner).collect()
                        }
                        _ => SmallVec::new(),
                    },
                    _ => SmallVec::new(),
                }
            }

            /// Visits every use of a value by this op or within it.
            pub fn $uses(&$($mut)? self, visit: &mut impl FnMut(&$($mut)? Value)) {
                self.$operands(&mut *visit);
                for region in self.$regions() {
                    region.$uses(visit);
                }
            }
        }

        impl Region {
            /// Visits every op, however deep, in the order of the text.
            pub fn $walk(&$($mut)? self, visit: &mut impl FnMut(&$($mut)? Op)) {
                for op in &$($mut)? self.ops {
                    visit(op);
                    for region in op.$regions() {
                        region.$walk(visit);
                    }
                }
            }

            /// Visits every use of a value, however deep, yields included.
            pub fn $uses(&$($mut)? self, visit: &mut impl FnMut(&$($mut)? Value)) {
                for op in &$($mut)? self.ops {
                    op.$uses(visit);
                }
                self.yields.$iter().for_each(visit);
            }
        }
    };
}

walks!(operands, regions, walk, uses, iter);
walks!(operands_mut, regions_mut, walk_mut, uses_mut, iter_mut, mut);

impl Region {
    /// Whether any op, however deep, passes the test.
    pub fn contains(&self, test: &mut impl FnMut(&Op) -> bool) -> bool {
        self.ops.iter().any(|op| test(op) || op.regions().into_iter().any(|region| region.contains(test)))
    }

    /// Replaces every use of a key by its value.
    pub fn substitute(&mut self, substitution: &FxHashMap<Value, Value>) {
        self.uses_mut(&mut |value| *value = substitution.get(value).copied().unwrap_or(*value));
    }

    /// The values that the region uses and that are defined outside it, in order of first use.
    pub fn captures(&self, values: &Values) -> Vec<Value> {
        let mut known: FxHashSet<Value> = self.parameters.iter().copied().collect();
        self.walk(&mut |op| {
            known.extend(&op.results);
            known.extend(op.regions().into_iter().flat_map(|region| &region.parameters));
        });
        let mut captures = Vec::new();
        self.uses(&mut |&value| {
            if values.origin(value) == Origin::Defined && known.insert(value) {
                captures.push(value);
            }
        });
        captures
    }
}
