//! The processor that code is for, and Cranelift's settings.

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};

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
    pub(crate) isa: OwnedTargetIsa,
}

impl Target {
    pub fn new(processor: &Processor, destination: Destination) -> Result<Target, Error> {
        let builder = match processor {
            Processor::Native => cranelift_native::builder().expect("we run on a processor that Cranelift knows"),
            Processor::Baseline => baseline(),
            Processor::Named(name) => {
                let mut builder = baseline();
                builder.enable(name).map_err(|_| Problem::UnknownProcessor(name.clone()))?;
                builder
            }
        };
        Ok(Target { destination, isa: builder.finish(flags()).expect("the settings agree with each other") })
    }

    /// The width of the vectors that the IR may use.
    pub fn vector_bytes(&self) -> u32 {
        x86_64::VECTOR_BYTES
    }
}

fn baseline() -> isa::Builder {
    isa::lookup_by_name(x86_64::TRIPLE).expect("Cranelift is built for the host")
}

fn flags() -> settings::Flags {
    let mut builder = settings::builder();
    for (name, value) in [
        // The midend has done the work. Cranelift's optimiser would take time, and reorder what is in a good order.
        // It would also keep values across `setjmp`.
        ("opt_level", "none"),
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
        ("unwind_info", "true"),
    ] {
        builder.set(name, value).expect("Cranelift has this setting");
    }
    settings::Flags::new(builder)
}
