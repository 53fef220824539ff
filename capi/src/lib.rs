//! The embedding API for C. `include/gantry.h` documents each function, and what its caller must promise.
#![allow(clippy::missing_safety_doc, reason = "the header is the documentation")]

pub mod options;
mod results;

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;
use std::{ptr, slice};

use gantry::{DynamicFunction, Engine, Error, Module, Source, Watch};
use results::{Layout, Owned, Report, Status};

/// A pointer that the caller wants filled in, or null.
type Out<'a, T> = Option<&'a mut *mut T>;

#[repr(C)]
pub struct SourceDescription {
    name: Text,
    text: Text,
    is_header: c_int,
}

/// A C string that lasts for the call, or null. Only C makes one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: the header asks for a C string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    fn path(&self) -> &OsStr {
        OsStr::from_bytes(self.bytes().unwrap_or_default())
    }

    fn required(&self) -> Result<String, Error> {
        required(self.bytes()).map(|_| self.string())
    }

    fn string(&self) -> String {
        String::from_utf8_lossy(self.bytes().unwrap_or_default()).into_owned()
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gantry_load(
    engine: Option<&Engine>,
    sources: *const SourceDescription,
    count: usize,
    module: Out<Module>,
    report: Out<Owned<Report>>,
) -> Status {
    attempt(report, || {
        let module = cleared(module)?;
        // SAFETY: promised by the caller.
        let loaded = unsafe { required(engine)?.load(read_sources(sources, count)?) }?;
        let warnings = loaded.warnings();
        *module = give(loaded);
        Ok((!warnings.is_empty()).then(|| Report::of_success(&warnings, &[], &[])))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gantry_reload(
    module: Option<&Module>,
    sources: *const SourceDescription,
    count: usize,
    report: Out<Owned<Report>>,
) -> Status {
    attempt(report, || {
        // SAFETY: promised by the caller.
        let reload = unsafe { required(module)?.update(read_sources(sources, count)?) }?;
        Ok(Some(Report::of_success(&reload.warnings, &reload.recompiled, &reload.reset)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn gantry_watch(module: Option<&Module>, watcher: Out<Watch>, report: Out<Owned<Report>>) -> Status {
    produce(watcher, report, || required(module)?.watch().map(give))
}

#[unsafe(no_mangle)]
pub extern "C" fn gantry_watcher_has_changed(watcher: Option<&mut Watch>) -> c_int {
    gantry_watcher_wait(watcher, 0.0)
}

#[unsafe(no_mangle)]
pub extern "C" fn gantry_watcher_wait(watcher: Option<&mut Watch>, seconds: f64) -> c_int {
    // The clock cannot count to infinity.
    let timeout = Duration::try_from_secs_f64(seconds.clamp(0.0, u32::MAX.into())).unwrap_or_default();
    quietly(|| watcher.is_some_and(|watcher| watcher.wait(timeout))).unwrap_or(false).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn gantry_find_function(
    module: Option<&Module>,
    name: Text,
    ty: Text,
    function: Out<DynamicFunction>,
    report: Out<Owned<Report>>,
) -> Status {
    produce(function, report, || required(module)?.dynamic_function(&name.required()?, &ty.required()?).map(give))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gantry_call(
    function: Option<&DynamicFunction>,
    result: *mut c_void,
    arguments: *const *const c_void,
    report: Out<Owned<Report>>,
) -> Status {
    // SAFETY: promised by the caller.
    attempt(report, || unsafe { required(function)?.call(result, arguments) }.map(|()| None))
}

#[unsafe(no_mangle)]
pub extern "C" fn gantry_function_set_deadline(function: Option<&mut DynamicFunction>, seconds: f64) {
    function.into_iter().for_each(|function| function.set_deadline(deadline(seconds)));
}

#[unsafe(no_mangle)]
pub extern "C" fn gantry_find_global(
    module: Option<&Module>,
    name: Text,
    ty: Text,
    address: Out<c_void>,
    report: Out<Owned<Report>>,
) -> Status {
    produce(address, report, || required(module)?.dynamic_global(&name.required()?, &ty.required()?))
}

#[unsafe(no_mangle)]
pub extern "C" fn gantry_find_layout(
    module: Option<&Module>,
    name: Text,
    layout: Out<Owned<Layout>>,
    report: Out<Owned<Report>>,
) -> Status {
    produce(layout, report, || required(module)?.layout(&name.required()?).map(|layout| give(Layout::of(&layout))))
}

macro_rules! define_frees {
    ($($function:ident: $type:ty),*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $function(owned: Option<Box<$type>>) {
            quietly(|| drop(owned));
        }
    )*};
}
define_frees!(gantry_options_free: gantry::EngineBuilder, gantry_engine_free: Engine, gantry_module_free: Module);
define_frees!(gantry_function_free: DynamicFunction, gantry_watcher_free: Watch);
define_frees!(gantry_report_free: Owned<Report>, gantry_layout_free: Owned<Layout>);

/// Turns the outcome of some work, or a panic in it, into a status and a report.
fn attempt(report: Out<Owned<Report>>, work: impl FnOnce() -> Result<Option<Owned<Report>>, Error>) -> Status {
    let outcome = quietly(work).unwrap_or_else(|| Err(Error::Internal("this is a bug in gantry".to_owned())));
    let status = outcome.as_ref().err().map_or(Status::Ok, Status::of);
    if let Some(report) = report {
        *report = outcome.unwrap_or_else(|error| Some(Report::of_error(&error))).map_or(ptr::null_mut(), give);
    }
    status
}

fn produce<T>(out: Out<T>, report: Out<Owned<Report>>, work: impl FnOnce() -> Result<*mut T, Error>) -> Status {
    attempt(report, || {
        let out = cleared(out)?;
        *out = work()?;
        Ok(None)
    })
}

/// A panic must not reach C.
fn quietly<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

fn give<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

fn required<T>(pointer: Option<T>) -> Result<T, Error> {
    pointer.ok_or_else(|| Error::NullArgument("a pointer that is needed is NULL".to_owned()))
}

fn cleared<T>(out: Out<'_, T>) -> Result<&mut *mut T, Error> {
    let out = required(out)?;
    *out = ptr::null_mut();
    Ok(out)
}

/// What is not positive means none, which is a limit that never comes.
fn deadline(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).ok().filter(|_| seconds > 0.0).unwrap_or(Duration::MAX)
}

/// # Safety
/// `sources` must be null, or point at `count` descriptions.
unsafe fn read_sources(sources: *const SourceDescription, count: usize) -> Result<Vec<Source>, Error> {
    if count == 0 {
        return Ok(Vec::new());
    }
    required((!sources.is_null()).then_some(()))?;
    let read = |source: &SourceDescription| match source.text.bytes() {
        text if source.is_header != 0 => Ok(Source::header(source.name.path(), required(text)?)),
        Some(text) => Ok(Source::text(source.name.path(), text)),
        None => Ok(Source::file(source.name.path())),
    };
    // SAFETY: promised by the caller.
    unsafe { slice::from_raw_parts(sources, count) }
        .iter()
        .map(|source| required(source.name.bytes()).and_then(|_| read(source)))
        .collect()
}
