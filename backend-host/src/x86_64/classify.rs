//! Decides where arguments and results travel, by section 3.2.3 of the System V ABI for x86-64.
//!
//! A value of at most 16 bytes is cut into eightbytes. One that holds only floats goes in a vector register,
//! and any other in an integer register. If there are too few left for the whole value, it goes on the stack.

use gantry_ir::{Aggregate, Passing, Signature, Type};
use smallvec::{SmallVec, smallvec};

pub(super) const INTEGER_REGISTERS: u32 = 6;
pub(super) const VECTOR_REGISTERS: u32 = 8;
pub(super) const EIGHTBYTE: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Integer,
    Vector,
}

/// The part of a value that one register holds.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub class: Class,
    pub offset: u32,
    pub size: u32,
}

pub(super) type Pieces = SmallVec<[Piece; 2]>;

pub(super) enum Location {
    Registers(Pieces),
    /// This many bytes above the first argument on the stack.
    Stack(u64),
}

/// How much has been given to the arguments so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Used {
    pub integers: u32,
    pub vectors: u32,
    pub stack: u64,
}

impl Used {
    /// What is taken before the first argument: a result in memory needs a register for its address.
    pub(super) fn by_result(signature: &Signature) -> Used {
        Used { integers: returns_in_memory(signature).into(), ..Used::default() }
    }

    /// Finds room for the next argument.
    pub(super) fn assign(&mut self, passing: &Passing) -> Location {
        if let Some(pieces) = pieces(passing) {
            let integers = self.integers + count(&pieces, Class::Integer);
            let vectors = self.vectors + count(&pieces, Class::Vector);
            if integers <= INTEGER_REGISTERS && vectors <= VECTOR_REGISTERS {
                (self.integers, self.vectors) = (integers, vectors);
                return Location::Registers(pieces);
            }
        }
        let (size, align) = stack_shape(passing);
        let offset = self.stack.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX);
        self.stack = offset.saturating_add(size);
        Location::Stack(offset)
    }
}

pub(super) fn returns_in_memory(signature: &Signature) -> bool {
    signature.result.as_ref().is_some_and(|result| pieces(result).is_none())
}

/// The registers that a value would take, or `None` if it always goes in memory.
pub(super) fn pieces(passing: &Passing) -> Option<Pieces> {
    match passing {
        Passing::Scalar(ty, _) => Some(smallvec![Piece { class: class_of(*ty), offset: 0, size: ty.bytes() }]),
        Passing::Aggregate(aggregate) => aggregate_pieces(aggregate),
    }
}

pub(super) fn count(pieces: &[Piece], class: Class) -> u32 {
    pieces.iter().filter(|piece| piece.class == class).count() as u32
}

/// The size and alignment of an argument on the stack.
pub(super) fn stack_shape(passing: &Passing) -> (u64, u32) {
    let (size, align) = match passing {
        Passing::Scalar(ty, _) => (ty.bytes().into(), ty.bytes()),
        Passing::Aggregate(aggregate) => (aggregate.size, aggregate.align),
    };
    (size.next_multiple_of(EIGHTBYTE.into()), align.max(EIGHTBYTE))
}

fn aggregate_pieces(aggregate: &Aggregate) -> Option<Pieces> {
    let size = u32::try_from(aggregate.size).ok().filter(|&size| size <= 2 * EIGHTBYTE)?;
    let mut classes = [None; 2];
    for &(offset, scalar) in aggregate.fields.as_ref()? {
        let class = &mut classes[(offset / EIGHTBYTE) as usize];
        if *class != Some(Class::Integer) {
            *class = Some(class_of(Type::of(scalar)));
        }
    }
    // An eightbyte that is all padding takes no register.
    let piece = |(class, offset): (Option<Class>, u32)| {
        Some(Piece { class: class?, offset, size: EIGHTBYTE.min(size - offset) })
    };
    Some(classes.into_iter().zip([0, EIGHTBYTE]).filter_map(piece).collect())
}

fn class_of(ty: Type) -> Class {
    if ty.is_float() || ty.is_vector() { Class::Vector } else { Class::Integer }
}
