//! The structs that the header shows, each with the strings and lists that it points to.

use std::any::Any;
use std::ffi::{CString, c_char, c_int, c_uint};
use std::ptr;

use gantry::{Error, FaultKind, Location, Severity};

#[repr(C)]
pub enum Status {
    Ok,
    CompileError,
    NotFound,
    Mismatch,
    Fault,
    InternalError,
    NullArgument,
}

impl Status {
    pub(crate) fn of(error: &Error) -> Status {
        match error {
            Error::Compile(_) => Status::CompileError,
            Error::NotFound(_) => Status::NotFound,
            Error::Mismatch(_) => Status::Mismatch,
            Error::Fault(_) => Status::Fault,
            Error::NullArgument(_) => Status::NullArgument,
            _ => Status::InternalError,
        }
    }
}

/// C sees only the first field.
#[repr(C)]
pub struct Owned<T> {
    shown: T,
    parts: Parts,
}

#[derive(Default)]
struct Parts(Vec<Box<dyn Any>>);

impl Parts {
    fn array<T: 'static>(&mut self, elements: Vec<T>) -> *const T {
        let start = elements.as_ptr();
        self.0.push(Box::new(elements));
        start
    }

    fn text(&mut self, text: &str) -> *const c_char {
        self.array(c_string(text).into_bytes_with_nul()).cast()
    }

    fn texts(&mut self, texts: &[String]) -> *const *const c_char {
        let pointers = texts.iter().map(|text| self.text(text)).chain([ptr::null()]).collect();
        self.array(pointers)
    }

    /// A list of pointers, so that the structs can grow.
    fn list<T: 'static>(&mut self, elements: Vec<T>) -> *const *const T {
        let (count, start) = (elements.len(), self.array(elements));
        self.array((0..count).map(|index| start.wrapping_add(index)).chain([ptr::null()]).collect())
    }
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).expect("it has no zero")
}

#[repr(C)]
pub struct Report {
    message: *const c_char,
    diagnostics: *const *const Diagnostic,
    recompiled: *const *const c_char,
    reset: *const *const c_char,
    frames: *const *const Frame,
}

#[repr(C)]
struct Frame {
    function: *const c_char,
    file: *const c_char,
    line: c_uint,
    column: c_uint,
}

#[repr(C)]
struct Diagnostic {
    is_error: c_int,
    name: *const c_char,
    message: *const c_char,
    file: *const c_char,
    line: c_uint,
    column: c_uint,
    rendered: *const c_char,
}

impl Report {
    pub(crate) fn of_success(
        warnings: &[gantry::Diagnostic],
        recompiled: &[String],
        reset: &[String],
    ) -> Owned<Report> {
        let mut parts = Parts::default();
        let diagnostics = warnings.iter().map(|it| {
            let texts = [&it.name, &it.message, &it.to_string()].map(String::as_str).map(|text| parts.text(text));
            Diagnostic::new(&mut parts, it.severity == Severity::Error, texts, it.location.as_ref())
        });
        let diagnostics = diagnostics.collect();
        let (diagnostics, message) = (parts.list(diagnostics), parts.text(""));
        let (recompiled, reset, frames) = (parts.texts(recompiled), parts.texts(reset), parts.list(Vec::new()));
        Owned { shown: Report { message, diagnostics, recompiled, reset, frames }, parts }
    }

    pub(crate) fn of_error(error: &Error) -> Owned<Report> {
        let diagnostics = if let Error::Compile(diagnostics) = error { &diagnostics[..] } else { &[] };
        let Owned { mut shown, mut parts } = Report::of_success(diagnostics, &[], &[]);
        shown.message = parts.text(&error.to_string());
        if let Error::Fault(fault) = error {
            let texts = [parts.text(name_of(fault.kind)), parts.text(&fault.message), shown.message];
            let diagnostic = Diagnostic::new(&mut parts, true, texts, fault.location());
            shown.diagnostics = parts.list(vec![diagnostic]);
            let frames = fault.frames.iter().map(|gantry::Frame { function, location: at, .. }| Frame {
                function: parts.text(function),
                file: parts.text(&at.file),
                line: at.line,
                column: at.column,
            });
            let frames = frames.collect();
            shown.frames = parts.list(frames);
            if let Some(reload) = &fault.reload {
                (shown.recompiled, shown.reset) = (parts.texts(&reload.recompiled), parts.texts(&reload.reset));
            }
        }
        Owned { shown, parts }
    }
}

impl Diagnostic {
    fn new(parts: &mut Parts, is_error: bool, texts: [*const c_char; 3], location: Option<&Location>) -> Diagnostic {
        let [name, message, rendered] = texts;
        let (file, line, column) = location.map_or(("", 0, 0), |at| (&at.file, at.line, at.column));
        Diagnostic { is_error: is_error.into(), name, message, file: parts.text(file), line, column, rendered }
    }
}

fn name_of(kind: FaultKind) -> &'static str {
    match kind {
        FaultKind::NullPointer => "null-pointer",
        FaultKind::BadAccess => "bad-access",
        FaultKind::DivisionByZero => "division-by-zero",
        FaultKind::FloatingPoint => "floating-point",
        FaultKind::StackOverflow => "stack-overflow",
        FaultKind::Assertion => "assertion",
        FaultKind::Abort => "abort",
        FaultKind::Exit(_) => "exit",
        FaultKind::Trap => "trap",
        FaultKind::Deadline => "deadline",
        FaultKind::Kernel => "kernel",
        _ => "runtime",
    }
}

#[repr(C)]
pub struct Layout {
    size: usize,
    alignment: usize,
    fields: *const *const Field,
}

#[repr(C)]
struct Field {
    name: *const c_char,
    ty: *const c_char,
    offset: usize,
    size: usize,
    first_bit: c_uint,
    bits: c_uint,
}

impl Layout {
    pub(crate) fn of(layout: &gantry::Layout) -> Owned<Layout> {
        let mut parts = Parts::default();
        let fields = layout.fields.iter().map(|field| {
            let (name, ty, bits) =
                (parts.text(&field.name), parts.text(&field.type_name), field.bits.clone().unwrap_or(0..0));
            Field {
                name,
                ty,
                offset: field.offset,
                size: field.size,
                first_bit: bits.start,
                bits: bits.end - bits.start,
            }
        });
        let fields = fields.collect();
        Owned { shown: Layout { size: layout.size, alignment: layout.alignment, fields: parts.list(fields) }, parts }
    }
}
