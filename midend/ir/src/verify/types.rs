//! Checks the operand types of one op.

use super::{Checked, alignment, require};
use crate::{
    Arm, AtomicOp, BinaryOp, CompareOp, Construct, Conversion, Directive, Function, Level, Map, Module, Object, Op,
    OpKind, Pure, Scalar, Section, Sharing, Standalone, SymbolKind, Type, UnaryOp, Value, Values,
};

pub(super) fn check(module: &Module, function: &Function, op: &Op) -> Checked {
    let types = Types(&function.values);
    let result = || match op.results[..] {
        [result] => Ok(types.of(result)),
        _ => Err("the op must have one result".to_owned()),
    };
    match op.kind {
        OpKind::Pure(pure) => types.pure(pure, result()?),
        OpKind::Variable { align, .. } => alignment(align),
        OpKind::StackAllocate { size, align } => types.are(Type::I64, &[size]).and(alignment(align)),
        OpKind::StackRestore { mark: address } | OpKind::VaArg { list: address, .. } => {
            types.are(Type::PTR, &[address])
        }
        OpKind::ThreadLocal { symbol } => {
            require(module.symbols[symbol].kind == SymbolKind::ThreadLocal, "the symbol is not thread-local")
        }
        OpKind::Restrict { ref pointers, .. } => types.are(Type::PTR, pointers),
        OpKind::Load { address, access } => types.memory(address, result()?).and(alignment(access.align)),
        OpKind::Store { address, value, access } => types.memory(address, types.of(value)).and(alignment(access.align)),
        OpKind::Copy { to, from, size, align } => {
            types.are(Type::PTR, &[to, from]).and(types.are(Type::I64, &[size])).and(alignment(align))
        }
        OpKind::Zero { to, size, align } => {
            types.are(Type::PTR, &[to]).and(types.are(Type::I64, &[size])).and(alignment(align))
        }
        OpKind::AtomicLoad { address, .. } => types.atomic(address, result()?, |_| true),
        OpKind::AtomicStore { address, value, .. } => types.atomic(address, types.of(value), |_| true),
        OpKind::AtomicUpdate { op, address, value, .. } => types.atomic(address, types.of(value), |ty| match op {
            AtomicOp::Exchange => true,
            AtomicOp::FAdd => ty.is_float(),
            _ => ty.is_integer(),
        }),
        OpKind::CompareExchange { address, expected, desired, .. } => {
            types.atomic(address, types.of(expected), |ty| !ty.is_float())?;
            types.are(types.of(expected), &[desired])
        }
        OpKind::Call { callee, ref arguments, ref signature } => {
            types.are(Type::PTR, &[callee])?;
            let fixed = signature.fixed.unwrap_or(0) as usize;
            require(fixed <= signature.parameters.len(), "a call has too few arguments")?;
            let found = arguments.iter().map(|&value| types.of(value));
            require(found.eq(signature.argument_types()), "a call's arguments do not match its signature")
        }
        OpKind::VaStart { list } => {
            require(function.signature.fixed.is_some(), "`va_start` is in a function that is not variadic")?;
            types.are(Type::PTR, &[list])
        }
        OpKind::Gpu { primitive, ref operands } => {
            let found = operands.iter().map(|&value| types.of(value));
            require(found.eq(primitive.operand_types().iter().copied()), "a GPU primitive has the wrong operands")
        }
        OpKind::If { condition, .. } => types.are(Type::BOOL, &[condition]),
        OpKind::Switch { value, ref arms, .. } => switch(types.of(value), arms),
        OpKind::For(ref counted) => types.are(Type::I64, &[counted.trip_count]),
        OpKind::SourceLoop(ref source) => types.are(Type::PTR, &[source.counter]),
        OpKind::Directive(ref directive) => types.directive(directive),
        OpKind::Standalone(ref standalone) => types.standalone(standalone),
        OpKind::StackSave
        | OpKind::FrameAddress
        | OpKind::ReturnAddress
        | OpKind::Fence { .. }
        | OpKind::Block { .. }
        | OpKind::Loop { .. }
        | OpKind::Label(_)
        | OpKind::Jump { .. }
        | OpKind::Return(_)
        | OpKind::Trap
        | OpKind::Position(_)
        | OpKind::Size(_)
        | OpKind::Iteration => Ok(()),
    }
}

#[derive(Clone, Copy)]
struct Types<'a>(&'a Values);

impl Types<'_> {
    fn of(self, value: Value) -> Type {
        self.0.ty(value)
    }

    fn are(self, expected: Type, values: &[Value]) -> Checked {
        match values.iter().find(|&&value| self.of(value) != expected) {
            Some(&value) => Err(format!("an operand is {}, not {expected}", self.of(value))),
            None => Ok(()),
        }
    }

    fn pure(self, pure: Pure, result: Type) -> Checked {
        let takes = |op: &dyn std::fmt::Display, ty: Type, holds: bool| {
            if holds { Ok(()) } else { Err(format!("`{op}` does not take {ty}")) }
        };
        match pure {
            Pure::Unary(op, operand) => takes(&op, self.of(operand), unary_takes(op, self.of(operand))),
            Pure::Binary(op, left, right) => {
                self.are(self.of(left), &[right]).and(takes(&op, self.of(left), binary_takes(op, self.of(left))))
            }
            Pure::Compare(op, left, right) => {
                self.are(self.of(left), &[right]).and(takes(&op, self.of(left), compare_takes(op, self.of(left))))
            }
            Pure::Fma(a, b, c) => {
                self.are(self.of(a), &[b, c]).and(takes(&"fma", self.of(a), binary_takes(BinaryOp::FMul, self.of(a))))
            }
            Pure::Convert(op, operand) if converts(op, self.of(operand), result) => Ok(()),
            Pure::Convert(op, operand) => Err(format!("`{op}` does not turn {} into {result}", self.of(operand))),
            Pure::Select { condition, then, otherwise } => {
                let mask = if self.of(condition).is_vector() { self.of(then).compared() } else { Type::BOOL };
                self.are(mask, &[condition]).and(self.are(self.of(then), &[otherwise]))
            }
            Pure::Offset { base, bytes } => self.are(Type::PTR, &[base]).and(self.are(Type::I64, &[bytes])),
            Pure::Element { base, index, stride } => {
                self.are(Type::PTR, &[base]).and(self.are(Type::I64, &[index, stride]))
            }
            Pure::ExtractLane { vector, lane } => self.lane(vector, lane),
            Pure::InsertLane { vector, lane, value } => self.lane(vector, lane).and(self.are(result.lane(), &[value])),
            Pure::Widen { conversion, vector, .. } => takes(
                &conversion,
                self.of(vector),
                self.resizes(conversion, vector, result, self.of(vector).bits() * 2),
            ),
            Pure::Narrow(conversion, first, second) => {
                let holds = self.resizes(conversion, first, result, self.of(first).bits() / 2);
                self.are(self.of(first), &[second]).and(takes(&conversion, self.of(first), holds))
            }
            Pure::Shuffle(pattern, first, second) => {
                self.are(self.of(first), &[second]).and(takes(&pattern, self.of(first), self.of(first).is_vector()))
            }
        }
    }

    /// Whether the conversion turns a vector's lanes into lanes of `bits`, in a vector of the same size.
    fn resizes(self, conversion: Conversion, vector: Value, to: Type, bits: u32) -> bool {
        let from = self.of(vector);
        to.is_vector()
            && from.is_vector()
            && from.bytes() == to.bytes()
            && to.bits() == bits
            && converts(conversion, from.lane(), to.lane())
    }

    fn lane(self, vector: Value, lane: u8) -> Checked {
        require(self.of(vector).is_vector() && lane < self.of(vector).lanes, "the operand has no such lane")
    }

    fn memory(self, address: Value, ty: Type) -> Checked {
        self.are(Type::PTR, &[address]).and(require(ty.scalar != Scalar::Bool, "a bool is in memory"))
    }

    fn atomic(self, address: Value, ty: Type, takes: impl Fn(Type) -> bool) -> Checked {
        self.memory(address, ty).and(require(!ty.is_vector() && takes(ty), "the atomic op does not take this type"))
    }

    fn directive(self, directive: &Directive) -> Checked {
        for private in &directive.privates {
            self.object(private.object)?;
            if let Some(Section::OfArray(address) | Section::OfPointer(address)) = private.section {
                self.are(Type::PTR, &[address])?;
            }
            if let Some(allocation) = private.allocation {
                self.are(Type::I64, &[allocation.allocator]).and(alignment(allocation.align))?;
            }
            if let Sharing::Linear { step } = private.sharing {
                self.are(Type::I64, &[step])?;
            }
        }
        match directive.construct {
            Construct::Parallel { size, thread_limit, .. } => self.are(Type::I32, &[size, thread_limit]),
            Construct::Gangs(gangs) => self.are(Type::I32, &[gangs.size, gangs.workers, gangs.vector_length]),
            Construct::Workshare(ref share) => {
                levels(&share.levels)?;
                self.are(Type::I64, &[share.chunk]).and(self.are(Type::I64, share.team_chunk.as_slice()))?;
                share.part.iter().try_for_each(|part| self.are(Type::I64, part))?;
                self.are(Type::I64, share.trip_count.as_slice())
            }
            Construct::Task(ref task) => {
                self.are(Type::BOOL, &[task.undeferred, task.is_final])?;
                self.are(Type::I32, &[task.priority])?;
                self.are(Type::PTR, &task.dependences[..1]).and(self.are(Type::I64, &task.dependences[1..]))?;
                self.are(Type::PTR, task.event.as_slice())?;
                let Some((_, number)) = task.division else { return Ok(()) };
                let last = directive.body.ops.last().map(|op| &op.kind);
                let ends_with_loop = matches!(last, Some(OpKind::Directive(last))
                    if matches!(&last.construct, Construct::Workshare(share) if share.levels.is_empty()));
                require(ends_with_loop, "a divided task must end with a `workshare` that has no levels")?;
                self.are(Type::I64, &[number])
            }
            Construct::Taskgroup { ref originals } => {
                self.are(Type::PTR, originals)?;
                let are_paired = originals.is_empty() || originals.len() == directive.privates.len();
                require(are_paired, "a task group that has originals must have one for each private")?;
                let are_reductions = directive.privates.iter().all(|it| matches!(it.sharing, Sharing::Reduction(_)));
                require(are_reductions, "a task group's privates must be reductions")
            }
            Construct::Critical { lock } => self.are(Type::PTR, &[lock]),
            Construct::Target { device, queue, ref maps, .. } => {
                self.are(Type::I32, &[device, queue]).and(self.maps(maps))
            }
            Construct::Scope | Construct::Transform(_) | Construct::Ordered | Construct::Scan(_) => Ok(()),
        }
    }

    fn standalone(self, standalone: &Standalone) -> Checked {
        match standalone {
            Standalone::Barrier | Standalone::Source => Ok(()),
            Standalone::Taskwait | Standalone::Taskyield | Standalone::Leave => Ok(()),
            Standalone::Cancel { activate, .. } => self.are(Type::BOOL, &[*activate]),
            Standalone::Reduce { levels: among, partials } => {
                levels(among).and(partials.iter().try_for_each(|partial| self.object(partial.object)))
            }
            Standalone::Data { device, queue, maps, .. } => {
                self.are(Type::I32, &[*device, *queue]).and(self.maps(maps))
            }
            Standalone::Append { list, maps } => self.are(Type::PTR, &[*list]).and(self.maps(maps)),
            Standalone::Wait { device, queue, awaited } => self.are(Type::I32, &[*device, *queue, *awaited]),
            Standalone::Sink { offsets } => self.are(Type::I64, offsets),
        }
    }

    fn object(self, object: Object) -> Checked {
        alignment(object.element.align())?;
        self.are(Type::PTR, &[object.address]).and(self.are(Type::I64, &[object.count]))
    }

    fn maps(self, maps: &[Map]) -> Checked {
        maps.iter().try_for_each(|map| {
            self.are(Type::I64, map.strides.as_flattened())?;
            self.are(Type::PTR, &[map.base, map.begin, map.pointer]).and(self.are(Type::I64, &[map.size]))
        })
    }
}

fn unary_takes(op: UnaryOp, ty: Type) -> bool {
    use UnaryOp::*;
    match op {
        Not => ty.is_integer() || ty == Type::BOOL,
        Neg | Clz | Ctz | Popcount | Bswap => ty.is_integer(),
        FNeg | FAbs | Sqrt | Floor | Ceil | FTrunc | Nearest => ty.is_float(),
    }
}

fn binary_takes(op: BinaryOp, ty: Type) -> bool {
    use BinaryOp::*;
    match op {
        And | Or | Xor => ty.is_integer() || ty == Type::BOOL,
        FAdd | FSub | FMul | FDiv | FMin | FMax | CopySign => ty.is_float(),
        _ => ty.is_integer(),
    }
}

fn compare_takes(op: CompareOp, ty: Type) -> bool {
    use CompareOp::*;
    match op {
        Eq | Ne => !ty.is_float(),
        SLt | SLe => ty.is_integer(),
        ULt | ULe => ty.is_integer() || ty.scalar == Scalar::Ptr,
        FEq | FNe | FLt | FLe => ty.is_float(),
    }
}

fn converts(op: Conversion, from: Type, to: Type) -> bool {
    use Conversion::*;
    let (integers, floats) = (from.is_integer() && to.is_integer(), from.is_float() && to.is_float());
    match op {
        Bitcast => from.bytes() == to.bytes() && from.scalar != Scalar::Bool && to.scalar != Scalar::Bool,
        Splat => to.is_vector() && from == to.lane() && from != Type::BOOL,
        Signs => from.is_vector() && from.lanes <= 32 && to == Type::I32,
        _ if from.lanes != to.lanes => false,
        UExtend if from == Type::BOOL => to.is_integer(),
        SExtend | UExtend => integers && from.bits() < to.bits(),
        Truncate | SNarrow | UNarrow => integers && from.bits() > to.bits(),
        SToFloat | UToFloat => from.is_integer() && to.is_float(),
        FloatToS | FloatToU => from.is_float() && to.is_integer(),
        FPromote => floats && from.bits() < to.bits(),
        FDemote => floats && from.bits() > to.bits(),
    }
}

fn switch(ty: Type, arms: &[Arm]) -> Checked {
    require(ty.is_integer() && !ty.is_vector(), "a switch needs an integer")?;
    let mut cases: Vec<_> = arms.iter().flat_map(|arm| &arm.cases).collect();
    cases.sort_unstable();
    let fits = |&&(low, high): &&(u64, u64)| low <= high && ty.zero_extend(high) == high;
    require(cases.iter().all(fits), "a case is not a range of the switch's type")?;
    require(cases.windows(2).all(|pair| pair[0].1 < pair[1].0), "two cases overlap")
}

fn levels(levels: &[Level]) -> Checked {
    require(levels.is_sorted_by(|outer, inner| outer < inner), "levels must go outermost first, each once")?;
    let is_mixed = levels.contains(&Level::Thread) && levels.iter().any(|level| level.is_started_by_loop());
    require(!is_mixed, "`thread` does not go with `worker` or `vector`")
}
