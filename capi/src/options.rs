//! An engine's options. `gantry_options` is the Rust API's builder.

use std::ffi::{c_char, c_int, c_uint, c_void};

use gantry::{Device, Engine, EngineBuilder, Executor};

use crate::results::c_string;
use crate::{Text, deadline, quietly};

type Job = Box<dyn FnOnce() + Send>;

#[unsafe(no_mangle)]
pub extern "C" fn gantry_options_new() -> Box<EngineBuilder> {
    Box::default()
}

#[unsafe(no_mangle)]
pub extern "C" fn gantry_engine_new(options: Option<&EngineBuilder>) -> Option<Box<Engine>> {
    quietly(|| Box::new(options.cloned().unwrap_or_default().build()))
}

macro_rules! define_setters {
    ($($function:ident($builder:ident $(, $name:ident: $type:ty)*) => $changed:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $function(options: Option<&mut EngineBuilder> $(, $name: $type)*) {
            if let Some(options) = options {
                let $builder = std::mem::take(options);
                *options = $changed;
            }
        }
    )*};
}

define_setters! {
    gantry_options_define(it, name: Text, value: Text) => it.define(&name.string(), value.string());
    gantry_options_include_directory(it, directory: Text) => it.include_directory(directory.path());
    gantry_options_header(it, name: Text, text: Text) => it.header(name.path(), text.bytes().unwrap_or_default());
    gantry_options_symbol(it, name: Text, address: *const c_void) => it.symbol(&name.string(), address);
    gantry_options_optimization_level(it, level: c_uint) => it.optimization_level(level.min(3) as u8);
    gantry_options_warning_flag(it, flag: Text) => it.warning_flag(&flag.string());
    gantry_options_threads(it, threads: usize) => it.threads(threads);
    gantry_options_deadline(it, seconds: f64) => it.deadline(deadline(seconds));
    gantry_options_interruptible(it, interruptible: c_int) => it.interruptible(interruptible != 0);
    gantry_options_read_environment(it) => it.read_environment();
    gantry_options_device(it, device: c_uint) => {
        let devices = [Device::Auto, Device::Cuda, Device::Sim, Device::Host];
        it.device(devices.get(device as usize).copied().unwrap_or_default())
    };
    gantry_options_on_message(it, receive: Option<extern "C" fn(usize, *const c_char)>, data: usize) => {
        it.on_message(move |text| receive.into_iter().for_each(|receive| receive(data, c_string(text).as_ptr())))
    };
    gantry_options_executor(it, threads: usize, spawn: Option<extern "C" fn(usize, Box<Job>)>, data: usize) => {
        it.executor(JobSystem { threads, spawn, data })
    };
}

struct JobSystem {
    threads: usize,
    spawn: Option<extern "C" fn(usize, Box<Job>)>,
    /// The host's pointer, which is only handed back.
    data: usize,
}

impl Executor for JobSystem {
    fn threads(&self) -> usize {
        self.threads
    }

    fn spawn(&self, job: Job) {
        if let Some(spawn) = self.spawn {
            spawn(self.data, Box::new(job));
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn gantry_job_run(job: Option<Box<Job>>) {
    job.and_then(quietly);
}
