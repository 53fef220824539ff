//! Calling a function in such a way that it can be left from any depth.
//!
//! ~~~text
//! the caller's stack                       the same stack, or another
//! | return address | rbp | rbx r12-r15 |   | function's frames ...
//!                  ^ landing
//! ~~~
//!
//! The registers that a callee must keep are saved at a known distance from the landing, so that one address is all
//! that [`escape`] needs.

use std::arch::naked_asm;
use std::ffi::c_void;

/// Stores the landing, and calls `function(data)`: on `stack`, unless that is null. Returns whether it was left
/// through [`escape`].
///
/// # Safety
/// The call must be sound, `landing` writable, and `stack` null or the aligned upper end of memory that nothing uses.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_with_landing(
    data: *mut c_void,
    function: unsafe extern "C" fn(*mut c_void),
    landing: *mut usize,
    stack: *mut u8,
) -> bool {
    naked_asm!(
        // The directives let debuggers and backtraces follow the change of stacks.
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "push rbx",
        "push r12",
        "push r13",
        "push r14",
        "push r15",
        "push rax",
        "mov [rdx], rbp",
        "test rcx, rcx",
        "cmovnz rsp, rcx",
        "call rsi",
        "xor eax, eax",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}

/// Makes the [`call_with_landing`] that stored `landing` return true.
///
/// # Safety
/// That call must be in progress on this thread, and no frame since may have a destructor.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn escape(landing: usize) -> ! {
    naked_asm!(
        "lea rsp, [rdi - 40]",
        "pop r15",
        "pop r14",
        "pop r13",
        "pop r12",
        "pop rbx",
        "pop rbp",
        "cld",
        "mov eax, 1",
        "ret",
    )
}
