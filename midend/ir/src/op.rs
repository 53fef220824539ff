//! Operations and regions.

use smallvec::SmallVec;

use crate::{
    AtomicOp, BinaryOp, CompareOp, Conversion, Directive, Label, Level, MemoryOrder, Passing, Pattern, Primitive,
    Signature, SourceLoop, Span, Standalone, SymbolId, UnaryOp, Value,
};

/// A short list of values.
pub type ValueList = SmallVec<[Value; 2]>;

#[derive(Clone, Debug, Default)]
pub struct Region {
    pub parameters: ValueList,
    pub ops: Vec<Op>,
    /// What the region hands to its owner when it runs off its end. Empty if its last op [leaves](Op::leaves).
    pub yields: ValueList,
}

#[derive(Clone, Debug)]
pub struct Op {
    pub kind: OpKind,
    pub results: ValueList,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum OpKind {
    /// Computes one value from its operands alone.
    Pure(Pure),

    /// Uninitialised storage that lives to the end of the region. The result is its address.
    Variable {
        size: u64,
        align: u32,
        /// Updates of it may be reordered, as those of the private copy of a reduction variable may.
        reduction: bool,
    },
    /// Storage of an `i64` size, for a VLA or `alloca`. It lives until a `StackRestore` or the function's return.
    StackAllocate {
        size: Value,
        align: u32,
    },
    /// Gives a mark for `StackRestore`, which frees all that was allocated since.
    StackSave,
    StackRestore {
        mark: Value,
    },
    /// The address of the current thread's copy.
    ThreadLocal {
        symbol: SymbolId,
    },
    /// Gives each pointer back, with C's promise: memory that is written, and is reached from one of the first
    /// `exclusive` results, is reached from no other result. Each run of the op makes a promise of its own.
    Restrict {
        pointers: ValueList,
        exclusive: u32,
    },

    Load {
        address: Value,
        access: Access,
    },
    Store {
        address: Value,
        value: Value,
        access: Access,
    },
    /// Copies an `i64` number of bytes. The two places are disjoint or the same.
    Copy {
        to: Value,
        from: Value,
        size: Value,
        align: u32,
    },
    Zero {
        to: Value,
        size: Value,
        align: u32,
    },

    AtomicLoad {
        address: Value,
        order: MemoryOrder,
    },
    AtomicStore {
        address: Value,
        value: Value,
        order: MemoryOrder,
    },
    /// Gives the value that was there before.
    AtomicUpdate {
        op: AtomicOp,
        address: Value,
        value: Value,
        order: MemoryOrder,
    },
    /// A strong compare-and-swap of an integer or pointer. Gives the value that was there before.
    CompareExchange {
        address: Value,
        expected: Value,
        desired: Value,
        order: MemoryOrder,
    },
    Fence {
        order: MemoryOrder,
    },

    Call {
        callee: Value,
        arguments: Vec<Value>,
        signature: Box<Signature>,
    },
    /// The frame pointer of the function that holds the op once inlining is done.
    FrameAddress,
    /// Where that function returns to.
    ReturnAddress,
    /// Initialises the `va_list` at this address.
    VaStart {
        list: Value,
    },
    /// Steps past one argument, and gives an address that holds it until this op runs again.
    VaArg {
        list: Value,
        passing: Box<Passing>,
    },

    /// The results are what the chosen region yields.
    If {
        condition: Value,
        then: Box<Region>,
        otherwise: Box<Region>,
    },
    /// Runs the arm that has the integer among its cases, else `otherwise`. Arms do not fall through.
    Switch {
        value: Value,
        arms: Vec<Arm>,
        otherwise: Box<Region>,
    },
    /// Runs its body once. A jump to `exit` ends it early, and its arguments become the results.
    Block {
        exit: Label,
        body: Box<Region>,
    },
    /// Runs its body again and again, with what it yielded as its next parameters.
    /// Only a jump ends it, and one to `exit` supplies the results.
    Loop {
        exit: Label,
        carried: Vec<Carried>,
        body: Box<Region>,
    },
    For(Box<For>),
    /// A place that `goto` reaches from anywhere in this region, however deep. A value that is used after
    /// it must be defined on every path to it, so lowering puts variables at the head of the region.
    Label(Label),
    /// Goes to an enclosing `Block` or `Loop`'s exit, or with no arguments to a `Label` of an enclosing region.
    /// It may leave any number of regions, short of a directive's.
    Jump {
        target: Label,
        arguments: ValueList,
    },
    Return(Option<Value>),
    /// Stops the program. Also stands where control cannot arrive.
    Trap,

    /// Only in a device module.
    Gpu {
        primitive: Primitive,
        operands: ValueList,
    },

    SourceLoop(Box<SourceLoop>),
    Directive(Box<Directive>),
    Standalone(Box<Standalone>),
    /// This member's number at a level, from zero, as an `i32`.
    Position(Level),
    /// How many members the level has, as an `i32`.
    Size(Level),
    /// The logical iteration number, an `i64`, directly in one of the loops of the nearest `Workshare`.
    /// Between two loops, it is that of the next iteration to run.
    Iteration,
}

/// An op with no effect, apart from a division's trap. It may be moved, merged or dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pure {
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    Compare(CompareOp, Value, Value),
    /// `a * b + c` on floats, rounded once.
    Fma(Value, Value, Value),
    /// Converts to the result's type.
    Convert(Conversion, Value),
    /// The condition is a `bool`, or a mask that chooses lane by lane.
    Select {
        condition: Value,
        then: Value,
        otherwise: Value,
    },
    /// A pointer plus an `i64` number of bytes.
    Offset {
        base: Value,
        bytes: Value,
    },
    /// `base + index * stride`, with an `i64` index and stride. Subscripts stay in this form for loop analysis.
    Element {
        base: Value,
        index: Value,
        stride: Value,
    },
    ExtractLane {
        vector: Value,
        lane: u8,
    },
    InsertLane {
        vector: Value,
        lane: u8,
        value: Value,
    },
    /// Converts the lower or the upper half of the lanes to a type that is twice as wide.
    Widen {
        conversion: Conversion,
        vector: Value,
        upper: bool,
    },
    /// Converts the lanes of two vectors to a type that is half as wide.
    Narrow(Conversion, Value, Value),
    /// Picks half of the lanes of two vectors of one type.
    Shuffle(Pattern, Value, Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// What the address is known to be a multiple of. It may be less than the size, as in a packed struct.
    pub align: u32,
    pub volatile: bool,
    /// The object has the type of the value, so no `typed` access of another scalar type touches it.
    pub typed: bool,
}

#[derive(Clone, Debug)]
pub struct Arm {
    /// Inclusive ranges of the value taken as unsigned. No two ranges of a switch overlap.
    pub cases: Vec<(u64, u64)>,
    pub body: Region,
}

/// A value that a loop passes from one iteration to the next.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    pub initial: Value,
    /// It belongs to a `reduction` clause, so floating-point updates of it may be reordered.
    pub reduction: bool,
}

/// The canonical loop, which every loop transformation takes and returns: an index from zero by one.
/// The results are the carried values after the last iteration.
#[derive(Clone, Debug)]
pub struct For {
    /// An unsigned `i64`, possibly zero.
    pub trip_count: Value,
    pub carried: Vec<Carried>,
    pub simd: Option<Simd>,
    /// Its parameters are the `i64` index, then the carried values. It yields the next carried values.
    pub body: Region,
}

/// The program's promise that iterations may run together in vector lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Simd {
    /// No more than this many at once.
    pub safelen: Option<u32>,
}

/// Nested regions are boxed. Otherwise every op would be as large as an `if`, and walks would wait for memory.
const _: () = assert!(size_of::<Op>() <= 96);

impl OpKind {
    pub fn conditional(condition: Value, then: impl Into<Box<Region>>, otherwise: impl Into<Box<Region>>) -> OpKind {
        OpKind::If { condition, then: then.into(), otherwise: otherwise.into() }
    }

    pub fn switch(value: Value, arms: Vec<Arm>, otherwise: impl Into<Box<Region>>) -> OpKind {
        OpKind::Switch { value, arms, otherwise: otherwise.into() }
    }

    pub fn block(exit: Label, body: impl Into<Box<Region>>) -> OpKind {
        OpKind::Block { exit, body: body.into() }
    }

    pub fn endless_loop(exit: Label, carried: Vec<Carried>, body: impl Into<Box<Region>>) -> OpKind {
        OpKind::Loop { exit, carried, body: body.into() }
    }
}

impl Op {
    /// Whether control plainly never reaches the next op. Only a `Label` may follow such an op.
    pub fn leaves(&self) -> bool {
        matches!(self.kind, OpKind::Jump { .. } | OpKind::Return(_) | OpKind::Trap)
    }

    /// The result of an op that has exactly one.
    #[inline]
    pub fn result(&self) -> Value {
        debug_assert_eq!(self.results.len(), 1);
        self.results[0]
    }
}

impl Region {
    pub fn leaves(&self) -> bool {
        self.ops.last().is_some_and(Op::leaves)
    }
}

impl For {
    pub fn index(&self) -> Value {
        self.body.parameters[0]
    }
}

impl Access {
    pub fn aligned(align: u32) -> Access {
        Access { align, volatile: false, typed: false }
    }
}
