//! The types of an op's results, where they follow from the op itself.

use smallvec::{SmallVec, smallvec};

use crate::{Construct, DataAction, OpKind, Pure, Standalone, Type, Values};

pub(crate) type TypeList = SmallVec<[Type; 2]>;

impl OpKind {
    /// `None` for an op that may give any type, as a load does. Only these need a type in the text form.
    pub(crate) fn result_types(&self, values: &Values) -> Option<TypeList> {
        Some(match self {
            OpKind::Pure(pure) => smallvec![pure.result_type(values)?],
            OpKind::Load { .. }
            | OpKind::AtomicLoad { .. }
            | OpKind::If { .. }
            | OpKind::Switch { .. }
            | OpKind::Block { .. }
            | OpKind::Loop { .. } => return None,
            OpKind::Variable { .. }
            | OpKind::StackAllocate { .. }
            | OpKind::StackSave
            | OpKind::FrameAddress
            | OpKind::ReturnAddress
            | OpKind::ThreadLocal { .. }
            | OpKind::VaArg { .. } => smallvec![Type::PTR],
            OpKind::AtomicUpdate { value, .. } | OpKind::CompareExchange { expected: value, .. } => {
                smallvec![values.ty(*value)]
            }
            OpKind::Restrict { pointers, .. } => smallvec![Type::PTR; pointers.len()],
            OpKind::Call { signature, .. } => signature.result_type().into_iter().collect(),
            OpKind::For(counted) => counted.carried.iter().map(|carried| values.ty(carried.initial)).collect(),
            OpKind::Position(_) | OpKind::Size(_) => smallvec![Type::I32],
            OpKind::Gpu { primitive, .. } => primitive.result_type().into_iter().collect(),
            OpKind::Iteration => smallvec![Type::I64],
            OpKind::Directive(directive) => match directive.construct {
                Construct::Workshare(_) => smallvec![Type::BOOL],
                _ => smallvec![],
            },
            OpKind::Standalone(standalone) => match &**standalone {
                Standalone::Reduce { .. } | Standalone::Cancel { .. } => smallvec![Type::BOOL],
                Standalone::Data { action: DataAction::Enter, maps, .. } => smallvec![Type::PTR; maps.len()],
                Standalone::Append { .. } => smallvec![Type::PTR],
                _ => smallvec![],
            },
            OpKind::StackRestore { .. }
            | OpKind::Store { .. }
            | OpKind::Copy { .. }
            | OpKind::Zero { .. }
            | OpKind::AtomicStore { .. }
            | OpKind::Fence { .. }
            | OpKind::VaStart { .. }
            | OpKind::Label(_)
            | OpKind::Jump { .. }
            | OpKind::Return(_)
            | OpKind::Trap
            | OpKind::SourceLoop(_) => smallvec![],
        })
    }
}

impl Pure {
    fn result_type(self, values: &Values) -> Option<Type> {
        Some(match self {
            Pure::Unary(_, like)
            | Pure::Binary(_, like, _)
            | Pure::Fma(like, ..)
            | Pure::Shuffle(_, like, _)
            | Pure::Select { then: like, .. }
            | Pure::InsertLane { vector: like, .. } => values.ty(like),
            Pure::Compare(_, left, _) => values.ty(left).compared(),
            Pure::Convert(..) | Pure::Widen { .. } | Pure::Narrow(..) => return None,
            Pure::Offset { .. } | Pure::Element { .. } => Type::PTR,
            Pure::ExtractLane { vector, .. } => values.ty(vector).lane(),
        })
    }
}
