//! The text of each op: printing first, then parsing, in the same order.
//! Ops that own regions go on to `control` and `directive`.

use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use super::printer::Printer;
use super::signature::passing_text;
use crate::{Access, MemoryOrder, OpKind, Primitive, Pure, Type};

const PTR: Type = Type::PTR;
const I64: Type = Type::I64;

impl Printer<'_> {
    /// What follows the `=`. `results` are the types before it.
    pub(super) fn op_kind(&mut self, kind: &OpKind, results: &[Type]) {
        match *kind {
            OpKind::Pure(pure) => self.put(self.pure(pure)),
            OpKind::Variable { size, align, reduction } => {
                self.put(format_args!("variable {size}"));
                self.align(align, usual_align(size));
                self.flag("reduction", reduction);
            }
            OpKind::StackAllocate { size, align } => {
                self.put(format!("stack_allocate {}", self.operand(size, I64)));
                self.align(align, 1);
            }
            OpKind::StackSave => self.put("stack_save"),
            OpKind::StackRestore { mark } => self.put(format!("stack_restore {}", self.operand(mark, PTR))),
            OpKind::ThreadLocal { symbol } => self.put(format!("thread_local {}", self.symbol(symbol))),
            OpKind::Restrict { ref pointers, exclusive } => {
                self.clause("restrict", self.operands(pointers, &[]));
                self.clause("exclusive", exclusive);
            }
            OpKind::Load { address, access } => {
                self.put(format!("load {}", self.operand(address, PTR)));
                self.access(access, results.first().copied());
            }
            OpKind::Store { address, value, access } => {
                self.put(format!("store {}", self.operands(&[address, value], &[PTR])));
                self.access(access, Some(self.values().ty(value)));
            }
            OpKind::Copy { to, from, size, align } => {
                self.put(format!("copy {}", self.operands(&[to, from, size], &[PTR, PTR, I64])));
                self.align(align, 1);
            }
            OpKind::Zero { to, size, align } => {
                self.put(format!("zero {}", self.operands(&[to, size], &[PTR, I64])));
                self.align(align, 1);
            }
            OpKind::AtomicLoad { address, order } => {
                self.put(format!("atomic_load {} {order}", self.operand(address, PTR)));
            }
            OpKind::AtomicStore { address, value, order } => {
                self.put(format!("atomic_store {} {order}", self.operands(&[address, value], &[PTR])));
            }
            OpKind::AtomicUpdate { op, address, value, order } => {
                self.put(format!("atomic_update {op} {} {order}", self.operands(&[address, value], &[PTR])));
            }
            OpKind::CompareExchange { address, expected, desired, order } => {
                let (address, values) = (self.operand(address, PTR), self.pair(expected, desired));
                self.put(format_args!("compare_exchange {address}, {values} {order}"));
            }
            OpKind::Fence { order } => self.put(format_args!("fence {order}")),
            OpKind::Call { callee, ref arguments, ref signature } => {
                let arguments = arguments.iter().map(|&value| self.operand(value, None)).collect();
                self.signature(&format!("call {}", self.operand(callee, PTR)), arguments, signature);
            }
            OpKind::FrameAddress => self.put("frame_address"),
            OpKind::ReturnAddress => self.put("return_address"),
            OpKind::VaStart { list } => self.put(format!("va_start {}", self.operand(list, PTR))),
            OpKind::VaArg { list, ref passing } => {
                self.put(format!("va_arg {}, {}", self.operand(list, PTR), passing_text(passing)));
            }
            OpKind::Gpu { primitive, ref operands } => {
                self.clause(&format!("gpu {primitive}"), self.operands(operands, primitive.operand_types()));
            }
            OpKind::Position(level) => self.put(format_args!("position {level}")),
            OpKind::Size(level) => self.put(format_args!("size {level}")),
            OpKind::Iteration => self.put("iteration"),
            OpKind::Label(label) => self.put(format!("label {}", self.label(label))),
            OpKind::Jump { target, ref arguments } => self.jump(target, arguments),
            OpKind::Return(None) => self.put("return"),
            OpKind::Return(Some(value)) => {
                self.put(format!("return {}", self.operand(value, self.current().signature.result_type())));
            }
            OpKind::Trap => self.put("trap"),

            OpKind::If { condition, ref then, ref otherwise } => self.if_op(condition, then, otherwise, results),
            OpKind::Switch { value, ref arms, ref otherwise } => self.switch(value, arms, otherwise, results),
            OpKind::Block { exit, ref body } => self.block(exit, body, results),
            OpKind::Loop { exit, ref carried, ref body } => self.loop_op(exit, carried, body, results),
            OpKind::For(ref counted) => self.for_op(counted),
            OpKind::SourceLoop(ref source) => self.source_loop(source),
            OpKind::Directive(ref directive) => self.directive(directive),
            OpKind::Standalone(ref standalone) => self.standalone(standalone),
        }
    }

    fn pure(&self, pure: Pure) -> String {
        match pure {
            Pure::Unary(op, operand) => format!("{op} {}", self.operand(operand, None)),
            Pure::Binary(op, left, right) => format!("{op} {}", self.pair(left, right)),
            Pure::Compare(op, left, right) => format!("{op} {}", self.pair(left, right)),
            Pure::Fma(a, b, c) => format!("fma {}, {}", self.pair(a, b), self.operand(c, Some(self.values().ty(a)))),
            Pure::Convert(op, operand) => format!("{op} {}", self.operand(operand, None)),
            Pure::Select { condition, then, otherwise } => {
                format!("select {}, {}", self.operand(condition, None), self.pair(then, otherwise))
            }
            Pure::Offset { base, bytes } => format!("offset {}", self.operands(&[base, bytes], &[PTR, I64])),
            Pure::Element { base, index, stride } => {
                format!("element {}", self.operands(&[base, index, stride], &[PTR, I64, I64]))
            }
            Pure::Widen { conversion, vector, upper } => {
                format!("widen {conversion} {}{}", self.operand(vector, None), if upper { " upper" } else { "" })
            }
            Pure::Narrow(conversion, first, second) => format!("narrow {conversion} {}", self.pair(first, second)),
            Pure::Shuffle(pattern, first, second) => format!("shuffle {pattern} {}", self.pair(first, second)),
            Pure::ExtractLane { vector, lane } => format!("extract_lane {}, {lane}", self.operand(vector, None)),
            Pure::InsertLane { vector, lane, value } => {
                let value = self.operand(value, self.values().ty(vector).lane());
                format!("insert_lane {}, {lane}, {value}", self.operand(vector, None))
            }
        }
    }

    fn align(&mut self, align: u32, usual: u32) {
        if align != usual {
            self.clause("align", align);
        }
    }

    fn access(&mut self, access: Access, ty: Option<Type>) {
        self.align(access.align, natural_align(ty));
        self.flag("volatile", access.volatile);
        self.flag("typed", access.typed);
    }
}

/// The alignment of a scalar of this size, or of an array of scalars.
fn usual_align(size: u64) -> u32 {
    1 << size.trailing_zeros().min(3)
}

fn natural_align(ty: Option<Type>) -> u32 {
    ty.map_or(1, |ty| ty.lane().bytes())
}

impl Parser<'_> {
    /// What follows the `=`. `results` are the types stated before it.
    pub(super) fn op_kind(&mut self, results: &[Type]) -> Parsed<OpKind> {
        match self.take(Kind::Word, "an op")? {
            "if" => self.if_op(results),
            "switch" => self.switch(results),
            "block" => self.block(results),
            "loop" => self.loop_op(results),
            "for" => self.for_op(),
            "source_loop" => self.source_loop(),
            word => match self.plain_op(word, results)? {
                Some(kind) => Ok(kind),
                None => self.directive_or_standalone(word),
            },
        }
    }

    fn plain_op(&mut self, word: &str, results: &[Type]) -> Parsed<Option<OpKind>> {
        Ok(Some(match word {
            "variable" => {
                let size = self.number()?;
                OpKind::Variable { size, align: self.align(usual_align(size))?, reduction: self.eat("reduction") }
            }
            "stack_allocate" => OpKind::StackAllocate { size: self.operand(I64)?, align: self.align(1)? },
            "stack_save" => OpKind::StackSave,
            "stack_restore" => OpKind::StackRestore { mark: self.operand(PTR)? },
            "thread_local" => OpKind::ThreadLocal { symbol: self.symbol()? },
            "restrict" => OpKind::Restrict {
                pointers: self.parenthesized(|parser| parser.operands(&[]))?,
                exclusive: self.clause("exclusive", Self::number)?.unwrap_or(0),
            },
            "load" => OpKind::Load { address: self.operand(PTR)?, access: self.access(results.first().copied())? },
            "store" => {
                let (address, value) = (self.operand(PTR)?, self.next_operand(None)?);
                OpKind::Store { address, value, access: self.access(Some(self.function.values.ty(value)))? }
            }
            "copy" => {
                let (to, from, size) = (self.operand(PTR)?, self.next_operand(PTR)?, self.next_operand(I64)?);
                OpKind::Copy { to, from, size, align: self.align(1)? }
            }
            "zero" => OpKind::Zero { to: self.operand(PTR)?, size: self.next_operand(I64)?, align: self.align(1)? },
            "atomic_load" => OpKind::AtomicLoad { address: self.operand(PTR)?, order: self.order()? },
            "atomic_store" => {
                let (address, value) = (self.operand(PTR)?, self.next_operand(None)?);
                OpKind::AtomicStore { address, value, order: self.order()? }
            }
            "atomic_update" => {
                let op = self.keyword("an atomic operator")?;
                let (address, value) = (self.operand(PTR)?, self.next_operand(None)?);
                OpKind::AtomicUpdate { op, address, value, order: self.order()? }
            }
            "compare_exchange" => {
                let address = self.operand(PTR)?;
                self.expect(",")?;
                let (expected, desired) = self.pair()?;
                OpKind::CompareExchange { address, expected, desired, order: self.order()? }
            }
            "fence" => OpKind::Fence { order: self.order()? },
            "call" => {
                let callee = self.operand(PTR)?;
                let (arguments, signature) = self.signature(|parser| parser.operand(None))?;
                OpKind::Call { callee, arguments, signature: Box::new(signature) }
            }
            "frame_address" => OpKind::FrameAddress,
            "return_address" => OpKind::ReturnAddress,
            "va_start" => OpKind::VaStart { list: self.operand(PTR)? },
            "va_arg" => {
                let list = self.operand(PTR)?;
                self.expect(",")?;
                OpKind::VaArg { list, passing: Box::new(self.passing()?) }
            }
            "gpu" => {
                let primitive: Primitive = self.keyword("a GPU primitive")?;
                OpKind::Gpu {
                    primitive,
                    operands: self.parenthesized(|parser| parser.operands(primitive.operand_types()))?,
                }
            }
            "position" => OpKind::Position(self.keyword("a level")?),
            "size" => OpKind::Size(self.keyword("a level")?),
            "iteration" => OpKind::Iteration,
            "label" => OpKind::Label(self.label()?),
            "jump" => self.jump()?,
            "return" => match *self.operands(Vec::from_iter(self.function.result).as_slice())? {
                [] => OpKind::Return(None),
                [value] => OpKind::Return(Some(value)),
                _ => return Err(self.error("`return` takes at most one value".to_owned())),
            },
            "trap" => OpKind::Trap,
            _ => return Ok(self.pure(word)?.map(OpKind::Pure)),
        }))
    }

    fn pure(&mut self, word: &str) -> Parsed<Option<Pure>> {
        Ok(Some(match word {
            _ if let Ok(op) = word.parse() => Pure::Unary(op, self.operand(None)?),
            _ if let Ok(op) = word.parse() => self.pair().map(|(left, right)| Pure::Binary(op, left, right))?,
            _ if let Ok(op) = word.parse() => self.pair().map(|(left, right)| Pure::Compare(op, left, right))?,
            _ if let Ok(op) = word.parse() => Pure::Convert(op, self.operand(None)?),
            "fma" => {
                let (a, b) = self.pair()?;
                Pure::Fma(a, b, self.next_operand(Some(self.function.values.ty(a)))?)
            }
            "select" => {
                let condition = self.operand(None)?;
                self.expect(",")?;
                let (then, otherwise) = self.pair()?;
                Pure::Select { condition, then, otherwise }
            }
            "offset" => Pure::Offset { base: self.operand(PTR)?, bytes: self.next_operand(I64)? },
            "element" => {
                let (base, index, stride) = (self.operand(PTR)?, self.next_operand(I64)?, self.next_operand(I64)?);
                Pure::Element { base, index, stride }
            }
            "widen" => {
                let conversion = self.keyword("a conversion")?;
                Pure::Widen { conversion, vector: self.operand(None)?, upper: self.eat("upper") }
            }
            "narrow" => {
                let conversion = self.keyword("a conversion")?;
                self.pair().map(|(first, second)| Pure::Narrow(conversion, first, second))?
            }
            "shuffle" => {
                let pattern = self.keyword("a pattern")?;
                self.pair().map(|(first, second)| Pure::Shuffle(pattern, first, second))?
            }
            "extract_lane" => Pure::ExtractLane { vector: self.operand(None)?, lane: self.lane()? },
            "insert_lane" => {
                let (vector, lane) = (self.operand(None)?, self.lane()?);
                Pure::InsertLane { vector, lane, value: self.next_operand(self.function.values.ty(vector).lane())? }
            }
            _ => return Ok(None),
        }))
    }

    fn lane(&mut self) -> Parsed<u8> {
        self.expect(",")?;
        self.number()
    }

    fn order(&mut self) -> Parsed<MemoryOrder> {
        self.keyword("a memory order")
    }

    fn align(&mut self, usual: u32) -> Parsed<u32> {
        Ok(self.clause("align", Self::number)?.unwrap_or(usual))
    }

    fn access(&mut self, ty: Option<Type>) -> Parsed<Access> {
        Ok(Access { align: self.align(natural_align(ty))?, volatile: self.eat("volatile"), typed: self.eat("typed") })
    }
}
