//! Walking the calling thread's stack, and telling whose code a frame runs.
//!
//! The C library and Rust keep no frame pointers, so the system's unwinder steps over their frames. Compiled code
//! keeps them, and needs no tables.

use std::ffi::{CStr, c_int, c_void};
use std::ops::{ControlFlow, Range};
use std::{iter, mem, ptr};

/// A function that is in progress.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    /// An address within the instruction that it is at. For a caller that is the call.
    pub(crate) counter: usize,
    /// Means something only in compiled code.
    pub(crate) pointer: usize,
}

impl Frame {
    /// This frame and its callers, by their frame pointers. Stops at one that does not point into `stack`.
    ///
    /// # Safety
    /// `stack` must be readable.
    pub(crate) unsafe fn and_callers(self, stack: Range<usize>) -> impl Iterator<Item = Frame> {
        iter::successors(Some(self), move |frame| {
            let is_sane = frame.pointer >= stack.start && frame.pointer <= stack.end - size_of::<[usize; 2]>();
            // SAFETY: both words are in the stack.
            let [pointer, after] = is_sane.then(|| unsafe { (frame.pointer as *const [usize; 2]).read_unaligned() })?;
            Some(Frame { counter: after.wrapping_sub(1), pointer })
        })
    }

    /// The frame that has just called an address where there is no code.
    ///
    /// # Safety
    /// `stack_pointer` must be readable.
    pub(crate) unsafe fn of_caller(stack_pointer: usize, pointer: usize) -> Frame {
        // SAFETY: promised by the caller.
        Frame { counter: unsafe { (stack_pointer as *const usize).read_unaligned() }.wrapping_sub(1), pointer }
    }
}

/// Visits the caller's frames, innermost first, as far as there are tables for them and one further. In a signal
/// handler it goes on with the interrupted code.
pub(crate) fn unwind_frames(mut visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) {
    unsafe extern "C" {
        fn _Unwind_Backtrace(step: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int, data: *mut c_void)
        -> c_int;
        fn _Unwind_GetIPInfo(context: *mut c_void, is_exact: *mut c_int) -> usize;
        fn _Unwind_GetGR(context: *mut c_void, register: c_int) -> usize;
    }
    const DWARF_RBP: c_int = 6;
    const STOP: c_int = 4;
    unsafe extern "C" fn step(context: *mut c_void, visit: *mut c_void) -> c_int {
        let mut is_exact = 0;
        // SAFETY: the unwinder passes its context, and the pointer that it got below.
        unsafe {
            let counter = _Unwind_GetIPInfo(context, &mut is_exact).wrapping_sub(usize::from(is_exact == 0));
            let frame = Frame { counter, pointer: _Unwind_GetGR(context, DWARF_RBP) };
            if (*visit.cast::<&mut dyn FnMut(Frame) -> ControlFlow<()>>())(frame).is_break() { STOP } else { 0 }
        }
    }
    // SAFETY: `step` takes this pointer.
    unsafe { _Unwind_Backtrace(step, ptr::from_mut(&mut visit).cast()) };
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Library {
    /// The C library, its maths library, or the kernel's code that they call.
    Standard,
    Other,
}

/// The loaded file that an address is in.
pub(crate) fn library_at(address: usize) -> Option<Library> {
    // SAFETY: `dladdr` only compares the address, and gives a name that lasts while the library is loaded.
    let path = unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        (libc::dladdr(address as *const c_void, &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname))?
    };
    let name = path.to_bytes().rsplit(|&byte| byte == b'/').next()?;
    let is_standard = ["libc.so", "libm.so", "linux-vdso.so"].iter().any(|start| name.starts_with(start.as_bytes()));
    Some(if is_standard { Library::Standard } else { Library::Other })
}

/// Gives up the standard streams, which a `printf` that faults has locked.
pub(crate) fn unlock_standard_streams() {
    unsafe extern "C" {
        static stdin: *mut libc::FILE;
        static stdout: *mut libc::FILE;
        static stderr: *mut libc::FILE;
        fn funlockfile(stream: *mut libc::FILE);
    }
    /// glibc's `FILE` has a pointer to its lock here, and the lock's second word is the thread that holds it.
    const LOCK_OFFSET: usize = 136;
    if !cfg!(target_env = "gnu") {
        return;
    }
    // SAFETY: these three are never freed, and only this thread can write its own name into a lock.
    unsafe {
        for stream in [stdin, stdout, stderr] {
            let lock = stream.byte_add(LOCK_OFFSET).cast::<*const libc::pthread_t>().read();
            while !lock.is_null() && lock.add(1).read_volatile() == libc::pthread_self() {
                funlockfile(stream);
            }
        }
    }
}
