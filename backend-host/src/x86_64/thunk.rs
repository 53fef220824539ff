//! Code that stands between a call and a variadic function.
//!
//! The callee expects `%al` to be an upper bound on the number of vector registers that hold arguments.
//! Cranelift cannot set it, so the call goes to a thunk that does, and that then jumps on.

use super::classify::VECTOR_REGISTERS;
use crate::unit::{Code, Reference, RelocationKind};

pub(crate) enum Thunk {
    /// Jumps to the function with this name.
    Direct(String),
    /// Jumps to the address that the caller put this many bytes into the arguments on the stack.
    Indirect(u32),
}

impl Thunk {
    /// Has a dot, so that C cannot spell it.
    pub(crate) fn name(&self) -> String {
        match self {
            Thunk::Direct(name) => format!("{name}.variadic"),
            Thunk::Indirect(offset) => format!("{offset}.variadic_pointer"),
        }
    }

    pub(crate) fn code(&self) -> Code {
        const RETURN_ADDRESS_BYTES: u32 = 8;
        let mut bytes = vec![0xb0, VECTOR_REGISTERS as u8];
        let mut references = Vec::new();
        let target = match self {
            Thunk::Direct(name) => {
                bytes.extend([0xe9, 0, 0, 0, 0]);
                references.push(Reference { offset: 3, kind: RelocationKind::Call, name: name.clone(), addend: -4 });
                name.clone()
            }
            Thunk::Indirect(offset) => {
                let offset = offset + RETURN_ADDRESS_BYTES;
                bytes.extend([0xff, 0xa4, 0x24]);
                bytes.extend(offset.to_le_bytes());
                format!("*{offset}(%rsp)")
            }
        };
        let listing = Some(format!("  movb ${VECTOR_REGISTERS}, %al\n  jmp {target}"));
        Code { bytes, align: 1, references, thunks: Vec::new(), rows: Vec::new(), frame: Default::default(), listing }
    }
}
