//! The processor that code is for, and Cranelift's settings.

use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use gantry_ir::{Attribute, Function};

use crate::{Error, Problem, x86_64};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Processor {
    /// What every processor of the architecture can do.
    Baseline,
    /// The one that we are running on.
    Native,
    /// A name that `-march` takes, such as `haswell` or `x86-64-v3`.
    Named(String),
}

/// Where the code is going. In memory it reaches thread-local variables in another way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    Memory,
    ObjectFile,
    Assembly,
}

pub struct Target {
    pub(crate) destination: Destination,
    usual: OwnedTargetIsa,
    /// For functions that must be compiled exactly as they were translated.
    literal: OwnedTargetIsa,
}

impl Target {
    pub fn new(processor: &Processor, destination: Destination, optimize: bool) -> Result<Target, Error> {
        let builder = match processor {
            Processor::Native => cranelift_native::builder().expect("we run on a processor that Cranelift knows"),
            Processor::Baseline => baseline(),
            Processor::Named(name) => {
                let mut builder = baseline();
                builder.enable(name).map_err(|_| Problem::UnknownProcessor(name.clone()))?;
                builder
            }
        };
        let finish = |optimize| builder.finish(flags(optimize)).expect("the settings agree with each other");
        Ok(Target { destination, usual: finish(optimize), literal: finish(false) })
    }

    /// The width of the vectors that the IR may use.
    pub fn vector_bytes(&self) -> u32 {
        x86_64::VECTOR_BYTES
    }

    /// Cranelift does not know that `setjmp` returns twice, so it must not keep values across the call.
    pub(crate) fn isa_for(&self, function: &Function) -> &dyn TargetIsa {
        if function.has(Attribute::CallsReturnsTwice) { &*self.literal } else { &*self.usual }
    }
}

fn baseline() -> isa::Builder {
    isa::lookup_by_name(x86_64::TRIPLE).expect("Cranelift is built for the host")
}

fn flags(optimize: bool) -> settings::Flags {
    let mut builder = settings::builder();
    for (name, value) in [
        ("opt_level", if optimize { "speed" } else { "none" }),
        // The single-pass allocator is quicker, but its code takes up to three times as long. Its frames can be
        // thirty times as large, which deep recursion would not survive.
        ("regalloc_algorithm", "backtracking"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("is_pic", "true"),
        ("use_colocated_libcalls", "true"),
        ("tls_model", "elf_gd"),
        // Arguments on the stack are found from the frame pointer.
        ("preserve_frame_pointers", "true"),
        // A large frame touches each of its pages, so that it cannot step over the stack's guard.
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
    ] {
        builder.set(name, value).expect("Cranelift has this setting");
    }
    settings::Flags::new(builder)
}
