//! The runtime's functions under their own names, and ways to run a test inside a runtime.

use std::ffi::c_void;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, LazyLock};

use gantry_runtime::{Configuration, DeviceChoice, Handler, Runtime};

type I32 = i32;
type I64 = i64;
type F64 = f64;
pub(super) type Ptr = *mut c_void;

macro_rules! declare {
    ($table:ident $prefix:literal $($function:ident($($name:ident: $word:ident),*) $(-> $result:ident)?;)*) => {
        $(
            #[allow(clippy::too_many_arguments, reason = "the table fixes them")]
            pub(super) unsafe fn $function($($name: $word),*) $(-> $result)? {
                type Signature = unsafe extern "C" fn($($word),*) $(-> $result)?;
                static FUNCTION: LazyLock<Signature> = LazyLock::new(|| {
                    let address = runtime(|_| {}).0.symbol(concat!($prefix, stringify!($function))).unwrap();
                    unsafe { std::mem::transmute::<*const u8, Signature>(address) }
                });
                unsafe { FUNCTION($($name),*) }
            }
        )*
        pub(super) const $table: &[(&str, *const ())] = &[$((concat!($prefix, stringify!($function)), $function as _)),*];
    };
}

macro_rules! entry_points {
    ($($(#[$doc:meta])* $variant:ident $function:ident $parameters:tt $(-> $result:ident)?;)*) => {
        declare! { ENTRY_POINTS "" $($function $parameters $(-> $result)?;)* }
    };
}
gantry_abi::with_entry_points!(entry_points);

macro_rules! routines {
    ($($rows:tt)*) => { declare! { ROUTINES "gantry_" $($rows)* } };
}
gantry_abi::with_routines!(routines);

/// Sends every message down a channel. A thread with a fatal error stays parked until the tests end.
pub(super) struct Recorder(pub(super) Sender<String>);

impl Handler for Recorder {
    fn note(&self, message: &str) {
        let _ = self.0.send(format!("note: {message}"));
    }

    fn warning(&self, message: &str) {
        let _ = self.0.send(format!("warning: {message}"));
    }

    fn fatal(&self, message: &str) -> ! {
        let _ = self.0.send(format!("error: {message}"));
        park_for_ever()
    }

    fn abandon(&self) -> ! {
        let _ = self.0.send("abandoned".into());
        park_for_ever()
    }
}

fn park_for_ever() -> ! {
    loop {
        std::thread::park();
    }
}

/// A runtime with the `host` device and teams of four, unless `configure` says otherwise, and its messages.
pub(super) fn runtime(configure: impl FnOnce(&mut Configuration)) -> (Runtime, Receiver<String>) {
    let (sender, messages) = mpsc::channel();
    let mut configuration = Configuration::new(Arc::new(Recorder(sender)));
    (configuration.threads, configuration.device) = (vec![4], DeviceChoice::Host);
    configure(&mut configuration);
    (Runtime::new(configuration), messages)
}

pub(super) fn enter<R>(test: impl FnOnce() -> R) -> R {
    runtime(|_| {}).0.enter(test)
}

/// The messages of a test that is expected to stop with a fatal error.
pub(super) fn failing(configure: impl FnOnce(&mut Configuration), test: fn()) -> Receiver<String> {
    let (runtime, messages) = runtime(configure);
    std::thread::spawn(move || runtime.enter(test));
    messages
}

pub(super) fn fatal_error(test: fn()) -> String {
    failing(|_| {}, test).recv().expect("the test fails")
}

extern "C" fn call_closure<F: Fn()>(closure: &F) {
    closure();
}

pub(super) fn parallel<F: Fn() + Sync>(size: i32, body: F) {
    unsafe { gantry_parallel(call_closure::<F> as Ptr, at(&body), size, 0) }
}

pub(super) fn teams<F: Fn() + Sync>(size: i32, thread_limit: i32, body: F) {
    unsafe { gantry_teams(call_closure::<F> as Ptr, at(&body), size, thread_limit) }
}

pub(super) fn at<T: ?Sized>(value: *const T) -> Ptr {
    value.cast_mut().cast()
}
